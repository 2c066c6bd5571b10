"""Fitting a pipeline's values again, while its outputs and its levels' codes stay."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import factorize
from encexplorer.core.observations import Observations, read_observations
from encexplorer.core.target import as_column, is_rate_task
from encexplorer.core.text import key_text, tidy_label
from encexplorer.dataset.targets import known_targets
from encexplorer.errors import EncexplorerError, listing
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.fitting import PlanFit, setup_of
from encexplorer.pipeline.refreshed_codes import RefreshedFeature, refresh_feature
from encexplorer.pipeline.setup import ROW_ARGUMENTS, UNNAMED, Setup
from encexplorer.reports.phrases import names, percent, quoted
from encexplorer.tasks import in_threads


def refresh_rows(
    old: FittedPipeline, table: ColumnCache, y: Any, **given: Any
) -> tuple[PlanFit, list[str]]:
    """The new fit, and what the user should know.

    ``given`` are the arguments of ``fit`` that describe the rows. One that is not given comes from
    the column that training took it from, where the table has that.
    """
    if old.card:
        raise EncexplorerError(
            "A scorecard cannot be refreshed, because its points belong to its weights of "
            "evidence. Fit a new Scorecard, giving it the old bin edges in its plan."
        )
    old.require_columns(table.names)
    if not table.size:
        raise EncexplorerError("The table has no rows. Pass a table with at least one row.")
    table = ColumnCache(old.schema.read(table.frame))
    given = _as_in_training(old.setup, table, given)
    observations = _observations(old, table.size, y, given)
    parts = in_threads(
        lambda one: refresh_feature(one, old, table, observations), old.features, table.size
    )
    # An exposure without a name may be in another unit than the old column.
    before = old.setup.columns | {"exposure": UNNAMED}
    names = {use: name or before.get(use, UNNAMED) for use, name in observations.names.items()}
    used = setup_of(replace(observations, names=names))
    described = {use: getattr(used, use) for use in (*ROW_ARGUMENTS, "lag")}
    setup = replace(old.setup, target=names.get("target", old.setup.target), **described)
    setup = replace(setup, expand=setup.expand and bool(setup.weight))
    features = tuple(one.feature for one in parts)
    fitted = replace(old, setup=setup, features=features, rows=table.size)
    fit = PlanFit(fitted, parts, table, observations).completed()  # type: ignore[arg-type]
    return fit, list(dict.fromkeys(_warnings(parts)))


def _as_in_training(setup: Setup, table: ColumnCache, given: dict[str, Any]) -> dict[str, Any]:
    """The arguments that were given, over those that the setup names."""
    saved = replace(setup, expand=False).row_arguments(
        lambda name: table.column(name) if name in table.names else None
    )
    given = saved | {key: value for key, value in given.items() if value is not None}
    needed = {"weight": "weights", "exposure": "exposures"}
    if given.get("times") is not None:
        given["lag"], needed["known_at"] = setup.lag, "times at which outcomes were known"
    elif given.get("known_at") is saved.get("known_at"):
        given["known_at"] = None
    for use, words in needed.items():
        if (name := getattr(setup, use)) is not None and given.get(ROW_ARGUMENTS[use]) is None:
            column = f"the column {name!r}, or " * bool(name)
            equally = " If the rows count equally, give each a weight of 1." * (use == "weight")
            raise EncexplorerError(
                f"This pipeline was fitted with {words}. Give those of the new rows as {column}"
                f"{ROW_ARGUMENTS[use]}.{equally}"
            )
    return given


def _observations(old: FittedPipeline, size: int, y: Any, given: dict[str, Any]) -> Observations:
    observations = read_observations(size, random_state=old.seed, **given)
    if old.task is None or (y is None and not old.plan.uses_target):
        return observations
    if y is None:
        raise EncexplorerError(
            "This pipeline learns from the target. Give the new rows' target too."
        )
    y = as_column(y, "y", size)
    name, trained = "" if y.name is None else str(y.name), old.setup.target
    if name and trained and tidy_label(name) != tidy_label(trained):
        raise EncexplorerError(
            f"This pipeline was trained on the target {trained!r}, not {name!r}. Refresh it on "
            f"{trained!r}, renaming the column if it is the same, or fit a new pipeline."
        )
    if is_rate_task(old.task):
        return read_observations(size, y, task=old.setup.task, random_state=old.seed, **given)
    rows, target = known_targets(y, old.task, old.classes)
    if len(rows) < size:
        strays = list(map(key_text, factorize(y.iloc[np.setdiff1d(np.arange(size), rows)]).keys))
        wanted = f"one of {listing(old.classes)}" if old.classes else "a number"
        raise EncexplorerError(
            f"In {size - len(rows):,} rows the target is not {wanted}, as in training, but "
            f"{listing(strays, 3)}. Drop those rows, or fit a new pipeline."
        )
    if old.classes:
        sizes = np.bincount(target.values, observations.weights, len(old.classes))
        if absent := [name for name, count in zip(old.classes, sizes, strict=True) if not count]:
            raise EncexplorerError(
                f"The new rows lack the class {listing(absent)}. Refresh on rows of every class."
            )
    return replace(observations, target=target, names={"target": name, **observations.names})


def _warnings(parts: list[RefreshedFeature]) -> Iterator[str]:
    for part in parts:
        about = f"{quoted(part.feature.step.title)} ({part.feature.encoding.name})"
        if part.left_out:
            yield (
                f"In {about}, the new level{'s' * (len(part.left_out) > 1)} "
                f"{names(part.left_out, 3)} stay{'s' * (len(part.left_out) == 1)} unseen, in "
                f"{percent(part.left_out_share)} of the rows: the outputs have no room for more. "
                "Fit a new pipeline and model to use them."
            )
        if part.remark:
            yield f"In {about}, {part.remark}"
