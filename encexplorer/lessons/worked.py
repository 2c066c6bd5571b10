"""One value of one table, worked out line by line from the terms that its rule names."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from encexplorer.core.rebasing import RebasedStats
from encexplorer.core.statistics import LevelStats, mean_exposure
from encexplorer.encoders.registry import Coding
from encexplorer.encoders.terms import Term
from encexplorer.lessons.arithmetic import evaluate, latex, latex_number, spell, symbols_in

DIGITS = 6


@dataclass(frozen=True)
class Line:
    """A given number, or a step with its formula in symbols and in numbers. All are LaTeX."""

    symbol: str
    meaning: str  # plain text
    result: str
    formula: str | None = None
    numbers: str | None = None


def work_out(
    coding: Coding, stats: LevelStats, entry: int, output: int, everyone: str
) -> tuple[list[Line], bool]:
    """The lines, and whether they lead to the table's value. If not, they give only its inputs.

    `everyone` names the rows that the prior comes from.
    """
    common = {term.symbol: term for term in _common_terms(stats, everyone)}
    value = float(coding.values[entry, output])
    if coding.derivation:
        with np.errstate(divide="ignore", invalid="ignore"):  # other entries may be empty
            terms = _in_order(coding.derivation(entry, output), common)
        numbers = _numbers(terms, entry, output)
        # A rule's safeguards are not in its formula, which must never be shown with a false result.
        if all(map(math.isfinite, numbers.values())) and _agree(numbers["value"], value, 1e-7):
            return _lines(terms, numbers | {"value": value}), True
    terms = _in_order([common["ȳ"], common["p"]], common)
    return _lines(terms, _numbers(terms, entry, output)), False


def rebasing_lines(stats: RebasedStats, output: int) -> list[Line]:
    """How the feeding rows are restated before the rule sums them."""
    rebasing, classes = stats.rebasing, stats.target.classes
    if stats.target.is_rate:
        return _rebasing_of_a_rate(stats)
    overall = "event rate" if classes else "mean target"
    own = output % len(classes) if stats.target.task == "multiclass" else 1
    prior = stats.prior[output % len(stats.prior)]
    found = rebasing.class_shares[0][0, own] if classes else prior - rebasing.shift[0, 0]
    terms = [
        Term("whole", prior, f"the {overall} of all training rows"),
        Term("feeding", found, f"the {overall} of the feeding rows, of any level"),
    ]
    if not classes:
        terms.append(Term("shift", "whole - feeding", "added to each feeding row's target"))
    elif stats.target.task == "binary" and 1e-9 < found < 1 - 1e-9:
        uneven = "whole ** 2 / feeding + (1 - whole) ** 2 / (1 - feeding)"
        terms += [
            Term("cost", uneven, "how much evidence the uneven weights cost"),
            Term("w1", "whole / feeding / cost", "the weight of each feeding event"),
            Term("w0", "(1 - whole) / (1 - feeding) / cost", "that of each feeding non-event"),
        ]
    else:
        shares, weights = rebasing.class_shares[0][0], rebasing.class_weights[0]
        for at, (name, share, weight) in enumerate(zip(classes, shares, weights, strict=True)):
            meaning = f"the weight of each feeding row of {name}"
            if share <= 1e-9:
                meaning = f"no feeding row is {name}, so each level gets its share, at this weight"
            terms.append(Term(f"w{at}", weight, meaning))
    return _lines(terms, _numbers(terms, 0, 0))


def _rebasing_of_a_rate(stats: RebasedStats) -> list[Line]:
    scale = stats.rebasing.exposure_scale[0, 0]
    terms = [
        Term("whole", stats.prior, "the rate of all training rows"),
        Term("feeding", scale * stats.prior, "the rate of the feeding rows, of any level"),
    ]
    if scale:
        terms.append(Term("scale", "feeding / whole", "multiplies each feeding row's exposure"))
    return _lines(terms, _numbers(terms, 0, 0))


def _terms_of_a_rate(stats: LevelStats, everyone: str) -> list[Term]:
    unit = mean_exposure(stats.observations)
    exposure = "exposure" if stats.raw is stats else "scaled exposure"
    return [
        Term("u", unit, "the mean exposure of a training row"),
        Term("X", stats.weight * unit, f"the {exposure} of the feeding rows with this level"),
        Term("n", "X / u", "that exposure, counted in rows"),
        Term("Σy", stats.power_sum(1) * unit, "the sum of their targets"),
        Term("ȳ", "Σy / X", "the level's rate"),
        Term("p", stats.prior, f"the prior, or the rate of {everyone}"),
    ]


def _common_terms(stats: LevelStats, everyone: str) -> list[Term]:
    if stats.target.is_rate:
        return _terms_of_a_rate(stats, everyone)
    numeric, rebased = stats.target.is_numeric, stats.raw is not stats
    has_weights = stats.observations.weights is not None or (rebased and not numeric)
    counted = "weight of the rows" if has_weights else "rows"
    weighted = "weighted " * has_weights
    targets = "shifted targets" if rebased else "targets"
    summed = f"sum of their {targets}" if numeric else "count of events among them"
    mean = "mean target" if numeric else "event rate"
    total = stats.power_total(1) + stats.centre * stats.total_weight
    return [
        Term("n", stats.weight, f"feeding {counted} with this level"),
        Term("Σy", stats.power_sum(1) + stats.centre * stats.weight, f"the {weighted}{summed}"),
        Term("ȳ", "Σy / n", f"the level's {mean}"),
        Term("N", stats.total_weight, f"{weighted and 'weight of '}{everyone}, of any level"),
        Term("ΣY", total, f"the {weighted}{summed}"),
        Term("p", "ΣY / N", f"the prior, or overall {mean}"),
        Term("events", stats.events, "events in the level"),
        Term("non_events", stats.non_events, "non-events in the level"),
        Term("all_events", stats.class_totals[0], f"events in {everyone}"),
        Term("all_non_events", stats.class_totals[1], f"non-events in {everyone}"),
    ]


def _in_order(own: Sequence[Term], common: dict[str, Term]) -> list[Term]:
    """The common terms that the rule's formulas need, then the rule's own."""
    known = common | {term.symbol: term for term in own}
    needed: set[str] = set()

    def need(term: Term) -> None:
        needed.add(term.symbol)
        for symbol in symbols_in(term.value) if isinstance(term.value, str) else ():
            need(known[symbol])

    for term in own:
        need(term)
    return [term for symbol, term in known.items() if symbol in needed]


def _numbers(terms: Sequence[Term], entry: int, output: int) -> dict[str, float]:
    numbers: dict[str, float] = {}
    for symbol, value, _ in terms:
        if isinstance(value, str):
            numbers[symbol] = evaluate(value, numbers)
        else:
            # Outputs come quantity by quantity, each with one output per class.
            cells = np.atleast_1d(
                value[entry] if isinstance(value, np.ndarray) and value.ndim == 2 else value
            )
            numbers[symbol] = float(cells[output % len(cells)])
    return numbers


def _lines(terms: Sequence[Term], numbers: dict[str, float]) -> list[Line]:
    """With as many digits as a reader needs to get each result again on a calculator."""
    steps = {term.symbol: term.value for term in terms if isinstance(term.value, str)}
    for digits in range(DIGITS, 18):
        spelled = {symbol: spell(number, digits) for symbol, number in numbers.items()}
        read = {symbol: float(text) for symbol, text in spelled.items()}
        if all(_agree(evaluate(step, read), numbers[name], 2e-5) for name, step in steps.items()):
            break
    if "value" in spelled:
        spelled["value"] = spell(numbers["value"], DIGITS)

    def line(term: Term) -> Line:
        step = steps.get(term.symbol)
        formulas = (latex(step), latex(step, spelled)) if step else ()
        return Line(latex(term.symbol), term.meaning, latex_number(spelled[term.symbol]), *formulas)

    return [line(term) for term in terms]


def _agree(first: float, second: float, share: float) -> bool:
    return math.isclose(first, second, rel_tol=share, abs_tol=1e-9)
