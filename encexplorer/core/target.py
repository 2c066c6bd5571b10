"""The target: its task, its classes and which of them is the event."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias, cast

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.levels import Levels, factorize, holds_durations, key_array, kind_of
from encexplorer.core.number_columns import as_floats
from encexplorer.core.ordering import sorted_order
from encexplorer.core.rates import (
    GAMMA_POWER,
    POISSON_POWER,
    USUAL_POWER,
    check_totals,
    deviance,
    read_exposure,
)
from encexplorer.core.text import level_key, tidy_label, trim_label
from encexplorer.core.text_columns import place_of
from encexplorer.errors import EncexplorerError, EncexplorerWarning, listing, not_found
from encexplorer.limits import MAX_CLASSES

Task: TypeAlias = Literal["binary", "multiclass", "regression", "poisson", "tweedie"]
CLASS_TASKS: tuple[Task, ...] = ("binary", "multiclass")
RATE_TASKS: tuple[Task, ...] = ("poisson", "tweedie")
NUMERIC_TASKS: tuple[Task, ...] = ("regression", *RATE_TASKS)
TASKS = CLASS_TASKS + NUMERIC_TASKS
_TWEEDIE = re.compile(r"tweedie\s*\(\s*(?:power\s*=\s*)?(-?\d+\.?\d*)\s*\)")

_YES_AND_NO = (
    "yes/no y/n true/false t/f oui/non vrai/faux ja/nein wahr/falsch j/n ja/nee ja/nej ja/nei "
    "sí/no si/no sì/no verdadero/falso vero/falso sim/não sim/nao tak/nie ano/ne da/ne da/nu "
    "kyllä/ei igen/nem evet/hayır да/нет так/ні ναι/όχι כן/לא نعم/لا हाँ/नहीं ya/tidak có/không "
    "はい/いいえ あり/なし 有/無 有/无 是/否 예/아니오 예/아니요 네/아니요"
)
MOST_NUMBERED_CLASSES = 20
_EVENT_BESIDE = {"1": ("0", "-1"), "bad": ("good",)}
_MOST_STRAY_ROWS, _MOST_STRAY_SHARE = 2, 0.01


class StrayLabels(EncexplorerError):
    """The target has two classes but for a few rows, which may be slips or rare values."""

    task: Task | None  # if they are no slips


@dataclass(frozen=True, eq=False)
class Target:
    """``values`` are numbers, or positions in ``classes``. A binary target's event is class 1.

    Under ``poisson`` and ``tweedie`` they are rates: each row's total over its ``exposure``, which
    is in the user's unit, and is 1 if none was given. A row with no exposure has the rate 0.
    """

    task: Task
    values: np.ndarray
    classes: tuple[str, ...] = ()
    exposure: Floats | None = None
    power: float = 0.0  # the variance grows as the mean to this power

    @classmethod
    def of_totals(cls, task: str, totals: Floats, exposure: Floats | None = None) -> "Target":
        """A count or an amount, unchecked. ``task`` may hold a power."""
        kind, power = parse_task(task)
        exposure = np.ones(len(totals)) if exposure is None else exposure
        rates = np.divide(totals, exposure, out=np.zeros(len(totals)), where=exposure > 0)
        return cls(kind, rates, (), exposure, power)

    @property
    def is_numeric(self) -> bool:
        return self.task in NUMERIC_TASKS

    @property
    def is_rate(self) -> bool:
        return self.task in RATE_TASKS

    @property
    def full_task(self) -> str:
        """With its power, as a setup holds it and ``read_target`` takes it."""
        return f"tweedie(power={self.power})" if self.task == "tweedie" else self.task

    @property
    def totals(self) -> np.ndarray:
        """The counts or amounts as they were given."""
        if self.exposure is None:
            return self.values
        totals = self.values * self.exposure
        whole = np.rint(totals)  # A count must come back whole from the division.
        return np.where(np.abs(totals - whole) <= 1e-15 * whole, whole, totals)

    def deviance(self, rates: Floats | float) -> Floats:
        """Of each row's total, against a predicted rate times the row's exposure."""
        assert self.exposure is not None
        exposed = self.exposure > 0
        found = np.zeros(len(exposed))
        found[exposed] = deviance(
            self.totals[exposed], (rates * self.exposure)[exposed], self.power
        )
        return found

    @property
    def strata(self) -> Ints | None:
        """What folds and samples share evenly: the classes, or whether a row has any claim."""
        if self.is_rate:
            return (self.values > 0).astype(np.intp)
        return self.values if self.classes else None

    @property
    def event(self) -> str | None:
        return self.classes[1] if self.task == "binary" else None

    def take(self, rows: Ints) -> "Target":
        exposure = None if self.exposure is None else self.exposure[rows]
        return replace(self, values=self.values[rows], exposure=exposure)


def parse_task(task: str) -> tuple[Task, float]:
    """The kind and the power of a task such as ``"tweedie(power=1.5)"``."""
    if task in TASKS:
        return cast(Task, task), {"poisson": POISSON_POWER, "tweedie": USUAL_POWER}.get(task, 0.0)
    if not str(task).startswith("tweedie"):
        raise not_found("task", task, TASKS)
    found = _TWEEDIE.fullmatch(task)
    if not found or not POISSON_POWER < float(found[1]) <= GAMMA_POWER:
        raise EncexplorerError(
            f"The task {task!r} needs a power above 1 and at most 2, written as in "
            "'tweedie(power=1.5)'. For a power of 1, use 'poisson'."
        )
    return "tweedie", float(found[1])


def is_numeric_task(task: str | None) -> bool:
    return task is not None and parse_task(task)[0] in NUMERIC_TASKS


def is_rate_task(task: str | None) -> bool:
    return task is not None and parse_task(task)[0] in RATE_TASKS


def exposed_weights(target: Target, weights: Floats | None) -> Floats | None:
    """The weights with 0 for rows that have no exposure, so that they count for nothing."""
    if target.exposure is None or target.exposure.all():
        return weights
    exposed = target.exposure > 0
    warn_of_unexposed(int((~exposed).sum()), len(exposed))
    return exposed * (1.0 if weights is None else weights)


def warn_of_unexposed(count: int, rows: int) -> None:
    warnings.warn(
        f"{count:,} of {rows:,} rows have no exposure and a target of 0, "
        "so they count for nothing.",
        EncexplorerWarning,
        stacklevel=2,
    )


def as_column(values: Any, name: str, rows: int | None = None) -> pd.Series:
    """One value per row, matched by position whatever index it came with."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if not isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        # A list stays objects: NumPy would turn ["a", nan] into the text "nan".
        values = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
        if values.ndim == 2 and values.shape[1] == 1:
            values = values[:, 0]
        if values.ndim != 1:
            raise EncexplorerError(f"{name} must be one column of values, one for each row of X.")
    if rows is not None and len(values) != rows:
        raise EncexplorerError(
            f"{name} has {len(values):,} values, but X has {rows:,} rows. Give one for each row."
        )
    # A Series stays itself, with the spelling that it carries.
    column = values if isinstance(values, pd.Series) else pd.Series(values, copy=False)
    return column.infer_objects() if column.dtype == object else column


