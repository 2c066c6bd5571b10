"""The whole diagnosis: running its parts, and putting their results together."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from encexplorer.core.rates import rate_hint
from encexplorer.core.target import as_column
from encexplorer.core.text import level_key
from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.roles import suggest_roles
from encexplorer.diagnostics.adversary import Adversary, adversarial_validation
from encexplorer.diagnostics.column_drift import ColumnDrift
from encexplorer.diagnostics.drift import Drift, measure_drift
from encexplorer.diagnostics.drift_findings import (
    adversary_findings,
    drift_findings,
    timeline_findings,
)
from encexplorer.diagnostics.findings import column_findings, encoding_findings
from encexplorer.diagnostics.periods import TargetTimeline, cut_periods, target_timeline
from encexplorer.diagnostics.planned import PlanProbes
from encexplorer.diagnostics.profile import Profile, profile_columns
from encexplorer.diagnostics.report import diagnosis_report
from encexplorer.diagnostics.splits import against_test, by_time
from encexplorer.diagnostics.tables import column_rates, column_woe
from encexplorer.diagnostics.views import MOST_CLASSES, target_classes, usual_event
from encexplorer.errors import EncexplorerError, not_found
from encexplorer.pipeline.frames import column_name
from encexplorer.reports.findings import Finding, worst_first
from encexplorer.reports.phrases import names
from encexplorer.reports.report import Report
from encexplorer.reports.reported import Reported
from encexplorer.tasks import Progress, Runner, notebook_progress

FEW_ROWS = 30  # of the rarest class
_TEXTS = ("role", "levels", "strength", "leakage", "drift")
_WOE_FIELDS = ["level", "count", "events", "rate", "woe", "iv"]


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Reported):
    """What `diagnose` found. It prints as text, and displays itself in a notebook.

    Attributes
    ----------
    task : str
        ``"binary"``, ``"multiclass"``, ``"regression"``, ``"poisson"`` or ``"tweedie"``.
    rows : int
        The number of training rows.
    columns : DataFrame
        A row for each column: its strength, leakage and drift, and the numbers behind them.
    notices : list of str
        How the table was measured. They need no action.
    findings : list of Finding
        What needs attention, worst first.
    """

    task: str
    rows: int
    columns: pd.DataFrame
    notices: list[str]
    findings: list[Finding]
    _dataset: Dataset
    _profiles: Mapping[str, Profile]

    def woe(self, column: Any, event: object = None) -> pd.DataFrame:
        """A column's whole weight-of-evidence table.

        Parameters
        ----------
        column : str
            Numbers and dates are cut at their deciles. Each special code has a row of its own.
        event : optional
            For a multiclass target, the class to set against the rest. The default is the
            commonest.

        Returns
        -------
        DataFrame
            ``level``, ``rows``, ``events``, ``rate``, ``woe`` and ``iv``, with a row for each
            level and the missing one last. A regression target adds ``mean``. A count or an amount
            has no weight of evidence, and gets ``level``, ``rows``, ``exposure``, ``observed``,
            ``rate``, its interval from ``low`` to ``high``, and ``relativity``.

        Examples
        --------
        >>> X = pd.DataFrame({"city": ["Oslo"] * 40 + ["Lima"] * 40})
        >>> y = [1] * 30 + [0] * 10 + [1] * 10 + [0] * 30
        >>> diagnose(X, y).woe("city").round(3)
          level  rows  events  rate    woe     iv
        0  Lima    40      10  0.25 -1.099  0.549
        1  Oslo    40      30  0.75  1.099  0.549
        """
        name, view = column_name(column, list(self._profiles)), target_classes(self._dataset)
        place = usual_event(self._dataset)
        if event is not None:
            if level_key(event) not in view.names:
                raise not_found("target class", event, view.names)
            place = view.names.index(str(level_key(event)))
        special = self._profiles[name].special
        if self._dataset.target.is_rate:
            table = column_rates(self._dataset, name, special=special)
        else:
            table = column_woe(self._dataset, name, place, special=special)
            table = table[_WOE_FIELDS + ["mean"] * ("mean" in table)]
        table = table[table["count"] > 0].rename(columns={"count": "rows"})
        if view.outcome.weights is None:
            table = table.astype({field: int for field in ("rows", "events") if field in table})
        return table.reset_index(drop=True)

    def woe_tables(self) -> dict[str, pd.DataFrame]:
        """`woe` for every categorical and numeric column."""
        return {name: self.woe(name) for name, one in self._profiles.items() if one.is_feature}

    def report(self) -> Report:
        return diagnosis_report(self.columns, self.rows, self.task, self.findings, self.notices)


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
    special: Any = None,
    known_at: Any = None,
    lag: Any = None,
    exposure: Any = None,
) -> Diagnosis:
    """Measure each column's strength, leakage and drift against what chance alone would give.

    Parameters
    ----------
    X : DataFrame
        The training rows.
    y : array-like
        The target, one value for each row.
    test : DataFrame, optional
        Rows to measure drift against. They may hold the target, under the name of ``y``.
    columns : list of str, optional
        The categorical columns. The default is every text, category and boolean column.
    task : {"binary", "multiclass", "regression", "poisson", "tweedie"}, optional
        Detected from ``y`` if not given.
    positive : optional
        The event of a binary target.
    groups : array-like, optional
        Rows of one group count as one piece of evidence.
    times : array-like, optional
        Without ``test``, drift compares the latest quarter of the rows with the rest.
    sample_weight : array-like, optional
        How much each row counts.
    random_state : int or None, default=0
        Fixes the shuffles that show what chance would give.
    special : list of numbers, or dict of them by column, optional
        Codes such as -9999 that get a bin of their own. The default is those that look like codes.
    known_at, lag, exposure : optional
        As in ``TableEncoder``.

    Returns
    -------
    Diagnosis

    Examples
    --------
    >>> X = pd.DataFrame({"refund": ["sent", "none"] * 50, "city": list("aabb") * 25})
    >>> diagnose(X, [1, 0] * 50).columns["leakage"].to_dict()
    {'refund': 'leak', 'city': 'ok'}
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
        known_at=known_at,
        lag=lag,
        exposure=exposure,
        random_state=random_state,
    )
    if columns is None:
        plain = [name for name in dataset.categorical if not _holds_lists(dataset.frame[name])]
        suggested = suggest_roles(dataset.frame[plain])
        ids = {name: found.role for name, found in suggested.items() if found.role == "id"}
        dataset = replace(dataset, roles={**dataset.roles, **ids})
    times = None if times is None else as_column(times, "times")
    with notebook_progress("Diagnosing") as progress:
        found = diagnose_dataset(dataset, times, progress=progress, special=special)
    is_guess = task is None and not dataset.target.is_rate
    if is_guess and (hint := rate_hint(dataset.y, "task={!r}, with any exposure")):
        return replace(found, notices=[*found.notices, hint])
    return found


