"""What needs attention, as values. Code reads their fields, and only people read their words."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from encexplorer.reports.wording import KINDS
from encexplorer.sources import Column, Source

Severity = Literal["bad", "caution", "info"]
Action = Literal[
    "drop",  # take the sources out of the plan
    "keep",  # let the search build on them after all
    "merge_lookalikes",  # ignore case and spacing in their labels
    "bin_special",  # give the codes in `value` bins of their own
    "use_scheme",  # encode them under the scheme in `value`
    "order_by_time",  # make the source the time column
    "refresh",  # learn the values again from newer rows
    "update",  # add the newest rows to the history
]

#: The severity of each verdict on drift, other than "none".
OF_DRIFT: dict[str, Severity] = {"severe": "bad", "moderate": "caution"}


@dataclass(frozen=True)
class Remedy:
    """The edit that resolves a finding."""

    action: Action
    sources: tuple[Source, ...] = ()
    value: Any = None

    @classmethod
    def on_columns(cls, action: Action, names: Iterable[str], value: Any = None) -> "Remedy":
        return cls(action, tuple(map(Column, names)), value)

    def to_json(self) -> dict[str, object]:
        titles = [source.title for source in self.sources]
        return {"action": self.action, "on": titles, "value": self.value}


@dataclass(frozen=True)
class Finding:
    """One thing that needs attention. ``str`` gives it in words.

    Attributes
    ----------
    kind : str
        What was found, such as ``"leak"`` or ``"share_drift"``.
    severity : {"bad", "caution", "info"}
    columns : tuple of str
        The columns of the raw table that it is about, the worst first.
    facts : dict
        What was measured, as plain data. Each kind has its own.
    remedy : Remedy or None
        The edit that resolves it, if there is one.
    """

    kind: str
    severity: Severity
    columns: tuple[str, ...] = ()
    facts: Mapping[str, Any] = field(default_factory=dict, hash=False)
    remedy: Remedy | None = None

    @property
    def topic(self) -> str:
        """The family of its kind."""
        return KINDS[self.kind].topic

    @property
    def headline(self) -> str:
        return self._words()[0]

    @property
    def detail(self) -> str:
        return self._words()[1]

    def _words(self) -> tuple[str, str]:
        return KINDS[self.kind].words(self.columns, **self.facts)

    def __str__(self) -> str:
        return " ".join(self._words())

    def __repr__(self) -> str:
        return f"<{self.severity}: {self}>"

    def to_json(self) -> dict[str, object]:
        return {
            "severity": self.severity,
            "topic": self.topic,
            "columns": list(self.columns),
            "text": str(self),
            "kind": self.kind,
            "facts": dict(self.facts),
            "remedy": self.remedy and self.remedy.to_json(),
        }


def worst_first(*findings: Finding) -> list[Finding]:
    return sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity))
