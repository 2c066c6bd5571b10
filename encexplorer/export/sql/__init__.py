"""The SQL export: one query over one table."""

from encexplorer.export.sql.dialects import DIALECTS
from encexplorer.export.sql.query import SqlOptions, beyond_sql, to_sql

__all__ = ["DIALECTS", "SqlOptions", "beyond_sql", "to_sql"]
