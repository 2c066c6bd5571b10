"""What the default model's parts are fitted to, and judged by."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, log_softmax, softmax

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.observations import Observations
from encexplorer.core.rates import deviance
from encexplorer.errors import EncexplorerError
from encexplorer.models.base import model_weights
from encexplorer.predictors.model import Link

LEAST_RATE = 1e-12  # for rows without one claim, whose rate has no logarithm


@dataclass(frozen=True, eq=False)
class Loss:
    """The negative log-likelihood of some rows. Margins are rows × sums, before the link.

    Under the link "exp" the truth is a rate, and the loss is half its deviance.
    """

    link: Link
    truth: Floats  # shaped as the margins are
    weights: Floats  # rows × 1
    power: float = 0.0  # of a rate's variance

    @classmethod
    def of(cls, observations: Observations) -> "Loss":
        target, weights = observations.known_target, model_weights(observations)
        weights = (np.ones(observations.size) if weights is None else weights)[:, None]
        if target.task == "multiclass":
            return cls("softmax", np.eye(len(target.classes))[target.values], weights)
        truth = 1.0 * target.values[:, None]
        if target.is_rate:  # The gamma takes no 0, even in a row that counts for nothing.
            return cls("exp", np.where(weights > 0, truth, truth.max()), weights, target.power)
        return cls("logistic" if target.classes else "identity", truth, weights)

    def standardised(self) -> tuple["Loss", float, float]:
        """Free of the target's unit; with the centre and the scale that lead its margins back.

        Amounts become standard scores, since trees round 1,000,000,000.5 to a whole number. Rates
        get the mean 1, and weights that make a unit of loss about one nat.
        """
        if self.link not in ("identity", "exp"):
            return self, 0.0, 1.0
        centre = float(self.prior[0])
        if self.link == "exp":
            relative = replace(self, truth=self.truth / np.exp(centre))
            dispersion = relative.dispersion(np.zeros_like(self.truth)) or 1.0
            return replace(relative, weights=self.weights / dispersion), centre, 1.0
        scale = float(np.average((self.truth - centre) ** 2, weights=self.weights) ** 0.5) or 1.0
        return replace(self, truth=(self.truth - centre) / scale), centre, scale

    def take(self, rows: Ints) -> "Loss":
        return replace(self, truth=self.truth[rows], weights=self.weights[rows])

    def pooled(self, codes: Ints) -> "Loss":
        """A row for each code. For margins that go by the code, it differs only by a constant."""
        weights, sums = (
            np.bincount(codes, one[:, 0]) for one in (self.weights, self.weights * self.truth)
        )
        truth = np.divide(sums, weights, out=np.ones(len(sums)), where=weights > 0)
        return replace(self, truth=truth[:, None], weights=weights[:, None])

    def expected(self, margins: Floats) -> Floats:
        if self.link == "softmax":
            return softmax(margins, axis=1)
        if self.link == "exp":
            return np.exp(margins)
        return expit(margins) if self.link == "logistic" else margins

    def of_rows(self, margins: Floats) -> Floats:
        if self.link == "softmax":
            losses = -self.truth * log_softmax(margins, axis=1)
        elif self.link == "logistic":
            losses = np.logaddexp(0, margins) - self.truth * margins
        elif self.link == "exp":
            losses = deviance(self.truth, np.exp(margins), self.power) / 2
        else:
            losses = (margins - self.truth) ** 2 / 2
        return (self.weights * losses).sum(axis=1)

    def total(self, margins: Floats) -> float:
        return float(self.of_rows(margins).sum())

    def gradient(self, margins: Floats) -> Floats:
        slopes = self.weights * (self.expected(margins) - self.truth)
        return slopes * np.exp((1 - self.power) * margins) if self.power > 1 else slopes

    def second_derivative(self, margins: Floats) -> Floats:
        """Of a rate's loss."""
        own = (2 - self.power) * np.exp(margins) + (self.power - 1) * self.truth
        return self.weights * own * np.exp((1 - self.power) * margins)

    def dispersion(self, margins: Floats) -> float:
        """How much more rates vary around these margins than their weights say.

        It is a ratio of sums. In Pearson's mean of ratios, one claim on a day's cover can decide.
        """
        expected = (self.weights * np.exp((2 - self.power) * margins)).sum()
        return float((self.gradient(margins) ** 2).sum() / expected)

    @property
    def prior(self) -> Floats:
        """The margins of a guess. A class without rows gets a small share, and not none."""
        mean = (self.weights * self.truth).sum(axis=0) / self.weights.sum()
        if self.link == "identity":
            return mean
        if self.link == "exp":
            return np.log(mean if mean.all() else np.full(1, LEAST_RATE))
        shares = mean.clip(0.1 / len(self.truth), 1 - 0.1 / len(self.truth))
        return np.log(shares if self.link == "softmax" else shares / (1 - shares))

    @property
    def curvature(self) -> float:
        """A usual row's second derivative at the guess."""
        if self.link == "identity":
            return 1.0
        if self.link == "exp":
            return float(np.exp((2 - self.power) * self.prior[0]))
        shares = self.expected(self.prior[None, :])
        return float((shares * (1 - shares)).mean())


def mean_deviance(observations: Observations, rates: Floats) -> float:
    """Of a row's total, so the exposure's unit does not matter."""
    target, weights = observations.known_target, observations.weights
    assert target.exposure is not None
    counted = (target.exposure > 0) * (1.0 if weights is None else weights)
    if (rates[counted > 0] <= 0).any():
        raise EncexplorerError(
            "Deviance needs predictions above 0, and the model gives some that are not. Give it a "
            "Poisson or Tweedie objective, or choose another metric."
        )
    return float(np.average(target.deviance(np.where(counted > 0, rates, 1)), weights=counted))


def deviance_explained(observations: Observations, rates: Floats) -> float:
    """The share of the deviance that the best single rate for these rows leaves."""
    single = np.full(observations.size, np.exp(Loss.of(observations).prior[0]))
    return 1 - mean_deviance(observations, rates) / mean_deviance(observations, single)
