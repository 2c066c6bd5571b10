"""The first rows of the table as the plan encodes them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Matrix, require_dense_fits, to_dense
from encexplorer.dataset.dataset import Dataset
from encexplorer.pipeline.fitting import fit_plan
from encexplorer.pipeline.plan import Plan
from encexplorer.workspace.jobs import Job
from encexplorer.workspace.previews import busiest_outputs, in_turn
from encexplorer.workspace.workspace import Workspace

KEPT_ROWS = 5_000
MOST_OUTPUTS = 50  # of one encoding
MOST_COLUMNS = 400


@dataclass(frozen=True)
class EncodedRows:
    """The first rows as training gets them, and as they would be encoded if they came again."""

    training: pd.DataFrame
    served: pd.DataFrame
    made_from: dict[str, tuple[str, ...]]  # the columns behind each output that is kept
    width: int
    widest: str


def first_rows_job(space: Workspace) -> Job[EncodedRows]:
    return space.job("encode-preview", in_turn, _encode, space.dataset, space.plan, keep=1)


def _encode(dataset: Dataset, plan: Plan) -> EncodedRows:
    """Fitted on all rows. Rows and columns are cut before anything is made dense."""
    table = dataset.table_for(plan)
    found = fit_plan(plan, table, dataset.observations, remainder="numbers")
    fitted, head = found.fitted, table.take(np.arange(min(table.size, KEPT_ROWS)))

    def served_values(at: int) -> Matrix:
        feature = fitted.features[at]
        if not feature.history:
            return feature.encode(head, as_sparse=True)
        levels = feature.source.levels(head)  # At their own times, the rows would be refused.
        return feature.codebook.table_for(levels.keys)[levels.codes]

    served = fitted.matrix(head, served_values, as_sparse=True)

    def training_values(at: int) -> Matrix:
        feature = fitted.features[at]
        if not (feature.encoding.scheme or feature.history or fitted.reads_earlier_rows(feature)):
            return feature.encode(head)
        what = f"The training values of {feature.step.title!r}"
        require_dense_fits(table.size, feature.codebook.width, what, "Choose fewer outputs")
        return found.training_values(at)[: head.size]

    kept: list[int] = []
    made_from, start = {}, 0
    for block in fitted.blocks:
        own = served[:MOST_OUTPUTS, start : start + len(block.names)]
        for output in busiest_outputs(own, MOST_OUTPUTS)[: MOST_COLUMNS - len(kept)]:
            kept.append(start + output)
            made_from[block.names[output]] = () if block.kind == "passed" else block.step.columns
        start += len(block.names)

    def frame(matrix: Matrix) -> pd.DataFrame:
        values = pd.DataFrame(to_dense(matrix[:, kept]), columns=list(made_from))
        passed = {n: head.column(n).to_numpy() for n, columns in made_from.items() if not columns}
        return values.assign(**passed)

    widest = max(fitted.blocks, key=lambda block: len(block.names), default=None)
    training = fitted.matrix(head, training_values, as_sparse=True)
    return EncodedRows(
        frame(training), frame(served), made_from, start, widest.step.title if widest else ""
    )
