"""Plans: which encodings each source gets. Every spelling of a plan is parsed here."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from encexplorer.core.caching import cached_property
from encexplorer.errors import EncexplorerError, not_found
from encexplorer.pipeline.encoding import (
    Encoding,
    columns_read,
    encoder_of,
    fits_task,
    read_encoding,
    reads_levels,
    settings_of,
    title_of,
    with_parameters,
    write_encoding,
)
from encexplorer.pipeline.frames import column_name
from encexplorer.sources import Column, Source, as_source, read_source, replaced_columns

DROP = "drop"
AUTO = "auto"  # in place of a plan: search for one
DEFAULT_ENCODER = "target"
CLEANING = ("merge", "normalize", "min_count")

Encodings: TypeAlias = tuple[Encoding, ...]


@dataclass(frozen=True)
class Plan(Mapping[Source, Encodings]):
    """A column with no encodings is left out of the output. An edit returns a new plan.

    Wherever a method takes a source or a choice, any spelling of it will do.
    """

    steps: tuple[tuple[Source, Encodings], ...] = ()

    @classmethod
    def of(cls, steps: Mapping[Any, Any]) -> "Plan":
        """From a dict, without a table to check its names against."""
        return cls(tuple((as_source(key), as_encodings(choice)) for key, choice in steps.items()))

    @cached_property
    def _by_source(self) -> dict[Source, Encodings]:
        return dict(self.steps)

    def __getitem__(self, source: Any) -> Encodings:
        return self._by_source[as_source(source)]

    def __iter__(self) -> Iterator[Source]:
        return iter(self._by_source)

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def pairs(self) -> list[tuple[Source, Encoding]]:
        return [(source, encoding) for source, encodings in self.steps for encoding in encodings]

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The columns that its encodings read."""
        read = (name for pair in self.pairs for name in (*pair[0].columns, *columns_read(pair[1])))
        return tuple(dict.fromkeys(read))

    @property
    def dropped(self) -> tuple[str, ...]:
        """The columns that are left out, and that nothing reads."""
        read = set(self.columns)
        left_out = (source for source, encodings in self.steps if not encodings)
        return tuple(s.name for s in left_out if s.is_raw and s.name not in read)

    @property
    def uses_target(self) -> bool:
        return any(encoder_of(one).supervised or source.uses_target for source, one in self.pairs)

    @property
    def history_time(self) -> str | None:
        """The column that says when each row happened, if any encoding is of a history."""
        return history_time_of(self)

    def with_step(self, source: Any, choice: Any) -> "Plan":
        """Give a source these encodings, exactly as they are spelled."""
        source, encodings = as_source(source), as_encodings(choice)
        if not encodings and not source.is_raw:
            return self.without_step(source)
        return Plan(tuple((self._by_source | {source: encodings}).items()))

    def without_step(self, source: Any) -> "Plan":
        source = as_source(source)
        return Plan(tuple(step for step in self.steps if step[0] != source))

    def without(self, *columns: str) -> "Plan":
        """Drop columns, with everything that reads them."""
        gone = set(columns)
        kept = self._reading_only(lambda name: name not in gone)
        steps = {s: kept.get(s, ()) for s in self if s in kept or s.is_raw}
        return Plan(tuple((steps | dict.fromkeys(map(Column, columns), ())).items()))

    def without_histories(self) -> "Plan":
        """A source that has nothing else gets the default encoder, and keeps its cleaning."""
        steps = {}
        for source, encodings in self.steps:
            kept = tuple(one for one in encodings if not encoder_of(one).history)
            default = (_cleaned(_DEFAULT, self.cleaning(source)),)
            steps[source] = default if encodings and not kept else kept
        return Plan(tuple(steps.items()))

    def using(self, choice: Any, among: Collection[str] | None = None) -> "Plan":
        """One choice for every encoded column, or those `among`. Drops and cleaning stay."""
        encodings = as_encodings(choice)
        chosen = [
            source.name
            for source, own in self.steps
            if source.is_raw
            and any(map(reads_levels, own))
            and (among is None or source.name in among)
        ]
        if not encodings:
            return self.without(*chosen)
        new = {
            Column(name): tuple(dict.fromkeys(_cleaned(e, self.cleaning(name)) for e in encodings))
            for name in chosen
        }
        return Plan(tuple((self._by_source | new).items()))

    def cleaning(self, source: Any) -> dict[str, Any]:
        """The ``merge``, ``normalize`` and ``min_count`` that are set. Crosses follow them too."""
        own = (one.parameters for one in self.get(as_source(source), ()))
        return next(filter(None, ({k: p[k] for k in CLEANING if k in p} for p in own)), {})

    def with_cleaning(self, source: Any, **cleaning: Any) -> "Plan":
        """Set any of ``merge``, ``normalize`` and ``min_count`` in all of a source's encodings."""
        changed = (with_parameters(e, **cleaning) if reads_levels(e) else e for e in self[source])
        return self.with_step(source, tuple(changed))

    def for_table(
        self, available: Sequence[str], categorical: Sequence[str], task: str | None = None
    ) -> "Plan":
        """Without what reads an absent column or needs another task, and with no gaps.

        A categorical column that no step replaces gets the default encoder.
        """
        steps = self._reading_only(set(available).__contains__)
        for source, encodings in steps.items():
            if task and not all(fits_task(one, task) for one in encodings):
                usable = tuple(one for one in encodings if fits_task(one, task))
                steps[source] = usable or (_cleaned(_DEFAULT, self.cleaning(source)),)
        replaced = replaced_columns(steps)
        steps |= {Column(name): (_DEFAULT,) for name in categorical if name not in replaced}
        places = {name: at for at, name in enumerate(available)}
        return Plan(tuple(sorted(steps.items(), key=lambda step: step[0].position(places))))

    def _reading_only(self, allowed: Callable[[str], bool]) -> dict[Source, Encodings]:
        steps = {}
        for source, encodings in self.steps:
            if all(map(allowed, source.columns)):
                kept = tuple(one for one in encodings if all(map(allowed, columns_read(one))))
                if kept or not encodings:
                    steps[source] = kept
                elif source.is_raw:
                    steps[source] = (_cleaned(_DEFAULT, self.cleaning(source)),)
        return steps

    def spelled(self) -> dict[Any, Any]:
        """As a dict that ``TableEncoder`` takes."""
        return {
            source.spelled(): list(encodings) if len(encodings) > 1 else (*encodings, DROP)[0]
            for source, encodings in self.steps
        }

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {"source": source.document(), "encodings": list(map(write_encoding, encodings))}
            for source, encodings in self.steps
        ]

    @classmethod
    def from_json(cls, data: Sequence[Mapping[str, Any]]) -> "Plan":
        """Raises ValueError, KeyError or TypeError for damaged data."""
        steps = {read_source(s["source"]): tuple(map(read_encoding, s["encodings"])) for s in data}
        return cls(tuple(steps.items()))


