"""Any model as plain data: sums of trees and coefficients, and a link.

A blend, a calibration, an imputer and a scaler are all worked into those numbers beforehand, so an
export needs to know nothing of them.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy import sparse

from encexplorer.core.arrays import Floats, Matrix, finite_or_missing, to_dense
from encexplorer.core.caching import cached_property
from encexplorer.predictors.base import ClassLabels, Predictor
from encexplorer.predictors.evaluation import prepare_model
from encexplorer.predictors.experience import Experience
from encexplorer.predictors.terms import NO_TERMS, Terms
from encexplorer.predictors.trees import Tree

Link: TypeAlias = Literal["identity", "exp", "logistic", "softmax"]
_CELLS_AT_A_TIME = 1_000_000


@dataclass(frozen=True, eq=False)
class Sum:
    """The intercept, plus each tree's leaf, plus each term."""

    intercept: float = 0.0
    trees: tuple[Tree, ...] = ()
    terms: Terms = NO_TERMS

    @classmethod
    def of_trees(cls, trees: Iterable[Tree], intercept: float = 0.0) -> "Sum":
        """A tree without a split goes into the intercept."""
        trees = list(trees)
        constant = sum(tree.value[0] for tree in trees if not len(tree.input))
        return cls(float(intercept + constant), tuple(tree for tree in trees if len(tree.input)))

    def scaled(self, factor: float) -> "Sum":
        trees = tuple(tree.scaled(factor) for tree in self.trees)
        return Sum(float(self.intercept * factor), trees, self.terms.scaled(factor))

    def __add__(self, other: "Sum") -> "Sum":
        terms = Terms.joined([self.terms, other.terms])
        return Sum(float(self.intercept + other.intercept), self.trees + other.trees, terms)

    def to_json(self) -> dict[str, Any]:
        return {
            "intercept": self.intercept,
            "terms": self.terms.to_json(),
            "trees": [tree.to_json() for tree in self.trees],
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Sum":
        trees = tuple(map(Tree.from_json, data["trees"]))
        return cls(float(data["intercept"]), trees, Terms.from_json(data["terms"]))


@dataclass(frozen=True, eq=False, repr=False)
class PlainModel(Predictor):
    """The prediction is the link of the sums.

    There is one sum for a number or for the event. For several classes there is one for each, in
    the order of the pipeline's ``classes``.
    """

    kind = "model"

    sums: tuple[Sum, ...]
    link: Link
    name: str  # for a reader, such as "LightGBM 4.7.0"
    #: Only of a rating table, which is straight lines under the link "exp": one for each feature.
    experience: tuple[Experience, ...] | None = None

    @property
    def title(self) -> str:
        return self.name

    @property
    def summary(self) -> str:
        scores = (f", {name} {score:.3f} on held-out rows" for name, score in self.held_out.items())
        return self.name + "".join(scores)

    def __repr__(self) -> str:
        trees = sum(len(one.trees) for one in self.sums)
        terms = sum(len(one.terms) for one in self.sums)
        return f"<{self.name}: {trees:,} trees and {terms:,} coefficients>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_evaluate"}

    @cached_property
    def _evaluate(self) -> Callable[[Floats], Floats]:
        return prepare_model(self.to_json())

    def predict_few(self, inputs: Floats) -> Floats:
        return self._evaluate(inputs)

    def predict(self, inputs: Matrix) -> Floats:
        if not sparse.issparse(inputs):
            inputs = finite_or_missing(np.asarray(inputs, dtype=float))
        elif self._is_product and not np.isnan(inputs.data).any():
            (own,) = self.sums
            return np.exp(own.intercept + inputs @ own.terms.slope)
        rows, width = inputs.shape
        predicted = np.empty((rows, len(self.sums)))
        step = max(_CELLS_AT_A_TIME // max(width, len(self.sums[0].terms), 1), 1)
        for start in range(0, rows, step):
            predicted[start : start + step] = self._evaluate(to_dense(inputs[start : start + step]))
        return predicted if len(self.sums) > 1 else predicted[:, 0]

    @cached_property
    def _is_product(self) -> bool:
        """Whether an input of 0 changes nothing, so that sparse rows can stay sparse."""
        return self.experience is not None and not self.sums[0].terms.centre.any()

    def times(self, factor: float) -> "PlainModel":
        """A model of a number, with every prediction multiplied."""
        (own,) = self.sums
        return replace(
            self, sums=(own + Sum(np.log(factor)) if self.link == "exp" else own.scaled(factor),)
        )

    @cached_property
    def never_missing(self) -> list[int]:
        """The inputs without which a row has no prediction."""
        terms = Terms.joined([one.terms for one in self.sums])
        return np.unique(terms.input[np.isnan(terms.missing)]).tolist()

    def require_whole(self, outputs: int) -> None:
        classes, several = len(self.labels.keys), len(self.sums) > 1
        links = ("identity", "softmax" if several else "logistic" if classes else "exp")
        counted = len(self.sums) == classes if several else self.sums and classes in (0, 2)
        if not (counted and self.link in links and isinstance(self.name, str)):
            raise ValueError("its model does not match its target")
        if self.experience is not None:
            (own,) = self.sums
            if own.trees or self.link != "exp" or own.terms.input.tolist() != list(range(outputs)):
                raise ValueError("its model is no rating table")
        for one in self.sums:
            if not np.isfinite(one.intercept):
                raise ValueError("the intercept of its model is not a number")
            one.terms.require_whole(outputs)
            for tree in one.trees:
                tree.require_whole(outputs)

    def _own_json(self) -> dict[str, Any]:
        data = {
            "name": self.name,
            "held_out": dict(self.held_out),
            "link": self.link,
            "sums": [one.to_json() for one in self.sums],
        }
        if self.experience is None:
            return data
        return data | {"experience": [one.to_json() for one in self.experience]}

    @classmethod
    def from_json(cls, data: Mapping[str, Any], labels: ClassLabels) -> "PlainModel":
        sums = tuple(map(Sum.from_json, data["sums"]))
        held_out = {metric: float(score) for metric, score in data["held_out"].items()}
        found = (
            tuple(map(Experience.from_json, data["experience"])) if "experience" in data else None
        )
        return cls(sums, data["link"], data["name"], found, labels=labels, held_out=held_out)
