"""What differs between databases beyond the syntax, which sqlglot takes care of."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from encexplorer.core.text import PADDING
from encexplorer.errors import EncexplorerError, not_found

_ESCAPED_PADDING = "'" + "".join(f"\\u{code:04x}" for code in PADDING) + "'"


@dataclass(frozen=True)
class SqlDialect:
    """The templates are in the database's own SQL, with ``:x`` for the value."""

    name: str  # as sqlglot knows it
    title: str
    tested: bool = False  # whether the test suite runs its queries for real

    type_of: str = "TYPEOF(:x)"
    digits: str | None = None  # a fraction's text, where a plain cast could give 1.0E7
    padding: str | None = _ESCAPED_PADDING  # a literal of PADDING; None trims by a pattern
    compose: str | None = None  # to Unicode's form NFC
    fail: str = "ERROR(:x)"  # ends the query with this message, and has the type of text
    opaque: str = ":x"  # the same value, which the planner cannot take for a constant
    fence: str | None = None  # keeps a subquery from being copied into each use of its columns
    index_hint: str | None = None  # a join that changes no row, but gets the lookups indexed

    # A model is written as text, so these are in the database's own spelling.
    float_type: str = "DOUBLE"
    float_literal: str = "{}"  # where a bare number would be a decimal
    greatest: str = "GREATEST"

    date_text: str = ":x"  # a stored date as ISO 8601, where its plain text depends on the session
    # A "time" has no zone. The templates that read text give NULL, or fail, for other text.
    time: str = "TRY_CAST(:x AS TIMESTAMP)"
    time_in_utc: str = ""  # from text with an offset
    time_in_zone: str | None = None  # from UTC
    later: str = ""  # by :seconds
    microseconds: str = ""  # since 1970
    parts: Mapping[str, str] = field(default_factory=dict)  # where EXTRACT differs from the usual

    has_md5: bool = True
    holds_nul: bool = True
    longest_query: int | None = None  # in bytes
    most_columns: int | None = None
    name_bytes: int | None = None
    bad_in_name: str = r"\x00"
    case_clashes: bool = False  # whether a result may not have both "a" and "A"
    bare_names: bool = False  # whether the table's names were most likely created without quotes

    def require_width(self, columns: int) -> None:
        if self.most_columns and columns > self.most_columns:
            raise EncexplorerError(
                f"The query would need {columns:,} columns at once, and {self.title} allows "
                f"{self.most_columns:,}. Encode fewer columns, or use a narrower encoding, such as "
                "target or one_hot with max_levels."
            )


# SQLite has no type for times, so there a time is its microseconds. It would round a fraction
# of a second, and take 30 February for 2 March.
_SQLITE_TIME = """CASE WHEN DATE(SUBSTR(:x, 1, 10), '+0 days') = SUBSTR(:x, 1, 10) THEN
    STRFTIME('%s', SUBSTR(:x, 1, 19) || LTRIM(SUBSTR(:x, 20), '.0123456789'))
    * 1000000
    + CASE WHEN SUBSTR(:x, 20, 1) = '.' THEN CAST(ROUND(SUBSTR(:x, 20, 7) * 1e6) AS INTEGER)
    ELSE 0 END END"""
# SQLite takes each subquery to have far fewer rows than the one inside it. After a few, it expects
# too few to index a lookup for, and scans that for every row. It takes this one row for very many.
_SQLITE_MANY_ROWS = f"""CROSS JOIN ( -- one row, which makes SQLite index the lookups
  SELECT 1 UNION ALL SELECT 1
  FROM {", ".join(["sqlite_master"] * 6)}
  WHERE 0 LIMIT -1 OFFSET 0
)"""
_SQLITE_CLOCK = "(:x - (:x % 1000000 + 1000000) % 1000000) / 1000000, 'unixepoch'"


def _in_sqlite(letter: str, moves: str = "") -> str:
    return f"CAST(STRFTIME('%{letter}', {_SQLITE_CLOCK}{moves}) AS INTEGER)"


