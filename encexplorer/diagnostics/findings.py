"""The measurements as plain sentences, worst first."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy.special import xlogy

from encexplorer.core.text import level_key
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.adversary import Adversary
from encexplorer.diagnostics.column_drift import SEVERITY, ColumnDrift
from encexplorer.diagnostics.drift import Drift, TargetDrift
from encexplorer.diagnostics.information import STRENGTH_BANDS
from encexplorer.diagnostics.leakage import Leak
from encexplorer.diagnostics.periods import Timeline
from encexplorer.diagnostics.probes import Pair, Probe
from encexplorer.diagnostics.profile import Profile
from encexplorer.pipeline.encoding import title_of
from encexplorer.sources import Source

Severity = Literal["bad", "caution", "info"]
DOMINANT = 0.99
_MOST_TOLD = 3  # columns whose drift one finding describes
OF_DRIFT: dict[str, Severity] = {"severe": "bad", "moderate": "caution"}


@dataclass(frozen=True)
class Finding:
    severity: Severity
    topic: str  # leak, encoding, shared, drift, target, strength, special or profile
    headline: str
    detail: str
    columns: tuple[str, ...] = ()
    step: Source | None = None  # the derived step of the plan that it is about, if any

    def __str__(self) -> str:
        return f"{self.headline} {self.detail}"

    def to_json(self) -> dict[str, object]:
        about = {"severity": self.severity, "topic": self.topic, "columns": list(self.columns)}
        return {**about, "text": str(self)}


def worst_first(*findings: Finding) -> list[Finding]:
    return sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity))


@dataclass(frozen=True)
class TargetWording:
    name: str
    task: str

    def quantity(self, label: object) -> str:
        if self.task == "regression":
            return f"The mean of {quoted(self.name)}"
        if self.task == "binary":
            return f"The rate of {quoted(self.name)} = {quoted(label)}"
        return f"The share of {quoted(label)}"

    def value(self, value: float) -> str:
        if self.task != "regression":
            return percent(value)
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"

    def change(self, found: TargetDrift) -> str:
        label = (found.rates["test"] - found.rates["train"]).abs().idxmax()
        before, after = map(self.value, found.rates.loc[label])
        return f"{self.quantity(label)} goes from {before} to {after}."


def names(columns: Mapping[str, object] | list[str], most: int = 4) -> str:
    """``'a', 'b' and 3 more``."""
    shown = [quoted(name) for name in columns]
    if len(shown) > most + 1:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def percent(share: float) -> str:
    """With more digits near 0 and 1, so that a few rows never read as none or all."""
    gap = min(share, 1 - share)
    decimals = 0 if gap < 1e-9 or gap >= 0.1 else 1 if gap >= 0.001 else 3
    return f"{share:.{decimals}%}"


def quoted(text: object) -> str:
    whole = str(text)
    return f"'{whole if len(whole) <= 60 else whole[:59] + '…'}'"


def _about(
    severity: Severity, topic: str, columns: list[str], one: str, several: str, detail: str
) -> Iterator[Finding]:
    if columns:
        headline = f"{names(columns)} {one if len(columns) == 1 else several}."
        yield Finding(severity, topic, headline, detail, tuple(columns))


def column_findings(dataset: Dataset, profiles: Mapping[str, Profile]) -> Iterator[Finding]:
    features = {name: each for name, each in profiles.items() if each.is_feature}
    leaks = {n: p.leak for n, p in profiles.items() if p.leak and p.leak.verdict != "ok"}
    for name, leak in sorted(leaks.items(), key=lambda item: -item[1].power):
        yield _leak_finding(name, leak, (name,))

    ivs = {name: p.iv for name, p in features.items() if p.iv and name not in leaks}
    strongest = sorted(ivs, key=lambda name: -ivs[name].real)
    high = [name for name in strongest if ivs[name].strength == "suspicious"]
    if high and dataset.target.task == "binary":  # The rule of thumb is a scorecard's.
        detail = (
            f"Held-out IV reaches {ivs[high[0]].net:.2f}. Scorecard practice questions anything "
            "over 0.5, but the leak checks found no proxy of the target here."
        )
        yield from _about(
            "info", "strength", high, "is unusually strong", "are unusually strong", detail
        )
    inflated = [
        name
        for name, iv in sorted(ivs.items(), key=lambda item: item[1].real - item[1].textbook)
        if iv.textbook >= STRENGTH_BANDS["medium"] and iv.noise >= iv.textbook / 2
        if not features[name].id_like
    ]
    if inflated:
        iv = ivs[inflated[0]]
        detail = (
            f"{quoted(inflated[0])} has a textbook IV of {iv.textbook:.2f}, but chance alone "
            f"gives {iv.noise:.2f}; on held-out rows it is {iv.net:.2f}."
        )
        one, several = "looks stronger than it is", "look stronger than they are"
        yield from _about("info", "strength", inflated, one, several, detail)
    yield from _special_findings(features)
    yield from _shape_findings(profiles, features)


def _leak_finding(title: str, leak: Leak, columns: tuple[str, ...]) -> Finding:
    if leak.verdict == "leak":
        detail = f"{leak.reason} Drop it, unless it is truly known before the outcome."
        return Finding("bad", "leak", f"{quoted(title)} leaks the target.", detail, columns)
    detail = f"{leak.reason} Check that it is known before the outcome."
    return Finding("caution", "leak", f"{quoted(title)} may leak the target.", detail, columns)


def source_findings(
    leaks: Mapping[Source, Leak], profiles: Mapping[str, Profile]
) -> Iterator[Finding]:
    """The derived sources that leak, unless one of their columns has that finding already."""
    for source, leak in leaks.items():
        own = [profiles[name].leak for name in source.columns if name in profiles]
        if leak.verdict != "ok" and not any(o and o.verdict in (leak.verdict, "leak") for o in own):
            yield replace(_leak_finding(source.title, leak, source.columns), step=source)


def _special_findings(features: Mapping[str, Profile]) -> Iterator[Finding]:
    """One finding for the columns that share their codes."""
    holders: dict[tuple[tuple[float, ...], bool], list[str]] = {}
    for name, profile in features.items():
        if codes := profile.likely_special:
            holders.setdefault((codes, codes == profile.special), []).append(name)
    for (codes, binned), columns in holders.items():
        spelled = " and ".join(str(level_key(code)) for code in codes)
        what = "a special code" if len(codes) == 1 else "special codes"
        detail = "A value that recurs far from all the others usually stands for 'no record'. " + (
            "It is measured in a bin of its own; keep it apart in a model too."
            if binned
            else "Name it as a special code to give it a bin of its own."
        )
        rest = f"{spelled}, probably {what}"
        yield from _about("caution", "special", columns, f"holds {rest}", f"hold {rest}", detail)


def _shape_findings(
    profiles: Mapping[str, Profile], features: Mapping[str, Profile]
) -> Iterator[Finding]:
    if spelled := [name for name, p in features.items() if p.lookalikes]:
        example = names(features[spelled[0]].lookalikes[0], 2)
        what = "labels that differ only in case or spacing"
        detail = f"{example} count as separate levels until they are merged."
        yield from _about("caution", "profile", spelled, f"has {what}", f"have {what}", detail)
    ids = [name for name, p in profiles.items() if p.id_like]
    detail = "Nearly every row has its own value, which a model can memorise but not learn from."
    yield from _about("info", "profile", ids, "looks like an ID", "look like IDs", detail)
    copies = {name: p.duplicate_of for name, p in features.items() if p.duplicate_of in features}
    if copies:
        name, original = next(iter(copies.items()))
        detail = f"{quoted(name)} splits the rows exactly as {quoted(original)} does."
        one, several = "duplicates another column", "duplicate other columns"
        yield from _about("info", "profile", list(copies), one, several, detail)
    flat = [name for name, p in features.items() if p.dominant_share >= DOMINANT]
    detail = f"One value, or the blank, fills at least {DOMINANT:.0%} of the rows."
    yield from _about("info", "profile", flat, "hardly varies", "hardly vary", detail)


def encoding_findings(probes: Mapping[Pair, Probe]) -> Iterator[Finding]:
    """``probes`` are those of the plan's own encodings."""
    leaking = {pair: probe.auc for pair, probe in probes.items() if probe.leaks}
    for encoding in dict.fromkeys(encoding for _, encoding in leaking):
        own = {source.title: score for (source, one), score in leaking.items() if one == encoding}
        yield Finding(
            "bad",
            "encoding",
            f"The encoding {title_of(encoding)} leaks the target in {names(own)}.",
            f"A small tree recovers even a shuffled target from its training values, with AUC up "
            f"to {max(own.values()):.2f}. Use the k-fold or the ordered scheme.",
            tuple(own),
        )


