"""Running one task for each column, with progress and cancellation."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, Executor
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")
T = TypeVar("T")


@dataclass(frozen=True)
class Runner:
    executor: Executor | None = None
    progress: Callable[[int, int, str], None] | None = None
    cancel: threading.Event | None = None

    def each(self, text: str, work: Callable[[Item], T], items: Iterable[Item]) -> dict[Item, T]:
        def task(item: Item) -> T:
            self.check()
            return work(item)

        wanted = list(items)
        results = (self.executor.map if self.executor else map)(task, wanted)
        done: dict[Item, T] = {}
        for item in wanted:
            if self.progress:
                self.progress(len(done), len(wanted), text)
            done[item] = next(results)
        return done

    def one(self, text: str, work: Callable[[], T]) -> T:
        return self.each(text, lambda _: work(), [None])[None]

    def check(self) -> None:
        if self.cancel is not None and self.cancel.is_set():
            raise CancelledError


INLINE = Runner()
