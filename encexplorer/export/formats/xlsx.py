"""The lookup tables, or a scorecard's tables, as an Excel workbook."""

from collections.abc import Iterator, Mapping

import pandas as pd

from encexplorer.core.text import key_text
from encexplorer.export.bundle import Bundle
from encexplorer.export.format import Format
from encexplorer.export.lookup_sheets import lookup_sheets, require_sheets_fit
from encexplorer.export.workbook import Sheets, sheet_rows, workbook_of
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.rating import Tariff, is_rating
from encexplorer.scorecard.rating_report import HOW_TO_READ, rating_facts, rating_frame
from encexplorer.scorecard.report import card_table
from encexplorer.scorecard.validation import Validation
from encexplorer.scorecard.wording import about_sample, conclusions, facts, warnings_of


class Workbook(Format):
    suffixes = (".xlsx",)
    title, noun = "Lookup tables", "workbook"
    rank = 70

    def about(self, bundle: Bundle) -> str:
        if bundle.pipeline.card:
            return "An Excel workbook of the card, its validation and the points of every level."
        if is_rating(bundle.pipeline):
            return "An Excel workbook of the base rate and the relativity of every level."
        return (
            "An Excel workbook with a sheet for each encoding: every level's values, and those of "
            "missing and unseen levels. After a diagnosis, it also has every WOE table."
        )

    def file_name(self, bundle: Bundle) -> str:
        if is_rating(bundle.pipeline):
            return "rating_table.xlsx"
        return super().file_name(bundle) if bundle.pipeline.card else "lookups.xlsx"

    def require_fits(self, pipeline: FittedPipeline) -> None:
        require_sheets_fit(Tariff.of(pipeline).pipeline if is_rating(pipeline) else pipeline)

    def write(self, bundle: Bundle) -> bytes:
        if is_rating(bundle.pipeline):
            return workbook_of(_rating_sheets(bundle))
        if not bundle.pipeline.card:
            return workbook_of(lookup_sheets(bundle.pipeline, bundle.woe_tables))
        validation = bundle.validation or Validation(bundle.pipeline)
        return workbook_of(_card_sheets(validation, bundle.file.title or None))


def _rating_sheets(bundle: Bundle) -> Sheets:
    """After the table come the lookups, which also list the labels that were merged."""
    tariff, validation = Tariff.of(bundle.pipeline), bundle.rating_validation
    heading, *levels = sheet_rows(rating_frame(tariff.table).headed)
    facts = rating_facts(bundle.pipeline) | {"How to read it": HOW_TO_READ}
    sheets: Sheets = {
        "Rating table": [heading, ["Base rate", None, None, None, tariff.base_rate], *levels],
        "About": [["Fact", "Value"], *facts.items()],
    }
    if validation:
        sheets["Actual against expected"] = sheet_rows(rating_frame(validation.tenths).headed)
    return sheets | lookup_sheets(tariff.pipeline, taken=sheets)


def _card_sheets(validation: Validation, table_name: str | None) -> Sheets:
    card, samples = validation.card, validation.samples
    bands = {title: one.calibration(card.scale.probability) for title, one in samples.items()}
    shares = {later.title: validation.distribution(later) for later in validation.all_later}
    tables = {
        "Card": card.table,
        "Selection": card.selection.reset_index(),
        "Performance": validation.performance(),
        "Calibration": _by_sample(bands),
        "Cut-offs": _by_sample({title: one.cut_offs() for title, one in samples.items()}),
        "Distribution": _by_sample(shares) if shares else validation.distribution(),
    }
    of_bins = {"Stability": validation.stability(), "WOE by period": validation.by_period()}
    tables |= {title: table for title, table in of_bins.items() if not table.empty}
    sheets: Sheets = {title: sheet_rows(card_table(one).headed) for title, one in tables.items()}
    notes = [["Note", text] for text in (*conclusions(validation), *warnings_of(validation))]
    notes += [[title, about_sample(validation, title)] for title in samples]
    sheets["About"] = [["Fact", "Value"], *facts(validation, table_name).items(), *notes]
    sheets["Every level"] = _every_level(validation)
    return sheets


def _by_sample(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    labelled = [table.assign(sample=title) for title, table in tables.items()]
    return pd.concat(labelled, ignore_index=True)


def _every_level(validation: Validation) -> Iterator[list[object]]:
    """The card names only the first levels of a large group. This is the full lookup."""
    yield ["Column", "Level", "Row", "Points"]
    lookups = list(lookup_sheets(validation.pipeline.served).values())[1:]
    for one, sheet in zip(validation.card.characteristics, lookups, strict=False):
        for *labels, kind, earned in list(sheet)[1:]:
            label = labels[0] if len(labels) == 1 else key_text(tuple(labels))
            yield [one.title, None if kind == "unseen" else label, kind, earned]


FORMAT = Workbook()
