"""Adding new rows, and outcomes that have arrived since, to a pipeline's histories."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from encexplorer.core.arrays import Bools, Floats, Ints
from encexplorer.core.columns import ColumnCache
from encexplorer.core.date_formats import in_order, orders_of
from encexplorer.core.levels import factorize, kind_of
from encexplorer.core.number_columns import as_floats
from encexplorer.core.observations import Observations, read_weights
from encexplorer.core.rates import check_totals, read_exposure
from encexplorer.core.spelling import BLANK_WORDS, spelling_of, with_spellings
from encexplorer.core.target import Target, as_column, blank_rows, exposed_weights, is_rate_task
from encexplorer.core.text import key_text
from encexplorer.core.text_columns import places_of
from encexplorer.core.timeline import Timeline, read_timeline
from encexplorer.dataset.targets import known_targets
from encexplorer.errors import EncexplorerError, EncexplorerWarning, listing
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.histories import Rows
from encexplorer.pipeline.ledger import Hashes, Ledger, batch_hash, paired
from encexplorer.pipeline.training_rows import row_hashes
from encexplorer.sources import Date

_CHANCE = 0.01  # below which identical rows are taken for the same ones


class Added(NamedTuple):
    rows: int  # that are new
    outcomes: int
    late: int  # those of the outcomes whose rows were given before
    waiting: int  # all rows that now wait for their outcome
    notices: tuple[str, ...] = ()


def update(
    fitted: FittedPipeline, frame: pd.DataFrame, *given: Any, **named: Any
) -> FittedPipeline:
    """As ``added_to``, without the counts, and with its notices as warnings."""
    updated, added = added_to(fitted, frame, *given, **named)
    for text in added.notices:
        warnings.warn(text, EncexplorerWarning, stacklevel=3)
    return updated


def added_to(
    fitted: FittedPipeline,
    frame: pd.DataFrame,
    y: Any = None,
    sample_weight: Any = None,
    known_at: Any = None,
    times: Any = None,
    exposure: Any = None,
) -> tuple[FittedPipeline, Added]:
    """The pipeline with these rows in its histories. Nothing else in it changes.

    What is not given comes from the column of ``frame`` that training took it from. A row whose
    ``y`` is blank waits: when it is given again with its outcome, only that is added.
    """
    if not fitted.histories:
        raise EncexplorerError(
            "This pipeline has no history to update: it uses none of recent_target, recent_count "
            "and time_since. To learn its codebooks again from new rows, use refresh."
        )
    fitted.require_columns(frame.columns)
    if not len(frame):
        return fitted, Added(0, 0, 0, len(fitted.ledger.waiting) if fitted.ledger else 0)
    batch = _Batch(fitted, frame)
    labelled, target = batch.outcomes(y, exposure)
    weights = batch.column("weight", "sample_weight", sample_weight)
    weights = None if weights is None else _or_zeros(read_weights, weights)
    if target and (own := exposed_weights(target, None)) is not None:
        weights = np.ones(len(frame)) if weights is None else weights.copy()
        weights[labelled] *= own
    outcomes = np.full(len(frame), np.nan)
    outcomes[labelled] = target.values if target else np.nan
    waits = np.isnan(outcomes) & batch.needs_outcomes
    ledger, is_new, notices = _entered(fitted, batch.table, outcomes, waits)

    of_rows = Observations(len(frame), None, weights)
    timeline = batch.timeline(labelled, times, known_at) if target else None
    of_outcomes = replace(of_rows.take(labelled), target=target, timeline=timeline)
    new = np.flatnonzero(is_new)

    def updated(feature: Feature) -> Feature:
        if feature.history is None or feature.at is None:
            return feature
        levels, at = feature.source.levels(batch.table), feature.at.ticks(batch.table)
        feature, track = feature.with_levels(levels.keys)
        assert feature.history
        history = replace(feature.history, newest=max(feature.history.newest, int(at.max())))
        rows, about = (
            (labelled, of_outcomes) if history.kind == "mean" else (new, of_rows.take(new))
        )
        added = Rows.of(track[levels.codes[rows]], at[rows], about)
        return feature.with_history(added.added_to(history, added.events(history)))

    counts = Added(len(new), len(labelled), len(frame) - len(new), len(ledger.waiting), notices)
    return replace(fitted, features=tuple(map(updated, fitted.features)), ledger=ledger), counts


def with_unlabelled(fitted: FittedPipeline, rows: pd.DataFrame) -> FittedPipeline:
    """Training rows whose target is blank did happen. They count, and wait for their outcome."""
    # They are known to be new, however old they are and whichever rows they look like.
    updated = added_to(replace(fitted, ledger=Ledger()), rows)[0]
    own = updated.ledger
    assert own and fitted.ledger
    ledger = fitted.ledger.with_rows(own.rows, own.times)
    ledger = replace(ledger, waiting=own.waiting, waiting_places=own.waiting_places)
    return replace(updated, ledger=replace(ledger, since=max(ledger.since, own.since)))


class _Batch:
    """New rows and what describes them, read as the pipeline's schema says."""

    def __init__(self, fitted: FittedPipeline, frame: pd.DataFrame) -> None:
        self._fitted, self._frame, self.table = fitted, frame, ColumnCache(frame)
        self.needs_outcomes = fitted.has_target_history

    def column(self, use: str, argument: str, given: Any, needed: bool = True) -> pd.Series | None:
        """As it was given, or else the frame's column for this use in the setup."""
        setup = self._fitted.setup
        name = setup.columns.get(use)
        if given is None and name in self.table.names:
            given = self._frame[name]
        if given is None:
            if needed and getattr(setup, use) is not None:
                raise EncexplorerError(
                    f"This pipeline was fitted with {argument}. Give that of the new rows too, as "
                    f"{f'the column {name!r} or as ' * bool(name)}{argument}."
                )
            return None
        column = as_column(given, argument, self.table.size)
        if name is None or name not in self._fitted.schema.spellings:
            return column
        spelling = {name: self._fitted.schema.spelling(name)}
        return with_spellings(column.to_frame(name), spelling)[name]

    def outcomes(self, y: Any, exposure: Any) -> tuple[Ints, Target | None]:
        """The rows that have one, and their target."""
        fitted = self._fitted
        if y is None or not self.needs_outcomes:
            return np.empty(0, np.intp), None
        column = self.column("target", "y", y)
        assert column is not None and fitted.task and fitted.setup.task
        rows, target = known_targets(column, fitted.setup.task, fitted.classes)
        stray = ~blank_rows(column)
        stray[rows] = False
        if kind_of(column) == "text":
            stray[stray] = ~column[stray].astype(str).str.strip().str.lower().isin(BLANK_WORDS)
        if stray.any():
            wanted = f"one of {listing(fitted.classes)}" if fitted.classes else "a number"
            found = listing(map(key_text, factorize(column[stray]).keys), 3)
            raise EncexplorerError(
                f"The target is not {wanted}, as in training, but {found} in "
                f"{places_of(column, stray)}. Mend it, or leave it blank if it is not known yet."
            )
        if len(rows) and is_rate_task(fitted.task):
            given = self.column("exposure", "exposure", exposure)
            exposure = (
                np.ones(len(rows)) if given is None else _or_zeros(read_exposure, given.iloc[rows])
            )
            totals = as_floats(column)[rows]
            target = Target.of_totals(fitted.setup.task, totals, exposure)
            check_totals(column.iloc[rows], totals, exposure, target.power)
        return rows, target if len(rows) else None

    def timeline(self, rows: Ints, times: Any, known_at: Any) -> Timeline | None:
        """Of the rows with outcomes. If nothing says when those were known, they count at once."""
        fitted = self._fitted
        at = fitted.history_date
        assert at
        if known_at is None and fitted.setup.delay:
            known_at = fitted.setup.delay
        elif known_at is None or pd.api.types.is_list_like(known_at):
            column = self.column("known_at", "known_at", known_at, needed=False)
            known_at = None if column is None else _dated_like(at, column.iloc[rows])
        if times is not None or fitted.setup.time != at.name:
            times = self.column("time", "times", times, needed=False)
        if times is None:
            times = pd.Series(at.moments(self.table), self._frame.index, name=at.name)
        return read_timeline(_dated_like(at, times.iloc[rows]), known_at)