def drift_findings(drift: Drift) -> Iterator[Finding]:
    split, shared = drift.split, drift.shared
    where = split.test_name
    if shared.beyond_chance:
        yield Finding(
            "bad" if shared.share - shared.expected >= 0.1 else "caution",
            "shared",
            f"{shared.count:,} test rows also occur in training.",
            f"That is {percent(shared.share)} of {where}, equal in every feature, where chance "
            f"would give {percent(shared.expected)}. Scores on those rows will be too good.",
        )
    target = TargetWording(split.dataset.setup.target, split.dataset.target.task)
    yield from target_findings(target, drift.target, where)
    features = {name: drift.columns[name] for name in split.features}
    yield from share_drift_findings(features, where)
    yield from rate_drift_findings(target, features, where)


def target_findings(
    target: TargetWording, found: TargetDrift | None, where: str
) -> Iterator[Finding]:
    if found and found.drift != "none":
        detail = target.change(found)
        if target.task == "regression":
            detail += f" The held-out PSI of its deciles is {found.psi.net:.2f}."
        yield Finding(OF_DRIFT[found.drift], "target", f"The target shifts in {where}.", detail)


def share_drift_findings(columns: Mapping[str, ColumnDrift], where: str) -> Iterator[Finding]:
    for verdict in SEVERITY[:0:-1]:
        found = [name for name, each in columns.items() if each.drift == verdict]
        if found := sorted(found, key=lambda name: -columns[name].psi.net):
            how = f"{verdict}ly in {where}"
            detail = " ".join(how_it_moved(name, columns[name]) for name in found[:_MOST_TOLD])
            yield from _about(
                OF_DRIFT[verdict], "drift", found, f"drifts {how}", f"drift {how}", detail
            )


