"""Scoring encodings against each other by cross-validation."""
