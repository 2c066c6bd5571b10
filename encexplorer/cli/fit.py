"""``encexplorer fit``: fit a plan to a file and export it."""

from __future__ import annotations

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from encexplorer.cli import engine
from encexplorer.cli.flags import add_dataset_flags, add_scheduler_flag, names, reader_options
from encexplorer.cli.output import notice, one_line, print_json, progress_bar
from encexplorer.errors import EncexplorerError

if TYPE_CHECKING:
    from encexplorer.dataset.dataset import Dataset
    from encexplorer.export.contents import Contents
    from encexplorer.export.fitting import Training
    from encexplorer.pipeline.fitted import FittedPlan
    from encexplorer.pipeline.table_encoder import TableEncoder

_HOLDS_MODEL = (".pkl", ".pickle", ".joblib", ".json", ".zip")
_HOLDS_REPORT = (".html", ".zip")


def add_parser(subparsers: Any) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(
        "fit",
        help="fit an encoding and export it",
        description="Fit an encoding to every row of FILE, and write it in the format of --out.",
    )
    add_dataset_flags(parser, test=True)
    parser.add_argument(
        "--out",
        required=True,
        metavar="FILE",
        help="ends in .pkl, .json, .py, .sql, .xlsx, .html or .zip",
    )
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--encoder",
        default="target",
        metavar="NAME",
        help="such as woe or target:ordered; auto searches for a plan (default: target)",
    )
    choice.add_argument(
        "--plan", metavar="PIPELINE", help="refit a saved pipeline's plan and roles"
    )
    parser.add_argument(
        "--whole-table",
        action="store_true",
        help="let --encoder auto cover the dates and numbers too",
    )
    parser.add_argument(
        "--keep-codes",
        action="store_true",
        help="with --plan, keep that pipeline's outputs, its levels' codes and its model",
    )
    parser.add_argument("--model", action="store_true", help="add a LightGBM model that predicts")
    add_scheduler_flag(parser, "the search of --encoder auto")
    add = parser.add_argument_group("SQL").add_argument
    add(
        "--dialect",
        default="duckdb",
        help="duckdb (default), sqlite, postgres, spark, bigquery, snowflake or snowflake_quoted",
    )
    add("--table", default="source", metavar="NAME", help="the table to query (default: source)")
    add(
        "--keep",
        type=names,
        action="extend",
        default=[],
        metavar="A,B",
        help="copy these too, such as the row's key",
    )
    add(
        "--known-levels",
        action="store_true",
        help="give NULL to unseen levels that SQL cannot encode",
    )
    add(
        "--sql-only",
        action="store_true",
        help="let --encoder auto try only what SQL can compute; a .sql output implies it",
    )
    engine.add_engine_flags(parser, encoded=True)
    return parser


def run(args: argparse.Namespace) -> None:
    from encexplorer.export.files import by_suffix, refuse_to_overwrite, whole_file
    from encexplorer.export.formats import FORMATS

    if engine.uses_engine(args):
        _summarise(args, engine.fit(args))
        return
    make = by_suffix(args.out, FORMATS)
    refuse_to_overwrite(args.out, args.file, args.test)
    if args.model and Path(args.out).suffix.lower() not in _HOLDS_MODEL:
        raise EncexplorerError("Only a .pkl, .json or .zip file can hold the model of --model.")
    if (args.whole_table or args.sql_only) and args.encoder != "auto":
        raise EncexplorerError("--whole-table and --sql-only steer the search. Add --encoder auto.")
    if args.keep_codes and not args.plan:
        raise EncexplorerError("--keep-codes needs the pipeline whose codes to keep. Add --plan.")
    if args.keep_codes and args.model:
        raise EncexplorerError("--keep-codes keeps the old model and --model trains one. Choose.")
    with whole_file(args.out) as file:  # opened first: a bad path must not waste a long search
        contents = _fit(args)
        file.write(make(contents))
    _summarise(args, contents.fitted)


