"""Stored rows as the command and the app use them: with roles, and without blank targets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, BinaryIO

import pyarrow.csv
import pyarrow.parquet

from encexplorer.core.caching import cached_property
from encexplorer.core.spelling import Spelling
from encexplorer.dataset.roles import ROLE_OF_KIND, suggest_roles
from encexplorer.dataset.targets import clean_target, exposure_notices
from encexplorer.dataset.training import plan_for_roles
from encexplorer.engines.api import fit_table
from encexplorer.engines.backends.base import explaining
from encexplorer.engines.backends.duckdb import DuckDb
from encexplorer.engines.table import LazyTable
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.interchange import to_pandas
from encexplorer.pipeline.setup import Setup
from encexplorer.tasks import Progress

TABLE_WRITERS = {".parquet": pyarrow.parquet.ParquetWriter, ".csv": pyarrow.csv.CSVWriter}
_MOST_LABELS = 10_000
_ROWS_FOR_ROLES = _ROWS_PER_BATCH = 100_000


@dataclass(frozen=True, eq=False)
class StoredRows:
    relation: Any  # of DuckDB
    spellings: Mapping[str, Spelling] = field(default_factory=dict)  # of the text that was read

    @cached_property
    def size(self) -> int:
        return self._one("COUNT(*)")

    def settled(self, setup: Setup) -> Setup:
        """With a role for every column but the target. The setup must have the exact names."""
        if setup.expand:
            raise EncexplorerError("An engine cannot expand the rows. Give the counts as weights.")
        with explaining(DuckDb.title):
            first = to_pandas(self.relation.limit(_ROWS_FOR_ROLES).to_arrow_table())
        roles = {name: found.role for name, found in suggest_roles(first).items()}
        roles |= setup.roles
        for name, kind in DuckDb(self.relation).kinds.items():
            # The first rows may be blank, or all different, where the whole column is not.
            left_out = name not in setup.roles and roles[name] in ("id", "ignored")
            if left_out and len(first) < self.size:
                distinct = self._one(f"APPROX_COUNT_DISTINCT({DuckDb.quoted(name)})")
                was_blank = distinct and first[name].isna().all()
                if was_blank or (roles[name] == "id" and distinct <= 0.7 * self.size):
                    roles[name] = ROLE_OF_KIND.get(kind, "categorical")
        roles |= dict.fromkeys(setup.never_features, "ignored")
        roles.pop(setup.target, None)
        return replace(setup, roles=roles)

    def usable(self, setup: Setup) -> "StoredRows":
        """Without the rows that have no target, or no exposure."""
        rows = self._with_target(setup.target)
        if not setup.exposure:
            return rows
        return replace(rows, relation=rows.relation.filter(f"NOT {_unexposed(setup, '>=')}"))

    def left_out(self, setup: Setup, used: int) -> list[str]:
        """The notices that count the rows that are not `usable`, given how many are."""
        unexposed = [0, 0]
        if setup.exposure and used < self.size:
            unexposed = [self._one(f"COUNT(*) FILTER ({_unexposed(setup, sign)})") for sign in "=>"]
        blank = self.size - used - sum(unexposed)
        said = [f"Rows without a target were dropped: {blank:,}."] * bool(blank)
        return said + exposure_notices(*unexposed)

    def _with_target(self, name: str) -> "StoredRows":
        """Only the rows whose target is not blank, with its classes tidied as in memory."""
        cell, kind = DuckDb.quoted(name), DuckDb(self.relation).kinds[name]
        if kind != "text":
            test = f"NOT ISNAN({cell})" if kind == "number" else f"{cell} IS NOT NULL"
            return replace(self, relation=self.relation.filter(test))
        label = f"CAST({cell} AS TEXT)"
        counted = self.relation.aggregate(f"{label} AS label, COUNT(*) AS size", label)
        with explaining(DuckDb.title):
            found = counted.order("size DESC, label").limit(_MOST_LABELS).df().dropna()
        stored = found["label"]  # The commonest spelling comes first, and so names its class.
        classes = clean_target(stored)[0]
        blanks = {"", *stored[classes.isna()]}  # such as NA
        rows = self.relation.filter(f"{label} NOT IN {DuckDb.texts(blanks)}")
        spellings = stored[classes.notna() & (stored != classes)].groupby(classes)
        cases = [
            f"WHEN {label} IN {DuckDb.texts(own)} THEN {DuckDb.texts([tidy])}"
            for tidy, own in spellings
        ]
        if cases:
            rows = rows.project(f"* REPLACE (CASE {' '.join(cases)} ELSE {label} END AS {cell})")
        return replace(self, relation=rows)

    def fit(
        self,
        plan: Any,
        setup: Setup,
        keep: Sequence[str] | None = None,
        progress: Progress | None = None,
        safe_names: bool = False,
    ) -> tuple[FittedPipeline, Any]:
        """The pipeline, and with `keep` the lazy training table, which copies those columns too.

        The setup must be settled.
        """
        backend = DuckDb(self.usable(setup).relation, self.spellings)
        parsed, inputs = plan_for_roles(plan, setup.roles)
        table = LazyTable(backend, setup)
        return fit_table(table, parsed, inputs, setup, "passthrough", safe_names, keep, progress)

    def _one(self, aggregate: str) -> Any:
        with explaining(DuckDb.title):
            return self.relation.aggregate(aggregate).fetchall()[0][0]


def _unexposed(setup: Setup, sign: str) -> str:
    """The test for a row whose exposure is 0 or blank, and whose target compares so with 0."""
    y, exposure = (DuckDb.quoted(str(name)) for name in (setup.target, setup.exposure))
    has_none = f"{exposure} IS NULL OR TRY_CAST({exposure} AS DOUBLE) IN (0, 'NaN')"
    return f"COALESCE(({has_none}) AND NULLIF(TRY_CAST({y} AS DOUBLE), 'NaN') {sign} 0, false)"


def write_rows(relation: Any, file: BinaryIO, suffix: str, rows: int, progress: Progress) -> None:
    """A batch at a time, in the format of one of `TABLE_WRITERS`."""
    with explaining(DuckDb.title):
        batches = relation.to_arrow_reader(_ROWS_PER_BATCH)
    with TABLE_WRITERS[suffix](file, batches.schema) as writer:
        done = 0
        while True:
            with explaining(DuckDb.title):
                batch = next(batches, None)
            if batch is None:
                return
            writer.write(batch)
            progress(done := done + len(batch), rows, "")
