"""Contenders and models as text: ``m_estimate:ordered(m=10)``, ``lightgbm(trees=300)``."""

import ast
import re
from typing import Any

from encexplorer.core.durations import is_duration
from encexplorer.errors import EncexplorerError

# Text in quotes, which stays as it is, or a value such as 12h that Python cannot parse.
_WITH_A_UNIT = re.compile(r"""("[^"]*"|'[^']*')|(?<==) *([\d.][\w. ]*[A-Za-z]) *(?=[,)])""")


def read_call(text: str) -> tuple[str, dict[str, Any]]:
    """A name and its settings. Values are literals, words or durations; nothing is evaluated."""
    name, bracket, rest = text.strip().partition("(")
    if not bracket:
        return name, {}
    rest = _WITH_A_UNIT.sub(lambda m: repr(m[2]) if m[2] and is_duration(m[2]) else m[0], rest)
    try:
        match ast.parse(f"call({rest}", mode="eval").body:
            case ast.Call(func=ast.Name(), args=[], keywords=given) if all(k.arg for k in given):
                return name.strip(), {str(one.arg): _value(one.value) for one in given}
    except (SyntaxError, ValueError, TypeError, RecursionError):
        pass
    raise EncexplorerError(
        f"{text!r:.80} cannot be read. Give settings by name, as in m_estimate(m=10, min_count=5)."
    )


def split_calls(text: str) -> list[str]:
    """Split at the commas that are outside brackets."""
    pieces = [""]
    for piece in re.split("(,)", text):
        if piece == "," and pieces[-1].count("(") <= pieces[-1].count(")"):
            pieces.append("")
        else:
            pieces[-1] += piece
    return [piece.strip() for piece in pieces if piece.strip()]


def _value(node: ast.expr) -> Any:
    if isinstance(node, ast.Name):
        return {"true": True, "false": False}.get(node.id, node.id)
    if isinstance(node, ast.List | ast.Tuple):
        return [_value(item) for item in node.elts]
    return ast.literal_eval(node)