def rate_drift_findings(
    target: TargetWording, columns: Mapping[str, ColumnDrift], where: str
) -> Iterator[Finding]:
    tops = {n: c.rates.iloc[0] for n, c in columns.items() if c.rates is not None and len(c.rates)}
    if moved := sorted((n for n in tops if tops[n]["moved"]), key=lambda name: -tops[name]["z"]):
        top = tops[moved[0]]
        before, after = (target.value(top[side]) for side in ("train", "test"))
        detail = (
            f"Where {quoted(moved[0])} is {quoted(top['level'])}, "
            f"t{target.quantity(top['of'])[1:]} goes from {before} to {after}. What was learnt "
            "before will be out of date."
        )
        how = f"differently to the target in {where}"
        yield from _about("caution", "drift", moved, f"relates {how}", f"relate {how}", detail)


def how_it_moved(name: str, found: ColumnDrift) -> str:
    if found.gone_blank:
        return f"{quoted(name)} is now blank in every row."
    if found.renamed:
        old, new = map(quoted, found.renamed)
        return (
            f"In {quoted(name)}, {old} has vanished and {new} is new, with about the same share of "
            "the rows: it looks renamed."
        )
    if found.by_unseen != "none":
        examples = ", ".join(map(quoted, found.new["level"][:3])) + ", …" * (len(found.new) > 3)
        return (
            f"In {quoted(name)}, {percent(found.unseen)} of the rows have a level that training "
            f"lacks ({examples}), where chance would give {percent(found.unseen_expected)}."
        )
    top = found.movers.iloc[0]
    return (
        f"In {quoted(name)} (held-out PSI {found.psi.net:.2f}), {quoted(top['level'])} goes from "
        f"{percent(top['train'])} to {percent(top['test'])} of the rows."
    )


def adversary_findings(adversary: Adversary) -> Iterator[Finding]:
    if adversary.drift != "none":
        lost = adversary.columns
        behind = list(lost.index[lost >= max(lost.iloc[0] / 4, 0.005)])
        mostly = f", mostly by {names(behind)}" if behind else ""
        yield Finding(
            "caution",
            "drift",
            "A model can tell test rows from training rows.",
            f"It does so with AUC {adversary.auc:.2f}{mostly}.",
            tuple(behind),
        )


def timeline_findings(dataset: Dataset, timeline: Timeline) -> Iterator[Finding]:
    if timeline.drift == "none":
        return
    sizes, target = timeline.sizes, TargetWording(dataset.setup.target, dataset.target.task)
    solid = sizes >= np.median(sizes[sizes > 0]) / 4  # A stub of a period has a wild rate.
    rates, sizes = timeline.rates[solid], sizes[solid]
    if len(rates.columns) > 1 and len(rates) > 1:
        label, period, before, after = _sharpest_break(rates, sizes)
        detail = (
            f"The sharpest break is after {period}: the share of {quoted(label)} goes from "
            f"{percent(before)} up to then to {percent(after)} afterwards."
        )
    else:
        label, rate = next(iter(rates.items()))
        low, high = (f"{target.value(rate[at])} in {at}" for at in (rate.idxmin(), rate.idxmax()))
        detail = f"{target.quantity(label)} ranges from {low} to {high}."
    headline = f"The target moves over {quoted(timeline.periods.column)}."
    detail += " Validate on later rows, not on a random split."
    yield Finding(OF_DRIFT[timeline.drift], "target", headline, detail)


def _sharpest_break(rates: pd.DataFrame, sizes: np.ndarray) -> tuple[str, str, float, float]:
    """The likeliest single change point, and the class that changes most there."""
    counts = np.cumsum(rates.to_numpy() * sizes[:, None], axis=0)
    total, early = counts[-1], np.cumsum(sizes)[:-1, None]
    before, after = counts[:-1] / early, (total - counts[:-1]) / (sizes.sum() - early)
    likelihood = xlogy(counts[:-1], before) + xlogy(total - counts[:-1], after)
    cut = int(likelihood.sum(axis=1).argmax())
    at = int(np.abs(before - after)[cut].argmax())
    return rates.columns[at], rates.index[cut], before[cut, at], after[cut, at]
