"""Where the app's files are."""

from functools import cache
from pathlib import Path


@cache
def asset_root() -> Path:
    """The folder that holds app.py, pages/ and sample_datasets/.

    The checkout comes first, because an editable install may carry a stale copy.
    """
    package = Path(__file__).resolve().parent.parent
    checkout = package.parent
    if (checkout / "pyproject.toml").is_file() and (checkout / "sample_datasets").is_dir():
        return checkout
    return package / "_app"
