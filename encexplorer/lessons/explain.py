"""Explain this row: the rows that fed one training value, and the arithmetic behind it."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Bools, Floats, Ints
from encexplorer.core.caching import cached_property
from encexplorer.core.folds import make_folds, make_steps
from encexplorer.core.rebasing import RebasedStats, Rebasing
from encexplorer.core.schemes import Scheme
from encexplorer.core.statistics import LevelStats, Quantity
from encexplorer.core.text import key_text
from encexplorer.encoders.registry import Coding
from encexplorer.lessons.arithmetic import latex_number, spell
from encexplorer.lessons.worked import DIGITS, Line, rebasing_lines, work_out
from encexplorer.pipeline.features import Fit

FEEDS, PRIOR_ONLY, LEFT_OUT = "Feeds the level", "Overall only", "Left out"


@dataclass(frozen=True, eq=False)
class Explanation:
    """One output of one row. Where tables are averaged, `feeding` and `lines` are those of one."""

    fit: Fit
    row: int
    output: int
    value: float  # the engine's
    table_values: list[float]  # empty where no row may feed this one
    table: int
    feeding: Bools
    lines: list[Line]
    remark: str  # why the lines do not end in a formula; empty where they do
    counted_rows: Ints | None = (
        None  # for a table of counts, the row that each of `fit`'s is part of
    )

    @property
    def row_number(self) -> int:
        """In the user's table, from 1."""
        return 1 + (self.row if self.counted_rows is None else int(self.counted_rows[self.row]))

    @property
    def level(self) -> str:
        return key_text(self.fit.levels.keys[self.fit.levels.codes[self.row]])

    @property
    def target(self) -> str:
        target = self.fit.observations.known_target
        if target.classes:
            return target.classes[target.values[self.row]]
        return spell(target.totals[self.row])

    @cached_property
    def same_level(self) -> Bools:
        return self.fit.levels.codes == self.fit.levels.codes[self.row]

    @property
    def fed_by(self) -> int:
        return int((self.feeding & self.same_level).sum())

    @property
    def before_noise(self) -> float:
        return float(np.mean(self.table_values or _overall_neutral(self.fit, self.output)))

    def rows(self, most: int) -> pd.DataFrame:
        """Every row of a small table; otherwise at most `most` of the level's, around this one."""
        observations, levels = self.fit.observations, self.fit.levels
        shown = np.arange(observations.size)
        if observations.size > most:
            shown = np.flatnonzero(self.same_level)
            start = np.searchsorted(shown, self.row) - most // 2
            shown = shown[max(min(start, len(shown) - most), 0) :][:most]
        target = observations.known_target
        same, feeding = self.same_level[shown], self.feeding[shown]
        values, totals = target.values[shown], target.totals[shown]
        overall = feeding | _constants_are_shared(self.fit)
        groups = observations.groups if self.counted_rows is None else None
        columns = {
            "Row": (shown if self.counted_rows is None else self.counted_rows[shown]) + 1,
            "Level": [key_text(key) for key in levels.keys[levels.codes[shown]]],
            "Target": np.array(target.classes, dtype=object)[values] if target.classes else totals,
            "Exposure": None if target.exposure is None else target.exposure[shown],
            "Weight": None if observations.weights is None else observations.weights[shown],
            "Group no.": None if groups is None else groups[shown] + 1,
            "Time rank": None if observations.times is None else observations.times[shown] + 1,
            **self._placing(shown),
            "Part": np.select([feeding & same, overall], [FEEDS, PRIOR_ONLY], LEFT_OUT),
        }
        known = {name: cells for name, cells in columns.items() if cells is not None}
        return pd.DataFrame(known, index=shown)

    def _placing(self, rows: Ints) -> dict[str, Ints]:
        """Where the scheme dealt these rows."""
        scheme, observations = self.fit.scheme, self.fit.observations
        if scheme.has_folds:
            return {"Fold": make_folds(observations, scheme.folds, scheme.shuffle).of_row[rows] + 1}
        if scheme.name == "ordered" and scheme.shuffle and observations.times is None:
            return {"Turn": make_steps(observations, True, self.table)[rows] + 1}
        return {}

    @property
    def closing_lines(self) -> list[Line]:
        """From the tables' values to the engine's: their mean, then the noise."""
        lines = []
        if (count := len(self.table_values)) > 1:
            total = " + ".join(map(_operand, self.table_values))
            if count > 4:
                total = _operand(sum(self.table_values))
            formula = r"\frac{\text{sum of the tables}}{\text{tables}}"
            meaning, result = f"the mean of the {count} tables", _result(self.before_noise)
            lines.append(
                Line(r"\text{mean}", meaning, result, formula, rf"\frac{{{total}}}{{{count}}}")
            )
        if deviation := self.fit.settings["noise"]:
            meaning = f"plus this row's draw of noise, whose standard deviation is {deviation:g}"
            numbers = f"{_operand(self.before_noise)} + {_operand(self.value - self.before_noise)}"
            formula = rf"\text{{{'mean' if lines else 'value'}}} + \text{{noise}}"
            lines.append(Line(r"\text{encoded}", meaning, _result(self.value), formula, numbers))
        return lines

    @property
    def reproduced(self) -> bool:
        """False only where rounding tipped a rule's threshold one way here, one in the engine."""
        close = math.isclose(self.before_noise, self.value, rel_tol=1e-6, abs_tol=1e-7)
        return close or bool(self.fit.settings["noise"])


