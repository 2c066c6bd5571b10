"""The one glossary: each term's heading, its meaning, and how its numbers are written.

A table's columns are named by these keys. A meaning may use Markdown's bold.
"""

from typing import NamedTuple

#: Styles are format specifications, without the thousands separator that all numbers get.
SHARE, SCORE, FINE, ANY = ".1%", ".3f", ".4f", ""


class GlossaryEntry(NamedTuple):
    heading: str
    meaning: str = ""
    style: str = ANY


_HELD_OUT = (
    "Each row is scored with the weight of evidence of the other rows, so memorising earns "
    "nothing. It is about 0 for noise at any number of levels, and it decides the verdict."
)
_NOISE = "The textbook value that chance alone gives a column with these level sizes."
_INTERVAL = "the rate's 95% interval, which is wider where the rows scatter more than Poisson's."
_LEVEL = "One distinct value of a categorical column. Missing counts as a level."
_AUC = (
    "The chance that a random event is ranked above a random non-event: 0.5 is guessing and 1 is "
    "perfect."
)
_WOE = (
    "Weight of evidence: ln(the level's share of events / its share of non-events). Positive "
    "means that the event is likelier than average."
)

_THE_TABLE = {
    "column": GlossaryEntry("Column"),
    "name": GlossaryEntry("Column"),
    "rows": GlossaryEntry("Rows", "How many rows there are, or their total weight."),
    "target": GlossaryEntry("Target", "The column that a model should predict."),
    "task": GlossaryEntry(
        "Task",
        "What kind of prediction it is. **Binary**: one of two classes. **Multiclass**: one of "
        "several classes. **Regression**: a number. **Poisson**: a count, such as claims. "
        "**Tweedie**: an amount that is often 0, such as their cost.",
    ),
    "event": GlossaryEntry(
        "Event",
        "The class that counts as 1, such as a default. Rates, weights of evidence and scores "
        "all refer to it.",
    ),
    "role": GlossaryEntry(
        "Role",
        "How a column is used. **Categorical** columns are encoded and **numeric** ones pass "
        "through. A **date** is used once the plan takes it apart. **ID** and **ignored** columns "
        "stay out of the model.",
    ),
    "group": GlossaryEntry(
        "Group",
        "Rows that belong together, such as one customer's loans. They are never split between "
        "training and validation, and never feed each other's encoded values.",
    ),
    "time": GlossaryEntry(
        "Time",
        "When each row happened. Rows are then encoded from earlier rows only, and models are "
        "scored on later rows.",
    ),
    "known_at": GlossaryEntry(
        "Outcome known",
        "When a row's target became known: a column of times, or a delay after the row. Until "
        "then it feeds no encoding and no model, so the scores are those that service can match.",
    ),
    "lag": GlossaryEntry(
        "Lag",
        "How old the newest rows will be when the pipeline is used: a day, if it is updated every "
        "night. The search tries encodings of a level's recent history only once this is set.",
    ),
    "exposure": GlossaryEntry(
        "Exposure",
        "What a count or an amount was observed over, such as the years that a policy ran. Rates "
        "and predictions are for one unit of it.",
    ),
    "weight": GlossaryEntry(
        "Weight", "How much each row counts, in the encodings, the model and the score."
    ),
    "seed": GlossaryEntry(
        "Seed", "Fixes every shuffle and split: the same table and seed give the same numbers."
    ),
    "test": GlossaryEntry(
        "Test table",
        "Rows kept apart from training, with the same columns. They are checked for drift, and "
        "scored if they have the target.",
    ),
    "level": GlossaryEntry("Level", _LEVEL),
    "levels": GlossaryEntry("Levels", _LEVEL),
    "missing": GlossaryEntry("Missing", "The share of rows with no value.", SHARE),
    "single_rows": GlossaryEntry(
        "Single-row", "The share of rows that have a value to themselves.", SHARE
    ),
    "dominant": GlossaryEntry("Commonest", "The value that fills the most rows."),
    "dominant_share": GlossaryEntry(
        "Its share", "The share of rows with the commonest value.", SHARE
    ),
    "remarks": GlossaryEntry("Remarks", "ID-like columns, duplicates and lookalike labels."),
    "period": GlossaryEntry("Period", "A stretch of the time column."),
    "reason": GlossaryEntry("Reason"),
}

