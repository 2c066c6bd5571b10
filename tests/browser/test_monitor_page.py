import pandas as pd

from encexplorer import TableEncoder, load, save
from tests.browser.chart_text import chart_faults
from tests.monitoring.test_check import loans
from tests.monitoring.test_updates import PLAN, fitted, sales


def test_a_later_file_is_checked_and_the_pipeline_refreshed(visitor, tmp_path):
    old = TableEncoder({"city": "target", "shop": "drop", "owner": "one_hot"}).fit(*loans(2_000, 0))
    for name in ("pipeline.json", "pipeline.pkl"):
        save(old, tmp_path / name)
    later, y = loans(1_500, 1)
    later = later.replace("Pune", "**Poona**")
    later.assign(late=y).to_csv(tmp_path / "later.csv", index=False)

    visitor.open("/monitor").upload(tmp_path / "pipeline.pkl", "Saved pipeline")
    assert "a pickle can run code" in visitor.text() and "In use" not in visitor.text()
    visitor.upload(tmp_path / "pipeline.json", "Saved pipeline")
    visitor.upload(tmp_path / "later.csv", "New rows")
    visitor.main.get_by_text("Failed. The 1,500 new rows differ").wait_for()
    assert "'Pune' has vanished and '**Poona**' is new" in visitor.wait_until_idle().text()
    assert "Held-out PSI" in visitor.text() and "Textbook" not in visitor.text()
    assert "Failed" in visitor.download("Download the report", tmp_path).read_text()

    visitor.click("Refresh on the new rows").wait_for_jobs()
    new = load(visitor.download("Download the refreshed pipeline", tmp_path))
    assert list(new.get_feature_names_out()) == list(old.get_feature_names_out())
    fresh, rows = TableEncoder({"city": "target"}).fit(later, y), later[:40]
    assert new.transform(rows)["city"].equals(fresh.transform(rows)["city"])
    assert "Levels added: 1." in visitor.text()
    assert not chart_faults(visitor.click("What changed"))
    assert "Textbook PSI" in visitor.click("All measures").text()


def test_a_history_is_updated(visitor, tmp_path):
    old, (later, y) = fitted(PLAN), sales(101, 40, first_shop=2)
    save(old, tmp_path / "pipeline.json")
    later.assign(fraud=pd.Series(y[:900])).to_csv(tmp_path / "later.csv", index=False)

    visitor.open("/monitor").upload(tmp_path / "pipeline.json", "Saved pipeline")
    visitor.upload(tmp_path / "later.csv", "New rows")
    visitor.main.get_by_text("The history is older than its lag of 1D").wait_for()
    visitor.click("Update with the new rows").wait_for_jobs()
    assert "Added 1,000 rows and 900 outcomes" in visitor.text()
    new, rows = load(visitor.download("Download the updated pipeline", tmp_path)), sales(142, 9)[0]
    old.update(later, pd.Series(y[:900]).reindex(later.index))
    pd.testing.assert_frame_equal(new.transform(rows), old.transform(rows))