def blank_rows(column: pd.Series) -> np.ndarray:
    """Where a target is missing, or is text with nothing in it."""
    if kind_of(column) != "text":
        return column.isna().to_numpy()
    levels = factorize(column)
    return np.array([not (key and key.strip()) for key in levels.keys], bool)[levels.codes]


def read_target(
    y: Any,
    task: str | None = None,
    positive: object = None,
    weights: Floats | None = None,
    summed: bool = False,
    exposure: Any = None,
) -> Target:
    """With `summed`, each entry stands for all the rows of its value."""
    column = as_column(y, "y")
    if exposure is not None and not is_rate_task(task := task or "poisson"):
        raise EncexplorerError(
            f"An exposure applies to a count or an amount, and the task is {task}. "
            "Set the task to poisson or tweedie, or leave the exposure out."
        )
    if holds_durations(column):
        column = pd.Series(as_floats(column), column.index)
    if blanks := int(blank_rows(column).sum()):
        raise EncexplorerError(
            f"The target is blank or NaN in {blanks:,} of {len(column):,} rows. "
            "Drop those rows, or fill them in."
        )
    is_quantity = is_numeric_task(task) or (task is None and _is_quantity(column))
    if task is None:
        refuse_strays(column, weights, summed, "regression" if is_quantity else "multiclass")
    elif task == "binary":
        refuse_strays(column, weights, summed)
    if task and is_rate_task(task):
        target = _rate_target(column, task, exposure)
    elif is_quantity:
        target = _regression_target(column)
    else:
        target = _class_target(_classes(column), task, positive, weights)
    if positive is not None and target.task != "binary":
        raise EncexplorerError(
            f"An event class ({positive!r}) applies to a binary target, and this one is "
            f"{target.task}. Leave the event unset, or recode the target to two values."
        )
    return target


def _is_quantity(column: pd.Series) -> bool:
    if kind_of(column) != "number" or isinstance(column.dtype, pd.CategoricalDtype):
        return False
    if _has_many_values(column):
        return True
    if _is_flag(column):
        return False
    distinct = np.sort(np.asarray(column.unique(), dtype=float))
    if len(distinct) <= 2:
        return False
    numbered = distinct[0] in (0, 1) and (np.diff(distinct) == 1).all()
    return not (numbered and len(distinct) <= MOST_NUMBERED_CLASSES)


