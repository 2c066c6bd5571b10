"""A level's own earlier rows. Each rule gives an empty history, which the rows then fill."""

from encexplorer.core.durations import read_duration
from encexplorer.core.history import History
from encexplorer.encoders.parameters import Parameter
from encexplorer.encoders.registry import ANY_TASK, encoder

FAMILY = "History"

_AT = Parameter("at", None, "column", "The column of dates that says when.", required=True)
_HALF_LIFE = Parameter(
    "half_life", None, "duration", "The age at which a row counts half. Unset, rows never fade."
)


def _microseconds(half_life: str | None) -> float | None:
    return None if half_life is None else float(read_duration(half_life, "half_life").amount)


@encoder(
    "Recent target",
    FAMILY,
    "(Σ w·y + smoothing·p) / (Σ w + smoothing) over earlier rows, with w = 2^(−age / half_life)",
    _AT,
    _HALF_LIFE,
    Parameter("smoothing", 5.0, "number", "How many imaginary rows at the prior to add."),
    neutral="the prior",
    tasks=ANY_TASK,
    history=True,
    needs_setup=True,
)
def recent_target(at: str, half_life: str | None, smoothing: float) -> History:
    """The level's mean target over the outcomes that were known in time, with recent rows counting
    most. It follows what is happening now, such as today's delays at an airport."""
    return History("mean", _microseconds(half_life), smoothing)


@encoder(
    "Recent count",
    FAMILY,
    "Σ w over earlier rows, with w = 2^(−age / half_life)",
    _AT,
    _HALF_LIFE,
    history=True,
    needs_setup=True,
)
def recent_count(at: str, half_life: str | None) -> History:
    """How many rows the level has had so far, with recent ones counting most. It shows a burst of
    payments on a card, or how often a customer buys a product."""
    return History("count", _microseconds(half_life))


@encoder(
    "Time since",
    FAMILY,
    "the days since the level's last row",
    _AT,
    neutral="missing",
    history=True,
    needs_setup=True,
)
def time_since(at: str) -> History:
    """How long ago the level last occurred, such as the days since a customer's last order. It is
    missing for a level's first row."""
    return History("age")
