"""A whole fitted plan: its inputs, its features and the layout of its output."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

import joblib
import numpy as np
import pandas as pd
from scipy import sparse

from encexplorer.core.arrays import Matrix, require_dense_fits, to_dense
from encexplorer.core.levels import ColumnCache, Kind, kind_of
from encexplorer.core.observations import Observations
from encexplorer.core.target import Task
from encexplorer.errors import EncexplorerError, listing
from encexplorer.pipeline.features import Feature, Fit
from encexplorer.pipeline.plans import Source, Steps, source_title

T = TypeVar("T")
_ROWS_WORTH_THREADS = 100_000


@dataclass(frozen=True)
class Input:
    name: str
    kind: Kind
    role: Literal["encoded", "passed", "dropped"]  # any of them may also be part of a cross


@dataclass(frozen=True)
class Block:
    """Adjacent output columns: a feature's values, or (without one) an input passed through."""

    names: tuple[str, ...]
    feature: int | None = None  # its position in ``FittedPlan.features``


@dataclass(frozen=True, eq=False)
class FittedPlan:
    inputs: tuple[Input, ...]
    features: tuple[Feature, ...]
    blocks: tuple[Block, ...]
    task: Task | None  # None where no encoding uses the target
    classes: tuple[str, ...]  # for a binary target, the event is the second
    seed: int

    @property
    def output_names(self) -> list[str]:
        return [name for block in self.blocks for name in block.names]

    def output_names_for(self, input_names: Sequence[str]) -> list[str]:
        """What the outputs would be called, had the inputs had these names."""
        new = {one.name: name for one, name in zip(self.inputs, input_names, strict=True)}
        inputs = [replace(one, name=new[one.name]) for one in self.inputs]
        features = [replace(f, source=tuple(new[n] for n in f.source)) for f in self.features]
        return [name for block in _lay_out(inputs, features) for name in block.names]

    @property
    def required(self) -> list[str]:
        """The input columns that new rows must have."""
        sources = {name for feature in self.features for name in feature.source}
        return [one.name for one in self.inputs if one.role == "passed" or one.name in sources]

    def require_columns(self, frame: pd.DataFrame) -> None:
        if absent := [name for name in self.required if name not in frame.columns]:
            raise EncexplorerError(
                f"The table lacks {listing(absent)}, which the encoder was fitted with. "
                f"It has {listing(frame.columns)}."
            )

    def encode(self, frame: pd.DataFrame, as_sparse: bool = False) -> Any:
        """New rows, from the codebooks: a DataFrame, or a CSR matrix."""
        return self.assemble(frame, self.values_of(frame, as_sparse), as_sparse)

    def values_of(self, frame: pd.DataFrame, as_sparse: bool = False) -> Callable[[int], Matrix]:
        """A function from a feature's position to its values for these new rows."""
        self.require_columns(frame)
        levels = _factorized(ColumnCache(frame), (feature.source for feature in self.features))

        def values(position: int) -> Matrix:
            feature = self.features[position]
            return feature.encode([levels[name] for name in feature.source], as_sparse)

        return values

    def assemble(
        self, frame: pd.DataFrame, values: Callable[[int], Matrix], as_sparse: bool
    ) -> Any:
        """Lay the features' values out among the columns that pass through."""
        if not as_sparse:
            self._require_dense_fits(len(frame))

        def build(block: Block) -> Any:
            if block.feature is None:
                column = frame[block.names[0]]
                return _sparse_column(column) if as_sparse else column
            if as_sparse:
                return values(block.feature)
            dense = to_dense(values(block.feature))
            return pd.DataFrame(dense, index=frame.index, columns=block.names, copy=False)

        parts = _each(build, self.blocks, len(frame))
        if not parts:
            return sparse.csr_matrix((len(frame), 0)) if as_sparse else frame.iloc[:, :0]
        return sparse.hstack(parts, format="csr") if as_sparse else pd.concat(parts, axis=1)

    def _require_dense_fits(self, rows: int) -> None:
        if not self.features:
            return
        widest = max(self.features, key=lambda feature: feature.codebook.width)
        require_dense_fits(
            rows,
            sum(feature.codebook.width for feature in self.features),
            f"The encoded table, widest in {source_title(widest.source)!r} under "
            f"{widest.encoding.name},",
            "Set sparse_output=True, pool rare levels with min_count or max_levels, use a narrow "
            "encoder such as target, encode fewer rows at a time",
        )