def explain_row(fit: Fit, row: int, value: float, output: int = 0, table: int = 0) -> Explanation:
    """`value` is the row's in ``fit.training_values()``. The rest comes from the feeding rows."""
    if fit.in_parts:
        of_parts, parts, chosen_part = fit.in_parts
        found = explain_row(of_parts, int(chosen_part[row]), value, output, table)
        return replace(found, counted_rows=parts.row)
    fit = _as_fitted_for(fit, row)
    observations, scheme = fit.observations, _scheme_in_effect(fit)
    shared = _constants_are_shared(fit)
    level = int(fit.levels.codes[row])
    entry = 0 if shared else level
    values: list[float] = []
    chosen: tuple[Bools, LevelStats, Coding] | None = None
    for mask in scheme.feeding_masks(observations, row):
        stats = _stats_of(fit, mask, level if shared else None)
        if stats.total_weight > 0:
            if scheme.rebases(observations):
                feeding = _stats_of(fit, mask, None)
                stats = RebasedStats(stats, Rebasing.of_table(fit.stats, feeding))
            coding = fit.table(stats)
            if len(values) <= table:
                chosen = mask, stats, coding
            values.append(float(coding.values[entry, output]))
    if chosen is None:
        remark = (
            f"No row may feed this one, so it gets the neutral value ({fit.encoder.neutral}) "
            "of the table fitted on all rows."
        )
        lines = [_neutral_line(_overall_neutral(fit, output))]
        return Explanation(
            fit, row, output, value, [], 0, np.zeros(observations.size, bool), lines, remark
        )
    mask, stats, coding = chosen
    table = min(table, len(values) - 1)
    if stats.weight[entry, 0] > 0 or coding.make_function:  # The latter scores any spelling.
        everyone = "all feeding rows" if scheme.has_folds else "all training rows"
        lines, complete = work_out(coding, stats, entry, output, everyone)
        remark = "" if complete else _why_no_formula(fit, coding)
        if not complete:
            lines.append(Line(r"\text{value}", "from the encoder", _result(values[table])))
        if isinstance(stats, RebasedStats):
            lines = [*rebasing_lines(stats, output), *lines]
    else:
        weightless = "" if observations.weights is None else " and a weight above 0"
        remark = (
            f"No feeding row has this level{weightless}, so it counts as unseen and gets the "
            f"neutral value ({fit.encoder.neutral})."
        )
        lines = [_neutral_line(values[table])]
    return Explanation(fit, row, output, value, values, table, mask, lines, remark)


