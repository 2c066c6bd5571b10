"""A drawn table, a pipeline fitted on its file, a batch, and the numbers that the batch must get.

Those are worked out by brute force from the values that the cells were drawn from.
"""

import bisect
import datetime
import math
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from encexplorer import (
    Bins,
    DatePart,
    Difference,
    Encoding,
    Ratio,
    Scorecard,
    TableEncoder,
    read_table,
)
from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.training import fit_dataset
from encexplorer.export.bundle import Bundle, TrainingFile
from encexplorer.pipeline.setup import Setup
from encexplorer.sources import as_source
from tests.doors import tables
from tests.doors.tables import NO_CODE, Cell, Field, as_csv

TRAINING_ROWS, BATCH_ROWS = 240, 12  # From ten rows on, transform works by column.
EDGES = [0.5, 1234.5]  # which some values lie on
KINDS = {
    "amount": tables.numbers,
    "size": tables.numbers,
    "start": tables.dates,
    "end": tables.dates,
    "label": tables.labels,
    "answer": tables.answers,
    "zip": tables.zero_padded,
    "code": tables.numeric_codes,
}
PARTS = {
    "year": lambda date: date.year,
    "month": lambda date: date.month,
    "day": lambda date: date.day,
    "weekday": lambda date: date.weekday(),
    "hour": lambda date: date.hour,
}


class Step(NamedTuple):
    """A key of the plan, and its level or number from a row's values."""

    source: object
    value: Callable
    encoding: object = None  # None leaves the choice of a codebook to the draw


def of(function, *names):
    """Missing wherever one of these columns is."""
    return lambda row: None if None in (own := [row[n] for n in names]) else function(*own)


def possible_steps(draw, fields):
    """Between them, they must hold every kind of source."""
    amount, size, start, end, label, answer, zip_code, code = (one.name for one in fields.values())
    part = draw.choice(list(PARTS))
    old, new = sorted({cell.value for cell in fields["label"].training} - {None})[:2]
    return [
        *(Step(name, itemgetter(name)) for name in (answer, zip_code, code)),
        draw.choice(
            [
                Step(label, itemgetter(label)),
                Step(
                    label,
                    of(lambda word: new if word == old else word, label),
                    Encoding("count", merge={old: new}),
                ),
            ]
        ),
        Step(Bins(amount, EDGES), of(lambda x: bisect.bisect_right(EDGES, x), amount)),
        Step((answer, code), itemgetter(answer, code)),
        Step(DatePart(start, part), of(PARTS[part], start), draw.choice([None, "number"])),
        Step(
            end,
            of(lambda date: date.month * math.tau / 12, end),
            Encoding("date_parts", parts=["month"], cyclic=True),
        ),
        Step(
            Difference(end, start),
            of(lambda a, b: (a - b) / datetime.timedelta(days=1), end, start),
            "number",
        ),
        Step(Difference(amount, size), of(lambda a, b: a - b, amount, size), "number"),
        Step(Ratio(amount, size), of(lambda a, b: a / b if b else None, amount, size), "number"),
    ]


def outputs_for(step, training, y):
    """For each of the step's outputs, the function that gives it for a row."""
    if step.encoding == "number":
        return [step.value]
    name = Encoding(step.encoding).name if isinstance(step.encoding, str) else step.encoding.name
    if name == "date_parts":
        return [
            lambda row, turn=turn: None if (angle := step.value(row)) is None else turn(angle)
            for turn in (math.sin, math.cos)
        ]
    rows, events = level_counts(step, training, y)
    if name == "count":
        return [lambda row: rows[step.value(row)]]
    prior = sum(y) / len(y)
    return [lambda row: (events[step.value(row)] + 2 * prior) / (rows[step.value(row)] + 2)]


def level_counts(step, training, y):
    levels = list(map(step.value, training))
    return Counter(levels), Counter(level for level, event in zip(levels, y, strict=True) if event)


def points_for(step, training, y, printed):
    """As a person reads the printed card, where a bin is known by its rows and events."""
    rows, events = level_counts(step, training, y)
    points = {(one.rows, one.events): one.points for one in printed.itertuples()}
    return lambda row: points[rows[step.value(row)], events[step.value(row)]]


