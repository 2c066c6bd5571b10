"""One example for each encoder, worked by hand."""

from dataclasses import dataclass, field
from math import exp, log, sqrt

import pytest

from encexplorer import Encoding
from encexplorer.encoders import ENCODERS
from tests.encoders.helpers import assert_close, digits, served


@dataclass
class Example:
    """Fit on `cells` and `y`. `expected` maps a level, known or not, to its values."""

    cells: object
    expected: dict
    y: object = None
    parameters: dict = field(default_factory=dict)


def logit(p):
    return log(p / (1 - p))


# a: 2 events in 3 rows; b: 0 in 2; c: 1 in 1. The prior is 1/2.
ABC, ABC_Y = "aaabbc", digits("110001")
PRICES = [1] * 3 + [2] * 3 + [3] * 4, [120, 100, 100, 120, 100, 60, 140, 70, 110, 70]
LOAN = "ababaabcc", digits("100100110")
SIZES = ["high", "medium", "low"]
DOUBT = 1 / (1 + exp(1))  # λ for 3 rows, with k = 2 and f = 1

EXAMPLES = {
    "relativity": Example(
        "ab", {"a": log(4 / 3), "b": log(2 / 3), "new": 0}, [30, 10], {"smoothing": 10}
    ),
    "label": Example(
        ["red", "blue", "black", "green"], {"red": 3, "blue": 1, "black": 0, "green": 2, "new": -1}
    ),
    "ordinal": Example(SIZES, {"high": 2, "medium": 1, "low": 0}, None, {"order": SIZES[::-1]}),
    "segment": Example(
        "abc", {"a": 0, "c": 1, "z": -1}, None, {"mapping": {"a": 0, "b": 0, "c": 1}}
    ),
    "manual": Example(["12 months", "6 months", "?"], {"12 months": 12, "?": 9, "18 months": 18}),
    "one_hot": Example(["b", "a", None], {"a": (1, 0, 0), None: (0, 0, 1), "z": (0, 0, 0)}),
    # The one axis is (1, −1)/√2, and the mean of the indicators is (3/4, 1/4).
    "one_hot_pca": Example("aaab", {"a": 0.5 / sqrt(2), "b": -1.5 / sqrt(2), "z": 0}),
    "thermometer": Example("abc", {"a": (1, 0, 0), "b": (1, 1, 0), "z": (0, 0, 0)}),
    "multi_hot": Example(["a|b", "c"], {"a|b": (1, 1, 0), "c | a|z": (1, 0, 1), "z": (0, 0, 0)}),
    "binary": Example("abcd", {"a": (0, 0, 1), "c": (0, 1, 1), "d": (1, 0, 0), "z": (0, 0, 0)}),
    "base_n": Example("abcde", {"b": (0, 2), "c": (1, 0), "e": (1, 2), "z": (0, 0)}),
    "gray": Example("abcd", {"a": (0, 0, 1), "b": (0, 1, 1), "c": (0, 1, 0), "d": (1, 1, 0)}),
    "hashing": Example([2, 1, 1], {2: (0, 0, 0, 0, 1, 0, 0, 0), 1: (0, 0, 0, 1, 0, 0, 0, 0)}),
    "signed_hashing": Example(
        ["red", "blue"],
        {"red": (0, -1, 0), "blue": (0, 0, -1), "green": (1, 0, 0)},
        parameters={"buckets": 3},
    ),
    # " a " is the only 3-gram: its CRC-32 times the first 8 bytes of SHA-256("0"), made odd.
    "minhash": Example(
        "a", {"A": (0x8084E5DC * 0x5FECEB66FFC86F39 % 2**64 >> 32) / 2**32}, None, {"components": 1}
    ),
    # " cat " and " cart " share " ca" of their six 3-grams.
    "similarity": Example(["cat", "cat", "dog"], {"cat": (1, 0), "cart": (1 / 6, 0)}),
    # The one axis is " ab ", whose two 3-grams weigh the same. " abc " has one of them.
    "string_svd": Example(["ab"], {"ab": 1, "abc": 1 / sqrt(2), "xy": 0}),
    "count": Example(
        ["西安", "太原", "西安", "太原", "郑州", "太原"],
        {"西安": 2, "太原": 3, "郑州": 1, "北京": 0},
    ),
    "frequency": Example("aaab", {"a": 0.75, "b": 0.25, "z": 0}),
    "helmert": Example("abc", {"a": (-1, -1), "b": (1, -1), "c": (0, 2)}),
    "helmert_forward": Example("abc", {"a": (2 / 3, 0), "b": (-1 / 3, 0.5), "c": (-1 / 3, -0.5)}),
    "sum": Example("abc", {"a": (1, 0), "b": (0, 1), "c": (-1, -1)}),
    "backward_difference": Example(
        "abc", {"a": (-2 / 3, -1 / 3), "b": (1 / 3, -1 / 3), "c": (1 / 3, 2 / 3)}
    ),
    "polynomial": Example("abc", {"a": (-1 / sqrt(2), 1 / sqrt(6)), "b": (0, -2 / sqrt(6))}),
    # Within-level variance 2, between (16 − 2)/2 = 7, so s = 2/7 and the prior is 12.
    "target": Example("aabb", {"a": 10.25, "b": 13.75, "z": 12}, [9, 11, 13, 15]),
    "m_estimate": Example(PRICES[0], {1: 104.75, 2: 94.75, 3: 97.8, 4: 99}, PRICES[1]),
    "mean": Example(PRICES[0], {1: 104.604782, 2: 94.857335, 3: 97.678804}, PRICES[1]),
    "target_rank": Example(ABC, {"b": 0, "a": 1, "c": 2, "z": 0.5}, ABC_Y, {"smoothing": 1}),
    "gradient": Example(ABC, {"a": -0.5 / 10.75, "b": 1 / 10.5, "z": 0}, ABC_Y),
    # Each mean has variance v = 1, and the means have 10 = v + τ², so B = 2/4 · 1/10.
    "james_stein": Example(
        "aabbccddee", {"a": 10.2, "c": 14, "e": 17.8}, [9, 11, 11, 13, 13, 15, 15, 17, 17, 19]
    ),
    # Balanced, so REML is the analysis of variance: ±2 shrunk by 7 / (7 + 2/2).
    "glmm": Example("aabb", {"a": -1.75, "b": 1.75, "z": 0}, [9, 11, 13, 15]),
    "beta": Example(
        "aaaaaaa",
        {"a": (0.285714, 0.2, 0.264450, 0.025510, 0.596285, -0.12)},
        digits("1100000"),
        {"n_min": 1, "stats": ["mean", "mode", "median", "variance", "skewness", "kurtosis"]},
    ),
    # E[y²] is 149 overall and (81 + 121 + 149)/3 = 117 for a.
    "bayesian": Example(
        "aabb", {"a": (32 / 3, 117 - (32 / 3) ** 2), "z": (12, 5)}, [9, 11, 13, 15]
    ),
    "quantile": Example("aaabb", {"a": (3 * 20 + 30) / 4, "z": 30}, [10, 20, 90, 30, 40]),
    "histogram": Example("AABABA", {"A": (0.25, 0.25, 0.5), "B": (0.5, 0.5, 0)}, digits("010212")),
    # The labels share no piece, so each is a ridge regression on one column: (2/3 − 1/2) · 3/4.
    "ngram_target": Example(ABC, {"a": 0.625, "b": 0.5 / 3, "c": 0.75, "z": 0.5}, ABC_Y),
    # With no other column it is the m-estimate.
    "adjusted_target": Example(ABC, {"a": 7 / 13, "b": 5 / 12, "z": 0.5}, ABC_Y),
    "woe": Example(LOAN[0], {"a": -0.538997, "b": 0.559616, "c": 0.154151, "z": 0}, LOAN[1]),
    # a and c join (3 events, 1 non-event); b has 0 and 2.
    "woe_binned": Example(ABC, {"a": log(2), "c": log(2), "b": -log(3)}, ABC_Y, {"bins": 2}),
    "log_odds": Example(
        ABC, {"a": logit(DOUBT / 2 + (1 - DOUBT) * 2 / 3), "z": 0}, ABC_Y, {"k": 2, "f": 1}
    ),
    # b and c share the back-off bin.
    "bin_count": Example(
        ABC, {"a": (1, 2, log(25 / 9)), "c": (2, 1, log(9 / 25))}, ABC_Y, {"backoff": 3}
    ),
}


@pytest.mark.parametrize("name", ENCODERS)
def test_example(name):
    example = EXAMPLES[name]
    encoding = Encoding(name, **example.parameters)
    values = served(encoding, example.cells, example.y, example.expected)
    assert_close(values, list(example.expected.values()))
