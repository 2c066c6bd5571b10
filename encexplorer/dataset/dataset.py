"""A table made ready for work: rows with a target, a role for each column, shared level codes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.caching import cached_property
from encexplorer.core.columns import ColumnCache
from encexplorer.core.durations import read_duration
from encexplorer.core.levels import Levels, factorize, kind_of
from encexplorer.core.names import match_column
from encexplorer.core.number_columns import as_floats
from encexplorer.core.observations import Observations, read_observations
from encexplorer.core.target import Target, as_column, blank_rows
from encexplorer.core.text_columns import LINE
from encexplorer.dataset.conversions import converted, expanded, kinds_for_setup
from encexplorer.dataset.roles import suggest_roles
from encexplorer.dataset.targets import clean_target, known_targets, without_exposure
from encexplorer.errors import EncexplorerError, listing
from encexplorer.pipeline.frames import as_frame, categorical_columns
from encexplorer.pipeline.plan import Plan
from encexplorer.pipeline.row_columns import outcome_columns, with_true_names
from encexplorer.pipeline.setup import Role, Setup
from encexplorer.reading.table import Dialect, Table


@dataclass(frozen=True, eq=False)
class Dataset:
    """What diagnostics, comparisons and exports work from. ``roles`` omits the target."""

    frame: pd.DataFrame
    y: pd.Series
    roles: Mapping[str, Role]
    observations: Observations
    setup: Setup
    levels: ColumnCache
    test: pd.DataFrame | None = None
    notices: tuple[str, ...] = ()
    tidied: bool = False  # whether labels of the target were merged, or read as missing
    unlabelled: pd.DataFrame | None = None  # the rows that were dropped for a blank target

    @classmethod
    def from_table(
        cls,
        table: Table | pd.DataFrame,
        setup: Setup,
        test: Table | pd.DataFrame | None = None,
        levels: ColumnCache | None = None,
    ) -> "Dataset":
        """From a whole table, as the app and the command line have it.

        A column is read again where the role that it was given needs that. ``levels`` is a cache
        for the table's frame that outlives a change of setup.
        """
        table = _as_table(table)
        levels = levels or ColumnCache(table.frame)
        setup = with_exact_names(setup, list(table.frame.columns))
        roles = {name: found.role for name, found in levels.once(suggest_roles).items()}
        roles |= setup.roles
        roles |= dict.fromkeys(setup.never_features, "ignored")
        del roles[setup.target]

        kinds = kinds_for_setup(table, setup)
        frame, notices = converted(table, kinds)
        test_frame = None if test is None else converted(_as_table(test), kinds, lenient=True)[0]
        if setup.expand:
            if not setup.weight:
                raise EncexplorerError("To expand the table, name its counts as the weight.")
            frame = expanded(frame, setup.weight)
            notices.append(f"{len(table.frame):,} counted rows were expanded to {len(frame):,}.")
        if kinds or setup.expand:
            levels = ColumnCache(frame)

        y, about_target = clean_target(frame[setup.target])
        notices += about_target
        blank = blank_rows(y)
        if blank.all():
            raise EncexplorerError(
                f"The target {setup.target!r} is blank in every row. "
                "Choose another column as the target."
            )
        if blank.any():
            rows = "row without a target was" if blank.sum() == 1 else "rows without a target were"
            notices.append(f"{blank.sum():,} {rows} dropped.")
        kept, unlabelled = ~blank, frame[blank] if blank.any() else None
        if setup.exposure:
            unexposed, about_exposure = without_exposure(y, frame[setup.exposure])
            kept, notices = kept & ~unexposed, notices + about_exposure
            if not kept.any():
                raise EncexplorerError(
                    f"The exposure {setup.exposure!r} is 0 or blank in every row that has a "
                    "target. Choose another column as the exposure."
                )
        if not kept.all():
            levels, y = levels.take(np.flatnonzero(kept)), y[kept]
        frame, index = levels.frame, y.index
        if table.lines is not None and not setup.expand:  # so that a refusal can name the line
            index = pd.Index(table.lines.to_numpy()[kept], name=LINE)
        observations = read_observations(
            len(frame),
            y.set_axis(index),
            task=setup.task,
            positive=setup.positive,
            random_state=setup.seed,
            lag=setup.lag,
            **setup.row_arguments(lambda name: frame[name].set_axis(index)),
        )
        tidied = bool(about_target)
        return cls(
            frame,
            y,
            roles,
            observations,
            setup,
            levels,
            test_frame,
            tuple(notices),
            tidied,
            unlabelled,
        )._checked()

    @classmethod
    def from_arrays(
        cls, X: Any, y: Any, columns: Any = None, test: Any = None, **arguments: Any
    ) -> "Dataset":
        """From the library's arguments. ``arguments`` are those of ``read_observations``."""
        frame = as_frame(X)
        if y is None:
            raise EncexplorerError("Pass the target as y: one value for each row of X.")
        y = as_column(y, "y", len(frame))
        name = "target" if y.name is None else str(y.name)
        categorical = categorical_columns(frame, columns)
        roles: dict[str, Role] = {
            column: "categorical" if column in categorical else _plain_role(frame[column])
            for column in frame.columns
        }
        named = () if columns is None else categorical
        roles |= {one: "ignored" for one in outcome_columns(frame, arguments) if one not in named}
        observations = read_observations(len(frame), y, **with_true_names(frame, arguments))
        test = None if test is None else as_frame(test)
        setup = Setup(name, seed=observations.seed)
        return cls(frame, y, roles, observations, setup, ColumnCache(frame), test)._checked()

    @property
    def target(self) -> Target:
        return self.observations.known_target

    @property
    def settled_setup(self) -> Setup:
        """With the task, the event and every role that were suggested."""
        target = self.target
        return replace(self.setup, task=target.full_task, positive=target.event, roles=self.roles)

    @property
    def categorical(self) -> list[str]:
        return self._with_role("categorical")

    @property
    def numeric(self) -> list[str]:
        return self._with_role("numeric")

    @property
    def dates(self) -> list[str]:
        """A plan may take parts or differences of these. They never pass through as they are."""
        return self._with_role("date")

    @cached_property
    def X(self) -> pd.DataFrame:
        """The features: the categorical and numeric columns, in the table's order."""
        return self.frame[self._with_role(*_FEATURE_ROLES)]

    def table_for(self, plan: Plan) -> ColumnCache:
        """The columns to fit a plan on: the features, and the dates that it reads."""
        read = set(plan.columns)
        return self.levels.select(
            [name for name, role in self.roles.items() if role in _FEATURE_ROLES or name in read]
        )

    def column(self, name: str) -> Levels:
        return self.levels[name]

    @property
    def required_test(self) -> pd.DataFrame:
        if self.test is None:
            raise EncexplorerError("There is no test table. Add one first.")
        return self.test

    def test_column(self, name: str) -> Levels:
        return self.observations.once(("test", name), lambda: factorize(self.required_test[name]))

    def numbers(self, name: str, test: bool = False) -> Floats:
        """A numeric column as floats, with NaN for what is missing or infinite."""
        values = as_floats((self.required_test if test else self.frame)[name])
        return np.where(np.isfinite(values), values, np.nan)

    @cached_property
    def test_labels(self) -> tuple[Ints, Target] | None:
        """The test rows that have a usable target, and that target in training's terms."""
        name = self.setup.target
        if self.test is None or name not in self.test or name in self.roles:
            return None
        exposure = self.observations.names.get("exposure")
        if exposure is not None and exposure not in self.test:
            return None
        task, classes = self.target.full_task, self.target.classes
        rows, target = known_targets(self.test[name], task, classes, self.test.get(exposure))
        return (rows, target) if len(rows) else None

    def absent_from_test(self, names: Iterable[str]) -> list[str]:
        return [] if self.test is None else [name for name in names if name not in self.test]

    def require_categorical(self) -> None:
        if not self.categorical:
            raise EncexplorerError(
                "The table has no categorical columns to encode. If some numbers are really "
                "codes, mark those columns as categorical: under column roles in the app, with "
                "--categorical on the command line, or with columns= in Python."
            )

    def _with_role(self, *roles: str) -> list[str]:
        return [name for name, role in self.roles.items() if role in roles]

    def _checked(self) -> "Dataset":
        if words := [name for name in self.numeric if not self.levels.holds_numbers(name)]:
            raise EncexplorerError(
                f"{listing(words)} cannot be numeric, because not every cell is a number. "
                "Make such a column categorical, or ignore it."
            )
        if self.test is not None and (absent := [c for c in self.X.columns if c not in self.test]):
            raise EncexplorerError(
                f"The test table lacks {listing(absent)}. It has {listing(self.test.columns)}. "
                "Add or rename the columns there, or leave them out of the features."
            )
        return self