_DEFAULT = Encoding(DEFAULT_ENCODER)


def parse_plan(
    spelling: Any, available: Sequence[str], categorical: Sequence[str], complete: bool = False
) -> Plan:
    """From a choice for every categorical column, or a dict from sources to choices.

    With ``complete``, the categorical columns that a dict leaves out get the default encoder.
    """
    if not isinstance(spelling, Mapping):
        encodings = as_encodings(spelling)
        times = _time_columns(encodings)  # Dates may be text, which looks categorical.
        spelling = {name: encodings for name in categorical if name not in times}
    steps: dict[Source, Encodings] = {}
    for key, choice in spelling.items():
        source = as_source(key, lambda name: column_name(name, available))
        if source in steps:
            raise EncexplorerError(f"The plan must name each column of {key!r} exactly once.")
        steps[source] = as_encodings(choice)
        for name in (name for one in steps[source] for name in columns_read(one)):
            if name not in available:
                raise not_found("column", name, available)
    steps = {source: own for source, own in steps.items() if own or source.is_raw}
    return Plan(tuple(steps.items())).for_table(available, categorical if complete else ())


def as_encodings(choice: Any) -> Encodings:
    """From a name such as ``"m_estimate(m=10)"``, an ``Encoding``, a list of those, or "drop"."""
    if isinstance(choice, Encoding):
        return (choice,)
    if isinstance(choice, str):
        return () if choice == DROP else (Encoding(choice),)
    if isinstance(choice, tuple) or (isinstance(choice, list) and choice):
        return tuple(dict.fromkeys(one for item in choice for one in as_encodings(item)))
    raise EncexplorerError(
        "A plan is an encoder's name, an Encoding, a list of those, or a dict from columns to "
        f"any of those or 'drop'. {choice!r:.80} is none of them."
    )


def describe_choice(choice: Any) -> str:
    return " + ".join(map(title_of, as_encodings(choice or DROP))) or "Dropped"


def describe_plan(plan: Any) -> str:
    """One line, such as ``Target encoding for 11 columns; One-hot for origin; 2 crosses``."""
    if not isinstance(plan, Mapping):
        return f"{describe_choice(plan)} for every categorical column"
    titles_of: dict[str, list[str]] = {}
    crosses = derived = 0
    dropped = []
    for source, encodings in Plan.of(plan).steps:
        if source.is_raw and not encodings:
            dropped.append(source.title)
        elif source.is_raw:
            titles_of.setdefault(describe_choice(encodings), []).append(source.title)
        crosses += source.is_cross
        derived += not (source.is_raw or source.is_cross)
    parts = [
        f"{choice} for {_one_or_many(titles)}"
        for choice, titles in sorted(titles_of.items(), key=lambda item: -len(item[1]))
    ]
    parts += [f"{crosses} cross{'es' * (crosses > 1)}"] * bool(crosses)
    parts += [f"{derived} derived column{'s' * (derived > 1)}"] * bool(derived)
    parts += [f"{_one_or_many(dropped)} dropped"] * bool(dropped)
    return "; ".join(parts) or "No categorical columns"


def history_time_of(spelling: Any) -> str | None:
    """For any spelling of a plan, before there is a table to parse it with."""
    if isinstance(spelling, str) and spelling == AUTO:
        return None
    choices = spelling.values() if isinstance(spelling, Mapping) else [spelling]
    return next(iter(_time_columns(one for c in choices for one in as_encodings(c))), None)


def _time_columns(encodings: Iterable[Encoding]) -> list[str]:
    return [name for one in encodings if encoder_of(one).history for name in columns_read(one)]


def _one_or_many(titles: list[str]) -> str:
    return titles[0] if len(titles) == 1 else f"{len(titles):,} columns"


def _cleaned(encoding: Encoding, cleaning: Mapping[str, Any]) -> Encoding:
    """With a column's cleaning, wherever the encoding does not set its own."""
    unset = {key: value for key, value in cleaning.items() if key not in encoding.parameters}
    wanted = unset and unset.keys() <= settings_of(encoding).keys()
    return with_parameters(encoding, **unset) if wanted else encoding
