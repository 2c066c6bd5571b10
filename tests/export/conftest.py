import pytest

from tests.export.helpers import DATABASES, Database

_SERVERS = {"postgres": "postgres_url", "spark": "spark"}


@pytest.fixture(
    params=[
        pytest.param(name, marks=[pytest.mark.xdist_group("spark")] * (name == "spark"))
        for name in DATABASES
    ]
)
def database(request, tmp_path):
    server = _SERVERS.get(request.param)
    return Database(request.param, tmp_path, server and request.getfixturevalue(server))
