import io
import threading

import pandas as pd
import pytest

from encexplorer.workspace import tables, uploads
from encexplorer.workspace.edits import SetPlan
from tests.ui.harness import find, named, open_page, space_of, text_of

LOANS = "day,city,branch,bad\n" + "".join(
    f"2024-01-{row % 28 + 1:02},{['Rome', 'ROME', 'Oslo'][row % 3]},{row % 4 + 1},{row % 2}\n"
    for row in range(40)
)


def upload(app, content, label="Upload your own table", name="loans.csv"):
    content = content.encode() if isinstance(content, str) else content
    return find(app.file_uploader, label).set_value((name, content, "text/csv")).run()


@pytest.fixture
def app():
    return open_page("data")


def test_a_first_visit_opens_on_german_credit(app):
    assert "predict credit = bad (30.0% of rows)" in text_of(app.main)
    for fact in ("German credit · 1,000 rows", "credit", "Binary", "bad", "Target encoding for 13"):
        assert fact in text_of(app.sidebar)


def test_a_time_column_brings_the_questions_of_delay_and_lag(app):
    rows = "".join(f"2024-01-{n:02},2024-02-{n:02},{'abc'[n % 3]},{n % 2}\n" for n in range(1, 29))
    upload(app, "day,closed,city,bad\n" + rows)
    assert "When is the outcome known?" not in [box.label for box in app.selectbox]
    find(app.button, "Use it as the time column").click().run()
    find(app.selectbox, "When is the outcome known?").set_value("closed").run()
    find(app.selectbox, "How often will the pipeline be updated?").set_value("1D").run()
    dataset = space_of(app).dataset
    assert (dataset.setup.known_at, dataset.setup.lag, dataset.dates) == ("closed", "1D", ["day"])
    find(app.selectbox, "Time column").set_value(None).run()
    assert (space_of(app).setup.known_at, space_of(app).setup.lag) == (None, None)


def test_a_count_is_offered_its_task_with_the_exposure(app):
    claims = [1] + [0] * 30 + [1] * 9 + [2] * 3
    rows = "".join(f"{'abc'[n % 3]},{min(n, 4) / 4},{y}\n" for n, y in enumerate(claims))
    upload(app, "city,exposure,claims\n" + rows)
    find(app.button, "Predict its rate").click().run()
    assert "predict the count claims per unit of exposure" in text_of(app.main)
    assert "1 row with a target above 0 and no exposure was left out" in text_of(app.main)
    assert find(app.selectbox, "Exposure").value == "exposure"
    find(app.selectbox, "Task").set_value("regression").run()
    assert space_of(app).setup.exposure is None and "Predict its rate" not in text_of(app.main)


def test_a_sample_opens_with_its_preset_and_credit(app):
    find(app.selectbox, "Pick a sample").set_value("portal_rodents").run()
    assert find(app.selectbox, "Target").value == "species_name"
    assert find(app.selectbox, "Task").value == "multiclass"
    assert "plot_id" in space_of(app).plan
    assert "Portal Project" in text_of(app.main)


def test_the_event_can_be_set_and_a_bad_task_springs_back(app):
    find(app.selectbox, "Event").set_value("good").run()
    assert "credit = good (70.0% of rows)" in text_of(app.main)
    find(app.selectbox, "Task").set_value("regression").run()
    assert "needs finite numbers" in text_of(app.main)
    assert (find(app.selectbox, "Task").value, find(app.selectbox, "Event").value) == (
        "binary",
        "good",
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        ("x,y\na,1\na,1\n", "only one class"),
        ("x,y\n0.5,1\n1.5,0\n2.5,1\n", "no categorical columns"),
        ("x\na\nb\n", "single column"),
    ],
)
def test_a_bad_upload_is_explained_and_the_work_stays(app, content, words):
    space_of(app).apply(SetPlan({"purpose": "count"}))
    dataset, plan = space_of(app).dataset, space_of(app).plan
    upload(app, content)
    assert words in text_of(app.main)
    assert (space_of(app).dataset, space_of(app).plan) == (dataset, plan)
    assert not find(app.button, "Dismiss").click().run().error


def test_a_table_of_numbers_can_be_opened_anyway_and_given_roles(app):
    upload(app, "x,z,y\n10,7,1\n20,8,0\n30,9,1\n")
    find(app.button, "Open it anyway").click().run()
    assert "no categorical columns" in text_of(app.main)
    find(app.multiselect, "Columns to change").set_value(["x", "z"]).run()
    find(app.button, "Set the role").click().run()
    assert space_of(app).plan.columns == ("x", "z")


