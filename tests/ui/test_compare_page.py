import threading

import numpy as np
import pandas as pd
import pytest

from encexplorer import Difference, Encoding, compare
from encexplorer.comparison import running
from encexplorer.dataset.samples import SAMPLES
from encexplorer.sources import Column
from encexplorer.ui.compare import leaderboard
from encexplorer.workspace.comparing import chosen_settings, comparison_job
from encexplorer.workspace.edits import ChangeSetup, Drop, Merge, SetPlan
from tests.ui.harness import find, finish_jobs, go, open_page, plain, space_of, text_of
from tests.workspace.helpers import choose

RANDOM = np.random.default_rng(7)
CODES = RANDOM.integers(6, size=200)
FRAME = pd.DataFrame(
    {
        "**real**": [f"level {code}" for code in CODES],
        "idle": RANDOM.choice(list("abc"), 200),
        "y": (CODES % 2 + RANDOM.normal(0, 0.5, 200) > 0.5).astype(int),
    }
)


def prepared(*names, **table):
    app = open_page("compare", **(table or {"frame": FRAME, "target": "y"}))
    find(app.multiselect, "Contenders").set_value(list(names))
    find(app.number_input, "Trees").set_value(5)
    find(app.number_input, "Folds").set_value(2 if "sample" in table else 3)
    return finish_jobs(app)


def press(app, label="Run comparison"):
    return finish_jobs(find(app.button, label).click().run())


def ranking(app):
    return app.dataframe[0].value.set_index("contender")


def view(app, name):
    space_of(app).change_view({"compare.view": name})
    return app.run()


@pytest.fixture
def scored(monkeypatch):
    """The name of the contender of every fit."""
    names, score_task = [], running.score_task

    def counting(data, job, stop):
        names.append(job[0].name)
        return score_task(data, job, stop)

    monkeypatch.setattr(running, "score_task", counting)
    return names


def test_the_page_shows_the_librarys_scores_and_sets_the_plan(scored):
    app = press(prepared("one_hot", "target", "dropped"))
    space, settings = space_of(app), {"folds": 3, "model": "lightgbm(trees=5)"}
    expected = compare(FRAME.drop(columns="y"), FRAME["y"], ["one_hot"], **settings)
    assert ranking(app).loc["One-hot", "score"] == expected.table["mean"].item()
    assert ranking(app).loc["No categorical columns", "standing"] == "Behind"
    assert len(comparison_job(space).result.table) == 3

    find(app.selectbox, "Encoder for your plan").select("one_hot").run()
    find(app.button, "Use this encoder").click().run()
    assert space.plan.spelled() == {"**real**": Encoding("one_hot"), "idle": Encoding("one_hot")}
    assert "This is your plan now" in text_of(app)
    assert "leans most on **real**" in text_of(view(app, "Importance"))
    assert "quickest way" in text_of(view(app, "Time and width"))

    scored.clear()
    go(go(app, "data"), "compare")
    find(app.button, "Add it").click().run()
    assert "This is your earlier ranking" in text_of(app)
    assert "M-estimate (m = 10)" in ranking(press(app)).index
    assert scored == ["m_estimate(m=10)"] * 3


def test_a_ranking_is_labelled_under_other_settings_and_gone_with_other_data():
    app = press(prepared("target", "label"))
    find(app.selectbox, "Metric").select("ks").run()
    assert "This is your earlier ranking" in text_of(app)
    assert "earlier" not in text_of(find(app.selectbox, "Metric").select("auc").run())
    space_of(app).apply(ChangeSetup(seed=1))
    assert not app.run().dataframe
    assert comparison_job(space_of(app)).result is None


def test_the_winner_of_an_earlier_ranking_can_be_used_with_the_merges_made_since():
    app = press(prepared("count"))
    space = space_of(app)
    space.apply(Merge(Column("idle"), ("b",), "a"))
    assert "This is your earlier ranking" in text_of(app.run())
    find(app.selectbox, "Encoder for your plan").select("count").run()
    find(app.button, "Use this encoder").click().run()
    assert space.plan["idle"] == (Encoding("count", merge={"b": "a"}),)


def test_a_possible_leak_is_named_and_the_verdict_is_not_green():
    frame = FRAME.assign(calls=FRAME["y"] * 2.1 + np.random.default_rng(0).normal(size=200))
    app = press(prepared("label", frame=frame, target="y"))
    assert "'calls' may leak the target" in text_of(app) and not app.success


def test_cancel_keeps_the_finished_rows(monkeypatch):
    score_task, reached = running.score_task, threading.Event()

    def stuck_on_one_hot(data, job, stop):
        while job[0].name == "one_hot" and not stop.is_set():
            reached.wait(0.01)
        return score_task(data, job, stop)

    monkeypatch.setattr(running, "score_task", stuck_on_one_hot)
    app = prepared("one_hot", "target")
    find(app.button, "Run comparison").click().run()
    job = comparison_job(space_of(app))
    while job.partial is None:
        assert not job.wait(0.05)
    press(app.run(), "Cancel")
    assert "stopped after 1 of 2" in text_of(app)
    assert list(ranking(app).index) == ["Target encoding"]
    assert comparison_job(space_of(app)).result is None


