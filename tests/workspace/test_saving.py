"""Projects as files and as links."""

import hashlib
import json
from pathlib import Path

import pandas as pd
import pytest

from encexplorer import EncexplorerError, Encoding
from encexplorer.dataset.training import fit_dataset
from encexplorer.sources import Column, DatePart
from encexplorer.workspace import Workspace
from encexplorer.workspace.cards import cards
from encexplorer.workspace.edits import BringBack, ChangeSetup, Drop, SetPlan, SetRole
from encexplorer.workspace.opening import Link, link_to, open_for_all, open_saved
from encexplorer.workspace.saving import read_project, write_project
from encexplorer.workspace.settings import Settings
from encexplorer.workspace.store import Store
from encexplorer.workspace.tables import TableFile
from tests.workspace.helpers import choose, csv_file, loans, read_again, upload, uploaded

# Saved by the releases that brought each version. Never write these again.
VERSION_1, VERSION_2 = (Path(__file__).with_name(f"project_{n}") for n in (1, 2))
PLAN = {
    DatePart("day", "weekday"): Encoding("one_hot"),
    "city": Encoding("m_estimate", m=10, normalize=True),
    "shop": [Encoding("ordinal", order=["c", "a", "b"]), Encoding("count")],
    "leak": "drop",
    ("city", "shop"): Encoding("target", scheme="ordered"),
}
SETTINGS = Settings(folds=3, pdo=40)
VIEW = {"encode.column": Column("city")}


def full_workspace():
    space = uploaded()
    read_again(space, header_row=1)
    upload(space, csv_file(loans(40, seed=1), "later.csv"), "test")
    space.apply(ChangeSetup(positive="0", weight="weight", group="customer", time="day", seed=7))
    space.apply(SetRole(["amount"], "ignored"))
    space.apply(SetPlan(PLAN))
    choose(space, folds=3, pdo=40)
    space.change_view(VIEW)
    return space


def assert_is_the_full_project(space):
    setup = space.setup
    assert (space.name, space.dataset.observations.size) == ("loans.csv", 120)
    assert (space.test.name, len(space.dataset.test)) == ("later.csv", 40)
    assert (setup.target, space.dataset.target.event, setup.seed) == ("bad", "0", 7)
    assert (setup.weight, setup.group, setup.time) == ("weight", "customer", "day")
    assert (space.dataset.roles["amount"], space.train.options) == ("ignored", {"header_row": 1})
    assert (space.plan.spelled(), space.settings, space.view) == (PLAN, SETTINGS, VIEW)


def saved(space, with_tables=True):
    return TableFile("loans.project.json", write_project(space.project, space.view, with_tables))


@pytest.mark.parametrize("with_tables", [True, False])
def test_a_project_opens_elsewhere_as_it_was_saved(with_tables):
    space, elsewhere = full_workspace(), Workspace.of_sample()
    tables = [TableFile(one.name, one.content) for one in space.project.files if not with_tables]
    open_saved(elsewhere, [*tables, saved(space, with_tables)])
    assert_is_the_full_project(elsewhere)
    elsewhere.undo()
    assert elsewhere.name == "German credit"


@pytest.mark.parametrize("name", ["with_tables.json", "without_tables.json"])
def test_version_1_still_opens(name):
    assert_is_the_full_project(open_for_all(VERSION_1 / name))


def test_version_2_still_opens_as_a_file_and_from_a_store():
    assert_is_the_full_project(open_for_all(VERSION_2 / "with_tables.json"))
    found = Store(VERSION_2).load("ann", Workspace.of_sample().project.files)
    space = Workspace(found.history, found.view)
    assert (space.setup.task, space.setup.exposure) == ("poisson", "weight")
    space.undo()
    setup = space.setup
    assert (setup.exposure, setup.time, setup.known_at, setup.lag) == (None, "day", "2D", "1D")
    assert space.dataset.observations.size == 30


