"""A history in a graph: a search for the row's step among those of its track, and the formula."""

import numpy as np

from encexplorer.core.durations import DAY
from encexplorer.core.history import History
from encexplorer.pipeline.features import Feature
from encexplorer.tensors.builder import FLOAT, Tensor
from encexplorer.tensors.table import TensorTable


def history_values(feature: Feature, track: Tensor, table: TensorTable) -> Tensor:
    """Rows × outputs, where the track of an unseen level is -1. It gives up on a row that is older
    than the history, or has no time."""
    history = feature.history
    assert history and feature.at
    dates, steps = feature.at.in_graph(table), history.steps
    time = dates.microseconds
    table.give_up(dates.is_missing | (time < history.newest))
    step, final = track.pick(steps.starts[:-1]), track.pick(steps.starts[1:] - 1)
    for bit in reversed(range(int(np.diff(steps.starts).max() - 1).bit_length())):
        further = (step + 2**bit).at_most(final)
        step = step.mask(further.pick(steps.after) < time, further)
    sees_none = (track < 0) | step.pick(steps.sums[:, 0] == 0)
    age = (time - step.pick(steps.last)).cast(FLOAT)
    return _formula(history, step, age).mask(sees_none, history.unseen[None, :])


def _formula(history: History, step: Tensor, age: Tensor) -> Tensor:
    """`History.formula`, for the rows that see an earlier one."""
    sums = history.steps.sums
    if not history.changes_with_time:
        return step.pick(history.step_values())
    if history.kind == "age":
        return age / DAY
    assert history.half_life
    fading = age.graph.node("Pow", [age.like(2), age * (-1 / history.half_life)], FLOAT)
    weight = step.pick(sums[:, 0]) * fading
    if history.kind == "count":
        return weight
    usual = history.smoothing * history.prior[None, :]
    return (step.pick(sums[:, 1:]) * fading + usual) / (weight + history.smoothing)
