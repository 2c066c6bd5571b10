"""`encexplorer --open`, `--target` and `--store`, up to the moment that the server would start."""

import pytest

from encexplorer.ui import server
from encexplorer.ui.visitors import VISITORS
from tests.workspace.helpers import loans
from tests.workspace.test_saving import VERSION_1


@pytest.fixture(autouse=True)
def unserved(monkeypatch, tmp_path):
    monkeypatch.setattr(server, "serve", lambda host, port: None)
    monkeypatch.setattr(VISITORS, "opened", None)
    monkeypatch.setattr(VISITORS, "store", None)
    monkeypatch.chdir(tmp_path)
    loans().to_csv("loans.csv", index=False)


def test_a_table_opens_with_the_target_given_or_guessed_and_nothing_is_written(cli, tmp_path):
    for flags, target in (((), "bad"), (("--target", "shop"), "shop")):
        assert cli("--open", "loans.csv", *flags).status == 0
        assert (VISITORS.fresh().name, VISITORS.fresh().setup.target) == ("loans.csv", target)
    assert (VISITORS.store, [path.name for path in tmp_path.iterdir()]) == (None, ["loans.csv"])


def test_a_project_opens(cli):
    assert cli("--open", VERSION_1 / "without_tables.json").status == 0
    assert VISITORS.fresh().plan.dropped == ("leak",)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--open", "absent.csv"], "absent.csv"),
        (["--open", "loans.csv", "--target", "shops"], "Did you mean 'shop'?"),
        (["--target", "shop"], "--open"),
        (["--store", "loans.csv"], "loans.csv"),
    ],
)
def test_a_bad_start_is_explained(cli, flags, words):
    ran = cli(*flags)
    assert ran.status == 2
    assert words in ran.err
