"""How often the diagnostics cry wolf on noise, and how often they find what was planted.

    python -m benchmarks.calibration [--seeds 200] [--part alarms|planted|designs|rates]

It prints Markdown tables, and exits with 1 if a rate misses its target.
"""

import argparse
import itertools
import sys
import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit

from encexplorer import Encoding
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.adversary import adversarial_validation
from encexplorer.diagnostics.drift import measure_drift
from encexplorer.diagnostics.leakage import column_leak
from encexplorer.diagnostics.probes import probe_encodings
from encexplorer.diagnostics.profile import profile_columns
from encexplorer.diagnostics.splits import against_test
from encexplorer.sources import Column

EVENT_RATE, TRUE_IV, FLIPPED, NEW_SHARE = 0.2, 0.1, 0.01, 0.1
MOST_ALARMS, LEAST_FOUND = 0.05, 0.95
LABELS = pd.array([*(f"level {code}" for code in range(5_000)), "new"], dtype="str")


@dataclass(frozen=True)
class Case:
    rows: int
    levels: int
    shape: str  # uniform, or long-tailed (Zipf: a level's share is 1 / its rank)
    design: str = "binary"

    @property
    def shares(self):
        sizes = (
            np.ones(self.levels) if self.shape == "uniform" else 1 / np.arange(1, self.levels + 1)
        )
        return sizes / sizes.sum()

    def codes(self, generator, rows):
        return generator.choice(self.levels, rows, p=self.shares)

    def generator(self, seed):
        return np.random.default_rng([seed, self.rows, self.levels, len(self.shape)])


GRID = [
    Case(*each)
    for each in itertools.product((1_000, 20_000), (5, 50, 500, 5_000), ("uniform", "long-tailed"))
]
DESIGNS = ("2% events", "multiclass", "regression", "groups", "survey weights", "class weights")
OTHER_DESIGNS = [Case(1_000, 500, "long-tailed", each) for each in DESIGNS]
RATE_DESIGNS = {
    "counts": "poisson",
    "overdispersed counts": "poisson",
    "grouped counts": "poisson",
    "amounts": "tweedie",
}
RATES = [
    Case(rows, levels, "long-tailed", design)
    for design in RATE_DESIGNS
    for rows, levels in ((1_000, 5), (1_000, 500), (20_000, 50))
    if rows == 1_000 or design in ("overdispersed counts", "amounts")
]


def as_text(codes):
    return pd.DataFrame({"x": LABELS.take(codes)})


def noise_table(case, generator, rows, first_group=0):
    """A column that knows nothing of the target, with what the design adds."""
    table = as_text(case.codes(generator, rows))
    rate = 0.02 if case.design == "2% events" else EVENT_RATE
    table["y"] = 1 * (generator.random(rows) < rate)
    if case.design == "multiclass":
        table["y"] = generator.choice(4, rows, p=[0.5, 0.3, 0.15, 0.05])
    elif case.design == "regression":
        table["y"] = generator.lognormal(size=rows)
    elif case.design == "groups":  # The worst case: a group's rows share their level and target.
        group = np.repeat(np.arange(rows), generator.geometric(0.2, rows))[:rows]
        table = table.iloc[group].assign(group=group + first_group).reset_index(drop=True)
    return table


def policies(case, generator, rows, longest, first_group=0):
    """The column tells how long a policy runs, and nothing of its rate."""
    codes, group = case.codes(generator, rows), np.arange(rows)
    if case.design == "grouped counts":
        group = np.repeat(group, generator.geometric(0.2, rows))[:rows]
    codes = codes[group]
    years = generator.uniform(0.01, longest, rows) * (1 + codes % 2)
    risk = 1 if case.design == "counts" else generator.gamma(0.3, 1 / 0.3, rows)[group]
    y = generator.poisson(EVENT_RATE * years * risk)
    if case.design == "amounts":
        y = y * generator.lognormal(7, 1.2, rows)
    return as_text(codes).assign(y=y, years=years, group=group + first_group)


