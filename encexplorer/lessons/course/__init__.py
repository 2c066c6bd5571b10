"""The lessons, one module each, in the order in which they are taught."""

from encexplorer.lessons.course import (
    boosters,
    contrasts,
    cycles,
    delays,
    drift,
    hashing,
    leakage,
    one_hot,
    order,
    shrinkage,
    woe,
)

_IN_ORDER = (
    order,
    one_hot,
    hashing,
    contrasts,
    shrinkage,
    leakage,
    woe,
    drift,
    boosters,
    cycles,
    delays,
)
LESSONS = {module.LESSON.name: module.LESSON for module in _IN_ORDER}