_ENCODING = {
    "plan": GlossaryEntry(
        "In the plan", "The encoding chosen for each column. It is what you export."
    ),
    "suggested": GlossaryEntry("Suggested", "The encoding that the rules of thumb choose."),
    "encoding": GlossaryEntry("Encoding", "A rule that turns each level into one or more numbers."),
    "scheme": GlossaryEntry(
        "Scheme",
        "Which rows may feed a training row's encoded value. It decides whether the row's own "
        "target leaks into it. Encodings that do not use the target need none.",
    ),
    "step": GlossaryEntry("Column", "A column, or what the plan derives from columns."),
    "derived": GlossaryEntry(
        "Derived column",
        "A part or bins take the place of the column that they are made from. A difference or a "
        "ratio is added at the end, and leaves its columns as they are.",
    ),
    "cleaning": GlossaryEntry(
        "Before encoding", "Labels that are merged, and rare levels that are pooled into one."
    ),
    "unseen": GlossaryEntry(
        "Unseen level", "A level that the training rows never held. It gets a neutral value."
    ),
    "prior": GlossaryEntry(
        "Prior", "The target's mean over all training rows: the best guess without the column."
    ),
    "output": GlossaryEntry("Output", "The column of the encoded table."),
    "width": GlossaryEntry("Width", "How many columns of numbers come out."),
    "largest_difference": GlossaryEntry(
        "Largest difference", "Up to 1e-9 counts as the same: it is only rounding."
    ),
    "fold": GlossaryEntry(
        "Fold", "One of the parts that the rows are split into. Each is held out in turn."
    ),
    "turn": GlossaryEntry("Turn", "The row's place in the shuffle. Only earlier turns feed it."),
    "part": GlossaryEntry(
        "Part",
        "**Feeds the level**: counted in this level's sums. **Overall only**: counted only in what "
        "all levels share, such as the prior. **Left out**: not used for this value.",
    ),
}

_STRENGTH_AND_LEAKS = {
    "iv": GlossaryEntry(
        "Textbook IV",
        "Information Value: how well a column alone separates events from non-events. Under 0.02 "
        "is none, to 0.1 weak, to 0.3 medium, to 0.5 strong, and above that suspicious.",
        SCORE,
    ),
    "iv_noise": GlossaryEntry("IV by chance", _NOISE, SCORE),
    "iv_held_out": GlossaryEntry("Held-out IV", _HELD_OUT, SCORE),
    "strength": GlossaryEntry(
        "Strength",
        "The band of the held-out IV or deviance explained, or none if chance could give it.",
    ),
    "d2": GlossaryEntry(
        "Deviance explained",
        "How much better than the overall rate the levels' own rates fit the rows that gave them. "
        "Deviance is the misfit of counts and amounts.",
        ".2%",
    ),
    "d2_noise": GlossaryEntry(
        "Explained by chance", "What chance alone gives a column with these level sizes.", ".2%"
    ),
    "d2_held_out": GlossaryEntry(
        "Held-out deviance explained",
        "Each row is predicted by the relativity of its level's other rows, so memorising earns "
        "nothing. From 0.1% it is weak, from 1% medium and from 5% strong.",
        ".2%",
    ),
    "level_exposure": GlossaryEntry("Exposure", "The level's total exposure, such as its years."),
    "level_total": GlossaryEntry(
        "Observed", "The level's total of the target, such as its claims."
    ),
    "level_rate": GlossaryEntry("Rate", "The observed total per unit of exposure."),
    "rate_low": GlossaryEntry("Rate from", f"The lower end of {_INTERVAL}"),
    "rate_high": GlossaryEntry("Rate to", f"The upper end of {_INTERVAL}"),
    "level_relativity": GlossaryEntry(
        "Relativity", "The level's rate over the overall rate, with no smoothing.", SCORE
    ),
    "count": GlossaryEntry("Count", "The level's rows, or their weight."),
    "share": GlossaryEntry("Share", "Of all rows.", SHARE),
    "events": GlossaryEntry("Events", "How many of the rows had the event, such as a default."),
    "non_events": GlossaryEntry("Non-events", "The other rows."),
    "rate": GlossaryEntry("Event rate", "The share of these rows that had the event.", SHARE),
    "mean": GlossaryEntry("Mean target", "The mean of the target in the level."),
    "woe": GlossaryEntry("WOE", _WOE, SCORE),
    "level_woe": GlossaryEntry(
        "WOE", f"{_WOE} A level with an empty cell gets 0.5 in both cells.", SCORE
    ),
    "level_iv": GlossaryEntry("IV", "(share of events − share of non-events) × WOE.", FINE),
    "iv_share": GlossaryEntry("IV share", "The level's part of the column's textbook IV.", SHARE),
    "leakage": GlossaryEntry(
        "Leakage",
        "Information about the target that a model sees in training but will not have in use. "
        "It makes scores look better than they are.",
    ),
    "auc": GlossaryEntry("AUC", _AUC, SCORE),
    "auc_alone": GlossaryEntry(
        "AUC alone", f"From this column only, on held-out rows. {_AUC}", SCORE
    ),
    "r2_alone": GlossaryEntry(
        "R² alone", "How much of the target's order it explains on held-out rows.", SCORE
    ),
    "blank_auc": GlossaryEntry(
        "AUC of blanks", "How well being blank or filled predicts the target.", SCORE
    ),
}