@dataclass
class Case:
    seed: int
    bundle: Bundle
    separator: str
    fields: list[Field]  # in the order of the batch's file
    headers: list[str]  # as that file spells them
    expected: np.ndarray  # the batch's rows × outputs
    bad: tuple[int, str, str] | None  # the row, column and text of a cell that must be refused

    def is_odd(self, row):
        """Whether ONNX may give up: a label has padding other than spaces, or is no number."""
        labels = (one.batch[row].text for one in self.fields if one.role == "categorical")
        return any(text.strip() != text.strip(" ") or text == NO_CODE for text in labels)

    def file(self, rows):
        """These rows of the batch, behind their ids and without the target."""
        cells = ([one.batch[row].text for row in rows] for one in self.fields)
        return as_csv({"id": rows} | dict(zip(self.headers, cells, strict=True)), self.separator)


@cache
def drawn_case(seed):
    """A third are scorecards, and every second batch has an unreadable cell."""
    draw = random.Random(seed)
    decimal = draw.choice(".,")
    separator = draw.choice(";;\t" if decimal == "," else ",,;\t")
    names = draw.sample(tables.HEADERS, len(KINDS))
    fields = {
        kind: make(draw, name, TRAINING_ROWS, BATCH_ROWS, decimal)
        for (kind, make), name in zip(KINDS.items(), names, strict=True)
    }
    training, batch = (rows_of(fields.values(), part) for part in ("training", "batch"))
    steps, is_card = possible_steps(draw, fields), seed % 6 in (2, 3)
    if is_card:
        steps = [steps[4], *draw.sample([one for one in steps[:4] if not one.encoding], 2)]
    elif seed:  # The first case has them all.
        steps = draw.sample(steps, draw.randint(4, 7))
    y = _target(draw, steps, training)

    columns = {one.name + draw.choice(["", "", " "]): _texts(one) for one in fields.values()}
    content = as_csv(columns | {"y": y}, separator)
    table = read_table(content)
    setup = Setup("y", roles={one.name: one.role for one in fields.values()})
    dataset = Dataset.from_table(table, setup)
    fit = _fit_card if is_card else _fit_encoder
    estimator, outputs = fit(draw, dataset, steps, training, y)
    expected = np.array([[output(row) for output in outputs] for row in batch], dtype=float)

    bad = None
    refusing = [
        f for f in fields.values() if f.unreadable and f.name in estimator.pipeline_.required
    ]
    if seed % 2 and refusing:
        field, row = draw.choice(refusing), draw.randrange(BATCH_ROWS)
        field.batch[row] = Cell("unreadable", draw.choice(field.unreadable))
        bad = row, field.name, field.batch[row].text
    served = draw.sample(list(fields.values()), len(fields))
    # Databases ignore the case of ASCII letters alone.
    spell = draw.choice([str, str, lambda name: name.encode().upper().decode(), "{} ".format])
    bundle = Bundle(estimator, file=TrainingFile("rows.csv", {}, table.dialect, content))
    return Case(seed, bundle, separator, served, [spell(f.name) for f in served], expected, bad)


def rows_of(fields, part):
    columns = {one.name: [cell.value for cell in getattr(one, part)] for one in fields}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _texts(field):
    return [cell.text for cell in field.training]


def _target(draw, steps, training):
    """The first three steps matter enough to get onto a card."""
    risk = np.zeros(len(training))
    for step in steps[:3]:
        levels = list(dict.fromkeys(map(step.value, training)))
        risk += [2 * (levels.index(step.value(row)) % 2) - 1 for row in training]
    return [int(draw.random() < 1 / (1 + math.exp(-1.2 * own))) for own in risk - risk.mean()]


def _fit_encoder(draw, dataset, steps, training, y):
    codebooks = ["count", Encoding("m_estimate", m=2)]
    steps = [one._replace(encoding=one.encoding or draw.choice(codebooks)) for one in steps]
    plan = dict.fromkeys(dataset.categorical, "drop") | {one.source: one.encoding for one in steps}
    pipeline = fit_dataset(dataset, plan).pipeline
    outputs = {as_source(one.source).title: outputs_for(one, training, y) for one in steps}
    outputs |= {name: [itemgetter(name)] for name in dataset.numeric}  # which may pass through
    titles = dict.fromkeys(block.step.title for block in pipeline.blocks)
    return TableEncoder.of(pipeline), [one for title in titles for one in outputs[title]]


def _fit_card(draw, dataset, steps, training, y):
    by_name = {as_source(one.source).columns[0]: one for one in steps}
    names = list(by_name)
    card = Scorecard({steps[0].source: "woe"}, columns=names[1:]).fit(dataset.frame[names], y)
    outputs = [
        points_for(by_name[title], training, y, printed)
        for title, printed in card.table_.groupby("column", sort=False)
    ]
    base = card.pipeline_.card.base_points
    return card, [*outputs, lambda row: base + sum(output(row) for output in outputs)]
