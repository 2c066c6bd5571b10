"""Edits of a column's cards. Each names its card by number."""

from dataclasses import dataclass
from typing import Any, Literal

from encexplorer.core.levels import Key
from encexplorer.core.text import key_text
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.encoding import Encoding, encoder_of, specs_of, with_parameters
from encexplorer.sources import Source
from encexplorer.workspace import cards, exploring, levels
from encexplorer.workspace.edits.plan import encoded, replanned
from encexplorer.workspace.exploring import present
from encexplorer.workspace.facts import bare
from encexplorer.workspace.project import Project
from encexplorer.workspace.workspace import Edit, Workspace


@dataclass(frozen=True)
class AddCard(Edit):
    source: Source

    @property
    def label(self) -> str:
        return f"Try another encoding of {self.source.title}"

    def applied_to(self, space: Workspace) -> Project:
        source = present(space, self.source)
        if (idea := cards.next_idea(space, source)) is None:
            raise EncexplorerError(f"{source.title!r} has no room for another card. Close one.")
        shown = cards.cards(space, source)
        return cards.trying(space, source, shown | {cards.next_number(space, source): idea})


@dataclass(frozen=True)
class _OfCard(Edit):
    source: Source
    card: int

    @property
    def label(self) -> str:
        return f"Change a card of {self.source.title}"

    def applied_to(self, space: Workspace) -> Project:
        source = present(space, self.source)
        shown = cards.cards(space, source)
        if self.card not in shown:
            raise EncexplorerError(f"That card of {source.title!r} has been closed.")
        return self._applied(space, source, shown)

    def _applied(self, space: Workspace, source: Source, shown: dict[int, Encoding]) -> Project:
        changed = self._changed(space, source, shown[self.card])
        if not cards.suits(space, source, changed):
            raise EncexplorerError(f"That encoding does not suit {source.title!r}.")
        return cards.trying(space, source, shown | {self.card: changed})

    def _changed(self, space: Workspace, source: Source, encoding: Encoding) -> Encoding:
        raise NotImplementedError


@dataclass(frozen=True)
class CloseCard(_OfCard):
    @property
    def label(self) -> str:
        return f"Close a card of {self.source.title}"

    def _applied(self, space: Workspace, source: Source, shown: dict[int, Encoding]) -> Project:
        if len(shown) == 1:
            raise EncexplorerError(f"That is the last card of {source.title!r}.")
        return cards.trying(space, source, {n: one for n, one in shown.items() if n != self.card})


@dataclass(frozen=True)
class ChangeEncoder(_OfCard):
    """The encoder comes with the settings that it last had on this column."""

    encoder: str

    def _changed(self, space: Workspace, source: Source, encoding: Encoding) -> Encoding:
        for known in (encoding, *space.project.facts(source).shelved):
            if known.name == self.encoder and cards.suits(space, source, known):
                return known
        if history := exploring.histories(space, source).get(self.encoder):
            return history
        specs, others = specs_of(Encoding(self.encoder)), exploring.other_numbers(space, source)
        columns = {name: others[0] for name in specs if specs[name].kind == "column" and others}
        encoding = Encoding(self.encoder, None, **columns)
        if encoder_of(encoding).requires("mapping"):
            return with_parameters(encoding, mapping=levels.starting_groups(space, source))
        return encoding


@dataclass(frozen=True)
class TuneCard(_OfCard):
    """One parameter, or the scheme, of the encoder that the card showed."""

    encoder: str
    parameter: str
    value: Any

    def _changed(self, space: Workspace, source: Source, encoding: Encoding) -> Encoding:
        if encoding.name != self.encoder:
            raise EncexplorerError(f"That card of {source.title!r} now has another encoder.")
        return with_parameters(encoding, **{self.parameter: self.value})


@dataclass(frozen=True)
class SetNumber(_OfCard):
    """One level's entry in the card's mapping. None takes it out."""

    level: Key
    number: float | None

    def _changed(self, space: Workspace, source: Source, encoding: Encoding) -> Encoding:
        if "mapping" not in specs_of(encoding):
            raise EncexplorerError(f"That card of {source.title!r} now has another encoder.")
        groups = levels.groups_of(space, source)
        if self.level not in groups.labels:
            raise EncexplorerError(f"{source.title!r} has no level {key_text(self.level)!r} now.")
        # Each label has its own entry, which it keeps if its group is split.
        numbers = levels.mapping_of(space, source, encoding)
        numbers = {k: n for k, n in numbers.items() if groups.level_of(k) != self.level}
        if self.number is not None:
            numbers |= dict.fromkeys(groups.labels[self.level], self.number)
        if not numbers and encoder_of(encoding).requires("mapping"):
            raise EncexplorerError("At least one level needs a number.")
        return with_parameters(encoding, mapping=numbers or None)


@dataclass(frozen=True)
class UseCard(_OfCard):
    """As the card is now, so a setting that was typed just before counts."""

    how: Literal["alone", "beside", "for all"] = "alone"

    @property
    def label(self) -> str:
        return "Use for all" if self.how == "for all" else f"Encode {self.source.title}"

    def _applied(self, space: Workspace, source: Source, shown: dict[int, Encoding]) -> Project:
        encoding, plan = shown[self.card], space.plan
        if self.how == "for all":
            if not cards.suits_any_column(encoding):
                raise EncexplorerError(f"That encoding suits only {source.title!r}.")
            plan = encoded(space, exploring.encoded_columns(space), [bare(encoding)])
        beside = exploring.planned(space, source) if self.how == "beside" else ()
        plan = plan.with_step(source, [*beside, encoding])
        wanted = [*cards.advised(space, source), *plan[source]]
        return replanned(space, plan, cards.keeping(space, source, shown, wanted=wanted))
