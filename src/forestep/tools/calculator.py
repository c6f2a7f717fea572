"""Arithmetic that cannot run code or exhaust the machine."""

import ast
import math
import operator
import re
from collections.abc import Callable
from typing import Any

from simpleeval import FunctionNotDefined, InvalidExpression, NameNotDefined, SimpleEval

from forestep.tools.function import tool

_MAX_LENGTH = 2000
_MAX_DIGITS = 1000
_TOO_LARGE = f"the result would have more than {_MAX_DIGITS:,} digits"
_PERCENTAGE = re.compile(r"%\s*(?:$|[*/),]|of\b)|\S%\s*[-+]|\S%\s+\d")
"""Where a person would read % as per cent, and Python as a remainder or not at all."""
_SIGNS = str.maketrans({"^": "**", "\u00d7": "*", "\u00f7": "/", "\u2212": "-", "\u03c0": "pi", "\u00b2": "**2"})


def _power(base: float, exponent: float) -> float:
    if base and exponent * math.log10(abs(base)) > _MAX_DIGITS:
        raise ValueError(_TOO_LARGE)
    result = base**exponent
    if isinstance(result, complex):
        raise ValueError("the result is not a real number")
    return float(result) if isinstance(result, float) else int(result)


def _factorial(number: int) -> int:
    if number > 0 and math.lgamma(number + 1) / math.log(10) > _MAX_DIGITS:
        raise ValueError(_TOO_LARGE)
    return math.factorial(number)


def _round(number: float, digits: int | None = None) -> float:
    if digits is not None and abs(digits) > _MAX_DIGITS:  # Rounding an integer computes 10 ** -digits.
        raise ValueError(_TOO_LARGE)
    return round(number, digits)


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FROM_MATH = "sqrt cbrt exp log log2 log10 sin cos tan asin acos atan radians degrees hypot floor ceil gcd"
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in _FROM_MATH.split()},
    "ln": math.log,
    "abs": abs,
    "min": min,
    "max": max,
    "round": _round,
    "pow": _power,
    "factorial": _factorial,
}
_SYNTAX = (ast.BinOp, ast.UnaryOp, ast.Call, ast.Name, ast.Load, *_OPERATORS)


@tool(read_only=True)
def calculator(expression: str) -> str:
    """Work out an arithmetic expression. It knows + - * / **, pi, and functions such as sqrt, cos, log and round.

    Args:
        expression: Numbers and operators only, with no variables or units.
    """
    if len(expression) > _MAX_LENGTH:
        raise ValueError(f"the expression is longer than {_MAX_LENGTH:,} characters")
    source = expression.translate(_SIGNS).replace("math.", "").strip()
    if _PERCENTAGE.search(source):
        raise ValueError("% gives a remainder, as in 7 % 3. Write a percentage as a fraction: 0.15 for 15%")
    evaluator = SimpleEval(_OPERATORS, _FUNCTIONS, {"pi": math.pi, "e": math.e})
    try:
        tree = ast.parse(source, mode="eval").body
        if not all(map(_is_arithmetic, ast.walk(tree))):
            raise SyntaxError
        value = evaluator.eval(source, previously_parsed=tree)
    except NameNotDefined as error:
        raise ValueError(f"{error.name} is not a number. Write the expression with its value in its place") from None
    except FunctionNotDefined as error:
        raise ValueError(f"there is no function {error.func_name}. There are: {', '.join(_FUNCTIONS)}") from None
    except (SyntaxError, InvalidExpression, TypeError, RecursionError, MemoryError):
        raise ValueError("this is not arithmetic. Use only numbers, operators and brackets") from None
    except OverflowError:
        raise ValueError("the result is too large") from None
    return _format_result(value)


def _is_arithmetic(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return type(node.value) in (int, float)
    return isinstance(node, _SYNTAX)


def _format_result(value: object) -> str:
    if isinstance(value, int):
        if abs(value) >= 10**_MAX_DIGITS:
            raise ValueError(_TOO_LARGE)
        return str(value)
    if not isinstance(value, float) or not math.isfinite(value):
        raise ValueError("the result is not a finite number")
    # A double holds 15 digits for sure, so 0.1 + 0.2 shows as 0.3. Adding zero turns -0 into 0.
    return f"{value + 0.0:.15g}"
