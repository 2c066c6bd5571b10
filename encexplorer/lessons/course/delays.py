"""Late outcomes: how far a backtest that ignores their delay parts from service."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import read_observations
from encexplorer.lessons.lesson import Control, Lesson, Result, score
from encexplorer.pipeline.encoding import Encoding
from encexplorer.pipeline.histories import fit_feature
from encexplorer.sources import Column

SHOPS, DAYS, PAYMENTS_A_DAY = 20, 180, 10
FIRST_SCORED_DAY = 60  # By then some outcomes are known under every delay.
DELAYS = (0, 1, 3, 7, 14, 28)
BACKTEST, SERVICE = "Backtest that ignores it", "In service"
_MEMORY_DAYS = {"days": 7, "months": 90}
_ENCODING = Encoding("recent_target", at="paid", half_life="2D", smoothing=0)


@cache
def payments(pace: str) -> pd.DataFrame:
    """Each shop's risk of fraud wanders, and forgets where it was at this pace."""
    random, kept = np.random.default_rng(0), np.exp(-1 / _MEMORY_DAYS[pace])
    risk = random.normal(size=(DAYS, SHOPS))
    for today in range(1, DAYS):
        risk[today] = kept * risk[today - 1] + np.sqrt(1 - kept**2) * risk[today]
    day, shop = np.indices(risk.shape).reshape(2, -1).repeat(PAYMENTS_A_DAY, axis=1)
    rate = expit(1.3 * risk[day, shop] - 1.5)
    fraud = (random.random(len(day)) < rate).astype(int)
    paid = pd.to_datetime(day, unit="D")
    return pd.DataFrame({"day": day, "paid": paid, "shop": shop, "rate": rate, "fraud": fraud})


@cache
def _values(pace: str, delay: int) -> np.ndarray:
    rows = payments(pace)
    known = read_observations(len(rows), rows["fraud"], times=rows["paid"], known_at=f"{delay}D")
    fit = fit_feature(Column("shop"), _ENCODING, ColumnCache(rows[["shop", "paid"]]), known)
    return fit.training_values()[:, 0]


@cache
def _auc(pace: str, delay: int) -> float:
    rows = payments(pace)
    scored = rows["day"] >= FIRST_SCORED_DAY
    return roc_auc_score(rows["fraud"][scored], _values(pace, delay)[scored])


def simulate(delay: int, pace: str) -> Result:
    backtest, service = _auc(pace, 0), [_auc(pace, one) for one in DELAYS]
    table = pd.DataFrame({"Delay in days": DELAYS, BACKTEST: backtest, SERVICE: service})
    finding = (
        f"With outcomes known at once, backtest and service agree on an AUC of {score(backtest)}."
    )
    if delay:
        finding = (
            f"A backtest that ignores the delay promises an AUC of {score(backtest)}. "
            f"Service, which must wait, gets {score(_auc(pace, delay))}."
        )
    rows = payments(pace).assign(backtest=_values(pace, 0), service=_values(pace, delay))
    shown = rows["day"].between(FIRST_SCORED_DAY, 2 * FIRST_SCORED_DAY)
    shop = rows[shown & (rows["shop"] == 0)].drop_duplicates("day")
    return Result(finding, table, {"shop": shop})


LESSON = Lesson(
    "delays",
    "Late outcomes",
    "Can a backtest that uses only earlier rows still cheat?",
    "Each shop is encoded by its recent rate of fraud. But a fraud is known only when it is "
    "reported.",
    (
        Control(
            "delay",
            "Delay until the outcome is known",
            {days: f"{days} day{'s' * (days != 1)}" for days in DELAYS},
            7,
            "How long after a payment it is known whether it was fraud.",
        ),
        Control(
            "pace",
            "A shop's risk changes",
            {"days": "Within days", "months": "Over months"},
            "days",
            "The faster it changes, the less an old outcome says about today.",
        ),
    ),
    simulate,
    "An earlier row's outcome may still lie in the future. The longer the delay, and the faster "
    "things change, the more a backtest that ignores it flatters you. Say on the Data page when "
    "the outcome is known, and the backtest sees only what service will.",
    {
        BACKTEST: "The AUC when each payment sees the outcomes of all earlier days.",
        SERVICE: "The AUC when it sees only those that were reported by then.",
    },
)
