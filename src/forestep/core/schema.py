"""JSON Schemas, trimmed for prompts."""

import json
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

Schema = dict[str, Any]

_HOLDS_SCHEMAS_BY_NAME = ("properties", "$defs", "patternProperties", "dependentSchemas")
_HOLDS_SCHEMAS = (
    *("items", "prefixItems", "contains", "unevaluatedItems"),
    *("additionalProperties", "propertyNames", "unevaluatedProperties"),
    *("anyOf", "oneOf", "allOf", "not", "if", "then", "else"),
)
_LOCATES = ("$defs", "definitions", "$schema", "$id", "$dynamicRef")


def rewrite(schema: Any, change: Callable[[Schema], Schema]) -> Any:
    """Apply `change` to a schema and to every schema inside it."""
    if isinstance(schema, list):
        return [rewrite(each, change) for each in schema]
    if not isinstance(schema, dict):
        return schema
    inner = {key: rewrite(schema[key], change) for key in _HOLDS_SCHEMAS if key in schema}
    for key in _HOLDS_SCHEMAS_BY_NAME:
        if isinstance(schema.get(key), dict):
            inner[key] = {name: rewrite(each, change) for name, each in schema[key].items()}
    return change(schema | inner)


def compact_schema(schema: Schema) -> Schema:
    """Drop the titles that pydantic makes up, which cost tokens and say nothing."""
    compact: Schema = rewrite(schema, lambda each: {key: value for key, value in each.items() if key != "title"})
    return compact


def self_contained(schema: Schema) -> Schema:
    """Someone else's schema in the form that pydantic writes: each `$ref` names an entry of the top `$defs`.

    A reference to anything outside the schema is dropped, never fetched.
    """
    names: dict[str, str] = {}
    definitions: Schema = {}

    def tidy(part: Schema) -> Schema:
        tidied = {key: value for key, value in part.items() if key not in (*_LOCATES, "$ref")}
        if "properties" in part:  # `true` stands for any value.
            listed = part["properties"] if isinstance(part["properties"], dict) else {}
            tidied["properties"] = {name: each if isinstance(each, dict) else {} for name, each in listed.items()}
        if not isinstance(part.get("required", []), list):
            del tidied["required"]
        if (target := _resolve(schema, pointer := str(part.get("$ref")))) is None:
            return tidied
        if pointer not in names:
            name = "".join(filter(str.isalnum, pointer.rpartition("/")[2])) or "Arguments"
            names[pointer] = f"{name}_{len(names)}" if name in names.values() else name
            definitions[names[pointer]] = rewrite(target, tidy)
        return tidied | {"$ref": f"#/$defs/{names[pointer]}"}

    top = (_resolve(schema, str(schema.get("$ref"))) or {}) | {key: schema[key] for key in schema if key != "$ref"}
    whole: Schema = rewrite({key: value for key, value in top.items() if key not in _LOCATES}, tidy)
    return whole | {"$defs": definitions} if definitions else whole


def _resolve(schema: Schema, pointer: str) -> Schema | None:
    start, *steps = unquote(pointer).split("/")
    found: Any = schema
    try:
        for step in steps:
            found = found[int(step) if isinstance(found, list) else step.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        return None
    return found if start == "#" and isinstance(found, dict) else None


def describe_type(schema: Schema | bool | list[Schema]) -> str:
    """A short name for a simple type, and the schema itself for any other."""
    if not isinstance(schema, dict):
        return "any" if schema is True else json.dumps(schema, ensure_ascii=False)
    rest = {key: value for key, value in schema.items() if key not in ("description", "default")}
    if "enum" in rest:
        return " | ".join(json.dumps(value, ensure_ascii=False) for value in rest["enum"])
    if rest.keys() == {"anyOf"}:
        return " | ".join(map(describe_type, rest["anyOf"]))
    if rest.keys() == {"type", "items"}:
        return f"list[{describe_type(rest['items'])}]"
    if rest.keys() == {"$ref"}:
        return str(rest["$ref"]).rpartition("/")[2]
    if rest.keys() <= {"type"}:
        kinds = rest.get("type", "any")
        return " | ".join(map(str, kinds)) if isinstance(kinds, list) else str(kinds)
    return json.dumps(rest, ensure_ascii=False)
