from itertools import product

import pytest

from encexplorer.lessons.chooser import QUESTIONS, choose
from encexplorer.lessons.course import LESSONS
from encexplorer.pipeline.encoding import fits_task


@pytest.mark.parametrize(
    ("answers", "name"),
    [
        ("no few trees binary", "one_hot"),
        ("no many trees regression", "target"),
        ("no many trees none", "frequency"),
        ("yes some trees binary", "ordinal"),
        ("yes some linear binary", "thermometer"),
        ("no some linear regression", "one_hot"),
        ("no open linear binary", "hashing"),
        ("no few scorecard binary", "woe"),
        ("no many scorecard binary", "woe_binned"),
        ("no many scorecard regression", "target"),
    ],
)
def test_typical_answers(answers, name):
    assert choose(*answers.split()).encoding.name == name


def test_every_set_of_answers_gets_usable_advice():
    for ordered, levels, model, target in product(*(each.options for each in QUESTIONS)):
        choice = choose(ordered, levels, model, target)
        assert fits_task(choice.encoding, target) and fits_task(choice.rival, target)
        assert choice.rival != choice.encoding
        assert choice.lesson in LESSONS
        if ordered == "no":
            assert choice.encoding.name not in ("label", "ordinal", "thermometer")
        if model == "trees" and levels != "few":
            assert choice.encoding.name != "one_hot"
