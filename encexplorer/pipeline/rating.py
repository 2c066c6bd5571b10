"""A GLM of a rate, read as a base rate and a relativity for each level."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd
from scipy import sparse

from encexplorer.core.arrays import Floats, Matrix
from encexplorer.core.codebook import Codebook
from encexplorer.core.levels import Key
from encexplorer.core.text import key_text, level_key
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.layout import Block
from encexplorer.pipeline.lookups import reading_order
from encexplorer.predictors import Terms
from encexplorer.predictors.experience import Experience
from encexplorer.sources import Bins

UNSEEN = "(any other)"
_COLUMNS = ["column", "level", "exposure", "observed", "relativity"]


def is_rating(fitted: FittedPipeline) -> bool:
    return fitted.model is not None and fitted.model.experience is not None


@dataclass(frozen=True, eq=False)
class Tariff:
    """The prediction is the base rate, times the relativities, times e to the sum of the terms.

    In ``pipeline``, each output in ``relativities`` is looked up by level. Any other is a number,
    and has a term. Its model is not for predicting.
    """

    base_rate: float
    pipeline: FittedPipeline
    relativities: list[int]
    terms: Terms

    @classmethod
    def of(cls, fitted: FittedPipeline) -> "Tariff":
        if not (fitted.model and is_rating(fitted)):
            raise EncexplorerError(
                "Only the linear model of a count or an amount is a rating table. Fit it with "
                "model='linear', and an exposure or the task poisson or tweedie."
            )
        own, features, blocks = fitted.model.sums[0], list(fitted.features), list[Block]()
        base, looked_up, start, kept = own.intercept, list[int](), 0, list[int]()
        for block in fitted.blocks:
            outputs = range(start, start := start + len(block.names))
            if block.feature is None or not _is_looked_up(block, fitted):
                kept += outputs
                blocks.append(block)
                continue
            book, terms = features[block.feature].codebook, _some(own.terms, list(outputs))
            unseen = float(_added(terms, book.unseen[None, :])[0])
            values = np.exp(_added(terms, book.values) - unseen)[:, None]
            book = Codebook(book.keys, values, np.ones(1))
            features[block.feature] = replace(
                features[block.feature], codebook=book, suffixes=("",)
            )
            looked_up.append(len(looked_up) + len(kept))
            blocks.append(replace(block, names=(_title(block, fitted),)))
            base += unseen
        numbers = np.setdiff1d(np.arange(len(looked_up) + len(kept)), looked_up)
        terms = replace(_some(own.terms, kept), input=numbers)
        pipeline = replace(fitted, features=tuple(features), blocks=tuple(blocks))
        return cls(float(np.exp(base)), pipeline, looked_up, terms)

    @property
    def table(self) -> pd.DataFrame:
        fitted, rows = self.pipeline, list[tuple[object, ...]]()
        assert fitted.model and fitted.model.experience is not None
        blocks = [block for block in fitted.blocks for _ in block.names]
        lines = zip(self.terms.centre, self.terms.slope, strict=True)
        for at, (title, block) in enumerate(zip(fitted.output_names, blocks, strict=True)):
            if block.feature is not None and at in self.relativities:
                own = fitted.features[block.feature], fitted.model.experience[block.feature]
                rows += [(title, *row) for row in _levels(*own)]
                continue
            centre, slope = next(lines)
            with np.errstate(over="ignore"):
                each = f"each unit above {level_key(centre)}", np.nan, np.nan, np.exp(slope)
            rows += [(title, *each), (title, key_text(None), np.nan, np.nan, 1.0)]
        return pd.DataFrame(rows, columns=_COLUMNS)


def rating_table(fitted: FittedPipeline) -> pd.DataFrame:
    return Tariff.of(fitted).table


def _is_looked_up(block: Block, fitted: FittedPipeline) -> bool:
    """Whether its values depend on the row's level alone, and all unseen levels share theirs."""
    if block.feature is None or block.kind != "encoded":
        return False
    feature = fitted.features[block.feature]
    return not (feature.codebook.function or feature.history)


def _title(block: Block, fitted: FittedPipeline) -> str:
    """The column's own, unless it enters in several ways."""
    assert block.feature is not None
    title = block.step.unbinned.title
    if sum(other.step.unbinned.title == title for other in fitted.blocks) == 1:
        return title
    return f"{block.step.title} ({fitted.features[block.feature].encoding})"


def _some(terms: Terms, positions: list[int]) -> Terms:
    return Terms(*(getattr(terms, one.name)[positions] for one in fields(Terms)))


def _added(terms: Terms, values: Matrix) -> Floats:
    """What these straight lines add for each row of values."""
    if sparse.issparse(values):
        return values @ terms.slope - terms.centre @ terms.slope
    added = (values - terms.centre) * terms.slope
    return np.where(np.isnan(values), terms.missing, added).sum(axis=1)


def _levels(feature: Feature, seen: Experience) -> Iterator[tuple[str, float, float, float]]:
    """Every bin, or every known level and then what any other gets."""
    book, source = feature.codebook, feature.source
    amounts = dict(zip(seen.levels, zip(seen.exposure, seen.observed, strict=True), strict=True))
    keys: list[Key] = list(
        source.keys if isinstance(source, Bins) else book.keys[reading_order(feature)]
    )
    for key, (relativity,) in zip(keys, book.table_for(keys), strict=True):
        yield key_text(key), *amounts.get(key, (0.0, 0.0)), relativity
    if not isinstance(source, Bins):
        yield UNSEEN, 0.0, 0.0, 1.0
