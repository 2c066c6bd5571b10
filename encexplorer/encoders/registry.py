"""The record of each encoder, and what a rule is given and returns."""

import inspect
from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
from scipy import sparse

from encexplorer.core.arrays import Floats, Matrix
from encexplorer.core.codebook import Codebook, TextFunction
from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import Key, Keys, Levels
from encexplorer.core.observations import Observations
from encexplorer.core.statistics import LevelStats
from encexplorer.core.target import CLASS_TASKS, TASKS, Task
from encexplorer.encoders.parameters import Parameter, ParameterKind
from encexplorer.encoders.terms import Derivation

Reads: TypeAlias = Literal["levels", "numbers", "dates"]
#: What an encoder's values are, which decides what a refresh does with them:
#: "codes" name a level and stay, and so do "serials", which have a next number for a new level;
#: "statistics" are learnt again, and so are "counts" and "ranks", which grow with the table.
Gives: TypeAlias = Literal["codes", "serials", "statistics", "counts", "ranks"]


@dataclass(frozen=True)
class TrainingData:
    """For the few rules that need more than one source's sums: the training rows around it."""

    levels: Levels
    table: ColumnCache
    observations: Observations
    #: The levels of every column that the plan encodes, these included, and the other numbers.
    all_columns: Callable[[], tuple[list[Levels], list[Floats]]]


@dataclass(frozen=True)
class Vocabulary:
    """What a rule without the target reads: the training levels, in no set order."""

    keys: Keys
    weights: Floats
    order: tuple[Key, ...] | None  # as an ordered dtype declares it
    key_of: Callable[[Any], Key]  # the level that a label in a parameter stands for
    ranges: Sequence[str] = ()  # the labels of bins, from the lowest


@dataclass(frozen=True)
class Coding:
    """A rule's result: levels × outputs, and the neutral value of an empty or unseen level."""

    values: Matrix
    neutral: float | Floats = 0.0
    names: Sequence[str] | None = None  # of the outputs; they are numbered by default
    keys: Keys | None = None  # where the rows are not the levels that the rule was given
    function: TextFunction | None = None  # computes unseen levels from their text
    derivation: Derivation | None = None  # optional, and called only to explain a row
    # In place of `function`, for a rule with the target: only the table of all rows needs one.
    make_function: Callable[[], TextFunction] | None = None


@dataclass(frozen=True)
class Encoder:
    name: str
    title: str
    family: str
    formula: str
    explanation: str
    rule: Callable[..., Any]  # gives a Coding if it reads levels, and otherwise sources
    parameters: tuple[Parameter, ...]

    # The rest are the keywords of `encoder`.
    neutral: str = "0"  # what an unseen level gets, in words
    tasks: tuple[Task, ...] = ()  # empty for an encoder that does not use the target
    reads: Reads = "levels"
    gives: Gives = "statistics"
    # The rule reads only its own level and fixed constants, as `loo` and `ordered` require.
    row_by_row: bool = False
    # Python computes a new level's values from its text, unless a mapping lists the values.
    from_text: bool = False
    # A row's value depends on its time. The rule gives an empty History, and there is no scheme.
    history: bool = False
    stateless: bool = False  # It learns nothing, so an engine need not list the levels.
    moments: int = 2  # the highest power of the target whose sums it reads
    # Its outputs at the default settings, where the search needs more than one for each class.
    width: int | Literal["levels"] | None = None
    # For a statistic of rows without the target. With times, it gives the training rows' values,
    # from their EarlierRows, the training table and the parameters. NaN is the neutral value.
    from_earlier: Callable[..., Floats] | None = None
    # Called once with the TrainingData and the parameters; its result replaces the parameters.
    prepare: Callable[..., dict[str, Any]] | None = None

    @property
    def supervised(self) -> bool:
        return bool(self.tasks)

    @property
    def takes_order(self) -> bool:
        return any(spec.kind == "order" for spec in self.parameters)

    def requires(self, kind: ParameterKind) -> bool:
        """Whether it cannot be fitted without a parameter of this kind."""
        return any(spec.required and spec.kind == kind for spec in self.parameters)


ENCODERS: dict[str, Encoder] = {}  # those that need only one column's levels and the target
_SPECIAL: dict[str, Encoder] = {}  # those for numbers and dates, or that need more to be set up
ALL_ENCODERS = ChainMap(_SPECIAL, ENCODERS)
ANY_TASK = TASKS
#: For a rule that has no meaning where each row's target comes with an exposure.
BUT_RATES: tuple[Task, ...] = (*CLASS_TASKS, "regression")

Rule = TypeVar("Rule", bound=Callable[..., Any])


def encoder(
    title: str,
    family: str,
    formula: str,
    *parameters: Parameter,
    needs_setup: bool = False,
    **properties: Any,
) -> Callable[[Rule], Rule]:
    """Register a rule under its function's name. Its docstring is the explanation users read.

    `properties` are fields of `Encoder`.
    """

    def register(rule: Rule) -> Rule:
        name = rule.__name__.rstrip("_")
        explanation = " ".join((inspect.getdoc(rule) or "").split())
        record = Encoder(name, title, family, formula, explanation, rule, parameters, **properties)
        (_SPECIAL if needs_setup or record.reads != "levels" else ENCODERS)[name] = record
        return rule

    return register


def from_text(
    levels: Vocabulary,
    function: TextFunction,
    width: int,
    *,
    as_sparse: bool = False,
    neutral: float = 0.0,
    names: Sequence[str] | None = None,
    missing: Floats | None = None,
) -> Coding:
    """A coding that a function of the text gives. Missing has no text, so is neutral by default."""
    nothing = sparse.csr_matrix((0, width)) if as_sparse else np.empty((0, width))
    missing = np.full(width, neutral) if missing is None else missing
    values = Codebook(levels.keys[:0], nothing, missing, function).table_for(levels.keys)
    return Coding(values, neutral, names, function=function)


def per_class(stats: LevelStats, *quantities: str) -> Sequence[str] | None:
    """Names for outputs that come quantity by quantity, each with one output per class."""
    if stats.target.task != "multiclass":
        return quantities or None
    if len(quantities) < 2:
        return stats.target.classes
    return [f"{quantity}_{label}" for quantity in quantities for label in stats.target.classes]
