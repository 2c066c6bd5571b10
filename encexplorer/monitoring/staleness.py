"""How old a pipeline's history is when new rows come, beside the lag that it was trained for."""

from collections.abc import Iterator
from dataclasses import dataclass

from encexplorer.core.columns import ColumnCache
from encexplorer.core.durations import DAY
from encexplorer.pipeline.features import Feature
from encexplorer.reports.findings import Finding, Remedy

# An update at midnight finds its newest row some time before, so the last rows of the next day
# are a little over a day from it, though nothing is missing.
_MOST_LATE_ROWS = 0.05


@dataclass
class Staleness:
    """Of the histories that run on one column of times. Call ``add`` for each piece."""

    feature: Feature
    rows: int = 0
    late: int = 0
    oldest: int = 0

    def add(self, table: ColumnCache) -> None:
        """It refuses the times that the pipeline would."""
        history = self.feature.history
        assert history
        ages = self.feature.served_times(table) - history.newest
        self.rows += len(ages)
        self.late += int((ages > history.lag).sum())
        self.oldest = max(self.oldest, int(ages.max()))

    def findings(self, lag: str | None) -> Iterator[Finding]:
        """``lag`` is as the user gave it."""
        feature = self.feature
        assert feature.at
        if self.late > _MOST_LATE_ROWS * self.rows:
            facts = {
                "until": str(feature.until),
                "lag": lag,
                "share": self.late / self.rows,
                "days": self.oldest / DAY,
            }
            yield Finding("stale_history", "caution", (feature.at.name,), facts, Remedy("update"))
