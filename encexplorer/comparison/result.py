"""What `compare` returns."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from encexplorer.comparison.contenders import Contender
from encexplorer.comparison.intervals import paired_interval
from encexplorer.comparison.metrics import Metric
from encexplorer.comparison.models import MODELS
from encexplorer.comparison.ranking import Entry, Scores, complexity, rank

Naming = Callable[[Contender], str]

_WHY_IT_LEAKS = {
    "loo": (
        "Under leave-one-out, a row's value goes down when its own target goes up. Trees learn to "
        "read the target back from it, which works on no new row."
    ),
    "in_sample": (
        "In-sample, a row's own target is part of its value. The model trusts rare levels far "
        "more than new rows justify."
    ),
}
_NUMBERS = ("mean", "std", "train_mean", "seconds", "difference_low", "difference_high")


class Comparison:
    """The public parts are `table`, `verdict`, `notices` and `settings`."""

    def __init__(
        self,
        scores: Scores,
        metric: Metric,
        held_out_ratio: float,
        settings: dict[str, Any],
        notices: Sequence[str],
    ) -> None:
        self.metric, self.settings, self._about_protocol = metric, settings, list(notices)
        self.ranked, self.invalid, self.failed = rank(scores, metric, held_out_ratio)
        self.held_out_ratio = held_out_ratio
        self.has_test = any(None in by_fold for _, by_fold in scores)

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row for each contender: best first, and last those that could not run."""
        rows = [_row(entry) for entry in self.ranked]
        rows += [
            {"name": one.name, "status": reason, "fold_scores": [], "tied_with_best": False}
            for one, reason in self.failed
        ]
        columns = ["name", "status", "mean", "std", "fold_scores", "train_mean", "width"]
        columns += ["seconds", "tied_with_best", "difference_low", "difference_high"]
        table = pd.DataFrame(rows, columns=columns + ["test_score"] * self.has_test)
        return table.astype(dict.fromkeys(_NUMBERS, float) | {"width": "Int64"}).set_index("name")

    @property
    def verdict(self) -> str:
        return self.describe(_by_name)

    @property
    def notices(self) -> list[str]:
        return self.remarks(_by_name) + self.explain_leaks(_by_name)

    def __repr__(self) -> str:
        return f"{self.verdict}\n{self.table.drop(columns='fold_scores').round(4)}"

    @property
    def method(self) -> str:
        """How the scores were measured, in one sentence."""
        used = self.settings
        repeated = f", dealt {used['repeats']} times" * (used["repeats"] > 1)
        return (
            f"{self.metric.title} ({'higher' if self.metric.higher_is_better else 'lower'} is "
            f"better) on {used['rows']:,}{' weighted' * used['weighted']} rows in {used['folds']} "
            f"{used['split']} folds{repeated}. {MODELS[used['model']].title}, seed {used['seed']}."
        )

    @property
    def tied(self) -> list[Entry]:
        return [entry for entry in self.ranked if entry.tied]

    @property
    def exportable(self) -> list[Entry]:
        return [e for e in self.ranked if e.contender.encodings and not e.contender.native]

    @property
    def suggestion(self) -> Entry | None:
        """The simplest encoding that is tied with the best, or else the best encoding."""
        usable = self.exportable
        safe = [entry for entry in usable if not entry.contender.leaky_schemes] or usable
        tied = [entry for entry in safe if entry.tied]
        # A best whose scores vary a lot ties even with an encoding that another clearly beats.
        unbeaten = [entry for entry in tied if not any(self._beats(one, entry) for one in tied)]
        return min(unbeaten or safe[:1], key=complexity, default=None)

    def _beats(self, entry: Entry, other: Entry) -> bool:
        lead = paired_interval(entry.scores, other.scores, self.held_out_ratio)
        return not lead.holds_zero and self.metric.sign * lead.mean > 0

    @cached_property
    def decimals(self) -> int:
        """Three for a share; for an error in the target's units, four significant digits."""
        size = abs(self.ranked[0].mean) if self.ranked else 0
        if self.metric.higher_is_better or not self.metric.for_regression or not size:
            return 3
        return int(np.clip(3 - np.floor(np.log10(size)), 0, 12))

    def number(self, value: float) -> str:
        return f"{value:z,.{self.decimals}f}"

    def describe(self, name: Naming) -> str:
        """The verdict, with the contenders named as the caller likes."""
        if not self.ranked:
            return "No contender could run. Each is listed with its reason."
        best, tied, title = self.ranked[0], self.tied, self.metric.title
        leader = f"{name(best.contender)} ({title} {self.number(best.mean)})"
        if len(self.ranked) == 1:
            return f"Only {leader} was scored. Add a contender to compare it with."
        if len(tied) == 1:
            second = self.ranked[1]
            words = (
                f"{leader} is best. Its lead over {name(second.contender)} "
                f"({self.number(second.mean)}) and any others is more than the noise between folds."
            )
        elif len(tied) == 2:
            words = (
                f"{leader} and {name(tied[1].contender)} ({self.number(tied[1].mean)}) are tied: "
                "the folds cannot tell them apart."
            )
        else:
            words = (
                f"{len(tied)} contenders are tied: {leader} scores best, but the folds cannot "
                f"tell it from the other {len(tied) - 1}."
            )
        return " ".join([words, *self._advice(name)])

    def remarks(self, name: Naming) -> list[str]:
        """How the protocol was adapted, and why the ties may not be one unbroken run."""
        surprises = [
            f"{name(upper.contender)} scores above {name(lower.contender)}, yet only the latter "
            "is tied with the best: the former trails steadily, the latter by amounts that vary "
            "from fold to fold. More folds or repeats give a firmer answer."
            for upper, lower in pairwise(self.ranked)
            if lower.tied and not upper.tied
        ]
        return self._about_protocol + surprises[:1]

    def explain_leaks(self, name: Naming) -> list[str]:
        """For each contender with a leaky scheme that fell behind: why."""
        return [
            f"{name(entry.contender)} scores {self.number(entry.train_mean)} on its training rows "
            f"but {self.number(entry.mean)} on held-out rows. {_WHY_IT_LEAKS[scheme]} "
            "Use the K-fold scheme."
            for entry in self.ranked
            for scheme in entry.contender.leaky_schemes[:1]
            if not entry.tied and self.gap(entry) > self.gap(self.ranked[0])
        ]

    def gap(self, entry: Entry) -> float:
        """How much better it scores on its training rows than on held-out rows."""
        return self.metric.sign * (entry.train_mean - entry.mean)

    def _advice(self, name: Naming) -> list[str]:
        sentences = []
        if (pick := self.suggestion) and pick.difference:
            who, score = name(pick.contender), self.number(pick.mean)
            if not pick.tied:
                sentences.append(f"The best encoding to export is {who} ({score}).")
            elif len(self.tied) > 1:
                worst = (
                    pick.difference.low if self.metric.higher_is_better else pick.difference.high
                )
                risk = f"; it may be up to {self.number(abs(worst))} behind" * bool(worst)
                simpler = any(e.tied and complexity(e) < complexity(pick) for e in self.exportable)
                which = "encoding that no other clearly beats" if simpler else "encoding"
                sentences.append(f"The simplest tied {which} is {who} ({score}{risk}).")
        if len(self.ranked) > 1 and any(not entry.contender.encodings for entry in self.tied):
            sentences.append(
                "Leaving the categorical columns out is not measurably worse, so they may add "
                "nothing."
            )
        return sentences


def _by_name(contender: Contender) -> str:
    return contender.name


def _row(entry: Entry) -> dict[str, Any]:
    assert entry.difference is not None
    return {
        "name": entry.contender.name,
        "status": "ok",
        "mean": entry.mean,
        "std": float(np.std(entry.scores, ddof=1)),
        "fold_scores": entry.scores,
        "train_mean": entry.train_mean,
        "width": entry.width,
        "seconds": entry.seconds,
        "tied_with_best": entry.tied,
        "difference_low": entry.difference.low,
        "difference_high": entry.difference.high,
        "test_score": entry.test_score,
    }
