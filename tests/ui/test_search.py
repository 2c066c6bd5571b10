import numpy as np
import pandas as pd

from encexplorer.workspace import searching
from encexplorer.workspace.searching import search_job
from tests.ui.harness import find, finish_jobs, open_page, space_of, text_of
from tests.workspace.helpers import choose


def orders(rows=600):
    """The target follows the pair of columns, and neither of them alone."""
    random = np.random.default_rng(0)
    shop, item = random.integers(10, size=(2, rows))
    late = random.integers(2, size=(10, 10))[shop, item]
    return pd.DataFrame(
        {"shop": [f"s{n}" for n in shop], "item": [f"i{n}" for n in item], "y": late}
    )


def on_search_tab(frame):
    app = open_page("compare", frame=frame, target="y")
    space_of(app).change_view({"compare.tab": "Search for a plan"})
    return finish_jobs(app)


def searched(frame):
    app = on_search_tab(frame)
    find(app.button, "Find the best plan").click()
    return finish_jobs(app)


def test_the_found_plan_is_shown_adopted_and_forgotten_with_its_setup():
    app = searched(orders())
    space = space_of(app)
    found = search_job(space).result
    assert found.verdict in text_of(app)
    steps = app.dataframe[-1].value.set_index("step")
    assert steps.at["Add shop × item", "outcome"] == "Kept"
    assert ("shop", "item") not in space.plan

    find(app.button, "Use this plan").click().run()
    assert space.plan == found.plan
    assert ("shop", "item") in space.plan
    assert "This is now your plan" in text_of(app)

    choose(space, metric="ks")
    assert found.verdict not in text_of(app.run())
    assert "has changed since the last search" in text_of(app)


def test_a_leak_is_named_before_the_search_starts():
    frame = orders().assign(**{"*status*": lambda table: np.where(table["y"], "late", "fine")})
    app = on_search_tab(frame)
    assert text_of(app).count("'*status*' leaks the target") == 1
    assert "The search leaves out *status*, a copy of the target" in text_of(app)
    assert search_job(space_of(app)).state == "new"
    finish_jobs(find(app.button, "Keep").click().run())
    assert "You kept '*status*'" in text_of(app) and "leaves out" not in text_of(app)


def test_a_running_search_shows_after_a_toggle_and_from_the_other_tab(monkeypatch):
    monkeypatch.setattr(searching, "search_plan", lambda *_, cancel, **__: cancel.wait(60))
    app = find(on_search_tab(orders()).button, "Find the best plan").click().run()
    assert find(app.toggle, "Only what SQL can compute").set_value(True).run().get("progress")
    space_of(app).change_view({"compare.tab": "Compare encoders"})
    find(app.run().button, "Cancel").click().run()
    assert not space_of(app).running


def test_a_tiny_table_gets_a_reason_and_no_score():
    assert "takes at least 100 rows, and there are 40" in text_of(searched(orders(40)))
