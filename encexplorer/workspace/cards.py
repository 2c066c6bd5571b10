"""The encodings on trial for each column, called cards.

Trying an encoding leaves the plan alone until it is used. Every card follows its column's facts.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count

from encexplorer.diagnostics.adviser import default_encoding
from encexplorer.pipeline.encoding import (
    Encoding,
    columns_read,
    encoder_of,
    fits_task,
    reads_levels,
    title_of,
)
from encexplorer.reports.phrases import quoted
from encexplorer.sources import Source
from encexplorer.workspace import exploring, previews
from encexplorer.workspace.exploring import NUMBER, READS, facts_of, planned, role_of
from encexplorer.workspace.facts import bare
from encexplorer.workspace.project import Project
from encexplorer.workspace.workspace import Workspace

ADVISED = "learn.advice"  # Under this name it outlives a change of table.
MOST_CARDS, FIRST_CARDS = 4, 3
MOST_ONE_HOT_LEVELS = 31


def cards(space: Workspace, source: Source) -> dict[int, Encoding]:
    """By number. What the plan or the chooser has brought up since the last change comes first."""
    facts, wanted = facts_of(space, source), _wanted(space, source)
    shown = {number: one for number, one in facts.cards if suits(space, source, one)}
    seen = (*facts.wanted, *shown.values()) if shown else ()
    new = [one for one in wanted if one not in seen]
    if not shown:  # A column opens with the cards that were last tried on another.
        liked = _for_categories(space, source, space.settings.favourites)
        room = max((MOST_CARDS if liked else FIRST_CARDS) - len(new), 0)
        new += [one for one in liked or _ideas(space, source) if one not in new][:room]
    offered = dict(zip(count(_first_free(facts.cards)), new, strict=False)) | shown
    in_plan = list(map(bare, planned(space, source)))

    def worth(number: int) -> tuple[bool, bool]:
        one = offered[number]
        return one in in_plan, bool(one.parameters or one.scheme) and one not in wanted

    while len(offered) > MOST_CARDS:
        del offered[min(reversed(offered), key=worth)]
    return {number: facts.applied_to(one) for number, one in offered.items()}


def next_number(space: Workspace, source: Source) -> int:
    return _first_free([*space.project.facts(source).cards, *cards(space, source).items()])


def next_idea(space: Workspace, source: Source) -> Encoding | None:
    """The encoding for one more card, if there is room and an idea."""
    shown = list(map(bare, cards(space, source).values()))
    names = {one.name for one in shown}
    ideas = [one for one in _ideas(space, source) if one not in shown]
    ideas.sort(key=lambda one: one.name in names)
    return ideas[0] if ideas and len(shown) < MOST_CARDS else None


def keeping(
    space: Workspace,
    source: Source,
    shown: Mapping[int, Encoding],
    project: Project | None = None,
    wanted: Iterable[Encoding] | None = None,
) -> Project:
    """The project with these cards. The settings of an encoder that leaves them are shelved."""
    project, held = project or space.project, {n: bare(one) for n, one in shown.items()}
    facts, names = project.facts(source), {one.name for one in held.values()}
    before = (*facts.shelved, *dict(facts.cards).values(), *cards(space, source).values())
    last = {one.name: bare(one) for one in before if one.name not in names}
    return project.with_facts(
        source,
        cards=tuple(held.items()),
        wanted=tuple(_wanted(space, source) if wanted is None else map(bare, wanted)),
        shelved=tuple(one for one in last.values() if one != Encoding(one.name)),
    )


def trying(space: Workspace, source: Source, shown: Mapping[int, Encoding]) -> Project:
    """As `keeping`, and they become the cards that the next column opens with."""
    project = keeping(space, source, shown)
    if role_of(space, source) != "categorical":
        return project
    liked = tuple(bare(one) for one in shown.values() if suits_any_column(one))
    return replace(project, settings=replace(project.settings, favourites=liked))


def advise(space: Workspace, encodings: Sequence[Encoding]) -> None:
    """Put the chooser's answer first among the cards of every categorical column."""
    space.change_view({ADVISED: encodings})


def advised(space: Workspace, source: Source) -> list[Encoding]:
    """The answer comes first. Without it, its rival is no advice."""
    advice = () if why_not_advised(space) else space.view.get(ADVISED, ())
    return _for_categories(space, source, advice)


def why_not_advised(space: Workspace) -> str | None:
    answer, task = next(iter(space.view.get(ADVISED, ())), None), space.dataset.target.task
    if not isinstance(answer, Encoding) or fits_task(answer, task):
        return None
    return (
        f"The chooser's answer, {title_of(answer)}, needs a target with classes. It gets no "
        f"card on Encode, since {quoted(space.setup.target)} in the open table is a number."
    )


def suits(space: Workspace, source: Source, one: object) -> bool:
    if not isinstance(one, Encoding):
        return False
    if not encoder_of(one).history:
        readable = exploring.other_numbers(space, source)
    elif usual := exploring.histories(space, source).get(one.name):
        readable = columns_read(usual)
    else:
        return False
    return (
        fits_task(one, space.dataset.target.task)
        and encoder_of(one).reads in READS[role_of(space, source)]
        and all(name in readable for name in columns_read(one))
    )


def suits_any_column(encoding: Encoding) -> bool:
    own_labels = encoder_of(encoding).requires("mapping") or "mapping" in encoding.parameters
    return reads_levels(encoding) and not own_labels


def _first_free(numbered: Iterable[tuple[int, Encoding]]) -> int:
    return max((number for number, _ in numbered), default=-1) + 1


def _wanted(space: Workspace, source: Source) -> list[Encoding]:
    return list(dict.fromkeys(map(bare, [*advised(space, source), *planned(space, source)])))


def _for_categories(space: Workspace, source: Source, some: Iterable[Encoding]) -> list[Encoding]:
    categorical = role_of(space, source) == "categorical"
    return [one for one in some if categorical and suits(space, source, one)]


def _ideas(space: Workspace, source: Source) -> list[Encoding]:
    role, task = role_of(space, source), space.dataset.target.task
    if role == "date":
        return [Encoding("date_parts"), Encoding("date_parts", cyclic=True)]
    if role == "categorical":
        # Of the labels, so that a merge does not change which cards a column opens with.
        few = len(exploring.level_summary(space, source, {}).keys) <= MOST_ONE_HOT_LEVELS
    elif not (few := space.cached(previews.target_curve, space.dataset, source).has_few_values):
        return [NUMBER]
    names = ["one_hot" if few else "hashing"]
    names += ["ordinal"] if facts_of(space, source).order else []
    usual = [*map(Encoding, names), exploring.on_log_scale(space)]
    histories = list(exploring.histories(space, source).values())
    # A history pays only if it is kept up to date, and a lag says that it will be.
    first = [default_encoding(task), *histories[: 1 if space.setup.lag else 0], *usual, *histories]
    ideas = dict.fromkeys([*filter(None, first), *map(Encoding, ["count", "label", "binary"])])
    return [NUMBER] * (role == "numeric") + [one for one in ideas if suits(space, source, one)]