def edited_in_version_1(way, folder):
    space, content = Workspace.of_sample(), (VERSION_1 / "edited.json").read_bytes()
    if way == "file":
        open_saved(space, [TableFile("edited.json", content)])
    elif way == "link":
        Link.read({"view": (VERSION_1 / "edited_link.txt").read_text()}, "encode", []).follow(space)
    else:
        visitor = folder / f"visitor-{hashlib.sha256(b'ann').hexdigest()}"
        visitor.mkdir()
        (visitor / "project.json").write_bytes(content)
        found = Store(folder).load("ann", [])
        assert found.history.step.is_work
        space = Workspace(found.history, found.view)
    return space


@pytest.mark.parametrize("way", ["file", "link", "store"])
def test_version_1_keeps_its_values_its_cards_and_its_settings(way, tmp_path):
    space, expected = edited_in_version_1(way, tmp_path), pd.read_csv(VERSION_1 / "edited_rows.csv")
    rows = fit_dataset(space.dataset, space.plan).pipeline.encode(space.dataset.frame.head(20))
    pd.testing.assert_frame_equal(rows, expected, check_dtype=False, atol=1e-8)
    assert space.settings == Settings(
        contenders=["count", Encoding("m_estimate", m=3)],
        metric="ks",
        model_parameters={("lightgbm", "trees"): 7},
        folds=3,
        sql_only=True,
        first_test_period={"day": 2},
        points=700,
        with_model=True,
        favourites=[Encoding("target"), Encoding("thermometer"), Encoding("m_estimate", m=7)],
    )
    job = Column("job")
    order = sorted(space.dataset.levels["job"].keys, reverse=True)
    tried = [Encoding("target"), Encoding("thermometer", order=order), Encoding("m_estimate", m=7)]
    assert (list(cards(space, job).values()), space.view) == (tried, {"encode.column": job})
    assert read_project(write_project(space.project, space.view))[0] == space.project


def test_what_the_plan_of_version_1_said_about_a_column_outlives_a_drop(tmp_path):
    space = edited_in_version_1("file", tmp_path)
    space.apply(Drop([Column("purpose"), Column("duration")]))
    for name in ("purpose", "duration"):
        space.apply(BringBack(name))
    assert space.plan.cleaning("purpose") == {"min_count": 30}
    assert [step.edges for step in space.plan if step.columns == ("duration",)] == [(12, 24)]


def test_a_link_moves_a_student_who_is_elsewhere_on_its_page():
    student = Workspace.of_sample()
    student.change_view({"encode.tab": "The whole plan", "export.format": "SQL"})
    Link.read({"sample": "german_credit"}, "encode", []).follow(student)
    assert student.view == {"export.format": "SQL"}


def test_a_project_without_its_table_holds_no_row():
    assert b"2024-" not in (content := saved(uploaded(), with_tables=False).content)
    assert "content" not in json.loads(content)["train"]


def changed(path, value):
    def change(content):
        part = document = json.loads(content)
        *parents, last = path
        for key in parents:
            part = part[key]
        part[last] = value
        return json.dumps(document).encode()

    return change


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda content: content[: len(content) // 2], "damaged"),
        (lambda content: b"", "not a saved project"),
        (lambda content: b"\x80\x04K\x01.", "not a saved project"),  # a pickle
        (lambda content: b'{"fitted": {}}', "not a saved project"),
        (changed(["version"], 3), "later release"),
        (changed(["train", "content"], "eJwDAAAAAAE="), "damaged"),
        (changed(["train", "options"], {"max_file_mb": 10**9}), "damaged"),
        (changed(["setup", "seed"], None), "damaged"),
        (changed(["setup", "roles"], {"city": "king"}), "damaged"),
        (changed(["setup", "target"], "absent"), "no column 'absent'"),
        (changed(["plan", 1, "source", "column"], ["city"]), "damaged"),
        (changed(["plan", 1, "encodings", 0, "name"], "absent"), "no encoder 'absent'"),
        (changed(["settings"], {"a": {"pickle": "x"}}), "damaged"),
        (changed(["test"], {"sample": "absent"}), "no sample 'absent'"),
    ],
)
def test_a_damaged_project_is_explained_and_changes_nothing(damage, words):
    space = Workspace.of_sample()
    history, content = space.history, (VERSION_1 / "with_tables.json").read_bytes()
    with pytest.raises(EncexplorerError, match=words):
        open_saved(space, [TableFile("loans.project.json", damage(content))])
    assert (space.history, space.name, space.view) == (history, "German credit", {})