def _fit(args: argparse.Namespace) -> Contents:
    from encexplorer.cli.inputs import dataset_from_args
    from encexplorer.comparison.models import LightGBM
    from encexplorer.core.names import match_column
    from encexplorer.export import load
    from encexplorer.export.contents import Contents, Origin
    from encexplorer.export.fitting import fit_dataset, saved_plan, saved_roles
    from encexplorer.export.sql import SqlOptions
    from encexplorer.pipeline.plan import as_encodings

    sql = SqlOptions(args.dialect, args.table, known_levels=args.known_levels)
    results: dict[str, Any] = {}
    plan: Any = args.encoder
    if args.plan:
        old = load(args.plan)
        dataset = dataset_from_args(args, partial(saved_roles, old._fitted))
        plan = saved_plan(old._fitted, among=dataset.categorical)
        if old._model and not (args.keep_codes or args.model):
            notice(
                f"The model of {args.plan} is left out, since a refit may change the codes that it "
                "learnt. Add --keep-codes to keep it, or --model to train a new one."
            )
    else:
        if plan != "auto":
            as_encodings(plan)  # a misspelt name is refused before the file is read
        dataset = dataset_from_args(args)
    if not (args.plan or args.whole_table):
        dataset.require_categorical()
    keep = tuple(match_column(name, dataset.frame.columns) for name in args.keep)
    if plan == "auto":
        results["recommendation"] = _search(dataset, args)
        plan = results["recommendation"].plan
    if args.keep_codes:
        training = _refresh(old, dataset)
    else:
        training = fit_dataset(dataset, plan, LightGBM() if args.model else None)
    if Path(args.out).suffix.lower() in _HOLDS_REPORT:
        results["diagnosis"] = _diagnose(dataset)
    file = Path(args.file)
    origin = Origin(args.file, reader_options(args), content=file if file.is_file() else None)
    return Contents(training.encoder, replace(sql, keep=keep), training, origin, results)


def _search(dataset: Dataset, args: argparse.Namespace) -> Any:
    from encexplorer.comparison.search import default_settings, search_plan
    from encexplorer.tasks import cluster_or

    with cluster_or(None, args.scheduler) as executor, progress_bar("Searching") as progress:
        found = search_plan(
            dataset,
            default_settings(args.whole_table),
            whole_table=args.whole_table,
            sql_only=args.sql_only or Path(args.out).suffix.lower() == ".sql",
            executor=executor,
            progress=progress,
        )
    for text in (*found.notices, *found.gains, found.verdict):
        notice(text)
    return found


def _refresh(old: TableEncoder, dataset: Dataset) -> Training:
    from encexplorer.export.fitting import Training
    from encexplorer.monitoring.refreshing import refresh_dataset

    found = refresh_dataset(old, dataset)
    for text in found.warnings:
        notice(text)
    return Training(found.encoder, dataset, found.fit)


def _diagnose(dataset: Dataset) -> Any:
    from encexplorer.diagnostics import diagnose_dataset

    with progress_bar("Diagnosing") as progress:
        return diagnose_dataset(dataset, progress=progress)


def _summarise(args: argparse.Namespace, fitted: FittedPlan) -> None:
    from encexplorer.export.fitting import saved_plan
    from encexplorer.pipeline.plan import describe_plan

    rows = fitted.trained_with["rows"]
    if not args.json:
        print(one_line(f"Plan: {describe_plan(saved_plan(fitted))}."))
        print(
            one_line(
                f"Wrote {args.out}: {len(fitted.output_names):,} outputs, fitted on {rows:,} rows."
            )
        )
        return
    plan = [{"columns": source.columns, "encoding": str(how)} for source, how in fitted.plan.pairs]
    print_json(
        {
            "out": args.out,
            "task": fitted.task,
            "rows": rows,
            "plan": plan,
            "outputs": fitted.output_names,
        }
    )
