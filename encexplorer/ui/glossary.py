"""Help text for the terms that several pages use: ``help=HELP["event"]``."""

HELP = {
    "target": "The column that a model should predict.",
    "task": (
        "What kind of prediction it is. **Binary**: one of two classes. **Multiclass**: one of "
        "several classes. **Regression**: a number."
    ),
    "event": (
        "The class that counts as 1, such as a default. Rates, weights of evidence and scores "
        "all refer to it."
    ),
    "level": "One distinct value of a categorical column. Missing counts as a level.",
    "unseen": "A level that the training rows never held. It gets a neutral value.",
    "encoding": "A rule that turns each level into one or more numbers.",
    "scheme": (
        "Which rows may feed a training row's encoded value. It decides whether the row's own "
        "target leaks into it."
    ),
    "plan": "The encoding chosen for each column. It is what you export.",
    "derived": (
        "A part or bins take the place of the column that they are made from. A difference or a "
        "ratio is added at the end, and leaves its columns as they are."
    ),
    "role": (
        "How a column is used. **Categorical** columns are encoded and **numeric** ones pass "
        "through. A **date** is used once the plan takes it apart. **ID** and **ignored** columns "
        "stay out of the model."
    ),
    "group": (
        "Rows that belong together, such as one customer's loans. They are never split between "
        "training and validation, and never feed each other's encoded values."
    ),
    "time": (
        "When each row happened. Rows are then encoded from earlier rows only, and models are "
        "scored on later rows."
    ),
    "weight": "How much each row counts, in the encodings, the model and the score.",
    "seed": "Fixes every shuffle and split: the same table and seed give the same numbers.",
    "test": (
        "Rows kept apart from training, with the same columns. They are checked for drift, and "
        "scored if they have the target."
    ),
    "prior": "The target's mean over all training rows: the best guess without the column.",
    "leakage": (
        "Information about the target that a model sees in training but will not have in use. "
        "It makes scores look better than they are."
    ),
    "iv": (
        "Information Value: how well a column alone separates events from non-events. Under 0.02 "
        "is none, to 0.1 weak, to 0.3 medium, to 0.5 strong, and above that suspicious."
    ),
    "woe": (
        "Weight of evidence: ln(the level's share of events / its share of non-events). "
        "Positive means that the event is likelier than average."
    ),
    "psi": (
        "Population Stability Index: how far a distribution has moved. From 0.1 the drift is "
        "moderate, from 0.25 severe."
    ),
    "auc": (
        "The chance that a random event is ranked above a random non-event: 0.5 is guessing and "
        "1 is perfect."
    ),
    "fold": "One of the parts that the rows are split into. Each is held out in turn.",
    "width": "How many columns of numbers the encoding produces.",
}
