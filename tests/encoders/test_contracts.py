"""What holds for every encoder in the registry, on small random tables."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from encexplorer import Encoding
from encexplorer.core.arrays import to_dense
from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import Observations
from encexplorer.core.rebasing import RebasedStats, Rebasing
from encexplorer.core.statistics import LevelStats
from encexplorer.core.target import Target
from encexplorer.encoders import ENCODERS
from encexplorer.encoders.catalogue import schemes_for
from encexplorer.pipeline.features import Fit
from encexplorer.sources import Column
from tests.encoders.helpers import encoder_for, table
from tests.encoders.test_examples import EXAMPLES

pytestmark = pytest.mark.filterwarnings("ignore::encexplorer.errors.EncexplorerWarning")
quick = settings(
    max_examples=12,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
)

# No label is another spelling of one: a refit that saw only "007" would take "7" for it.
LABELS = ["a", "b", "c", "d", "007", "8", "a|b", None]
CLASSES = {"binary": ("0", "1"), "multiclass": ("0", "1", "2")}
SCHEME_SETTINGS = {
    "kfold": {"folds": 3},
    "nested": {"folds": 3, "inner_folds": 2},
    "ordered": {"permutations": 2},
}
# Fitted by iteration, so only as exact as the optimiser's stop.
TOLERANCE = {"glmm": 1e-4, "ngram_target": 1e-4, "adjusted_target": 1e-4}


def feeding_rows(scheme, observations, row):
    return [np.flatnonzero(mask) for mask in scheme.feeding_masks(observations, row)]


def encoding_of(name, scheme=None, **more):
    # An example's order lists its own levels; all its other parameters suit any table.
    own = {key: value for key, value in EXAMPLES[name].parameters.items() if key != "order"}
    return Encoding(name, scheme, **own, **SCHEME_SETTINGS.get(scheme, {}), **more)


def under(*schemes):
    pairs = [(n, s) for n, e in ENCODERS.items() for s in schemes_for(e) if s in schemes]
    return pytest.mark.parametrize(("name", "scheme"), pairs)


@dataclass
class Case:
    cells: pd.Series
    observations: Observations

    def fit(self, encoding):
        return Fit(Column("x"), encoding, ColumnCache(self.cells.to_frame("x")), self.observations)

    def take(self, rows):
        return Case(self.cells.iloc[rows], self.observations.take(rows))


@st.composite
def cases(draw, name, weighted=None):
    size = draw(st.sampled_from([14, 9, 22, 3]))
    task = draw(st.sampled_from(ENCODERS[name].tasks or ("binary",)))
    generator = np.random.default_rng(draw(st.integers(0, 2**16)))
    labels = LABELS[-draw(st.sampled_from([5, 8, 3, 1])) :]
    cells = pd.Series(generator.choice(np.array(labels), size), dtype="string")
    classes = CLASSES.get(task, ())
    y = generator.integers(len(classes), size=size) if classes else generator.normal(50, 9, size)
    weights = generator.integers(4, size=size).astype(float)
    weights[0] += 1
    target = Target(task, y, classes)
    if target.is_rate:
        exposure = generator.uniform(0.1, 3, size)
        target = Target.of_totals(task, generator.poisson(exposure) * 1.0, exposure)
    observations = Observations(
        size,
        target,
        weights if weighted or draw(st.booleans()) else None,
        generator.integers(6, size=size) if draw(st.booleans()) else None,
        generator.integers(5, size=size) if draw(st.booleans()) else None,
        seed=draw(st.integers(0, 3)),
    )
    return Case(cells, observations)


def lookup(fit, cells):
    return to_dense(fit.feature.encode(ColumnCache(pd.DataFrame({"x": cells}, dtype="string"))))


def assert_same(name, actual, expected):
    tolerance = TOLERANCE.get(name, 1e-7)
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def rows_with_weight(case, rows):
    return len(rows) if case.observations.weights is None else case.observations.weights[rows].sum()


def is_fed_by_whole_rows(fit):
    """Tables of counts and columns of one level have tests of their own."""
    return not (fit.in_parts or fit.has_one_value)


def table_of(fit, rows, constants=None):
    """From sums that are taken afresh, where the schemes take shortcuts."""
    codes, mask = fit.levels.codes, np.isin(np.arange(fit.observations.size), rows)

    def sums(quantity):
        return quantity.take(rows).tally(codes[rows], len(fit.levels.keys))

    stats = LevelStats(fit.observations, codes, sums, lambda: mask, constants)
    if fit.scheme.rebases(fit.observations):
        stats = RebasedStats(stats, Rebasing(fit.stats, lambda q: sums(q).sum(0, keepdims=True)))
    return fit.table(stats).values


@under("in_sample", "kfold", "nested")
@quick
@given(data=st.data())
def test_fold_schemes_equal_a_refit_on_the_feeding_rows(name, scheme, data):
    case = data.draw(cases(name))
    shuffle = {} if scheme == "in_sample" else {"shuffle": data.draw(st.booleans())}
    fit = case.fit(encoding_of(name, scheme, **shuffle))
    if not is_fed_by_whole_rows(fit):
        return

    def refitted(rows):
        # Smoothing is in rows of the whole table's mean exposure, and not of the feeding rows'.
        if fit.scheme.rebases(case.observations) or case.observations.target.is_rate:
            return table_of(fit, rows)[fit.levels.codes]
        return lookup(case.take(rows).fit(encoding_of(name, "in_sample")), case.cells)

    values, refits = fit.training_values(), {}
    for row in range(case.observations.size):
        tables = []
        for rows in feeding_rows(fit.scheme, case.observations, row):
            if rows_with_weight(case, rows):
                if (key := rows.tobytes()) not in refits:
                    refits[key] = refitted(rows)
                tables.append(refits[key][row])
        expected = np.mean(tables, axis=0) if tables else fit.feature.codebook.unseen
        assert_same(name, values[row], expected)


@under("loo", "ordered")
@quick
@given(data=st.data())
def test_row_by_row_schemes_equal_sums_over_the_feeding_rows(name, scheme, data):
    case = data.draw(cases(name))
    fit = case.fit(encoding_of(name, scheme))
    if not is_fed_by_whole_rows(fit):
        return
    values = fit.training_values()
    for row, code in enumerate(fit.levels.codes):
        feeding = feeding_rows(fit.scheme, case.observations, row)
        tables = [table_of(fit, rows, fit.stats)[code] for rows in feeding]
        assert_same(name, values[row], np.mean(tables, axis=0))


@pytest.mark.parametrize("scheme", ["kfold", "nested", "ordered", "loo"])
@settings(quick, max_examples=40)
@given(case=cases("target"))
def test_feeding_rows_exclude_the_row_its_group_and_its_future(scheme, case):
    observations = case.observations
    scheme = case.fit(encoding_of("target", scheme)).scheme
    for row in range(observations.size):
        for rows in feeding_rows(scheme, observations, row):
            assert row not in rows
            assert (
                observations.groups is None
                or observations.groups[row] not in observations.groups[rows]
            )
            assert (
                observations.times is None
                or (observations.times[rows] < observations.times[row]).all()
            )


@under("kfold", "nested", "ordered")
@quick
@given(data=st.data())
def test_a_rows_own_target_never_moves_its_level_statistics(name, scheme, data):
    case = data.draw(cases(name))
    target, row = case.observations.target, data.draw(st.integers(0, case.observations.size - 1))
    y = target.values.copy()
    y[row] = (y[row] + 1) % len(target.classes) if target.classes else y[row] + 30
    changed = Case(case.cells, replace(case.observations, target=replace(target, values=y)))
    # Stratified folds would move with the target; contiguous ones are held fixed.
    encoding = encoding_of(name, scheme, **({} if scheme == "ordered" else {"shuffle": False}))
    before, after = case.fit(encoding), changed.fit(encoding)
    if not (is_fed_by_whole_rows(before) and is_fed_by_whole_rows(after)):
        return
    if scheme == "ordered" or before.scheme.rebases(case.observations):
        # The prior is then a constant of all rows, so compare the sums that it is joined with.
        assert_same(name, _sums_behind(after, row), _sums_behind(before, row))
    elif any(
        rows_with_weight(case, r) for r in feeding_rows(before.scheme, case.observations, row)
    ):
        assert_same(name, after.training_values()[row], before.training_values()[row])


def _sums_behind(fit, row):
    tables = fit.scheme.tables(fit.stats)
    entry = row if tables.entries is None else tables.entries[row]
    for holdout in tables.holdouts:
        if entry < holdout.size:
            at = entry if holdout.kept is None else holdout.kept[entry]
            raw = [table.raw for table in holdout.tables]
            return [[*t.weight[at], *(t.power_sum(1) + t.centre * t.weight)[at]] for t in raw]
        entry -= holdout.size
    raise AssertionError("no holdout has the row")


@pytest.mark.parametrize("name", ENCODERS)
@quick
@given(data=st.data())
def test_whole_number_weights_equal_repeated_rows(name, data):
    case = data.draw(cases(name, weighted=True))
    repeated = case.take(
        np.repeat(np.arange(case.observations.size), case.observations.weights.astype(int))
    )
    repeated.observations = replace(repeated.observations, weights=None)
    encoding, new = encoding_of(name), [*LABELS, "new"]
    assert_same(name, lookup(case.fit(encoding), new), lookup(repeated.fit(encoding), new))


@pytest.mark.parametrize("name", ENCODERS)
@settings(quick, max_examples=6)
@given(data=st.data())
def test_outputs_are_finite_and_a_row_alone_encodes_as_in_a_batch(name, data):
    case = data.draw(cases(name))
    X, y = table(case.cells), case.observations.target.values.copy()
    y[:2] = 0, 1
    weights, task = np.arange(len(y)) + 0.5, case.observations.target.task
    new = table([*LABELS, "new"])
    inputs = X.copy(), y.copy(), weights.copy(), new.copy()

    encoder = encoder_for(encoding_of(name), task)
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        assert np.isfinite(encoder.fit_transform(X, y, sample_weight=weights)).all(axis=None)
        batch = encoder.transform(new)
    assert np.isfinite(batch).all(axis=None)
    for row in (0, len(new) - 2, len(new) - 1):
        assert encoder.transform(new[row : row + 1]).equals(batch[row : row + 1])
    for used, kept in zip((X, y, weights, new), inputs, strict=True):
        assert pd.DataFrame(used).equals(pd.DataFrame(kept))


@pytest.mark.parametrize("kind", ["arrow", "polars"])
@pytest.mark.parametrize("name", ENCODERS)
@settings(quick, max_examples=2)
@given(data=st.data())
def test_polars_and_arrow_tables_get_what_pandas_gets(name, kind, data):
    def converted(frame):
        arrow = pa.Table.from_pandas(frame.astype("string"), preserve_index=False)
        return arrow if kind == "arrow" else pytest.importorskip("polars").from_arrow(arrow)

    case = data.draw(cases(name))
    X, y = table(case.cells), case.observations.target.values.copy()
    y[:2] = 0, 1
    new = table([*LABELS, "new"] * 2)
    ours, theirs = (encoder_for(encoding_of(name), case.observations.target.task) for _ in "ab")
    pairs = [(ours.fit_transform(X, y), theirs.fit_transform(converted(X), y))]
    for expected, found in [*pairs, (ours.transform(new), theirs.transform(converted(new)))]:
        assert type(found) is type(converted(X))
        assert pa.table(found).to_pydict() == expected.to_dict("list")