def _special_codes(dataset: Dataset, special: Any) -> dict[str, Sequence[float]]:
    if special is None:
        return {}
    by_column = special if isinstance(special, Mapping) else dict.fromkeys(dataset.numeric, special)
    found = {}
    for name, codes in by_column.items():
        numbers = pd.to_numeric(pd.Series(codes, dtype=object), errors="coerce").astype(float)
        if not np.isfinite(numbers).all():
            raise EncexplorerError(f"Special codes must be numbers, such as -9999, not {codes!r}.")
        found[column_name(name, list(dataset.roles))] = numbers.tolist()
    return found


def diagnose_dataset(
    dataset: Dataset,
    times: pd.Series | None = None,
    progress: Progress | None = None,
    special: Any = None,
) -> Diagnosis:
    runner = Runner(progress=progress)
    codes = _special_codes(dataset, special)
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
        profile_columns(dataset, runner, codes),
        measure_drift(split, runner) if split else None,
        timeline,
        adversarial_validation(split, runner) if split else None,
    )


def _time_name(dataset: Dataset, times: pd.Series) -> str:
    """The column that the times came from, even if they were passed as a bare array."""
    if times.name is not None:
        return str(times.name)
    frame = dataset.frame
    same = (name for name in frame if times.set_axis(frame.index).equals(frame[name]))
    return str(next(same, "time"))


