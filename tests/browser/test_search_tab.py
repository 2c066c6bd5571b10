from tests.browser.chart_text import chart_faults
from tests.comparison.test_search_whole_table import trips


def test_the_search_tells_what_it_gained_and_its_plan_reaches_the_export(visitor, tmp_path):
    X, y = trips()
    X.assign(cancelled=y * 1)[:400].to_csv(tmp_path / "trips.csv", index=False)
    visitor.open().upload(tmp_path / "trips.csv").go("Compare")
    visitor.page.get_by_role("tab", name="Search for a plan").click()
    visitor.click("Find the best plan").wait_for_jobs()
    steps = visitor.main.locator(".ytick").all_text_contents()
    assert any(step.startswith("Add the days from") for step in steps)
    assert not chart_faults(visitor)
    assert "This is now your plan" in visitor.click("Use this plan").text()
    visitor.go("Export").wait_for_jobs().click("Command line")
    assert "pickup_minus_booking" in visitor.download("Download JSON", tmp_path).read_text()
