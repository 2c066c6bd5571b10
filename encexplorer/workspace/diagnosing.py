"""The diagnosis of the current project, measured in parts so that the quick ones show first."""

from dataclasses import dataclass
from typing import Any

from encexplorer.core.caching import cached_property
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics import splits
from encexplorer.diagnostics.adversary import Adversary, adversarial_validation
from encexplorer.diagnostics.advice import advise
from encexplorer.diagnostics.adviser import Advice
from encexplorer.diagnostics.diagnosis import Diagnosis, assemble
from encexplorer.diagnostics.drift import Drift, measure_drift
from encexplorer.diagnostics.leakage import can_be_time, column_leak, leaks_among
from encexplorer.diagnostics.periods import Periods, TargetTimeline, cut_periods, target_timeline
from encexplorer.diagnostics.planned import (
    PlanProbes,
    merged_labels,
    probe_plan,
    with_merged_labels,
)
from encexplorer.diagnostics.probes import SHIFTS_SHOWN, Pair, encoded_shifts, grid
from encexplorer.diagnostics.profile import Profile, profile_columns
from encexplorer.pipeline.plan import Plan
from encexplorer.reports.findings import Finding
from encexplorer.sources import Bins, Column, Source
from encexplorer.workspace.jobs import Job, Run
from encexplorer.workspace.project import available
from encexplorer.workspace.workspace import Workspace


@dataclass(frozen=True)
class SplitChoice:
    kind: str  # test, time, group or random
    periods: Periods | None  # of the time column, whichever the kind
    first: int | None  # the first test period


class DiagnosisParts:
    """The jobs for the project as it is now. Each part is None until its job is done.

    A verdict rests on the `most_telling` split, so that a look at another closes no finding.
    """

    def __init__(self, space: Workspace, most_telling: bool = False) -> None:
        self.space, self.plan, self._most_telling = space, space.plan, most_telling
        self.dataset: Dataset = space.cached(
            with_merged_labels, space.dataset, merged_labels(self.plan)
        )

    @cached_property
    def time_columns(self) -> dict[str, Periods]:
        space, roles = self.space, self.dataset.roles
        preset = [space.setup.time, space.sample.period if space.sample else None]
        # Rows in the order of a leak would only tell of that leak again, as drift.
        dates = [
            name
            for name in self.dataset.dates
            if name in space.settings.kept_leaks or column_leak(self.dataset, name).verdict == "ok"
        ]
        names = [name for name in [*preset, *dates] if name and name in roles]
        found = {name: space.cached(_periods, space.dataset, name) for name in names}
        return {name: periods for name, periods in found.items() if periods}

    @cached_property
    def split_kinds(self) -> list[str]:
        groups = self.dataset.observations.groups
        possible = {
            "test": self.dataset.test is not None,
            "time": self.time_columns,
            "group": groups is not None and groups.any(),
            "random": True,
        }
        return [kind for kind, works in possible.items() if works]

    @cached_property
    def choice(self) -> SplitChoice:
        chosen, times, kinds = self.space.settings, self.time_columns, self.split_kinds
        periods = times.get(chosen.period_column or "") or next(iter(times.values()), None)
        asked = None if self._most_telling else chosen.split
        kind, first = asked if asked in kinds else kinds[0], None
        if periods and kind == "time":
            usual = periods.first_after(1 - splits.TEST_SHARE, self.dataset.observations.weights)
            first = chosen.first_test_period.get(periods.column, usual, range(len(periods.names)))
        return SplitChoice(kind, periods, first)

    @cached_property
    def jobs(self) -> dict[str, Job[Any]]:
        """The quickest first."""
        dataset, plan, job = self.dataset, self.plan, self.space.job
        computed = tuple(dict.fromkeys(step for step, _ in plan.pairs if len(step.columns) > 1))
        # With the dates that the plan does not read yet, since a search would.
        columns = [Column(name) for name in available(dataset) if name not in plan.dropped]
        watched = [*columns, *(step for step in plan if not step.is_raw)]
        split, kind = (dataset, self.choice, plan.dropped), self.choice.kind
        return {
            "leaks": job("diagnose-leaks", Run.queued, leaks_among, dataset, watched),
            "profiles": job("diagnose-profiles", _profiles, dataset, _special_codes(plan)),
            "drift": job(f"diagnose-drift-{kind}", _drift, *split, computed),
            "probes": job("diagnose-probes", _probes, dataset, plan),
            "adversary": job(f"diagnose-adversary-{kind}", _adversary, *split),
        }

    @property
    def checks(self) -> list[Job[Any]]:
        """The jobs that a green verdict on any page waits for. A random split shows only chance."""
        has_later_rows = self.dataset.test is not None or bool(self.choice.periods)
        return [self.jobs[name] for name in ("leaks", "profiles", *["drift"] * has_later_rows)]

    @property
    def leaks(self) -> list[Finding]:
        return self.jobs["leaks"].result or []

    @property
    def profiles(self) -> dict[str, Profile]:
        return self.jobs["profiles"].result or {}

    @property
    def drift(self) -> Drift | None:
        return (self.jobs["drift"].result or (None, None))[0]

    @property
    def timeline(self) -> TargetTimeline | None:
        return (self.jobs["drift"].result or (None, None))[1]

    @property
    def probes(self) -> PlanProbes | None:
        return self.jobs["probes"].result

    @property
    def adversary(self) -> Adversary | None:
        return self.jobs["adversary"].result

    def diagnosis(self) -> Diagnosis:
        """Of the parts measured so far. The columns that the plan drops give no findings."""
        parts = self.drift, self.timeline, self.adversary, self.probes
        return assemble(self.dataset, self.profiles, *parts, self.plan.dropped)

    def order(self, name: str) -> list[str] | None:
        """The user's, or else the sample's."""
        own, sample = (
            self.space.project.facts(Column(name)).parameters.get("order"),
            self.space.sample,
        )
        return list(own or (sample and sample.orders.get(name)) or ()) or None

    def advice(self) -> dict[str, Advice]:
        drift = self.drift if self.choice.kind in ("test", "time") else None
        orders = {name: self.order(name) for name in self.dataset.categorical}
        model = "linear" if self.space.settings.model == "linear" else "trees"
        return advise(self.dataset, self.profiles, drift, orders, model)

    def shifts_job(self, drift: Drift) -> Job[dict[Pair, float]]:
        return self.space.job("diagnose-shifts", _shifts, drift, self.plan)


