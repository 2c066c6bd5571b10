"""The findings about a table's columns, and about the plan that encodes them."""

from collections.abc import Iterator, Mapping

from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.information import BANDS
from encexplorer.diagnostics.leakage import Leak, leak_findings
from encexplorer.diagnostics.probes import Pair, Probe
from encexplorer.diagnostics.profile import Profile
from encexplorer.pipeline.encoding import title_of
from encexplorer.reports.findings import Finding, Remedy
from encexplorer.sources import Column, Source

DOMINANT = 0.99


def column_findings(
    dataset: Dataset, profiles: Mapping[str, Profile], derived: Mapping[Source, Leak]
) -> Iterator[Finding]:
    """`derived` holds the leak checks of the plan's steps that are more than a column."""
    leaks = {name: p.leak for name, p in profiles.items() if p.leak and p.leak.verdict != "ok"}
    strongest = sorted(leaks, key=lambda name: -leaks[name].power)
    yield from leak_findings({**{Column(name): leaks[name] for name in strongest}, **derived})
    features = {name: each for name, each in profiles.items() if each.is_feature}
    sound = {name: each for name, each in features.items() if name not in leaks}
    yield from _strength_findings(sound, dataset.target.task)
    yield from _special_findings(features)
    yield from _shape_findings(profiles, features)


def _strength_findings(features: Mapping[str, Profile], task: str) -> Iterator[Finding]:
    ivs = {name: p.iv for name, p in features.items() if p.iv}
    strongest = sorted(ivs, key=lambda name: -ivs[name].real)
    high = tuple(name for name in strongest if ivs[name].strength == "suspicious")
    if high and task == "binary":  # The rule of thumb is a scorecard's.
        yield Finding("unusually_strong", "info", high, {"iv": ivs[high[0]].net})
    inflated = tuple(
        name
        for name, iv in sorted(ivs.items(), key=lambda item: item[1].real - item[1].textbook)
        if iv.textbook >= BANDS[iv.measure]["medium"] and iv.noise >= iv.textbook / 2
        if not features[name].id_like
    )
    if inflated:
        top = ivs[inflated[0]]
        yield Finding("inflated", "info", inflated, top.fields(top.measure))


def _special_findings(features: Mapping[str, Profile]) -> Iterator[Finding]:
    """One finding for the columns that share their codes."""
    holders: dict[tuple[tuple[float, ...], bool], list[str]] = {}
    for name, profile in features.items():
        if codes := profile.likely_special:
            holders.setdefault((codes, codes == profile.special), []).append(name)
    for (codes, binned), columns in holders.items():
        facts = {"codes": codes, "binned": binned}
        remedy = Remedy.on_columns("bin_special", columns, codes)
        yield Finding("special_codes", "caution", tuple(columns), facts, remedy)


def _shape_findings(
    profiles: Mapping[str, Profile], features: Mapping[str, Profile]
) -> Iterator[Finding]:
    if spelled := tuple(name for name, p in features.items() if p.lookalikes):
        facts = {"example": features[spelled[0]].lookalikes[0]}
        remedy = Remedy.on_columns("merge_lookalikes", spelled)
        yield Finding("lookalikes", "caution", spelled, facts, remedy)
    if ids := tuple(name for name, p in profiles.items() if p.id_like):
        yield Finding("id_like", "info", ids, remedy=Remedy.on_columns("drop", ids))
    if copies := tuple(name for name, p in features.items() if p.duplicate_of in features):
        original = {"original": features[copies[0]].duplicate_of}
        yield Finding("duplicate", "info", copies, original, Remedy.on_columns("drop", copies))
    if flat := tuple(name for name, p in features.items() if p.dominant_share >= DOMINANT):
        yield Finding("near_constant", "info", flat, {"share": DOMINANT})


def encoding_findings(probes: Mapping[Pair, Probe]) -> Iterator[Finding]:
    """``probes`` are those of the plan's own encodings."""
    leaking = {pair: probe.auc for pair, probe in probes.items() if probe.leaks}
    for encoding in dict.fromkeys(encoding for _, encoding in leaking):
        own = {source: score for (source, one), score in leaking.items() if one == encoding}
        columns = tuple(dict.fromkeys(name for source in own for name in source.columns))
        facts = {
            "encoding": title_of(encoding),
            "titles": [source.title for source in own],
            "auc": max(own.values()),
        }
        remedy = Remedy("use_scheme", tuple(own), "kfold")
        yield Finding("leaking_encoding", "bad", columns, facts, remedy)
