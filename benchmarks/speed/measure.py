"""Timing, and one line of the result table."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass

_SECONDS_WORTH_REPEATING = 10


def seconds(work: Callable[[], object], runs: int = 5) -> float:
    """The best wall-clock time of several runs, or of as many as start within ten seconds."""
    times: list[float] = []
    while len(times) < runs and sum(times) < _SECONDS_WORTH_REPEATING:
        gc.collect()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def in_turns(*works: Callable[[], object], turns: int = 7) -> list[float]:
    """The best time of each. Taking turns spreads a slow spell of the machine over all of them."""
    rounds = [[seconds(work, runs=1) for work in works] for _ in range(turns)]
    return list(map(min, zip(*rounds, strict=True)))


@dataclass(frozen=True)
class Line:
    """Ours against a reference: at least `faster` times less, or at most `within` times more."""

    work: str
    ours: float
    reference: str
    theirs: float
    faster: float | None = None
    within: float | None = None
    unit: str = "s"

    def __str__(self) -> str:
        if self.faster:
            ratio = self.theirs / self.ours
            result, goal, met = f"{ratio:.1f}× faster", f"≥ {self.faster:g}×", ratio >= self.faster
        else:
            ratio = self.ours / self.theirs
            result, goal = f"{ratio:.2f}× as much", f"≤ {self.within:g}×"
            met = ratio <= (self.within or 0)
        ours, theirs = (
            f"{amount:,.0f} {self.unit}" if amount >= 100 else f"{amount:.3g} {self.unit}"
            for amount in (self.ours, self.theirs)
        )
        goal += "" if met else " **missed**"
        return f"| {self.work} | {ours} | {self.reference} | {theirs} | {result} | {goal} |"


HEAD = "| Work | Ours | Against | Theirs | Ratio | Target |\n|---|---|---|---|---|---|"