def current_diagnosis(space: Workspace) -> Diagnosis | None:
    """None until the columns and their drift have been measured for the current project."""
    parts = DiagnosisParts(space, most_telling=True)
    return parts.diagnosis() if parts.profiles and parts.drift else None


def _special_codes(plan: Plan) -> dict[str, tuple[float, ...]]:
    """Those that were marked in the bin editor."""
    binned = (step for step in plan if isinstance(step, Bins) and not step.source.parts)
    return {step.source.name: step.special for step in binned if step.special}


def _periods(dataset: Dataset, name: str) -> Periods | None:
    return cut_periods(dataset.frame[name], name) if can_be_time(dataset, name) else None


def _split(dataset: Dataset, choice: SplitChoice, dropped: tuple[str, ...]) -> splits.TrainTest:
    if choice.kind == "time" and choice.periods:
        return splits.by_time(dataset, choice.periods, choice.first).without(dropped)
    make = {"test": splits.against_test, "group": splits.by_group, "random": splits.at_random}
    return make[choice.kind](dataset).without(dropped)


def _profiles(run: Run, dataset: Dataset, special: dict[str, Any]) -> dict[str, Profile]:
    return profile_columns(dataset, run.runner, special)


def _drift(
    run: Run,
    dataset: Dataset,
    choice: SplitChoice,
    dropped: tuple[str, ...],
    computed: tuple[Source, ...],
) -> tuple[Drift, TargetTimeline | None]:
    drift = measure_drift(run.queued(_split, dataset, choice, dropped), run.runner, computed)
    return drift, run.queued(target_timeline, dataset, choice.periods) if choice.periods else None


def _probes(run: Run, dataset: Dataset, plan: Plan) -> PlanProbes:
    return probe_plan(dataset, plan, run.runner)


def _adversary(
    run: Run, dataset: Dataset, choice: SplitChoice, dropped: tuple[str, ...]
) -> Adversary | None:
    return adversarial_validation(run.queued(_split, dataset, choice, dropped), run.runner)


def _shifts(run: Run, drift: Drift, plan: Plan) -> dict[Pair, float]:
    pairs = grid(drift.split.dataset, SHIFTS_SHOWN, plan)
    return encoded_shifts(drift.split, pairs, run.runner, plan)