_DRIFT = {
    "psi": GlossaryEntry(
        "Textbook PSI",
        "Population Stability Index: how far a distribution has moved. From 0.1 the drift is "
        "moderate, from 0.25 severe.",
        SCORE,
    ),
    "psi_noise": GlossaryEntry("PSI by chance", _NOISE, SCORE),
    "psi_held_out": GlossaryEntry("Held-out PSI", _HELD_OUT, SCORE),
    "level_psi": GlossaryEntry("PSI", "The level's part of the column's textbook PSI.", FINE),
    "drift": GlossaryEntry(
        "Drift", "From the held-out PSI, or from more unseen levels than expected."
    ),
    "unseen_share": GlossaryEntry(
        "Unseen", "The share of the later rows with a level that training lacks.", SHARE
    ),
    "unseen_expected": GlossaryEntry(
        "Unseen by chance", "The unseen share that chance alone would give.", SHARE
    ),
    "missing_train": GlossaryEntry(
        "Missing in training", "The share of those rows with no value.", SHARE
    ),
    "missing_test": GlossaryEntry(
        "Missing later", "The share of the later rows with no value.", SHARE
    ),
    "share_train": GlossaryEntry("Training", "The level's share of the training rows.", SHARE),
    "share_test": GlossaryEntry("Later", "The level's share of the later rows.", SHARE),
    "of": GlossaryEntry("Class", "The class whose rate moved most in this level."),
    "train_rows": GlossaryEntry("Training rows"),
    "test_rows": GlossaryEntry("Later rows"),
    "rate_train": GlossaryEntry("Training rate", "Among the level's training rows.", SHARE),
    "rate_test": GlossaryEntry("Later rate", "Among the level's later rows.", SHARE),
    "mean_train": GlossaryEntry(
        "In training", "The level's mean target, or its rate, in the training rows."
    ),
    "mean_test": GlossaryEntry("Later", "The level's mean target, or its rate, in the later rows."),
    "moved": GlossaryEntry(
        "Moved", "By more than chance, and than the whole table's change, explain."
    ),
    "auc_lost": GlossaryEntry(
        "AUC lost", "How far the AUC falls when this column is shuffled.", SCORE
    ),
    "shift": GlossaryEntry(
        "Shift", "How far the encoded values moved, in standard deviations.", SCORE
    ),
    "change": GlossaryEntry(
        "Change", "What happened to the level, or without a level, to the output."
    ),
    "old": GlossaryEntry("Old", "The value in the old pipeline.", FINE),
    "new": GlossaryEntry("New", "The value in the new pipeline.", FINE),
    "effect": GlossaryEntry(
        "Effect",
        "How far the value moves. An added or removed level moves from or to the value of an "
        "unseen level.",
        FINE,
    ),
}

