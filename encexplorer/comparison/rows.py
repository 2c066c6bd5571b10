"""Rows as tasks use them, and the matrices that a plan makes of them. No pandas from here on.

rows = Rows.of(dataset)
design = Design(rows.take(split.train), steps)
trained = model.fit(design.training_matrix(), design.sample)
trained.predict(design.matrix(rows.take(split.valid)))
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from encexplorer.core.arrays import Floats, Ints, Matrix, require_dense_fits
from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import Levels
from encexplorer.core.observations import Observations, read_weights
from encexplorer.dataset.dataset import Dataset
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.encoding import Encoding
from encexplorer.pipeline.features import Fit
from encexplorer.pipeline.plans import Source, Steps, source_title
from encexplorer.sources import as_source


@dataclass(frozen=True, eq=False)
class Rows:
    """`names` are the features in the table's order. Each is in `levels`, `numbers` or both."""

    names: tuple[str, ...]
    levels: Mapping[str, Levels]
    numbers: Mapping[str, Floats]
    observations: Observations

    @classmethod
    def of(cls, dataset: Dataset, also: Iterable[str] = ()) -> "Rows":
        """`also` names further columns that some plan encodes."""
        encoded = {*dataset.categorical, *also}
        numbers = {name: dataset.numbers(name) for name in dataset.numeric}
        names = tuple(name for name in dataset.roles if name in encoded or name in numbers)
        levels = {name: dataset.column(name) for name in names if name in encoded}
        return cls(names, levels, numbers, dataset.observations)

    def of_test(self, dataset: Dataset) -> "Rows | None":
        """The same columns of the test rows that have a target, if there are any."""
        if dataset.test is None or dataset.test_labels is None:
            return None
        kept, target = dataset.test_labels
        weights = None
        if dataset.setup.weight in dataset.test.columns:
            try:
                weights = read_weights(dataset.test[dataset.setup.weight].iloc[kept])
            except EncexplorerError as error:
                raise EncexplorerError(f"Test table: {error}") from None
        return Rows(
            self.names,
            {name: dataset.test_column(name).take(kept) for name in self.levels},
            {name: dataset.numbers(name, test=True)[kept] for name in self.numbers},
            Observations(len(kept), target, weights),
        )

    def take(self, rows: Ints) -> "Rows":
        """These rows alone: a level without a row among them is unseen."""
        levels = {name: column.take(rows) for name, column in self.levels.items()}
        numbers = {name: column[rows] for name, column in self.numbers.items()}
        return Rows(self.names, levels, numbers, self.observations.take(rows))

    def table(self, names: Iterable[str]) -> ColumnCache:
        return ColumnCache.of_levels({name: self.levels[name] for name in names})

    def seeded(self, seed: int) -> "Rows":
        return replace(self, observations=replace(self.observations, seed=seed % 2**32))


class Design:
    """A plan fitted on training rows. Its columns stand in the order of TableEncoder's."""

    def __init__(self, train: Rows, steps: Steps) -> None:
        self.train, self.observations = train, train.observations
        self._parts: list[Fit | str] = []
        for source in dict.fromkeys([*((name,) for name in train.names), *steps]):
            if source in steps:
                self._parts += [self._fit(source, encoding) for encoding in steps[source]]
            elif source[0] in train.numbers:
                self._parts.append(source[0])
        #: The source of each column of the matrices.
        self.sources: list[Source] = []
        for part in self._parts:
            if isinstance(part, str):
                self.sources.append((part,))
            else:
                self.sources += [part.feature.step.columns] * part.feature.codebook.width

    def training_matrix(self) -> Matrix:
        """The training rows under each encoding's scheme."""
        return self._join(self.train, Fit.training_values)

    def matrix(self, rows: Rows) -> Matrix:
        """Other rows, from the codebooks."""
        return self._join(
            rows, lambda fit: fit.feature.encode(rows.table(fit.feature.step.columns))
        )

    def _fit(self, source: Source, encoding: Encoding) -> Fit:
        try:
            return Fit(as_source(source), encoding, self.train.table(source), self.observations)
        except EncexplorerError as error:
            raise EncexplorerError(f"Column {source_title(source)!r}: {error}") from None

    def _join(self, rows: Rows, values: Callable[[Fit], Matrix]) -> Matrix:
        size = rows.observations.size
        books = [part.feature.codebook for part in self._parts if isinstance(part, Fit)]
        dense_width = sum(book.width for book in books if not sparse.issparse(book.values))
        require_dense_fits(
            size, dense_width, "The encoded table", "Pool rare levels with min_count, sample rows"
        )
        blocks = (
            rows.numbers[part][:, None] if isinstance(part, str) else values(part)
            for part in self._parts
        )
        if any(sparse.issparse(book.values) for book in books):
            return sparse.hstack(list(map(sparse.csr_matrix, blocks)), format="csr")
        # Without features, one column of zeros lets every model predict the prior.
        joined, start = np.zeros((size, len(self.sources) or 1), order="F"), 0
        for block in blocks:
            joined[:, start : start + block.shape[1]] = block
            start += block.shape[1]
        return joined