def test_the_overrides_rescue_a_file_that_could_not_be_read(app):
    upload(app, "a b y\np q 1\nr s 0\np s 1\n".replace(" ", ";"))
    find(app.selectbox, "Separator").set_value("Pipe").run()
    assert "single column" in text_of(app.main)
    find(app.selectbox, "Separator").set_value("Semicolon").run()
    assert not app.error
    assert space_of(app).dataset.categorical == ["a", "b"]


def test_reading_the_same_file_another_way_keeps_the_choices(app):
    upload(app, "day;city;y\n01/02/2024;a;1\n03/04/2024;b;0\n")
    find(app.selectbox, "Date order").set_value("Month first").run()
    space_of(app).apply(SetPlan({"city": "count"}))
    for order, month in (("Day first", 2), ("Month first", 1)):
        find(app.selectbox, "Date order").set_value(order).run()
        assert space_of(app).dataset.frame["day"][0].month == month
    assert space_of(app).plan["city"][0].name == "count"


def test_codes_lookalikes_and_the_date_are_one_click_away(app):
    upload(app, LOANS)
    for button in ("branch", "Merge them", "Use it as the time column"):
        find(app.button, button).click().run()
    space = space_of(app)
    assert space.dataset.categorical == ["city", "branch"]
    assert "differ only in case" not in text_of(app.main)
    assert (space.plan.cleaning("city"), space.setup.time) == ({"normalize": True}, "day")
    find(app.selectbox, "Time column").set_value(None).run()
    assert space.setup.time is None


def test_a_test_file_takes_the_training_types_and_a_mismatch_is_explained(app):
    upload(app, "code,city,y\n007,a,1\n7,b,0\n")
    upload(app, "CODE,city\n7,a\n", "Upload a test table")
    assert space_of(app).dataset.test["code"].tolist() == ["7"]
    upload(app, "code,town\n8,a\n", "Upload a test table")
    assert "lacks 'city'" in text_of(app.main)
    assert space_of(app).dataset.test["code"].tolist() == ["7"]


def test_a_rerun_reads_and_describes_nothing(app, monkeypatch):
    upload(app, LOANS)
    dataset = space_of(app).dataset
    for owner, name in ((tables, "read_table"), (pd, "factorize"), (pd.Series, "drop_duplicates")):
        monkeypatch.setattr(owner, name, pytest.fail)
    find(app.multiselect, "Columns to change").set_value(["city"]).run()
    assert space_of(app).dataset is dataset


def test_a_one_class_target_is_not_replaced_unless_the_visitor_insists(app):
    upload(app, "city,amount,late\na,1.5,no\nb,2.5,no\na,4,no\n")
    assert "'late' cannot be the target" in text_of(app.main)
    assert space_of(app).name == "German credit"
    find(app.button, "Open it anyway").click().run()
    assert space_of(app).setup.target == "amount"


def test_a_sheet_can_be_picked_even_after_a_bad_one(app):
    book = io.BytesIO()
    with pd.ExcelWriter(book, engine="xlsxwriter") as writer:
        for sheet, repeats in {"2023": 9, "2024": 2, "blank": 0}.items():
            frame = pd.DataFrame({"city": ["a", "b"] * repeats, "y": [0, 1] * repeats})
            frame.to_excel(writer, sheet_name=sheet, index=False)
    upload(app, book.getvalue(), name="book.xlsx")
    find(app.selectbox, "Sheet").set_value("blank").run()
    assert (len(app.error), len(space_of(app).dataset.frame)) == (1, 18)
    find(app.selectbox, "Sheet").set_value("2024").run()
    assert (len(app.error), len(space_of(app).dataset.frame)) == (0, 4)


def test_the_test_table_is_read_again_with_the_training_file(app):
    upload(app, "city;rate;y\na;1,5;1\nb;2,5;0\n")
    upload(app, "city;rate\na;3,5\n", "Upload a test table")
    assert space_of(app).dataset.test["rate"].tolist() == [3.5]
    named(app.selectbox, "train-decimal").set_value("Point: 1.5").run()
    assert space_of(app).dataset.test["rate"].tolist() == ["3,5"]


def test_a_large_file_waits_its_turn_in_the_pool(app, monkeypatch):
    threads, read = [], tables.read_table

    def read_table(*args, **options):
        threads.append(threading.current_thread().name)
        return read(*args, **options)

    monkeypatch.setattr(tables, "read_table", read_table)
    monkeypatch.setattr(uploads, "SMALL_FILE_BYTES", len(LOANS))
    upload(upload(app, LOANS), LOANS + "\n")
    assert threads == ["encexplorer-job", "encexplorer-pool"]


