import pytest

from encexplorer.encoders import ALL_ENCODERS
from encexplorer.pipeline.encoding import Encoding, specs_of, title_of
from encexplorer.pipeline.plan import describe_plan
from encexplorer.reports.phrases import event_name

EXAMPLES = {
    "whole": 7,
    "number": 0.25,
    "numbers": [0.25, 0.75],
    "text": ";",
    "column": "income",
    "duration": "12h",
    "order": ["a", "b"],
    "mapping": {"a": 1},
    "merges": {"a": "b"},
}


@pytest.mark.parametrize(
    ("spelled", "title"),
    [
        ("target", "Target encoding"),
        ("target:loo(smoothing=5)", "Target encoding (leave-one-out, smoothing 5)"),
        ("one_hot(min_count=5)", "One-hot (levels smaller than 5 pooled)"),
        ("m_estimate(m=10, folds=3)", "M-estimate (m = 10, 3 folds)"),
        ("minhash(components=1, ngram=2)", "Min-hash (1 component, 2-grams)"),
        ("date_parts(parts=['month', 'day_of_year'])", "Date parts (month/day of year)"),
    ],
)
def test_a_title_is_in_words(spelled, title):
    assert title_of(Encoding(spelled)) == title


@pytest.mark.parametrize("name", ALL_ENCODERS)
def test_no_title_holds_a_python_name_or_value(name):
    for spec in specs_of(Encoding(name)).values():
        value = spec.choices[-1] if spec.choices else EXAMPLES.get(spec.kind, not spec.default)
        title = title_of(Encoding(name, **{spec.name: value}))
        assert title != title_of(Encoding(name))
        assert not any(mark in title for mark in ("_", "True", "False", "{", "[", "'a'", "(s)"))


def test_the_encoder_the_column_and_the_event_are_told_apart():
    assert describe_plan({"a": "target", "b": "target"}) == "Target encoding for 2 columns"
    assert describe_plan({"a": "drop", "b": "target"}) == "Target encoding for b; a dropped"
    assert (event_name("default", 1), event_name(None, "bad")) == ("default = 1", "target = bad")
