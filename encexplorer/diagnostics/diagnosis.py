"""The whole diagnosis: running its parts, and putting their results together."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from encexplorer.core.target import as_column
from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.roles import suggest_roles
from encexplorer.diagnostics import findings as sentences
from encexplorer.diagnostics.adversary import Adversary, adversarial_validation
from encexplorer.diagnostics.drift import ColumnDrift, Drift, measure_drift
from encexplorer.diagnostics.findings import SEVERITIES, Finding
from encexplorer.diagnostics.periods import Timeline, cut_periods, target_timeline
from encexplorer.diagnostics.probes import Pair, Probe
from encexplorer.diagnostics.profile import Profile, profile_columns
from encexplorer.diagnostics.running import Runner
from encexplorer.diagnostics.splits import against_test, by_time
from encexplorer.diagnostics.views import MOST_CLASSES, target_classes

FEW_ROWS = 30  # of the rarest class
_NUMBERS = ("missing", "iv", "iv_noise", "psi", "psi_noise", "unseen_share")


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """``columns`` has a row for each column; ``findings`` print as sentences, worst first."""

    task: str
    rows: int
    columns: pd.DataFrame = field(repr=False)
    notices: list[str]
    findings: list[Finding]

    def __repr__(self) -> str:
        heading = f"Diagnosis of {len(self.columns):,} columns and {self.rows:,} rows ({self.task})"
        return "\n".join([heading, *(f"- {finding}" for finding in self.findings)])


def diagnose(
    X: Any,
    y: Any,
    test: Any = None,
    columns: Any = None,
    *,
    task: str | None = None,
    positive: object = None,
    groups: Any = None,
    times: Any = None,
    sample_weight: Any = None,
    random_state: int | None = 0,
) -> Diagnosis:
    """Measure each column's strength, leakage and drift against what chance alone would give.

    >>> diagnose(X, y, test=X_later).columns[["iv", "iv_noise", "strength", "drift"]]

    ``columns`` names the categorical columns. Drift is measured against ``test``, which may hold
    the target under y's name, or without one against the latest quarter of ``times``.
    """
    dataset = Dataset.from_arrays(
        X,
        y,
        columns,
        test,
        task=task,
        positive=positive,
        groups=groups,
        times=times,
        sample_weight=sample_weight,
        random_state=random_state,
    )
    if columns is None:
        suggested = suggest_roles(dataset.frame[dataset.categorical])
        ids = {name: found.role for name, found in suggested.items() if found.role == "id"}
        dataset = replace(dataset, roles={**dataset.roles, **ids})
    return diagnose_dataset(dataset, times=None if times is None else as_column(times, "times"))


def diagnose_dataset(
    dataset: Dataset,
    times: pd.Series | None = None,
    executor: Executor | None = None,
    progress: Callable[[int, int, str], None] | None = None,
    cancel: threading.Event | None = None,
) -> Diagnosis:
    runner = Runner(executor, progress, cancel)
    if times is None and dataset.setup.time:
        times = dataset.frame[dataset.setup.time]
    periods = None if times is None else cut_periods(times, _time_name(dataset, times))
    timeline = split = None
    if periods:
        timeline = runner.one("measuring drift", lambda: target_timeline(dataset, periods))
    if dataset.test is not None:
        split = against_test(dataset)
    elif periods:
        split = by_time(dataset, periods)
    return assemble(
        dataset,
        profile_columns(dataset, runner),
        measure_drift(split, runner) if split else None,
        timeline,
        adversarial_validation(split, runner) if split else None,
    )


def _time_name(dataset: Dataset, times: pd.Series) -> str:
    """The column that the times came from, even if they were passed as a bare array."""
    if times.name is not None:
        return str(times.name)
    same = (
        name
        for name, column in dataset.frame.items()
        if times.set_axis(column.index).equals(column)
    )
    return str(next(same, "time"))


def assemble(
    dataset: Dataset,
    profiles: Mapping[str, Profile],
    drift: Drift | None = None,
    timeline: Timeline | None = None,
    adversary: Adversary | None = None,
    planned: Mapping[Pair, Probe] | None = None,
) -> Diagnosis:
    """From the parts that have been measured so far."""
    findings = [
        *sentences.column_findings(dataset, profiles),
        *sentences.encoding_findings(planned or {}),
        *(sentences.timeline_findings(dataset, timeline) if timeline else ()),
        *(sentences.drift_findings(drift) if drift else ()),
        *(sentences.adversary_findings(adversary) if adversary else ()),
    ]
    findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
    drifts = drift.columns if drift else {}
    records = [_record(profile, drifts.get(name)) for name, profile in profiles.items()]
    table = pd.DataFrame(records, index=pd.Index(list(profiles), name="name"), columns=FIELDS)
    table = table.astype(dict.fromkeys(_NUMBERS, float))
    notices = [*_notices(dataset), *(_drift_notices(drift) if drift else ())]
    return Diagnosis(dataset.target.task, len(dataset.frame), table, notices, findings)


FIELDS = [
    *("role", "levels", "missing", "iv", "iv_noise", "strength", "leakage"),
    *("psi", "psi_noise", "unseen_share", "drift"),
]


def _record(profile: Profile, drift: ColumnDrift | None) -> list[Any]:
    iv, leak = profile.iv, profile.leak
    return [
        *(profile.role, profile.levels, profile.missing),
        *((iv.textbook, iv.noise, iv.strength) if iv else [None] * 3),
        leak and leak.verdict,
        *(
            (drift.psi.textbook, drift.psi.noise, drift.unseen, drift.drift)
            if drift
            else [None] * 4
        ),
    ]


def _notices(dataset: Dataset) -> list[str]:
    view, target = target_classes(dataset), dataset.target
    outcome = view.outcome
    notices = [
        {
            "binary": f"The event is {target.event!r}; a positive WOE means that it is likelier.",
            "multiclass": "IV takes each class against the rest, averaged by the classes' sizes.",
            "regression": f"IV cuts the target at its median: the event is {view.names[1]}.",
        }[target.task]
    ]
    if len(target.classes) > MOST_CLASSES:
        notices.append(f"All but the {MOST_CLASSES - 1} commonest classes are measured as one.")
    if outcome.counted:
        notices.append("The weights are taken as counts of independent rows.")
    elif outcome.weights is not None:
        notices.append("Weights enter every share, but each row is one piece of evidence.")
    if outcome.groups is not None:
        notices.append("Chance is measured by whole groups, and no group vouches for itself.")
    sizes = outcome.totals if outcome.counted else np.bincount(outcome.classes, minlength=2)
    if np.sort(sizes)[-2] < FEW_ROWS:
        notices.append("With so few rows, only a very strong effect can be told from chance.")
    return notices


def _drift_notices(drift: Drift) -> list[str]:
    split = drift.split
    notices = [f"Drift compares {split.test_name} with the other rows."] * (split.kind != "test")
    if split.labelled is None:
        notices.append("The test table has no usable target, so only the features are compared.")
    elif lacking := len(split.sides.classes) - len(split.labelled[0]):
        notices.append(
            f"In {lacking:,} test rows the target is blank or a class that training lacks. They "
            "count for the features' drift only."
        )
    return [*notices, *split.notices]
