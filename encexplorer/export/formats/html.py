"""One page for a reviewer, which needs no network and runs no script."""

from encexplorer.export.bundle import Bundle
from encexplorer.export.format import Format
from encexplorer.export.formats import all_formats
from encexplorer.export.report import to_report
from encexplorer.export.self_check import self_check
from encexplorer.pipeline.rating import is_rating
from encexplorer.reports.html import to_html
from encexplorer.scorecard.report import card_report
from encexplorer.scorecard.validation import Validation


class Html(Format):
    suffixes = (".html",)
    title, noun = "Report", "report"
    rank = 80
    shows_findings = True

    def about(self, bundle: Bundle) -> str:
        holds = "the data, findings, comparison, plan and settings"
        if is_rating(bundle.pipeline):
            holds = f"the rating table, {holds}"
        if bundle.pipeline.card:
            holds = "the model document, with the card, its validation and its method"
        return (
            f"One HTML file for a reviewer, which opens offline: {holds}. It shows level names, "
            "but no rows."
        )

    def file_name(self, bundle: Bundle) -> str:
        return super().file_name(bundle) if bundle.pipeline.card else "report.html"

    def write(self, bundle: Bundle) -> bytes:
        if not bundle.pipeline.card:
            return to_report(bundle, self_check(bundle, all_formats()))
        validation = bundle.validation or Validation(bundle.pipeline)
        return to_html(card_report(validation, bundle.file.title or None))


FORMAT = Html()
