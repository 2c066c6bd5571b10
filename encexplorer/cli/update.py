"""``encexplorer update``: add new rows, and outcomes that have arrived, to a pipeline's history."""

import argparse
from typing import Any

from encexplorer.cli import flags
from encexplorer.cli.output import notice, print_json, print_lines
from encexplorer.export.formats import SUFFIX_LIST, format_of


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "update",
        help="add new rows to a saved pipeline's history",
        description="Add the rows of FILE to the history that recent_target, recent_count and "
        "time_since read. A row whose target is blank waits: give it again when its outcome is "
        "known, and only the outcome is added. PIPELINE is left as it is.",
    )
    add = parser.add_argument
    add("pipeline", metavar="PIPELINE", help="a saved pipeline: .json, .pkl or .zip")
    add("file", metavar="FILE", help=flags.A_TABLE)
    add("--out", required=True, metavar="NEW", help=f"ends in {SUFFIX_LIST}")
    flags.add_json_flag(parser)
    add = parser.add_argument_group("columns (default: as in training)").add_argument
    add("--target", metavar="COLUMN", help="the outcomes")
    add("--known-at", metavar="WHEN", help="the outcome's time: a column, or a delay such as 28D")
    add("--weight", metavar="COLUMN", help="how much each row counts")
    add("--exposure", metavar="COLUMN", help="what a count was observed over")
    flags.add_sql_flags(parser)
    flags.add_reader_flags(parser)


def run(args: argparse.Namespace) -> None:
    import copy

    from encexplorer.estimators.loading import load
    from encexplorer.export.bundle import Bundle
    from encexplorer.export.files import whole_file
    from encexplorer.monitoring.updating import update_file
    from encexplorer.sql.options import SqlOptions

    format, old = format_of(args.out), load(args.pipeline)
    sql = SqlOptions(args.dialect, args.table, tuple(args.keep), args.known_levels)
    named = {use: getattr(args, use) for use in ("target", "known_at", "weight", "exposure")}
    with whole_file(args.out) as file:  # It comes first, so that a bad path wastes no work.
        update = update_file(old.pipeline_, args.file, named, flags.reader_options(args))
        bundle = Bundle(copy.copy(old).adopt(update.pipeline), sql)
        file.write(format.write(bundle))
    notice(*update.notices, *filter(None, [format.leaves_out(bundle)]))
    if args.json:
        print_json({"out": args.out, **update.facts})
    else:
        print_lines([f"Wrote {args.out}. {update.verdict}"])
