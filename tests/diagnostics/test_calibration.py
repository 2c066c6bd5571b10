"""A small seeded part of benchmarks/calibration.py."""

from benchmarks.calibration import Case, false_alarms, misses, planted, run


def test_noise_raises_few_alarms_where_the_textbook_always_does():
    table = run(false_alarms, [Case(1_000, 500, "uniform"), Case(1_000, 50, "long-tailed")], 20)
    assert misses(table) == []
    assert (table["textbook IV ≥ 0.02"] == 1).all()


def test_counts_and_amounts_raise_few_alarms_however_they_scatter():
    cases = [Case(1_000, 20, "long-tailed", one) for one in ("overdispersed counts", "amounts")]
    assert misses(run(false_alarms, cases, 20)) == []


def test_planted_effects_are_found():
    table = run(planted, [Case(20_000, 500, "long-tailed"), Case(20_000, 5, "uniform")], 10)
    assert misses(table) == []
    assert table["mean net IV"].between(0.08, 0.12).all()
