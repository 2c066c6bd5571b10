"""``encexplorer fit``: fit a plan to a file and export it."""

from __future__ import annotations

import argparse
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from encexplorer.cli import engine
from encexplorer.cli.flags import add_dataset_flags, add_scheduler_flag, add_sql_flags
from encexplorer.cli.output import notice, print_json, print_lines, progress_bar
from encexplorer.errors import EncexplorerError
from encexplorer.export.formats import SUFFIX_LIST, all_formats, format_of

if TYPE_CHECKING:
    from encexplorer.dataset.dataset import Dataset
    from encexplorer.estimators.table_encoder import TableEncoder
    from encexplorer.export.bundle import Bundle
    from encexplorer.export.format import Format
    from encexplorer.pipeline.fitted import FittedPipeline

_USUAL_ENCODER = "target"
_ONLY_FOR_AUTO = "--whole-table, --sql-only and --keep-leaks steer the search. Add --encoder auto."
_SWITCHES = {
    "--keep-codes": "with --plan, keep that pipeline's outputs, its levels' codes and its model",
    "--keep-leaks": "let --encoder auto or a rating table use a column that copies the target",
    "--sql-only": "let --encoder auto try only what SQL can compute; .sql and .onnx imply it",
}


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "fit",
        help="fit an encoding and export it",
        description="Fit an encoding to every row of FILE, and write it in the format of --out.",
    )
    add_dataset_flags(parser, refits=True).required = False  # --model may have taken FILE.
    add, choose = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("--out", required=True, metavar="FILE", help=f"ends in {SUFFIX_LIST}")
    add("--encoded", metavar="FILE", help="also write the cross-fitted rows, as .parquet or .csv")
    choose(
        "--encoder",
        metavar="NAME",
        help="such as woe or target:ordered; auto searches for a plan (default: target, or for a "
        "rating table auto)",
    )
    choose("--plan", metavar="PIPELINE", help="refit a saved pipeline; flags change its setup")
    add(
        "--model",
        nargs="?",
        const=True,
        action=_NameOrFile,
        metavar="NAME",
        help="add a model that sizes itself, or one such as linear, which for a count or an "
        "amount is a rating table",
    )
    add("--no-model", dest="model", action="store_const", const=False, help="leave out --plan's")
    add(
        "--whole-table",
        action=argparse.BooleanOptionalAction,
        help="whether --encoder auto covers the dates and numbers too (default: it does)",
    )
    for flag, meaning in _SWITCHES.items():
        add(flag, action="store_true", help=meaning)
    add_scheduler_flag(parser, "the search of --encoder auto")
    add_sql_flags(parser)
    engine.add_engine_flags(parser)


class _NameOrFile(argparse.Action):
    """The word after --model is FILE, unless another word is."""

    def __call__(self, parser: Any, args: Any, values: Any, option_string: Any = None) -> None:
        args.model = values
        if args.file is None and isinstance(values, str):
            args.file = values


def run(args: argparse.Namespace) -> None:
    from encexplorer.export.files import by_suffix, whole_file
    from encexplorer.export.tables import CHUNK_WRITERS

    if args.file is None:
        raise EncexplorerError("FILE is required. See 'encexplorer fit --help'.")
    if args.model == args.file:
        args.model = True
    if args.encoded and Path(args.encoded).resolve() == Path(args.out).resolve():
        raise EncexplorerError("--out and --encoded name the same file. Give each its own.")
    saved = _saved(args.plan) if args.plan else None
    old = saved and saved.pipeline_
    if engine.uses_engine(args):
        args.encoder = args.encoder or _USUAL_ENCODER
        _summarise(args, engine.fit(args, old))
        return
    format = format_of(args.out)
    if (args.whole_table is not None or args.sql_only) and args.encoder != "auto":
        raise EncexplorerError(_ONLY_FOR_AUTO)
    args.whole_table = args.encoder == "auto" and args.whole_table is not False
    if args.keep_codes and not args.plan:
        raise EncexplorerError("--keep-codes needs the pipeline whose codes to keep. Add --plan.")
    if args.keep_codes and args.model is not None:
        raise EncexplorerError("--keep-codes keeps the old model and --model trains one. Choose.")
    write_rows = by_suffix(args.encoded, CHUNK_WRITERS) if args.encoded else None
    with ExitStack() as stack:  # The files come first, so that a bad path wastes no work.
        file = stack.enter_context(whole_file(args.out))
        encoded = stack.enter_context(whole_file(args.encoded)) if args.encoded else None
        bundle = _fit(args, saved, format)
        file.write(format.write(bundle))
        if write_rows and encoded and bundle.training:
            write_rows([bundle.training.training_table(bundle.sql.keep)], encoded)
    notice(*filter(None, [format.leaves_out(bundle)]))
    _summarise(args, bundle.pipeline)


def _saved(path: str) -> TableEncoder:
    from encexplorer.estimators.loading import load

    if (found := load(path)).pipeline_.card:
        raise EncexplorerError(f"{path!r} is a scorecard. Refit it with 'scorecard --plan'.")
    return found


