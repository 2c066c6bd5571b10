"""All that a visitor has decided, as one value. An edit gives a new one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from encexplorer.core.caching import cached_property
from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.samples import SAMPLES
from encexplorer.pipeline.encoding import encoder_of, reads_levels, settings_of
from encexplorer.pipeline.plan import Encodings, Plan
from encexplorer.pipeline.setup import Setup
from encexplorer.sources import Bins, Column, Source
from encexplorer.workspace.facts import NO_FACTS, OF_THE_COLUMN, ColumnFacts, unset
from encexplorer.workspace.settings import Settings
from encexplorer.workspace.tables import Reading, TableFile, sample_file

UNUSED_ROLES = ("id", "ignored")


@dataclass(frozen=True)
class Project:
    """`plan` holds only which encoders were chosen, and `columns` what was said about each column.

    A choice outlives a change of role or task, and returns with it. `Workspace.plan` is the plan in
    force, which is made from the two. The methods name a source as that plan does.
    """

    train: Reading
    setup: Setup
    test: Reading | None = None
    plan: Plan = field(default_factory=Plan)
    settings: Settings = field(default_factory=Settings)
    columns: frozenset[tuple[Source, ColumnFacts]] = frozenset()

    @classmethod
    def of_sample(cls, name: str) -> "Project":
        file = sample_file(name)
        one = SAMPLES[name]
        setup = Setup(one.target, one.task, one.positive, one.roles, one.group, one.time)
        return cls(Reading(file), setup)

    @property
    def files(self) -> list[TableFile]:
        return [reading.file for reading in (self.train, self.test) if reading]

    @property
    def uploads(self) -> list[TableFile]:
        """The files that only this visitor has."""
        return [file for file in self.files if not file.public]

    def with_setup(self, **changes: Any) -> "Project":
        return replace(self, setup=self.setup.changed(**changes))

    def after_new_roles(self, old: Mapping[str, str], new: Mapping[str, str]) -> "Project":
        """Without the steps that read a column as what it no longer is. A drop stays."""
        changed = {name for name, role in new.items() if role not in (old.get(name), *UNUSED_ROLES)}

        def suits(source: Source, encodings: Encodings, column: str) -> bool:
            read_as_labels = Column(column) in source.level_parts and any(
                map(reads_levels, encodings)
            )
            if new[column] == "categorical":
                return read_as_labels
            return not read_as_labels and old.get(column) not in ("numeric", "date")

        steps = (
            (source, own)
            for source, own in self.plan.steps
            if not own or all(suits(source, own, name) for name in changed & {*source.columns})
        )
        return replace(self, plan=Plan(tuple(steps)))

    # The plan and the facts

    def facts(self, source: Source) -> ColumnFacts:
        """Where a column's encodings differ in one, as a restored plan's may, the first counts."""
        own: dict[str, Any] = {}
        for encoding in reversed(self.chosen.get(source, ())):
            own |= {k: value for k, value in encoding.parameters.items() if k in OF_THE_COLUMN}
        return replace(self._held(source), **own) if own else self._held(source)

    @cached_property
    def chosen(self) -> Plan:
        """`plan`, with each column's own bins where it refers to them."""
        own: dict[Source, Source] = {_own_bins(n): of.bins for n, of in self.columns if of.bins}
        return _replaced(self.plan, lambda part: own.get(part, part)) if own else self.plan

    @property
    def dropped_leaks(self) -> list[Source]:
        """The derived sources that the visitor has dropped, as they give the target away."""
        return sorted((one for one, of in self.columns if of.dropped_by == "user"), key=repr)

    def chosen_with(self, old: Bins, new: Bins) -> Plan:
        """`chosen`, with other bins wherever it has `old`."""
        return _replaced(self.chosen, lambda part: new if part == old else part)

    def plan_in_force(self, dataset: Dataset) -> Plan:
        """What was chosen, as far as it suits the setup, with defaults for the rest."""
        chosen, task = on_time(self.chosen, history_time(dataset)), dataset.target.task
        return self.informed(chosen.for_table(available(dataset), dataset.categorical, task))

    def informed(self, plan: Plan) -> Plan:
        """Any plan, with what was said about its columns."""
        steps = ((s, tuple(map(self._held(s).applied_to, own))) for s, own in plan.steps)
        return Plan(tuple((source, tuple(dict.fromkeys(own))) for source, own in steps))

    def with_facts(self, source: Source, **changes: Any) -> "Project":
        """For any fact but `bins`."""
        name, plan = self._name(source), self.plan
        if plan.get(name):
            plan = plan.with_step(name, [unset(one, *changes) for one in plan[name]])
        facts = replace(self._held(source), **changes)
        return replace(self, plan=plan)._holding({name: facts})

    def with_bins(self, number: Source, bins: Bins, instead_of: Bins | None = None) -> "Project":
        """They follow the number's own bins into every step, and take the place of `instead_of`."""
        reference = _own_bins(number)

        def named(part: Source) -> Source:
            return reference if part in (instead_of, bins) else part

        columns = {_with_parts(source, named): facts for source, facts in self._facts.items()}
        columns[number] = replace(columns.get(number, NO_FACTS), bins=bins)
        return replace(self, plan=_replaced(self.plan, named), columns=frozenset())._holding(
            columns
        )

    def with_plan(self, chosen: Plan) -> "Project":
        """What the plan says about a column becomes a fact. Where it is silent, the facts stay."""
        project = self
        for step in chosen:
            if not isinstance(step, Bins) or project._held(step.source).bins:
                continue
            if isinstance(step.edges, tuple) or step.special:  # Others were only asked for.
                project = project.with_bins(step.source, step)
        steps, columns = {}, {}
        for source, own in chosen.steps:
            name, facts = project._name(source), project._held(source)
            if any(one.parameters for one in own):
                facts = columns[name] = facts.learned_from(own)
                own = tuple(dict.fromkeys(map(facts.taken_from, own)))
            steps[name] = own
        return replace(project, plan=Plan(tuple(steps.items())))._holding(columns)

    @cached_property
    def _facts(self) -> dict[Source, ColumnFacts]:
        return dict(self.columns)

    def _held(self, source: Source) -> ColumnFacts:
        return self._facts.get(self._name(source), NO_FACTS)

    def _name(self, source: Source) -> Source:
        """As `plan` and `columns` name it, which an edit of its bins does not change."""

        def named(part: Source) -> Source:
            if isinstance(part, Bins) and part == self._facts.get(part.source, NO_FACTS).bins:
                return _own_bins(part.source)
            return part

        return _with_parts(source, named)

    def _holding(self, facts: Mapping[Source, ColumnFacts]) -> "Project":
        said = ((name, own) for name, own in (self._facts | dict(facts)).items() if own != NO_FACTS)
        return replace(self, columns=frozenset(said))


