"""Which changes are tried, in which order, and which of them are kept.

Each step changes the plan so far, and is kept if cross-validation bears it out. Where a step
chooses among candidates, every fold chooses for itself without its validation rows, so the score
is not flattered by the choice. The plan that is returned makes the same choice on all the rows.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.splits import Split
from encexplorer.errors import EncexplorerError
from encexplorer.models import LightGBM, Model
from encexplorer.models.base import model_weights
from encexplorer.pipeline.encoding import Encoding, reads_levels, title_of, within_sql
from encexplorer.pipeline.plan import Plan
from encexplorer.search import candidates
from encexplorer.search.budget import SearchBudget
from encexplorer.search.candidates import Addition
from encexplorer.search.evidence import Gain, Score
from encexplorer.search.histories import history_encodings, may_be_codes, recurring, weekly_parts
from encexplorer.search.pairs import is_history, least_used, with_pairs, without_pairs
from encexplorer.search.scope import DATE_PARTS, LABEL, NUMBER, TARGET, Scope, has_phrases
from encexplorer.search.screening import LEAST_AGREEMENT, agreement, errors_seen
from encexplorer.search.validation import (
    FoldOutcome,
    Pair,
    SearchData,
    residuals_of,
    score_fold,
    truth_of,
)
from encexplorer.sources import Bins, Column, Source
from encexplorer.tasks import Runner

COUNT, ONE_HOT, MINHASH = Encoding("count"), Encoding("one_hot"), Encoding("minhash")
RANK, FREQUENCY = Encoding("ordinal"), Encoding("frequency")
STAGES = 10

_FEW_LEVELS, _MOST_SPELT, _MOST_ADJUSTED = 8, 3, 4
# What a step must gain, in standard errors. One that simplifies need only do no harm.
_SIMPLER, _WIDER, _DERIVED, _MUCH_WIDER = 0.0, 0.5, 1.0, 1.5
_ASKED_FOR, _CLEAR = -2.0, 2.0
# A wider plan must also gain this share of the lead over guessing, however certain the gain is.
_LEAST_SHARE = 0.001
_CROSSED_ROWS, _OVERFITTED_ROWS = 8_000, 15_000
_BEST_LEADS_BY = 1.0  # over the least agreement, or no candidate of a stage is worth a model


@dataclass(frozen=True, eq=False)
class Attempt:
    """A step that was scored. `plans` has each fold's own, and last the one from all the rows."""

    title: str
    details: str
    plans: tuple[Plan, ...]
    score: Score
    gain: Gain | None  # over the plan that it changed
    kept: bool
    width: int
    importance: list[dict[Pair, float]]  # for each of the plans
    residuals: Floats

    @property
    def plan(self) -> Plan:
        return self.plans[-1]