def test_a_run_that_ends_while_the_page_is_drawn_is_not_called_earlier(monkeypatch):
    app = press(prepared("target"))
    monkeypatch.setattr(leaderboard, "result_of", lambda *args, **more: None)  # It ran until now.
    said = text_of(app.run())
    assert "earlier ranking" not in said and "The run stopped" not in said


def test_a_column_that_the_plan_drops_stays_out_of_every_contender():
    app = prepared("label")
    space_of(app).apply(Drop([Column("**real**")]))
    table = ranking(press(app))
    assert table["inputs"].to_dict() == {"Label": 1, "Your plan": 1}
    assert table["score"].max() < 0.65
    find(app.selectbox, "Encoder for your plan").select("label").run()
    find(app.button, "Use this encoder").click().run()
    assert space_of(app).plan.spelled() == {"**real**": "drop", "idle": Encoding("label")}


def test_a_leak_is_warned_of_above_the_ranking_and_can_be_dropped_there():
    app = press(
        prepared("label", frame=FRAME.assign(late=FRAME["y"].map("y{}".format)), target="y")
    )
    assert plain(app.error[0].value).startswith("Found 1 serious problem")
    assert text_of(app).count("'late' leaks the target") == 1
    assert not app.success
    assert ranking(app)["score"].min() == 1
    find(app.tabs[0].button, "Drop late").click().run()
    assert not app.dataframe
    assert ranking(press(app))["score"].max() < 0.9
    assert "leaks the target" not in text_of(app)


def test_a_plan_of_dates_is_scored_on_a_table_without_categorical_columns():
    start = pd.Timestamp("2024-01-01") + pd.to_timedelta(RANDOM.integers(300, size=200), "D")
    end = start + pd.to_timedelta(CODES % 2 * 9 + RANDOM.integers(5, size=200), "D")
    frame = pd.DataFrame({"start": start, "end": end, "x": RANDOM.random(200), "y": FRAME["y"]})
    app = open_page("compare", frame=frame, test=frame[:90], target="y")
    space_of(app).apply(SetPlan({Difference("end", "start"): "number"}))
    choose(space_of(app), model_parameters={("lightgbm", "trees"): 5})
    table = ranking(press(app.run()))
    assert table["inputs"].to_dict() == {"Your plan": 2}
    assert table[["score", "test_score"]].min(axis=None) > 0.75


def test_the_random_forest_is_on_offer():
    app = prepared("target")
    find(app.selectbox, "Model").select("random_forest").run()
    find(app.number_input, "Trees").set_value(5)
    assert "Random forest, seed 0" in text_of(view(press(app), "Ties"))


def test_an_automatic_penalty_is_an_empty_box():
    app = prepared("target")
    find(app.selectbox, "Model").select("linear").run()
    assert find(app.number_input, "Penalty").value is None
    for typed, penalty in [(3.0, 3), (None, "auto")]:
        find(app.number_input, "Penalty").set_value(typed).run()
        assert chosen_settings(space_of(app)).model.penalty == penalty


def test_the_sweep_and_the_mistake_stay_out_of_the_ranking():
    frame = FRAME.assign(idle=RANDOM.integers(90, size=200).astype(str)).drop(columns="**real**")
    app = prepared("target", frame=frame, target="y", roles={"idle": "categorical"})
    view(press(app), "Sweep a parameter")
    find(app.text_input, "Values").set_value("1, lots")
    assert "A sweep needs 2 to 12" in text_of(find(app.button, "Run sweep").click().run())
    view(app, "Sweep a parameter")
    find(app.text_input, "Values").set_value("1, 20")
    press(app, "Run sweep")
    assert "scores best with smoothing" in text_of(view(app, "Sweep a parameter"))

    press(view(app, "Encode before the split"), "Show what it does here")
    assert "invalid and is never ranked" in text_of(view(app, "Encode before the split"))
    assert list(comparison_job(space_of(app)).result.table.index) == ["target"]


@pytest.mark.parametrize("sample", SAMPLES)
def test_every_sample_can_be_compared(sample):
    table = ranking(press(prepared("target", "lightgbm_native", sample=sample)))
    assert set(table.index) == {"Target encoding", "LightGBM native"}
    assert table["standing"].iloc[0] == "Best"


def test_tables_that_cannot_be_compared_get_a_message():
    numbers = pd.DataFrame({"x": RANDOM.normal(size=200), "y": FRAME["y"]})
    assert "no categorical columns" in text_of(open_page("compare", frame=numbers, target="y"))
    lonely = FRAME.assign(y=np.arange(200) == 0)
    assert "has 1 row" in text_of(press(prepared("label", frame=lonely, target="y")))
