"""The flags that commands share. `inputs.dataset_from_args` turns them into a Dataset."""

import argparse
import csv
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from encexplorer import limits
from encexplorer.reading.formats import FORMAT_LIST

LIMITS = {
    limits.MAX_FILE_MB: "size of an input file",
    limits.MAX_UNPACKED_MB: "unpacked size of an archive",
    limits.MAX_COLUMNS: "columns of a table",
    limits.MAX_CLASSES: "classes of the target",
    limits.MAX_DENSE_MB: "size of a dense encoded table",
}
A_TABLE = f"a table: {FORMAT_LIST}"
A_PIPELINE = "a saved pipeline or scorecard: .json, .pkl or .zip"
READER_OPTIONS = ("encoding", "separator", "header_row", "decimal", "sheet", "day_first")


def names(text: str) -> list[str]:
    """An argparse type: ``a,b``. A name that holds a comma goes in double quotes."""
    fields = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
    return [field.strip() for field in fields if field.strip()]


#: The settings of a flag that takes a list, and that may be repeated.
SEVERAL: dict[str, Any] = {"type": names, "action": "extend", "default": [], "metavar": "A,B"}


def whole_number(least: int) -> Callable[[str], int]:
    """An argparse type: a whole number of at least `least`."""

    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"expected a whole number from {least}, not {text!r}")
        return int(text)

    return parse


def add_dataset_flags(parser: argparse.ArgumentParser, refits: bool = False) -> argparse.Action:
    """FILE, --target, --test, the roles, --seed, --json, the reader's flags and the limits.

    A flag that is not given is None, so that a command that `refits` can take it from --plan.
    Returns the argument FILE.
    """
    file = parser.add_argument("file", metavar="FILE", help=A_TABLE)
    parser.add_argument(
        "--target", required=not refits, metavar="COLUMN", help="the column to predict"
    )
    parser.add_argument("--test", metavar="FILE", help="test rows with the same columns")
    add_json_flag(parser)
    add = parser.add_argument_group("columns and task").add_argument
    add("--categorical", **SEVERAL, help="encode these too, besides those detected")
    add("--numeric", **SEVERAL, help="read these as numbers, such as 85 for '85 kg'")
    add("--date", **SEVERAL, help="read these as dates, such as Excel's day number 45300")
    add("--drop", **SEVERAL, help="leave these out")
    tasks = "binary, multiclass, regression, poisson, tweedie or 'tweedie(power=1.5)'"
    add("--task", help=f"{tasks} (default: detected)")
    add("--positive", metavar="CLASS", help="the event (default: yes, bad, or the rarer one)")
    add("--group", metavar="COLUMN", help="rows of one group never feed or validate each other")
    add("--time", metavar="COLUMN", help="encode and train from earlier rows only")
    add("--known-at", metavar="WHEN", help="the outcome's time: a column, or a delay such as 28D")
    add("--lag", metavar="DURATION", help="the age of the newest rows in service, such as 1D")
    add("--exposure", metavar="COLUMN", help="what a count was observed over; implies poisson")
    add("--weight", metavar="COLUMN", help="how much each row counts")
    add(
        "--expand",
        action=argparse.BooleanOptionalAction,
        help="repeat each row as often as its --weight says",
    )
    add("--seed", type=whole_number(0), help="fixes every shuffle (default: 0)")
    add_reader_flags(parser)
    add_limit_flags(parser)
    return file


def add_special_flag(parser: argparse.ArgumentParser, usual: str) -> None:
    about = f"numbers that get a bin of their own, as in --special=-9999 (default: {usual})"
    parser.add_argument("--special", type=names, action="extend", metavar="CODES", help=about)


def add_sql_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("SQL").add_argument
    dialects = "duckdb (default), sqlite, postgres, spark, bigquery, snowflake or snowflake_quoted"
    add("--dialect", default="duckdb", help=dialects)
    add("--table", default="source", metavar="NAME", help="the table to query (default: source)")
    add("--keep", **SEVERAL, help="copy these too, such as the row's key")
    add("--known-levels", action="store_true", help="let SQL and ONNX lack some new levels")


def add_json_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_scheduler_flag(parser: argparse.ArgumentParser, work: str) -> None:
    parser.add_argument(
        "--scheduler",
        default=argparse.SUPPRESS,  # So that it does not undo the flag given before the command.
        metavar="ADDRESS",
        help=f"run {work} on this Dask cluster",
    )


def add_reader_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading the file (default: detected)").add_argument
    add("--encoding", help="the text encoding, such as utf-8 or cp1252")
    add("--separator", type=_separator, metavar="CHARACTER", help="between fields; 'tab' for a tab")
    add("--header-row", type=whole_number(0), metavar="N", help="row of the names; 0 for none")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: '.' or ','")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--day-first", action=argparse.BooleanOptionalAction, help="whether 03/04 is 3 April")


def _separator(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text


def reader_options(args: argparse.Namespace) -> dict[str, Any]:
    """The reader's flags that were given, as keyword arguments of `read_table`."""
    return {name: value for name in READER_OPTIONS if (value := getattr(args, name)) is not None}


def add_limit_flags(parser: argparse.ArgumentParser) -> None:
    """The --max-* flags, which `main` applies."""
    group = parser.add_argument_group("limits")
    for limit, what in LIMITS.items():
        group.add_argument(
            "--" + limit.name.replace("_", "-"),
            type=whole_number(1),
            default=argparse.SUPPRESS,  # So that a command does not undo a flag given before it.
            metavar="N",
            help=f"{what} (default: {limit.default})",
        )


@contextmanager
def raised_limits(args: argparse.Namespace) -> Iterator[None]:
    given = [limit for limit in LIMITS if limit.name in args]
    before = {limit.variable: os.environ.get(limit.variable) for limit in given}
    os.environ.update({limit.variable: str(getattr(args, limit.name)) for limit in given})
    try:
        yield
    finally:
        for variable, value in before.items():
            if value is None:
                del os.environ[variable]
            else:
                os.environ[variable] = value
