"""Parameter specs. Validation, widgets, the command line and the docs all read them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np

from encexplorer.core.durations import read_duration
from encexplorer.core.text import level_key
from encexplorer.errors import EncexplorerError, listing

ParameterKind = Literal[
    "whole",  # a whole number from low to high
    "number",  # a number from low to high
    "numbers",  # one or more such numbers
    "flag",
    "text",
    "column",  # the name of another column
    "duration",  # text such as "12h"
    "choice",  # one of choices
    "choices",  # one or more of choices
    "order",  # a list of levels
    "mapping",  # level → number
    "merges",  # level → level
]

# How a title says a parameter's value. A "(s)" is the plural of the number in front of it.
_PHRASES = {
    "at": "by {}",
    "backoff": "backing off under {}",
    "bins": "{} bin(s)",
    "buckets": "{} bucket(s)",
    "components": "{} component(s)",
    "cyclic": "sine and cosine",
    "delimiter": "split at “{}”",
    "distance": "with each row's distance",
    "drop_first": "first level dropped",
    "folds": "{} fold(s)",
    "half_life": "half-life {}",
    "inner_folds": "{} inner fold(s)",
    "mapping": "given values for {} level(s)",
    "max_levels": "at most {} column(s)",
    "merge": "{} label(s) merged",
    "min_count": "levels smaller than {} pooled",
    "min_share": "smallest share {}",
    "n_min": "topped up to {} row(s)",
    "ngram": "{}-grams",
    "normalize": "case ignored",
    "order": "given order",
    "parts": "{}",
    "permutations": "{} shuffle(s)",
    "serve": "{} for new rows",
    "shuffle": "unshuffled",
    "stats": "{}",
}


@dataclass(frozen=True)
class Parameter:
    """The default is always allowed, so it may be a word such as "auto", or None for "unset"."""

    name: str
    default: Any
    kind: ParameterKind
    help: str
    low: float = 0
    high: float = math.inf
    choices: tuple[str, ...] = ()
    required: bool = False  # The encoder's own rule refuses the default, with an example.

    def check(self, value: Any) -> Any:
        """The value as plain data, with levels spelled as their keys."""
        if value is self.default or (isinstance(value, str) and value == self.default):
            return self.default
        try:
            return self._plain(value)
        except (TypeError, ValueError):
            raise EncexplorerError(
                f"{self.name} must be {self.expects}, not {value!r:.80}."
            ) from None

    @property
    def expects(self) -> str:
        bounded = self.high < math.inf
        span = f"from {self.low:g} to {self.high:g}" if bounded else f"of {self.low:g} or more"
        word = f" or {self.default!r}" if isinstance(self.default, str) else ""
        return {
            "whole": f"a whole number {span}",
            "number": f"a number {span}{word}",
            "numbers": f"one or more different numbers {span}",
            "flag": "True or False",
            "text": "text of one character or more",
            "column": "the name of a column",
            "duration": "a duration above 0 with its unit, such as '30D', '12h' or '90 min'",
            "choice": f"one of {listing(self.choices)}",
            "choices": f"one or more of {listing(self.choices)}",
            "order": "a list of levels that names each once",
            "mapping": "a dict from level to finite number",
            "merges": "a dict from each label to the label that replaces it",
        }[self.kind]

    def in_words(self, value: Any) -> str:
        """A checked value that is not the default, such as ``8 buckets``."""
        match self.kind:
            case "whole" | "number" | "numbers":
                shown = "/".join(
                    one if isinstance(one, str) else f"{one:g}" for one in _several(value)
                )
            case "choice" | "choices":
                shown = "/".join(_several(value)).replace("_", " ")
            case "mapping" | "merges":
                shown = f"{len(value):,}"
            case _:
                shown = str(value)
        is_symbol = len(self.name) == 1  # of the encoder's formula
        usual = f"{self.name} = {{}}" if is_symbol else f"{self.name.replace('_', ' ')} {{}}"
        return _PHRASES.get(self.name, usual).replace("(s)", "s" * (shown != "1")).format(shown)

    def _plain(self, value: Any) -> Any:
        match self.kind:
            case "whole":
                _require(self._number(value) % 1 == 0)
                return int(value)
            case "number":
                return self._number(value)
            case "numbers":
                return _distinct(map(self._number, _several(value)))
            case "flag":
                _require(isinstance(value, bool | np.bool_))
                return bool(value)
            case "text":
                _require(isinstance(value, str) and value != "")
                return str(value)
            case "column":
                _require(isinstance(value, str | int))
                return str(value)
            case "duration":
                duration = read_duration(value, self.name)
                _require(duration.amount >= 1 and not duration.plain)
                return duration.text
            case "choice":
                return self.choices[self.choices.index(value)]
            case "choices":
                return _distinct(self.choices[self.choices.index(one)] for one in _several(value))
            case "order":
                _require(not isinstance(value, str | set | Mapping))
                return _distinct(map(level_key, value))
            case "mapping":
                return {level_key(level): _finite(number) for level, number in dict(value).items()}
            case "merges":
                _require(all(map(_is_single, dict(value).values())))
                return {level_key(old): level_key(new) for old, new in dict(value).items()}

    def _number(self, value: Any) -> float:
        _require(not isinstance(value, bool) and self.low <= _finite(value) <= self.high)
        return float(value)


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError


def _finite(value: Any) -> float:
    _require(isinstance(value, Real) and math.isfinite(value))
    return float(value)


def _is_single(value: Any) -> bool:
    return isinstance(value, str) or not isinstance(value, Iterable)


def _several(value: Any) -> Iterable[Any]:
    return [value] if _is_single(value) else value


def _distinct(values: Iterable[Any]) -> tuple[Any, ...]:
    items = tuple(values)
    _require(0 < len(items) == len(set(items)))
    return items
