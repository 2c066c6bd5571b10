"""Every form in which a fitted pipeline leaves the product, and the way back in."""

from encexplorer.export.files import load, save

__all__ = ["load", "save"]
