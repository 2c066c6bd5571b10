"""How to use each export, and how to make it again. The page and the zip show the same text."""

import shlex
from pathlib import PurePath

from encexplorer.export.contents import Contents

APPLY_COMMAND = "encexplorer apply pipeline.json new_rows.csv --out encoded.parquet"

_USES_OF_MODEL = {
    "binary": "chance = encoder.predict_proba(rows)[:, 1]  # of the event, encoder.positive_",
    "multiclass": "chances = encoder.predict_proba(rows)  # a column for each of encoder.classes_",
    "regression": "predicted = encoder.predict(rows)",
}


def snippets(contents: Contents) -> dict[str, str]:
    """Python that uses each format, by its file's suffix."""
    with_product, with_pandas = _reading(contents)
    use = [*with_product, "encoded = encoder.transform(rows)"]
    if contents.encoder._model is not None:
        use.append(_USES_OF_MODEL[str(contents.fitted.task)])
    unpickle = 'with open("pipeline.pkl", "rb") as file:\n    encoder = pickle.load(file)'
    lines = {
        ".pkl": ["import pickle", "import encexplorer", "", unpickle, "", *use],
        ".json": [
            "import encexplorer",
            "",
            'encoder = encexplorer.load("pipeline.json")',
            "",
            *use,
        ],
        ".py": [
            *("import pandas as pd", "from pipeline import transform", ""),
            *(*with_pandas, "encoded = transform(rows)"),
        ],
    }
    return {suffix: "\n".join(code) for suffix, code in lines.items()}


def _reading(contents: Contents) -> tuple[list[str], list[str]]:
    """Lines that read new rows as the training rows were read: with encexplorer, and without."""
    if contents.training is None:
        unknown = ["rows = ...  # a DataFrame, read in the same way as the training rows"]
        return unknown, unknown
    required = set(contents.fitted.required)
    inputs = [one for one in contents.fitted.inputs if one.name in required]
    text = [
        "# Read as text, so that a code such as 007 does not become 7.",
        _assigned("text", [one.name for one in inputs if one.kind == "text"]),
    ]
    dates = [one.name for one in inputs if one.kind == "date"]
    options = "converters=dict.fromkeys(text, lambda cell: cell.strip() or None)"
    options += f", parse_dates={dates!r}" if dates else ""
    return (
        [
            *text,
            'rows = encexplorer.read_table("new_rows.csv", like=dict.fromkeys(text, "text")).frame',
        ],
        [*text, f'rows = pd.read_csv("new_rows.csv", {options})'],
    )


def reproduce_command(contents: Contents) -> str | None:
    """Fits the same pipeline again, when run beside pipeline.json and the training file."""
    if contents.training is None:
        return None
    setup, target = contents.training.dataset.setup, contents.training.dataset.target
    flags = {
        "target": setup.target,
        "plan": "pipeline.json",
        "task": target.task,
        "positive": target.event,
        "group": setup.group,
        "time": setup.time,
        "weight": setup.weight,
        "seed": setup.seed,
        **contents.origin.options,
        "model": contents.encoder._model is not None or None,
        "out": "reproduced.json",
    }
    name = PurePath(contents.origin.file).name
    words = ["encexplorer", "fit", f"./{name}" if name.startswith("-") else name]
    for key, value in flags.items():
        flag = key.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif value is not None:
            text = "tab" if (key, value) == ("separator", "\t") else str(value)
            words += [f"--{flag}={text}"] if text.startswith("-") else [f"--{flag}", text]
    return shlex.join(words)


def _assigned(variable: str, names: list[str]) -> str:
    lines = [f"{variable} = ["]
    for position, name in enumerate(map(repr, names)):
        if position and len(lines[-1]) + len(name) > 84:
            lines.append(" " * (len(variable) + 4))
        lines[-1] += f"{name}, "
    return "\n".join(line.rstrip() for line in lines).removesuffix(",") + "]"