def rate_dataset(case, seed):
    """The test table's policies run half as long."""
    generator = case.generator(seed)
    train = policies(case, generator, case.rows, 1)
    test = policies(case, generator, case.rows // 2, 0.5, case.rows)
    groups = train["group"] if case.design == "grouped counts" else None
    arguments = {"task": RATE_DESIGNS[case.design], "groups": groups, "random_state": seed}
    columns = ["x"] if groups is None else ["x", "group"]
    return Dataset.from_arrays(
        train[columns], train["y"], columns, test, exposure=train["years"], **arguments
    )


def noise_dataset(case, seed):
    """Its test table is half the size, and comes from the same population."""
    if case.design in RATE_DESIGNS:
        return rate_dataset(case, seed)
    generator = case.generator(seed)
    train = noise_table(case, generator, case.rows)
    test = noise_table(case, generator, case.rows // 2, first_group=case.rows)
    weights = None
    if case.design == "survey weights":
        weights = np.round(1_000 * generator.lognormal(size=case.rows))
    elif case.design == "class weights":
        weights = np.where(train["y"] == 1, 1, 10)
    arguments = {"sample_weight": weights, "groups": train.get("group"), "random_state": seed}
    columns = [name for name in train if name != "y"]
    return Dataset.from_arrays(train[columns], train["y"], columns, test, **arguments)


def false_alarms(case, seed):
    dataset = noise_dataset(case, seed)
    profile = profile_columns(dataset)["x"]
    drift = measure_drift(against_test(dataset))
    adversary = adversarial_validation(drift.split)
    probes = probe_encodings(dataset, [(Column("x"), Encoding("target"))])
    return {
        "strength": profile.iv.strength != "none",
        "leakage": profile.leak.verdict != "ok",
        "drift": drift.columns["x"].drift != "none",
        "rates moved": drift.columns["x"].rates["moved"].any(),
        # Class weights change the weighted event rate, so there the target does differ.
        "target shift": drift.target.drift != "none" if case.design != "class weights" else np.nan,
        "shared rows": drift.shared.beyond_chance,
        "adversary": adversary.drift != "none",
        "k-fold probe": any(probe.leaks for probe in probes.values()),
        "textbook IV ≥ 0.02": np.nan if dataset.target.is_rate else profile.iv.textbook >= 0.02,
        "textbook PSI ≥ 0.1": drift.columns["x"].psi.textbook >= 0.1,
    }


def rates_with_iv(shares, effects, iv):
    """Event rates whose log odds follow ``effects``, scaled to give the population this IV."""
    effects = effects - shares @ effects

    def rates(scale):
        return expit(logit(EVENT_RATE) + scale * effects)

    def population_iv(scale):
        events, others = shares * rates(scale), shares * (1 - rates(scale))
        events, others = events / events.sum(), others / others.sum()
        return (events - others) @ np.log(events / others)

    return rates(
        brentq(lambda scale: population_iv(scale) - iv, 0, 2 / np.sqrt(shares @ effects**2))
    )


def planted(case, seed):
    generator = case.generator(seed)
    codes = case.codes(generator, case.rows)

    def dataset(y, test=None):
        return Dataset.from_arrays(as_text(codes), y, ["x"], test, random_state=seed)

    rates = rates_with_iv(case.shares, generator.normal(size=case.levels), TRUE_IV)
    test = case.codes(generator, case.rows // 2)
    test[generator.random(len(test)) < NEW_SHARE] = -1
    weak = dataset(1 * (generator.random(case.rows) < rates[codes]), as_text(test))
    iv = profile_columns(weak)["x"].iv
    proxy = dataset((codes % 2) ^ (generator.random(case.rows) < FLIPPED))
    leak = column_leak(proxy, "x").verdict
    return {
        "proxy is leak": leak == "leak",
        "proxy flagged": leak != "ok",
        "new level": measure_drift(against_test(weak)).columns["x"].drift != "none",
        "IV 0.1": iv.strength != "none",
        "mean net IV": iv.net,
        "mean textbook": iv.textbook,
        "mean textbook − floor": iv.textbook - iv.noise,
    }


def run(trial, cases, seeds):
    """The mean of each result over the seeds, with a row for each case."""
    means = []
    for case in cases:
        means.append(pd.DataFrame([trial(case, seed) for seed in range(seeds)], dtype=float).mean())
        print(case, means[-1].round(3).tolist(), file=sys.stderr, flush=True)
    return pd.DataFrame(means, index=cases)


def misses(table):
    """The (case, result) pairs that miss their target."""
    if "strength" in table:
        wrong = table.loc[:, ~table.columns.str.startswith("textbook")] > MOST_ALARMS
    else:
        wrong = table[["proxy flagged", "new level", "IV 0.1"]] < LEAST_FOUND
        wrong["IV 0.1"] &= np.array([case.levels <= 500 for case in table.index])
    return [pair for pair, missed in wrong.stack().items() if missed]


def show(table):
    print(f"\n| Rows | Levels | Shape | {' | '.join(table.columns)} |")
    print("|---" * (3 + len(table.columns)) + "|")
    for case, row in table.iterrows():
        shape = case.shape if case.design == "binary" else case.design
        cells = [
            "" if np.isnan(value) else f"{value:.3f}" if "mean" in name else f"{100 * value:g}"
            for name, value in row.items()
        ]
        print(f"| {case.rows:,} | {case.levels:,} | {shape} | {' | '.join(cells)} |", flush=True)


def main():
    parts = {
        "alarms": (false_alarms, GRID),
        "planted": (planted, [case for case in GRID if case.rows == 20_000]),
        "designs": (false_alarms, OTHER_DESIGNS),
        "rates": (false_alarms, RATES),
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--part", choices=parts, action="append")
    args = parser.parse_args()
    missed = []
    for name in args.part or parts:
        table = run(*parts[name], args.seeds)
        show(table)
        missed += misses(table)
    print(f"\nMissed: {missed or 'nothing'}. CPU time: {time.process_time():.0f} s.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
