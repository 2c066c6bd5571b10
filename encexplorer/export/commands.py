"""Commands that apply a pipeline and that fit it again, quoted for whichever shell runs them."""

import re
import shlex
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from encexplorer.export.bundle import Bundle
from encexplorer.export.format import Snippet
from encexplorer.export.read_calls import layout_options, new_file_name

_BARE = re.compile(r"[\w./=:+-]+")
_SAME_IN_DOUBLE_QUOTES = re.compile(r'[^"$`\\!%\n“”„]*')  # in sh, cmd.exe and PowerShell


def apply_commands(bundle: Bundle, saved: str) -> list[Snippet]:
    """`saved` is the name of the pipeline's file."""
    out = "scores.parquet" if bundle.pipeline.predictor else "encoded.parquet"
    predict = {"predict": True} if bundle.pipeline.model else {}
    flags = _words(layout_options(bundle.file) | predict | {"out": out})
    return by_shell(["encexplorer", "apply", saved, new_file_name(bundle.file), *flags])


def reproduce_commands(bundle: Bundle) -> list[Snippet]:
    """To fit the same pipeline again, beside pipeline.json and the training file."""
    if bundle.training is None:
        return []
    setup, target = bundle.training.dataset.setup, bundle.training.dataset.target
    flags = {
        "target": setup.target,
        "plan": "pipeline.json",
        "task": target.full_task,
        "positive": target.event,
        "group": setup.group,
        "time": setup.time,
        "weight": setup.weight,
        "known_at": setup.known_at,
        "lag": setup.lag,
        "exposure": setup.exposure,
        "expand": setup.expand or None,
        "seed": setup.seed,
        **bundle.file.options,
        "model": bundle.pipeline.model is not None or None,
        "out": "reproduced.json",
    }
    if bundle.training.is_sample:
        flags |= {"engine": "duckdb", "encoded": "encoded_train.parquet"}
        return by_shell(["encexplorer", "fit", "FOLDER", *_words(flags)])
    name = PurePath(bundle.file.name).name or "table.csv"
    file = f"./{name}" if name.startswith("-") else name
    return by_shell(["encexplorer", "fit", file, *_words(flags)])


def by_shell(words: list[str]) -> list[Snippet]:
    """One line where all shells read it alike, and otherwise one for each."""
    for_cmd = " ".join(map(_for_cmd, words))
    if all(map(_SAME_IN_DOUBLE_QUOTES.fullmatch, words)):
        return [Snippet(for_cmd, "bash")]
    return [
        Snippet(shlex.join(words), "bash", "Linux and macOS:"),
        Snippet(for_cmd, "bash", "Windows (cmd.exe):"),
    ]


def _for_cmd(word: str) -> str:
    """`subprocess.list2cmdline` quotes for the program alone, and leaves > & | and % to cmd.exe."""
    if _BARE.fullmatch(word):
        return word
    # A backslash escapes only before a quote. A percent sign is expanded even inside quotes.
    word = re.sub(r'(\\+)(?=["%]|\Z)', r"\1\1", word)
    pieces = [piece and '"' + piece.replace('"', '""') + '"' for piece in word.split("%")]
    return "^%".join(pieces) or '""'


def _words(flags: Mapping[str, Any]) -> list[str]:
    words = []
    for key, value in flags.items():
        flag = key.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif value is not None:
            text = "tab" if (key, value) == ("separator", "\t") else str(value)
            words += [f"--{flag}={text}"] if text.startswith("-") else [f"--{flag}", text]
    return words
