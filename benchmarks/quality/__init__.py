"""`TableEncoder("auto")` against other automatic encoders, on public tables."""