def available(dataset: Dataset) -> list[str]:
    """The columns that a plan may read."""
    return [name for name, role in dataset.roles.items() if role not in UNUSED_ROLES]


def history_time(dataset: Dataset) -> str | None:
    """The time column, if it holds dates. No other may be a history's, or folds would leak."""
    name, timeline = dataset.setup.time, dataset.observations.timeline
    holds_dates = timeline and timeline.clock.holds.endswith("dates")
    return name if holds_dates and name in available(dataset) else None


def on_time(plan: Plan, time: str | None) -> Plan:
    """Without the histories that run on another column."""
    for source, own in plan.steps:
        kept = [one for one in own if not encoder_of(one).history or settings_of(one)["at"] == time]
        if len(kept) < len(own):
            plan = plan.with_step(source, kept) if kept else plan.without_step(source)
    return plan


def _own_bins(number: Source) -> Bins:
    """Stands for the bins in a number's facts. Nobody wants these, which are one range."""
    return Bins(number, max_bins=1, min_share=1)


def _with_parts(step: Source, change: Callable[[Source], Source]) -> Source:
    return step.map_parts(change) if step.is_cross else change(step)


def _replaced(plan: Plan, change: Callable[[Source], Source]) -> Plan:
    return Plan(tuple({_with_parts(step, change): own for step, own in plan.steps}.items()))
