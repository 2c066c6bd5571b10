"""Widgets for an Encoding, built from the registry's parameter specs.

They hold nothing. `wire` gives each the arguments that show its value and report a change.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import streamlit as st

from encexplorer.encoders import ALL_ENCODERS, ENCODERS
from encexplorer.encoders.catalogue import PRE_STEPS, PRESETS, SCHEMES, schemes_for
from encexplorer.encoders.parameters import Parameter, ParameterKind
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.encoding import (
    Encoding,
    encoder_of,
    fits_task,
    leaks,
    settings_of,
)
from encexplorer.reports.glossary import HELP
from encexplorer.ui.text import counted, escape, typed_numbers
from encexplorer.ui.widgets import verdict

# Where a parameter's name would not read well.
_LABELS = {
    "folds": "Inner folds",
    "half_life": "Half-life",
    "normalize": "Ignore case and spacing",
    "max_levels": "Most columns",
    "min_share": "Smallest group",
    "n_min": "Top up to",
    "ngram": "N-gram length",
    "stats": "Statistics",
    "backoff": "Back off under",
    "serve": "New rows get",
    "of": "Mean of",
    "distance": "Add each row's distance from it",
    "cyclic": "As sine and cosine",
    "refit": "The refitted table",
    "fold_mean": "The mean of the folds",
}


#: From a parameter's name, its value as the widget shows it, and how to read a new one.
Wire = Callable[[str, Any, Callable[[Any], Any]], dict[str, Any]]
_OF_LEVELS = ("order", "mapping", "merges")  # the kinds of parameter that have other editors


def pick_encoder(encoding: Encoding, names: Sequence[str], **more: Any) -> None:
    offered = list(dict.fromkeys([*names, encoding.name]))
    st.selectbox("Encoder", offered, format_func=encoder_title, help=HELP["encoding"], **more)


def edit_parameters(encoding: Encoding, wire: Wire, numbers: Sequence[str] = ()) -> None:
    """The encoder's own and its scheme. `numbers` are the columns that a parameter may name."""
    encoder = encoder_of(encoding)
    for spec in encoder.parameters:
        _widget(spec, _label(spec.name), encoding, wire, numbers)
    if not encoding.scheme:
        return
    st.selectbox(
        "Scheme",
        schemes_for(encoder),
        format_func=scheme_title,
        help=HELP["scheme"],
        **wire("scheme", encoding.scheme, _as_it_is),
    )
    scheme = SCHEMES[encoding.scheme]
    if not scheme.leaks:
        st.caption(scheme.explanation)
    with st.expander("Advanced", type="compact"):
        for spec in scheme.parameters:
            _widget(spec, _label(spec.name), encoding, wire)


def edit_pre_steps(encoding: Encoding, wire: Wire, counts_rows: bool) -> None:
    """Pooling rare levels and ignoring case, which every encoder takes."""
    for spec in reversed(PRE_STEPS):
        label = pooling_label(counts_rows) if spec.name == "min_count" else _label(spec.name)
        _widget(spec, label, encoding, wire)


def warn_of_leak(encoding: Encoding) -> None:
    if leaks(encoding):
        scheme = SCHEMES[str(encoding.scheme)]
        words = f"**{scheme.title} leaks the target.** {scheme.explanation} K-fold is safe."
        verdict(words, "caution")


def encoder_names(
    task: str, reads: Sequence[str] = ("levels",), labels: bool = False, numbers: bool = False
) -> list[str]:
    """The encoders and presets that suit the task and the column, but for histories.

    `labels` and `numbers` say whether a parameter could name its labels, or another column.
    """
    has: dict[ParameterKind, bool] = {"mapping": labels, "column": numbers}
    lacking = [kind for kind, own in has.items() if not own]
    names = (name for kind in reads for name in _suitable(task, kind, labels))
    return [name for name in names if not any(map(encoder_of(Encoding(name)).requires, lacking))]


