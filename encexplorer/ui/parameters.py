"""Widgets for an Encoding, built from the registry's parameter specs.

    chosen[slot] = encoding_editor(chosen[slot], key=f"contender-{slot}", task=task)

The caller keeps the Encoding: it stores what an editor returns and passes that in on the next
run. The widgets always show it, so they survive page changes and follow changes made elsewhere.
`levels` is the one column being encoded. Without it, orders and mappings are not offered.
`weights` are those of its rows, which decide what is pooled.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from encexplorer.core.arrays import Floats
from encexplorer.core.levels import Levels
from encexplorer.encoders import ENCODERS
from encexplorer.encoders.catalogue import PRE_STEPS, PRESETS, SCHEMES, schemes_for
from encexplorer.encoders.parameters import Parameter
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.encoding import (
    Encoding,
    encoder_of,
    fits_task,
    settings_of,
    specs_of,
    with_parameters,
)
from encexplorer.ui.glossary import HELP
from encexplorer.ui.level_grids import GRIDS, level_grid, starting_groups
from encexplorer.ui.text import escape
from encexplorer.ui.widgets import controlled, show_error

NO_PRE_STEPS = {spec.name: spec.default for spec in PRE_STEPS}
# Where a parameter's name would not read well.
_LABELS = {
    "folds": "Inner folds",
    "min_count": "Pool levels with fewer rows than",
    "normalize": "Ignore case and spacing",
    "max_levels": "Most columns",
    "min_share": "Smallest group",
    "n_min": "Top up to (n_min)",
    "ngram": "N-gram length",
    "stats": "Statistics",
    "backoff": "Back off under",
    "serve": "New rows get",
    "refit": "The refitted table",
    "fold_mean": "The mean of the folds",
}


def encoding_editor(
    encoding: Encoding, *, key: str, task: str, levels: Levels | None = None
) -> Encoding:
    """The encoder, then its settings folded away, then a warning if the scheme leaks."""
    encoding = pick_encoder(encoding, key=key, task=task, levels=levels)
    with st.expander("Settings"):
        encoding = edit_settings(encoding, key=key, levels=levels)
        encoding = edit_pre_steps(encoding, key=key, levels=levels)
    warn_of_leak(encoding)
    return encoding


def pick_encoder(
    encoding: Encoding,
    *,
    key: str,
    task: str,
    levels: Levels | None = None,
    weights: Floats | None = None,
    order: Sequence[str] | None = None,
    **more: Any,
) -> Encoding:
    """A list of the encoders and presets. `order` is a suggestion for those that take one."""
    with _edits(f"{key}-encoder") as edits:
        if (name := edits.changes.get("name", encoding.name)) != encoding.name:
            own_order = encoding.parameters.get("order", order)
            encoding = Encoding(name, **pre_steps_of(encoding))
            if name == "segment" and levels is not None:
                groups = starting_groups(encoding, levels, weights, own_order)
                encoding = with_parameters(encoding, mapping=groups)
            elif "order" in specs_of(encoding):
                encoding = with_parameters(encoding, order=own_order)
        st.selectbox(
            "Encoder",
            list(dict.fromkeys([*encoder_names(task, levels is not None), encoding.name])),
            format_func=encoder_title,
            help=HELP["encoding"],
            **edits.wire("name", encoding.name),
            **more,
        )
    return encoding


def edit_settings(
    encoding: Encoding, *, key: str, levels: Levels | None = None, weights: Floats | None = None
) -> Encoding:
    """The encoder's own parameters and its scheme, with the scheme's parameters folded away."""
    with _edits(f"{key}-{encoding.name}-settings") as edits:
        encoding = edits.applied_to(encoding)
        encoder = encoder_of(encoding)
        for spec in encoder.parameters:
            _widget(spec, encoding, edits, levels, weights)
        if encoding.scheme:
            st.selectbox(
                "Scheme",
                schemes_for(encoder),
                format_func=scheme_title,
                help=HELP["scheme"],
                **edits.wire("scheme", encoding.scheme),
            )
            scheme = SCHEMES[encoding.scheme]
            if not scheme.leaks:
                st.caption(scheme.explanation)
            with st.expander("Advanced", type="compact"):
                for spec in scheme.parameters:
                    _widget(spec, encoding, edits, levels)
    return encoding


def edit_pre_steps(encoding: Encoding, *, key: str, levels: Levels | None = None) -> Encoding:
    """Pooling rare levels and merging labels, which every encoder takes."""
    with _edits(f"{key}-pre-steps") as edits:
        encoding = edits.applied_to(encoding)
        for spec in reversed(PRE_STEPS):
            _widget(spec, encoding, edits, levels)
    return encoding


def warn_of_leak(encoding: Encoding) -> None:
    if leaks(encoding):
        scheme = SCHEMES[str(encoding.scheme)]
        words = f"**{scheme.title} leaks the target.** {scheme.explanation} K-fold is safe."
        st.warning(words, icon=":material/warning:")


def leaks(encoding: Encoding) -> bool:
    return encoding.scheme is not None and SCHEMES[encoding.scheme].leaks


def encoder_names(task: str, with_levels: bool = False) -> list[str]:
    """The encoders that suit the task, then the presets. `segment` is nothing without levels."""
    names = [name for name in (*ENCODERS, *PRESETS) if fits_task(Encoding(name), task)]
    return [name for name in names if with_levels or name != "segment"]


def encoder_title(name: str) -> str:
    return (PRESETS.get(name) or ENCODERS[name]).title + " (leaks)" * leaks(Encoding(name))


def scheme_title(name: str) -> str:
    return SCHEMES[name].title + " (leaks)" * SCHEMES[name].leaks


def pre_steps_of(encoding: Encoding) -> dict[str, Any]:
    settings = settings_of(encoding)
    return {name: settings[name] for name in NO_PRE_STEPS}


@dataclass
class _Edits:
    """What the user has changed in one editor since it was last drawn."""

    key: str
    changes: dict[str, Any] = field(default_factory=dict)

    def wire(self, name: str, shown: Any, read: Callable[[Any], Any] = lambda value: value) -> Any:
        """The arguments that make a widget show `shown` and report its changes here."""
        key = controlled(f"{self.key}-{name}", shown)
        return {"key": key, "on_change": lambda: self.record(name, read(st.session_state[key]))}

    def record(self, name: str, value: Any) -> None:
        st.session_state.setdefault(self.key, {})[name] = value

    def applied_to(self, encoding: Encoding) -> Encoding:
        for name, value in self.changes.items():
            try:
                encoding = with_parameters(encoding, **{name: value})
            except EncexplorerError as error:
                show_error(EncexplorerError(f"{error} The last value is kept."))
        return encoding


@contextmanager
def _edits(key: str) -> Iterator[_Edits]:
    yield _Edits(key, st.session_state.get(key, {}))
    # Only now: the next click can stop a run half way, before the caller has the result.
    st.session_state.pop(key, None)


def _widget(
    spec: Parameter,
    encoding: Encoding,
    edits: _Edits,
    levels: Levels | None,
    weights: Floats | None = None,
) -> None:
    value = settings_of(encoding)[spec.name]
    label, wire = _label(spec.name), partial(edits.wire, spec.name)
    help_text = f"{escape(spec.help)} In Python: `{spec.name}`."
    if spec.kind in GRIDS:
        if levels is not None:
            report = partial(edits.record, spec.name)
            level_grid(spec, encoding, levels, weights, f"{edits.key}-{spec.name}", report)
    elif spec.kind in ("whole", "number"):
        number: Callable[[float], Any] = int if spec.kind == "whole" else float
        unset = spec.default is None or isinstance(spec.default, str)
        start: Any = None if unset else "min"
        st.number_input(
            label,
            min_value=number(spec.low),
            max_value=number(spec.high) if spec.high < float("inf") else None,
            value=start,
            step=number(1 if spec.high > 1 else 0.01),
            format="%d" if number is int else "%g",
            placeholder=(spec.default or "no limit") if unset else None,
            help=help_text,
            **wire(
                None if isinstance(value, str) else value,
                lambda typed: spec.default if typed is None else typed,
            ),
        )
    elif spec.kind == "numbers":
        shown = ", ".join(f"{number:g}" for number in value)
        st.text_input(label, help=f"{help_text} Separate them by commas.", **wire(shown, _numbers))
    elif spec.kind == "flag":
        st.checkbox(label, help=help_text, **wire(value))
    elif spec.kind == "text":
        st.text_input(label, help=help_text, **wire(value))
    elif spec.kind == "choice":
        st.selectbox(label, spec.choices, format_func=_label, help=help_text, **wire(value))
    else:
        st.multiselect(label, spec.choices, format_func=_label, help=help_text, **wire(list(value)))


def _label(name: str) -> str:
    """A single letter is a symbol of the formula, and keeps its case."""
    return _LABELS.get(name) or (name.replace("_", " ").capitalize() if len(name) > 1 else name)


def _numbers(text: str) -> list[float] | str:
    try:
        return [float(piece) for piece in text.replace(",", " ").split()]
    except ValueError:
        return text  # The parameter's own check words the refusal.