_FEATURE_ROLES = ("categorical", "numeric")


def require_clear_delay(setup: Setup, columns: Sequence[str]) -> None:
    if setup.delay in columns:
        raise EncexplorerError(
            f"known_at is {setup.delay!r}, which is both a duration and the name of a column. "
            "Rename the column."
        )
    if (name := setup.columns.get("known_at")) and name[0].isdigit() and name not in columns:
        read_duration(name, "known_at")  # It was meant as one, and this says what is wrong with it.


def with_exact_names(setup: Setup, columns: Sequence[str]) -> Setup:
    require_clear_delay(setup, columns)
    names = {use: match_column(name, columns) for use, name in setup.names.items()}
    for use, name in names.items():
        if use != "target" and name == names["target"]:
            raise EncexplorerError(
                f"{name!r} is the target, so it cannot also be the {use} column."
            )
    roles = {match_column(name, columns): role for name, role in setup.roles.items()}
    return replace(setup, roles=roles, **names)  # type: ignore[arg-type]


def _plain_role(column: pd.Series) -> Role:
    kind = kind_of(column)
    return "date" if kind == "date" else "ignored" if kind == "text" else "numeric"


def _as_table(table: Table | pd.DataFrame) -> Table:
    return table if isinstance(table, Table) else Table(table, [], Dialect("frame"))
