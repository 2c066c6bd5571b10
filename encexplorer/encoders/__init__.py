"""The encoders, one module per family. Importing a family fills the registry."""

from importlib import import_module

from encexplorer.encoders.registry import ALL_ENCODERS, ENCODERS

__all__ = ["ALL_ENCODERS", "ENCODERS"]

# In the order of the catalogue.
for _family in (
    "ranks",
    "indicators",
    "digits",
    "hashing",
    "strings",
    "counts",
    "contrasts",
    "means",
    "relativities",
    "random_effects",
    "distributions",
    "odds",
    "regressions",
    "aggregates",
    "histories",
    "numbers",
):
    import_module(f"{__name__}.{_family}")