def test_a_project_for_another_table_is_explained_and_changes_nothing():
    space = uploaded(loans(seed=9))
    history = space.history
    with pytest.raises(EncexplorerError, match=r"another table, 'loans.csv'.* other contents"):
        open_saved(space, [saved(uploaded(), with_tables=False)])
    assert space.history is history


def test_a_saved_table_over_the_limit_is_refused(monkeypatch):
    project = saved(uploaded())
    monkeypatch.setenv("ENCEXPLORER_MAX_FILE_MB", "0")
    with pytest.raises(EncexplorerError, match="over the limit"):
        open_saved(Workspace.of_sample(), [project])


def test_a_link_carries_the_project_and_that_pages_view():
    teacher, student = Workspace.of_sample("portal_rodents"), uploaded()
    assert link_to(teacher, "encode") == {"sample": "portal_rodents"}
    teacher.apply(SetPlan(teacher.plan.using("count")))
    choose(teacher, folds=3)
    teacher.change_view({"encode.column": Column("sex"), "learn.answers": ["trees"]})
    Link.read(link_to(teacher, "encode"), "encode", []).follow(student)
    assert (student.project, student.view) == (teacher.project, {"encode.column": Column("sex")})
    assert student.dataset is teacher.dataset
    student.undo()
    assert student.name == "loans.csv"


def test_no_link_tells_of_an_upload():
    space = Workspace.of_sample()
    upload(space, csv_file(space.train.frame.tail(50), "mine.csv"), "test")
    assert space.test
    assert link_to(space, "encode") == link_to(uploaded(), "encode") == {}


def test_a_link_to_the_opened_table_works_only_where_that_is_open():
    teacher, student = open_for_all(VERSION_1 / "with_tables.json"), Workspace.of_sample()
    link = link_to(teacher, "encode")
    for broken, public in ((link, []), ({"view": link["view"][:-8]}, teacher.project.files)):
        with pytest.raises(EncexplorerError, match="link cannot be followed"):
            Link.read(broken, "encode", public).follow(student)
    Link.read(link, "encode", teacher.project.files).follow(student)
    assert_is_the_full_project(student)


@pytest.mark.parametrize(
    ("target", "task", "event"),
    [("credit", "binary", "good"), ("status", "binary", "1"), ("answer", "multiclass", None)],
)
def test_version_1_keeps_what_the_defaults_of_its_release_gave(target, task, event):
    content = (VERSION_1 / "left_to_defaults.json").read_bytes()
    space = Workspace.of_sample()
    open_saved(space, [TableFile("clients.json", changed(["setup", "target"], target)(content))])
    open_saved(space, [saved(space)])
    dataset = space.dataset
    assert (dataset.target.task, dataset.target.event) == (task, event)
    assert dataset.roles["CLIENTNUM"] == "numeric"
    assert space.train.suggestions["CLIENTNUM"].role == "id"


def test_a_project_on_a_folder_opens_when_the_sample_is_written_otherwise(tmp_path, monkeypatch):
    pytest.importorskip("duckdb")
    (tmp_path / "0.csv").write_text("shop;y\n" + "a;0\nb;1\n" * 100)
    monkeypatch.setenv("ENCEXPLORER_SAMPLE_ROWS", "50")
    before = open_for_all(tmp_path, "y")
    before.apply(SetPlan("count"))
    saved = write_project(before.project, before.view)
    monkeypatch.setenv("ENCEXPLORER_SAMPLE_ROWS", "60")
    now = open_for_all(tmp_path, "y")
    project, _ = read_project(saved, now.files)
    assert project.plan == before.project.plan and project.train == now.project.train
