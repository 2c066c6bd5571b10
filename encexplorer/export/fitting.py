"""Fitting a plan to a Dataset for export, and getting the plan back out of a saved pipeline."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any

import pandas as pd

from encexplorer.comparison.models import LightGBM
from encexplorer.core.arrays import Matrix, require_dense_fits
from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import kind_of
from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.roles import Role
from encexplorer.errors import EncexplorerError, listing
from encexplorer.export.checks import Check, check_exports
from encexplorer.export.kept import with_kept
from encexplorer.pipeline.features import Fit
from encexplorer.pipeline.fitted import FittedPlan
from encexplorer.pipeline.model import SavedModel
from encexplorer.pipeline.plan import parse_plan
from encexplorer.pipeline.plans import DROP
from encexplorer.pipeline.table_encoder import TableEncoder
from encexplorer.tasks import Signal, stop_if


@dataclass(frozen=True, eq=False)
class Training:
    """A fitted encoder with the rows behind it, which alone can give their cross-fitted values."""

    encoder: TableEncoder
    dataset: Dataset
    fits: list[Fit]

    @cached_property
    def checks(self) -> list[Check]:
        return check_exports(self.encoder, self.dataset.X)

    def training_table(self, keep: Iterable[str] = ()) -> pd.DataFrame:
        fitted, frame = self.encoder._fitted, self.dataset.frame
        encoded = fitted.frame(self.dataset.levels, lambda at: self.fits[at].training_values())
        # The target as it was understood, which may be tidier than the file's.
        rows = frame.copy(deep=False)
        rows[self.dataset.setup.target] = self.dataset.y.array
        return self._with_context(encoded, rows, keep)

    def first_rows(self, count: int) -> pd.DataFrame:
        """The top of the training table, without building the rest of a wide one."""
        fitted, head = self.encoder._fitted, ColumnCache(self.dataset.X.head(count))

        def values(at: int) -> Matrix:
            supervised = fitted.features[at].encoding.scheme
            return (
                self.fits[at].training_values()[:count].copy()
                if supervised
                else fitted.features[at].encode(head)
            )

        return fitted.frame(head, values)

    def test_table(self, keep: Iterable[str] = ()) -> pd.DataFrame:
        test = self.dataset.test
        if test is None:
            raise EncexplorerError("There is no test table. Add one first.")
        return self._with_context(self.encoder._fitted.encode(test), test, keep)

    def require_tables_fit(self) -> None:
        test = self.dataset.test
        require_dense_fits(
            max(len(self.dataset.frame), 0 if test is None else len(test)),
            len(self.encoder._fitted.output_names),
            "The encoded table",
            "Use a narrower encoding, such as target or one_hot with max_levels",
        )

    def _with_context(
        self, encoded: pd.DataFrame, rows: pd.DataFrame, keep: Iterable[str]
    ) -> pd.DataFrame:
        """With what is needed to train on the table: groups, times, weights and the target."""
        setup = self.dataset.setup
        wanted = [*keep, setup.group, setup.time, setup.weight, setup.target]
        present = [name for name in wanted if name is not None and name in rows]
        return with_kept(encoded, rows, present, self.encoder._fitted)


def fit_dataset(
    dataset: Dataset, plan: Any, model: LightGBM | None = None, cancel: Signal | None = None
) -> Training:
    dataset.require_categorical()
    target, columns = dataset.target, list(dataset.X.columns)
    encoder = TableEncoder(
        plan, dataset.categorical, target.task, target.event, random_state=dataset.observations.seed
    )
    parsed = parse_plan(plan, columns, dataset.categorical, complete=True)
    fit = encoder._fit_plan(parsed, dataset.levels.select(columns), dataset.observations)
    if not encoder._fitted.blocks:
        raise EncexplorerError("The plan drops every column. Give at least one an encoding.")
    if model is not None:
        stop_if(cancel)
        inputs = fit.training_matrix()
        booster = model.fit(inputs, dataset.observations, cancel=cancel).model
        encoder._model = SavedModel(
            booster.model_to_string(), version("lightgbm"), kind_of(dataset.y)
        )
    return Training(encoder, dataset, fit.fits)


def saved_plan(fitted: FittedPlan, among: Collection[str] | None = None) -> dict[Any, Any]:
    """The plan that was fitted, for each column and cross; or those `among` some columns."""
    crossed = {name for feature in fitted.features for name in feature.source.columns}
    plan: dict[Any, Any] = {
        one.name: [] if one.role == "encoded" else DROP
        for one in fitted.inputs
        if one.role != "passed" or one.name in crossed
    }
    for feature in fitted.features:
        source = feature.step.spelled()
        plan.setdefault(source, []).append(feature.encoding)
    return {
        key: choice
        for key, choice in plan.items()
        if among is None or set(key if isinstance(key, tuple) else [key]) <= set(among)
    }


def saved_roles(fitted: FittedPlan, columns: Iterable[str]) -> dict[str, Role]:
    """The roles that make a table's features those of a saved pipeline."""
    roles: dict[str, Role] = dict.fromkeys(columns, "ignored")
    plan = saved_plan(fitted)
    if absent := [name for name in fitted.required if name not in roles]:
        raise EncexplorerError(
            f"The pipeline uses {listing(absent)}, which this table lacks. It has "
            f"{listing(roles)}. Open a table with the pipeline's columns."
        )
    for one in fitted.inputs:
        if one.name in roles and one.name in plan:
            roles[one.name] = "categorical"
        elif one.name in roles and one.kind != "date":
            roles[one.name] = "numeric"
    return roles
