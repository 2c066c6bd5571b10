"""What the page has measured so far, and the jobs that measure the rest."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from encexplorer.diagnostics import probes, splits
from encexplorer.diagnostics.adversary import Adversary, adversarial_validation
from encexplorer.diagnostics.diagnosis import Diagnosis, assemble
from encexplorer.diagnostics.drift import Drift, measure_drift
from encexplorer.diagnostics.periods import Periods, Timeline, cut_periods, target_timeline
from encexplorer.diagnostics.profile import Profile, profile_columns
from encexplorer.diagnostics.running import Runner
from encexplorer.ui.jobs import Job, show_job
from encexplorer.ui.state import Workspace
from encexplorer.ui.widgets import controlled

PATIENCE_SECONDS = 1.5  # Most tables are done by then, and need no progress bar.

Steps = dict[Hashable, Callable[[Runner], Any]]


@dataclass(frozen=True)
class SplitChoice:
    kind: str
    time: str | None  # the column that periods come from, whichever the kind
    first: int | None  # the first test period


class Study:
    """One run of the page. Every part is measured once for a Dataset and a choice of split."""

    def __init__(self, space: Workspace) -> None:
        self.space, self.dataset = space, space.dataset
        self._known: dict[Hashable, Any] = space.memo("diagnose results", dict)
        self._chosen: dict[str, Any] = space.memo("diagnose choices", dict)
        time = self.chosen("time", self.time_columns)
        self.periods = self._periods(time) if time else None
        kind = self.chosen("split", self.split_kinds)
        first = None
        if self.periods and kind == "time":
            usual = self.periods.first_after(
                1 - splits.TEST_SHARE, self.dataset.observations.weights
            )
            first = self.chosen(f"first {time}", [usual, *range(1, len(self.periods.names))])
        self.choice = SplitChoice(kind, time, first)
        self.planned = probes.planned_pairs(space.old_plan)

    # Choices outlive a change of tab or page, and end with the Dataset.

    def chosen(self, name: str, options: list[Any]) -> Any:
        """The visitor's choice, or else the first option."""
        found = self._chosen.get(name)
        return found if found in options else next(iter(options), None)

    def bound(self, name: str, value: Any) -> dict[str, Any]:
        """The arguments that make a widget show and set a choice."""
        key = controlled(f"diagnose-{name}", value)
        return {"key": key, "on_change": lambda: self._chosen.update({name: st.session_state[key]})}

    def pick(self, name: str, label: str, options: list[Any], **more: Any) -> Any:
        value = self.chosen(name, options)
        return st.selectbox(label, options, **self.bound(name, value), **{"width": 320, **more})

    @property
    def time_columns(self) -> list[str]:
        space, roles = self.space, self.dataset.roles
        preset = [space.setup.time, space.sample.period if space.sample else None]
        dates = [name for name, role in roles.items() if role == "date"]
        candidates = dict.fromkeys(name for name in [*preset, *dates] if name in roles)
        return [name for name in candidates if name and self._periods(name)]

    @property
    def split_kinds(self) -> list[str]:
        groups = self.dataset.observations.groups
        possible = {
            "test": self.dataset.test is not None,
            "time": self.periods is not None,
            "group": groups is not None and groups.any(),
            "random": True,
        }
        return [kind for kind, works in possible.items() if works]

    def _periods(self, name: str) -> Periods | None:
        if ("periods", name) not in self._known:
            self._known["periods", name] = cut_periods(self.dataset.frame[name], name)
        return self._known["periods", name]

    # The parts, each None until it is measured

    @property
    def profiles(self) -> dict[str, Profile]:
        return self._known.get("profiles", {})

    @property
    def timeline(self) -> Timeline | None:
        return self._known.get(("timeline", self.choice.time))

    @property
    def drift(self) -> Drift | None:
        return self._known.get(("drift", self.choice))

    @property
    def adversary(self) -> Adversary | None:
        return self._known.get(("adversary", self.choice))

    @property
    def probes(self) -> dict[probes.Pair, probes.Probe] | None:
        return self._known.get(("probes", *self.planned))

    def diagnosis(self) -> Diagnosis:
        found = self.probes or {}
        planned = {pair: found[pair] for pair in self.planned if pair in found}
        parts = self.drift, self.timeline, self.adversary
        return assemble(self.dataset, self.profiles, *parts, planned)

    def measure(self) -> bool:
        """Start what is missing, quickest first. Returns whether everything is there."""
        dataset, periods, choice, planned = self.dataset, self.periods, self.choice, self.planned
        known = self._known
        quick: Steps = {("drift", choice): lambda runner: measure_drift(self._split(), runner)}
        if periods:
            quick["timeline", choice.time] = lambda runner: runner.one(
                "following the target over time", lambda: target_timeline(dataset, periods)
            )
        slow: Steps = {
            ("adversary", choice): lambda runner: adversarial_validation(
                known["drift", choice].split, runner
            ),
            ("probes", *planned): lambda runner: probes.probe_encodings(
                dataset, probes.grid(dataset, probes.SCHEMES_SHOWN, planned), runner
            ),
        }
        first: Steps = {"profiles": lambda runner: profile_columns(dataset, runner)}
        return (
            self._run("diagnose", first, PATIENCE_SECONDS)
            and self._run("diagnose", quick, PATIENCE_SECONDS / 2)
            and self._run("diagnose", slow, 0)
        )

    def on_demand(self, key: Hashable, work: Callable[[Runner], Any], name: str) -> Any:
        """A result that one part of a tab needs; until it is there, None and a progress bar."""
        self._run(f"diagnose-{name}", {key: work}, PATIENCE_SECONDS / 3)
        return self._known.get(key)

    def _run(self, name: str, steps: Steps, patience: float) -> bool:
        known = self._known
        if all(key in known for key in steps):
            return True

        def work(job: Job) -> None:
            runner = Runner(job.executor, job.progress, job.cancelled)
            for key, step in steps.items():
                if key not in known:
                    known[key] = step(runner)

        # The results' identity is a setting, as the memo may have let an earlier set go.
        job = self.space.ensure_job(name, work, (id(known), *steps))
        job.wait(patience)
        if job.state == "done":
            return True
        show_job(job, "Diagnosing")
        if job.state == "done":  # It ended just now, so nothing will redraw the page.
            return True
        if not job.running:
            st.button(
                "Try again", key=f"retry-{name}", on_click=self.space.forget_job, args=(name,)
            )
        return False

    def _split(self) -> splits.TrainTest:
        if self.choice.kind == "time" and self.periods:
            return splits.by_time(self.dataset, self.periods, self.choice.first)
        make = {"test": splits.against_test, "group": splits.by_group, "random": splits.at_random}
        return make[self.choice.kind](self.dataset)
