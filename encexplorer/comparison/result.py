"""What `compare` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from encexplorer.comparison import verdicts
from encexplorer.comparison.inputs import spelled_out
from encexplorer.comparison.metrics import Metric
from encexplorer.comparison.ranking import Scores, Standing
from encexplorer.comparison.report import difference_chart, ranking_table, score_chart
from encexplorer.comparison.standings import Standings
from encexplorer.comparison.verdicts import Naming, by_name
from encexplorer.core.arrays import Ints
from encexplorer.core.caching import cached_property
from encexplorer.errors import EncexplorerError, not_found
from encexplorer.models import MODELS
from encexplorer.pipeline.plan import AUTO
from encexplorer.reports.findings import Finding
from encexplorer.reports.report import Facts, Parts, Report, Section, Text
from encexplorer.reports.reported import Reported
from encexplorer.reports.terminal import to_text

if TYPE_CHECKING:
    import plotly.graph_objects as go

_NUMBERS = ("mean", "std", "train_mean", "seconds", "difference_low", "difference_high")


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """What a result needs to know of the table, without keeping the table alive."""

    index: pd.Index
    labels: np.ndarray  # the user's value for each class
    held_out: list[Ints]  # in each fold
    not_numeric: list[str]


class Comparison(Standings, Reported):
    """The ranking that `compare` returns.

    Attributes
    ----------
    verdict : str
        Which contender is best, and which others the folds cannot tell from it.
    table : pandas.DataFrame
        One row for each contender, best first.
    best_plan : dict, str or None
        The best plan, as `TableEncoder` takes it.
    notices : list of str
        What had to be assumed or adapted.
    settings : dict
        The task, metric, folds, seed and model that were used.
    """

    def __init__(
        self,
        scores: Scores,
        metric: Metric,
        held_out_ratio: float,
        settings: dict[str, Any],
        notices: Sequence[str],
        rows: ScoredRows,
        leaks: Sequence[Finding] = (),
    ) -> None:
        super().__init__(scores, metric, held_out_ratio)
        self.settings, self._about_settings, self._rows = settings, list(notices), rows
        self.leaks = list(leaks)  # of the inputs that give the target away

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row for each contender: best first, and last those that could not run."""
        rows = [_row(standing) for standing in self.ranked]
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
        return verdicts.describe(self, by_name)

    @property
    def notices(self) -> list[str]:
        return [
            *map(str, self.leaks),
            *self.remarks(by_name),
            *map(str, verdicts.scheme_findings(self, by_name)),
        ]

    @property
    def best_plan(self) -> Any:
        """The highest-ranked plan, with every column that is not a plain number spelled out.

        Native handling and other transformers are passed over. None if no plan could run.
        """
        best = next((one.contender for one in self.ranked if one.contender.is_plan), None)
        if best is None:
            return None
        if best.transformer:
            return AUTO
        return spelled_out(best.plan, self._rows.not_numeric).spelled()

    def out_of_fold(self, name: str | None = None) -> pd.Series | pd.DataFrame:
        """Each row's prediction by the model that was not trained on it.

        Parameters
        ----------
        name : str, optional
            A contender, as named in `table`. The default is the best.

        Returns
        -------
        pandas.Series or pandas.DataFrame
            With the index of X: the predicted number, the rate for one unit of exposure, the
            probability of the event, or for a multiclass target a column of probabilities for each
            class. A row that several splits score gets their mean, and one that none scores NaN.
        """
        ran = {one.contender.name: one for one in self.ranked}
        name = self.table.index[0] if name is None else name
        for contender, reason in self.failed:
            if contender.name == name:
                raise EncexplorerError(f"{name!r} could not run. {reason}")
        if name not in ran:
            raise not_found("contender", name, ran)
        values = pd.DataFrame(np.concatenate([fold.predictions for fold in ran[name].folds]))
        means = values.groupby(np.concatenate(self._rows.held_out)).mean()
        means = means.reindex(range(len(self._rows.index))).set_axis(self._rows.index)
        if self.settings["task"] == "multiclass":
            return means.set_axis(self._rows.labels, axis=1)
        return means[0].rename(name)

    def plot(self) -> "go.Figure":
        """A Plotly figure of each contender's score, and of its difference from the best."""
        from encexplorer.reports.figures import side_by_side

        figure = side_by_side(score_chart(self), difference_chart(self))
        margin = {"t": 48, "b": 8, "r": 16}
        return figure.update_layout(title="Scores with 95% intervals", margin=margin)

    def __repr__(self) -> str:
        return to_text(self.report())

    def report(self) -> Report:
        findings = [
            *self.leaks,
            *verdicts.scheme_findings(self, by_name),
            *verdicts.failures(self, by_name),
        ]
        parts: Parts = [
            score_chart(self, by_name),
            ranking_table(self, by_name),
            Text(self.method, "quiet"),
            Section("Settings of the comparison", [Facts(self.settings)], "folded"),
        ]
        return Report(
            "Comparison",
            parts,
            verdict=self.verdict,
            tone="info" if self.ranked else "bad",
            findings=findings,
            notices=self.remarks(by_name),
        )

    def remarks(self, name: Naming) -> list[str]:
        """How the settings were adapted, and what may surprise in the ties."""
        return self._about_settings + verdicts.surprise(self, name)

    @property
    def method(self) -> str:
        """How the scores were measured, in one sentence."""
        used = self.settings
        repeated = f", dealt {used['repeats']} times" * (used["repeats"] > 1)
        model = MODELS[used["model"]].title if used["model"] in MODELS else used["model"]
        waits = " Each fold trains on the outcomes known at its start." * (
            "known_at" in used and used["split"].startswith("forward")
        )
        exposed = " Each prediction is a rate times the row's exposure." * ("exposure" in used)
        lag = f" The lag is {used['lag']}." if "lag" in used else ""
        return (
            f"{self.metric.title} ({'higher' if self.metric.higher_is_better else 'lower'} is "
            f"better) on {used['rows']:,}{' weighted' * used['weighted']} rows in {used['folds']} "
            f"{used['split']} fold{'s' * (used['folds'] > 1)}{repeated}.{waits}{lag}{exposed} "
            f"{model}, seed {used['seed']}."
        )


def _row(standing: Standing) -> dict[str, Any]:
    assert standing.difference is not None
    return {
        "name": standing.contender.name,
        "status": "ok",
        "mean": standing.mean,
        "std": pd.Series(standing.scores).std(),
        "fold_scores": standing.scores,
        "train_mean": standing.train_mean,
        "width": standing.width,
        "seconds": standing.seconds,
        "tied_with_best": standing.tied,
        "difference_low": standing.difference.low,
        "difference_high": standing.difference.high,
        "test_score": standing.test_score,
    }
