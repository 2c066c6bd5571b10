"""The models that score an encoding. Each is its settings; `fit` runs on one thread.

    trained = LightGBM(trees=300).fit(X, sample)   # X: a float array or CSR matrix
    trained.predict(X_new)                         # as `metrics` takes predictions
    trained.model.model_to_string()                # the library's own fitted model

The libraries are imported on first use.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from importlib import import_module
from types import SimpleNamespace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse

from encexplorer.core.arrays import Floats, Matrix, to_dense
from encexplorer.core.observations import Observations
from encexplorer.core.statistics import LevelStats
from encexplorer.encoders.means import smoothing_rows
from encexplorer.encoders.parameters import Parameter, ParameterKind
from encexplorer.errors import EncexplorerError, not_found
from encexplorer.tasks import Signal, stop_if

_CAT_SMOOTH = 10.0  # LightGBM's default


@dataclass(frozen=True, eq=False)
class Trained:
    model: Any
    predict: Callable[[Matrix], Floats]
    on_training_rows: Callable[[], Floats]
    importance: Callable[[], Floats]  # of each column of X, on any scale


def _setting(default: float, kind: ParameterKind, low: float, high: float, meaning: str) -> Any:
    return field(default=default, metadata={"spec": (kind, meaning, low, high)})


@dataclass(frozen=True)
class Model:
    name: ClassVar[str]
    title: ClassVar[str]
    library: ClassVar[str]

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
        try:
            return import_module(self.library)
        except (ImportError, OSError) as error:
            raise EncexplorerError(
                f"{self.title} cannot be loaded ({error}). Check that it is installed, with the "
                "OpenMP runtime: libgomp1 on Linux, or libomp on macOS."
            ) from error

    def fit(
        self,
        X: Matrix,
        observations: Observations,
        categorical: Sequence[int] = (),
        cancel: Signal | None = None,
    ) -> Trained:
        """`categorical` lists the columns of X that hold label codes, with -1 for unseen."""
        raise NotImplementedError


@dataclass(frozen=True)
class LightGBM(Model):
    name = "lightgbm"
    title = "LightGBM"
    library = "lightgbm"

    trees: int = _setting(100, "whole", 1, 10_000, "How many trees to grow, one after another.")
    learning_rate: float = _setting(0.07, "number", 0.001, 1, "How much each tree may correct.")
    leaves: int = _setting(31, "whole", 2, 4_096, "The most leaves in one tree.")
    min_leaf_rows: int = _setting(
        20, "whole", 1, 100_000, "The fewest rows in a leaf; never above a tenth of the rows."
    )
    feature_fraction: float = _setting(
        0.5, "number", 0.05, 1, "The share of the columns that each tree may use; at least four."
    )

    def parameters(self, observations: Observations) -> dict[str, Any]:
        """In LightGBM's own words."""
        target = observations.known_target
        return {
            "objective": target.task,
            "num_class": len(target.classes) if target.task == "multiclass" else 1,
            "num_iterations": self.trees,
            "learning_rate": self.learning_rate,
            "num_leaves": self.leaves,
            "min_data_in_leaf": max(min(self.min_leaf_rows, observations.size // 10), 1),
            "feature_fraction": self.feature_fraction,
            "seed": observations.seed % 2**31,
            "num_threads": 1,
            "force_row_wise": True,  # Otherwise a timing test decides, and can change the sums.
            "metric": "none",
            "verbosity": -1,
        }

    def fit(
        self,
        X: Matrix,
        observations: Observations,
        categorical: Sequence[int] = (),
        cancel: Signal | None = None,
    ) -> Trained:
        lightgbm = self.load()
        parameters = self.parameters(observations)
        # With fewer, the trees of a narrow table could not learn how its columns interact.
        parameters["feature_fraction"] = min(max(self.feature_fraction, 4 / X.shape[1]), 1)
        if categorical:
            parameters |= _native_parameters(X, categorical, observations)
        labels, centre = _centred(observations)
        data = lightgbm.Dataset(
            X, labels, weight=_weights(observations), categorical_feature=list(categorical)
        )
        booster = lightgbm.train(
            parameters, data, callbacks=[lambda _: stop_if(cancel)], keep_training_booster=True
        )
        # Training has already predicted its own rows; predicting again would add half the cost.
        seen: list[Floats] = []

        def keep(predictions: Floats, _: Any) -> tuple[str, float, bool]:
            seen.append(predictions + centre)
            return "kept", 0.0, True

        booster.eval_train(keep)
        if centre:
            first_tree = booster.dump_model(num_iteration=1)["tree_info"][0]
            for leaf in range(first_tree["num_leaves"]):
                booster.set_leaf_output(0, leaf, booster.get_leaf_output(0, leaf) + centre)
        return Trained(
            booster,
            lambda rows: booster.predict(rows, num_threads=1),
            lambda: seen[0],
            lambda: booster.feature_importance("gain"),
        )


def _native_parameters(
    X: Floats, categorical: Sequence[int], observations: Observations
) -> dict[str, Any]:
    """LightGBM's defaults ignore levels under 10 rows, and sets of levels under 100 rows.

    That guards against noise, so it is relaxed only as far as a column of rare levels shows
    signal: to the smoothing that the target encoder would estimate for it.
    """
    smoothing, unweighted = _CAT_SMOOTH, replace(observations, weights=None)
    for column in categorical:
        codes = X[:, column].astype(np.intp) + 1
        sizes = np.bincount(codes)
        if sizes[sizes < _CAT_SMOOTH].sum() > len(codes) / 10:
            stats = LevelStats.of_all_rows(codes, len(sizes), unweighted)
            smoothing = min(smoothing, max(smoothing_rows(stats, "auto"), 1))
    return {
        "cat_smooth": smoothing,
        "min_data_per_group": max(min(int(10 * smoothing), len(X) // 20), 1),
        "min_data_in_bin": min(int(smoothing), 3),
    }


@dataclass(frozen=True)
class CatBoost(Model):
    """What CatBoost would choose by the iterations or the machine is pinned."""

    name = "catboost"
    title = "CatBoost"
    library = "catboost"

    trees: int = _setting(100, "whole", 1, 10_000, "How many trees to grow.")
    learning_rate: float = _setting(0.15, "number", 0.001, 1, "How much each tree may correct.")
    cross_size: int = _setting(2, "whole", 1, 8, "The most columns that it crosses.")
    leaf_steps: int = _setting(1, "whole", 1, 100, "Gradient steps for each leaf's value.")

    def fit(
        self,
        X: Matrix,
        observations: Observations,
        categorical: Sequence[int] = (),
        cancel: Signal | None = None,
    ) -> Trained:
        catboost = self.load()

        def pool(rows: Matrix, **more: Any) -> Any:
            frame = pd.DataFrame(to_dense(rows)).astype(dict.fromkeys(categorical, int))
            return catboost.Pool(frame, cat_features=list(categorical), thread_count=1, **more)

        task = observations.known_target.task
        losses = {"binary": "Logloss", "multiclass": "MultiClass", "regression": "RMSE"}
        model = catboost.CatBoost(
            {
                "loss_function": losses[task],
                "iterations": self.trees,
                "learning_rate": self.learning_rate,
                "max_ctr_complexity": self.cross_size,
                "leaf_estimation_iterations": self.leaf_steps,
                "random_seed": observations.seed,
                "thread_count": 1,
                "allow_writing_files": False,
                "logging_level": "Silent",
            }
        )
        labels, centre = _centred(observations)
        data = pool(X, label=labels, weight=_weights(observations))
        go_on = SimpleNamespace(after_iteration=lambda _: not (cancel and cancel.is_set()))
        model.fit(data, callbacks=[go_on])
        stop_if(cancel)  # CatBoost returns a stopped model as if it were whole.

        def predict(rows: Any) -> Floats:
            if task == "regression":
                return model.predict(rows, "RawFormulaVal", thread_count=1) + centre
            shares = model.predict(rows, "Probability", thread_count=1)
            return _for_every_class(shares, model.classes_, observations)

        return Trained(
            model,
            lambda rows: predict(pool(rows)),
            lambda: predict(data),
            lambda: model.get_feature_importance(thread_count=1),
        )


@dataclass(frozen=True)
class Linear(Model):
    """Logistic or ridge regression."""

    name = "linear"
    title = "Linear model"
    library = "sklearn.linear_model"

    penalty: float = _setting(1.0, "number", 0.001, 1e6, "How hard large coefficients are shrunk.")

    def fit(
        self,
        X: Matrix,
        observations: Observations,
        categorical: Sequence[int] = (),
        cancel: Signal | None = None,
    ) -> Trained:
        linear = self.load()
        target, weights = observations.known_target, _weights(observations)
        scale, columns = _scaler(X, weights)
        scaled = scale(X)
        stop_if(cancel)
        if target.classes:
            model = linear.LogisticRegression(C=1 / self.penalty, max_iter=1_000)
        else:
            model = linear.Ridge(alpha=self.penalty, solver="lsqr", tol=1e-8)
        model.fit(scaled, target.values, sample_weight=weights)

        def predict(rows: Matrix) -> Floats:
            if not target.classes:
                return model.predict(rows)
            return _for_every_class(model.predict_proba(rows), model.classes_, observations)

        def importance() -> Floats:
            """The variance that each column adds to the linear score."""
            squares = scaled.power(2) if sparse.issparse(scaled) else scaled**2
            mean, mean_square = (np.asarray(m.mean(axis=0)).ravel() for m in (scaled, squares))
            shares = (np.atleast_2d(model.coef_) ** 2).sum(axis=0) * (mean_square - mean**2)
            return np.bincount(columns, shares.clip(0))

        return Trained(
            model, lambda rows: predict(scale(rows)), lambda: predict(scaled), importance
        )


def _scaler(X: Matrix, weights: Floats | None) -> tuple[Callable[[Matrix], Matrix], np.ndarray]:
    """Standardise, with the mean for a missing number; and the column of X behind each output.

    Indicators stay as they are: scaling a rare one up would free it from the penalty.
    """
    if sparse.issparse(X):
        graded = np.unique(X.indices[~np.isin(X.data, (-1, 0, 1))])
    else:
        graded = np.flatnonzero(~np.isin(X, (-1, 0, 1)).all(axis=0))
    indicators = np.setdiff1d(np.arange(X.shape[1]), graded)
    numbers = np.ma.masked_invalid(to_dense(X[:, graded]))
    centre = np.ma.filled(np.ma.average(numbers, axis=0, weights=weights), 0)
    variance = np.ma.filled(np.ma.average((numbers - centre) ** 2, axis=0, weights=weights), 0)
    varies = variance > (1e-12 * centre) ** 2  # Beyond the rounding of the mean.
    spread = np.where(varies, np.sqrt(variance), np.inf)

    def scale(rows: Matrix) -> Matrix:
        parts = [(to_dense(rows[:, graded]) - centre) / spread, rows[:, indicators]]
        if not sparse.issparse(rows):
            return np.nan_to_num(np.hstack(parts), copy=False)
        joined = sparse.hstack(list(map(sparse.csr_matrix, parts)), format="csr")
        np.nan_to_num(joined.data, copy=False)
        return joined

    return scale, np.concatenate([graded, indicators])


def _weights(observations: Observations) -> Floats | None:
    """With mean 1, so that their unit does not change how much a model is regularised."""
    return (
        None if observations.weights is None else observations.weights / observations.weights.mean()
    )


def _centred(observations: Observations) -> tuple[np.ndarray, float]:
    """Boosters keep labels in single precision, which cannot hold 1,000,000,000.5."""
    target = observations.known_target
    if target.classes:
        return target.values, 0.0
    centre = float(np.median(target.values))
    return target.values - centre, centre


def _for_every_class(shares: Floats, seen: Any, observations: Observations) -> Floats:
    """A class that training never saw has probability 0."""
    target = observations.known_target
    every = np.zeros((len(shares), len(target.classes)))
    every[:, np.asarray(seen, dtype=int)] = shares
    return every[:, 1] if target.task == "binary" else every


MODELS: dict[str, type[Model]] = {model.name: model for model in (LightGBM, Linear)}


def find_model(name: str, settings: Mapping[str, Any] | None = None) -> Model:
    if not isinstance(name, str) or name not in MODELS:
        raise not_found("model", name, MODELS)
    return MODELS[name].of(settings or {})
