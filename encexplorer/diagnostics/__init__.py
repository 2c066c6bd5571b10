"""What each column says about the target, whether it leaks it, and whether it drifts."""

from encexplorer.diagnostics.diagnosis import diagnose, diagnose_dataset

__all__ = ["diagnose", "diagnose_dataset"]
