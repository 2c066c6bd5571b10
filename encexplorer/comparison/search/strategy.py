"""Which plans are tried, in which order, and which of them is recommended.

Each step changes the best plan so far, however slight its lead, so that small gains can add up.
Only `choose`, at the end, asks whether they amount to more than noise.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from encexplorer.comparison.rows import Rows
from encexplorer.comparison.search.crosses import candidates, rank_crosses
from encexplorer.comparison.search.evidence import Score
from encexplorer.comparison.search.trials import (
    Part,
    Parts,
    Trial,
    pooled_score,
    residuals,
    score_fold,
)
from encexplorer.comparison.splits import Splits
from encexplorer.core.levels import Levels
from encexplorer.core.target import Target
from encexplorer.pipeline.encoding import Encoding
from encexplorer.pipeline.plans import Source, source_title
from encexplorer.tasks import Runner

TARGET, COUNT, LABEL = Encoding("target", folds=10), Encoding("count"), Encoding("label")
ONE_HOT, SPELLING = Encoding("one_hot"), Encoding("minhash")

#: The cells that the models may train on in one search. It is no clock, so that runs repeat.
BUDGET = 60_000_000
#: A smaller gain is not worth a wider plan, however certain it is.
LEAST_GAIN = 0.001
STAGES = 6

_FEW_LEVELS, _MANY_LEVELS, _MOST_SPELT_COLUMNS = 8, 50, 3
_BATCHES = {2: (3, 10, 30), 3: (3, 12)}  # how many crosses to try at once, by their size
_OVERHEAD_ROWS = 1_000  # a tree's histograms cost about as much as this many more rows
_PRUNED_IMPORTANCE = 0.1


def outputs_of(target: Target) -> int:
    return len(target.classes) if target.task == "multiclass" else 1


def cost_per_row(rows: Rows, parts: Parts) -> int:
    """The matrix's width, times the trees in each round of boosting."""
    outputs = outputs_of(rows.observations.known_target)
    widths = {TARGET: outputs, SPELLING: 8}
    encoded = sum(
        len(rows.levels[source[0]].keys) if encoding == ONE_HOT else widths.get(encoding, 1)
        for source, encoding in parts
    )
    return (encoded + len(rows.numbers)) * outputs


def per_column(levels: Mapping[str, Levels], *encodings: Encoding) -> Parts:
    """A label code already tells a model everything about a column of two levels."""
    return tuple(
        ((name,), encoding)
        for name, column in levels.items()
        for encoding in (encodings if len(column.keys) > 2 else [LABEL])
    )


