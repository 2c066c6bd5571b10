"""A fitted pipeline, and the one way from it and some rows to their values."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from encexplorer.core.arrays import (
    Floats,
    Matrix,
    finite_or_missing,
    require_dense_fits,
    require_sparse_fits,
    to_dense,
)
from encexplorer.core.caching import cached_property
from encexplorer.core.columns import ColumnCache
from encexplorer.core.history import History
from encexplorer.core.libraries import require_sentence_model
from encexplorer.core.names import match_names
from encexplorer.core.target import Task, parse_task
from encexplorer.errors import EncexplorerError, listing
from encexplorer.pipeline.distributions import Distribution
from encexplorer.pipeline.encoding import encoder_of
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fingerprint import Fingerprint
from encexplorer.pipeline.layout import Block, lay_out
from encexplorer.pipeline.ledger import Ledger
from encexplorer.pipeline.one_row import prepare_rows
from encexplorer.pipeline.plan import Plan
from encexplorer.pipeline.schema import Schema
from encexplorer.pipeline.setup import Setup
from encexplorer.pipeline.side_by_side import side_by_side
from encexplorer.pipeline.steps import serving_steps
from encexplorer.predictors import Card, PlainModel, Predictor
from encexplorer.predictors.card import TOTAL
from encexplorer.sources import Clean, Date, Source

#: From a feature's position to its rows × outputs. The default is to look the rows up.
Values: TypeAlias = Callable[[int], Matrix]


@dataclass(frozen=True, eq=False)
class FittedPipeline:
    """All that training learned. A row's result depends on this and the row, and nothing else."""

    schema: Schema
    setup: Setup
    plan: Plan
    features: tuple[Feature, ...]
    blocks: tuple[Block, ...]
    classes: tuple[str, ...] = ()  # for a binary target, the event is the second
    predictor: Predictor | None = None
    #: What later rows are compared with: the inputs', the target's and the predictor's.
    distributions: Mapping[Source, Distribution] = field(default_factory=dict)
    target_distribution: Distribution | None = None
    score_distribution: Distribution | None = None
    rows: int | None = None  # how many it was fitted on
    fingerprint: Fingerprint | None = None  # of those rows, where their targets leak
    named: bool = True  # whether the inputs had names; an array's are found by position
    safe_names: bool = False
    ledger: Ledger | None = None  # of the rows in its histories

    @cached_property
    def row_steps(self) -> list[tuple[Any, ...]]:
        """What `encode_row` works from: one step for each block."""
        if self.needs_model:
            require_sentence_model()
        return prepare_rows(serving_steps(self.schema, self.blocks, self.features))

    @cached_property
    def number_steps(self) -> list[tuple[Any, ...]]:
        """As `row_steps`, but giving a row of `matrix`: a column that passes is read as numbers."""
        if self.needs_model:
            require_sentence_model()
        blocks = [
            replace(b, number=self.schema.number(b.step.name)) if b.kind == "passed" else b
            for b in self.blocks
        ]
        return prepare_rows(serving_steps(self.schema, blocks, self.features))

    @cached_property
    def needs_model(self) -> bool:
        """Whether an unseen label is encoded by the sentence model."""
        return any(f.codebook.function and f.codebook.function.needs_model for f in self.features)

    @property
    def task(self) -> Task | None:
        """None where no encoding uses the target. The setup has it with its power."""
        return None if self.setup.task is None else parse_task(self.setup.task)[0]

    @property
    def histories(self) -> list[History]:
        return [feature.history for feature in self.features if feature.history]

    @property
    def history_date(self) -> Date | None:
        """The column of times that the histories run on."""
        return next((feature.at for feature in self.features if feature.at), None)

    @property
    def has_target_history(self) -> bool:
        """Whether an update takes outcomes."""
        return any(history.kind == "mean" for history in self.histories)

    @property
    def seed(self) -> int:
        return self.setup.seed

    @property
    def card(self) -> Card | None:
        return self.predictor if isinstance(self.predictor, Card) else None

    @property
    def model(self) -> PlainModel | None:
        """Unlike a scorecard's points, it leaves the outputs as they are."""
        return self.predictor if isinstance(self.predictor, PlainModel) else None

    @cached_property
    def served(self) -> "FittedPipeline":
        """With the codebooks that its user sees, which for a scorecard hold points."""
        if (card := self.card) is None:
            return self
        features = []
        for position, feature in enumerate(self.features):
            book = feature.codebook
            values, unseen = (
                card.points_for(position, woe).astype(float) for woe in (book.values, book.unseen)
            )
            features.append(replace(feature, codebook=replace(book, values=values, unseen=unseen)))
        blocks = [replace(b, names=(f"{b.names[0]}_{TOTAL}",)) for b in self.blocks]
        return replace(self, features=tuple(features), blocks=tuple(blocks), predictor=None)

    @property
    def event(self) -> str | None:
        return self.classes[1] if self.task == "binary" else None

    @property
    def input_names(self) -> list[str]:
        return [one.name for one in self.schema]

    @cached_property
    def output_names(self) -> list[str]:
        return [name for block in self.blocks for name in block.names]

    @cached_property
    def numbers(self) -> list[Source]:
        """The numbers that reach the outputs: those that pass through, then the computed."""
        return [*self.schema.passed_numbers.values(), *(b.number for b in self.blocks if b.number)]

    @property
    def output_steps(self) -> list[Source]:
        """For each output, the step that gives it, or the column that passes through."""
        return [block.step for block in self.blocks for _ in block.names]

    def output_names_for(self, input_names: Sequence[str]) -> list[str]:
        """What the outputs would be called, had the inputs had these names."""
        new = dict(zip(self.input_names, input_names, strict=True)).__getitem__
        schema = Schema(tuple(replace(one, name=new(one.name)) for one in self.schema))
        blocks = [
            replace(b, step=b.step.renamed(new), number=b.number and b.number.renamed(new))
            for b in self.blocks
        ]
        laid_out = lay_out(schema, blocks, self.features, self.safe_names)
        return [name for block in laid_out for name in block.names]

    @cached_property
    def required(self) -> list[str]:
        """The input columns that new rows must have."""
        sources = (source for b in self.blocks for source in (b.step, b.number) if source)
        read = {name for source in sources for name in source.columns}
        read |= {name for feature in self.features for name in feature.columns}
        return [name for name in self.input_names if name in read]

    @cached_property
    def known_names(self) -> list[str]:
        """All of the training table's, as far as they were recorded."""
        setup = self.setup
        return list(dict.fromkeys([*self.input_names, *setup.roles, *setup.columns.values()]))

    def match_columns(self, names: Sequence[str]) -> list[str]:
        """A new table's names, with those of the required columns spelled as in training."""
        if not (absent := set(self.required).difference(names)):
            return list(names)
        matched = match_names(names, self.known_names)
        return [new if new in absent else old for old, new in zip(names, matched, strict=True)]

    def named_rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        names = frame.columns.tolist()
        matched = self.match_columns(names)
        return frame if matched == names else frame.set_axis(matched, axis=1)

    def reads_earlier_rows(self, feature: Feature) -> bool:
        """Whether times keep later rows out of its training values, though it has no scheme."""
        return bool(encoder_of(feature.encoding).from_earlier) and self.setup.time is not None

    def require_columns(self, names: Iterable[str]) -> None:
        present = dict.fromkeys(names.tolist() if isinstance(names, pd.Index) else names)
        if absent := [name for name in self.required if name not in present]:
            raise EncexplorerError(
                f"The table lacks {listing(absent)}, which the encoder was fitted with. "
                f"It has {listing(present)}."
            )

    def with_schema(self, schema: Schema) -> "FittedPipeline":
        """Reading every column of numbers and of dates as this schema says."""
        return replace(
            self,
            schema=schema,
            features=tuple(
                replace(f, source=schema.attach(f.source), at=f.at and schema.date(f.at.name))
                for f in self.features
            ),
            blocks=tuple(
                replace(b, number=b.number and schema.attach(b.number)) for b in self.blocks
            ),
            distributions={schema.attach(key): one for key, one in self.distributions.items()},
        )

    def encode(self, frame: pd.DataFrame) -> pd.DataFrame:
        """New rows, from the codebooks."""
        return self.frame(ColumnCache(frame))

    def frame(self, table: ColumnCache, values: Values | None = None) -> pd.DataFrame:
        """The outputs by name. A column that passes through keeps its cells and their type, but
        where training had numbers, text is read as those.
        """
        _require_fits(table.size, self.features)
        made = self._block_values(table, values, [b for b in self.blocks if b.kind != "passed"])
        index, columns = table.frame.index, dict[str, Any]()
        for block in self.blocks:
            if block.kind == "passed":
                number = self.schema.passed_numbers.get(name := block.step.name)
                columns[block.names[0]] = number.passed(table) if number else table.column(name)
            else:
                columns.update(zip(block.names, to_dense(made[block.names]).T, strict=True))
        if len(columns) > 100 and len(made) == len(self.blocks):  # One array is far quicker.
            parts = [to_dense(part) for part in made.values()]
            joined = parts[0] if len(parts) == 1 else np.hstack(parts)
            return pd.DataFrame(joined, index, self.output_names, copy=False)
        return pd.DataFrame(columns, index, copy=False) if columns else table.frame.iloc[:, :0]

    def matrix(
        self, table: ColumnCache, values: Values | None = None, as_sparse: bool = False
    ) -> Matrix:
        """The outputs as a model takes them: floats, sparse if any codebook is.

        `as_sparse` is the user's own output, in which an infinity passes through as in `frame`.
        """
        dense = [one for one in self.features if not sparse.issparse(one.codebook.values)]
        # Training values that use the target are dense on their way into a sparse matrix.
        _require_fits(table.size, [one for one in dense if _varies_by_row(one) or not as_sparse])
        passed = (block.step.name for block in self.blocks if block.kind == "passed" and as_sparse)
        passed = (name for name in passed if self.schema.kinds[name] in ("text", "date"))
        if words := [name for name in passed if not table.holds_numbers(name)]:
            raise EncexplorerError(
                f"A sparse output holds only numbers, but {listing(words)} would pass through as "
                "text or dates. Encode it, or give it 'drop' in the plan."
            )
        parts = list(self._block_values(table, values, self.blocks, as_sparse).values())
        if as_sparse or len(dense) < len(self.features):
            parts = [sparse.csr_matrix(part) for part in parts or [(table.size, 0)]]
            require_sparse_fits(sum(part.nnz for part in parts))
            return sparse.hstack(parts, format="csr")
        joined, start = np.empty((table.size, len(self.output_names)), order="F"), 0
        for part in parts:
            joined[:, start : start + part.shape[1]] = part
            start += part.shape[1]
        return joined

    def scores(self, table: ColumnCache) -> Floats:
        """The predictor's one number for each raw row, such as a scorecard's total points."""
        assert self.predictor
        return self.predictor.scores(self.matrix(table))

    def points(self, table: ColumnCache) -> pd.DataFrame:
        """A scorecard's points in each column, and their total."""
        assert self.card
        points = self.card.points_by_column(self.matrix(table))
        earned = pd.DataFrame(points, table.frame.index, self.served.output_names)
        return earned.assign(**{TOTAL: points.sum(axis=1) + self.card.base_points})

    def predictions(self, inputs: Matrix) -> Floats:
        """For rows that are encoded already: a number each, or rows × the predictor's labels."""
        assert self.predictor
        predicted = self.predictor.predict(inputs)
        if np.isnan(predicted).any():
            raise self.no_prediction(inputs)
        if self.task == "binary":
            predicted = np.column_stack([1 - predicted, predicted])
        order = list(map(self.classes.index, self.predictor.labels.keys))
        return predicted[:, order] if order else predicted

    def no_prediction(self, inputs: Matrix) -> EncexplorerError:
        """The error for rows that a linear model without an imputer is given blanks in."""
        needed = self.model.never_missing if self.model else []
        blank = np.isnan(to_dense(inputs[:, needed])).any(axis=0)
        names = [self.output_names[needed[at]] for at in np.flatnonzero(blank)]
        if not names:
            return EncexplorerError("Some rows hold numbers that are too large for the model.")
        return EncexplorerError(
            f"The model takes no missing value in {listing(names)}. Fill in those cells, or fit "
            "the pipeline with a SimpleImputer before the model."
        )

    def _block_values(
        self, table: ColumnCache, values: Values | None, blocks: Sequence[Block], raw: bool = False
    ) -> dict[tuple[str, ...], Matrix]:
        self.require_columns(table.names)

        def of_block(block: Block) -> Matrix:
            if block.feature is None:
                numbers = (block.number or self.schema.number(block.step.name)).numbers(table)
                is_raw = raw and block.kind == "passed"
                return (numbers if is_raw else finite_or_missing(numbers))[:, None]
            own = values(block.feature) if values else self.features[block.feature].encode(table)
            if block.number is None:
                return own
            return finite_or_missing(block.number.numbers(table))[:, None] - own

        steps = [None if block.feature is None else block.step for block in blocks]
        made = side_by_side(of_block, blocks, steps, table)
        return dict(zip((block.names for block in blocks), made, strict=True))


def counted_source(feature: Feature) -> Source:
    """What the training distribution of a codebook's levels is filed under."""
    bare = feature.step.is_raw and not isinstance(feature.source, Clean)
    return Clean(feature.source) if bare else feature.source


def _varies_by_row(feature: Feature) -> bool:
    return bool(feature.encoding.scheme or feature.history)


def _require_fits(rows: int, features: Sequence[Feature]) -> None:
    if not features:
        return
    widest = max(features, key=lambda feature: feature.codebook.width)
    require_dense_fits(
        rows,
        sum(feature.codebook.width for feature in features),
        f"The encoded table, widest in {widest.step.title!r} under {widest.encoding.name},",
        "Set sparse_output=True, pool rare levels with min_count or max_levels, use a narrow "
        "encoder such as target, encode fewer rows at a time"
        if sparse.issparse(widest.codebook.values)
        else "Give it fewer outputs, use a narrow encoder such as target, encode fewer rows",
    )
