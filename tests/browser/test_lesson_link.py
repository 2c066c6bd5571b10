from urllib.parse import parse_qsl, urlsplit


def test_a_copied_lesson_link_shows_a_student_what_the_teacher_sees(new_visitor):
    teacher = new_visitor().open("/learn?lesson=woe")
    teacher.click("Next: 8 · Drift")
    assert teacher.main.evaluate("main => main.scrollTop") == 0
    teacher.click("Reverse")
    teacher.main.get_by_role("slider").press("ArrowRight")
    teacher.main.get_by_text("60% of later rows").wait_for()
    teacher.wait_until_idle()
    query = urlsplit(teacher.page.url).query
    assert dict(parse_qsl(query)) == {"lesson": "drift", "risks": "reversed", "new": "60"}

    student = new_visitor(dark=True).open(f"/learn?{query}")
    finding = student.main.get_by_test_id("stAlert").first.inner_text()
    assert "60% of later rows" in finding and "reversed" in finding
    assert finding == teacher.main.get_by_test_id("stAlert").first.inner_text()
    student.main.locator(".js-plotly-plot").nth(1).wait_for()

    student.click("Explain a row")
    student.main.locator(".katex").first.wait_for()
    assert student.main.locator(".katex-error").count() == 0
    assert "It is encoded as 0.770833" in student.text()  # (4 + 5/8) / (5 + 1)
