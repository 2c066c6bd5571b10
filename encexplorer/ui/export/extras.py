"""What an export offers beside the pipeline: documents, the encoded rows, and the plan as code."""

import streamlit as st

from encexplorer.export.bundle import Bundle
from encexplorer.export.commands import reproduce_commands
from encexplorer.export.format import RunnableFormat
from encexplorer.export.formats import all_formats
from encexplorer.export.plan_code import plan_as_python
from encexplorer.export.tables import table_file
from encexplorer.ui.export.database import choose_kept
from encexplorer.ui.export.downloads import download_format, show_snippets
from encexplorer.ui.widgets import boundary, download, page_link
from encexplorer.workspace import Workspace


def show_documents(bundle: Bundle) -> None:
    for format in all_formats():
        if not isinstance(format, RunnableFormat):
            action, about = st.columns([1, 3], vertical_alignment="center")
            with action:
                download_format(format, bundle, width="stretch")
            about.caption(" ".join(filter(None, [format.about(bundle), format.leaves_out(bundle)])))
    if "diagnosis" not in bundle.results:
        page_link("diagnose", "They have no findings yet: open Diagnose to add them")
    if not {"comparison", "recommendation"} & bundle.results.keys():
        page_link("compare", "They have no comparison yet: run one on Compare to add it")


def show_plan_code(bundle: Bundle) -> None:
    assert bundle.training is not None
    st.markdown(
        "The plan as code to paste into a notebook. Beside the training file, it fits this same "
        "pipeline, and gives the encoded training table."
    )
    st.code(plan_as_python(bundle.training, bundle.file))


def show_data(space: Workspace, bundle: Bundle) -> None:
    training, keep = bundle.training, bundle.sql.keep
    assert training is not None
    st.markdown("The rows as a model should see them, with the target.")
    if any(feature.encoding.scheme for feature in bundle.pipeline.features):
        st.markdown(
            "**Train on this table. Running the pipeline on the training rows will not give it.** "
            "Here each row is encoded under its scheme, from other rows, so two rows of one level "
            "may differ. The pipeline's values come from all training rows: on those same rows, "
            "each would hold a trace of its own target. Test rows are encoded as new rows."
        )
    if bundle.pipeline.histories:
        st.markdown(
            "Each training row has the history of its own time. The pipeline itself refuses these "
            "rows, which are older than its history. Test rows see that history with no update."
        )
    if training.is_sample:
        st.markdown(
            f"The app holds only a sample of the {training.pipeline.rows:,} rows. To write them "
            "all, download the JSON and run this, with the table's place for `FOLDER`."
        )
        show_snippets(reproduce_commands(bundle))
        return
    training.require_tables_fit()
    choose_kept(space, bundle, is_query=False)
    tables = {"Training": ("train", training.training_table)}
    if training.dataset.test is not None:
        with boundary():  # A download is written after the click, too late for a refusal.
            training.require_later_test()
            tables["Test"] = ("test", training.test_table)
    with st.container(horizontal=True):
        for title, (stem, table) in tables.items():
            for name, kind in {"CSV": "csv", "Parquet": "parquet"}.items():
                download(
                    f"{title} rows as {name}",
                    f"encoded_{stem}.{kind}",
                    lambda table=table, kind=kind: table_file(table(keep), kind),  # type: ignore[misc]
                )
    st.caption(
        "In a CSV, text that a spreadsheet would run as a formula gets an apostrophe in front. "
        "Parquet keeps every cell as it is."
    )
    st.code('import pandas as pd\n\ntrain = pd.read_parquet("encoded_train.parquet")')
