"""LightGBM, CatBoost and XGBoost."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from encexplorer.core.arrays import Floats, Matrix, to_dense
from encexplorer.core.observations import Observations
from encexplorer.core.rates import GAMMA_POWER, POISSON_POWER
from encexplorer.core.statistics import LevelStats
from encexplorer.core.target import Target
from encexplorer.encoders.means import smoothing_rows
from encexplorer.errors import EncexplorerError
from encexplorer.models.base import (
    Encoded,
    Model,
    Trained,
    dense_inputs,
    for_every_class,
    missing_as_lowest,
    setting,
)
from encexplorer.models.labels import Labels, lightgbm_rate_objective, rate_shrinkage
from encexplorer.predictors import PlainModel, Sum
from encexplorer.predictors.conversion.lightgbm import from_text
from encexplorer.predictors.conversion.preparation import Preparation
from encexplorer.predictors.conversion.xgboost import from_booster
from encexplorer.tasks import Signal, stop_if

_CAT_SMOOTH = 10.0  # LightGBM's default


@dataclass(frozen=True)
class LightGBM(Model):
    name = "lightgbm"
    title = "LightGBM"

    trees: int = setting(100, "whole", 1, 10_000, "How many trees to grow, one after another.")
    learning_rate: float = setting(0.07, "number", 0.001, 1, "How much each tree may correct.")
    leaves: int = setting(31, "whole", 2, 4_096, "The most leaves in one tree.")
    min_leaf_rows: int = setting(
        20, "whole", 1, 100_000, "The fewest rows in a leaf; never above a tenth of the rows."
    )
    feature_fraction: float = setting(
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
        cancel: Signal | None = None,
        categorical: Sequence[int] = (),
    ) -> Trained:
        """`categorical` lists the columns of X that hold label codes, with -1 for unseen."""
        lightgbm = self.load()
        parameters = self.parameters(observations)
        # With fewer, the trees of a narrow table could not learn how its columns interact.
        parameters["feature_fraction"] = min(max(self.feature_fraction, 4 / X.shape[1]), 1)
        if categorical:
            parameters |= _native_parameters(X, categorical, observations)
        labels = Labels.of(observations)
        if labels.is_rate:
            parameters |= lightgbm_rate_objective(observations.known_target.power)
            parameters |= _guards_of_a_rate(labels)
        data = lightgbm.Dataset(
            X, labels.values, weight=labels.weights, categorical_feature=list(categorical)
        )
        booster = lightgbm.train(
            parameters, data, callbacks=[lambda _: stop_if(cancel)], keep_training_booster=True
        )
        # Training has already predicted its own rows; predicting again would add half the cost.
        seen: list[Floats] = []

        def keep(predictions: Floats, _: Any) -> tuple[str, float, bool]:
            seen.append(labels.restored(predictions))
            return "kept", 0.0, True

        booster.eval_train(keep)
        if centre := labels.centre:
            first_tree = booster.dump_model(num_iteration=1)["tree_info"][0]
            for leaf in range(first_tree["num_leaves"]):
                booster.set_leaf_output(0, leaf, booster.get_leaf_output(0, leaf) + centre)

        def plain() -> PlainModel:
            sums, link = from_text(booster.model_to_string(), Preparation.of(X.shape[1]))
            return PlainModel(tuple(sums), link, f"{self.title} {lightgbm.__version__}")

        return Trained(
            booster,
            lambda rows: booster.predict(rows, num_threads=1),
            lambda: seen[0],
            lambda: booster.feature_importance("gain"),
            plain=plain,
        )


def _guards_of_a_rate(labels: Labels) -> dict[str, float]:
    """In words that both LightGBM and XGBoost know."""
    shrinkage = rate_shrinkage(len(labels.values))
    return {"reg_lambda": shrinkage, "min_child_weight": labels.leaf_evidence}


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
    slowness = 10

    trees: int = setting(100, "whole", 1, 10_000, "How many trees to grow.")
    learning_rate: float = setting(0.15, "number", 0.001, 1, "How much each tree may correct.")
    cross_size: int = setting(2, "whole", 1, 8, "The most columns that it crosses.")
    leaf_steps: int = setting(1, "whole", 1, 100, "Gradient steps for each leaf's value.")

    def fit(
        self,
        X: Matrix,
        observations: Observations,
        cancel: Signal | None = None,
        categorical: Sequence[int] = (),
    ) -> Trained:
        catboost = self.load()

        def pool(rows: Matrix, **more: Any) -> Any:
            frame = pd.DataFrame(to_dense(rows)).astype(dict.fromkeys(categorical, int))
            return catboost.Pool(frame, cat_features=list(categorical), thread_count=1, **more)

        target, labels = observations.known_target, Labels.of(observations)
        model = catboost.CatBoost(
            {
                **_catboost_loss(target, labels),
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
        data = pool(X, label=labels.values, weight=labels.weights)
        go_on = SimpleNamespace(after_iteration=lambda _: not (cancel and cancel.is_set()))
        model.fit(data, callbacks=[go_on])
        stop_if(cancel)  # CatBoost returns a stopped model as if it were whole.

        def predict(rows: Any) -> Floats:
            if target.is_numeric:
                margins = model.predict(rows, "RawFormulaVal", thread_count=1)
                return labels.restored(np.exp(margins) if target.is_rate else margins)
            shares = model.predict(rows, "Probability", thread_count=1)
            return for_every_class(shares, model.classes_, observations)

        return Trained(
            model,
            lambda rows: predict(pool(rows)),
            lambda: predict(data),
            lambda: model.get_feature_importance(thread_count=1),
        )


def _catboost_loss(target: Target, labels: Labels) -> dict[str, Any]:
    if not target.is_rate:
        losses = {"binary": "Logloss", "multiclass": "MultiClass", "regression": "RMSE"}
        return {"loss_function": losses[target.task]}
    if target.power == GAMMA_POWER:
        raise EncexplorerError("CatBoost has no gamma loss. Choose a power below 2, or LightGBM.")
    assert labels.weights is not None
    tweedie = f"Tweedie:variance_power={target.power}"
    return {
        "loss_function": "Poisson" if target.power == POISSON_POWER else tweedie,
        "l2_leaf_reg": rate_shrinkage(len(labels.weights)) / labels.weights.mean(),  # in rows
    }


@dataclass(frozen=True)
class XGBoost(Model):
    name = "xgboost"
    title = "XGBoost"
    slowness = 2

    trees: int = setting(100, "whole", 1, 10_000, "How many trees to grow, one after another.")
    learning_rate: float = setting(0.1, "number", 0.001, 1, "How much each tree may correct.")
    depth: int = setting(6, "whole", 1, 20, "The most splits on the way to a leaf.")

    def fit(self, X: Matrix, observations: Observations, cancel: Signal | None = None) -> Trained:
        xgboost, target = self.load(), observations.known_target

        def matrix(rows: Matrix, **more: Any) -> Any:
            # XGBoost takes a sparse matrix's zeros for missing, so NaN must be told from them.
            rows = missing_as_lowest(rows) if sparse.issparse(rows) else rows
            return xgboost.DMatrix(rows, nthread=1, **more)

        class Watch(xgboost.callback.TrainingCallback):  # type: ignore[name-defined]
            def after_iteration(self, *_: Any) -> None:
                stop_if(cancel)

        objective: dict[str, dict[str, Any]] = {
            "binary": {"objective": "binary:logistic"},
            "multiclass": {"objective": "multi:softprob", "num_class": len(target.classes)},
            "regression": {"objective": "reg:squarederror"},
            "poisson": {"objective": "count:poisson"},
            "tweedie": {"objective": "reg:gamma"}
            if target.power == GAMMA_POWER
            else {"objective": "reg:tweedie", "tweedie_variance_power": target.power},
        }
        parameters = {"eta": self.learning_rate, "max_depth": self.depth, "nthread": 1}
        labels = Labels.of(observations)
        if labels.is_rate:
            parameters |= _guards_of_a_rate(labels)
        data = matrix(X, label=labels.values, weight=labels.weights)
        booster = xgboost.train(
            parameters | objective[target.task], data, self.trees, callbacks=[Watch()]
        )

        def predict(rows: Any) -> Floats:
            values = labels.restored(booster.predict(rows).astype(float))
            return values / values.sum(axis=1, keepdims=True) if values.ndim == 2 else values

        def importance() -> Floats:
            gains = booster.get_score(importance_type="total_gain")
            return np.array([gains.get(f"f{column}", 0.0) for column in range(X.shape[1])])

        def plain() -> PlainModel:
            sums, link = from_booster(booster, Preparation.of(X.shape[1]))
            moved = tuple(one + Sum(labels.centre) for one in sums)
            return PlainModel(moved, link, f"{self.title} {xgboost.__version__}")

        return Trained(
            booster,
            lambda rows: predict(matrix(rows)),
            lambda: predict(data),
            importance,
            plain=plain,
        )

    def input_of(self, rows: Encoded) -> Matrix:
        return dense_inputs(rows)