def assemble(
    dataset: Dataset,
    profiles: Mapping[str, Profile],
    drift: Drift | None = None,
    timeline: TargetTimeline | None = None,
    adversary: Adversary | None = None,
    probes: PlanProbes | None = None,
    dropped: Collection[str] = (),
) -> Diagnosis:
    """From the parts that have been measured so far."""
    kept = {name: profile for name, profile in profiles.items() if name not in dropped}
    findings = worst_first(
        *column_findings(dataset, kept, probes.sources if probes else {}),
        *(encoding_findings(probes.planned) if probes else ()),
        *(timeline_findings(dataset, timeline) if timeline else ()),
        *(drift_findings(drift) if drift else ()),
        *(adversary_findings(adversary) if adversary else ()),
    )
    drifts = drift.columns if drift else {}
    records = [_record(profile, drifts.get(name)) for name, profile in profiles.items()]
    table = pd.DataFrame(records, index=pd.Index(list(profiles), name="name"), columns=FIELDS)
    table = table.astype({name: float for name in FIELDS if name not in _TEXTS})
    if dataset.target.is_rate:
        table = table.rename(columns=lambda name: re.sub("^iv", "d2", name))
    notices = [*_notices(dataset), *(_drift_notices(drift) if drift else ())]
    return Diagnosis(
        dataset.target.task, len(dataset.frame), table, notices, findings, dataset, profiles
    )


FIELDS = [
    *("role", "levels", "missing", "iv", "iv_noise", "strength", "leakage"),
    *("psi", "psi_noise", "unseen_share", "drift", "iv_held_out", "psi_held_out"),
]


def _record(profile: Profile, drift: ColumnDrift | None) -> dict[str, Any]:
    record: dict[str, Any] = dict.fromkeys(FIELDS)
    record |= {"role": profile.role, "levels": profile.levels, "missing": profile.missing}
    if profile.iv:
        record |= profile.iv.fields("iv") | {"strength": profile.iv.strength}
    if profile.leak:
        record["leakage"] = profile.leak.verdict
    return record | (drift.fields() if drift else {})


def _notices(dataset: Dataset) -> list[str]:
    view, target = target_classes(dataset), dataset.target
    outcome = view.outcome
    notices = [
        {
            "binary": f"The event is {target.event!r}; a positive WOE means that it is likelier.",
            "multiclass": "IV takes each class against the rest, averaged by the classes' sizes.",
            "regression": f"IV cuts the target at its median: the event is {view.names[1]}.",
        }.get(target.task, "Strength is the share of the deviance that a column explains.")
    ]
    if len(target.classes) > MOST_CLASSES:
        notices.append(f"All but the {MOST_CLASSES - 1} commonest classes are measured as one.")
    if outcome.counted:
        notices.append("The weights are taken as counts of independent rows.")
    elif outcome.weights is not None and "weight" in dataset.observations.names:
        notices.append("Weights enter every share, but each row is one piece of evidence.")
    if outcome.groups is not None:
        notices.append("Chance is measured by whole groups, and no group vouches for itself.")
    if nested := [name for name in dataset.categorical if _holds_lists(dataset.frame[name])]:
        notices.append(
            f"The cells of {names(nested)} are lists, and each whole list counts as one "
            "level. To encode the items, join them into text and use multi_hot."
        )
    sizes = outcome.totals if outcome.counted else np.bincount(outcome.classes, minlength=2)
    if np.sort(sizes)[-2] < FEW_ROWS:
        notices.append("With so few rows, only a very strong effect can be told from chance.")
    return notices


def _holds_lists(column: pd.Series) -> bool:
    may = column.dtype.kind == "O" and not isinstance(column.dtype, pd.StringDtype)
    return may and any(map(is_list_like, column.iloc[:1_000]))


def _drift_notices(drift: Drift) -> list[str]:
    split = drift.split
    notices = [f"Drift compares {split.test_name} with the other rows."] * (
        split.test_rows is not None
    )
    if split.labelled is None:
        notices.append("The test table has no usable target, so only the features are compared.")
    elif lacking := len(split.sides.classes) - len(split.labelled[0]):
        notices.append(
            f"In {lacking:,} test rows the target is blank or a class that training lacks. They "
            "count for the features' drift only."
        )
    return [*notices, *split.notices]
