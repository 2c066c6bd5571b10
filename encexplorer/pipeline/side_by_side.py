"""Working on the steps of a plan in threads."""

import operator
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from encexplorer.core.columns import ColumnCache
from encexplorer.sources import Source
from encexplorer.tasks import ROWS_WORTH_THREADS, in_threads

Item = TypeVar("Item")
T = TypeVar("T")


def side_by_side(
    work: Callable[[Item], T],
    items: Sequence[Item],
    steps: Sequence[Source | None],
    table: ColumnCache,
    beside: Sequence[Callable[[], object]] = (),
) -> list[T]:
    """`work` on each item. `steps` has the one whose levels each item reads, if any.

    `beside` is work that all steps would wait for later. A small table leaves it until then.
    """
    if table.size < ROWS_WORTH_THREADS:
        return list(map(work, items))
    columns = [[p.name for p in step.level_parts if not p.parts] if step else [] for step in steps]
    uses = Counter(name for names in columns for name in names)
    in_threads(table.__getitem__, [name for name in uses if uses[name] > 1], table.size)
    # More levels take longer, and a long column that starts last leaves the other cores idle.
    costs = [sum(map(table.levels_in_first_rows, names)) for names in columns]
    tasks: list[Callable[[], Any]] = [*(partial(work, item) for item in items), *beside]
    costs += [max(costs, default=0)] * len(beside)
    return in_threads(operator.call, tasks, table.size, costs)[: len(items)]
