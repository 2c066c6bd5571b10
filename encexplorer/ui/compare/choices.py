"""The widgets that ask what to compare, and how. The answers are settings of the project."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from encexplorer.comparison.contenders import BASELINES
from encexplorer.comparison.metrics import find_metric, metrics_for
from encexplorer.models import MODELS, installed_models
from encexplorer.pipeline.encoding import Encoding, fits_task, leaks, title_of, with_parameters
from encexplorer.reports.glossary import HELP
from encexplorer.ui.controls import controlled
from encexplorer.ui.parameters import (
    edit_parameters,
    edit_pre_steps,
    encoder_names,
    encoder_title,
    number_shown,
    number_typed,
    number_widget,
    pick_encoder,
    warn_of_leak,
)
from encexplorer.ui.state import edit_button, editing, editing_from, setting
from encexplorer.workspace import Workspace
from encexplorer.workspace.comparing import (
    chosen_encoders,
    chosen_settings,
)
from encexplorer.workspace.edits import ChangeContenders, ChangeEntry
from encexplorer.workspace.exploring import counts_rows
from encexplorer.workspace.settings import ALL_ROWS, MOST_FOLDS, MOST_REPEATS, SAMPLE_SIZES

_IN_SAMPLE = Encoding("target:in_sample")
_DRAFT, _FIRST_DRAFT = "compare.draft", Encoding("m_estimate", m=10)


def pick_contenders(space: Workspace) -> None:
    chosen = chosen_encoders(space)
    offered = [_IN_SAMPLE, *BASELINES, *encoder_names(space.dataset.target.task)]
    st.multiselect(
        "Contenders",
        [*(one for one in chosen if one not in offered), *offered],
        format_func=_title,
        help="Each encodes every categorical column its own way, and keeps the rest of your plan. "
        "Your plan is always scored too. **Native** means that the booster handles the "
        "categories itself.",
        placeholder="Only your plan",
        **editing_from("contenders", chosen, ChangeContenders),
    )


def add_variant(space: Workspace) -> None:
    draft, task = _draft(space), space.dataset.target.task

    def wire(parameter: str, shown: Any, read: Callable[[Any], Any]) -> dict[str, Any]:
        def change(new: Any) -> None:
            space.change_view({_DRAFT: with_parameters(_draft(space), **{parameter: read(new)})})

        return controlled(f"draft-{parameter}", shown, change, draft.name)

    def start(name: str) -> None:
        space.change_view({_DRAFT: Encoding(name)})

    pick_encoder(draft, encoder_names(task), **controlled("draft-encoder", draft.name, start))
    with st.expander("Settings"):
        edit_parameters(draft, wire)
        edit_pre_steps(draft, wire, counts_rows(space))
    warn_of_leak(draft)
    added = _variant(space) in chosen_encoders(space)
    label = "Among the contenders" if added else "Add it"
    edit_button(label, lambda: ChangeContenders((), [_variant(space)]), disabled=added)


def _draft(space: Workspace) -> Encoding:
    draft, task = space.view.get(_DRAFT, _FIRST_DRAFT), space.dataset.target.task
    return draft if draft.name in encoder_names(task) and fits_task(draft, task) else _FIRST_DRAFT


def _variant(space: Workspace) -> str | Encoding:
    draft = _draft(space)
    return draft.name if draft == Encoding(draft.name) else draft


def edit_settings(space: Workspace) -> None:
    settings, task = chosen_settings(space), space.dataset.target.task
    metric, model = find_metric(settings.metric, task), settings.model
    left, middle, right = st.columns(3)
    with left:
        titles = {one.name: one.title for one in metrics_for(task)}
        st.selectbox(
            "Metric",
            list(titles),
            format_func=titles.__getitem__,
            help=metric.explanation,
            **setting("metric", metric.name),
        )
        folds = setting("folds")
        st.number_input("Folds", 2, MOST_FOLDS, help=HELP["fold"], **folds)
        st.number_input(
            "Repeats",
            1,
            MOST_REPEATS,
            help="How often the rows are dealt into folds afresh. More can tell closer contenders "
            "apart. Forward folds are never repeated.",
            **setting("repeats"),
        )
    with middle:
        st.selectbox(
            "Model",
            installed_models(),
            format_func=lambda name: MODELS[name].title,
            help="The same for every encoding. The ranking depends on it: label codes suit trees "
            "and mislead a linear model.",
            **setting("model", model.name),
        )
    for position, spec in enumerate(model.specs()):
        with middle if position < 2 else right:
            shown = number_shown(getattr(model, spec.name))
            chosen = editing(f"model-{spec.name}", shown, _change_parameter, model.name, spec.name)
            number_widget(spec.name.replace("_", " ").capitalize(), spec, help=spec.help, **chosen)
    st.caption("Groups, times, weights and the seed are set on the Data page.")


def _change_parameter(model: str, name: str, typed: Any) -> ChangeEntry:
    spec = next(one for one in MODELS[model].specs() if one.name == name)
    return ChangeEntry("model_parameters", (model, name), number_typed(spec, typed))


def pick_rows(space: Workspace) -> None:
    size = space.dataset.observations.size
    if sizes := [rows for rows in SAMPLE_SIZES if rows < size]:
        st.selectbox(
            "Rows",
            [*sizes, ALL_ROWS],
            format_func=lambda rows: f"A sample of {rows:,} rows" if rows else f"All {size:,} rows",
            label_visibility="collapsed",
            width=250,
            **setting("rows", chosen_settings(space).max_rows or ALL_ROWS),
        )


def _title(choice: str | Encoding) -> str:
    if choice in BASELINES:
        return BASELINES[str(choice)]
    if isinstance(choice, str):
        return encoder_title(choice)
    return title_of(choice) + " (leaks)" * leaks(choice)