def _dated_like(at: Date, column: pd.Series) -> pd.Series:
    """One day's dates seldom show whether the day comes first, but the history's own times did."""
    orders = orders_of(at.spelling)
    if kind_of(column) != "text" or spelling_of(column).formats or len(orders) != 1:
        return column
    name, spelling = str(column.name or "known_at"), in_order(at.spelling, *orders)
    return with_spellings(column.to_frame(name), {name: spelling})[name]


def _or_zeros(read: Callable[[pd.Series], Floats], column: pd.Series) -> Floats:
    """Unlike a training table, a batch may count for nothing."""
    return read(column) if as_floats(column).any() else np.zeros(len(column))


def _entered(
    fitted: FittedPipeline, table: ColumnCache, outcomes: Floats, waits: Bools
) -> tuple[Ledger, Bools, tuple[str, ...]]:
    """The ledger with a batch in it, its rows that bring more than a late outcome, and notices."""
    first, newest = next(one for one in fitted.features if one.at), fitted.histories[0].newest
    ledger = fitted.ledger or Ledger(since=newest + 1)
    times, places, rows = row_hashes(fitted, table)
    if (batch := batch_hash(rows, outcomes)) in ledger.batches:
        raise EncexplorerError(
            "These rows are in the history already: the same batch was given before. Give only "
            "new rows, and outcomes that have arrived since."
        )
    late, waiting = np.zeros(len(rows), bool), np.ones(len(ledger.waiting), bool)

    def end_waits(mine: Hashes, theirs: Hashes, among: Bools) -> None:
        among, open_ = among & ~waits & ~late, waiting.copy()
        late[among], ended = paired(mine[among], theirs[open_])
        waiting[open_] = ~ended

    end_waits(rows, ledger.waiting, ~late)
    held = np.append(ledger.rows, ledger.waiting[waiting])
    repeated = np.zeros(len(rows), bool)
    repeated[~late] = paired(rows[~late], held)[0]
    # Other cells of a row may have changed by the time that its outcome comes.
    end_waits(places, ledger.waiting_places, ~repeated)

    numbered = pd.Series(index=table.frame.index, dtype=float)
    if (forgotten := ~late & (times < ledger.since)).any():
        raise EncexplorerError(
            f"The history may hold {places_of(numbered, forgotten)} already, since it cannot tell "
            f"for rows before {first.moment(ledger.since)}. Leave out the rows "
            "that it was given. If outcomes come late, add each row when it happens, with a blank "
            "target, and again with its outcome."
        )
    notices: tuple[str, ...] = ()
    if repeated.any():
        could_repeat = min(int((~late & (times <= newest)).sum()), len(held))
        where = places_of(numbered, repeated)
        notices = (_judge_repeats(held, could_repeat, where, int(repeated.sum())),)
    ledger = replace(
        ledger,
        waiting=np.append(ledger.waiting[waiting], rows[waits]),
        waiting_places=np.append(ledger.waiting_places[waiting], places[waits]),
    )
    return ledger.with_rows(rows[~waits], times[~waits]).with_batch(batch), ~late, notices


def _judge_repeats(held: Hashes, could_repeat: int, where: str, repeats: int) -> str:
    """Two events can look the same, such as two sales on one day, but only as often as before."""
    twins = pd.Series(held).duplicated(keep=False).mean()
    if bdtrc(repeats - 1, could_repeat, twins) < _CHANCE:
        raise EncexplorerError(
            f"The history holds {where} already. Give only new rows, and outcomes that have "
            "arrived since. Different events that look the same must come in one batch."
        )
    return (
        f"The history holds rows that look just like {where}. It had such twins before, so "
        "these were added as new events. Take care not to give a row twice."
    )