@cache
def _suitable(task: str, reads: str, needing_setup: bool) -> list[str]:
    every = map(Encoding, (*(ALL_ENCODERS if needing_setup else ENCODERS), *PRESETS))
    timeless = (one for one in every if not encoder_of(one).history)
    return [one.name for one in timeless if encoder_of(one).reads == reads and fits_task(one, task)]


@cache
def encoder_title(name: str) -> str:
    remark = " (downloads a model)" if name == "embedding" else " (leaks)" * leaks(Encoding(name))
    return (PRESETS.get(name) or ALL_ENCODERS[name]).title + remark


def scheme_title(name: str) -> str:
    return SCHEMES[name].title + " (leaks)" * SCHEMES[name].leaks


def pooling_label(counts_rows: bool) -> str:
    return f"Pool levels with {'fewer rows' if counts_rows else 'less total weight'} than"


def rarity(least: int, counts_rows: bool) -> str:
    """Which levels are pooled."""
    return f"under {counted(least, 'row') if counts_rows else f'a total weight of {least:,}'}"


def entered(value: Any) -> Any:
    """From a box with ``value=None``. Without that, an emptied box reports its minimum."""
    if value is None:
        raise EncexplorerError("That box needs a number.")
    return value


def _as_it_is(value: Any) -> Any:
    return value


def _widget(
    spec: Parameter, label: str, encoding: Encoding, wire_of: Wire, numbers: Sequence[str] = ()
) -> None:
    def wire(shown: Any, read: Callable[[Any], Any] = _as_it_is) -> dict[str, Any]:
        return wire_of(spec.name, shown, read)

    if spec.kind in _OF_LEVELS or spec.name == "at":  # That is the Data page's time column.
        return
    value = settings_of(encoding)[spec.name]
    help_text = escape(spec.help)
    if spec.kind in ("whole", "number"):
        wiring = wire(number_shown(value), partial(number_typed, spec))
        number_widget(label, spec, help=help_text, value=None, **wiring)
    elif spec.kind == "numbers":
        shown = ", ".join(f"{number:g}" for number in value)
        # The parameter's own check words the refusal of any other text.
        wiring = wire(shown, lambda text: typed_numbers(text) or text)
        st.text_input(label, help=f"{help_text} Separate them by commas.", **wiring)
    elif spec.kind == "flag":
        st.checkbox(label, help=help_text, **wire(value))
    elif spec.kind == "text":
        st.text_input(label, help=help_text, **wire(value))
    elif spec.kind == "duration":
        wiring = wire(value or "", lambda text: text.strip() or None)
        help_text += " Type it as 12h, 7D or 30 days."
        st.text_input(label, help=help_text, placeholder="Never fades", **wiring)
    elif spec.kind == "choice":
        st.selectbox(label, spec.choices, format_func=_label, help=help_text, **wire(value))
    elif spec.kind == "column":
        st.selectbox(label, numbers, help=help_text, **wire(value))
    else:
        chosen = wire(list(value or ()), lambda picked: picked or spec.default)
        st.multiselect(label, spec.choices, format_func=_label, help=help_text, **chosen)


def _label(name: str) -> str:
    """A single letter is a symbol of the formula, and keeps its case."""
    return _LABELS.get(name) or (name.replace("_", " ").capitalize() if len(name) > 1 else name)


def number_shown(value: Any) -> Any:
    """A word such as auto leaves the box empty, and stands in it as the placeholder."""
    return None if isinstance(value, str) else value


def number_typed(spec: Parameter, typed: Any) -> Any:
    return spec.default if typed is None else typed


def number_widget(label: str, spec: Parameter, **more: Any) -> None:
    """Where the default is no number, or with ``value=None``, the box may be left empty."""
    number: Callable[[float], Any] = int if spec.kind == "whole" else float
    unset = spec.default is None or isinstance(spec.default, str)
    more.setdefault("value", None if unset else "min")
    st.number_input(
        label,
        min_value=number(spec.low),
        max_value=number(spec.high) if spec.high < float("inf") else None,
        step=number(1 if spec.high > 1 else 0.01),
        format="%d" if number is int else "%g",
        placeholder=(spec.default or "no limit") if unset else None,
        **more,
    )
