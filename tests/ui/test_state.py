import threading

import pandas as pd
import pytest

from encexplorer import EncexplorerError, Encoding, TableEncoder
from encexplorer.core import levels
from encexplorer.dataset.dataset import Setup
from encexplorer.ui.state import MEMO_ENTRIES, Workspace

FRAME = pd.DataFrame(
    {
        "city": ["Rome", "rome ", "Oslo", "Bern"] * 10,
        "shop": ["a", "b"] * 20,
        "branch": [1, 2, 3, 4, 5] * 8,
        "price": [0.5 * row for row in range(40)],
        "y": [1, 1, 0, 0] * 10,
    }
)


@pytest.fixture
def space():
    return Workspace.of_frame(FRAME, Setup("y"))


def names(space):
    return {key: how if how == "drop" else [e.name for e in how] for key, how in space.plan.items()}


def test_the_plan_is_complete_and_follows_the_roles(space):
    assert names(space) == {"city": ["target"], "shop": ["target"]}
    space.assign("shop", ["woe", Encoding("count")])
    space.assign(("city", "shop"), "count")
    space.set_role(["branch"], "categorical")
    space.set_role(["shop"], "ignored")
    assert names(space) == {"city": ["target"], "branch": ["target"]}
    space.set_role(["shop"], "categorical")
    assert names(space) == {
        "city": ["target"],
        "shop": ["woe", "count"],
        "branch": ["target"],
        ("city", "shop"): ["count"],
    }


def test_a_dropped_column_stays_dropped_until_the_plan_is_replaced(space):
    space.assign("shop", "drop")
    space.assign("city", "label")
    assert names(space) == {"city": ["label"], "shop": "drop"}
    space.set_plan({"shop": "count"})
    assert names(space) == {"city": ["target"], "shop": ["count"]}


def test_a_dropped_cross_leaves_the_plan(space):
    space.assign(("city", "shop"), "count")
    space.assign(("city", "shop"), "drop")
    assert list(space.plan) == ["city", "shop"]


def test_an_encoding_that_does_not_suit_a_new_task_gives_way(space):
    space.assign("city", "woe")
    space.change_setup(target="price")
    assert names(space)["city"] == ["target"]
    with pytest.raises(EncexplorerError, match="binary"):
        space.assign("city", "woe")


@pytest.mark.parametrize(
    "choice",
    [
        lambda space: space.change_setup(target="absent"),
        lambda space: space.change_setup(target="city", task="regression"),
        lambda space: space.set_role(["city"], "numeric"),
        lambda space: space.assign("city", "absent"),
        lambda space: space.assign("price", "count"),
        lambda space: space.assign(("city", "city"), "count"),
        lambda space: space.set_plan({"city": "count", "absent": "count"}),
    ],
)
def test_a_refused_choice_changes_nothing(space, choice):
    space.assign("city", "label")
    dataset = space.dataset
    with pytest.raises(EncexplorerError):
        choice(space)
    assert space.dataset is dataset
    assert names(space) == {"city": ["label"], "shop": ["target"]}


def test_merged_labels_are_part_of_the_pipeline_whatever_is_assigned_later(space):
    def counts():
        encoder = TableEncoder(space.plan).fit(space.dataset.X, space.dataset.y)
        return encoder.transform(space.dataset.X.head(3))["city"].tolist()

    space.change_setup(normalize=("city",))
    space.assign("city", "count")
    assert counts() == [20, 20, 10]
    space.set_plan(space.plan)
    space.change_setup(normalize=())
    assert counts() == [10, 10, 10]


def test_derived_results_last_until_the_dataset_changes(space):
    assert [space.memo("key", lambda n=n: n) for n in (1, 2)] == [1, 1]
    space.results["comparison"] = "kept"
    space.assign("city", "count")
    space.change_setup(seed=0)  # As it was.
    assert (space.memo("key", lambda: 3), space.results) == (1, {"comparison": "kept"})
    space.change_setup(seed=1)
    assert (space.memo("key", lambda: 4), space.results) == (4, {})


def test_the_memo_forgets_what_was_used_longest_ago(space):
    for key in [*range(MEMO_ENTRIES), 0, "one more"]:
        space.memo(key, lambda: "old")
    assert [space.memo(key, lambda: "new") for key in (0, 1)] == ["old", "new"]


def test_a_change_of_setup_does_not_factorize_a_column_again(space, monkeypatch):
    space.dataset.column("city")
    monkeypatch.setattr(levels, "factorize", pytest.fail)
    space.change_setup(target="price", seed=3)
    assert len(space.dataset.column("city").keys) == 4


def test_a_change_of_setup_cancels_running_jobs_and_leaves_finished_ones_stale(space):
    done = space.start_job("quick", lambda job: 42)
    assert done.wait(10)
    assert space.ensure_job("quick", pytest.fail) is done
    running = space.start_job("slow", lambda job: job.cancelled.wait(10))
    space.change_setup(seed=1)
    assert running.wait(10)
    assert (running.state, done.result, space.is_stale(done)) == ("cancelled", 42, True)
    assert space.ensure_job("quick", lambda job: 43) is not done


def test_one_visitors_changes_do_not_touch_anothers(space):
    other, gate = Workspace.of_frame(FRAME, Setup("y")), threading.Event()
    job = other.start_job("compare", lambda job: job.executor.submit(gate.wait, 10).result())
    other.memo("key", lambda: "theirs")
    space.assign("city", "count")
    space.start_job("compare", lambda job: None)
    space.change_setup(seed=1)
    gate.set()
    assert job.wait(10)
    assert (job.state, names(other)["city"]) == ("done", ["target"])
    assert space.memo("key", lambda: "mine") == "mine"