def fit_plan(
    levels: ColumnCache, steps: Steps, observations: Observations
) -> tuple[FittedPlan, list[Fit]]:
    """Fit every step. The fits, one for each feature, give the training rows their values."""
    frame = levels.frame
    wanted = [(source, encoding) for source, encodings in steps.items() for encoding in encodings]
    _factorized(levels, (source for source, _ in wanted))

    def fit(step: tuple[Source, Any]) -> Fit:
        source, encoding = step
        try:
            return Fit(source, [levels[name] for name in source], encoding, observations)
        except EncexplorerError as error:
            raise EncexplorerError(f"Column {source_title(source)!r}: {error}") from None

    fits = _each(fit, wanted, len(frame))
    features = tuple(each.feature for each in fits)
    inputs = tuple(Input(name, kind_of(frame[name]), _role(name, steps)) for name in frame.columns)
    target = observations.target
    task, classes = (target.task, target.classes) if target else (None, ())
    blocks = _lay_out(inputs, features)
    return FittedPlan(inputs, features, blocks, task, classes, observations.seed), fits


def _role(name: str, steps: Steps) -> Any:
    return "passed" if (name,) not in steps else "encoded" if steps[(name,)] else "dropped"


def _lay_out(inputs: Sequence[Input], features: Sequence[Feature]) -> tuple[Block, ...]:
    """Outputs stand where their column stood, and crosses at the end. All names are unique."""
    of_source: dict[Source, list[int]] = {(one.name,): [] for one in inputs}
    for position, feature in enumerate(features):
        of_source.setdefault(feature.source, []).append(position)
    # Inputs' names are reserved, so that a name in the output never means another input.
    taken = {one.name for one in inputs}
    repeats: Counter[str] = Counter()

    def unique(name: str) -> str:
        candidate = name
        while candidate in taken:
            repeats[name] += 1
            candidate = f"{name}_{repeats[name] + 1}"
        taken.add(candidate)
        return candidate

    passed = {(one.name,) for one in inputs if one.role == "passed"}
    blocks: list[Block] = []
    for source, positions in of_source.items():
        if source in passed:
            blocks.append(Block(source))
        for position in positions:
            feature = features[position]
            stem = "_x_".join(source) + (f"_{feature.encoding.name}" if len(positions) > 1 else "")
            several = len(feature.suffixes) > 1
            names = [f"{stem}_{suffix}" for suffix in feature.suffixes] if several else [stem]
            blocks.append(
                Block(source if names == list(source) else tuple(map(unique, names)), position)
            )
    return tuple(blocks)


def _factorized(levels: ColumnCache, sources: Iterable[Source]) -> ColumnCache:
    names = list(dict.fromkeys(name for source in sources for name in source))
    _each(levels.__getitem__, names, len(levels.frame))
    return levels


def _each(work: Callable[[Any], T], items: Sequence[Any], rows: int) -> list[T]:
    """Columns are independent, and NumPy and Arrow release the interpreter lock."""
    if rows < _ROWS_WORTH_THREADS or len(items) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(joblib.cpu_count()) as pool:
        return list(pool.map(work, items))


def _sparse_column(column: pd.Series) -> Matrix:
    if kind_of(column) not in ("number", "boolean"):
        raise EncexplorerError(
            f"A sparse output holds only numbers, but {column.name!r} would pass through as text "
            "or dates. Encode it, or give it 'drop' in the plan."
        )
    return sparse.csr_matrix(column.to_numpy(dtype=float, na_value=np.nan)[:, None])
