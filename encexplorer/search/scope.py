"""Which columns a search covers, and the plan that it starts from."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from encexplorer.comparison.backtest import time_column
from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import Levels
from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.roles import suggest_roles
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.encoding import Encoding, with_parameters
from encexplorer.pipeline.plan import Plan
from encexplorer.pipeline.setup import Role
from encexplorer.reports.findings import Finding
from encexplorer.search.candidates import date_categories, number_categories
from encexplorer.search.expiry import expiring_among
from encexplorer.search.leaks import HOW_TO_KEEP, copies_of_target, is_built_on
from encexplorer.sources import Column, Date, Source, replaced_columns

TARGET, LABEL = Encoding("target", folds=10), Encoding("label")
NUMBER, DATE_PARTS = Encoding("number"), Encoding("date_parts")
NO_TIME_COLUMN = (
    "The search tried no history, although a lag was given, because no column of dates holds the "
    "rows' times. Keep that column among the features."
)
_MANY_LEVELS = 50


@dataclass(frozen=True)
class Scope:
    """Without `whole_table`, the model sees the numbers as they are and no dates.

    `present` is the user's plan. Its dropped columns stay out, and its merged labels stay merged.
    `copies` names the columns that were dropped here, because they copy the target.
    `expiring` has the sources whose levels later rows lack. Its columns are not in `categorical`.
    `at` is the column of times, where histories are to be tried.
    """

    categorical: tuple[str, ...]
    numeric: tuple[str, ...]
    dates: tuple[str, ...]
    whole_table: bool
    sql_only: bool
    present: Plan
    copies: tuple[Finding, ...] = ()
    expiring: tuple[Source, ...] = ()
    at: str | None = None
    lacks_time: bool = False  # a lag asks for histories, and there is no such column

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        present: Plan,
        whole_table: bool,
        sql_only: bool,
        keep_leaks: bool | Collection[str] = False,
    ) -> "Scope":
        wide = cls.covering(dataset, present, whole_table, sql_only)
        if not (copies := copies_of_target(dataset, wide.columns, keep_leaks)):
            return wide.in_time(dataset)
        names = [one.columns[0] for one in copies]
        if not set(wide.columns if whole_table else wide.categorical) - set(names):
            raise EncexplorerError(f"No column is left to search. {copies[0]} {HOW_TO_KEEP}")
        scope = cls.covering(dataset, present.without(*names), whole_table, sql_only)
        return replace(scope, copies=tuple(copies)).in_time(dataset)

    @classmethod
    def covering(
        cls, dataset: Dataset, present: Plan, whole_table: bool, sql_only: bool
    ) -> "Scope":
        """Whether or not a column copies the target."""

        def having(role: Role) -> tuple[str, ...]:
            kept = (name for name in dataset.roles if name not in present.dropped)
            return tuple(name for name in kept if dataset.roles[name] == role)

        dates = tuple(name for name in having("date") if _holds_dates(dataset.levels, name))
        scope = cls(
            having("categorical"),
            having("numeric"),
            dates * whole_table,
            whole_table,
            sql_only,
            present,
        )
        if not whole_table:
            dataset.require_categorical()
        if not (scope.columns if whole_table else scope.categorical):
            raise EncexplorerError(
                "No column is left to search: each is dropped, empty or taken for an ID. Bring "
                "one back, or name it as categorical."
            )
        return scope

    def in_time(self, dataset: Dataset) -> "Scope":
        """With what the rows' times tell about the columns."""
        table, observations = dataset.levels, dataset.observations
        if observations.timeline is None:
            return self
        scope = self
        if observations.timeline.given_lag is not None:
            date = time_column(dataset)
            at = date.name if date and date.name not in self.present.dropped else None
            scope = replace(self, at=at, lacks_time=at is None)
        # A phrase's words outlive it, and a column of two levels is only a number.
        varied = [n for n in self.categorical if len(table[n].keys) > 2]
        sources: list[Source] = [Column(n) for n in varied if not has_phrases(table[n])]
        for name in self.numeric * self.whole_table:
            sources += number_categories(name, table)
        for name in self.dates:
            sources += [one for one in date_categories(name, table) if not one.is_cross]
        expiring = expiring_among(sources, table, observations)
        lasting = tuple(name for name in self.categorical if Column(name) not in expiring)
        if not (lasting or self.numeric or self.dates):
            return scope
        return replace(scope, categorical=lasting, expiring=expiring)

    @property
    def expiring_columns(self) -> tuple[str, ...]:
        """The categorical columns among `expiring`."""
        return tuple(s.name for s in self.expiring if s.is_raw and s.name not in self.numeric)

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.categorical, *self.expiring_columns, *self.numeric, *self.dates)

    @property
    def read(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.columns, *filter(None, [self.at])]))

    def allows(self, source: Source) -> bool:
        """Not what repeats a derived step that `present` gives no encodings."""
        barred = (step for step, own in self.present.steps if not (own or step.is_raw))
        return not is_built_on(source, barred)

    def cleaned(self, name: str, encoding: Encoding) -> Encoding:
        cleaning = self.present.cleaning(name)
        return with_parameters(encoding, **cleaning) if cleaning else encoding

    def plain_plan(self, table: ColumnCache) -> Plan:
        """Target encoding, except that a label code tells a model everything about two levels."""
        return Plan.of(
            {
                name: self.cleaned(name, TARGET if len(table[name].keys) > 2 else LABEL)
                for name in self.categorical
            }
            | dict.fromkeys(self.numeric, NUMBER)
        )

    def with_dates(self, plan: Plan, encoding: Encoding = DATE_PARTS) -> Plan:
        return Plan.of(dict(plan) | {Column(name): encoding for name in self.dates})

    def finished(self, plan: Plan, dataset: Dataset) -> Plan:
        """In the table's order, with the user's drops, and with every column that it covers."""
        steps = dict(plan)
        for name in () if self.whole_table else self.numeric:
            del steps[Column(name)]
        replaced = replaced_columns(steps)
        covered = self.columns if self.whole_table else self.expiring_columns
        unused = [name for name in covered if name not in replaced]
        steps |= {Column(name): () for name in (*unused, *self.present.dropped)}
        return Plan.of(steps).for_table(list(dataset.frame.columns), ())


