"""What every model has in common."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np
from scipy import sparse

from encexplorer.core.arrays import Floats, Ints, Matrix, require_dense_fits, to_dense
from encexplorer.core.libraries import load_library
from encexplorer.core.observations import Observations
from encexplorer.core.splits import Split, deal_splits
from encexplorer.encoders.parameters import Parameter, ParameterKind
from encexplorer.errors import not_found
from encexplorer.predictors import Predictor
from encexplorer.tasks import Signal

LOWEST = -1e30
FEWEST_SCORED_ROWS = 100  # of a table, for a held-out score


class Factor(NamedTuple):
    """The columns of a matrix that one encoding gives."""

    outputs: Sequence[int]
    ranges: Sequence[int] = ()  # those that each mark one range of a number, from the lowest


class Encoded(NamedTuple):
    matrix: Matrix
    names: Sequence[str]
    factors: Sequence[Factor] = ()


class HeldOut(NamedTuple):
    """Predictions for some training rows, by models that did not train on them."""

    rows: Ints
    predictions: Floats


#: A split's training and validation rows, encoded from the former alone. None if they cannot be.
Encode: TypeAlias = Callable[[Split], tuple[Encoded, Encoded] | None]


def _not_kept() -> Predictor:
    raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Trained:
    model: Any
    predict: Callable[[Matrix], Floats]
    on_training_rows: Callable[[], Floats]
    importance: Callable[[], Floats]  # of each column of X, on any scale
    is_users: bool = False  # `model` is the user's estimator, which a scorer can call
    plain: Callable[[], Predictor] = _not_kept  # as a pipeline holds it
    held_out: HeldOut | None = None


def setting(
    default: float | str, kind: ParameterKind, low: float, high: float, meaning: str
) -> Any:
    return field(default=default, metadata={"spec": (kind, meaning, low, high)})


@dataclass(frozen=True)
class Model:
    name: ClassVar[str]
    title: ClassVar[str]
    slowness: ClassVar[float] = 1  # beside LightGBM

    def __post_init__(self) -> None:
        for spec in self.specs():
            object.__setattr__(self, spec.name, spec.check(getattr(self, spec.name)))

    @classmethod
    def specs(cls) -> list[Parameter]:
        return [Parameter(one.name, one.default, *one.metadata["spec"]) for one in fields(cls)]

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        known = [spec.name for spec in cls.specs()]
        for unknown in settings.keys() - known:
            raise not_found(f"setting of {cls.name} called", unknown, known)
        return cls(**settings)

    def load(self) -> Any:
        """Its library, or an error that says what to install."""
        return load_library(self.name)

    def rough_seconds(self, rows: int, columns: float, classes: int) -> float:
        """The time of one fit, well enough to tell quick fits from slow ones."""
        return (rows + 2_000) * (columns + 10) * max(classes - 1, 1) * self.slowness / 1e6

    def fit(self, X: Matrix, observations: Observations, cancel: Signal | None = None) -> Trained:
        raise NotImplementedError

    def input_of(self, rows: Encoded) -> Matrix:
        """The form of these rows on which its plain form predicts as it does."""
        return rows.matrix

    def fit_encoded(
        self, rows: Encoded, observations: Observations, cancel: Signal | None = None
    ) -> Trained:
        """Its `predict` takes what `input_of` gives."""
        return self.fit(self.input_of(rows), observations, cancel)

    def fit_to_keep(
        self, rows: Encoded, observations: Observations, encode: Encode, cancel: Signal | None
    ) -> Trained:
        """With held-out predictions for a fifth of the rows, where the table allows that."""
        trained = self.fit_encoded(rows, observations, cancel)
        splits = deal_splits(observations, 5) if observations.size >= FEWEST_SCORED_ROWS else []
        for split in splits[-1:]:
            own = observations.take(split.train)
            if can_learn_from(own) and len(split.valid) and (encoded := encode(split)):
                train, valid = encoded
                predictions = self.fit_encoded(train, own, cancel).predict(self.input_of(valid))
                return replace(trained, held_out=HeldOut(split.valid, predictions))
        return trained


def dense_inputs(rows: Encoded) -> Floats:
    if sparse.issparse(rows.matrix):
        count, width = rows.matrix.shape
        require_dense_fits(count, width, "This model's input", "Use a narrower encoder")
    return to_dense(rows.matrix)


def can_learn_from(observations: Observations) -> bool:
    values, weights = observations.known_target.values, observations.weights
    values = values if weights is None else values[weights > 0]
    return bool((values != values[:1]).any())


def unit_weights(observations: Observations) -> Floats | None:
    """With mean 1, so that their unit does not change how much a model is regularised."""
    weights = observations.weights
    return None if weights is None else weights / weights.mean()


def exposures_differ(observations: Observations) -> bool:
    exposure = observations.known_target.exposure
    return exposure is not None and bool((exposure != exposure[:1]).any())


def model_weights(observations: Observations) -> Floats | None:
    """As `unit_weights`, with the exposure.

    Fitting rates under these is the same as fitting totals with log(exposure) as the offset.
    """
    target, weights = observations.known_target, unit_weights(observations)
    if target.exposure is None:
        return weights
    exposed = np.where(target.exposure > 0, target.exposure ** (2 - target.power), 0)
    weights = exposed if weights is None else exposed * weights
    return weights / weights.mean()


def graded_columns(X: Matrix) -> Ints:
    """Those that are no indicators or contrasts."""
    if sparse.issparse(X):
        return np.unique(X.indices[~np.isin(X.data, (-1, 0, 1))])
    return np.flatnonzero(~np.isin(X, (-1, 0, 1)).all(axis=0))


def for_every_class(shares: Floats, seen: Any, observations: Observations) -> Floats:
    """A class that training never saw has probability 0."""
    target = observations.known_target
    every = np.zeros((len(shares), len(target.classes)))
    every[:, np.asarray(seen, dtype=int)] = shares
    return every[:, 1] if target.task == "binary" else every


def missing_as_lowest(X: Matrix) -> Matrix:
    """For trees that cannot take NaN in a sparse matrix. They can still split it off."""
    X = X.copy()
    np.nan_to_num(X if isinstance(X, np.ndarray) else X.data, copy=False, nan=LOWEST)
    return X
