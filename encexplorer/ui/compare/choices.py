"""What the visitor asks to compare, and the widgets that ask."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from encexplorer.comparison.contenders import (
    BASELINES,
    Contender,
    default_names,
    make_contender,
    with_distinct_names,
)
from encexplorer.comparison.metrics import METRICS, metrics_for
from encexplorer.comparison.models import MODELS, Model, find_model
from encexplorer.comparison.running import FOLDS, REPEATS, Protocol
from encexplorer.encoders.parameters import Parameter
from encexplorer.pipeline.encoding import Encoding, fits_task, title_of
from encexplorer.ui.glossary import HELP
from encexplorer.ui.parameters import encoder_names, encoder_title, encoding_editor, leaks
from encexplorer.ui.state import Workspace
from encexplorer.ui.widgets import controlled

SAMPLE_SIZES = (10_000, 100_000, 500_000)
SAMPLED_ABOVE, USUAL_SAMPLE, ALL_ROWS = 200_000, 100_000, 0
MOST_FOLDS, MOST_REPEATS = 20, 10
_KEY = "compare-choices"


@dataclass
class Choices:
    """They outlive a change of table or task; what does not suit the present one is passed over."""

    names: list[str] | None = None  # None for the default set
    variants: dict[str, Encoding] = field(
        default_factory=lambda: {"target:in_sample": Encoding("target:in_sample")}
    )
    draft: Encoding = field(default_factory=lambda: Encoding("m_estimate", m=10))
    metric: str | None = None
    model: str = "lightgbm"
    model_settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    folds: int = FOLDS.default
    repeats: int = REPEATS.default
    rows: int | None = None  # None to decide by the table's size


def _choices() -> Choices:
    return st.session_state.setdefault(_KEY, Choices())


def chosen_protocol(space: Workspace) -> Protocol:
    chosen, size = _choices(), space.dataset.observations.size
    metrics = [metric.name for metric in metrics_for(space.dataset.target.task)]
    rows = USUAL_SAMPLE if chosen.rows is None and size > SAMPLED_ABOVE else chosen.rows
    return Protocol(
        chosen.metric if chosen.metric in metrics else metrics[0],
        _model(chosen),
        chosen.folds,
        chosen.repeats,
        rows if rows and rows < size else None,
    )


def chosen_contenders(space: Workspace) -> list[Contender]:
    """With the visitor's plan, unless it is one of the others."""
    chosen = _choices()
    model, options = _model(chosen), _options(space)
    contenders = [contender_for(space, options[name], model) for name in _names(space)]
    own = make_contender(space.old_plan, space.dataset, model)
    return with_distinct_names(contenders + [own] * (own not in contenders))


def contender_for(space: Workspace, choice: Any, model: Model) -> Contender:
    return make_contender(choice, space.dataset, model).without(dropped_columns(space))


def dropped_columns(space: Workspace) -> list[str]:
    """A column that the plan drops may be a leak, so no contender gets it back."""
    dropped = [key for key, how in space.old_plan.items() if how == "drop" and isinstance(key, str)]
    return dropped if len(dropped) < len(space.dataset.categorical) else []


def pick_contenders(space: Workspace) -> None:
    options = _options(space)
    st.multiselect(
        "Contenders",
        list(options),
        format_func=lambda name: _title(options[name]),
        help="Each encodes every categorical column its own way. Your plan is always scored too. "
        "**Native** means that the booster handles the categories itself.",
        placeholder="Only your plan",
        **_wire("names", _names(space)),
    )


def add_variant(space: Workspace) -> None:
    chosen, task = _choices(), space.dataset.target.task
    if not fits_task(chosen.draft, task):
        chosen.draft = Choices().draft
    chosen.draft = encoding_editor(chosen.draft, key="compare-draft", task=task)

    name = str(chosen.draft)
    added = name in _names(space)
    # Not a callback, which would miss an edit that arrives together with the click.
    if st.button("Among the contenders" if added else "Add it", "compare-add", disabled=added):
        chosen.names = list(dict.fromkeys([*_names(space), name]))
        chosen.variants.setdefault(name, chosen.draft)
        st.rerun()


def edit_protocol(space: Workspace) -> None:
    protocol = chosen_protocol(space)
    left, middle, right = st.columns(3)
    with left:
        st.selectbox(
            "Metric",
            [metric.name for metric in metrics_for(space.dataset.target.task)],
            format_func=lambda name: METRICS[name].title,
            help=METRICS[str(protocol.metric)].explanation,
            **_wire("metric", protocol.metric),
        )
        st.number_input("Folds", 2, MOST_FOLDS, help=HELP["fold"], **_wire("folds", protocol.folds))
        st.number_input(
            "Repeats",
            1,
            MOST_REPEATS,
            help="How often the rows are dealt into folds afresh. More can tell closer contenders "
            "apart. Forward folds are never repeated.",
            **_wire("repeats", protocol.repeats),
        )
    with middle:
        st.selectbox(
            "Model",
            list(MODELS),
            format_func=lambda name: MODELS[name].title,
            help="The same for every encoding. The ranking depends on it: label codes suit trees "
            "and mislead a linear model.",
            **_wire("model", protocol.model.name),
        )
    for position, spec in enumerate(protocol.model.specs()):
        with middle if position < 2 else right:
            _model_setting(protocol.model, spec)
    st.caption("Groups, times, weights and the seed are set on the Data page.")


def pick_rows(space: Workspace) -> None:
    size = space.dataset.observations.size
    if sizes := [rows for rows in SAMPLE_SIZES if rows < size]:
        st.selectbox(
            "Rows",
            [*sizes, ALL_ROWS],
            format_func=lambda rows: f"A sample of {rows:,} rows" if rows else f"All {size:,} rows",
            label_visibility="collapsed",
            width=250,
            **_wire("rows", chosen_protocol(space).max_rows or ALL_ROWS),
        )


def _model(chosen: Choices) -> Model:
    return find_model(chosen.model, chosen.model_settings.get(chosen.model))


def _options(space: Workspace) -> dict[str, str | Encoding]:
    task = space.dataset.target.task
    variants = {name: one for name, one in _choices().variants.items() if fits_task(one, task)}
    return variants | {name: name for name in (*BASELINES, *encoder_names(task))}


def _names(space: Workspace) -> list[str]:
    chosen, options = _choices(), _options(space)
    if chosen.names is None:
        return default_names(space.dataset.target.task, _model(chosen))
    return [name for name in chosen.names if name in options]


def _title(choice: str | Encoding) -> str:
    if isinstance(choice, Encoding):
        return title_of(choice) + " (leaks)" * leaks(choice)
    return BASELINES.get(choice) or encoder_title(choice)


def _model_setting(model: Model, spec: Parameter) -> None:
    settings = _choices().model_settings.setdefault(model.name, {})
    number = int if spec.kind == "whole" else float
    st.number_input(
        spec.name.replace("_", " ").capitalize(),
        number(spec.low),
        number(spec.high),
        step=number(1 if spec.high > 1 else 0.01),
        format="%d" if number is int else "%g",
        help=spec.help,
        **_wire(spec.name, getattr(model, spec.name), settings.__setitem__),
    )


def _wire(name: str, shown: Any, store: Callable[[str, Any], None] | None = None) -> dict[str, Any]:
    key, store = controlled(f"compare-{name}", shown), store or _choices().__setattr__
    return {"key": key, "on_change": lambda: store(name, st.session_state[key])}
