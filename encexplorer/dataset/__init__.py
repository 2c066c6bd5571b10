"""A table made ready for work: column roles, the target and the sample tables."""
