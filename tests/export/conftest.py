import pytest

from tests.export.helpers import Database


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def database(request, tmp_path):
    url = request.getfixturevalue("postgres_url") if request.param == "postgres" else None
    return Database(request.param, tmp_path, url)
