"""``encexplorer compare``: score encodings against each other."""

import argparse
from typing import Any

from encexplorer.cli.flags import add_dataset_flags, add_scheduler_flag, whole_number
from encexplorer.cli.output import notice, print_json, print_lines, print_report, progress_bar


def _contenders(text: str) -> list[str]:
    from encexplorer.pipeline.spelling import split_calls  # The help must not wait for NumPy.

    return split_calls(text)


def add_parser(subparsers: Any) -> None:
    about = "score encodings by cross-validation, and say which really differ"
    parser = subparsers.add_parser("compare", help=about, description=about.capitalize() + ".")
    add_dataset_flags(parser)
    add = parser.add_argument_group("the comparison").add_argument
    add(
        "--encoders",
        type=_contenders,
        action="extend",
        metavar="A,B",
        help="such as 'label,target:loo,m_estimate(m=10),lightgbm_native,catboost_native,dropped', "
        "or auto for the searched plan (default: a usual set)",
    )
    add("--folds", type=whole_number(2), default=5, metavar="N", help="(default: 5)")
    add("--repeats", type=whole_number(1), default=1, metavar="N", help="of all folds (default: 1)")
    add(
        "--metric",
        metavar="NAME",
        help="auc (default), log_loss, average_precision, ks or accuracy; for regression r2 "
        "(default), rmse or mae; for poisson and tweedie also deviance (default) or d2",
    )
    add(
        "--model",
        default="lightgbm",
        metavar="NAME",
        help="lightgbm (default), linear, random_forest or xgboost, with any settings: "
        "'lightgbm(trees=300, leaves=15)'",
    )
    add("--max-rows", type=whole_number(10), metavar="N", help="compare on a random sample")
    add_scheduler_flag(parser, "the comparison")


def run(args: argparse.Namespace) -> None:
    from encexplorer.cli.inputs import dataset_from_args
    from encexplorer.comparison.backtest import history_time
    from encexplorer.comparison.contenders import make_contenders
    from encexplorer.comparison.running import run_comparison
    from encexplorer.comparison.settings import ComparisonSettings, read_model
    from encexplorer.estimators.comparing import search_transformer, without_claims
    from encexplorer.tasks import cluster_or

    settings = ComparisonSettings(
        args.metric, read_model(args.model), args.folds, args.repeats, args.max_rows
    )
    args.time = args.time or history_time(args.encoders)
    beforehand: list[str] = []
    dataset = without_claims(dataset_from_args(args), beforehand)
    dataset.require_categorical()
    search = search_transformer(dataset)
    contenders = make_contenders(args.encoders, dataset, settings.model, beforehand, search)
    notice(*beforehand)
    with cluster_or(None, args.scheduler) as executor, progress_bar("Comparing", "fit") as progress:
        result = run_comparison(dataset, contenders, settings, executor=executor, progress=progress)
    if args.json:
        notice(*result.notices)
        print_json(
            {key: result.settings[key] for key in ("task", "metric", "rows")}
            | {"results": result.table.reset_index()}
            | {"verdict": result.verdict, "notices": result.notices, "settings": result.settings}
        )
        return
    print_report(result.report())
    others = [e.contender.name for e in result.ranked if e.contender.model != settings.model]
    print_lines([f"{name} uses a different model, not only another encoding." for name in others])
