"""How the test side of a split differs from the training side, beyond what chance gives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.counted import row_codes
from encexplorer.core.levels import Levels
from encexplorer.core.observations import Observations
from encexplorer.core.target import Target
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.column_drift import ColumnDrift, drift, false_alarms, is_excess
from encexplorer.diagnostics.null_distribution import Outcome
from encexplorer.diagnostics.periods import Periods
from encexplorer.diagnostics.rates import TargetDrift, moved_rates, target_drift, target_values
from encexplorer.diagnostics.splits import TrainTest, of_own_rows
from encexplorer.diagnostics.views import column_levels, strength, target_classes
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.distributions import Distribution
from encexplorer.pipeline.encoding import Encoding
from encexplorer.pipeline.features import fit_source
from encexplorer.pipeline.plan import Plan
from encexplorer.pipeline.watched import computed_features
from encexplorer.sources import Source
from encexplorer.tasks import INLINE, Runner

_BASELINE_SHARE = 0.2


@dataclass(frozen=True)
class SharedRows:
    """Test rows whose features all equal those of a training row."""

    count: int
    share: float
    expected: float
    beyond_chance: bool


@dataclass(frozen=True, eq=False)
class Drift:
    split: TrainTest
    columns: dict[str, ColumnDrift]  # the table's, and then the computed features
    target: TargetDrift | None
    shared: SharedRows
    computed: Mapping[str, Source]


def measure_drift(split: TrainTest, runner: Runner = INLINE, steps: Iterable[Source] = ()) -> Drift:
    """``steps`` are those of a plan, whose differences, ratios and crosses are watched too."""
    target, shared, computed = runner.one(
        "measuring drift", lambda: (_target(split), shared_rows(split), _computed(split, steps))
    )
    names = [*split.columns, *computed]
    alarms = false_alarms(len(names))

    def column(name: str) -> ColumnDrift:
        values = computed[name][1] if name in computed else split.values(name)
        found = drift_across(split, values, alarms)
        if target is None or split.labelled is None:
            return found
        rows, truth = split.labelled
        both = _count_sides(values.take(rows), split.sides.take(rows), split.train_groups, truth)
        return replace(found, rates=moved_rates(*both, target, alarms))

    columns = runner.each("measuring drift", column, names)
    return Drift(split, columns, target, shared, {n: own[0] for n, own in computed.items()})


def drift_across(
    split: TrainTest, values: Levels | Floats, alarms: float | None = None
) -> ColumnDrift:
    """The drift of anything that has a value for each row of both sides."""
    sides = split.sides
    reference, new = _count_sides(values, sides, split.train_groups)
    if sides.independent or split.train_groups is not None:
        return drift(reference, new, alarms, sides.seed)
    if isinstance(values, Levels):
        codes = values.codes
        reference = replace(reference, rare_share=_expected_unseen(codes, sides))
    else:
        assert reference.intervals is not None
        codes = reference.intervals.codes(values)
    return drift(reference, new, alarms, sides.seed, (codes, sides))


def _observe_sides(
    sides: Outcome, train_groups: Ints | None, target: Target | None
) -> tuple[Observations, Observations]:
    both = Observations(len(sides.classes), target, sides.weights, sides.groups)
    before, after = (both.take(np.flatnonzero(sides.classes == side)) for side in (0, 1))
    return before if train_groups is None else replace(before, groups=train_groups), after


def _count_sides(
    values: Levels | Floats, sides: Outcome, train_groups: Ints | None, target: Target | None = None
) -> tuple[Distribution, Distribution]:
    train, test = (np.flatnonzero(sides.classes == side) for side in (0, 1))
    before, after = _observe_sides(sides, train_groups, target)
    if isinstance(values, Levels):
        reference = Distribution.of_levels(values.take(train), before, counted=sides.counted)
    else:
        reference = Distribution.of_numbers(values[train], before, sides.counted)
    return reference, reference.count(values.take(test), after, sides.counted)


def _expected_unseen(codes: Ints, sides: Outcome) -> float:
    """The share of test rows whose level training can be expected to lack.

    It is higher for those that come from new groups.
    """
    train = np.flatnonzero(sides.classes == 0)
    own = sides.take(train)
    if not own.totals.any():
        return 1.0
    levels = Levels(codes[train], np.empty(codes.max() + 1, dtype=object))

    def rare_share(groups: Ints | None) -> float:
        observations = Observations(len(train), None, own.weights, groups)
        return Distribution.of_levels(levels, observations, counted=own.counted).rare_share

    if own.groups is None or sides.groups is None:
        return rare_share(None)
    known = np.isin(sides.groups[len(train) :], own.groups).mean()
    return float(known * rare_share(None) + (1 - known) * rare_share(own.groups))


def _target(split: TrainTest) -> TargetDrift | None:
    if split.labelled is None:
        return None
    rows, target = split.labelled
    values, sides = target_values(target), split.sides.take(rows)
    if not sides.totals.all():
        return None
    if target.is_rate:
        before, after = _observe_sides(sides, split.train_groups, target)
        reference = Distribution.of_rates(before)
        new = reference.count(after.known_target.values, after)
        return target_drift(target.task, (), reference, new, drift(reference, new).psi)
    reference, new = _count_sides(values, sides, split.train_groups, target)
    if not target.classes:  # Counted again, even its small bins have their sums.
        train = np.arange(len(split.train_rows))
        own = Observations(len(train), target.take(train), sides.take(train).weights)
        reference = reference.count(target.values[train], own)
    psi = drift_across(replace(split, sides=sides), values).psi
    return target_drift(target.task, target.classes, reference, new, psi)


def _computed(
    split: TrainTest, steps: Iterable[Source]
) -> dict[str, tuple[Source, Levels | Floats]]:
    found, dataset = {}, split.dataset
    for step in steps:
        if split.by in step.columns and step.level_parts != (step,):
            continue  # A cross with the column that made the split differs by construction.
        try:
            train, _ = split.tables(dataset.levels, step.columns)
            known = dataset.observations.take(split.train_rows)
            fitted = fit_source(step, Encoding("label"), train, known, Plan())
            for source, form in computed_features(fitted):
                found[source.title] = source, split.computed(source, form == "numbers")
        except EncexplorerError:  # Whatever fits the plan says why it cannot be computed.
            continue
    return {title: own for title, own in found.items() if title not in dataset.roles}


def column_by_period(dataset: Dataset, name: str, periods: Periods) -> pd.DataFrame:
    """Strength within each period, and PSI against the earliest fifth of the rows."""
    levels, outcome = column_levels(dataset, name), target_classes(dataset).outcome
    first_compared = periods.first_after(_BASELINE_SHARE, outcome.weights)
    baseline = (periods.codes >= 0) & (periods.codes < first_compared)
    records = []
    for period, label in enumerate(periods.names):
        split = of_own_rows(dataset, label, baseline, periods.codes == period)
        rows = np.flatnonzero(periods.codes == period)
        iv = strength(dataset, levels.codes, rows)
        record = {"period": label, "rows": len(rows), "iv": iv.textbook, "iv_noise": iv.noise}
        record |= {"iv_net": iv.net, "strength": iv.strength}
        if period >= first_compared:
            found = drift_across(split, levels.take(np.append(split.train_rows, rows)))
            record |= {"psi": found.psi.textbook, "psi_noise": found.psi.noise}
            record |= {"psi_net": found.psi.net, "drift": found.psi.drift}
        records.append(record)
    return pd.DataFrame(records)


def shared_rows(split: TrainTest) -> SharedRows:
    dataset, sides = split.dataset, split.sides
    names = [name for name in dataset.X.columns if name not in split.dropped]
    if not names or not sides.totals.all():
        return SharedRows(0, 0.0, 0.0, False)
    coincidence = float(len(split.train_rows))

    def exact(name: str) -> Ints:
        nonlocal coincidence
        if dataset.roles[name] == "numeric":
            codes = pd.factorize(split.numbers(name), use_na_sentinel=False)[0]
        else:
            codes = split.levels(name).codes
        coincidence *= float(((np.bincount(codes) / len(codes)) ** 2).sum())
        return codes

    rows = row_codes(map(exact, names), len(sides.classes))
    table = sides.table(rows)
    matched = table[:, 0] > 0
    share = float(table[matched, 1].sum() / sides.totals[1])
    # Tables repeat rows by nature, as often in training as across the split. But where the table
    # is wide and the repeats agree on the target too, they are copies and excuse nothing.
    copies = coincidence < 1e-9 and _repeats_agree(split, rows[: len(split.train_rows)])
    expected = 0.0 if copies else 1 - _expected_unseen(rows, sides)
    beyond = is_excess(share, expected, np.array([_units(sides, 0), _units(sides, 1)]))
    count = int(matched[rows[sides.classes == 1]].sum())
    return SharedRows(count, share, expected, beyond)


def _repeats_agree(split: TrainTest, rows: Ints) -> bool:
    targets = pd.factorize(split.dataset.target.values[split.train_rows])[0]
    repeats = len(rows) - len(pd.unique(rows))
    agreeing = len(rows) - 1 - int(row_codes([rows, targets], len(rows)).max())
    return repeats >= 20 and agreeing >= 0.99 * repeats


def _units(sides: Outcome, side: int) -> float:
    """How many independent rows one side is worth."""
    rows = np.flatnonzero(sides.classes == side)
    own = sides.take(rows)
    if own.independent or not sides.totals[side]:
        return float(own.totals[side])
    sizes: Floats = np.bincount(rows if own.groups is None else own.groups, own.weights)
    return float(sizes.sum() ** 2 / (sizes @ sizes))
