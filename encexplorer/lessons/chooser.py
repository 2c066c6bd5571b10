"""From four answers to an encoder worth trying first, and the reason."""

from dataclasses import dataclass

from encexplorer.diagnostics.advice import FEW_LEVELS, SOME_LEVELS
from encexplorer.lessons.lesson import Control
from encexplorer.pipeline.encoding import Encoding

QUESTIONS = (
    Control(
        "ordered",
        "Do the levels have a real order?",
        {"no": "No", "yes": "Yes"},
        "no",
        "Low, medium and high do. Red, green and blue do not.",
    ),
    Control(
        "levels",
        "How many levels are there?",
        {
            "few": f"Up to {FEW_LEVELS}",
            "some": f"Up to {SOME_LEVELS}",
            "many": "More",
            "open": "New ones keep coming",
        },
        "many",
        "A level is one distinct value of the column.",
    ),
    Control(
        "model",
        "Which model will use it?",
        {"trees": "Trees", "linear": "Linear or neural", "scorecard": "Credit scorecard"},
        "trees",
        "Trees include random forests, LightGBM, XGBoost and CatBoost.",
    ),
    Control(
        "target",
        "What is the target?",
        {
            "binary": "Two classes",
            "multiclass": "Several",
            "regression": "A number",
            "none": "None",
        },
        "binary",
        "What the model predicts. Choose None if the encoding must not use it.",
    ),
)


@dataclass(frozen=True)
class Choice:
    encoding: Encoding
    reason: str
    rival: Encoding  # the one to measure it against
    lesson: str


def choose(ordered: str, levels: str, model: str, target: str) -> Choice:
    """The arguments are options of `QUESTIONS`. The first rule that applies decides."""
    trees, supervised = model == "trees", target != "none"
    by_target = Encoding("target" if supervised else "frequency")
    if model == "scorecard" and target == "binary":
        reason = "Weight of evidence is on the log-odds scale that a logistic scorecard adds up."
        if levels == "few":
            return Choice(Encoding("woe"), reason, Encoding("one_hot"), "woe")
        reason += " Joining levels of similar risk keeps the table short and steady"
        reason += "; it ignores their order, so check the groups." if ordered == "yes" else "."
        return Choice(Encoding("woe_binned"), reason, Encoding("woe"), "woe")
    if levels == "open" and not trees:
        reason = (
            "Hashing needs no list of levels, so the columns stay the same as new ones arrive. "
            "Keep the buckets well above the number of common levels, since collisions come early."
        )
        return Choice(Encoding("hashing", buckets=1024), reason, by_target, "hashing")
    if ordered == "yes" and levels != "open":
        if trees or levels == "many":
            reason = "One column in the real order lets " + (
                "a single split part the low levels from the high."
                if trees
                else "one coefficient carry the trend, provided that it is roughly straight."
            )
            return Choice(Encoding("ordinal"), reason, by_target, "order")
        reason = (
            "Each step up the order gets its own coefficient, so the model uses the order without "
            "assuming that the steps are equal."
        )
        return Choice(Encoding("thermometer"), reason, Encoding("ordinal"), "order")
    if levels == "few" or (levels == "some" and not trees):
        reason = "Each level gets its own column: no order is invented, and nothing can leak."
        return Choice(Encoding("one_hot"), reason, by_target, "order")
    if supervised:
        reason = (
            "The smoothed mean target puts any number of levels on one scale"
            + (" for each class" if target == "multiclass" else "")
            + ". K-fold keeps a row's own target out of its value, and a new level gets the prior."
        )
        rival = Encoding("frequency") if trees else Encoding("one_hot", min_count=10)
        if levels == "open":
            return Choice(by_target, reason, Encoding("hashing", buckets=32), "drift")
        return Choice(by_target, reason, rival, "one-hot" if trees else "shrinkage")
    if trees:
        reason = (
            "One-hot would cost the trees a split for each level. A level's share of the rows is "
            "one column and needs no target, though levels of equal size become alike."
        )
        return Choice(by_target, reason, Encoding("label"), "one-hot")
    reason = (
        "A linear model copes with many indicator columns. Pooling the rarest levels spares it "
        "coefficients that rest on a handful of rows."
    )
    return Choice(
        Encoding("one_hot", min_count=10), reason, Encoding("hashing", buckets=256), "one-hot"
    )
