"""``transform`` for a frame of a few rows."""

import numpy as np
import pandas as pd

from encexplorer.core.text import may_hold_narrow_floats
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.one_row import encode_row

_WIDEST_BY_ROW = 2_000


def encode_few_rows(fitted: FittedPipeline, frame: pd.DataFrame) -> pd.DataFrame | None:
    """Row by row, which spares each column pandas' overhead. None where that would not do."""
    names = fitted.required
    computed = [at for at, block in enumerate(fitted.blocks) if block.kind != "passed"]
    frame_cells = frame if len(frame.columns) == len(names) else frame[names]
    dtypes = dict(zip(frame_cells.columns.tolist(), frame_cells.dtypes.tolist(), strict=True))
    if any(dtypes[name].kind not in "biuf" for name in fitted.schema.passed_numbers):
        return None
    narrow = any(map(may_hold_narrow_floats, dtypes.values()))
    if narrow or not (len(frame) and computed) or len(fitted.output_names) > _WIDEST_BY_ROW:
        return None
    if fitted.needs_model:  # The usual way loads it only for an unseen label.
        return None
    if fitted.histories:  # Their steps would be listed anew after each update.
        return None
    steps = [fitted.row_steps[at] for at in computed]
    columns = frame_cells.columns.tolist()
    cells = frame_cells.to_numpy(dtype=object).tolist()
    try:
        rows = [encode_row(dict(zip(columns, row, strict=True)), steps) for row in cells]
    except ValueError:  # The usual way words the error better.
        return None
    values = np.array([list(row.values()) for row in rows], dtype=float)
    encoded = pd.DataFrame(values, frame.index, list(rows[0]), copy=False)
    if len(computed) == len(fitted.blocks):
        return encoded
    passed = {b.step.name: b.names[0] for b in fitted.blocks if b.kind == "passed"}
    copied = frame[list(passed)].set_axis(list(passed.values()), axis=1)
    return pd.concat([encoded, copied], axis=1)[fitted.output_names]
