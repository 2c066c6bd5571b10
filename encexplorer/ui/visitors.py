"""Notice when a visitor has left, stop their jobs and give their memory back.

Streamlit has no hook for a departure, and expires a session only when some other one arrives or
leaves: the last class of the day would stay in memory all night.
"""

import asyncio
import ctypes
import gc
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Protocol

import pyarrow as pa
from streamlit import runtime

from encexplorer.limits import Limit

# How long work is kept after the connection drops, in case it comes back.
KEEP_SECONDS = Limit("keep_seconds", 120)
# Jobs go sooner, because others are waiting for their cores.
JOB_GRACE_SECONDS = 15
SWEEP_SECONDS = 1.0
# A cancelled task lets go of its data only when it next checks, so memory is returned twice.
RELEASE_AFTER_SECONDS = (1, 15)


class Belongings(Protocol):
    def cancel_jobs(self) -> None: ...


@dataclass
class _Visit:
    belongings: Belongings
    last_seen: float


class Visitors:
    """Who is here, by Streamlit session."""

    def __init__(self) -> None:
        self._visits: dict[str, _Visit] = {}
        self.watched = False

    def arrive(self, session: str, belongings: Belongings) -> None:
        if self.watched:  # With no sweeper, as under AppTest, an entry would never go.
            self._visits[session] = _Visit(belongings, time.monotonic())

    def sweep(self, is_connected: Callable[[str], bool], now: float, keep: float) -> list[str]:
        """Cancel the jobs of absent visitors; forget and return those gone for `keep` seconds."""
        gone = []
        for session, visit in self._visits.copy().items():
            if is_connected(session):
                visit.last_seen = now
                continue
            if now - visit.last_seen >= min(JOB_GRACE_SECONDS, keep):
                visit.belongings.cancel_jobs()
            if now - visit.last_seen >= keep:
                del self._visits[session]
                gone.append(session)
        return gone


VISITORS = Visitors()


def release_memory() -> None:
    """Hand freed memory back to the system, which the allocators do not do unasked."""
    gc.collect()
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


async def _sweep_for_ever(keep: float) -> None:
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        server = runtime.get_instance()
        gone = VISITORS.sweep(server.is_active_session, time.monotonic(), keep)
        for session in gone:
            server.close_session(session)  # Drops its state, uploads and downloads.
        for delay in RELEASE_AFTER_SECONDS if gone else ():
            asyncio.get_running_loop().call_later(delay, release_memory)


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    """Sweep while the server runs, on its event loop: a session may be closed only there."""
    sweeper = asyncio.create_task(_sweep_for_ever(KEEP_SECONDS.value))
    VISITORS.watched = True
    try:
        yield
    finally:
        sweeper.cancel()
