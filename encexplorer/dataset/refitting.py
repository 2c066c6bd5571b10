"""Starting again from a saved pipeline. Its setup holds, but for what the user names."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from encexplorer.core.text import tidy_label
from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.refreshing import refresh_rows
from encexplorer.dataset.training import Training, fit_dataset
from encexplorer.errors import EncexplorerError, listing
from encexplorer.models import Model
from encexplorer.pipeline.applying import date_sources
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.plan import Plan
from encexplorer.pipeline.setup import ROW_ARGUMENTS, UNNAMED, Role, Setup


def refit(
    saved: FittedPipeline, dataset: Dataset, model: Model | None = None, keep_codes: bool = False
) -> tuple[Training, list[str]]:
    """On a dataset that was made with `saved_setup`. Also gives what the user should know."""
    if keep_codes:
        setup = dataset.setup
        # What is absent was left out on purpose, or `saved_setup` would refuse.
        absent = {use: None for use in ROW_ARGUMENTS if getattr(setup, use) is None}
        saved = replace(saved, setup=replace(saved.setup, lag=setup.lag, **absent))  # type: ignore[arg-type]
        given = replace(setup, expand=False).row_arguments(dataset.frame.__getitem__)
        fit, notices = refresh_rows(saved, dataset.levels, dataset.y, **given)
        return Training(fit.fitted, dataset, fit), notices
    plan = saved_plan(saved, among=dataset.categorical)
    return fit_dataset(dataset, plan, model, safe_names=saved.safe_names), []


def saved_setup(saved: FittedPipeline, columns: Iterable[str], **named: Any) -> Setup:
    """For a table with these columns. `named` are the fields that the user changes.

    A weight, a time or the like that is named as "" is left out.
    """
    setup, columns = saved.setup, list(columns)
    roles = saved_roles(saved, columns) | named.pop("roles", {})
    if setup.target and tidy_label(named.get("target", setup.target)) != tidy_label(setup.target):
        setup = replace(setup, task=None, positive=None)  # They belong to the other target.
    if named.get("task", setup.task) != "binary":
        setup = replace(setup, positive=None)
    if "weight" in named and not named["weight"]:
        setup = replace(setup, expand=False)
    named |= {use: None for use in (*ROW_ARGUMENTS, "lag") if named.get(use) == ""}
    related = {key: named[key] for key in ("task", "time", "exposure") if key in named}
    setup, present = setup.changed(**related), set(map(tidy_label, columns))
    for use, name in setup.names.items():
        if use not in named and tidy_label(name) not in present:
            raise _absent(use, name)
    return replace(setup, roles=roles, **named)


def _absent(use: str, name: str) -> EncexplorerError:
    had = f"the {use} column {name!r}, which this table lacks"
    had = f"{use} values that had no column name" if name == UNNAMED else had
    flag = "--" + use.replace("_", "-")
    without = f', or give {flag} "" to do without' * (use != "target")
    return EncexplorerError(f"The pipeline was fitted with {had}. Name it with {flag}{without}.")


def saved_plan(fitted: FittedPipeline, among: Collection[str] | None = None) -> Plan:
    """The plan that was fitted. `among` names the columns that may be encoded as categories."""
    left_out = [one.name for one in fitted.schema if one.role == "dropped"]
    plan = Plan.of(dict.fromkeys(left_out, "drop") | dict(fitted.plan))
    if among is None:
        return plan
    gone = {name for name in saved_categorical(fitted) if name not in among}
    return Plan(tuple(step for step in plan.steps if gone.isdisjoint(step[0].columns)))


def saved_roles(fitted: FittedPipeline, columns: Iterable[str]) -> dict[str, Role]:
    """The roles that make a table's features those of a saved pipeline."""
    roles: dict[str, Role] = dict.fromkeys(columns, "ignored")
    if absent := [name for name in fitted.required if name not in roles]:
        raise EncexplorerError(
            f"The pipeline uses {listing(absent)}, which this table lacks. It has "
            f"{listing(roles)}. Open a table with the pipeline's columns."
        )
    categorical = saved_categorical(fitted)
    dates = {date.name for date in date_sources(fitted)}
    for one in fitted.schema:
        if one.name in roles:
            other: Role = "date" if one.name in dates or one.kind == "date" else "numeric"
            roles[one.name] = "categorical" if one.name in categorical else other
    return roles | {name: role for name, role in fitted.setup.roles.items() if name in roles}


def saved_categorical(fitted: FittedPipeline) -> list[str]:
    """The columns whose own cells are levels, and those of labels that were dropped."""
    steps = (part.uncleaned for one in fitted.features for part in one.step.level_parts)
    unread = (one for one in fitted.schema if one.name not in fitted.required)
    dropped = {one.name for one in unread if one.kind in ("text", "boolean")}
    # A number that only a cross reads as levels must still reach the model as a number.
    numbers = {one.name for one in fitted.schema if (one.role, one.kind) == ("passed", "number")}
    found = ({step.name for step in steps if step.is_raw} - numbers) | dropped
    return [name for name in fitted.input_names if name in found]
