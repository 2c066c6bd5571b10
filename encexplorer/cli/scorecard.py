"""``encexplorer scorecard``: build a scorecard from a file, validate it and export it."""

from __future__ import annotations

import argparse
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from encexplorer.cli.flags import add_dataset_flags, add_special_flag, add_sql_flags
from encexplorer.cli.output import notice, print_json, print_lines, print_report, progress_bar
from encexplorer.errors import EncexplorerError
from encexplorer.export.formats import SUFFIX_LIST, format_of

if TYPE_CHECKING:
    from encexplorer.dataset.dataset import Dataset
    from encexplorer.export.bundle import Bundle
    from encexplorer.pipeline.plan import Plan
    from encexplorer.scorecard.validation import Validation
    from encexplorer.tasks import Runner

_SCALE = ("points", "odds", "pdo")


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "scorecard",
        help="build a points scorecard, or for a count or an amount a rating table",
        description="Bin and select the columns of FILE, give each bin whole points, and validate "
        "the card. It is also scored on --test, or with --time on the latest quarter of the rows. "
        "With --exposure, or the task poisson or tweedie, it builds a rating table instead.",
    )
    add_dataset_flags(parser, refits=True)
    add = parser.add_argument_group("the card").add_argument
    add("--out", metavar="FILE", help=f"ends in {SUFFIX_LIST}")
    add("--plan", metavar="SAVED", help="refit a saved card or pipeline; flags change its setup")
    add("--points", type=float, metavar="N", help="the base score (default: 600)")
    add("--odds", type=float, metavar="N", help="non-events per event there (50)")
    add("--pdo", type=float, metavar="N", help="points that double the odds (20)")
    add_special_flag(parser, usual="none")
    add_sql_flags(parser)


def run(args: argparse.Namespace) -> None:
    from encexplorer.export.files import whole_file

    if args.out:
        format = format_of(args.out)
        with whole_file(args.out) as file:  # first, so that a bad path wastes no work
            bundle, notices = _build(args)
            file.write(format.write(bundle))
    else:
        bundle, notices = _build(args)
    if args.json:
        found = (
            _as_json(bundle.validation, notices) if bundle.validation else _rating(bundle, notices)
        )
        print_json({"out": args.out, **found})
    else:
        _print(bundle, args.out)


def _build(args: argparse.Namespace) -> tuple[Bundle, list[str]]:
    from encexplorer.cli.inputs import dataset_and_file
    from encexplorer.core.names import match_column
    from encexplorer.estimators.loading import load
    from encexplorer.estimators.scorecard import Scorecard
    from encexplorer.export.bundle import Bundle
    from encexplorer.pipeline.plan import Plan
    from encexplorer.scorecard.building import Recipe, refuse_histories
    from encexplorer.scorecard.development import develop
    from encexplorer.scorecard.wording import warnings_of
    from encexplorer.sources.bins import special_codes
    from encexplorer.sql.options import SqlOptions
    from encexplorer.tasks import Runner

    old = load(args.plan) if args.plan else None
    saved = old.pipeline_ if old else None
    recipe = old.recipe() if isinstance(old, Scorecard) else Recipe(saved.plan if saved else Plan())
    refuse_histories(recipe.plan, "refit it with 'fit --plan'")
    given = {name: getattr(args, name) for name in _SCALE}
    scale = replace(recipe.scale, **{k: value for k, value in given.items() if value is not None})
    special: Any = None if args.special is None else special_codes(args.special)
    sql = SqlOptions(args.dialect, args.table, known_levels=args.known_levels)
    dataset, file = dataset_and_file(args, saved)
    usable = [name for name, role in dataset.roles.items() if role not in ("id", "ignored")]
    if special is None:
        special = {name: codes for name, codes in recipe.special if name in dataset.numeric}
    keep = tuple(match_column(name, dataset.frame.columns) for name in args.keep)
    with progress_bar("Building the card") as progress:
        runner = Runner(progress=progress)
        plan = recipe.plan.for_table(usable, ())
        if dataset.target.is_rate:
            bundle, notices = _build_rating(args, dataset, plan, special, runner, old)
            return replace(bundle, sql=replace(sql, keep=keep), file=file), notices
        built = develop(dataset, plan, scale, special, runner, recipe.forced)
    warnings = warnings_of(built.validation)
    notice(*warnings)
    card = Scorecard.of(built.validation.pipeline, built.recipe)
    bundle = Bundle(card, replace(sql, keep=keep), file, validation=built.validation)
    return bundle, [*dataset.notices, *warnings]


def _build_rating(
    args: argparse.Namespace, dataset: Dataset, plan: Plan, special: Any, runner: Runner, old: Any
) -> tuple[Bundle, list[str]]:
    from encexplorer.comparison.settings import read_model
    from encexplorer.estimators.table_encoder import TableEncoder
    from encexplorer.export.bundle import Bundle
    from encexplorer.models import Linear
    from encexplorer.pipeline.rating import is_rating
    from encexplorer.scorecard.rating import fit_rating, plan_without_leaks, validate_rating

    if unused := [f"--{name}" for name in _SCALE if getattr(args, name) is not None]:
        raise EncexplorerError(f"A rating table has no points. Leave out {', '.join(unused)}.")
    spelling = old.model if old and is_rating(old.pipeline_) else Linear.name
    model = read_model(spelling)
    assert isinstance(model, Linear)
    plan, notices = plan_without_leaks(dataset, bool(old), plan, special)
    notice(*notices)
    training = fit_rating(dataset, plan, model)
    validation = validate_rating(training, model, runner)
    estimator = TableEncoder.of(training.pipeline).set_params(model=spelling)
    bundle = Bundle(estimator, training=training, rating_validation=validation)
    return bundle, [*dataset.notices, *notices]


def _rating(bundle: Bundle, notices: list[str]) -> dict[str, Any]:
    from encexplorer.pipeline.rating import Tariff

    tariff, validation = Tariff.of(bundle.pipeline), bundle.rating_validation
    return {
        "task": bundle.pipeline.setup.task,
        "notices": notices,
        "base_rate": tariff.base_rate,
        "deviance_explained": validation and validation.deviance_explained,
        "deviance_explained_in_test": validation and validation.explained_in_test,
        "table": tariff.table,
        "tenths": validation and validation.tenths,
    }


def _as_json(validation: Validation, notices: list[str]) -> dict[str, Any]:
    from encexplorer.scorecard.wording import verdict

    card, folds, later = validation.card, validation.folds, validation.later
    return {
        "event": validation.pipeline.event,
        "verdict": verdict(validation),
        "notices": notices,
        "scale": asdict(card.scale),
        "base_points": card.base_points,
        "lightgbm_gini": folds and folds.lightgbm_gini,
        "psi": later and later.psi.textbook,
        "drift": later and later.psi.drift,
        **validation.tables(),
    }


def _print(bundle: Bundle, out: str | None) -> None:
    from encexplorer.scorecard.rating_report import rating_report
    from encexplorer.scorecard.report import card_report

    if bundle.validation:  # Its findings were among the notices.
        print_report(replace(card_report(bundle.validation), findings=()))
    else:
        print_report(rating_report(bundle.pipeline, bundle.rating_validation))
    if out:
        print_lines([f"Wrote {out}."])
