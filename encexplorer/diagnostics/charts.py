"""The charts of columns' strength, leakage and drift."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from encexplorer.core.plotting import BAD, CAUTION, HELD_OUT, MUTED, TRAIN, VALUE, faded
from encexplorer.diagnostics.information import DEVIANCE_BANDS, DRIFT_BANDS, STRENGTH_BANDS
from encexplorer.reports.charts import Chart, Series, by_kind
from encexplorer.reports.glossary import SHARE, TERMS

MOST_BARS, _MOST_LEVELS = 15, 12
WITHIN_CHANCE = "none (could be chance)"
_MEASURES = {
    "iv": ("strength", STRENGTH_BANDS, "IV"),
    "d2": ("strength", DEVIANCE_BANDS, "deviance explained"),
    "psi": ("drift", DRIFT_BANDS, "PSI"),
}


def explained(verdict: str, held_out: float, bands: Mapping[str, float]) -> str:
    """A verdict of none needs its reason where the held-out value alone would earn more."""
    return WITHIN_CHANCE if verdict == "none" and held_out >= min(bands.values()) else verdict


def held_out_chart(table: pd.DataFrame, measure: str, most: int = MOST_BARS) -> Chart | None:
    """Each column's held-out "iv", "d2" or "psi", which decides its verdict.

    The table's index names the columns, and its first rows are drawn.
    """
    verdict, bands, words = _MEASURES[measure]
    name = f"Held-out {words}"
    if measure not in table or (table := table.dropna(subset=measure)).empty:
        return None
    top = table.head(most)
    values = top[f"{measure}_held_out"]
    kinds = {"moderate": f"{name}, moderate", "severe": f"{name}, severe"}
    kinds[WITHIN_CHANCE] = "Could be chance"
    colours = dict(
        zip([name, *kinds.values()], [VALUE, CAUTION, BAD, faded(VALUE, 0.35)], strict=True)
    )
    verdicts = (explained(*one, bands) for one in zip(top[verdict], values, strict=True))
    return Chart(
        f"{name} by column",
        name,
        list(top.index),
        by_kind(values, [kinds.get(one, name) for one in verdicts], colours),
        TERMS[f"{measure}_held_out"].style,
        guides=_guides(bands, values.max()),
        caption=_caption(bands, len(table), most, ".1%" if measure == "d2" else "g"),
    )


def against_chance(table: pd.DataFrame, measure: str) -> Chart | None:
    """The same, with each column's textbook value and the part of it that chance gives."""
    if (chart := held_out_chart(table, measure)) is None:
        return None
    top, name = table.dropna(subset=measure).head(MOST_BARS), _MEASURES[measure][2]
    textbook, noise, held_out = (top[measure + end] for end in ("", "_noise", "_held_out"))
    series = [
        Series(f"Textbook {name}", textbook, faded(MUTED, 0.4), "backdrop"),
        *chart.series,
        Series("By chance", noise, None, "tick"),
    ]
    guides = _guides(_MEASURES[measure][1], max(textbook.max(), noise.max(), held_out.max()))
    title = f"Textbook, chance and held-out {name} by column"
    return replace(chart, name=title, axis=name[0].upper() + name[1:], series=series, guides=guides)


def leak_chart(
    scores: pd.Series, verdicts: pd.Series, name: str, guess: float, bands: Mapping[str, float]
) -> Chart:
    """How well each column alone predicts the target, from the score of a `guess` up."""
    top = scores.head(MOST_BARS)
    colours = {"No leak": VALUE, "May leak": CAUTION, "Leaks": BAD}
    kinds = verdicts.head(MOST_BARS).map(
        dict(zip(("ok", "suspicious", "leak"), colours, strict=True))
    )
    is_trend = ((verdicts.to_numpy() == "suspicious") & (scores >= bands["leak"])).any()
    trend = " A date is at most suspicious, since a target may honestly follow the calendar."
    return Chart(
        f"{name} by column",
        f"{name} ({guess:g} is guessing)",
        list(top.index),
        by_kind(top, kinds, colours, low=guess),
        guides=list(bands.values()),
        caption=_caption(bands, len(scores)) + trend * bool(is_trend),
    )


def both_sides(levels: pd.DataFrame, axis: str, style: str = SHARE) -> Chart:
    """From the columns ``level``, ``train`` and ``test``."""
    top = levels.head(_MOST_LEVELS)
    series = [Series("Training", top["train"], TRAIN), Series("Later", top["test"], HELD_OUT)]
    name = f"{axis} on both sides, by level"
    return Chart(name, axis, list(top["level"]), series, style, side_by_side=True)


def _guides(bands: Mapping[str, float], longest: float) -> list[float]:
    """Lines that would crowd the axis's start are left out."""
    reach = max(longest, sorted(bands.values())[1])
    return [at for at in bands.values() if reach / 14 <= at <= reach]


def _caption(
    bands: Mapping[str, float], columns: int, most: int = MOST_BARS, style: str = "g"
) -> str:
    starts = ", ".join(f"{name} from {at:{style}}" for name, at in reversed(list(bands.items())))
    top = f" These are the top {most} of {columns:,} columns." * (columns > most)
    return f"The verdicts are {starts}.{top}"
