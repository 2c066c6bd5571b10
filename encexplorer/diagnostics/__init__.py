"""What each column says about the target, whether it leaks it, and whether it drifts."""

from encexplorer.diagnostics.diagnosis import Diagnosis, diagnose, diagnose_dataset
from encexplorer.diagnostics.information import (
    Estimate,
    information_value,
    population_stability,
    woe_table,
)
from encexplorer.diagnostics.leakage import leaking_columns

__all__ = [
    "Diagnosis",
    "Estimate",
    "diagnose",
    "diagnose_dataset",
    "information_value",
    "leaking_columns",
    "population_stability",
    "woe_table",
]
