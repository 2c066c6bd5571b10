"""After the export: check new rows against a pipeline, refresh it, and see what changed."""

from encexplorer.monitoring.checking import check
from encexplorer.monitoring.differences import diff
from encexplorer.monitoring.refreshing import refresh

__all__ = ["check", "diff", "refresh"]
