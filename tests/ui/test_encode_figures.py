"""Every encoder's chart, table and widgets, without the cost of the whole page."""

import hashlib
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from encexplorer import Encoding
from encexplorer.dataset.dataset import Dataset
from encexplorer.pipeline.encoding import fits_task
from encexplorer.pipeline.plan import Plan
from encexplorer.sources import as_source
from encexplorer.ui.encode.figures import picture_of
from encexplorer.ui.encode.lookup import lookup_table
from encexplorer.ui.numbers import decimals_for
from encexplorer.ui.parameters import encoder_names
from encexplorer.workspace.previews import LevelPreview, summarize_levels

LABELS = [">50K", "# of items", "__init__", "<b>", "007", "7", None]
RANDOM = np.random.default_rng(0)
X = pd.DataFrame({"x": LABELS * 8, "z": RANDOM.choice(["p", "q"], 56)})
TARGETS = {
    "binary": RANDOM.integers(2, size=56),
    "multiclass": RANDOM.choice(["<i>", "cat", "dog"], 56),
    "regression": RANDOM.normal(size=56),
}
DATASETS = {task: Dataset.from_arrays(X, y) for task, y in TARGETS.items()}
NAMES = [*encoder_names("binary"), "segment"]


def previewed(source, encoding, dataset):
    return LevelPreview(dataset, as_source(source), encoding, Plan())


def table_of(preview, dataset, source=("x",), **more):
    summary = summarize_levels(dataset, as_source(source), Plan(), {})
    levels = np.arange(len(summary.keys))
    return lookup_table(summary, {"It": preview}, dataset.target, levels, **more).set_index("Level")


@pytest.mark.parametrize("name", NAMES)
def test_every_encoder_shows_awkward_labels_as_typed_on_every_task(name):
    mapping = {"mapping": dict.fromkeys(LABELS, 1)} if name == "segment" else {}
    encoding = Encoding(name, **mapping)
    for task, dataset in DATASETS.items():
        if not fits_task(encoding, task):
            continue
        preview = previewed(("x",), encoding, dataset)
        table = table_of(preview, dataset)
        assert set(table.index) == {*LABELS[:-1], "(missing)", "(new label)"}
        assert table.shape[1] == 3 + preview.width
        assert np.isfinite(table.iloc[:, 3:]).all(axis=None)
        figure = picture_of(preview, preview.width - 1).figure
        drawn = str([figure.data, figure.layout.xaxis])
        assert "<b>" not in drawn and "<i>" not in drawn
        assert "&lt;b&gt;" in drawn or "hashing" in name


def every_editor():
    import streamlit as st

    from encexplorer import Encoding
    from encexplorer.pipeline.encoding import settings_of
    from encexplorer.ui.parameters import edit_parameters

    for name in st.session_state.names:

        def wire(parameter, shown, read, name=name):
            st.session_state[f"{name}-{parameter}"] = shown
            usual = settings_of(Encoding(name)) | {"scheme": Encoding(name).scheme}
            st.session_state.kept.append(
                Encoding(name, **{parameter: read(shown)})
                == Encoding(name, **{parameter: usual[parameter]})
            )
            return {"key": f"{name}-{parameter}"}

        edit_parameters(Encoding(name), wire)


def test_every_encoder_has_widgets_that_leave_its_defaults_alone():
    app = AppTest.from_function(every_editor, default_timeout=60)
    app.session_state.names, app.session_state.kept = NAMES, []
    app.run()
    assert not app.exception and not app.error
    assert len(app.session_state.kept) > len(NAMES) and all(app.session_state.kept)


def test_bubbles_stand_at_the_weighted_share_of_the_chosen_class():
    frame, y = pd.DataFrame({"x": list("aaabb")}), ["cat", "dog", "fox", "dog", "dog"]
    dataset = Dataset.from_arrays(frame, y, sample_weight=[2, 1, 1, 1, 1])
    preview = previewed(("x",), Encoding("m_estimate:in_sample", m=2), dataset)
    figure = picture_of(preview, output=1).figure
    assert figure.layout.xaxis.title.text == "Share of dog in the level"
    assert list(figure.data[-1].x) == pytest.approx([1 / 4, 1])
    assert list(figure.data[-1].y) == pytest.approx([(1 + 1) / 6, (2 + 1) / 4])


def test_the_range_of_training_values_follows_the_scheme():
    frame, y = pd.DataFrame({"x": ["red"] * 6 + ["black"] * 2}), [1, 0, 1, 1, 0, 1, 1, 0]
    preview = previewed(
        ("x",), Encoding("leave_one_out"), Dataset.from_arrays(frame, y, positive=1)
    )
    ranges = np.reshape(picture_of(preview).figure.data[0].y, (2, 3))[:, :2]
    assert ranges == pytest.approx(np.array([[3 / 5, 4 / 5], [0, 1]]))


@pytest.mark.parametrize("buckets", [4, 100])
def test_collisions_are_counted(buckets):
    labels = [f"label {number}" for number in range(30)]
    dataset = Dataset.from_arrays(pd.DataFrame({"x": [*labels, None, None]}), [0, 1] * 16)
    loads = Counter(int(hashlib.md5(x.encode()).hexdigest(), 16) % buckets for x in labels)
    picture = picture_of(previewed(("x",), Encoding("hashing", buckets=buckets), dataset))
    sharing = sum(n for n in loads.values() if n > 1)
    assert picture.remark.startswith(f"{sharing} of 30 levels collide")
    assert f"Empty buckets: {buckets - len(loads)} of" in picture.legend


def test_a_typed_label_is_unseen_unless_it_is_a_spelling_of_a_known_one():
    dataset = DATASETS["binary"]
    preview = previewed(("x",), Encoding("count", normalize=True), dataset)
    assert list(table_of(preview, dataset, new_label="new").loc["new", ["Note", "It"]]) == [
        "unseen",
        0,
    ]
    known = table_of(preview, dataset, new_label="<B>").loc["<B>"]
    assert list(known[["Note", "It"]]) == ["counted as <b>", 8]


@pytest.mark.parametrize("name", ["woe", "ordinal", "hashing", "one_hot", "helmert"])
def test_a_pooled_cross_is_drawn(name):
    dataset, source = DATASETS["binary"], ("x", "z")
    preview = previewed(source, Encoding(name, min_count=4), dataset)
    table = table_of(preview, dataset, source)
    rare = table[(table["Rows"] > 0) & (table["Rows"] < 4)]
    assert set(rare["Note"]) == {"counted as (rare)"}
    assert len(rare.iloc[:, 3:].drop_duplicates()) == 1
    assert picture_of(preview).figure.data


@pytest.mark.parametrize(
    ("values", "decimals"),
    [
        ([0, 3, 120], 0),
        ([0.25, 0.5], 3),
        ([0, 0.00002], 7),
        ([1e5 + 0.5], 1),
        ([100.99999999999999], 0),
    ],
)
def test_small_values_are_not_rounded_to_nothing(values, decimals):
    assert decimals_for(np.array(values, dtype=float)) == decimals
