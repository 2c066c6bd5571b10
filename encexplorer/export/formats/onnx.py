"""One ONNX graph, for a service in any language."""

import math
from functools import partial
from numbers import Real
from typing import Any

import pandas as pd

from encexplorer.core.text import level_key
from encexplorer.export.bundle import Bundle
from encexplorer.export.format import Files, RunnableFormat, Snippet, Transform
from encexplorer.export.snippets import pairs, wrapped
from encexplorer.graphs.graph import (
    beyond_onnx,
    double_inputs,
    output_names,
    require_numbers,
    to_onnx,
)
from encexplorer.graphs.running import inputs_for, open_session
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.later_rows import with_later_times
from encexplorer.pipeline.predictions import prediction_names
from encexplorer.predictors.card import TOTAL


class Onnx(RunnableFormat):
    suffixes = (".onnx",)
    title, noun = "ONNX", "ONNX graph"
    rank = 50
    within_sql = True
    refuses_cells = False
    runs_in = "Java, C# or other"
    how_run = "Run in ONNX Runtime"

    def about(self, bundle: Bundle) -> str:
        return "For ONNX Runtime. A row that it cannot read gives NaN."

    def require_fits(self, pipeline: FittedPipeline) -> None:
        require_numbers(pipeline)

    def write(self, bundle: Bundle) -> bytes:
        return to_onnx(bundle.pipeline, bundle.sql.known_levels)

    def file_name(self, bundle: Bundle) -> str:
        is_whole = self.encodes_unseen(bundle.pipeline)
        return super().file_name(bundle) if is_whole else f"{bundle.stem}_known_levels.onnx"

    def files(self, bundle: Bundle) -> Files:
        return {self.file_name(bundle): to_onnx(bundle.pipeline, known_levels=True)}

    def snippets(self, bundle: Bundle) -> list[Snippet]:
        results = ", ".join(output_names(bundle.pipeline))
        lines = [
            "import numpy as np",
            "import onnxruntime",
            "",
            f'session = onnxruntime.InferenceSession("{self.file_name(bundle)}")',
            '# A missing number is np.nan, and a missing text is "".',
            wrapped("row = {", pairs(_example(bundle)), "}"),
            "inputs = {name: np.array([cell]) for name, cell in row.items()}",
            f"{results if ',' in results else f'[{results}]'} = session.run(None, inputs)",
        ]
        caption = "Only this call from Python is tested. Other languages give the same inputs:"
        return [Snippet("\n".join(lines), caption=caption)]

    def load(self, bundle: Bundle) -> Transform:
        session = open_session(to_onnx(bundle.pipeline, known_levels=True))
        return partial(_run, session, bundle.pipeline)

    def read_call(self, bundle: Bundle) -> None:
        """A service has its numbers as numbers, and reads no file."""

    def encodes_unseen(self, pipeline: FittedPipeline) -> bool:
        return not beyond_onnx(pipeline)


def _example(bundle: Bundle) -> dict[str, Any]:
    """Each input's type, with a training cell where there is one."""
    doubles, row = set(double_inputs(bundle.pipeline)), dict[str, Any]()
    for name in bundle.pipeline.required:
        cells = bundle.training.dataset.frame[name].head(100).dropna() if bundle.training else ()
        cell = next(iter(cells), None)
        if name not in doubles:
            row[name] = level_key(cell) or ""
        else:
            row[name] = float(cell) if isinstance(cell, Real) and math.isfinite(cell) else 0.0
    later = with_later_times(bundle.pipeline, pd.DataFrame(index=[0]))
    return row | {str(name): str(times.iloc[0]) for name, times in later.items()}


def _run(session: Any, pipeline: FittedPipeline, rows: pd.DataFrame) -> pd.DataFrame:
    features, *answers = session.run(None, inputs_for(session, pipeline, rows))
    if pipeline.model:
        return pd.DataFrame(answers[0], rows.index, prediction_names(pipeline))
    frame = pd.DataFrame(features, rows.index, pipeline.served.output_names)
    return frame.assign(**{TOTAL: answers[0]}) if pipeline.card else frame


FORMAT = Onnx()
