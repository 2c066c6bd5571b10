"""``encexplorer check``: whether a file still suits a saved pipeline."""

import argparse
from pathlib import Path
from typing import Any

from encexplorer.cli import flags
from encexplorer.cli.output import notice, print_json, print_report, progress_bar

FAILED = 1
_IN_JSON = ("passed", "fail_on", "rows", "findings", "notices", "score")


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "check",
        help="check new rows against a saved pipeline",
        description="Compare FILE, which may have any length, with the rows that the pipeline was "
        "trained on. The exit status is 0 on a pass, 1 on a failure and 2 on bad input.",
    )
    add = parser.add_argument
    add("pipeline", metavar="PIPELINE", help=flags.A_PIPELINE)
    add("file", metavar="FILE", help=flags.A_TABLE)
    add(
        "--fail-on",
        choices=("moderate", "severe"),
        default="severe",
        help="the mildest verdict that fails (default: severe)",
    )
    add("--target", metavar="COLUMN", help="compare its rates too (default: as in training)")
    add("--time", metavar="COLUMN", help="show the drift in each period")
    add("--weight", metavar="COLUMN", help="how much each row counts (default: as in training)")
    add("--exposure", metavar="COLUMN", help="what a count was over (default: as in training)")
    add("--out", metavar="FILE", help="write a report that ends in .html")
    flags.add_json_flag(parser)
    flags.add_reader_flags(parser)


def run(args: argparse.Namespace) -> int:
    from encexplorer.estimators.loading import load
    from encexplorer.export.files import exporting
    from encexplorer.monitoring.checking import check_file
    from encexplorer.reports.html import to_html

    pipeline, roles = load(args.pipeline).pipeline_, (args.target, args.time, args.weight)
    options = flags.reader_options(args)
    with exporting(args.out, {".html": to_html}) as write:
        with progress_bar("Checking", unit="%") as progress:
            found = check_file(
                pipeline, args.file, args.fail_on, *roles, options, progress, args.exposure
            )
        report = found.report(Path(args.file).name)
        write(report)
    if args.json:
        notice(*found.notices)
        periods = [] if found.periods is None else found.periods
        tables = {"columns": found.columns.reset_index(), "levels": found.levels}
        tables |= {"rates": found.rates, "encoded": found.encoded, "periods": periods}
        print_json({name: getattr(found, name) for name in _IN_JSON} | tables)
    else:
        print_report(report)
    return 0 if found.passed else FAILED
