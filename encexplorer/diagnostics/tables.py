"""A column's table by level: its weights of evidence, or for a count or an amount its rates."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from encexplorer.core.levels import Levels
from encexplorer.core.ordering import commonest_first, natural_order
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.deviance import level_rates
from encexplorer.diagnostics.information import Estimate, measure
from encexplorer.diagnostics.views import MISSING, column_levels, level_names, target_classes
from encexplorer.encoders.woe_table import woe_table

_MOST_IN_NATURAL_ORDER = 30


def column_woe(
    dataset: Dataset,
    name: str,
    event: int = 1,
    order: Sequence[str] | None = None,
    special: Sequence[float] | None = None,
) -> pd.DataFrame:
    """The levels, then the missing row even if it is empty. ``event`` is a place in the classes.

    A regression target adds the column ``mean``.
    """
    levels, outcome = column_levels(dataset, name, special), target_classes(dataset).outcome
    labels = [*level_names(levels.keys), MISSING]
    counts = outcome.one_versus_rest(event).table(levels.codes, len(labels))
    table = woe_table(counts, labels, outcome.unit)
    if dataset.target.task == "regression":
        sums = np.bincount(levels.codes, outcome.row_weights * dataset.target.values, len(labels))
        table["mean"] = sums / table["count"].where(table["count"] > 0)
    return _in_order(table, levels, dataset, name, order)


def column_rates(
    dataset: Dataset,
    name: str,
    order: Sequence[str] | None = None,
    special: Sequence[float] | None = None,
) -> pd.DataFrame:
    """`level_rates` under the levels' names, in the rows that `column_woe` has."""
    levels = column_levels(dataset, name, special)
    table = level_rates(levels.codes, len(levels.keys) + 1, dataset.observations)
    table.insert(0, "level", [*level_names(levels.keys), MISSING])
    return _in_order(table, levels, dataset, name, order)


def _in_order(
    table: pd.DataFrame, levels: Levels, dataset: Dataset, name: str, order: Sequence[str] | None
) -> pd.DataFrame:
    if dataset.roles[name] in ("numeric", "date"):
        rows = np.arange(len(levels.keys))
    elif len(levels.keys) <= _MOST_IN_NATURAL_ORDER:
        rows = natural_order(levels.keys)
    else:
        rows = commonest_first(levels.keys, levels.counts(dataset.observations.weights))
    if known := order or levels.order:
        place = {key: at for at, key in enumerate(known)}
        places = [place.get(key, len(place)) for key in levels.keys[rows]]
        rows = rows[np.argsort(places, kind="stable")]
    blank = pd.isna(levels.keys)
    last = int(blank.argmax()) if blank.any() else len(levels.keys)
    return table.iloc[[*rows[~blank[rows]], last]].reset_index(drop=True)


def class_iv(dataset: Dataset, name: str, event: int, special: Sequence[float]) -> Estimate:
    """A column's IV for one class against the rest."""
    outcome = target_classes(dataset).outcome.one_versus_rest(event)
    return measure(column_levels(dataset, name, special).codes, outcome)


def with_total(table: pd.DataFrame) -> pd.DataFrame:
    total = table.drop(columns="level").sum().to_dict()
    total |= {"level": "Total", "rate": total["events"] / total["count"], "woe": np.nan}
    if "mean" in table:
        total["mean"] = (table["mean"] * table["count"]).sum() / total["count"]
    return pd.concat([table, pd.DataFrame([total])], ignore_index=True)
