"""One codebook after a refresh: statistics are learnt again, and codes stay."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from encexplorer.core.arrays import Floats, Matrix, to_dense
from encexplorer.core.codebook import Codebook
from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import Keys, Levels, key_array
from encexplorer.core.observations import Observations
from encexplorer.core.ordering import commonest_first
from encexplorer.core.text import key_text
from encexplorer.core.text_functions import split_items
from encexplorer.encoders.registry import Vocabulary
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.encoding import encoder_of, settings_of
from encexplorer.pipeline.features import Feature, Fit
from encexplorer.pipeline.fitted import FittedPipeline, counted_source
from encexplorer.pipeline.histories import HistoryFit
from encexplorer.reports.phrases import names


@dataclass(frozen=True, eq=False)
class RefreshedFeature:
    """It stands in for a ``Fit``, so the new rows can be given their cross-fitted values."""

    feature: Feature
    source_levels: Levels
    fit: Fit | None = None
    scale: Floats | float = 1.0
    left_out: list[str] = field(default_factory=list)  # new levels that got no code
    left_out_share: float = 0.0
    remark: str = ""

    def training_values(self, as_sparse: bool = False) -> Matrix:
        if self.fit is None:
            return self.feature.look_up(self.source_levels, as_sparse)
        values = self.fit.training_values() * self.scale
        return sparse.csr_matrix(values) if as_sparse else values


def refresh_feature(
    old: Feature, fitted: FittedPipeline, table: ColumnCache, observations: Observations
) -> RefreshedFeature:
    if old.history:
        return _with_new_history(old, fitted, table, observations)
    if encoder_of(old.encoding).gives in ("codes", "serials"):
        return _with_new_codes(old, old.source.levels(table), observations.weights)
    fit = Fit(old.step, old.encoding, table, observations, fitted.plan, old.source)
    if fit.feature.suffixes != old.suffixes:
        raise EncexplorerError(
            f"{old.encoding.name} cannot keep the outputs of {old.step.title!r} on these rows: it "
            f"had {len(old.suffixes)} and would have other ones. Fit a new pipeline."
        )
    book = fit.feature.codebook
    scale = _old_scale(old, fit, fitted)
    book = replace(book, values=book.values * scale, unseen=book.unseen * scale)
    if book.function is None:  # A function of the text gives absent levels a fresh value.
        absent = old.codebook.keys[book.positions(old.codebook.keys) < 0]
        book = _extended(book, absent, old.codebook.table_for(absent))
    return RefreshedFeature(replace(old, codebook=book), fit.source_levels, fit, scale)


def _with_new_history(
    old: Feature, fitted: FittedPipeline, table: ColumnCache, observations: Observations
) -> RefreshedFeature:
    fit = HistoryFit(old.step, old.encoding, table, observations, fitted.plan, old.source)
    history = fit.feature.history
    assert old.history and old.at and history
    remark = ""
    if history.rows < old.history.rows or old.at.ticks(table).min() >= old.history.newest:
        remark = "the history now holds only these rows. To add rows to the old one, use update."
    return RefreshedFeature(replace(fit.feature, at=old.at), fit.source_levels, fit, remark=remark)


def _old_scale(old: Feature, fit: Fit, fitted: FittedPipeline) -> Floats:
    """Counts and ranks grow with the table, which the model behind them cannot know."""
    new, levels = fit.feature.codebook, fit.source_levels
    scale, encoder = np.ones(new.width), fit.encoder
    if encoder.gives == "ranks":
        highest = [np.maximum(book.values.max(axis=0), 1) for book in (old.codebook, new)]
        return highest[0] / highest[1]
    if encoder.gives == "counts":
        counts = slice(len(fitted.classes) if encoder.supervised else 1)

        def total(book: Codebook, keys: Keys, rows: Floats) -> float:
            """The rows that it counts in all, told from the level least likely to be pooled."""
            value = book.table_for([keys[rows.argmax()]])[0, counts].sum()
            return float(value * rows.sum() / rows.max() or rows.sum())

        # An earlier refresh has scaled the old values, so its rows do not give their range.
        if own := fitted.distributions.get(counted_source(old)):
            assert own.keys is not None
            then = total(old.codebook, own.keys, own.counts)
        elif other := next(iter(fitted.distributions.values()), None):
            then = other.counts.sum()
        else:
            then = old.codebook.values[:, counts].sum()
        scale[counts] = then / total(new, levels.keys, levels.counts(fit.observations.weights))
    return scale


def _with_new_codes(old: Feature, levels: Levels, weights: Floats | None) -> RefreshedFeature:
    book, settings, counts = old.codebook, settings_of(old.encoding), levels.counts(weights)
    order = commonest_first(levels.keys, counts)
    new = order[(book.positions(levels.keys[order]) < 0) & (counts[order] > 0)]
    keys, remark = levels.keys[new], ""
    encoder = encoder_of(old.encoding)
    has_order = encoder.takes_order and (settings["order"] or levels.order)
    if book.function:
        values = book.table_for(keys)
        if items := book.function.settings.get("items"):
            texts = (key for key in keys if isinstance(key, str))
            found = {one for text in texts for one in split_items(text, settings["delimiter"])}
            if strange := sorted(found.difference(items)):
                remark = f"the new items {names(strange, 3)} stay unseen: they have no column."
    elif encoder.gives == "serials" and not has_order:
        values = _free_codes(old, int((counts[new] >= (settings["min_count"] or 0)).sum()))
        if encoder.takes_order and len(values):
            remark = "the new levels are numbered after the old ones, whatever their true order."
    elif settings.get("max_levels") and old.suffixes[-1] == "other":
        other = sparse.eye(1, book.width, book.width - 1, format="csr")
        values = other[np.zeros(len(keys), dtype=np.intp)]
    else:
        values = np.empty((0, book.width))
    coded, left = keys[: values.shape[0]], new[values.shape[0] :]
    return RefreshedFeature(
        replace(old, codebook=_extended(book, coded, values)),
        levels,
        left_out=list(map(key_text, levels.keys[left])),
        left_out_share=float(counts[left].sum() / counts.sum()),
        remark=remark,
    )


def _free_codes(old: Feature, wanted: int) -> Floats:
    """The encoder's own next codes, as far as they fit the old width."""
    encoder, settings, book = encoder_of(old.encoding), settings_of(old.encoding), old.codebook
    size = len(book.keys) + wanted
    keys = key_array(f"{number:012d}" for number in range(size))
    own = {spec.name: settings[spec.name] for spec in encoder.parameters}
    codes = encoder.rule(Vocabulary(keys, np.ones(size), None, str), **own).values.astype(float)
    codes = codes[~codes[:, : -book.width].any(axis=1), -book.width :]
    used = set(map(tuple, to_dense(book.values)))
    return codes[[tuple(code) not in used for code in codes]][:wanted]


def _extended(book: Codebook, keys: Keys, values: Matrix) -> Codebook:
    if not len(keys):
        return book
    if sparse.issparse(book.values):
        joined = sparse.vstack([book.values, sparse.csr_matrix(values)], format="csr")
    else:
        joined = np.vstack([book.values, to_dense(values)])
    return replace(book, keys=np.concatenate([book.keys, keys]), values=joined)
