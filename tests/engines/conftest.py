"""`engine` turns a pandas frame into a lazy table, and a lazy table back into a frame."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pytest

SPARK = pytest.param("spark", marks=pytest.mark.xdist_group("spark"))


def on(*engines):
    """For what no engine does in a way of its own."""
    return pytest.mark.parametrize("engine", engines, indirect=True)


@dataclass
class Engine:
    name: str
    session: Any

    def lazy(self, frame):
        table = pa.Table.from_pandas(frame, preserve_index=False)
        if self.name == "polars":
            return self.session.from_arrow(table).lazy()
        if self.name == "spark":
            from pyspark.sql.pandas.types import from_arrow_schema

            schema = from_arrow_schema(table.schema, prefer_timestamp_ntz=True)
            return self.session.createDataFrame(table, schema)
        return self.session.from_arrow(table)

    def frame(self, lazy, by="id"):
        collect = {"duckdb": "df", "polars": "collect", "spark": "toArrow"}[self.name]
        found = getattr(lazy, collect)()
        found = found if self.name == "duckdb" else found.to_pandas()
        return found.sort_values(by, ignore_index=True) if by else found


@pytest.fixture(params=["duckdb", "polars", SPARK])
def engine(request):
    if request.param == "spark":
        return Engine("spark", request.getfixturevalue("spark"))
    library = pytest.importorskip(request.param)
    return Engine(request.param, library.connect() if request.param == "duckdb" else library)
