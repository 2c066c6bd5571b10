"""The open findings of a project. Every page's verdict comes from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from encexplorer.pipeline.summary import leaky_schemes
from encexplorer.reports.findings import Action, Finding, worst_first
from encexplorer.reports.report import Tone
from encexplorer.sources import Column
from encexplorer.workspace.diagnosing import DiagnosisParts
from encexplorer.workspace.jobs import Job
from encexplorer.workspace.workspace import Workspace

_WORST_FIRST: tuple[Tone, ...] = ("bad", "caution", "info", "good")


@dataclass(frozen=True)
class Findings:
    """`notes` need no action. Until the `awaited` jobs are done, more may be found."""

    open: list[Finding]
    notes: list[Finding]
    awaited: list[Job[Any]]

    @property
    def actions(self) -> set[Action]:
        """The remedies on offer, which a page need not offer a second time."""
        return {finding.remedy.action for finding in self.open if finding.remedy}

    def tone(self, at_best: Tone = "good") -> Tone:
        """Green only if all was checked, and nothing is open."""
        tones: list[Tone] = [at_best, *(finding.severity for finding in self.open)]
        return min([*tones, "info"] if self.awaited else tones, key=_WORST_FIRST.index)


def open_findings(space: Workspace, also: Sequence[Finding] = ()) -> Findings:
    """Worst first. `also` are those of a page's own result, which count unless they repeat one."""
    parts = DiagnosisParts(space, most_telling=True)
    known = list(_of_project(parts))
    subjects = set(map(_subject, known))
    found = [*known, *(one for one in also if _subject(one) not in subjects)]
    found = worst_first(*(_as_decided(space, one) for one in found))
    is_open = [one.severity != "info" or one.kind == "kept_leak" for one in found]
    return Findings(
        [one for one, stays in zip(found, is_open, strict=True) if stays],
        [one for one, stays in zip(found, is_open, strict=True) if not stays],
        [job for job in parts.checks if job.state != "done"],
    )


def finding_key(finding: Finding) -> tuple[str, ...]:
    """An accepted finding opens again if it gets worse, or is about other columns."""
    return finding.kind, finding.severity, *sorted(finding.columns)


def _of_project(parts: DiagnosisParts) -> Iterator[Finding]:
    yield from parts.leaks
    train = parts.space.train
    if (whole := train.reading.file.drawn_from) and not train.whole:
        yield Finding("only_a_sample", "caution", facts={"rows": len(train.frame), "whole": whole})
    if parts.plan.history_time and parts.space.setup.lag is None:
        yield Finding("history_without_lag", "caution")
    measured = parts.diagnosis().findings if parts.profiles else []
    for finding in measured:
        if finding.topic != "leak":
            yield finding
        elif parts.dataset.roles[finding.columns[0]] == "id":  # Nothing can build on it.
            yield replace(finding, severity="info", remedy=None)
    probed = [one.remedy for one in measured if one.kind == "leaking_encoding" and one.remedy]
    told = {source for remedy in probed for source in remedy.sources}
    yield from leaky_schemes(pair for pair in parts.plan.pairs if pair[0] not in told)


def _subject(finding: Finding) -> tuple[object, ...]:
    family = finding.topic if finding.topic in ("leak", "encoding") else finding.kind
    return family, frozenset(finding.columns)


def _as_decided(space: Workspace, finding: Finding) -> Finding:
    """No statistic can clear a leak, so one that the visitor keeps stays in sight."""
    settings, remedy = space.settings, finding.remedy
    is_accepted = finding_key(finding) in settings.accepted
    if finding.topic == "leak" and remedy:
        if is_accepted or remedy.sources[0] in set(map(Column, settings.kept_leaks)):
            facts = {"title": finding.facts["title"]}
            return replace(finding, kind="kept_leak", severity="info", facts=facts)
    elif remedy and remedy.action == "order_by_time" and space.setup.time:
        return replace(finding, severity="info", remedy=None)
    return replace(finding, severity="info") if is_accepted else finding