def with_guessed_roles(dataset: Dataset, named: Collection[str]) -> Dataset:
    """A raw frame holds IDs, and numbers and dates as text. The `named` columns keep their role."""
    table, roles = dataset.levels, dict(dataset.roles)
    for name, suggestion in table.once(suggest_roles).items():
        if name in named:
            continue
        kind = table.kind(name) if roles[name] == "categorical" else None
        is_text = kind == "text"
        declared = table.column(name).dtype == "category"
        if suggestion.role == "ignored":
            roles[name] = "ignored"
        elif kind in ("text", "number") and not declared and _spells_amounts(table, name):
            roles[name] = "numeric"
        elif is_text and _holds_dates(table, name):
            roles[name] = "date"
        elif suggestion.role == "id" and not (is_text and has_phrases(table[name])):
            roles[name] = "id"
    return replace(dataset, roles=roles)


def has_phrases(column: Levels) -> bool:
    """Many labels, most of them with several words."""
    labels = column.keys[:: max(len(column.keys) // 1_000, 1)]
    phrases = [" " in label.strip() for label in labels if isinstance(label, str)]
    return len(column.keys) >= _MANY_LEVELS and bool(np.mean(phrases) > 0.5)


def _spells_amounts(table: ColumnCache, name: str) -> bool:
    """Whole numbers that were kept as text are codes, unless a blank cell made them text."""
    if not table.holds_numbers(name):
        return False
    has_blanks = any(isinstance(key, str) and not key.strip() for key in table[name].keys)
    return has_blanks or bool((table.numbers(name) % 1 > 0).any())


def _holds_dates(table: ColumnCache, name: str) -> bool:
    if table.kind(name) == "text":  # A year, a month's name or a version is no date.
        labels = [key for key in table[name].keys[:100] if isinstance(key, str) and key.strip()]
        if not all(len(label) >= 6 for label in labels) or table.holds_numbers(name):
            return False
    try:
        return bool(Date.of(Column(name), table).moments(table).notna().any())
    except EncexplorerError:
        return False
