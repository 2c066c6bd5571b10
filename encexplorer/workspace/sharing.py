"""Equal work is done once, and its result lives for as long as some visitor holds it.

A result is filed under the function that made it and that function's arguments. An uploaded file
is equal only to itself, and so is all that is made from it, so no other visitor can ask for it.
"""

import threading
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")

_VALUES: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
_LOCKS: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
_LOCK = threading.Lock()


def key_of(function: Callable[..., Any], args: tuple[Any, ...]) -> Hashable:
    if isinstance(function, partial) or "<" in function.__qualname__:
        raise TypeError(
            f"{function!r} could read values that are not among its arguments. "
            "Use a module-level function, and pass it all that it reads."
        )
    return function, _hashable(args)


def shared(key: Hashable, make: Callable[[], T], usable: Callable[[T], bool] = lambda _: True) -> T:
    """The value that someone holds under this key, or else a new one. Only one caller makes it."""
    with _LOCK:
        lock = _LOCKS.setdefault(key, threading.Lock())
    with lock:
        value = _VALUES.get(key)
        if value is None or not usable(value):
            value = _VALUES[key] = make()
        return value


def _hashable(value: Any) -> Hashable:
    if isinstance(value, list | tuple):
        return tuple(map(_hashable, value))
    if isinstance(value, dict):
        return dict, _hashable(list(value.items()))
    return frozenset(value) if isinstance(value, set) else value
