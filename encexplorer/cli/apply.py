"""``encexplorer apply``: encode a file of any length with a saved pipeline."""

import argparse
from typing import Any

from encexplorer.cli.flags import add_json_flag, add_reader_flags, names, reader_options
from encexplorer.cli.output import notice, one_line, print_json, print_table, progress_bar


def add_parser(subparsers: Any) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(
        "apply",
        help="encode a file with a saved pipeline",
        description="Encode FILE a chunk at a time. Columns are matched by name, and each is read "
        "as it was in training.",
    )
    parser.add_argument("pipeline", metavar="PIPELINE", help="a saved .json, .pkl or .zip")
    parser.add_argument("file", metavar="FILE", help="a CSV, Excel, Parquet or JSON Lines table")
    parser.add_argument("--out", required=True, metavar="FILE", help="ends in .csv or .parquet")
    parser.add_argument(
        "--keep",
        type=names,
        action="extend",
        default=[],
        metavar="A,B",
        help="copy these columns too, such as the row's key",
    )
    parser.add_argument(
        "--predict", action="store_true", help="write the model's predictions, not the encoding"
    )
    add_json_flag(parser)
    add_reader_flags(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    import pandas as pd

    from encexplorer.export.applying import Applier
    from encexplorer.export.files import by_suffix, load, refuse_to_overwrite, whole_file
    from encexplorer.export.tables import CHUNK_WRITERS

    write = by_suffix(args.out, CHUNK_WRITERS)
    refuse_to_overwrite(args.out, args.file)
    applier = Applier(load(args.pipeline), args.keep, args.predict)
    with whole_file(args.out) as file, progress_bar("Encoding", unit="%") as progress:
        write(applier.chunks(args.file, progress, **reader_options(args)), file)
    for text in applier.notices:
        notice(text)
    share = applier.rows_with_unseen / applier.rows
    if args.json:
        columns = [{"name": n, "unseen_share": s} for n, s in applier.unseen_shares.items()]
        print_json(
            {"out": args.out, "rows": applier.rows, "unseen_share": share, "columns": columns}
        )
        return
    print(one_line(f"Wrote {args.out}. {applier.verdict}"))
    if counts := {name: count for name, count in applier.unseen.items() if count}:
        table = pd.DataFrame({"column": list(counts), "unseen rows": list(counts.values())})
        print_table(table.assign(share=table["unseen rows"] / applier.rows))
