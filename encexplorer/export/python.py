"""The Python export: one file that needs only NumPy and pandas.

Its functions are cut from the product's own source. Users' text enters only through ``repr``.
"""

import ast
import inspect
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

from scipy import sparse

from encexplorer import __version__
from encexplorer.core import text, text_functions
from encexplorer.core.arrays import Matrix
from encexplorer.export import standalone
from encexplorer.pipeline.fitted import Block, FittedPlan

_HEADER = '''"""A fitted encoding of categorical columns, written by encexplorer {version}.

    from pipeline import transform
    encoded = transform(frame)

It needs only NumPy and pandas. It is for new rows: the training rows would get values that hold
their own targets. The fitted numbers are in STEPS, at the end.
"""'''

_TRANSFORM = '''def transform(frame: pd.DataFrame) -> pd.DataFrame:
    """Encode a table. Columns are matched by name, and those not in STEPS are left out."""
    return encode_table(frame, STEPS)'''

_LEGEND = """# The outputs, in order. A step without "levels" passes its column through.
# A level's values are a list, or {position: value} for those that are not 0. None is missing.
# Any other level gets "function" of its text where there is one, and otherwise "unseen"."""


def to_python(fitted: FittedPlan) -> bytes:
    functions = [f.codebook.function for f in fitted.features if f.codebook.function]
    wanted = [text_functions.TEXT_FUNCTIONS[function.name].__name__ for function in functions]
    imports, definitions = _source_of(["encode_table", *wanted])
    steps = [line for block in fitted.blocks for line in _step(fitted, block)]
    data = "\n".join([_LEGEND, "STEPS = [", *(f"    {line}" for line in steps), "]\n"])
    head = f"{_HEADER.format(version=__version__)}\n\n{imports}"
    return "\n\n\n".join([head, _TRANSFORM, *definitions, data]).encode()


def _step(fitted: FittedPlan, block: Block) -> Iterator[str]:
    names = list(map(str, block.names))
    if block.feature is None:
        yield f"{{'columns': {names!r}}},"
        return
    feature = fitted.features[block.feature]
    book, cleaner = feature.codebook, feature.cleaner
    yield "{"
    yield f"    'columns': {list(feature.source)!r},"
    yield f"    'encoding': {str(feature.encoding)!r},"
    yield from _entry("outputs", names)
    if cleaner.merges:
        yield from _entry("merges", dict(cleaner.merges))
    if cleaner.normalize:
        yield "    'normalize': True,"
    if book.function:
        yield f"    'function': {text_functions.TEXT_FUNCTIONS[book.function.name].__name__},"
        yield from _entry("settings", dict(book.function.settings))
    unseen = book.unseen[None, :]
    unseen = sparse.csr_matrix(unseen) if sparse.issparse(book.values) else unseen
    yield f"    'unseen': {_rows(unseen)[0]!r},"
    yield "    'levels': {"
    for key, row in zip(book.keys, _rows(book.values), strict=True):
        yield f"        {key!r}: {row!r},"
    yield "    },"
    yield "},"


def _entry(name: str, value: Any) -> Iterator[str]:
    """On one line if it fits, and otherwise an item to a line."""
    if len(line := f"    {name!r}: {value!r},") <= 96:
        yield line
        return
    is_dict = isinstance(value, dict)
    yield f"    {name!r}: {'{' if is_dict else '['}"
    for item in value:
        yield f"        {item!r}: {value[item]!r}," if is_dict else f"        {item!r},"
    yield f"    {'}' if is_dict else ']'},"


def _rows(values: Matrix) -> list[Any]:
    if not sparse.issparse(values):
        return values.tolist()
    rows = values.tolil()
    return [dict(zip(*row, strict=True)) for row in zip(rows.rows, rows.data, strict=True)]


def _source_of(wanted: list[str]) -> tuple[str, list[str]]:
    """The import lines and the definitions that these functions need, and no others."""
    imports, definitions = _carried()
    needed = list(dict.fromkeys(wanted))
    for name in needed:  # grows as it goes
        if name in definitions:
            used = ast.walk(ast.parse(definitions[name]))
            names = {node.id for node in used if isinstance(node, ast.Name)}
            needed += sorted(names - set(needed))
    lines = sorted({imports[name] for name in needed if name in imports})
    standard = [line for line in lines if line.split()[1].split(".")[0] in sys.stdlib_module_names]
    standard.sort(key=lambda line: line.startswith("from"))
    others = [line for line in lines if line not in standard]
    return "\n".join([*standard, "", *others]), [definitions[n] for n in needed if n in definitions]


@cache
def _carried() -> tuple[dict[str, str], dict[str, str]]:
    """For each top-level name of the carried modules, the source that imports or defines it."""
    imports: dict[str, str] = {}
    definitions: dict[str, str] = {}
    for module in (standalone, text, text_functions):
        source = inspect.getsource(module)
        for node in ast.parse(source).body:
            match node:
                case ast.Import(names):
                    imports |= {n.asname or n.name: f"import {ast.unparse(n)}" for n in names}
                case ast.ImportFrom(str(home), names) if not home.startswith("encexplorer"):
                    imports |= {n.name: f"from {home} import {n.name}" for n in names}
                case ast.FunctionDef(name) | ast.Assign([ast.Name(name)]):
                    definitions[name] = ast.get_source_segment(source, node) or ""
    return imports, definitions