def test_the_app_applies_the_size_limit_itself(app, monkeypatch):
    monkeypatch.setenv("ENCEXPLORER_MAX_FILE_MB", "1")
    upload(app, LOANS * 2_000)
    assert "over the limit of 1 MB" in text_of(app.main)
    assert space_of(app).name == "German credit"


def test_units_and_spreadsheet_dates_are_one_click_from_numbers_and_dates(app):
    rows = "".join(
        f"{80 + row}㎡,{45300 + row},{'ab'[row % 2]},{row % 3 % 2}\n" for row in range(25)
    )
    upload(app, "area,order_date,city,y\n" + rows)
    for column in ("area", "order_date"):
        named(app.button, f"convert-{column}").click().run()
    first = space_of(app).dataset.frame.iloc[0]
    assert (first["area"], first["order_date"]) == (80, pd.Timestamp("2024-01-09"))
    assert not [button for button in app.button if str(button.key).startswith("convert-")]


@pytest.mark.parametrize(
    ("yes", "no"), [("はい", "いいえ"), ("是", "否"), ("oui", "non"), ("ja", "nein")]
)
def test_the_word_for_yes_is_preselected_as_the_event(app, yes, no):
    upload(app, "answer,city,y\n" + f"{yes},a,{yes}\n{yes},b,{yes}\n{no},a,{no}\n" * 10)
    assert find(app.selectbox, "Event").value == yes
    find(app.selectbox, "Target").set_value("answer").run()
    assert find(app.selectbox, "Event").value == yes


def test_a_column_of_counts_is_offered_as_the_weight(app):
    upload(app, "city,n,y\n" + "".join(f"c{row // 2},{10 + row},{row % 2}\n" for row in range(10)))
    find(app.button, "Use it as the weight").click().run()
    assert space_of(app).dataset.observations.weights.sum() == 145  # 10 + 11 + … + 19
    assert "Use it as the weight" not in [button.label for button in app.button]


def test_an_ignored_column_stays_ignored_and_the_last_target_can_join_it(app):
    find(app.multiselect, "Columns to change").set_value(["purpose"]).run()
    find(app.selectbox, "New role").set_value("ignored").run()
    find(app.button, "Set the role").click().run()
    find(app.selectbox, "Target").set_value("housing").run()
    find(app.button, "Ignore it").click().run()
    assert not {"purpose", "credit"} & set(space_of(app).dataset.X)


def test_the_training_file_as_the_test_file_gets_a_warning(app):
    upload(upload(app, LOANS), LOANS, "Upload a test table")
    assert "same rows as the training table" in text_of(app.main)
    assert "repeats training rows" in text_of(app.sidebar)


def test_undo_and_redo_are_in_the_sidebar(app):
    find(app.selectbox, "Pick a sample").set_value("portal_rodents").run()
    assert "German credit has" in text_of(app.sidebar.button("undo").click().run().main)
    assert "Desert rodents has" in text_of(app.sidebar.button("redo").click().run().main)


def test_a_link_opens_its_sample_and_a_broken_one_is_explained():
    assert space_of(open_page("data", query={"sample": "portal_rodents"})).name == "Desert rodents"
    app = open_page("data", query={"view": "cut-short"})
    assert "link cannot be followed" in text_of(app.main)
    assert "German credit has" in text_of(app.main)


def test_a_target_with_a_stray_label_is_chosen_with_a_caution(app):
    upload(app, "answer,city,y\n" + "yes,a,1\nno,b,0\n" * 100 + "yse,a,1\n")
    find(app.selectbox, "Target").set_value("answer").run()
    assert "'yse', first on line 202" in text_of(app)


def test_an_upload_says_what_became_of_the_earlier_choices(app):
    upload(app, "city,shop,kind,y\na,x,p,1\nb,z,q,0\na,x,q,0\n")
    space_of(app).apply(SetPlan({"city": "count", "kind": "count"}))
    upload(app, "city,shop,y\nc,x,1\nb,z,0\nc,x,0\n")
    assert "Your choices carry over" in text_of(app) and "It lacks 'kind'" in text_of(app)
    assert space_of(app).plan["city"][0].name == "count"
    upload(app, "town,label\na,1\nb,0\na,0\n")
    assert "starts a new project. Undo goes back" in text_of(app)


def test_a_refusal_outlasts_a_redraw_but_not_the_next_edit(app):
    find(app.selectbox, "Task").set_value("regression").run()
    assert "Nothing was changed" in text_of(app.run())  # as when a job ends
    assert "Nothing was changed" not in text_of(find(app.selectbox, "Event").select("good").run())