def describe_feeding(fit: Fit) -> str:
    """Which rows this fit's scheme lets feed a row, and where the prior comes from."""
    scheme, observations = fit.scheme, fit.observations
    if scheme.name != "in_sample" and fit.has_one_value:
        return "The column has only one level, so every row gets the value that new rows get."
    if scheme.name == "in_sample":
        return "All rows feed it, its own included, so its value gives away part of its target."
    if scheme.has_folds:
        rows = "the other folds" if observations.times is None else "the earlier blocks of time"
    elif observations.times is not None:
        rows = "the rows of earlier times"
    elif scheme.name == "ordered":
        rows = "the rows before it" + (" in a seeded shuffle" if scheme.shuffle else "")
    else:
        rows = "all other rows"
    sentences = [
        f"It is fed by {rows}{'' if observations.groups is None else ', never by its own group'}."
    ]
    if observations.steps_until_seen() is not None:
        start = "its block began" if scheme.has_folds else "its own time"
        lag = (
            observations.timeline and observations.timeline.lag and observations.timeline.given_lag
        )
        margin = f"more than {lag} " if lag else ""
        sentences.append(f"Only outcomes that were known {margin}before {start} count.")
    if fit.in_parts:
        sentences.append(
            "The rows are counts, so each is dealt out in parts, and gets the value of one of them."
        )
    if scheme.name == "nested":
        sentences.append(
            "Each table leaves out one more slice of those, and the tables are averaged."
        )
    elif scheme.permutations > 1 and scheme.shuffle and observations.times is None:
        sentences.append("Each shuffle gives a table, and the tables are averaged.")
    if fit.feature.step.uses_target:
        sentences.append("The edges of its bins are learned without its fold too.")
    if fit.encoder.prepare:
        sentences.append("Rows of other levels count too, through the regression.")
    if fit.in_parts or scheme.rebases(observations):
        change = "weighted by class" if observations.known_target.classes else "shifted"
        overall = "event rate" if observations.known_target.classes else "mean"
        if observations.known_target.is_rate:
            change, overall = "given scaled exposures", "rate"
        sentences.append(f"The feeding rows are {change} to have the whole table's {overall}.")
        return " ".join(sentences)
    source = (
        "all training rows, this one included" if _constants_are_shared(fit) else "those rows too"
    )
    return " ".join([*sentences, f"Overall figures, such as the prior, come from {source}."])


def _as_fitted_for(fit: Fit, row: int) -> Fit:
    """Bins that follow the target have other edges for each fold."""
    if not fit.feature.step.uses_target or fit.scheme.name == "in_sample":
        return fit
    return next(own for rows, own in fit.fold_fits() if row in rows) or fit


def _scheme_in_effect(fit: Fit) -> Scheme:
    return Scheme("in_sample") if fit.has_one_value else fit.scheme


def _constants_are_shared(fit: Fit) -> bool:
    return _scheme_in_effect(fit).name in ("loo", "ordered")


def _stats_of(fit: Fit, mask: Bools, only_level: int | None) -> LevelStats:
    """Of the masked rows: by level, or of one level alone beside the constants of all rows."""
    codes = fit.levels.codes
    rows: Ints = np.flatnonzero(mask if only_level is None else mask & (codes == only_level))

    def sums(quantity: Quantity) -> Floats:
        if only_level is None:
            return quantity.take(rows).tally(codes[rows], len(fit.levels.keys))
        return quantity.take(rows).tally(np.zeros_like(rows), 1)

    constants = None if only_level is None else fit.stats
    return LevelStats(fit.observations, codes, sums, lambda: mask, constants_from=constants)


def _why_no_formula(fit: Fit, coding: Coding) -> str:
    if coding.derivation is None:
        return f"The encoder computes {fit.encoder.formula} from these rows."
    return (
        f"With these rows the formula, {fit.encoder.formula}, does not apply or would lose "
        "precision, so the value comes from a safeguard in the encoder."
    )


def _overall_neutral(fit: Fit, output: int) -> float:
    return float(np.asarray(fit.table(fit.stats).neutral)[output])


def _neutral_line(value: float) -> Line:
    return Line(r"\text{value}", "the neutral value", _result(value))


def _result(number: float) -> str:
    return latex_number(spell(number))


def _operand(number: float) -> str:
    text = latex_number(spell(number, DIGITS + 2))  # A sum may cancel its leading digits.
    return rf"\left({text}\right)" if number < 0 else text
