"""How a card does on rows that it never saw. Bins, selection and points are all learned afresh."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from encexplorer.comparison.intervals import Interval, corrected_interval, paired_interval
from encexplorer.comparison.metrics import METRICS
from encexplorer.comparison.splits import make_splits
from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import Observations
from encexplorer.core.splits import Split, sample_rows
from encexplorer.core.text import key_text
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.drift import drift_across
from encexplorer.diagnostics.information import Estimate
from encexplorer.diagnostics.periods import cut_periods
from encexplorer.diagnostics.splits import TrainTest, against_test, by_time, weights_of_test
from encexplorer.errors import EncexplorerError, listing
from encexplorer.models import LightGBM
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.fitting import fit_plan
from encexplorer.pipeline.plan import Plan
from encexplorer.predictors.card import Card
from encexplorer.predictors.score_counts import ScoreCounts, score_distribution, whole_if_possible
from encexplorer.scorecard.building import Recipe, card_rows, trial_card
from encexplorer.scorecard.candidates import candidate_steps, is_set_by_hand, title_of_step
from encexplorer.scorecard.review import BinReview, period_column, review_bins
from encexplorer.tasks import INLINE, Runner

MOST_ROWS = 200_000  # that are cross-validated


@dataclass(frozen=True, eq=False)
class CrossValidation:
    kind: str  # of the folds
    scores: ScoreCounts  # of every fold's held-out rows, which are all on one scale of odds
    gini: Interval
    ks: float
    lightgbm_gini: float | None
    given_up: Interval | None  # LightGBM's Gini less the card's


@dataclass(frozen=True, eq=False)
class LaterRows:
    """The test table under the card, or the latest period under a card from the earlier rows."""

    title: str
    before: ScoreCounts
    everyone: ScoreCounts  # with or without a target
    scores: ScoreCounts | None  # of the rows that have a target
    psi: Estimate
    span: str | None = None  # the first and last time of the latest period


@dataclass(frozen=True, eq=False)
class Validation:
    pipeline: FittedPipeline
    folds: CrossValidation | None = None
    test: LaterRows | None = None
    latest: LaterRows | None = None
    notices: tuple[str, ...] = ()
    #: Of each column on the card, by title, if there are later rows to compare its bins in.
    reviews: Mapping[str, BinReview] = field(default_factory=dict)

    @property
    def all_later(self) -> list[LaterRows]:
        return [rows for rows in (self.test, self.latest) if rows]

    @property
    def later(self) -> LaterRows | None:
        """Where only one can be reported."""
        return self.test or self.latest

    @property
    def card(self) -> Card:
        assert self.pipeline.card
        return self.pipeline.card

    @property
    def samples(self) -> dict[str, ScoreCounts]:
        """The scored rows that have a target, by title."""
        found = {"Training": self.card.training}
        found["Cross-validation"] = self.folds.scores if self.folds else None
        found |= {later.title: later.scores for later in self.all_later}
        return {title: scores for title, scores in found.items() if scores}

    @property
    def default_sample(self) -> str:
        """Calibration and cut-offs need many rows that the card did not learn from."""
        return "Cross-validation" if self.folds else list(self.samples)[-1]

    def tables(self) -> dict[str, pd.DataFrame]:
        """With the calibration and cut-offs of the default sample."""
        card, scores = self.card, self.samples[self.default_sample]
        return {
            "table": card.table,
            "columns": card.selection.reset_index(),
            "performance": self.performance(),
            "calibration": scores.calibration(card.scale.probability),
            "cut_offs": scores.cut_offs(),
            "distribution": self.distribution(self.later),
        }

    def performance(self) -> pd.DataFrame:
        records = []
        for title, scores in self.samples.items():
            gini, ks, rows = scores.gini, scores.ks, scores.rows.sum()
            if self.folds and scores is self.folds.scores:
                gini, ks = self.folds.gini.mean, self.folds.ks
            records.append((title, rows, scores.events.sum() / rows, gini, ks))
        table = pd.DataFrame(records, columns=["sample", "rows", "event_rate", "gini", "ks"])
        return table.assign(rows=whole_if_possible(table["rows"].to_numpy()))

    def stability(self) -> pd.DataFrame:
        """How far the shares of each column's bins move in the later rows."""
        records = [
            (title, review.later, review.psi.textbook, review.psi.noise, review.psi.drift)
            for title, review in self.reviews.items()
            if review.psi
        ]
        return pd.DataFrame(records, columns=["column", "sample", "psi", "psi_noise", "drift"])

    def by_period(self) -> pd.DataFrame:
        """Each bin's WOE in each period."""
        found = {title: one.by_period for title, one in self.reviews.items()}
        if all(table is None for table in found.values()):
            return pd.DataFrame()
        return pd.concat(found, names=["column"]).reset_index("column").reset_index(drop=True)

    def distribution(self, later: LaterRows | None = None) -> pd.DataFrame:
        """The training rows' points by class and, with some later rows, both sides whole."""
        own = self.card.training
        assert own
        samples = {
            "non_event_share": (own.points, own.non_events),
            "event_share": (own.points, own.events),
        }
        if later:
            sides = {"earlier_share": later.before, "later_share": later.everyone}
            samples |= {title: (side.points, side.rows) for title, side in sides.items()}
        return score_distribution(samples)


