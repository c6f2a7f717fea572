"""Our grammars in GBNF, the notation that llama.cpp and vLLM read.

A schema keeps its structure, types and enums. Bounds, patterns and formats are left to the check of the arguments.
"""

import json
import re
from typing import Any

_STRING = r'"(?:\\.|[^"\\])*"'
_LARK_TOKEN = re.compile(rf"{_STRING}|/(?:\\.|[^/\\])+/|\w+|\S")
_REGEX_TOKEN = re.compile(r"\[(?:\\.|[^\]\\])+\]|\{[\d,]+\}|\\.|.")
_REGEX_ATOMS = {".": r"[^\n]", r"\n": r'"\n"'}
_JSON_RULES = r"""
json-value ::= json-object | json-array | json-string | json-number | json-boolean | json-null
json-object ::= "{" (json-string ": " json-value (", " json-string ": " json-value)*)? "}"
json-array ::= "[" (json-value (", " json-value)*)? "]"
json-string ::= "\"" ([^"\\\x00-\x1F] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""
json-number ::= json-integer ("." [0-9]+)? ([eE] [-+]? [0-9]+)?
json-integer ::= "-"? ("0" | [1-9] [0-9]*)
json-boolean ::= "true" | "false"
json-null ::= "null"
"""
_JSON_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")


def from_lark(grammar: str) -> str:
    """Translate a grammar into GBNF.

    Only the part of Lark that our own grammars use is read: one rule a line, with literals in JSON.
    """
    rules: dict[str, str] = {}
    for line in filter(None, grammar.split("\n")):
        name, _, body = line.partition(": ")
        if body.startswith("%json "):
            rules |= _SchemaRules(_name(name), json.loads(body.removeprefix("%json "))).rules
        else:
            rules[_name(name)] = " ".join(map(_lark_token, _LARK_TOKEN.findall(body)))
    return "\n".join(f"{name} ::= {body}" for name, body in rules.items()) + _JSON_RULES


def _name(lark_name: str) -> str:
    if lark_name == "start":
        return "root"
    return f"{lark_name.lower()}-text" if lark_name.isupper() else lark_name


def _lark_token(token: str) -> str:
    if token.startswith('"'):
        return _literal(json.loads(token))
    if token.startswith("/"):
        atoms = [_REGEX_ATOMS.get(atom, atom) for atom in _REGEX_TOKEN.findall(token[1:-1])]
        return "(" + " ".join(atoms).replace(r"\s", r" \t\r\n") + ")"
    return _name(token)


def _literal(text: str) -> str:
    escaped = text.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
    return '"' + re.sub(r"[\x00-\x1f]", lambda match: rf"\u{ord(match[0]):04X}", escaped) + '"'


def _json_literal(value: Any) -> str:
    return _literal(json.dumps(value, ensure_ascii=False))


def _any_of(options: list[str]) -> str:
    return f"({' | '.join(options)})"


class _SchemaRules:
    """The rule `name` for a schema's values, and the rules that it refers to."""

    def __init__(self, name: str, schema: dict[str, Any]) -> None:
        self.rules: dict[str, str] = {}
        self._name = name
        definitions = schema.get("$defs", {})
        self._references = {f"#/$defs/{key}": f"{name}-type{index}" for index, key in enumerate(definitions)}
        for rule, definition in zip(self._references.values(), definitions.values(), strict=True):
            self.rules[rule] = self._value(definition)
        self.rules[name] = self._value(schema)

    def _value(self, schema: Any) -> str:
        """Return the expression for a schema's values."""
        match schema:
            case {"$ref": str(reference)}:
                return self._references.get(reference, "json-value")
            case {"const": value}:
                return _json_literal(value)
            case {"enum": [_, *_] as values}:
                return _any_of(list(map(_json_literal, values)))
            case {"type": [_, *_] as kinds}:
                return _any_of([self._value(schema | {"type": kind}) for kind in kinds])
            case {"properties": dict(properties)} if schema.get("type", "object") == "object":
                if not properties and schema.get("additionalProperties") is not False:
                    return "json-object"
                return "json-object" if schema.get("additionalProperties") else self._object(schema)
            case {"anyOf": [_, *_] as options} | {"oneOf": [_, *_] as options}:
                return _any_of(list(map(self._value, options)))
            case {"type": "array", "items": items} if "prefixItems" not in schema:
                item = self._rule(self._value(items))
                return f'"[" ({item} (", " {item})*)? "]"'
            case {"type": kind} if kind in _JSON_TYPES:
                return f"json-{kind}"
        return "json-value"

    def _object(self, schema: dict[str, Any]) -> str:
        """Return the expression for an object. Properties keep their order, and optional ones may be left out."""
        firsts = ['""']
        following = ""
        for name, subschema in reversed(schema["properties"].items()):
            member = self._rule(f'{_json_literal(name)} ": " {self._value(subschema)}')
            if name in schema.get("required", ()):
                firsts = [f"{member} {following}"]
                following = self._rule(f'", " {member} {following}')
            else:
                firsts.append(f"{member} {following}")
                following = self._rule(f'(", " {member})? {following}')
        return f'"{{" {_any_of(firsts)} "}}"'

    def _rule(self, body: str) -> str:
        """Add a rule, and return its name."""
        name = f"{self._name}-{len(self.rules)}"
        self.rules[name] = body
        return name
