"""Formulas in Python's arithmetic: their value, and their LaTeX with symbols or with numbers."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.special import betaincinv

_OPERATIONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
_FUNCTIONS: dict[str, tuple[Callable[..., Any], str]] = {
    "ln": (np.log, r"\ln\left(%s\right)"),
    "exp": (np.exp, r"\exp\left(%s\right)"),
    "sqrt": (np.sqrt, r"\sqrt{%s}"),
    "max": (max, r"\max\left(%s\right)"),
    "beta_median": (lambda a, b: betaincinv(a, b, 0.5), r"\text{median of Beta}\left(%s\right)"),
}
_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_INFIX = {ast.Add: ("+", _SUM), ast.Sub: ("-", _SUM), ast.Mult: (r"\times", _PRODUCT)}
_SYMBOLS = {"ȳ": r"\bar y", "σ2": r"\sigma^2", "τ2": r"\tau^2", "n_min": r"n_{\min}"}


def symbols_in(formula: str) -> list[str]:
    return [word for word in re.findall(r"\b[^\W\d]\w*", formula) if word not in _FUNCTIONS]


def evaluate(formula: str, values: Mapping[str, float]) -> float:
    """NaN or infinite where the formula is undefined."""

    def value(node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int() | float() as number):
                return np.float64(number)
            case ast.Name(id=symbol):
                return np.float64(values[symbol])
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -value(operand)
            case ast.BinOp(left=left, op=op, right=right):
                return _OPERATIONS[type(op)](value(left), value(right))
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return _FUNCTIONS[name][0](*map(value, arguments))
        raise ValueError(f"{formula!r} is not plain arithmetic.")

    with np.errstate(all="ignore"):
        return float(value(ast.parse(formula, mode="eval").body))


def latex(formula: str, numbers: Mapping[str, str] | None = None) -> str:
    """With its symbols or, given `numbers` as `spell` writes them, with those put in."""

    def write(node: ast.expr, least: int = _SUM) -> str:
        text, binding = parts(node)
        return text if binding >= least else rf"\left({text}\right)"

    def parts(node: ast.expr) -> tuple[str, int]:
        match node:
            case ast.Constant(value=number):
                return str(number), _ATOM
            case ast.Name(id=symbol) if numbers is None:
                return _symbol(symbol), _ATOM
            case ast.Name(id=symbol) if numbers is not None:
                text = latex_number(numbers[symbol])
                return (rf"\left({text}\right)" if re.search("-|times", text) else text), _ATOM
            case ast.UnaryOp(operand=operand):
                return f"-{write(operand, _PRODUCT)}", _SUM
            case ast.BinOp(left=left, op=ast.Div(), right=right):
                return rf"\frac{{{write(left)}}}{{{write(right)}}}", _POWER
            case ast.BinOp(left=left, op=ast.Pow(), right=right):
                return f"{write(left, _ATOM)}^{{{write(right)}}}", _POWER
            case ast.BinOp(left=left, op=op, right=right):
                sign, binding = _INFIX[type(op)]
                return f"{write(left, binding)} {sign} {write(right, _PRODUCT)}", binding
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return _FUNCTIONS[name][1] % ", ".join(map(write, arguments)), _ATOM
        raise ValueError(f"{formula!r} is not plain arithmetic.")

    return write(ast.parse(formula, mode="eval").body)


def spell(number: float, digits: int = 6) -> str:
    """To `digits` significant digits, but a large number keeps its whole part and some decimals."""
    if 1 <= abs(number) < 1e15:
        digits = max(digits, len(str(int(abs(number)))) + 2)
    return f"{number + 0.0:.{min(digits, 17)}g}"


def latex_number(spelled: str) -> str:
    mantissa, _, exponent = spelled.partition("e")
    if exponent:
        return rf"{mantissa} \times 10^{{{int(exponent)}}}"
    whole, point, decimals = mantissa.partition(".")
    if len(whole.lstrip("-")) > 4:
        whole = f"{int(whole):,}".replace(",", r"\,")
    return whole + point + decimals


def _symbol(name: str) -> str:
    if name in _SYMBOLS:
        return _SYMBOLS[name]
    if re.fullmatch(r"\w\d", name):
        return f"{name[0]}_{name[1]}"
    if len(name) <= 2:
        return name
    return rf"\text{{{name.replace('non_', 'non-').replace('_', ' ')}}}"