def validate(
    card: FittedPipeline, recipe: Recipe, dataset: Dataset, runner: Runner = INLINE
) -> Validation:
    """A part that these rows do not allow is left out, with a notice."""
    notices: list[str] = []
    folds = test = latest = None
    table = dataset.levels.select(card.input_names)
    try:
        folds = _cross_validate(recipe, table, dataset.observations, runner, notices)
    except EncexplorerError as error:
        notices.append(f"The card was not cross-validated. {error}")
    try:
        test = _test_table(card, table, dataset)
    except EncexplorerError as error:
        notices.append(f"The test table was not scored. {error}")
    try:
        latest = _latest_period(recipe, table, dataset)
    except EncexplorerError as error:
        notices.append(f"The latest period was not scored. {error}")
    reviews = {}
    try:
        reviews = _reviews(card, recipe, dataset)
    except EncexplorerError as error:
        notices.append(f"The stability of the bins was not measured. {error}")
    return Validation(card, folds, test, latest, tuple(dict.fromkeys(notices)), reviews)


def _cross_validate(
    recipe: Recipe,
    table: ColumnCache,
    observations: Observations,
    runner: Runner,
    notices: list[str],
) -> CrossValidation:
    if observations.times is None:
        table, observations = card_rows(table, observations)
    if table.size > MOST_ROWS:
        rows = sample_rows(observations, MOST_ROWS)
        notices.append(f"Cross-validation uses {len(rows):,} of the {table.size:,} rows.")
        table, observations = table.take(rows), observations.take(rows)
    splits = make_splits(observations, METRICS["auc"])
    notices += splits.notices
    by_hand = [title_of_step(step) for step in recipe.plan if is_set_by_hand(step, recipe.plan)]
    if by_hand:
        notices.append(
            f"The bins of {listing(by_hand, 3)} are the same in every fold. If they were chosen by "
            "looking at these rows, cross-validation flatters them a little."
        )
    rival = _rival_plan(recipe, table)

    def sides(split: Split) -> list[tuple[ColumnCache, Observations]]:
        return [(table.take(rows), observations.take(rows)) for rows in (split.train, split.valid)]

    def of_card(split: Split) -> ScoreCounts:
        train, (valid, truth) = sides(split)
        return ScoreCounts.of(trial_card(recipe, *train).scores(valid), truth)

    def of_lightgbm(split: Split) -> float:
        train, (valid, truth) = sides(split)
        fit = fit_plan(rival, *train, "drop")
        trained = LightGBM().fit(fit.training_matrix(), train[1], cancel=runner.cancel)
        return 2 * METRICS["auc"].score(truth, trained.predict(fit.fitted.matrix(valid))) - 1

    scores = list(runner.each("cross-validating the card", of_card, splits).values())
    ginis, rival_gini, given_up = [one.gini for one in scores], None, None
    if rival:
        try:
            theirs = list(runner.each("fitting LightGBM", of_lightgbm, splits).values())
            rival_gini = float(np.mean(theirs))
            given_up = paired_interval(theirs, ginis, splits.held_out_ratio)
        except EncexplorerError as error:
            notices.append(f"The card was not compared with LightGBM. {error}")
    return CrossValidation(
        splits.kind,
        ScoreCounts.pooled(scores),
        corrected_interval(ginis, splits.held_out_ratio),
        float(np.mean([one.ks for one in scores])),
        rival_gini,
        given_up,
    )


