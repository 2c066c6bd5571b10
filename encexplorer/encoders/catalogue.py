"""What goes with the encoders: schemes, presets, and the parameters that all encoders share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from encexplorer.encoders.parameters import Parameter
from encexplorer.encoders.registry import Encoder

DEFAULT_SCHEME = "kfold"

PRE_STEPS = (
    Parameter("merge", None, "merges", "Labels to replace by others before encoding."),
    Parameter("normalize", False, "flag", "Merge labels that differ only in case or spacing."),
    Parameter("min_count", 0, "whole", "Pool the levels with fewer rows into one."),
)

_NOISE = Parameter("noise", 0.0, "number", "Standard deviation of noise added to training rows.")
_SHUFFLE = Parameter("shuffle", True, "flag", "Off: take the rows in their given order.")
_SERVE = Parameter(
    "serve",
    "refit",
    "choice",
    "What new rows get: the table refitted on all rows, or the mean of the fold tables.",
    choices=("refit", "fold_mean"),
)


def _folds(name: str, default: int, meaning: str) -> Parameter:
    return Parameter(name, default, "whole", meaning, low=2, high=200)


@dataclass(frozen=True)
class SchemeRecord:
    title: str
    explanation: str
    parameters: tuple[Parameter, ...]
    needs_row_by_row: bool = False
    leaks: bool = False


SCHEMES = {
    "kfold": SchemeRecord(
        "K-fold",
        "A row is encoded from the other folds.",
        (_folds("folds", 5, "How many folds."), _SHUFFLE, _SERVE, _NOISE),
    ),
    "nested": SchemeRecord(
        "Nested",
        "A row gets the mean of several tables fitted inside the other folds.",
        (
            _folds("folds", 20, "How many outer folds."),
            _folds("inner_folds", 10, "How many tables to average."),
            _SHUFFLE,
            _SERVE,
            _NOISE,
        ),
    ),
    "ordered": SchemeRecord(
        "Ordered",
        "A row is encoded from the rows before it in a shuffle.",
        (
            Parameter("permutations", 1, "whole", "How many shuffles to average.", low=1, high=100),
            _SHUFFLE,
            _NOISE,
        ),
        needs_row_by_row=True,
    ),
    "loo": SchemeRecord(
        "Leave-one-out",
        "A row is encoded from all other rows. It leaks to trees: within a level, a lower value "
        "gives away a higher target.",
        (_NOISE,),
        needs_row_by_row=True,
        leaks=True,
    ),
    "in_sample": SchemeRecord(
        "In-sample",
        "A row is encoded from all rows, its own included. It leaks, and is here to be shown.",
        (_NOISE,),
        leaks=True,
    ),
}


@dataclass(frozen=True)
class Preset:
    """A well-known name for an encoder under a scheme."""

    title: str
    explanation: str
    encoder: str
    scheme: str
    parameters: Mapping[str, Any]


_RAW_MEAN = {"smoothing": 0.0}
PRESETS = {
    "leave_one_out": Preset(
        "Leave-one-out mean",
        "The raw mean of the level's other rows. It is for teaching, since a tree can read the "
        "target from it.",
        "target",
        "loo",
        _RAW_MEAN,
    ),
    "kfold_target": Preset(
        "K-fold mean", "The level's raw mean in the other folds.", "target", "kfold", _RAW_MEAN
    ),
    "likelihood": Preset(
        "Likelihood (impact)",
        "The raw mean, averaged in nested folds.",
        "target",
        "nested",
        _RAW_MEAN,
    ),
    "catboost": Preset(
        "CatBoost-style ordered",
        "The mean of the level's earlier rows in a shuffle, with one imaginary row at the prior.",
        "m_estimate",
        "ordered",
        {"m": 1.0},
    ),
}


def schemes_for(encoder: Encoder) -> list[str]:
    """The schemes that an encoder can run under. One without the target needs none, nor does a
    history, which holds only earlier rows."""
    allowed = (name for name, s in SCHEMES.items() if encoder.row_by_row or not s.needs_row_by_row)
    return list(allowed) if encoder.supervised and not encoder.history else []