def refuse_strays(
    column: pd.Series, weights: Floats | None = None, summed: bool = False, task: Task | None = None
) -> None:
    """One slip such as `yse` would change the task, to `task` if that is open."""
    if column.dtype.kind == "b" or _has_many_values(column) or _is_flag(column):
        return
    levels = factorize(column)
    sizes = levels.counts(weights)
    main, others = np.split(np.argsort(-sizes, kind="stable"), [2])
    total = sizes[others].sum()
    if not 0 < total <= min(_MOST_STRAY_SHARE * sizes.sum(), sizes[main[-1]] / 10):
        return
    if sizes[others[0]] > _MOST_STRAY_ROWS and not word_for_yes(list(levels.keys[main])):
        return
    first = int(np.isin(levels.codes, others).argmax())
    strays = dict.fromkeys([levels.keys[levels.codes[first]], *levels.keys[others]])
    place = "" if summed else f", first {place_of(column, first)}"
    error = StrayLabels(
        f"The target is {levels.keys[main[0]]!r} or {levels.keys[main[1]]!r} in nearly every row, "
        f"but also holds {listing(strays, 3)}{place}. Mend such cells"
        + (f", or if they are right, set the task to {task}." if task else ".")
    )
    error.task = task
    raise error


def _has_many_values(column: pd.Series) -> bool:
    return len(factorize(column.iloc[:1000]).keys) > MOST_NUMBERED_CLASSES


def _is_flag(column: pd.Series) -> bool:
    """The usual 0 and 1, told without hashing every row."""
    return column.dtype.kind in "iu" and int(column.max()) - int(column.min()) <= 1


def _classes(column: pd.Series) -> Levels:
    if not _is_flag(column) or (low := int(column.min())) == int(column.max()):
        return factorize(column)
    codes = (column.to_numpy() != low).astype(np.intp)
    return Levels(codes, key_array(map(level_key, (low, low + 1))))


def _numbers(column: pd.Series, task: str) -> Floats:
    values = as_floats(column)
    unusable = ~np.isfinite(values) | (kind_of(column) == "date")
    if unusable.any():
        raise EncexplorerError(
            f"A {task} target needs finite numbers, but this one holds "
            f"{listing(column[unusable].unique(), 3)}. Mend or drop those rows, or choose "
            "another task."
        )
    return values


def _rate_target(column: pd.Series, task: str, exposure: Any) -> Target:
    kind, power = parse_task(task)
    totals = _numbers(column, kind)
    if exposure is None:
        exposure = np.ones(len(totals))
    else:
        exposure = read_exposure(as_column(exposure, "exposure", len(totals)))
    check_totals(column, totals, exposure, power)
    target = Target.of_totals(task, totals, exposure)
    if not np.ptp(rates := target.values[exposure > 0]):
        raise _constant_target(level_key(rates[0]))
    return target


def _regression_target(column: pd.Series) -> Target:
    values = _numbers(column, "regression")
    if values.min() == values.max():
        raise _constant_target(level_key(values[0]))
    return Target("regression", values)


def _class_target(
    levels: Levels, task: str | None, positive: object, weights: Floats | None
) -> Target:
    count = len(levels.keys)
    if count == 1:
        raise _constant_target(levels.keys[0])
    if count > MAX_CLASSES.value:
        raise EncexplorerError(
            f"The target has {count:,} classes; the limit is {MAX_CLASSES.value:,}. Choose another "
            "target, set the task to regression if it holds numbers, merge classes, or "
            f"{MAX_CLASSES.how_to_raise}."
        )
    order = sorted_order(levels.keys)
    if task == "binary" and count > 2:
        raise EncexplorerError(
            f"A binary target has two classes, but this one has {count}: "
            f"{listing(levels.keys[order])}. Set the task to multiclass, or recode the target."
        )
    binary = count == 2 and task != "multiclass"
    if binary and _event(list(levels.keys[order]), levels.counts(weights)[order], positive) == 0:
        order = order[::-1]
    values = np.argsort(order).take(levels.codes)
    return Target("binary" if binary else "multiclass", values, tuple(levels.keys[order]))


def word_for_yes(classes: Sequence[str]) -> str | None:
    """Of two classes that say yes and no in some language, the one that says yes."""
    words = [trim_label(tidy_label(name)) for name in classes]
    for yes, no in (pair.split("/") for pair in _YES_AND_NO.split()):
        if sorted(words) == sorted([yes, no]):
            return classes[words.index(yes)]
    return None


def _usual_event(classes: list[str], sizes: Floats) -> int:
    """The one rule for an event that the user has not named."""
    if yes := word_for_yes(classes):
        return classes.index(yes)
    words = [tidy_label(name).removeprefix("+").removesuffix(".0") for name in classes]
    for at, word in enumerate(words):
        if word in ("yes", "true") or words[1 - at] in _EVENT_BESIDE.get(word, ()):
            return at
    return int(sizes[1] <= sizes[0])


def _event(classes: list[str], sizes: Floats, positive: object) -> int:
    if positive is None:
        return _usual_event(classes, sizes)
    tidied = [tidy_label(name) for name in classes]
    wanted = level_key(positive) or ""
    if wanted in classes:
        return classes.index(wanted)
    spellings = [tidy_label(wanted)]
    for same in (["1", "true"], ["0", "false"]):
        spellings += same if spellings[0] in same else []
    for spelling in spellings:
        if spelling in tidied:
            return tidied.index(spelling)
    raise not_found("target class", wanted, classes)


def _constant_target(value: object) -> EncexplorerError:
    return EncexplorerError(
        f"The target has only one class or value ({value!r}), so there is nothing to predict. "
        "Choose a column with at least two values."
    )