def _rival_plan(recipe: Recipe, table: ColumnCache) -> Plan:
    """Each candidate but those forced off: numbers as they are, and categories target encoded."""
    offered = candidate_steps(recipe.plan, recipe.categorical, {}, table)[0]
    steps = [step for step in offered if recipe.forced.get(title_of_step(step), True)]
    return Plan.of(dict((s.unbinned, "number") if s.is_binned else (s, "target") for s in steps))


def _test_table(card: FittedPipeline, table: ColumnCache, dataset: Dataset) -> LaterRows | None:
    if dataset.test is None:
        return None
    split, points, scores = against_test(dataset), card.scores(ColumnCache(dataset.test)), None
    if dataset.test_labels:
        labelled, target = dataset.test_labels
        truth = Observations(len(labelled), target, weights_of_test(dataset, labelled))
        scores = ScoreCounts.of(points[labelled], truth)
    before = card.scores(table), dataset.observations.weights
    return _compared("Test table", split, before, (points, weights_of_test(dataset)), scores)


def _latest_period(recipe: Recipe, table: ColumnCache, dataset: Dataset) -> LaterRows | None:
    time, observations = dataset.setup.time, dataset.observations
    if not (time and (periods := cut_periods(dataset.frame[time], time))):
        return None
    split = by_time(dataset, periods)
    assert split.test_rows is not None and observations.times is not None
    rows = observations.known_in_time(split.train_rows, split.test_rows)
    if not len(rows):
        raise EncexplorerError("No outcome was known before it began.")
    earlier, known = table.take(rows), observations.take(rows)
    card, truth = trial_card(recipe, earlier, known), observations.take(split.test_rows)
    before = card.scores(table.take(split.train_rows)), observations.take(split.train_rows).weights
    points = card.scores(table.take(split.test_rows))
    scores = ScoreCounts.of(points, truth)
    found = _compared("Latest period", split, before, (points, truth.weights), scores)
    times, cells = observations.times[split.test_rows], dataset.levels[time]
    ends = cells.keys[cells.codes[split.test_rows[[times.argmin(), times.argmax()]]]]
    return replace(found, span=" to ".join(dict.fromkeys(map(key_text, ends))))


def _compared(
    title: str,
    split: TrainTest,
    before: tuple[Ints, Floats | None],
    after: tuple[Ints, Floats | None],
    scores: ScoreCounts | None,
) -> LaterRows:
    """Each side is its rows' points and weights."""
    psi = drift_across(split, np.concatenate([before[0], after[0]]).astype(float)).psi
    sides = ScoreCounts.unlabelled(*before), ScoreCounts.unlabelled(*after)
    return LaterRows(title, *sides, scores, psi)


def _reviews(card: FittedPipeline, recipe: Recipe, dataset: Dataset) -> dict[str, BinReview]:
    if dataset.test is None and not period_column(dataset):
        return {}
    assert card.card
    steps = zip(card.card.titles, card.features, strict=True)
    return {title: review_bins(dataset, recipe.plan, one.step) for title, one in steps}
