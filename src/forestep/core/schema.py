"""JSON Schemas, trimmed for prompts."""

import json
from collections.abc import Callable
from typing import Any

Schema = dict[str, Any]

_HOLDS_SCHEMAS_BY_NAME = ("properties", "$defs", "patternProperties")
_HOLDS_SCHEMAS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf")


def rewrite(schema: Any, change: Callable[[Schema], Schema]) -> Any:
    """Apply `change` to a schema and to every schema inside it."""
    if isinstance(schema, list):
        return [rewrite(each, change) for each in schema]
    if not isinstance(schema, dict):
        return schema
    inner = {key: rewrite(schema[key], change) for key in _HOLDS_SCHEMAS if key in schema}
    for key in _HOLDS_SCHEMAS_BY_NAME:
        if key in schema:
            inner[key] = {name: rewrite(each, change) for name, each in schema[key].items()}
    return change(schema | inner)


def compact_schema(schema: Schema) -> Schema:
    """Drop the titles that pydantic makes up, which cost tokens and say nothing."""
    compact: Schema = rewrite(schema, lambda each: {key: value for key, value in each.items() if key != "title"})
    return compact


def describe_type(schema: Schema) -> str:
    """A short name for a simple type, and the schema itself for any other."""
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
        return str(rest.get("type", "any"))
    return json.dumps(rest, ensure_ascii=False)
