"""``encexplorer encoders``: list the catalogue."""

import argparse
from typing import Any

from encexplorer.cli.flags import add_json_flag
from encexplorer.cli.output import print_json, print_table


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "encoders",
        help="list the encoders",
        description="List every encoder and preset. The first scheme is the default; "
        "NAME:SCHEME picks another. --json adds formulas and explanations.",
    )
    add_json_flag(parser)


def run(args: argparse.Namespace) -> None:
    import pandas as pd

    from encexplorer.encoders.listing import records, target_words

    if args.json:
        print_json({"encoders": records()})
        return
    rows = [
        {
            "name": record["name"],
            "family": record["family"],
            "target": target_words(record["tasks"]),
            "schemes": " ".join(record["schemes"]),
            "parameters": " ".join(f"{k}={v!r}" for k, v in record["parameters"].items()),
        }
        for record in records()
    ]
    print_table(pd.DataFrame(rows))