# Through a variant, since Snowflake checks a cast against the column's type in every branch.
_SNOWFLAKE_DATE_TEXT = """CASE
    WHEN TYPEOF(TO_VARIANT(:x)) = 'DATE' THEN TO_CHAR(CAST(TO_VARIANT(:x) AS DATE), 'YYYY-MM-DD')
    WHEN TYPEOF(TO_VARIANT(:x)) = 'TIMESTAMP_NTZ'
    THEN TO_CHAR(CAST(TO_VARIANT(:x) AS TIMESTAMP_NTZ), 'YYYY-MM-DD HH24:MI:SS.FF6')
    WHEN TYPEOF(TO_VARIANT(:x)) IN ('TIMESTAMP_TZ', 'TIMESTAMP_LTZ')
    THEN TO_CHAR(CAST(TO_VARIANT(:x) AS TIMESTAMP_TZ), 'YYYY-MM-DD HH24:MI:SS.FF6TZH:TZM')
    ELSE CAST(:x AS TEXT) END"""

_SNOWFLAKE = SqlDialect(
    "snowflake",
    "Snowflake",
    type_of="TYPEOF(TO_VARIANT(:x))",
    fail="CAST(CAST(:x AS INTEGER) AS TEXT)",
    float_literal="'{}'::FLOAT",
    date_text=_SNOWFLAKE_DATE_TEXT,
    # Without AUTO, the session's TIMESTAMP_INPUT_FORMAT would decide.
    time="TRY_TO_TIMESTAMP_NTZ(:x, 'AUTO')",
    time_in_utc="CAST(CONVERT_TIMEZONE('UTC', TRY_TO_TIMESTAMP_TZ(:x, 'AUTO')) AS TIMESTAMP_NTZ)",
    time_in_zone="CONVERT_TIMEZONE('UTC', :zone, :x)",
    later="DATEADD(SECOND, :seconds, :x)",
    microseconds="DATE_PART(EPOCH_MICROSECOND, :x)",
    parts={
        "week": "WEEKISO(:x)",
        "day_of_year": "DAYOFYEAR(:x)",
        "weekday": "DAYOFWEEKISO(:x) - 1",
    },
    longest_query=1_000_000,
    name_bytes=255,
)

