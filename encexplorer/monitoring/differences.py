"""What changed between two pipelines."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from encexplorer.core.arrays import Bools, Floats, Matrix
from encexplorer.core.levels import Keys, key_array
from encexplorer.diagnostics.views import level_names
from encexplorer.estimators.loading import fitted_estimator
from encexplorer.pipeline.encoding import encoder_of
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fitted import FittedPipeline, counted_source
from encexplorer.pipeline.layout import Block
from encexplorer.pipeline.plan import describe_choice
from encexplorer.pipeline.rating import Tariff, is_rating
from encexplorer.predictors.card import TOTAL
from encexplorer.reports.phrases import names, quoted
from encexplorer.sources import Clean, Number, Source

FIELDS = ["column", "level", "change", "output", "old", "new"]
_ROUNDING = 1e-9


def diff(old: Any, new: Any) -> pd.DataFrame:
    """The levels that were added, removed or moved between two pipelines, largest effect first.

    Parameters
    ----------
    old, new : TableEncoder or Scorecard
        Fitted, or the paths of saved ones. Scorecards are compared by their points, and rating
        tables by their relativities.

    Returns
    -------
    DataFrame
        ``column``, ``level``, ``change``, ``output``, ``old`` and ``new``. The effect is how far
        the level's value moves, times its share of the training rows. An added or removed level
        moves from or to the unseen value.
        Rows without a level come first: an output or an encoding that came or went, or an output
        that changed its place. ``attrs["notes"]`` tells the changes of plan in sentences.

    Examples
    --------
    >>> from encexplorer import TableEncoder
    >>> old = TableEncoder("label").fit(pd.DataFrame({"city": ["Lima", "Pune"]}))
    >>> new = TableEncoder("label").fit(pd.DataFrame({"city": ["Lima", "Oslo", "Pune"]}))
    >>> diff(old, new)
      column level change output  old  new
    0   city  Oslo  added   city  NaN  1.0
    1   city  Pune  moved   city  1.0  2.0
    """
    table = differences(*(fitted_estimator(one).pipeline_.served for one in (old, new)))
    return table.drop(columns=["effect", "share"])


def differences(old: FittedPipeline, new: FittedPipeline) -> pd.DataFrame:
    """The table of `diff`, with how far each value moves as ``effect``, and its rows' ``share``."""
    of_rates: list[str] = []
    if is_rating(old) and is_rating(new):
        was, now = Tariff.of(old), Tariff.of(new)
        old, new, of_rates = was.pipeline, now.pipeline, list(_rating_notes(was, now))
    before, after = _encoded_blocks(old), _encoded_blocks(new)
    tables = [_levels(old, before[key], new, after[key]) for key in before if key in after]
    told = {name for one in tables for name in one.loc[one["change"] != "moved", "output"]}
    layout = pd.DataFrame(_layout(old, new, told), columns=FIELDS)
    table = pd.concat([one for one in (layout, *tables) if len(one)] or [layout])
    numbers = ["old", "new", "effect", "share"]
    table = table.reindex(columns=[*FIELDS[:4], *numbers]).astype(dict.fromkeys(numbers, float))
    weighed = (table["effect"] * table["share"]).fillna(np.inf).to_numpy()
    table = table.iloc[np.argsort(-weighed, kind="stable")].reset_index(drop=True)
    table.attrs["notes"] = [*of_rates, *_notes(old, new)]
    return table


def summary(table: pd.DataFrame) -> str:
    levels = table.dropna(subset="level").drop_duplicates(["column", "level", "change"])
    if table.empty and not table.attrs["notes"]:
        return "The two pipelines give the same values."
    counts = levels["change"].value_counts()
    added, removed, moved = (counts.get(change, 0) for change in ("added", "removed", "moved"))
    return f"Levels added: {added:,}. Removed: {removed:,}. With another value: {moved:,}."


def _encoded_blocks(fitted: FittedPipeline) -> dict[tuple[str, str, int], Block]:
    """By what stays the same when only a parameter or the bin edges change."""
    found: dict[tuple[str, str, int], Block] = {}
    for block in fitted.blocks:
        if block.feature is not None and block.kind == "encoded":
            title, encoding = block.step.title, fitted.features[block.feature].encoding
            # A lone output keeps its name under another encoder, and a model reads it as before.
            lone = block.names in ((block.step.name,), (f"{block.step.name}_{TOTAL}",))
            name = "" if lone else encoding.name
            found[title, name, sum(key[:2] == (title, name) for key in found)] = block
    return found


