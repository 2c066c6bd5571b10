"""Fitting a plan to a Dataset, as the app and the commands do before an export."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Matrix, require_dense_fits
from encexplorer.core.columns import ColumnCache
from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.updating import with_unlabelled
from encexplorer.errors import EncexplorerError
from encexplorer.models import Model
from encexplorer.pipeline.copied_columns import with_kept
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.fitting import PlanFit, fit_plan
from encexplorer.pipeline.later_rows import with_later_times
from encexplorer.pipeline.modelling import with_model
from encexplorer.pipeline.plan import Plan, parse_plan
from encexplorer.pipeline.setup import Role
from encexplorer.predictors import ClassLabels
from encexplorer.sources import replaced_columns
from encexplorer.tasks import Signal


@dataclass(frozen=True, eq=False)
class Training:
    """A fitted pipeline with the rows behind it, which alone can give their cross-fitted values.

    Where an engine fitted it on more rows, `dataset` is a sample of those and there is no `fit`.
    """

    pipeline: FittedPipeline
    dataset: Dataset
    fit: PlanFit | None = None

    @property
    def is_sample(self) -> bool:
        return self.fit is None

    def training_table(self, keep: Iterable[str] = ()) -> pd.DataFrame:
        if self.fit is None:
            raise EncexplorerError("The app holds only a sample of the rows that it was fitted on.")
        # The target as it was understood, which may be tidier than the file's.
        rows = self.dataset.frame.copy(deep=False)
        rows[self.dataset.setup.target] = self.dataset.y.array
        return self._with_context(self.fit.training_frame(), rows, keep)

    def first_rows(self, count: int) -> pd.DataFrame:
        """The top of the training table, without building the rest of a wide one."""
        if (fit := self.fit) is None:
            rows = with_later_times(self.pipeline, self.dataset.frame.head(count))
            return self.pipeline.encode(rows)
        head = fit.table.take(np.arange(min(count, fit.table.size)))

        def values(at: int) -> Matrix:
            feature = fit.fitted.features[at]
            if feature.encoding.scheme or feature.history or fit.fitted.reads_earlier_rows(feature):
                return fit.training_values(at)[:count].copy()
            return feature.encode(head)

        return fit.fitted.frame(head, values)

    def test_table(self, keep: Iterable[str] = ()) -> pd.DataFrame:
        test = self.dataset.required_test
        return self._with_context(self.pipeline.encode(test), test, keep)

    def require_later_test(self) -> None:
        """Refuse test rows that a history would."""
        for feature in self.pipeline.features:
            if feature.history:
                feature.served_times(ColumnCache(self.dataset.required_test))

    def require_tables_fit(self) -> None:
        test = self.dataset.test
        require_dense_fits(
            max(len(self.dataset.frame), 0 if test is None else len(test)),
            len(self.pipeline.output_names),
            "The encoded table",
            "Use a narrower encoding, such as target or one_hot with max_levels",
        )

    def _with_context(
        self, encoded: pd.DataFrame, rows: pd.DataFrame, keep: Iterable[str]
    ) -> pd.DataFrame:
        """With what is needed to train on the table: groups, times, weights and the target."""
        setup = self.dataset.setup
        wanted = [*keep, setup.group, setup.time, *setup.never_features, setup.target]
        present = [name for name in wanted if name is not None and name in rows]
        return with_kept(encoded, rows, present, self.pipeline)


def plan_for_roles(plan: Any, roles: Mapping[str, Role]) -> tuple[Plan, list[str]]:
    """The plan, and its inputs: the categorical and numeric columns, and the dates that it uses."""
    usable = [name for name, role in roles.items() if role in ("categorical", "numeric", "date")]
    categorical = [name for name in usable if roles[name] == "categorical"]
    parsed = parse_plan(plan, usable, categorical, complete=True)
    columns = [name for name in usable if roles[name] != "date" or name in parsed.columns]
    replaced = replaced_columns(parsed)
    for name in columns:
        if roles[name] == "date" and name not in replaced:  # A model takes no raw date.
            parsed = parsed.with_step(name, "drop")
    return parsed.for_table(columns, ()), columns


def fit_dataset(
    dataset: Dataset,
    plan: Any,
    model: Model | None = None,
    cancel: Signal | None = None,
    safe_names: bool = False,
) -> Training:
    parsed, columns = plan_for_roles(plan, dataset.roles)
    if not parsed.pairs:
        dataset.require_categorical()
    fit = fit_plan(
        parsed, dataset.levels.select(columns), dataset.observations, safe_names=safe_names
    )
    if not fit.fitted.blocks:
        raise EncexplorerError("The plan drops every column. Give at least one an encoding.")
    fit = fit.completed(dataset.settled_setup)
    if model is not None:
        fit = with_model(fit, model, ClassLabels.of(dataset.target, dataset.y), cancel)
    if fit.fitted.histories and dataset.unlabelled is not None:
        return Training(with_unlabelled(fit.fitted, dataset.unlabelled), dataset, fit)
    return Training(fit.fitted, dataset, fit)
