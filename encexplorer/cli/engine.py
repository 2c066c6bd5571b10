"""``fit`` and ``diagnose`` with ``--engine duckdb``, for rows that do not fit in memory."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from encexplorer.cli.flags import reader_options
from encexplorer.cli.output import notice, progress_bar
from encexplorer.errors import EncexplorerError, listing

if TYPE_CHECKING:
    from encexplorer.engines.stored import StoredRows
    from encexplorer.pipeline.fitted import FittedPipeline
    from encexplorer.pipeline.setup import Setup

# These need the rows in memory.
_REFUSED = (
    "model",
    "keep_codes",
    "whole_table",
    "sql_only",
    "keep_leaks",
    "special",
    "scheduler",
)


def add_engine_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("tables larger than memory").add_argument
    add(
        "--engine",
        choices=("duckdb",),
        help="sum the rows there; FILE may then be a folder, a pattern or DATABASE.duckdb:TABLE",
    )


def uses_engine(args: argparse.Namespace) -> bool:
    if not args.engine and Path(args.file).is_dir():
        raise EncexplorerError("A folder of files needs --engine duckdb. Add it.")
    return bool(args.engine)


def fit(args: argparse.Namespace, old: FittedPipeline | None) -> FittedPipeline:
    from encexplorer.cli.inputs import refit_notices
    from encexplorer.core.names import match_column
    from encexplorer.dataset.refitting import saved_plan
    from encexplorer.engines.stored import TABLE_WRITERS, write_rows
    from encexplorer.estimators.table_encoder import TableEncoder
    from encexplorer.export.bundle import Bundle
    from encexplorer.export.files import by_suffix, whole_file
    from encexplorer.export.formats import format_of
    from encexplorer.pipeline.plan import history_time_of
    from encexplorer.sql.options import SqlOptions

    if args.test or args.encoder == "auto":
        raise EncexplorerError(
            "The search and --test need the rows in memory. Fit on a sample first, and pass the "
            "result as --plan."
        )
    if not old:
        args.time = args.time or history_time_of(args.encoder)
    outputs = list(filter(None, [args.out, args.encoded]))
    tables = [path for path in outputs if Path(path).suffix.lower() in TABLE_WRITERS]
    if args.encoded:
        by_suffix(args.encoded, TABLE_WRITERS)
    formats = {path: format_of(path) for path in outputs if path not in tables}
    with ExitStack() as stack:
        files = {path: stack.enter_context(whole_file(path)) for path in outputs}
        rows, setup, _ = stack.enter_context(_opened(args, old))
        categorical = [name for name, role in setup.roles.items() if role == "categorical"]
        plan = saved_plan(old, among=categorical) if old else args.encoder
        keep = tuple(match_column(name, rows.relation.columns) for name in args.keep)
        sql = SqlOptions(args.dialect, args.table, keep, args.known_levels)
        with progress_bar("Fitting", "column") as progress:
            fitted, encoded = rows.fit(
                plan, setup, keep if tables else None, progress, bool(old and old.safe_names)
            )
        assert fitted.rows
        _say_what_was_read(rows, fitted.setup, fitted.rows)
        if old:
            notice(*refit_notices(args.plan, old, fitted))
        for path, file in files.items():
            suffix = Path(path).suffix.lower()
            if path not in tables:
                file.write(formats[path].write(Bundle(TableEncoder.of(fitted), sql)))
                continue
            with progress_bar("Writing", "row") as progress:
                write_rows(encoded, file, suffix, fitted.rows, progress)
    return fitted


def diagnose(args: argparse.Namespace) -> dict[str, Any]:
    from encexplorer.diagnostics.leakage import MOST_ROWS
    from encexplorer.engines.diagnosis import diagnose_stored

    with _opened(args) as (rows, setup, test), progress_bar("Diagnosing", "column") as progress:
        table, columns, findings = diagnose_stored(rows, setup, test, progress)
        assert table.target is not None
        settled = replace(setup, task=table.target.full_task, positive=table.target.event)
        notices = _say_what_was_read(rows, settled, table.size)
    if table.target.is_rate and table.size > MOST_ROWS:
        notices.append(f"Strength was measured on a random sample of about {MOST_ROWS:,} rows.")
        notice(notices[-1])
    about = {"task": table.target.task, "rows": table.size, "notices": notices}
    return about | {"columns": columns, "findings": findings}


@contextmanager
def _opened(
    args: argparse.Namespace, saved: FittedPipeline | None = None
) -> Iterator[tuple[StoredRows, Setup, StoredRows | None]]:
    from encexplorer.cli.inputs import setup_from_args
    from encexplorer.dataset.conversions import converted, kinds_for_setup
    from encexplorer.dataset.dataset import with_exact_names
    from encexplorer.engines.connection import duckdb_connection
    from encexplorer.engines.files import open_cells
    from encexplorer.reading.options import Options

    if refused := [f"--{flag.replace('_', '-')}" for flag in _REFUSED if getattr(args, flag, None)]:
        raise EncexplorerError(f"{listing(refused)} cannot be used with --engine. Leave it out.")
    with duckdb_connection() as connection:
        options = Options(**reader_options(args))
        cells = open_cells(connection, args.file, options)
        table = cells.proposal()
        columns = list(table.frame)
        given = with_exact_names(setup_from_args(args, columns, saved), columns)
        frame, conversions = converted(table, kinds_for_setup(table, given))
        if (said := table.notices + conversions) and len(frame) < cells.size:
            said.append(f"These notices count the cells of a sample of {len(frame):,} rows.")
        notice(*cells.notices, *said)
        rows, test = cells.read_like(frame), None
        setup = rows.settled(given)
        if args.test:
            features = [name for name, role in setup.roles.items() if role not in ("id", "ignored")]
            test = open_cells(connection, args.test, options).read_like(frame[features])
        named = {*given.roles, *given.columns.values()}
        assumed = {name: role for name, role in setup.roles.items() if name not in named}
        for role, what in {"id": "IDs", "date": "dates"}.items():
            if names := [name for name, own in assumed.items() if own == role]:
                notice(f"Taken for {what}, and not for features: {listing(names)}.")
        yield rows, setup, test


def _say_what_was_read(rows: StoredRows, setup: Setup, used: int) -> list[str]:
    from encexplorer.cli.inputs import task_in_words

    said = rows.left_out(setup, used)
    said += [task_in_words(setup.task, setup.positive)] if setup.task else []
    notice(*said)
    return said
