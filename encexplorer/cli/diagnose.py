"""``encexplorer diagnose``: each column's strength, leakage and drift."""

import argparse
from typing import Any

from encexplorer.cli import engine
from encexplorer.cli.flags import add_dataset_flags, names
from encexplorer.cli.output import notice, print_json, print_lines, print_table, progress_bar


def add_parser(subparsers: Any) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(
        "diagnose",
        help="check each column's strength, leakage and drift",
        description="Measure each column's Information Value, leakage and drift against what "
        "chance alone would give. Drift needs --test, or --time to compare the latest quarter of "
        "the rows with the rest.",
    )
    add_dataset_flags(parser, test=True)
    parser.add_argument(
        "--special",
        type=names,
        action="extend",
        metavar="CODES",
        help="numbers that get a bin of their own, as in --special=-9999 (default: detected)",
    )
    engine.add_engine_flags(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    from encexplorer.cli.inputs import dataset_from_args
    from encexplorer.diagnostics import diagnose_dataset

    if engine.uses_engine(args):
        engine.diagnose(args)
        return
    dataset = dataset_from_args(args)
    with progress_bar("Diagnosing") as progress:
        found = diagnose_dataset(dataset, progress=progress, special=args.special)
    for text in found.notices:
        notice(text)
    table = found.columns.reset_index()
    if args.json:
        tables = found.woe_tables()
        print_json(
            {
                "task": found.task,
                "rows": found.rows,
                "notices": [*dataset.notices, *found.notices],
                "columns": table.to_dict("records"),
                "findings": [finding.to_json() for finding in found.findings],
                "woe": {name: each.to_dict("records") for name, each in tables.items()},
            }
        )
        return
    findings = [str(finding) for finding in found.findings]
    print_lines([*(f"- {text}" for text in findings or ["Nothing needs attention."]), ""])
    print_table(table.dropna(axis=1, how="all"))
