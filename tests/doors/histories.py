"""Drawn cases whose plan reads each level's own history, with their numbers by a double loop."""

import datetime
import random
from functools import cache
from operator import itemgetter

import numpy as np

from encexplorer import Encoding, TableEncoder, read_table
from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.training import fit_dataset
from encexplorer.export.bundle import Bundle, TrainingFile
from encexplorer.pipeline.setup import Setup
from tests.doors import tables
from tests.doors.cases import BATCH_ROWS, TRAINING_ROWS, Case, rows_of
from tests.doors.tables import Cell, Field, as_csv

DAY = datetime.timedelta(days=1)
START, DAYS = datetime.datetime(2024, 1, 1), 35  # So the batch's days could be months.


def value_by_loop(encoding, earlier, now, lag, delay, prior):
    """`earlier` has the time and the outcome of each training row of the level."""
    wait = lag + delay * (encoding.name == "recent_target")
    seen = [(time, outcome) for time, outcome in earlier if time + wait < now]
    if encoding.name == "time_since":
        return min(((now - time) / DAY for time, _ in seen), default=np.nan)
    days = float(encoding.parameters.get("half_life", "infD")[:-1])
    weights = [2 ** ((time - now) / DAY / days) for time, _ in seen]
    if encoding.name == "recent_count":
        return sum(weights)
    total = sum(weight * outcome for weight, (_, outcome) in zip(weights, seen, strict=True))
    rows = encoding.parameters.get("smoothing", 5)
    return (total + rows * prior) / (sum(weights) + rows) if seen else prior


def times(draw, name):
    """Many are tied. The batch starts at the newest training row's time."""
    style = draw.choice(tables.DATE_STYLES)

    def cell(day, hours):
        value = START + day * DAY + datetime.timedelta(hours=hours * ("%M" in style))
        return Cell(value, value.strftime(style))

    days = tables.spread(draw, range(DAYS), TRAINING_ROWS)
    training = [cell(day, draw.choice([0, 9, 12])) for day in days]
    later = [cell(DAYS + draw.randrange(6), draw.choice([0, 9])) for _ in range(BATCH_ROWS - 1)]
    return Field(name, "date", training, [max(training), *later], [cell(DAYS - 2, 0).text, ""])


@cache
def history_case(seed):
    """Every second batch has a row that is older than the history, or has no time."""
    draw = random.Random(f"history {seed}")
    at, label, code = draw.sample(tables.HEADERS, 3)
    fields = [
        times(draw, at),
        tables.labels(draw, label, TRAINING_ROWS, BATCH_ROWS, "."),
        tables.numeric_codes(draw, code, TRAINING_ROWS, BATCH_ROWS, "."),
    ]
    training, batch = (rows_of(fields, part) for part in ("training", "batch"))
    y, lag, delay = (
        [draw.randrange(2) for _ in training],
        draw.choice([0, 1, 2]),
        draw.choice([0, 3]),
    )

    def fading():
        return {"at": at} | draw.choice([{}, {"half_life": "0.5D"}, {"half_life": "9D"}])

    plan = {
        key: [
            Encoding("recent_target", **fading(), smoothing=draw.choice([0, 5])),
            Encoding("recent_count", **fading()),
            Encoding("time_since", at=at),
        ]
        for key in (label, (label, code))
    }
    columns = {one.name: [cell.text for cell in one.training] for one in fields}
    table = read_table(content := as_csv(columns | {"y": y}, ","))
    roles = {one.name: one.role for one in fields}
    setup = Setup("y", positive="1", roles=roles, time=at, known_at=f"{delay}D", lag=f"{lag}D")
    pipeline = fit_dataset(Dataset.from_table(table, setup), plan | {code: "drop"}).pipeline

    def outputs(row):
        for key, encodings in plan.items():
            level = itemgetter(*([key] if key == label else key))
            own = [
                (r[at], one) for r, one in zip(training, y, strict=True) if level(r) == level(row)
            ]
            for encoding in encodings:
                yield value_by_loop(encoding, own, row[at], lag * DAY, delay * DAY, np.mean(y))

    expected, bad = np.array([list(outputs(row)) for row in batch], float), None
    if seed % 2:
        row = draw.randrange(BATCH_ROWS)
        fields[0].batch[row] = Cell("refused", fields[0].unreadable[seed // 2 % 2])
        bad = row, at, ""  # It is readable, so no door need quote it.
    bundle = Bundle(
        TableEncoder.of(pipeline), file=TrainingFile("rows.csv", {}, table.dialect, content)
    )
    return Case(seed, bundle, ",", fields, [one.name for one in fields], expected, bad)
