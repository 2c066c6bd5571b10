"""What differs between databases beyond the syntax, which sqlglot takes care of."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count


@dataclass(frozen=True)
class SqlDialect:
    """The templates are in DuckDB's SQL, with ``:x`` for the column."""

    name: str  # as sqlglot knows it
    title: str
    tested: bool = False  # whether the test suite runs its queries for real
    # Through text, so that a 32-bit 0.1 is the same level as a 64-bit 0.1.
    number: str = "TRY_CAST(CAST(:x AS TEXT) AS DOUBLE)"
    is_nan: str | None = "LOWER(CAST(:x AS TEXT)) = 'nan'"
    float_types: str | None = None  # the types that spell 1 as "1.0"
    has_md5: bool = True
    holds_nul: bool = True
    most_columns: int | None = None
    name_bytes: int | None = None
    bad_in_name: str = r"\x00"
    case_clashes: bool = False  # whether a result may not have both "a" and "A"


DIALECTS = {
    dialect.name: dialect
    for dialect in (
        SqlDialect("duckdb", "DuckDB", tested=True, float_types="'float', 'double'"),
        SqlDialect(
            "sqlite",
            "SQLite",
            tested=True,
            number="CASE WHEN CAST(:x AS DOUBLE) = :x THEN CAST(:x AS DOUBLE) END",  # 'a' is not 0
            is_nan=None,
            float_types="'real'",
            has_md5=False,
            most_columns=2_000,
        ),
        SqlDialect(
            "postgres",
            "PostgreSQL",
            tested=True,
            number="CAST(CAST(:x AS TEXT) AS DOUBLE)",
            holds_nul=False,
            most_columns=1_600,
            name_bytes=63,
        ),
        SqlDialect(
            "spark",
            "Spark",
            float_types="'float', 'double'",
            bad_in_name=r"\x00|\$(?=\{)",
            case_clashes=True,
        ),
        SqlDialect(
            "bigquery",
            "BigQuery",
            number="TRY_CAST(:x AS DOUBLE)",
            most_columns=10_000,
            name_bytes=300,
            bad_in_name=r"[^A-Za-z0-9_]",
            case_clashes=True,
        ),
        SqlDialect("snowflake", "Snowflake", number="CAST(:x AS DOUBLE)", name_bytes=255),
    )
}


def column_names(names: Sequence[str], dialect: SqlDialect) -> list[str]:
    """The names, changed only where the database would refuse them, or cut two into one."""

    def allowed(name: str, ending: str = "") -> str:
        stem = re.sub(dialect.bad_in_name, "_", name).encode() or b"_"
        room = dialect.name_bytes and dialect.name_bytes - len(ending)
        return stem[:room].decode(errors="ignore") + ending

    fold = str.casefold if dialect.case_clashes else str
    owner = {fold(name): name for name in reversed(names) if allowed(name) == name}
    chosen = []
    for name in names:
        endings = (f"_{number}" if number > 1 else "" for number in count(1))
        candidates = (allowed(name, ending) for ending in endings)
        chosen.append(next(c for c in candidates if owner.setdefault(fold(c), name) == name))
    return chosen
