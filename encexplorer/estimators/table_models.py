"""The scikit-learn classifier and regressor: from a raw table to predictions."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from encexplorer.core.arrays import Floats
from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import Observations, read_observations
from encexplorer.core.target import is_numeric_task, is_rate_task
from encexplorer.errors import EncexplorerError
from encexplorer.estimators.base import required_target, warn
from encexplorer.estimators.table_encoder import TableEncoder, row_arguments
from encexplorer.pipeline.fitting import PlanFit, fit_plan
from encexplorer.pipeline.frames import as_frame, has_names
from encexplorer.pipeline.plan import Plan
from encexplorer.pipeline.rating import Tariff
from encexplorer.pipeline.row_columns import outcome_columns, with_sure_units, with_true_names
from encexplorer.pipeline.unseen import UnseenWatch
from encexplorer.predictors import ClassLabels, Predictor
from encexplorer.predictors.unsaved import UnsavedModel
from encexplorer.sources import Column, replaced_columns


class TableModel(TableEncoder):
    """An encoder whose pipeline ends in a model. It encodes as any other does."""

    model: Any
    task: str | None = None
    sparse_output, remainder, safe_names = False, "passthrough", False
    _routed_methods = ("fit", "score")

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        times: Any = None,
        known_at: Any = None,
        exposure: Any = None,
    ) -> Self:
        """Learn the encoding and then the model.

        Parameters
        ----------
        X, y : table and target
            The raw training rows.
        sample_weight : one number for each row, optional
            How much each row counts.
        groups : one label for each row, optional
            No row is encoded from its own group, or held out from a model that saw that group.
        times : one date or number for each row, optional
            A row is encoded only from earlier rows, and the model is sized on later ones.
        known_at, exposure : optional
            As in ``TableEncoder.fit``.
        """
        self._fit(X, y, **row_arguments(sample_weight, groups, times, known_at, exposure))
        return self

    @property
    def encoder_(self) -> TableEncoder:
        check_is_fitted(self)
        encoder = TableEncoder.of(replace(self.pipeline_, predictor=None, score_distribution=None))
        encoder._part_of = self
        return encoder

    @property
    def model_(self) -> Any:
        return self._predictor if self._predictor.estimator is None else self._predictor.estimator

    @property
    def held_out_(self) -> dict[str, float]:
        return dict(self._predictor.held_out)

    @property
    def _predictor(self) -> Predictor:
        check_is_fitted(self)
        assert self.pipeline_.predictor
        return self.pipeline_.predictor

    def _task_of(self, y: pd.Series, exposure: Any) -> str:
        raise NotImplementedError

    def _fit(self, X: Any, y: Any, **metadata: Any) -> PlanFit:
        # A service that only predicts loads none of these.
        from encexplorer.comparison.settings import model_for
        from encexplorer.pipeline.modelling import makes_rating_table, with_model

        frame = as_frame(X)
        y = required_target(y, len(frame), type(self).__name__)
        about_rows = self._about_rows(frame, self._task_of(y, metadata["exposure"]), metadata)
        observations = read_observations(len(frame), y, **with_true_names(frame, about_rows))
        table = ColumnCache(frame)
        model = model_for(self.model, observations, y)
        if self._searches and makes_rating_table(model, observations):
            plan = self._rating_plan(frame, y, observations, outcome_columns(frame, about_rows))
        else:
            plan = _with_dates(self._plan(frame, y, about_rows | {"model": self.model}), table)
        fit = fit_plan(plan, table, observations).completed()
        _require_numbers(fit)
        fit = with_model(fit, model, ClassLabels.of(observations.known_target, y))
        self.adopt(with_sure_units(replace(fit.fitted, named=has_names(X)), frame.columns))
        return fit

    def _rating_plan(
        self, frame: pd.DataFrame, y: pd.Series, observations: Observations, apart: list[str]
    ) -> Plan:
        from encexplorer.dataset.dataset import Dataset
        from encexplorer.scorecard.rating import plan_without_leaks
        from encexplorer.search.scope import with_guessed_roles

        dataset = Dataset.from_arrays(frame, y, self.columns, task="regression")
        dataset = with_guessed_roles(dataset, () if self.columns is None else dataset.categorical)
        roles = {name: role for name, role in dataset.roles.items() if name not in apart}
        dataset = replace(dataset, roles=roles, observations=observations)
        plan, notices = plan_without_leaks(dataset, self.keep_leaks)
        for notice in notices:
            warn(notice)
        return plan.without(*(name for name in frame.columns if name not in plan.columns))

    def _fit_in_engine(self, X: Any, *_: Any, **__: Any) -> Any:
        return as_frame(X)  # which explains that a model needs the rows in memory

    def _predictions(self, X: Any) -> Floats:
        check_is_fitted(self)
        table = ColumnCache(self.new_rows(X))
        watch = UnseenWatch(self.pipeline_, table)
        inputs = self.pipeline_.matrix(table, watch.values)
        warn(watch.warning)
        return self.pipeline_.predictions(inputs)

    def _predictions_of_row(self, row: Mapping[str, Any]) -> list[float]:
        if not hasattr(self, "pipeline_"):  # The full check would take longer than the row.
            check_is_fitted(self)
        fitted = self.pipeline_
        assert fitted.predictor
        inputs = np.array([list(self._encode_row(row, fitted.number_steps).values())])
        predicted = fitted.predictor.predict_few(inputs)[0].tolist()
        if predicted[0] != predicted[0]:
            raise fitted.no_prediction(inputs)
        return predicted

    def _stand_ins(self) -> dict[str, Any]:
        if isinstance(self.model, str):
            return super()._stand_ins()
        return super()._stand_ins() | {"model": type(self.model).__name__}

    def __getstate__(self) -> Any:
        """A model that has no plain form is pickled as its own library pickles it."""
        predictor = self.pipeline_.predictor if hasattr(self, "pipeline_") else None
        if not isinstance(predictor, UnsavedModel):
            return super().__getstate__()
        state = copy(self).adopt(replace(self.pipeline_, predictor=None)).__getstate__()
        document, others = state if isinstance(state, tuple) else (state, {})
        return document, others | {"model": self.model, "predictor": predictor}

    def __setstate__(self, state: Any) -> None:
        super().__setstate__(state)
        if predictor := self.__dict__.pop("predictor", None):
            self.adopt(replace(self.pipeline_, predictor=predictor))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class TableClassifier(ClassifierMixin, TableModel):
    """Predicts a class from a raw table. It also has the methods of ``TableEncoder``.

    Parameters
    ----------
    plan : str, Encoding, list or dict, default="auto"
        As for ``TableEncoder``. A column of dates that it does not name gets ``"date_parts"``.
    model : str or estimator, default="auto"
        ``"auto"`` blends trees and an additive model, sized and calibrated on inner folds. Or
        what ``compare`` takes: a name such as ``"lightgbm(trees=300)"``, or a classifier.
    columns, positive, random_state, keep_leaks, lag
        As for ``TableEncoder``.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted, which is the order of ``predict_proba``.
    positive_ : str or None
        The event of a binary target.
    encoder_ : TableEncoder
        The encoding alone.
    model_
        The model, which takes the encoder's outputs: your own estimator as it was fitted, or else
        its trees and coefficients.
    held_out_ : dict
        The AUC on training rows that were held out, where the table is large enough.

    Examples
    --------
    >>> X = pd.DataFrame({"home": ["own"] * 200 + ["rent"] * 200})
    >>> y = ["late"] * 20 + ["paid"] * 180 + ["late"] * 140 + ["paid"] * 60
    >>> model = TableClassifier().fit(X, y)
    >>> model.predict(pd.DataFrame({"home": ["own", "rent"]})).tolist()
    ['paid', 'late']
    >>> round(model.predict_one({"home": "rent"}), 1)
    0.7
    """

    # Pickles name this path, so private modules are free to move.
    __module__ = "encexplorer"
    _settings = ("plan", "model", "columns", "positive", "random_state", "keep_leaks", "lag")

    def __init__(
        self,
        plan: Any = "auto",
        model: Any = "auto",
        columns: Any = None,
        positive: Any = None,
        random_state: Any = 0,
        keep_leaks: bool = False,
        lag: Any = None,
    ) -> None:
        self.plan = plan
        self.model = model
        self.columns = columns
        self.positive = positive
        self.random_state = random_state
        self.keep_leaks = keep_leaks
        self.lag = lag

    def predict_proba(self, X: Any) -> Floats:
        """For each raw row, the probability of each of ``classes_``."""
        return self._predictions(X)

    def predict(self, X: Any) -> np.ndarray:
        """Each raw row's likeliest class."""
        likeliest = self._predictions(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_one(self, row: Mapping[str, Any]) -> float | dict[Any, float]:
        """For one row, given as a dict: the event's probability, or each of several classes'."""
        predicted = self._predictions_of_row(row)
        if len(predicted) == 1:
            return predicted[0]
        labels, classes = self._predictor.labels, self.pipeline_.classes
        by_key = dict(zip(classes, predicted, strict=True))
        return dict(zip(labels.values.tolist(), map(by_key.__getitem__, labels.keys), strict=True))

    @property
    def classes_(self) -> np.ndarray:
        return self._predictor.labels.values

    def _task_of(self, y: pd.Series, exposure: Any) -> str:
        distinct = y.dropna().unique()
        if (
            y.dtype.kind == "f"
            and not (np.isfinite(distinct) & (distinct == distinct.round())).all()
        ):
            raise EncexplorerError(
                "Unknown label type: the target is continuous, or holds infinity. Use "
                "TableRegressor for amounts, or recode the target as classes."
            )
        return "binary" if len(distinct) <= 2 else "multiclass"


class TableRegressor(RegressorMixin, TableModel):
    """Predicts a number from a raw table. It also has the methods of ``TableEncoder``.

    Parameters
    ----------
    plan : str, Encoding, list or dict, default="auto"
        As for ``TableEncoder``. A column of dates that it does not name gets ``"date_parts"``.
    model : str or estimator, default="auto"
        ``"auto"`` blends trees and an additive model, sized on inner folds. Or what ``compare``
        takes: a name such as ``"lightgbm(trees=300)"``, or a regressor. For a count or an amount,
        ``"linear"`` is a rating table, and ``"linear(penalty=0)"`` one that shrinks nothing.
    columns, random_state, keep_leaks, lag
        As for ``TableEncoder``.
    task : {"regression", "poisson", "tweedie"}, optional
        By default ``"regression"``, or ``"poisson"`` where there is an exposure.

    Attributes
    ----------
    encoder_, model_
        As for ``TableClassifier``.
    held_out_ : dict
        R², or the deviance explained, on training rows that were held out, where the table is
        large enough.
    table_ : DataFrame
        Of a rating table: each level's ``column``, ``level``, ``exposure``, ``observed`` total and
        ``relativity``.
    base_rate_ : float
        Of a rating table: what a row's relativities are multiplied by.

    Examples
    --------
    >>> X = pd.DataFrame({"city": ["Oslo", "Lima"] * 100})
    >>> model = TableRegressor().fit(X, [9, 1, 11, 3] * 50)
    >>> round(model.predict_one({"city": "Oslo"}))
    10
    """

    __module__ = "encexplorer"
    __metadata_request__score: ClassVar = {"exposure": True}
    positive = None
    _settings = ("plan", "model", "columns", "random_state", "keep_leaks", "task", "lag")

    def __init__(
        self,
        plan: Any = "auto",
        model: Any = "auto",
        columns: Any = None,
        random_state: Any = 0,
        keep_leaks: bool = False,
        task: str | None = None,
        lag: Any = None,
    ) -> None:
        self.plan = plan
        self.model = model
        self.columns = columns
        self.random_state = random_state
        self.keep_leaks = keep_leaks
        self.task = task
        self.lag = lag

    def predict(self, X: Any) -> Floats:
        """Each raw row's number. A count or an amount is for one unit of exposure."""
        return self._predictions(X)

    def predict_one(self, row: Mapping[str, Any]) -> float:
        """The same for one row, given as a dict, and far quicker."""
        return self._predictions_of_row(row)[0]

    def score(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> float:
        """R², or for a count or an amount the share of the deviance that is explained.

        If the model was fitted with an exposure, give one, or leave its column in ``X``.
        """
        from encexplorer.models.losses import deviance_explained

        check_is_fitted(self)
        setup = self.pipeline_.setup
        if exposure is None and not is_rate_task(setup.task):
            return super().score(X, y, sample_weight)
        if exposure is None and setup.exposure is not None:
            if setup.exposure not in (frame := as_frame(X)):
                raise EncexplorerError(
                    "The model was fitted with an exposure, so a score needs one too. Pass "
                    "exposure=, or keep its column in X."
                )
            exposure = frame[setup.exposure]
        rates = self.predict(X)
        given = {"task": setup.task, "sample_weight": sample_weight, "exposure": exposure}
        return deviance_explained(read_observations(len(rates), y, **given), rates)

    @property
    def table_(self) -> pd.DataFrame:
        return self._tariff.table

    @property
    def base_rate_(self) -> float:
        return self._tariff.base_rate

    @property
    def _tariff(self) -> Tariff:
        check_is_fitted(self)
        try:
            return Tariff.of(self.pipeline_)
        except EncexplorerError as error:
            raise AttributeError(str(error)) from None

    def _task_of(self, y: pd.Series, exposure: Any) -> str:
        task = self.task or ("regression" if exposure is None else "poisson")
        if not is_numeric_task(task):
            raise EncexplorerError(f"The task {task!r} has classes. Use TableClassifier for it.")
        return task


def _require_numbers(fit: PlanFit) -> None:
    schema = fit.fitted.schema
    for one in schema:
        if (one.role, one.kind) == ("passed", "text"):
            try:
                schema.number(one.name).numbers(fit.table)
            except EncexplorerError as error:
                raise EncexplorerError(
                    f"{error} If it holds labels, give it an encoding in the plan, or 'drop'. A "
                    "column that the plan does not name goes to the model as a number."
                ) from None


def _with_dates(plan: Plan, table: ColumnCache) -> Plan:
    """No model takes a raw date."""
    named = replaced_columns(plan)
    for name in table.names:
        is_date = table.kind(name) == "date" or name == plan.history_time
        if name not in named and Column(name) not in plan and is_date:
            plan = plan.with_step(name, "date_parts")
    return plan