class Search:
    """`report(stage, text)` announces each piece of work. `probe` sees each new source first."""

    def __init__(
        self,
        data: SearchData,
        splits: Sequence[Split],
        blocks: Ints,
        scope: Scope,
        runner: Runner,
        report: Callable[[int, str], object],
        probe: Callable[[Source], object],
    ) -> None:
        self.data, self.splits, self.scope, self.runner = data, splits, scope, runner
        self.table, self.observations = data.table, data.observations
        self.report, self.probe = report, probe
        self.budget = SearchBudget(self.table, self.observations, splits)
        self.attempts: list[Attempt] = []
        self.unaffordable: list[str] = []
        self.failures: list[str] = []
        self._stage, self._guessing = 0, self._score_of_guessing()
        self._levels = {name: len(self.table[name].keys) for name in scope.categorical}
        self._levels |= {name: candidates.distinct(name, self.table) for name in scope.numeric}
        groups, times = self.observations.groups, self.observations.times
        # With times a count changes from row to row in training, and stands still in service.
        self._counts_hold = times is None
        self._units = groups if groups is not None or times is None else blocks

    @property
    def best(self) -> Attempt:
        return next(attempt for attempt in reversed(self.attempts) if attempt.kept)

    def run(self) -> None:
        stages = [self._start, self._histories, self._dates, self._encoders]
        stages += [self._spelling, self._numbers]
        stages += [partial(self._crosses, 2, (1, 4, 12, 30)), partial(self._crosses, 3, (3, 12))]
        for stage in [*stages, self._adjusted, self._simplify]:
            stage()
            self._stage += 1

    # The stages

    def _start(self) -> None:
        plain = self.scope.plain_plan(self.table)
        title = "Target encoding" if self.scope.categorical else "The numbers as they are"
        self._try(title, self.scope.categorical, lambda *_: plain, _SIMPLER)

    def _dates(self) -> None:
        dates, with_dates = self.scope.dates, self.scope.with_dates
        needs = _DERIVED if self.scope.at else _ASKED_FOR  # With a lag, some parts are in already.
        title = f"Add the parts of {_named(dates, 'dates', most=3)}"
        self._try(title, dates, lambda plan, _: with_dates(plan), needs, needs_signal=False)
        if not isinstance(self.data.model, LightGBM):
            cyclic = Encoding("date_parts", cyclic=True)
            title = "Give dates as sine and cosine"
            self._try(title, dates, lambda plan, _: with_dates(plan, cyclic), _SIMPLER)

    def _histories(self) -> None:
        """Before the calendar: a model that can tell the days apart learns each day's rate by
        heart, and then has no use for the history that would tell it on a new day."""
        at, timeline = self.scope.at, self.data.past.observations.timeline
        if at is None or timeline is None:
            return
        weekly = [pair for name in self.scope.dates for pair in self._lasting_parts(name)]
        title = f"Add the weekday and time of {_named(self.scope.dates, 'dates', most=3)}"
        self._try(
            title, self.scope.dates, lambda plan, _: with_pairs(plan, weekly), _ASKED_FOR, False
        )
        numbers = self.scope.numeric * self.scope.whole_table
        codes = [name for name in numbers if may_be_codes(name, self.table)]
        names = self._by_importance([*self.scope.categorical, *codes, *self.scope.expiring_columns])
        encodings = history_encodings(at, timeline)
        most = self.budget.histories(self.data.past.table.size) // len(encodings)
        found = [
            candidates.Recent(source, encoding=self.scope.cleaned(source.name, one))
            for source in recurring(names, self.data.past.table, most)
            for one in encodings
        ]
        self._add(found, (3, 8, 20), "histories")

    def _encoders(self) -> None:
        varied = [name for name in self.scope.categorical if self._levels[name] > 2]
        few = [name for name in varied if self._levels[name] <= _FEW_LEVELS]
        if self.budget.outputs > 1:
            self._recode("Label codes where levels are few", few, LABEL, _SIMPLER)
        self._recode("One-hot where levels are few", few, ONE_HOT, _MUCH_WIDER)
        many = [name for name in varied if name not in few]
        if self._counts_hold:
            self._extend("Add counts and label codes", many, COUNT, LABEL)
        else:  # A share at least does not grow, but a model can still tell the time from it.
            self._extend("Add label codes", many, LABEL)
            self._extend("Add frequencies", many, FREQUENCY, needs=_CLEAR)

    def _spelling(self) -> None:
        names = self._by_importance(self.scope.categorical)
        worded = [name for name in names if has_phrases(self.table[name])][:_MOST_SPELT]
        if self._extend(f"Add the spelling of {_named(worded)}", worded, Encoding("ngram_target")):
            self._extend(f"Add codes for look-alike labels of {_named(worded)}", worded, MINHASH)

    def _numbers(self) -> None:
        if not self.scope.whole_table:
            return
        most, dates = self.budget.screened, self.scope.dates
        numbers = [n for n in self._by_importance(self.scope.numeric) if self._levels[n] > 2]
        groups = [
            name
            for name in self._by_importance(self.scope.categorical)
            if _FEW_LEVELS < self._levels[name] <= self.table.size / 2
        ]
        found = [
            *map(Addition, self._categories([*dates, *numbers])),
            *candidates.arithmetic(dates, numbers, self.table, most),
            *candidates.group_means(groups, numbers, most // 4),
        ]
        self._add(found, (1, 2, 3, 6, 15), "ways to use the dates and numbers")

    def _crosses(self, size: int, batches: Sequence[int]) -> None:
        names = self.scope.columns if self.scope.whole_table else self.scope.categorical
        sources = self._categories(self._by_importance(names))
        found = candidates.crosses(sources, size, self.budget.screened, names)
        if found and self._counts_hold and self.table.size >= _CROSSED_ROWS:
            # Screening cannot see what a cross's counts are worth. With this many rows, the
            # folds can tell, so even crosses that screen poorly are tried.
            self._add_by(self.best.residuals, found, batches, "crosses", -np.inf)
        else:
            self._add(found, batches, "crosses")

    def _adjusted(self) -> None:
        names = self._by_importance(self.scope.categorical)
        many = [n for n in names if 2 * _FEW_LEVELS < self._levels[n] <= self.table.size / 2]
        many = many[:_MOST_ADJUSTED] * (len(self.scope.columns) > 1)
        title = f"Add the effect of {_named(many)}, net of the other columns"
        self._extend(title, many, Encoding("adjusted_target"))

    def _simplify(self) -> None:
        """On a small, noisy table, a model does better when it has less to overfit."""
        scored = self.best.residuals.any(axis=1)
        missed, truth = self.best.residuals[scored], truth_of(self.observations)[scored]
        is_noisy = scored.any() and missed.var(axis=0).sum() > truth.var(axis=0).sum() / 3
        # A small sample overfits more than its table will, so it would simplify too much.
        is_small = self.data.all_rows / 2 <= self.table.size <= _OVERFITTED_ROWS
        if self.scope.whole_table and is_noisy and is_small and not self.data.sizes_itself:
            self._leave_out_weak_columns()
            self._coarsen(16, 0.02, _SIMPLER)
            self._coarsen(5, 0.05, _WIDER)
        importance = self.best.importance
        pruned = [least_used(own) for own in importance]
        details = [f"{title_of(how)} of {source.title}" for source, how in pruned[-1]]
        title = "Remove the least used additions"
        self._try(title, details, lambda plan, at: without_pairs(plan, pruned[at]), _SIMPLER)

    def _leave_out_weak_columns(self) -> None:
        """Those that say nothing alone. A cross, difference or ratio of them keeps its place."""
        errors, codes_of = self._errors(truth_of(self.observations)), candidates.coder(self.data)
        strength = {
            Column(name): agreement(
                codes_of(Addition(Column(name), as_number)), errors, self._units
            )
            for names, as_number in ((self.scope.categorical, False), (self.scope.numeric, True))
            for name in names
        }
        weak = [
            [
                (source, own[0])
                for source, own in plan.steps
                if len(own) == 1 and source in strength and strength[source][at] < 1
            ]
            for at, plan in enumerate(self.best.plans)
        ]
        names = [source.title for source, _ in weak[-1]]
        title = f"Leave out {_named(names, 'weak columns')}"
        self._try(title, names, lambda plan, at: without_pairs(plan, weak[at]), _WIDER)

    def _coarsen(self, most: int, share: float, needs: float) -> None:
        """Each number becomes the rank of its range, among ranges that follow the target."""
        names = [name for name in self.scope.numeric if self._levels[name] > 2]

        def change(plan: Plan, _: int) -> Plan:
            for name in names:
                column = Column(name)
                finer = [(s, RANK) for s in plan if s.is_binned and s.unbinned == column]
                if old := [pair for pair in [(column, NUMBER), *finer] if pair in plan.pairs]:
                    bins = Bins(name, max_bins=most, min_share=share)
                    plan = without_pairs(plan, old).with_step(bins, RANK)
            return plan

        self._try(f"Round each number into at most {most} ranges", names, change, needs)

    # The kinds of step

    def _recode(self, title: str, names: Sequence[str], encoding: Encoding, needs: float) -> None:
        steps = {Column(name): self.scope.cleaned(name, encoding) for name in names}

        def change(plan: Plan, _: int) -> Plan:
            return with_pairs(Plan.of(dict(plan) | steps), filter(is_history, plan.pairs))

        self._try(title, names, change, needs)

    def _extend(
        self, title: str, names: Sequence[str], *encodings: Encoding, needs: float = _DERIVED
    ) -> bool:
        if self.scope.sql_only and not all(map(within_sql, encodings)):
            return False
        pairs = [(Column(n), self.scope.cleaned(n, one)) for n in names for one in encodings]
        return self._try(title, names, lambda plan, _: with_pairs(plan, pairs), needs)

    def _add(self, additions: Sequence[Addition], batches: Sequence[int], noun: str) -> None:
        if not additions or self._add_by(self.best.residuals, additions, batches, noun):
            return
        # Trees that half learn a pattern hide it in their errors. Single splits cannot learn it.
        model = self.data.model
        if batches[0] == 1 and isinstance(model, LightGBM) and self.budget.spend(self.best.plan):
            additive = replace(model, trees=60, leaves=2, learning_rate=0.4)
            outcomes = self._cross_validate(self.best.plans, additive)
            residuals = residuals_of(self.observations, self.splits, outcomes)
            self._add_by(residuals, additions, batches[:2], noun)

    def _add_by(
        self,
        residuals: Floats,
        additions: Sequence[Addition],
        batches: Sequence[int],
        noun: str,
        least: float = LEAST_AGREEMENT,
    ) -> bool:
        """Try the first few of the ranking, then more of it, until two batches in a row fail."""
        additions = [one for one in additions if self.scope.allows(one.source)]
        if not additions:
            return False
        self.report(self._stage, f"screening {len(additions):,} {noun}")
        known = [p[0] for p in self.best.plan.pairs if reads_levels(p[1]) and not is_history(p)]
        task = additions, known, self._errors(residuals), self._units, least
        rankings, promise = self.runner.map(candidates.screen, [task])[0]
        taken = failures = 0
        counts = dict.fromkeys(min(count, len(rankings[-1])) for count in batches)
        for count in counts if promise > least + _BEST_LEADS_BY else ():
            new = rankings[-1][taken:count]
            for addition in new:
                self.probe(addition.source)
            pairs = [[p for one in ranked[:count] for p in self._pairs(one)] for ranked in rankings]
            titles = [addition.title for addition in new]
            title = f"Add {_named(titles, 'more ' * bool(taken) + noun)}"
            change = partial(lambda pairs, plan, at: with_pairs(plan, pairs[at]), pairs)
            if self._try(title, titles, change, _DERIVED):
                taken, failures = count, 0
            elif (failures := failures + 1) == 2:
                break
        return taken > 0

    def _pairs(self, addition: Addition) -> list[Pair]:
        source = addition.source
        if isinstance(addition, candidates.Recent):
            return [(source, addition.encoding)]
        if addition.as_number:
            return [(source, NUMBER)]
        if addition.mean_of:
            mean = Encoding("group_mean", of=addition.mean_of, distance=addition.distance)
            return [(source, self.scope.cleaned(source.name, mean))]
        return [(source, TARGET), (source, COUNT)][: 1 + (source.is_cross and self._counts_hold)]

    def _try(
        self,
        title: str,
        details: Sequence[str],
        change: Callable[[Plan, int], Plan],
        needs: float,
        needs_signal: bool = True,
    ) -> bool:
        """Score `change` of each fold's plan, and keep it if it gains `needs` standard errors."""
        before = self.best if self.attempts else None
        old = before.plans if before else [Plan()] * (len(self.splits) + 1)
        plans = tuple(change(plan, at) for at, plan in enumerate(old))
        if before and (plans[-1] in (one.plan for one in self.attempts) or not plans[-1].pairs):
            return False
        if not self.budget.spend(plans[-1]):
            self.unaffordable.append(title)
            return False
        self.report(self._stage, title[0].lower() + title[1:])
        try:
            outcomes = self._cross_validate(plans, self.data.model)
        except (EncexplorerError, ValueError) as error:  # such as a model that takes no blanks
            if not before:
                raise
            self.failures.append(
                f"The step “{title}” could not be scored: {str(error).splitlines()[0]}"
            )
            return False
        score = Score.mean([outcome.score for outcome in outcomes])
        kept = not before or self._holds(score, before.score, needs, needs_signal)
        importance = [outcome.importance for outcome in outcomes]
        overall = {p: sum(own.get(p, 0) for own in importance) for p in plans[-1].pairs}
        self.attempts.append(
            Attempt(
                title,
                ", ".join(details),
                plans,
                score,
                score.over(before.score) if before else None,
                kept,
                self._width(plans[-1], outcomes),
                [*importance, overall],
                residuals_of(self.observations, self.splits, outcomes),
            )
        )
        return kept

    def _cross_validate(self, plans: Sequence[Plan], model: Model) -> list[FoldOutcome]:
        return self.runner.map(
            score_fold, [(at, plan, model) for at, plan in enumerate(plans[:-1])]
        )

    def _width(self, plan: Plan, outcomes: Sequence[FoldOutcome]) -> int:
        """As measured in the folds. The budget's estimate serves for a pair that none chose."""
        return sum(
            max(one.widths.get(pair, 0) for one in outcomes) or self.budget.pair_width(pair)
            for pair in plan.pairs
        )

    def _holds(self, score: Score, before: Score, needs: float, needs_signal: bool) -> bool:
        gain, least = score.over(before), 0.0
        if self._guessing:
            lead = score.over(self._guessing)
            # Unless the plan beats guessing, a gain is luck. Folds share rows, hence three errors.
            if needs_signal and not lead.size > 3 * lead.error:
                return False
            least = _LEAST_SHARE * abs(lead.size)
        if needs > 0:
            return gain.size >= max(needs * gain.error, least)
        return gain.size >= needs * gain.error - least

    # What the steps consult

    def _categories(self, names: Iterable[str]) -> list[Source]:
        """Each column's ways to be a category whose levels later rows can have."""
        found: list[Source] = []
        for name in names:
            if name in self.scope.dates:
                found += candidates.date_categories(name, self.table)
            elif name in self.scope.numeric:
                found += candidates.number_categories(name, self.table)
            elif name in self.scope.categorical and 1 < self._levels[name] < self.table.size:
                found.append(Column(name))
        return [one for one in found if set(one.level_parts).isdisjoint(self.scope.expiring)]

    def _lasting_parts(self, date: str) -> list[Pair]:
        """All parts of a date that does not move with the rows' times, such as a birthday."""
        moves = date == self.scope.at or any(s.columns == (date,) for s in self.scope.expiring)
        return weekly_parts(date, self.table) if moves else [(Column(date), DATE_PARTS)]

    def _by_importance(self, names: Iterable[str]) -> list[str]:
        total: Counter[str] = Counter()
        for (source, _), importance in self.best.importance[-1].items():
            total.update(dict.fromkeys(source.columns, importance))
        return sorted(names, key=lambda name: -total[name])

    def _errors(self, residuals: Floats) -> Floats:
        """A set for each fold, without its validation rows, and last one with every scored row."""
        held_out = np.zeros((self.table.size, len(self.splits) + 1), bool)
        for at, split in enumerate(self.splits):
            held_out[split.valid, at] = True
        weights = model_weights(self.observations)
        weights = np.ones(self.table.size) if weights is None else weights
        return errors_seen(residuals, weights, held_out.any(axis=1, keepdims=True) & ~held_out)

    def _score_of_guessing(self) -> Score | None:
        folds = self.data.folds[: len(self.splits)]
        try:
            return Score.mean([fold.score_of_guessing(self.data.metric) for fold in folds])
        except (AttributeError, TypeError, EncexplorerError):  # The scorer needs a real model.
            return None


def _named(titles: Sequence[str], noun: str = "columns", most: int = 1) -> str:
    if not 0 < len(titles) <= most:
        return f"{len(titles)} {noun}"
    return " and ".join(filter(None, [", ".join(titles[:-1]), titles[-1]]))
