"""The scikit-learn classifier."""

from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import read_observations
from encexplorer.core.target import blank_rows, refuse_strays
from encexplorer.dataset.refitting import saved_categorical
from encexplorer.errors import EncexplorerError
from encexplorer.estimators.base import PipelineEstimator, required_target, warn
from encexplorer.estimators.table_encoder import TableEncoder
from encexplorer.pipeline.distributions import Distribution
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.frames import as_frame, categorical_columns, has_names
from encexplorer.pipeline.row_columns import (
    outcome_columns,
    with_true_names,
    without_outcome_columns,
)
from encexplorer.pipeline.unseen import UnseenWatch
from encexplorer.predictors import Card, ClassLabels
from encexplorer.predictors.card import Scale
from encexplorer.scorecard.building import Recipe, fit_card, refuse_histories
from encexplorer.scorecard.candidates import MOST_LEVELS
from encexplorer.scorecard.findings import card_findings

_MOST_REASONS = 100


class Scorecard(ClassifierMixin, PipelineEstimator):
    """Whole points for each bin of each useful column. More points mean less risk of the event.

    Parameters
    ----------
    plan : dict, optional
        As for ``TableEncoder``. The card takes its bins, derived columns, crosses, merges and
        drops, and encodes them all by WOE. Numbers that it does not name get optimal bins.
    columns : list, optional
        The categorical columns; by default every text, category and boolean column. To choose
        which columns may go on the card, pass only those in ``X``.
    positive : optional
        The event, such as a default.
    special : list or dict
        Codes such as -9999 that get a bin of their own: in every numeric column, or by column.
    points, odds, pdo : float
        ``points`` stand for ``odds`` non-events to one event, and ``pdo`` more double the odds.

    Attributes
    ----------
    table_ : DataFrame
        A row for each bin: column, level, rows, events, rate, woe, iv, coefficient and points.
    selection_ : DataFrame
        A row for each column: selected, iv, held_out_iv, coefficient, and the reason if left out.
    notices_ : list of str
        What to look at before the card is used.
    encoder_ : TableEncoder
        Gives the WOE of the columns on the card.
    classes_, positive_
        The two classes in sorted order, and the one that is the event.

    Examples
    --------
    >>> X = pd.DataFrame({"home": ["own"] * 40 + ["rent"] * 40})
    >>> y = [1] * 10 + [0] * 30 + [1] * 30 + [0] * 10
    >>> Scorecard().fit(X, y).points(pd.DataFrame({"home": ["own", "rent"]}))
    array([519, 455])
    """

    # Pickles name this path, so private modules are free to move.
    __module__ = "encexplorer"
    __metadata_request__fit = dict.fromkeys(("sample_weight", "groups", "times", "known_at"), True)
    _settings = ("plan", "columns", "positive", "special", "points", "odds", "pdo")
    _routed_methods = ("fit", "score")

    def __init__(
        self,
        plan: Any = None,
        columns: Any = None,
        positive: Any = None,
        special: Any = (),
        points: float = 600,
        odds: float = 50,
        pdo: float = 20,
    ) -> None:
        self.plan = plan
        self.columns = columns
        self.positive = positive
        self.special = special
        self.points = points
        self.odds = odds
        self.pdo = pdo

    # `points` is both a setting and a method. The attribute gives the method, and scikit-learn
    # reads the setting through `get_params`.
    @property
    def points(self) -> Any:
        """``points(X)`` gives each row's total points, as whole numbers."""
        return self._points

    @points.setter
    def points(self, value: float) -> None:
        self.__dict__["points"] = value

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | {"points": self.__dict__["points"]}

    @classmethod
    def of(cls, pipeline: FittedPipeline, recipe: Recipe) -> "Scorecard":
        """The face of a card that was built elsewhere, with the settings that would build it."""
        plan, scale = recipe.plan.without_histories().spelled() or None, recipe.scale
        settings = plan, list(recipe.categorical), pipeline.event, dict(recipe.special) or ()
        return cls(*settings, scale.points, scale.odds, scale.pdo).adopt(pipeline)

    def adopt(self, pipeline: FittedPipeline) -> Self:
        if pipeline.card is None:
            raise ValueError("it holds no points")
        return super().adopt(pipeline)

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        times: Any = None,
        known_at: Any = None,
    ) -> Self:
        """Bin, select and score the columns. The rows of a group are held out together.

        ``times`` and ``known_at`` are saved with the card, so that a refit validates it on later
        rows. A column that gives ``known_at`` stays off the card.
        """
        frame = as_frame(X)
        y = _two_classes(y, len(frame))
        given = {"sample_weight": sample_weight, "groups": groups}
        given |= {"times": times, "known_at": known_at}
        observations = read_observations(
            len(frame), y, task="binary", positive=self.positive, **with_true_names(frame, given)
        )
        table = ColumnCache(frame)
        categorical = categorical_columns(frame, self.columns)
        if self.columns is None:
            categorical = [name for name in categorical if not _holds_amounts(name, table)]
        recipe = self._recipe(table.names, categorical)
        refuse_histories(recipe.plan, "use TableClassifier")
        plan = without_outcome_columns(recipe.plan, outcome_columns(frame, given))
        recipe = replace(recipe, plan=plan)
        labels = ClassLabels.of(observations.known_target, y)
        self.adopt(replace(fit_card(recipe, table, observations, labels), named=has_names(X)))
        for finding in card_findings(self.pipeline_):
            warn(str(finding))
        return self

    def reasons(self, X: Any, n: int = 3) -> pd.DataFrame:
        """For each row, the ``n`` columns that cost it most points against their best bin.

        A row that loses points in fewer columns has missing values in the remaining places.
        """
        if not isinstance(n, Integral) or not 1 <= int(n) <= _MOST_REASONS:
            raise EncexplorerError(
                f"n must be a whole number from 1 to {_MOST_REASONS}, not {n!r}."
            )
        woe = self._woe(X)
        names = [f"reason_{place + 1}" for place in range(n)]
        index = X.index if isinstance(X, pd.DataFrame | pd.Series) else None
        return pd.DataFrame(self._card.reasons(woe, n), index, names, dtype=object)

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of ``classes_`` that the row's points stand for."""
        woe = self._woe(X)
        return self.pipeline_.predictions(woe)

    def predict(self, X: Any) -> np.ndarray:
        """The likelier class."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    @property
    def table_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return self._card.table.copy()

    @property
    def selection_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return self._card.selection.copy()

    @property
    def notices_(self) -> list[str]:
        check_is_fitted(self)
        return [*map(str, card_findings(self.pipeline_)), *self._card.notices]

    @property
    def classes_(self) -> np.ndarray:
        return self._card.labels.values

    @property
    def positive_(self) -> Any:
        return self.classes_[self._card.labels.keys.index(self.pipeline_.classes[1])]

    @property
    def encoder_(self) -> TableEncoder:
        check_is_fitted(self)
        return TableEncoder.of(replace(self.pipeline_, predictor=None, score_distribution=None))

    @property
    def score_distribution_(self) -> Distribution | None:
        """Of the training rows' points, which ``check`` compares new rows with."""
        check_is_fitted(self)
        return self.pipeline_.score_distribution

    @property
    def _card(self) -> Card:
        assert self.pipeline_.card
        return self.pipeline_.card

    def recipe(self) -> Recipe:
        """What builds this card again from other rows."""
        recipe = self._recipe(self.pipeline_.input_names, saved_categorical(self.pipeline_))
        return replace(recipe, forced=self._card.forced)

    def _recipe(self, names: list[str], categorical: list[str]) -> Recipe:
        scale = Scale(self.__dict__["points"], self.odds, self.pdo)
        return Recipe.of(self.plan, names, categorical, self.special, scale)

    def _points(self, X: Any) -> Ints:
        woe = self._woe(X)
        return self._card.scores(woe)

    def _woe(self, X: Any) -> Floats:
        check_is_fitted(self)
        table = ColumnCache(self.new_rows(X))
        watch = UnseenWatch(self.pipeline_, table)
        woe = self.pipeline_.matrix(table, watch.values)
        warn(watch.warning)
        return woe

    def _more_tags(self) -> dict[str, Any]:
        return super()._more_tags() | {"binary_only": True}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _two_classes(y: Any, rows: int) -> pd.Series:
    """Worded so that scikit-learn recognises each refusal."""
    column = required_target(y, rows, "A scorecard")
    distinct = column.dropna().unique()
    if column.dtype.kind == "f" and np.isinf(distinct).any():
        raise EncexplorerError("The target holds infinity. Mend or drop those rows.")
    if len(distinct) > 2 and not blank_rows(column).any():
        refuse_strays(column)
        # Both openings are the words that scikit-learn's checks look for.
        continuous = column.dtype.kind == "f" and (distinct % 1 != 0).any()
        raise EncexplorerError(
            f"{'Unknown label type: continuous. ' * bool(continuous)}Only binary classification "
            f"is supported. The target has {len(distinct):,} values: recode it as event and "
            "non-event."
        )
    return column


def _holds_amounts(name: str, table: ColumnCache) -> bool:
    """Text that is all numbers with fractions: pandas reads amounts so if one cell is a space."""
    if table.kind(name) != "text" or table.column(name).dtype == "category":
        return table.kind(name) == "number" and table.column(name).dtype == object
    many = len(table[name].keys) > MOST_LEVELS
    return many and table.holds_numbers(name) and bool((table.numbers(name) % 1 > 0).any())