DIALECTS = {
    "duckdb": SqlDialect(
        "duckdb",
        "DuckDB",
        tested=True,
        padding=None,  # Its TRIM of given characters is slow, and it has no escapes for them.
        compose="NFC_NORMALIZE(:x)",
        time_in_utc="TRY_CAST(:x AS TIMESTAMPTZ) AT TIME ZONE 'UTC'",
        time_in_zone="(:x AT TIME ZONE 'UTC') AT TIME ZONE :zone",
        later=":x + TO_SECONDS(:seconds)",
        microseconds="EPOCH_US(:x)",
    ),
    "sqlite": SqlDialect(
        "sqlite",
        "SQLite",
        tested=True,
        padding=f"CHAR({', '.join(map(str, PADDING))})",
        fail="JSON_EXTRACT('{}', :x)",
        fence="LIMIT -1 OFFSET 0",
        index_hint=_SQLITE_MANY_ROWS,
        greatest="MAX",
        time=_SQLITE_TIME,
        time_in_utc=_SQLITE_TIME,
        later=":x + :seconds * 1000000",
        microseconds=":x",
        parts={
            "year": _in_sqlite("Y"),
            "quarter": f"({_in_sqlite('m')} + 2) / 3",
            "month": _in_sqlite("m"),
            # A week belongs to the year of its Thursday.
            "week": "(" + _in_sqlite("j", ", '-3 days', 'weekday 4'") + " + 6) / 7",
            "day": _in_sqlite("d"),
            "day_of_year": _in_sqlite("j"),
            "weekday": f"({_in_sqlite('w')} + 6) % 7",
            "hour": _in_sqlite("H"),
            "minute_of_day": f"{_in_sqlite('H')} * 60 + {_in_sqlite('M')}",
        },
        has_md5=False,
        most_columns=2_000,
    ),
    "postgres": SqlDialect(
        "postgres",
        "PostgreSQL",
        tested=True,
        type_of="CAST(PG_TYPEOF(:x) AS TEXT)",
        padding=f"E{_ESCAPED_PADDING}",
        compose="NORMALIZE(:x)",
        fail="CAST(CAST(:x AS INTEGER) AS TEXT)",
        fence="OFFSET 0",
        float_type="FLOAT8",
        float_literal="'{}'::FLOAT8",
        date_text="TO_JSONB(:x) #>> '{}'",
        time="CAST(:x AS TIMESTAMP)",
        time_in_utc="CAST(:x AS TIMESTAMPTZ) AT TIME ZONE 'UTC'",
        time_in_zone="(:x AT TIME ZONE 'UTC') AT TIME ZONE :zone",
        later=":x + :seconds * INTERVAL '1 second'",
        microseconds="CAST(EXTRACT(EPOCH FROM :x) * 1000000 AS BIGINT)",
        holds_nul=False,
        most_columns=1_600,
        name_bytes=63,
    ),
    "spark": SqlDialect(
        "spark",
        "Spark",
        tested=True,
        digits="IF(:x RLIKE 'E(1?[0-9]|-4)$', CAST(CAST(:x AS DECIMAL(38, 18)) AS STRING), :x)",
        fail="RAISE_ERROR(:x)",
        # It copies a constant column, such as today's date, into each use in each subquery, and
        # then plans for minutes.
        opaque="ARRAY_MAX(TRANSFORM(ARRAY(:x), cell -> cell))",
        time="TRY_CAST(:x AS TIMESTAMP_NTZ)",
        # A cast would pass through the session's zone, where one hour a year comes twice.
        time_in_utc="CAST('1970-01-01' AS TIMESTAMP_NTZ)"
        " + UNIX_MICROS(TRY_CAST(:x AS TIMESTAMP)) * INTERVAL '0.000001' SECOND",
        time_in_zone="CONVERT_TIMEZONE('UTC', :zone, :x)",
        later=":x + :seconds * INTERVAL '1' SECOND",
        microseconds="TIMESTAMPDIFF(MICROSECOND, CAST('1970-01-01' AS TIMESTAMP_NTZ), :x)",
        parts={"weekday": "WEEKDAY(:x)"},
        bad_in_name=r"\x00|\$(?=\{)",
        case_clashes=True,
    ),
    "bigquery": SqlDialect(
        "bigquery",
        "BigQuery",
        compose="NORMALIZE(:x)",
        float_type="FLOAT64",
        time="SAFE_CAST(:x AS DATETIME)",
        time_in_utc="DATETIME(SAFE_CAST(:x AS TIMESTAMP), 'UTC')",
        time_in_zone="DATETIME(TIMESTAMP(:x, 'UTC'), :zone)",
        later="DATETIME_ADD(:x, INTERVAL (:seconds) SECOND)",
        microseconds="UNIX_MICROS(TIMESTAMP(:x, 'UTC'))",
        parts={
            "week": "EXTRACT(ISOWEEK FROM :x)",
            "day_of_year": "EXTRACT(DAYOFYEAR FROM :x)",
            "weekday": "MOD(EXTRACT(DAYOFWEEK FROM :x) + 5, 7)",
        },
        longest_query=1_024_000,
        most_columns=10_000,
        name_bytes=300,
        bad_in_name=r"\W",
        case_clashes=True,
    ),
    "snowflake": replace(_SNOWFLAKE, bare_names=True),
    "snowflake_quoted": replace(_SNOWFLAKE, title="Snowflake (names created in quotes)"),
}


def dialect_named(name: str) -> SqlDialect:
    key = str(name).lower().replace("postgresql", "postgres")
    if key not in DIALECTS:
        raise not_found("SQL dialect", name, DIALECTS)
    return DIALECTS[key]


def column_names(names: Sequence[str], dialect: SqlDialect) -> list[str]:
    """The names, changed only where the database would refuse them, or cut two into one."""

    def unless_accent(found: re.Match[str]) -> str:
        return found[0] if unicodedata.category(found[0]).startswith("M") else "_"

    def allowed(name: str, ending: str = "") -> str:
        stem = re.sub(dialect.bad_in_name, unless_accent, name).encode() or b"_"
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