def _levels(old: FittedPipeline, before: Block, new: FittedPipeline, after: Block) -> pd.DataFrame:
    assert before.feature is not None and after.feature is not None
    features = old.features[before.feature], new.features[after.feature]
    keys = key_array(dict.fromkeys(key for one in features for key in one.codebook.keys))
    outputs = pd.Index(dict.fromkeys([*before.names, *after.names]))
    (had, was), (has, now) = _served(features[0], keys), _served(features[1], keys)
    was, now = _under(outputs, before, was), _under(outputs, after, now)
    step = abs(now - was).tocoo()
    rows, at, effect = step.row, step.col, step.data
    in_old, in_new = outputs.isin(before.names), outputs.isin(after.names)
    real = effect > _ROUNDING * np.maximum(np.abs(_cells(was, rows, at)), 1e-3)
    real &= (in_old[at] | ~had[rows]) & (in_new[at] | ~has[rows])
    # A level that comes or goes is listed even where that changes no value.
    silent = np.setdiff1d(np.flatnonzero(had != has), rows[real])
    first = np.where(has[silent], in_new.argmax(), 0)
    rows, at = np.append(rows[real], silent), np.append(at[real], first)
    effect = np.append(effect[real], np.zeros(len(silent)))
    encoder = encoder_of(features[1].encoding)
    if encoder.gives == "counts" and not encoder.supervised:  # Beside rates, its share is compared.
        effect = effect / now.sum()
    shares = _shares(new, features[1], keys)
    shares = np.where(shares > 0, shares, _shares(old, features[0], keys))
    return pd.DataFrame(
        {
            "column": after.step.title,
            "level": level_names(keys[rows]),
            "change": np.select([~had[rows], ~has[rows]], ["added", "removed"], "moved"),
            "output": outputs[at],
            "old": np.where(had[rows], _cells(was, rows, at), np.nan),
            "new": np.where(has[rows], _cells(now, rows, at), np.nan),
            "effect": effect,
            "share": shares[rows],
        }
    )


def _served(feature: Feature, keys: Keys) -> tuple[Bools, Matrix]:
    """Which labels it knows, and their values. It may have merged or pooled the other's levels."""
    book, keys = feature.codebook, keys.copy()
    unlisted = book.positions(keys) < 0
    keys[unlisted] = key_array(map(feature.key, keys[unlisted]))
    return book.positions(keys) >= 0, book.table_for(keys)


def _shares(fitted: FittedPipeline, feature: Feature, keys: Keys) -> Floats:
    """Of the training rows. A pipeline that has no counts gives all its levels the same."""
    trained = fitted.distributions.get(counted_source(feature))
    if trained is None:
        return np.full(len(keys), 1 / len(keys))
    shares = np.append(trained.counts / trained.counts.sum(), 0.0)
    return shares[[trained.positions.get(key, -1) for key in keys]]


def _under(outputs: pd.Index, block: Block, values: Matrix) -> Matrix:
    """A block's values under both pipelines' outputs, with 0 in those that it lacks."""
    cells = sparse.coo_matrix(values)
    places = cells.row, outputs.get_indexer(block.names)[cells.col]
    return sparse.csr_matrix((cells.data, places), shape=(values.shape[0], len(outputs)))


def _cells(values: Matrix, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return np.asarray(values[rows, columns]).ravel() if len(rows) else np.empty(0)


def _layout(old: FittedPipeline, new: FittedPipeline, told: set[str]) -> Iterator[tuple[Any, ...]]:
    steps = [dict(zip(one.output_names, one.output_steps, strict=True)) for one in (old, new)]
    pairs = [dict.fromkeys((s.title, str(e)) for s, e in one.plan.pairs) for one in (old, new)]
    for change, own, other in (("removed", 0, 1), ("added", 1, 0)):
        for title, encoding in pairs[own]:
            if (title, encoding) not in pairs[other]:
                yield title, None, change, f"(encoding {encoding})", np.nan, np.nan
        for name, step in steps[own].items():
            if name not in steps[other] and name not in told:
                yield step.title, None, change, name, np.nan, np.nan
    shared = [[name for name in own if name in steps[0] and name in steps[1]] for own in steps]
    places = [{name: at for at, name in enumerate(own)} for own in steps]
    for name, displaced in zip(*shared, strict=True):
        if name != displaced:
            yield steps[0][name].title, None, "moved", name, places[0][name], places[1][name]


def _rating_notes(old: Tariff, new: Tariff) -> Iterator[str]:
    if not np.isclose(old.base_rate, new.base_rate, _ROUNDING, 0):
        yield f"The base rate changed from {old.base_rate:.6g} to {new.base_rate:.6g}."
    if old.terms.to_json() != new.terms.to_json():
        yield "The relativities of the numbers without bins changed."


def _notes(old: FittedPipeline, new: FittedPipeline) -> Iterator[str]:
    if old.task and new.task and (old.task, old.classes) != (new.task, new.classes):
        yield f"The target changed from {_target(old)} to {_target(new)}."
    before, after = ({s.title: own for s, own in one.plan.items() if own} for one in (old, new))
    for title in before | after:
        if before.get(title) != after.get(title):
            was, now = (
                describe_choice(p[title]) if title in p else "none" for p in (before, after)
            )
            how = f"from {was} to {now}" if was != now else "in its settings"
            yield f"The encoding of {quoted(title)} changed {how}."
    sources = {one.step.title: _without_spellings(one.source) for one in old.features}
    changed = {
        one.step.title: None
        for one in new.features
        if one.step.title in sources and sources[one.step.title] != _without_spellings(one.source)
    }
    if changed:
        yield f"The bin edges, merged labels or date format of {names(changed)} changed."
    if old.output_names != new.output_names:
        counts = f"{len(old.output_names):,} then, {len(new.output_names):,} now"
        yield f"The outputs differ ({counts}), so a model on the old ones must be retrained."


def _without_spellings(source: Source) -> Source:
    """The other spellings of the training labels follow from those labels, and merge none."""
    source = source.map_parts(_without_spellings)
    if not isinstance(source, Clean):
        return source
    if source.trim or (isinstance(source.source, Number) and not source.merge):
        return source.source
    return replace(source, merge=tuple(sorted(source.merge, key=repr)))


def _target(fitted: FittedPipeline) -> str:
    if fitted.task == "binary":
        return f"the event {quoted(fitted.classes[1])}"
    return f"the classes {names(list(fitted.classes))}" if fitted.classes else "a number"
