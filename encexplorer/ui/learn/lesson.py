"""One lesson: question, controls, finding, pictures, takeaway and table."""

import streamlit as st

from encexplorer.lessons.lesson import Lesson
from encexplorer.ui.charts import show_chart
from encexplorer.ui.learn.figures import figures_of
from encexplorer.ui.learn.link import ask
from encexplorer.ui.text import escape
from encexplorer.ui.widgets import show_table, verdict


def show_lesson(lesson: Lesson) -> None:
    st.subheader(lesson.question, anchor=False)
    st.caption(escape(lesson.setting))
    settings = {}
    for column, control in zip(st.columns(2, gap="large"), lesson.controls, strict=False):
        with column:
            settings[control.name] = ask(lesson.name, control)
    with st.spinner("Running the experiment…"):
        result = lesson.run(**settings)
    verdict(result.finding)
    figures = figures_of(lesson, result, settings)
    for at, (column, figure) in enumerate(zip(st.columns(2, gap="large"), figures, strict=False)):
        with column:
            show_chart(figure, key=f"{lesson.name}-{at}", alt=figure.layout.title.text)
    st.success(f"**Takeaway.** {escape(lesson.takeaway)}", icon=":material/lightbulb:")
    for at, figure in enumerate(figures[2:], 2):
        show_chart(figure, key=f"{lesson.name}-{at}", alt=figure.layout.title.text)
    show_table(
        result.table,
        f"lesson {lesson.name}",
        column_config={name: st.column_config.Column(help=h) for name, h in lesson.terms.items()},
        height="content",
    )
