"""The columns that a search must not build on."""

from collections.abc import Collection, Iterable

from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.leakage import COPY_POWER, column_leak
from encexplorer.reports.findings import Finding, Remedy
from encexplorer.sources import Source

HOW_TO_KEEP = "To keep it, pass keep_leaks=True, or --keep-leaks in a command."


def copies_of_target(
    dataset: Dataset, names: Iterable[str], keep: bool | Collection[str] = False
) -> list[Finding]:
    """One finding for each of these columns that is left out. `keep` is all, none or some."""
    kept = () if isinstance(keep, bool) else keep
    leaks = {n: column_leak(dataset, n) for n in names if keep is not True and n not in kept}
    return [
        Finding("target_copy", "caution", (name,), leak.evidence, Remedy.on_columns("keep", [name]))
        for name, leak in leaks.items()
        if leak.verdict == "leak" and leak.power >= COPY_POWER
    ]


def is_built_on(source: Source, leaks: Iterable[Source]) -> bool:
    """Whether it reads all the columns of one of them, as a ratio does those of a difference."""
    return any(set(leak.columns) <= set(source.columns) for leak in leaks)
