"""The rerun that a widget change causes, once what the page shows has been computed."""

from collections.abc import Iterator
from typing import Any

from benchmarks.speed.measure import Line, seconds
from benchmarks.speed.tables import long_tailed
from tests.ui.harness import finish_jobs, go, open_page

PAGES = ("data", "encode", "diagnose", "compare", "export")


def _rerun_ms(app: Any, page: str) -> float:
    return 1000 * seconds(finish_jobs(go(app, page)).run, runs=7)


def widget_changes() -> Iterator[Line]:
    X, y = long_tailed(1_000_000)
    large, small = open_page("data", frame=X.assign(y=y), target="y"), open_page("data")
    for page in PAGES:
        work = f"{page.capitalize()} page rerun, 1,000,000 rows"
        ours, theirs = _rerun_ms(large, page), _rerun_ms(small, page)
        yield Line(work, ours, "german_credit", theirs, within=3, unit="ms")
