"""The model document: one HTML file that needs no network and runs no script."""

import numpy as np
import pandas as pd

from encexplorer.core import plotting
from encexplorer.export.report import TextTable
from encexplorer.export.templates import render
from encexplorer.pipeline.state import library_versions
from encexplorer.scorecard import wording
from encexplorer.scorecard.validation import Validation


def to_document(validation: Validation, table_name: str | None) -> bytes:
    card, sample = validation.card, validation.default_sample
    scores, selection = validation.samples[sample], card.selection.reset_index()
    calibration, distribution = (
        scores.calibration(card.scale.probability),
        validation.distribution(),
    )
    bins = card.table.drop(columns="coefficient").groupby("column", sort=False)
    largest = card.table["woe"].abs().max() or 1
    return render(
        "scorecard.html",
        name=table_name,
        verdict=wording.verdict(validation),
        warnings=wording.warnings_of(validation),
        facts=wording.facts(card, table_name),
        performance=_grid(validation.performance()),
        lightgbm=wording.against_lightgbm(validation),
        stability=wording.stability(validation),
        sample=sample.lower(),
        columns=[
            (title, _grid(own.drop(columns="column")), (50 * own["woe"] / largest).tolist())
            for title, own in bins
        ],
        selected=_grid(selection[selection["selected"]].drop(columns=["selected", "reason"])),
        left_out=_grid(selection[~selection["selected"]].drop(columns=["selected", "coefficient"])),
        calibration=_grid(calibration),
        calibration_bars=_bars(calibration, ["predicted_rate", "observed_rate"]),
        distribution=_grid(distribution),
        distribution_bars=_bars(distribution, ["non_event_share", "event_share"]),
        cut_offs=_grid(scores.cut_offs()),
        method=wording.METHOD,
        terms=dict(wording.TERMS[name] for name in ("woe", "iv", "held_out_iv", "gini", "ks")),
        libraries=library_versions(),
        colours=plotting,
    )


def _grid(table: pd.DataFrame) -> TextTable:
    grid = TextTable.of(wording.headed(table.round(3)))
    rows = [list(row) for row in grid.rows]
    for at, name in enumerate(table.columns):
        if name in wording.PERCENTAGES:
            for row, share in zip(rows, table[name], strict=True):
                row[at] = "" if np.isnan(share) else f"{share:.1%}"
    return TextTable(grid.heads, rows, grid.numeric)


def _bars(table: pd.DataFrame, names: list[str]) -> dict[str, object]:
    """Pairs of bars from the lowest score to the highest, with heights from 0 to 100."""
    heights = table[names].to_numpy()
    return {
        "heights": (100 * heights / (heights.max() or 1)).round(1).tolist(),
        "top": f"{heights.max():.0%}",
        "titles": [wording.TERMS[name][0] for name in names],
        "ends": (table["from_points"].iloc[0], table["to_points"].iloc[-1]),
    }
