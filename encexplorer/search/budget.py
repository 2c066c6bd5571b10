"""How much a search may do. It counts the cells that models train on, so that runs repeat."""

from collections.abc import Sequence

import numpy as np

from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import Observations
from encexplorer.core.splits import Split
from encexplorer.pipeline.encoding import encoder_of
from encexplorer.pipeline.plan import Plan
from encexplorer.search.validation import Pair

CELLS = 80_000_000
SEARCHED_ROWS = (1_000, 40_000)  # the bounds of a sample
_PLAIN_PLANS = 40  # A sample leaves room for this many scores of the first plan.
_OVERHEAD_ROWS = 1_000  # A tree's histograms cost about as much as this many more rows.
_SCREENED_CELLS, _SCREENED = 10_000_000, (30, 1_000)
_HISTORIES = (50, 500)


class SearchBudget:
    def __init__(
        self, table: ColumnCache, observations: Observations, splits: Sequence[Split] = ()
    ) -> None:
        target = observations.known_target
        #: Predictions for each row, and so trees in each round of boosting.
        self.outputs = len(target.classes) if target.task == "multiclass" else 1
        self._table, self._left = table, CELLS
        self._trained_rows = sum(len(split.train) + _OVERHEAD_ROWS for split in splits)

    @property
    def screened(self) -> int:
        """How many candidates of one kind may be screened."""
        return int(
            np.clip(_SCREENED_CELLS // (self._table.size * min(self.outputs, 3)), *_SCREENED)
        )

    def histories(self, rows: int) -> int:
        """How many may be screened, if each takes a pass over this many rows."""
        return int(np.clip(_SCREENED_CELLS // (rows * self.outputs), *_HISTORIES))

    def rows_for(self, plan: Plan, passes: float) -> int:
        """The size of a sample, if each score of `plan` trains on every row `passes` times."""
        cost = _PLAIN_PLANS * passes * max(self.width(plan), 1) * self.outputs
        return int(np.clip(CELLS / cost, *SEARCHED_ROWS))

    def cost(self, plan: Plan) -> int:
        return self._trained_rows * self.width(plan) * self.outputs

    def affords(self, plan: Plan) -> bool:
        return self.cost(plan) <= self._left

    def spend(self, plan: Plan) -> bool:
        if affordable := self.affords(plan):
            self._left -= self.cost(plan)
        return affordable

    def width(self, plan: Plan) -> int:
        return sum(map(self.pair_width, plan.pairs))

    def pair_width(self, pair: Pair) -> int:
        source, encoding = pair
        encoder = encoder_of(encoding)
        if encoder.width == "levels":
            return len(self._table[source.name].keys)
        return encoder.width or (self.outputs if encoder.supervised else 1)
