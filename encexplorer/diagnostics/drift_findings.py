"""The findings about drift. `where` names the later rows, such as "the test table"."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import xlogy

from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.adversary import Adversary
from encexplorer.diagnostics.column_drift import SEVERITY, ColumnDrift
from encexplorer.diagnostics.drift import Drift
from encexplorer.diagnostics.periods import TargetTimeline
from encexplorer.diagnostics.rates import TargetDrift
from encexplorer.reports.findings import OF_DRIFT, Finding, Remedy, Severity
from encexplorer.sources import Source

_MOST_TOLD = 3  # columns whose drift one finding describes


def drift_findings(drift: Drift) -> Iterator[Finding]:
    split, shared = drift.split, drift.shared
    where, target = split.test_name, split.dataset.setup.target
    if shared.beyond_chance:
        severity: Severity = "bad" if shared.share - shared.expected >= 0.1 else "caution"
        facts = {"count": shared.count, "share": shared.share, "expected": shared.expected}
        yield Finding("shared_rows", severity, (), {"where": where, **facts})
    features = {name: drift.columns[name] for name in (*split.features, *drift.computed)}
    yield from feature_findings(features, drift.computed, where, (target, drift.target))


def feature_findings(
    features: Mapping[str, ColumnDrift],
    computed: Mapping[str, Source],
    where: str,
    target: tuple[str, TargetDrift | None] = ("", None),
) -> Iterator[Finding]:
    """``target`` is its name and its drift. A feature that is ``computed`` from columns is named
    only if it drifts more than they do."""
    rank = {name: SEVERITY.index(found.drift) for name, found in features.items()}
    explained = {
        title
        for title, source in computed.items()
        if max(rank.get(name, 0) for name in source.columns) >= max(rank.get(title, 0), 1)
    }
    told = {name: found for name, found in features.items() if name not in explained}
    name, moved = target
    if moved and moved.drift != "none":
        facts = {"where": where, "psi": moved.psi.net, **largest_change(name, moved.task, moved)}
        yield Finding("target_drift", OF_DRIFT[moved.drift], (), facts)
    yield from _share_findings(told, where)
    if moved:
        yield from _rate_findings(name, moved.task, told, where)


def largest_change(target: str, task: str, found: TargetDrift) -> dict[str, Any]:
    """The facts about the class whose rate moved most, or about the mean."""
    label = (found.rates["test"] - found.rates["train"]).abs().idxmax()
    before, after = found.rates.loc[label]
    return {"target": target, "task": task, "label": label, "before": before, "after": after}


def _share_findings(columns: Mapping[str, ColumnDrift], where: str) -> Iterator[Finding]:
    for verdict, severity in OF_DRIFT.items():
        found = [name for name, each in columns.items() if each.drift == verdict]
        if found := sorted(found, key=lambda name: -columns[name].psi.net):
            moves = [how_it_moved(name, columns[name]) for name in found[:_MOST_TOLD]]
            facts = {"where": where, "drift": verdict, "moves": moves}
            yield Finding("share_drift", severity, tuple(found), facts)


def _rate_findings(
    target: str, task: str, columns: Mapping[str, ColumnDrift], where: str
) -> Iterator[Finding]:
    tops = {n: c.rates.iloc[0] for n, c in columns.items() if c.rates is not None and len(c.rates)}
    if moved := sorted((n for n in tops if tops[n]["moved"]), key=lambda name: -tops[name]["z"]):
        top = tops[moved[0]]
        facts = {"where": where, "target": target, "task": task, "level": top["level"]}
        facts |= {"label": top["of"], "before": top["train"], "after": top["test"]}
        yield Finding("rate_drift", "caution", tuple(moved), facts, Remedy("refresh"))


def how_it_moved(name: str, found: ColumnDrift) -> dict[str, Any]:
    if found.gone_blank:
        return {"column": name, "how": "blank"}
    if found.renamed:
        old, new = found.renamed
        return {"column": name, "how": "renamed", "old": old, "new": new}
    if found.by_unseen != "none":
        shares = {"share": found.unseen, "expected": found.unseen_expected}
        return {"column": name, "how": "unseen", "levels": list(found.new["level"][:4]), **shares}
    top = found.movers.iloc[0]
    shares = {"before": top["train"], "after": top["test"]}
    return {"column": name, "how": "shares", "psi": found.psi.net, "level": top["level"], **shares}


def adversary_findings(adversary: Adversary) -> Iterator[Finding]:
    if adversary.drift != "none":
        lost = adversary.columns
        behind = tuple(lost.index[lost >= max(lost.iloc[0] / 4, 0.005)])
        yield Finding("distinguishable", "caution", behind, {"auc": adversary.auc})


def timeline_findings(dataset: Dataset, timeline: TargetTimeline) -> Iterator[Finding]:
    if timeline.drift == "none":
        return
    sizes = timeline.sizes
    solid = sizes >= np.median(sizes[sizes > 0]) / 4  # A stub of a period has a wild rate.
    rates, sizes = timeline.rates[solid], sizes[solid]
    if len(rates.columns) > 1 and len(rates) > 1:
        kind, facts = "target_break", _sharpest_break(rates, sizes)
    else:
        label, rate = next(iter(rates.items()))
        kind, facts = "target_range", {"target": dataset.setup.target, "task": dataset.target.task}
        facts |= {"label": label, "ends": [(at, rate[at]) for at in (rate.idxmin(), rate.idxmax())]}
    time = (timeline.periods.column,)
    remedy = Remedy.on_columns("order_by_time", time)
    yield Finding(kind, OF_DRIFT[timeline.drift], time, facts, remedy)


def _sharpest_break(rates: pd.DataFrame, sizes: np.ndarray) -> dict[str, Any]:
    """The likeliest single change point, and the class that changes most there."""
    counts = np.cumsum(rates.to_numpy() * sizes[:, None], axis=0)
    total, early = counts[-1], np.cumsum(sizes)[:-1, None]
    before, after = counts[:-1] / early, (total - counts[:-1]) / (sizes.sum() - early)
    likelihood = xlogy(counts[:-1], before) + xlogy(total - counts[:-1], after)
    cut = int(likelihood.sum(axis=1).argmax())
    at = int(np.abs(before - after)[cut].argmax())
    shares = {"before": before[cut, at], "after": after[cut, at]}
    return {"period": rates.index[cut], "label": rates.columns[at], **shares}