_COMPARING = {
    "contender": GlossaryEntry("Contender"),
    "standing": GlossaryEntry("Standing", "Tied: the folds cannot tell it from the best."),
    "score": GlossaryEntry("Score", "The mean over the held-out folds."),
    "spread": GlossaryEntry("Spread", "The standard deviation of the folds' scores."),
    "test_score": GlossaryEntry(
        "Test", "Trained on all rows, scored on the test table. It does not rank."
    ),
    "difference": GlossaryEntry(
        "Difference", "The 95% interval of its score minus the best one's."
    ),
    "train_score": GlossaryEntry("Train", "The score on the rows that the model learnt from."),
    "inputs": GlossaryEntry("Width", "The columns that the model gets, numeric ones included."),
    "seconds": GlossaryEntry(
        "Seconds", "Processor time to encode, train and predict, over all folds.", ".2f"
    ),
    "attempt": GlossaryEntry("Step"),
    "outcome": GlossaryEntry(
        "Outcome",
        "**Kept**: it is part of the recommended plan. **Too slight**: it scored better, but by "
        "too little to trust. **No gain**: it did not score better.",
    ),
    "gain": GlossaryEntry(
        "Gain", "Over the last kept step. It is positive where the score is better."
    ),
    "margin": GlossaryEntry("Give or take", "Half the width of the gain's 95% interval."),
    "details": GlossaryEntry("Columns", "The columns that the step changes."),
}

_SCORECARD = {
    "bin": GlossaryEntry(
        "Bin", "A range such as [25, 40) holds 25 but not 40. Grouped levels share a row."
    ),
    "card_iv": GlossaryEntry(
        "IV", "Information value on the rows that made the bins, which flatters them.", SCORE
    ),
    "held_out_iv": GlossaryEntry(
        "Held-out IV",
        "IV with each row scored by bins and a WOE that were learned without it. Noise gives about "
        "0, and it can be negative.",
        SCORE,
    ),
    "coefficient": GlossaryEntry(
        "Coefficient", "The column's weight in the regression. It should be positive.", SCORE
    ),
    "points": GlossaryEntry("Points", "What a row in this bin earns. More points mean less risk."),
    "value": GlossaryEntry("Value", "The row's own cell, or cells, that the bin is found from."),
    "lost": GlossaryEntry("Points lost", "How far the row is below the column's best bin."),
    "selected": GlossaryEntry("On the card", "Whether the column gets points."),
    "left_out": GlossaryEntry("Why it is left out", "The reason that the column gets no points."),
    "sample": GlossaryEntry(
        "Sample", "Which rows were scored. Only the training rows helped to make the card."
    ),
    "gini": GlossaryEntry(
        "Gini", "2 × AUC − 1. It is 0 for guessing and 1 for a perfect ranking.", SCORE
    ),
    "ks": GlossaryEntry(
        "KS", "The widest gap between the shares of events and non-events below a cut-off.", SCORE
    ),
    "from_points": GlossaryEntry("From points", "The lowest score in the band."),
    "to_points": GlossaryEntry("To points", "The highest score in the band."),
    "predicted_rate": GlossaryEntry(
        "Predicted rate", "The event rate that the band's points stand for.", SHARE
    ),
    "observed_rate": GlossaryEntry(
        "Observed rate", "The event rate that the band really had.", SHARE
    ),
    "cut_off": GlossaryEntry("Cut-off", "Rows with at least this many points are approved."),
    "approved_rows": GlossaryEntry("Approved rows", "How many rows reach the cut-off."),
    "approval_rate": GlossaryEntry(
        "Approval rate", "The share of all rows that reach the cut-off.", SHARE
    ),
    "events_declined": GlossaryEntry(
        "Events declined", "The share of all events that fall below the cut-off.", SHARE
    ),
    "non_event_share": GlossaryEntry(
        "Non-events", "The share of the training non-events in this band.", SHARE
    ),
    "event_share": GlossaryEntry("Events", "The share of the training events in this band.", SHARE),
    "earlier_share": GlossaryEntry(
        "Earlier rows", "The share of the rows that made the card in this band.", SHARE
    ),
    "later_share": GlossaryEntry(
        "Later rows", "The share of the test or latest rows in this band.", SHARE
    ),
}

TERMS = _THE_TABLE | _ENCODING | _STRENGTH_AND_LEAKS | _DRIFT | _COMPARING | _SCORECARD
#: For a control: ``help=HELP["event"]``.
HELP = {name: term.meaning for name, term in TERMS.items()}


def meanings(*names: str) -> dict[str, str]:
    """Of these terms, by heading."""
    return {TERMS[name].heading: TERMS[name].meaning for name in names}
