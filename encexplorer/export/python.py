"""The Python export: one file that needs only NumPy and pandas.

Its functions are cut from the product's own source. Users' text enters only through ``repr``.
"""

import ast
import inspect
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

from encexplorer.core import (
    date_text,
    embedding,
    names,
    number_text,
    spelling,
    text,
    text_functions,
)
from encexplorer.export import standalone
from encexplorer.export.snippets import wrapped
from encexplorer.pipeline import one_row as serving
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.steps import serving_steps
from encexplorer.predictors import evaluation
from encexplorer.sources import one_row
from encexplorer.version import __version__

_CALLS = ("level", "at", "number", "passed", "input", "function")

_HEADER = '''"""A fitted encoding, written by encexplorer {version}.

    from pipeline import transform, transform_one
    encoded = transform(frame)
    one_row = transform_one({{"city": "Oslo", "age": 41}})

It needs only {libraries}.
It is for new rows: the training rows would get values that hold their own targets. The fitted
numbers are in STEPS, at the end.
"""'''

TRANSFORM = '''def transform(frame: pd.DataFrame) -> pd.DataFrame:
    """Encode a table. Columns are matched by name, and those not in STEPS are left out."""
    return encode_table(frame, STEPS, COLUMNS)


def transform_one(row: dict) -> dict:
    """Encode one row, given as a dict from each column's name to its cell."""
    return encode_named_row(row, _PREPARED, COLUMNS)'''

_LEGEND = """# The outputs, in order. A step without "level" or "number" passes its column through,
# read by "passed" if it holds numbers, and by "input" for a model.
# Those are calls: a column's name, or a function with its arguments' calls and its settings.
# A level's values are a list, or {position: value} for those that are not 0. None is missing.
# Any other level gets "function" of its text where there is one, and otherwise "unseen"."""


_HISTORY_LEGEND = """
# In a step with "history", "at" reads the row's time, and a level gives its place in "tracks".
# Times are microseconds since 1970 in UTC. A row older than "until" is refused."""


def to_python(
    fitted: FittedPipeline, header: str = _HEADER, functions: str = TRANSFORM, last: str = ""
) -> bytes:
    """`header` is the file's docstring, and `functions` the source of those that it offers.

    `last` is source for the very end. The file carries whatever those two name.
    """
    steps = serving_steps(fitted.schema, fitted.blocks, fitted.features)
    for step, block in zip(steps, fitted.blocks, strict=True):
        if fitted.model and block.kind == "passed":
            step["input"] = fitted.schema.number(block.step.name).call()
    wanted = [function.__name__ for step in steps for function in _functions(step)]
    wanted += ["nan"] * bool(fitted.histories)
    imports, definitions = _source_of([*_names_in(functions + last), "prepare_rows", *wanted])
    lines = [line for step in steps for line in _step(step)]
    legend = _LEGEND + _HISTORY_LEGEND * bool(fitted.histories)
    data = "\n".join([legend, "STEPS = [", *(f"    {line}" for line in lines), "]"])
    head = f"{header.format(version=__version__, libraries=libraries_of(fitted))}\n\n{imports}"
    columns = wrapped("COLUMNS = [", map(repr, fitted.known_names), "]")
    ending = (
        f"# Those of the training table.\n{columns}\n\n{data}\n_PREPARED = prepare_rows(STEPS)\n"
    )
    return "\n\n\n".join([head, functions, *definitions, ending + last]).encode()


def libraries_of(fitted: FittedPipeline) -> str:
    """What the file imports, in words."""
    functions = (feature.codebook.function for feature in fitted.features)
    if any(function and function.needs_model for function in functions):
        return "NumPy, pandas, onnxruntime, tokenizers and huggingface_hub"
    return "NumPy and pandas"


def _functions(value: Any) -> Iterator[Any]:
    """Those that a step, or one of its calls, names."""
    if isinstance(value, dict):
        for key in _CALLS:
            yield from _functions(value.get(key))
    elif isinstance(value, tuple):
        yield value[0]
        for argument in value[1]:
            yield from _functions(argument)
    elif callable(value):
        yield value


def _step(step: dict[str, Any]) -> Iterator[str]:
    yield "{"
    for name, value in step.items():
        if name in _CALLS:
            yield f"    {name!r}: {_call(value)},"
        elif name == "history":
            yield "    'history': {"
            yield from (f"    {line}" for entry in value.items() for line in _entry(*entry))
            yield "    },"
        else:
            yield from _entry(name, value)
    yield "},"


def _call(call: Any) -> str:
    if isinstance(call, tuple):
        return f"({call[0].__name__}, [{', '.join(map(_call, call[1]))}], {call[2]!r})"
    return call.__name__ if callable(call) else repr(call)


def _entry(name: str, value: Any) -> Iterator[str]:
    """On one line if it fits, and otherwise an item to a line."""
    if len(line := f"    {name!r}: {value!r},") <= 96 or isinstance(value, str):
        yield line
        return
    is_dict = isinstance(value, dict)
    yield f"    {name!r}: {'{' if is_dict else '['}"
    for item in value:
        yield f"        {item!r}: {value[item]!r}," if is_dict else f"        {item!r},"
    yield f"    {'}' if is_dict else ']'},"


def _names_in(source: str) -> list[str]:
    return sorted({node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)})


def _source_of(wanted: list[str]) -> tuple[str, list[str]]:
    """The import lines and the definitions that these functions need, and no others."""
    imports, definitions = _carried()
    needed = list(dict.fromkeys(wanted))
    for name in needed:  # grows as it goes
        if name in definitions:
            needed += [one for one in _names_in(definitions[name]) if one not in needed]
    lines = sorted({imports[name] for name in needed if name in imports})
    standard = [line for line in lines if line.split()[1].split(".")[0] in sys.stdlib_module_names]
    standard.sort(key=lambda line: line.startswith("from"))
    others = [line for line in lines if line not in standard]
    ordered = [source for name, source in definitions.items() if name in needed]
    return "\n".join([*standard, "", *others]), ordered


@cache
def _carried() -> tuple[dict[str, str], dict[str, str]]:
    """For each top-level name of the carried modules, the source that imports or defines it."""
    imports = {"nan": "from math import nan"}  # which is how repr writes a missing value
    definitions: dict[str, str] = {}
    reading = (text, names, spelling, number_text, date_text)  # each after those that it imports
    for module in (*reading, embedding, text_functions, one_row, serving, evaluation, standalone):
        source = inspect.getsource(module)
        for node in ast.parse(source).body:
            match node:
                case ast.Import(aliases):
                    imports |= {n.asname or n.name: f"import {ast.unparse(n)}" for n in aliases}
                case ast.ImportFrom(str(home), aliases) if not home.startswith("encexplorer"):
                    imports |= {n.name: f"from {home} import {n.name}" for n in aliases}
                case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Assign([ast.Name(name)]):
                    start = min(one.lineno for one in [node, *getattr(node, "decorator_list", ())])
                    definitions[name] = "\n".join(source.split("\n")[start - 1 : node.end_lineno])
    return imports, definitions
