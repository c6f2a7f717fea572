"""Reading the JSON that models write, which is often Python, or followed by chatter. Nothing cut off is completed."""

import ast
import json
import math
import re
import warnings
from collections.abc import Iterator
from typing import Any

_STRING = r""" "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+' """
_TOKEN = re.compile(_STRING + r""" | ["'()\[\]{}] """, re.VERBOSE | re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING}) | ,(?=\s*[}}\]])", re.VERBOSE | re.DOTALL)
_WORDS = {"true": True, "false": False, "null": None}


class Written(float):
    """A number that remembers its digits, since `1.10` is not `1.1` to a tool that wants text or a Decimal."""

    text: str

    @classmethod
    def of(cls, text: str) -> "Written":
        number = cls(text)
        if not math.isfinite(number):
            raise ValueError(f"{text} is not a finite number")
        number.text = text
        return number


def bracketed(text: str) -> str:
    """Return the start of `text`, which opens with a bracket, up to the bracket that closes it."""
    depth = 0
    for token in _TOKEN.finditer(text):
        if token[0] in ("'", '"'):
            break
        if token[0] in ("(", "[", "{"):
            depth += 1
        elif token[0] in (")", "]", "}"):
            depth -= 1
        if depth == 0:
            return text[: token.end()]
    raise ValueError("a bracket or quote is never closed")


def loads(text: str) -> Any:
    """Parse one JSON value or Python literal. Raises `ValueError` for anything else."""
    try:
        tidy = _TRAILING_COMMA.sub(lambda match: match[1] or "", text)
        value = json.loads(tidy, strict=False, parse_float=Written.of, parse_constant=Written.of)
    except (ValueError, RecursionError):
        value = _literal(_parse(text), text.strip())
    try:
        json.dumps(value, ensure_ascii=False).encode()  # Half of a surrogate pair could be neither sent nor stored.
    except (UnicodeError, RecursionError):
        raise ValueError("it is not valid JSON") from None
    return value


def dumps(value: Any) -> str:
    """Write a value from `loads` as JSON, with each number's digits as they were written."""
    if isinstance(value, Written):
        return value.text
    if isinstance(value, list):
        return f"[{', '.join(map(dumps, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{dumps(key)}: {dumps(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def call_arguments(text: str) -> tuple[list[Any], dict[str, Any]]:
    """Parse the positional and named literals in `(1, b="x")`."""
    source = f"f{text}"
    call = _parse(source)
    if not isinstance(call, ast.Call) or any(keyword.arg is None for keyword in call.keywords):
        raise ValueError("it is not a list of arguments")
    named = {str(keyword.arg): _literal(keyword.value, source) for keyword in call.keywords}
    return [_literal(argument, source) for argument in call.args], named


def _parse(text: str) -> ast.expr:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ValueError("it is not valid JSON") from None


def _literal(node: ast.expr | None, source: str) -> Any:
    """Evaluate a Python literal, which may also use JSON's true, false and null."""
    match node:
        case ast.Constant(value=float()) | ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=float())):
            return Written.of(ast.get_source_segment(source, node) or "")
        case ast.Constant(value=str() as text):
            # This joins the surrogate pairs that JSON writes, and refuses half of one.
            return text.encode("utf-16", "surrogatepass").decode("utf-16")
        case ast.Constant(value=int() | None as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() as whole)):
            return -whole
        case ast.Name(id=word) if word in _WORDS:
            return _WORDS[word]
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_literal(item, source) for item in items]
        case ast.Dict(keys=keys, values=values):
            names = [_key(key, source) for key in keys]
            return {name: _literal(item, source) for name, item in zip(names, values, strict=True)}
    raise ValueError("it is not valid JSON")


def _key(node: ast.expr | None, source: str) -> str:
    if isinstance(node, ast.Name):  # A key without quotes, as in {a: 1}.
        return node.id
    return str(_literal(node, source))


def leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value within a JSON value that is no list, dict or null, after the key that it stands under."""
    if isinstance(value, dict):
        for inner_key, inner in value.items():
            yield from leaves(inner, inner_key)
    elif isinstance(value, list):
        for inner in value:
            yield from leaves(inner, key)
    elif value is not None:
        yield key, value
