"""Levels, targets, statistics, leakage schemes and codebooks."""
