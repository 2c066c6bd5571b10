"""Shrinkage: how far each estimator believes a level as its rows grow."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import stats

from encexplorer.core.observations import read_observations
from encexplorer.lessons.lesson import Control, Lesson, Result, fit_column, numbers, serve
from encexplorer.pipeline.encoding import Encoding

SIZES = (4, 8, 12, 20, 40, 100, 200)
RATE = 0.75
OTHER_RATES, OTHER_ROWS = np.linspace(0.05, 0.35, 31), 200
SHRUNK = ["M-estimate", "Sigmoid", "James-Stein", "Beta mean"]


@cache
def _estimates(rows: int, strength: int) -> dict[str, float]:
    sizes = [rows, *[OTHER_ROWS] * len(OTHER_RATES)]
    rates = zip(sizes, [RATE, *OTHER_RATES], strict=True)
    late = np.concatenate([np.arange(size) < round(size * rate) for size, rate in rates])
    courier = np.repeat(np.arange(len(sizes)), sizes)
    # As a number, so that James-Stein too answers with a rate and not with log odds.
    observations = read_observations(len(late), late.astype(float), task="regression")
    encodings = {
        "Raw mean": Encoding("target", smoothing=0),
        "M-estimate": Encoding("m_estimate", m=strength),
        "Sigmoid": Encoding("mean", k=strength, f=strength / 4),
        "James-Stein": Encoding("james_stein"),
        "Beta mean": Encoding("beta", n_min=strength),
        "Beta spread": Encoding("beta", n_min=strength, stats="variance"),
    }
    row = {
        name: serve(fit_column(e, courier, observations), [0])[0, 0]
        for name, e in encodings.items()
    }
    return {"Rows": rows, **row, "Beta spread": row["Beta spread"] ** 0.5, "Prior": late.mean()}


def _density(row: dict[str, float], rates: np.ndarray) -> np.ndarray:
    """Of the Beta distribution that has the encoder's mean and variance."""
    mean = row["Beta mean"]
    evidence = mean * (1 - mean) / row["Beta spread"] ** 2 - 1
    return stats.beta.pdf(rates, mean * evidence, (1 - mean) * evidence)


def simulate(rows: int, strength: int) -> Result:
    row = _estimates(rows, strength)
    m, sigmoid, james_stein, beta = (f"**{row[name]:.0%}**" for name in SHRUNK)
    finding = (
        f"Late on {round(rows * RATE)} of {rows} deliveries is a raw mean of "
        f"**{row['Raw mean']:.0%}**, against a prior of {row['Prior']:.0%}. The m-estimate says "
        f"{m}, the sigmoid {sigmoid}, James-Stein {james_stein}, and the Beta posterior {beta} "
        f"with a standard deviation of {100 * row['Beta spread']:.0f} points."
    )
    rates = np.linspace(0.005, 0.995, 199)
    ends = dict.fromkeys([SIZES[0], SIZES[-1], rows])
    densities = {size: _density(_estimates(size, strength), rates) for size in ends}
    table = pd.DataFrame([_estimates(size, strength) for size in SIZES])
    return Result(finding, table, {"rates": rates, "densities": densities})


LESSON = Lesson(
    "shrinkage",
    "Shrinkage",
    "A new courier is late three times out of four. How far should we believe it?",
    f"{len(OTHER_RATES)} other couriers, with {OTHER_ROWS} deliveries each, are late from 5% to "
    "35% of the time. The new one stays at 75% as its deliveries add up.",
    (
        Control("rows", "Rows of the new level", numbers(SIZES), 4, "Its deliveries so far."),
        Control(
            "strength",
            "Strength of the prior, in rows",
            numbers((5, 10, 20, 50)),
            10,
            "It sets m for the m-estimate, n_min for Beta, and k for the sigmoid, whose f is a "
            "quarter of it. James-Stein has nothing to set.",
        ),
    ),
    simulate,
    "The raw mean trusts four rows as much as two hundred. Each of the others starts nearer the "
    "prior and moves towards the level's own mean as its rows add up. They differ in how fast, "
    "and the Beta posterior also says how sure it is.",
    {
        "Raw mean": "The level's events over its rows.",
        "M-estimate": "The mean after adding m imaginary rows at the prior.",
        "Sigmoid": "A blend of prior and raw mean, which is half and half at k rows.",
        "James-Stein": "Shrunk by the share of its variance that is noise, judged from all levels.",
        "Beta mean": "The mean after topping the level up to n_min rows at the prior.",
        "Beta spread": "The standard deviation of the Beta posterior.",
        "Prior": "The rate over all rows, the new level's included.",
    },
)
