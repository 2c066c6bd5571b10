"""Fitting and encoding inside DuckDB, Polars and Spark, from which only sums by level travel."""