class Search:
    """`report(stage, text)` announces each piece of work."""

    def __init__(
        self, rows: Rows, splits: Splits, runner: Runner, report: Callable[[int, str], object]
    ) -> None:
        self.rows, self.splits, self.runner, self.report = rows, splits, runner, report
        self.trials: list[Trial] = []
        self.unaffordable: list[str] = []
        self._left, self._stage = BUDGET, 0

    @property
    def best(self) -> Trial:
        return _highest(self.trials)

    def run(self) -> None:
        stages = [self._start, self._columns, self._spelling, self._pairs, self._triples]
        for stage in [*stages, self._prune]:
            stage()
            self._stage += 1

    def _start(self) -> None:
        details = "All; two levels need only a label code"
        self._try("Target encoding", details, per_column(self.rows.levels, TARGET))
        if not self.trials:
            labels = per_column(self.rows.levels, LABEL)
            self._left = max(self._left, self._cost(labels))
            self._try("Label codes", "All", labels)

    def _columns(self) -> None:
        start, levels = self.trials[0], self.rows.levels
        stack = per_column(levels, *dict.fromkeys([*(e for _, e in start.parts), COUNT, LABEL]))
        self._try("Add counts and label codes", "All", stack, start)
        few = [(name,) for name, column in levels.items() if 2 < len(column.keys) <= _FEW_LEVELS]
        for word, encoding in (("Label codes", LABEL), ("One-hot", ONE_HOT)):
            parts = tuple((s, encoding if s in few else e) for s, e in start.parts)
            self._try(f"{word} where levels are few", _titles(few), parts, start)
        self._try("Label codes", "All", per_column(levels, LABEL), start)

    def _spelling(self) -> None:
        parent = self.best
        worded = [(name,) for name in self._by_importance() if _has_words(self.rows.levels[name])]
        worded = worded[:_MOST_SPELT_COLUMNS]
        parts = parent.parts + tuple((source, SPELLING) for source in worded)
        self._try("Add the spelling of labels", _titles(worded), parts, parent)

    def _pairs(self) -> None:
        self._crosses(2, "pair")

    def _triples(self) -> None:
        self._crosses(3, "triple")

    def _crosses(self, size: int, noun: str) -> None:
        parent, names = self.best, list(self.rows.levels)
        sources = candidates(self._by_importance(), size, parent.residuals.size)
        if not sources:
            return
        self.report(self._stage, f"screening {len(sources):,} {noun}s of columns")
        sources = [tuple(sorted(source, key=names.index)) for source in sources]
        ranked = self.runner.map(rank_crosses, [(sources, parent.residuals)])[0]
        for count in _BATCHES[size]:
            chosen = ranked[:count]
            parts = parent.parts + tuple((s, e) for s in chosen for e in (TARGET, COUNT))
            title = f"Cross {len(chosen)} {noun}{'s' * (len(chosen) > 1)} of columns"
            trial = self._try(title, _titles(chosen), parts, parent)
            # The first few pairs may gain too little to show, so they get a second batch anyway.
            if trial is None or (trial is not self.best and (size, count) != (2, _BATCHES[2][0])):
                return

    def _prune(self) -> None:
        """Every column keeps its most used encoding. Of the other parts, the least used go."""
        parent = self.best
        weakest_first = sorted(parent.parts, key=parent.importance.__getitem__)
        mainstays: dict[Source, Part] = {
            part[0]: part for part in weakest_first if len(part[0]) == 1
        }
        extras = [part for part in weakest_first if part != mainstays.get(part[0])]
        shares = np.cumsum([parent.importance[part] for part in extras])
        spare = extras[: int((shares <= _PRUNED_IMPORTANCE * shares[-1:].sum()).sum())]
        details = ", ".join(f"{encoding.name} of {source_title(s)}" for s, encoding in spare)
        parts = tuple(part for part in parent.parts if part not in spare)
        self._try("Remove the least used encodings", details, parts, parent)

    def _by_importance(self) -> list[str]:
        """The columns that vary, those that the best model leans on most first."""
        total: dict[str, float] = defaultdict(float)
        for (source, _), importance in self.best.importance.items():
            for name in source:
                total[name] += importance
        varied = [name for name, column in self.rows.levels.items() if len(column.keys) > 1]
        return sorted(varied, key=lambda name: -total[name])

    def _cost(self, parts: Parts) -> int:
        trained_rows = sum(len(split.train) + _OVERHEAD_ROWS for split in self.splits)
        return trained_rows * cost_per_row(self.rows, parts)

    def _try(
        self, title: str, details: str, parts: Parts, parent: Trial | None = None
    ) -> Trial | None:
        """Score a plan, unless it was tried already or the budget does not reach."""
        if any(set(parts) == set(trial.parts) for trial in self.trials):
            return None
        if (cost := self._cost(parts)) > self._left:
            self.unaffordable.append(title)
            return None
        self._left -= cost
        self.report(self._stage, title[0].lower() + title[1:])
        results = self.runner.map(score_fold, [(fold, parts) for fold in range(len(self.splits))])
        scored = self.rows.observations, self.splits.splits, results
        importance = np.sum([result.importance for result in results], axis=0)
        trial = Trial(
            title,
            details,
            parts,
            parent,
            pooled_score(*scored),
            max(int(result.widths.sum()) for result in results),
            dict(zip(parts, importance, strict=True)),
            residuals(*scored),
        )
        self.trials.append(trial)
        return trial


def choose(trials: Sequence[Trial], guessing: float) -> Trial:
    """The simplest plan that ties with the best. `guessing` is the score of knowing nothing.

    Crosses were screened on the very rows that score them, so they must win clearly. Other plans
    need not: on a small table nothing is ever clear, and the first plan is seldom the best.
    """
    start, plain = trials[0], _highest(trial for trial in trials if not trial.has_crosses)
    eligible = [t for t in trials if not t.has_crosses or _clearly_above(t.score, plain.score)]
    best = _highest(eligible)
    floor = Score(guessing, np.zeros_like(start.score.terms))
    if not any(_clearly_above(best.score, other) for other in (floor, start.score)):
        return start
    leads = ((trial, best.score.over(trial.score)) for trial in eligible)
    tied = [trial for trial, lead in leads if lead.size <= max(LEAST_GAIN, lead.error / 2)]
    return min(tied, key=_complexity)


def _highest(trials: Iterable[Trial]) -> Trial:
    return max(trials, key=lambda trial: trial.score.value)


def _clearly_above(score: Score, other: Score) -> bool:
    gain = score.over(other)
    return gain.size >= LEAST_GAIN and gain.interval.low > 0


def _complexity(trial: Trial) -> tuple[int, int, float]:
    supervised = sum(encoding.scheme is not None for _, encoding in trial.parts)
    return trial.width, supervised, -trial.score.value


def _has_words(column: Levels) -> bool:
    """Many labels, most of them phrases: the spelling of a code or a number says little."""
    labels = column.keys[:: max(len(column.keys) // 1_000, 1)]
    phrases = [" " in label.strip() for label in labels if isinstance(label, str)]
    return len(column.keys) >= _MANY_LEVELS and bool(np.mean(phrases) > 0.5)


def _titles(sources: Iterable[Source]) -> str:
    return ", ".join(map(source_title, sources))
