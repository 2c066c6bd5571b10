"""Python that fits the same pipeline again, beside the training file."""

from pathlib import PurePath
from typing import Any

from encexplorer.core.levels import kind_of
from encexplorer.dataset.training import Training
from encexplorer.estimators.table_encoder import TableEncoder
from encexplorer.export.bundle import TrainingFile
from encexplorer.export.snippets import keywords, pairs, wrapped
from encexplorer.pipeline.encoding import Encoding, spelling_of


def plan_as_python(training: Training, file: TrainingFile) -> str:
    fitted = training.pipeline
    plan = {key: _spelled(choice) for key, choice in TableEncoder.of(fitted).plan_.items()}
    kinds = {type(node).__name__ for step in fitted.plan for node in step.walk()}
    kinds -= {"Column", "Cross"}
    if any(encoding.parameters for _, encoding in fitted.plan.pairs):
        kinds.add("Encoding")
    settings: dict[str, Any] = {"task": fitted.setup.task, "positive": fitted.event}
    settings["lag"] = fitted.setup.lag
    settings = {k: v for k, v in settings.items() if v is not None} | {"random_state": fitted.seed}
    return "\n".join(
        [
            "import encexplorer",
            f"from encexplorer import {', '.join(sorted({*kinds, 'TableEncoder'}))}",
            "",
            *("plan = {", *(f"    {key!r}: {choice!r}," for key, choice in plan.items()), "}"),
            f"encoder = TableEncoder({', '.join(['plan', *keywords(settings)])})",
            "",
            *_fitting(training, file),
        ]
    )


def _fitting(training: Training, file: TrainingFile) -> list[str]:
    dataset, setup = training.dataset, training.dataset.setup
    if training.is_sample:
        arguments = ["rows", repr(setup.target), *keywords(setup.row_arguments(str))]
        return [
            "rows = ...  # a DuckDB relation, a Polars LazyFrame or a Spark DataFrame",
            f"train = encoder.fit_transform({', '.join(arguments)})",
        ]
    named = setup.row_arguments(lambda name: f"rows[{name!r}]")
    named |= {"known_at": repr(setup.delay)} if setup.delay else {}
    arguments = ["X", f"rows[{setup.target!r}]", *(f"{k}={code}" for k, code in named.items())]
    read = [*training.pipeline.required, *setup.columns.values()]
    kinds = {name: kind_of(dataset.frame[name]) for name in read}
    given = {key: value for key, value in file.options.items() if value is not None}
    reading = [repr(PurePath(file.name).name), "like=kinds", *keywords(given)]
    lines = [
        "# Columns are read as in the app, so 007 does not become 7.",
        wrapped("kinds = {", pairs(kinds), "}"),
        wrapped("rows = encexplorer.read_table(", reading, ").frame"),
    ]
    if dataset.tidied:
        classes = dict(zip(dataset.frame[setup.target], dataset.y, strict=True))
        lines.append("# The class of each label. Any other label is a missing target.")
        lines.append(wrapped("classes = {", pairs(classes), "}"))
        lines.append(f"rows[{setup.target!r}] = rows[{setup.target!r}].map(classes)")
    lines.append(f"rows = rows.dropna(subset=[{setup.target!r}])")
    if setup.exposure:
        lines.append(f"rows = rows[rows[{setup.exposure!r}] > 0]")
    if setup.expand:
        lines.append(f"rows = rows.loc[rows.index.repeat(rows[{setup.weight!r}])]")
    return [
        *lines,
        wrapped("X = rows[[", map(repr, training.pipeline.input_names), "]]"),
        f"train = encoder.fit_transform({', '.join(arguments)})",
    ]


def _spelled(choice: Any) -> Any:
    if isinstance(choice, list):
        return list(map(_spelled, choice))
    return spelling_of(choice) if isinstance(choice, Encoding) and not choice.parameters else choice