def _model_asked(args: argparse.Namespace, saved: TableEncoder | None) -> str | None:
    """A refit keeps the saved kind of model, if that is one of ours."""
    from encexplorer.models import MODELS

    if isinstance(args.model, str):
        return args.model
    kind = getattr(saved, "model", "")
    if not (kind if args.model is None else args.model):
        return None
    return kind if kind.partition("(")[0].strip() in MODELS else "auto"


def _fit(args: argparse.Namespace, saved: TableEncoder | None, format: Format) -> Bundle:
    from encexplorer.cli.inputs import dataset_and_file, refit_notices
    from encexplorer.comparison.settings import read_model
    from encexplorer.core.names import match_column
    from encexplorer.dataset.refitting import refit
    from encexplorer.dataset.training import fit_dataset
    from encexplorer.estimators.table_encoder import TableEncoder
    from encexplorer.export.bundle import Bundle
    from encexplorer.pipeline.modelling import makes_rating_table
    from encexplorer.pipeline.plan import AUTO, history_time_of
    from encexplorer.scorecard.rating import plan_without_leaks
    from encexplorer.sql.options import SqlOptions

    sql = SqlOptions(args.dialect, args.table, known_levels=args.known_levels)
    plan, old = args.encoder or _USUAL_ENCODER, saved.pipeline_ if saved else None
    results: dict[str, Any] = {}
    if at := history_time_of(plan):  # A misspelt name is refused here, before the file is read.
        args.time = args.time or at
    model = read_model(asked) if (asked := _model_asked(args, saved)) else None
    dataset, file = dataset_and_file(args, old)
    is_rating = makes_rating_table(model, dataset.observations)
    if not (format.holds_model or is_rating):
        if args.model:
            holders = ", ".join(one.suffixes[0] for one in all_formats() if one.holds_model)
            raise EncexplorerError(f"Only these formats can hold the model of --model: {holders}.")
        model = None
    if not (old or args.whole_table or is_rating):
        dataset.require_categorical()
    keep = tuple(match_column(name, dataset.frame.columns) for name in args.keep)
    if is_rating and not old and args.encoder in (None, AUTO):
        plan, notices = plan_without_leaks(dataset, args.keep_leaks)
        notice(*notices)
    elif plan == AUTO:
        results["recommendation"] = _search(dataset, args, args.sql_only or format.within_sql)
        plan = results["recommendation"].plan
    elif args.keep_leaks:
        raise EncexplorerError(_ONLY_FOR_AUTO)
    if old:
        training, notices = refit(old, dataset, model, args.keep_codes)
        notice(*notices, *refit_notices(args.plan, old, training.pipeline))
    else:
        training = fit_dataset(dataset, plan, model)
    format.require_fits(training.pipeline)
    if format.shows_findings:
        results["diagnosis"] = _diagnose(dataset)
    encoder = TableEncoder.of(training.pipeline)
    if training.pipeline.model and asked:
        encoder.set_params(model=asked)
    return Bundle(encoder, replace(sql, keep=keep), file, training, results)


def _search(dataset: Dataset, args: argparse.Namespace, sql_only: bool) -> Any:
    from encexplorer.search import default_settings, search_plan
    from encexplorer.search.leaks import HOW_TO_KEEP
    from encexplorer.tasks import cluster_or

    with cluster_or(None, args.scheduler) as executor, progress_bar("Searching") as progress:
        found = search_plan(
            dataset,
            default_settings(args.whole_table, for_auto=bool(args.model)),
            whole_table=args.whole_table,
            sql_only=sql_only,
            keep_leaks=args.keep_leaks,
            executor=executor,
            progress=progress,
        )
    has_copy = any(leak.kind == "target_copy" for leak in found.leaks)
    notice(*map(str, found.leaks), *[HOW_TO_KEEP] * has_copy)
    notice(*found.remarks, *found.gains, found.verdict)
    return found


def _diagnose(dataset: Dataset) -> Any:
    from encexplorer.diagnostics import diagnose_dataset

    with progress_bar("Diagnosing") as progress:
        return diagnose_dataset(dataset, progress=progress)


def _summarise(args: argparse.Namespace, fitted: FittedPipeline) -> None:
    from encexplorer.dataset.refitting import saved_plan
    from encexplorer.pipeline.plan import describe_plan

    rows = fitted.rows
    plan = [{"columns": source.columns, "encoding": str(how)} for source, how in fitted.plan.pairs]
    if args.json:
        about = {"out": args.out, "task": fitted.task, "rows": rows}
        if fitted.model:
            about["model"] = {"name": fitted.model.title, "held_out": dict(fitted.model.held_out)}
        print_json(about | {"plan": plan, "outputs": fitted.output_names})
        return
    outputs = len(fitted.output_names)
    wrote = f"Wrote {args.out}: {outputs:,} output{'s' * (outputs != 1)}, fitted on {rows:,} rows."
    model = [f"Model: {fitted.model.summary}."] if fitted.model else []
    print_lines([f"Plan: {describe_plan(saved_plan(fitted))}.", *model, wrote])
