"""Rewriting JSON Schemas, so that prompts stay short and services accept them."""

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
_REFERENCE_KEYWORDS = ("$defs", "definitions", "$schema", "$id", "$dynamicRef")
_MAX_INLINED_CHARACTERS = 10_000
"""Types that each use the next twice would otherwise grow without bound."""


def rewrite(schema: Any, change: Callable[[Schema], Schema]) -> Any:
    """Apply `change` to a schema and to every schema inside it."""
    if isinstance(schema, list):
        return [rewrite(item, change) for item in schema]
    if not isinstance(schema, dict):
        return schema
    inner = {key: rewrite(schema[key], change) for key in _HOLDS_SCHEMAS if key in schema}
    for key in _HOLDS_SCHEMAS_BY_NAME:
        if isinstance(schema.get(key), dict):
            inner[key] = {name: rewrite(subschema, change) for name, subschema in schema[key].items()}
    return change(schema | inner)


def compact_schema(schema: Schema) -> Schema:
    """Drop the titles that pydantic makes up, which cost tokens and say nothing."""
    compact: Schema = rewrite(schema, lambda subschema: _without(subschema, "title"))
    return compact


def portable(schema: Schema) -> Schema:
    """Rewrite a schema as most services accept it: every array has `items`, and only a recursive type is a `$ref`."""
    definitions = schema.get("$defs", {})
    inlined: dict[str, Schema | None] = {}
    kept: Schema = {}

    def inline(subschema: Schema) -> Schema:
        name = str(subschema.get("$ref")).removeprefix("#/$defs/")
        if name not in definitions:
            return _with_items(subschema)
        if name not in inlined:
            inlined[name] = None
            inlined[name] = rewrite(definitions[name], inline)
        target = inlined[name]
        if target is None or name in kept or len(str(target)) > _MAX_INLINED_CHARACTERS:
            kept[name] = None
            return subschema
        return target | _without(subschema, "$ref")

    result: Schema = rewrite(_without(schema, "$defs"), inline)
    if kept:
        result["$defs"] = {name: inlined[name] for name in kept}
    return result


def _with_items(schema: Schema) -> Schema:
    kinds = schema.get("type")
    is_array = kinds == "array" or (isinstance(kinds, list) and "array" in kinds)
    if not is_array or isinstance(schema.get("items"), dict):
        return schema
    members: list[Schema] = []
    for listed in (schema.get("prefixItems"), schema.get("items")):  # A tuple, in either draft's spelling.
        for member in listed if isinstance(listed, list) else ():
            if member not in members:
                members.append(member)
    if len(members) > 1:
        return schema | {"items": {"anyOf": members}}
    return schema | {"items": members[0] if members else {}}


def self_contained(schema: Schema) -> Schema:
    """Rewrite someone else's schema as pydantic writes one: each `$ref` names an entry of the top `$defs`.

    A reference to anything outside the schema is dropped, never fetched.
    """
    top = _resolve(schema, str(schema.get("$ref"))) or {}
    top = top | _without(schema, "$ref")
    collector = _DefinitionCollector(schema)
    result: Schema = rewrite(_without(top, *_REFERENCE_KEYWORDS), collector.relink)
    if collector.definitions:
        result["$defs"] = collector.definitions
    return result


class _DefinitionCollector:
    """Gathers whatever a schema's references point to, each under a name of its own."""

    def __init__(self, root: Schema) -> None:
        self.definitions: Schema = {}
        self._root = root
        self._names_by_pointer: dict[str, str] = {}

    def relink(self, subschema: Schema) -> Schema:
        """Return the subschema, with its reference pointing into `definitions`."""
        result = _well_formed(_without(subschema, "$ref", *_REFERENCE_KEYWORDS))
        pointer = str(subschema.get("$ref"))
        target = _resolve(self._root, pointer)
        if target is None:
            return result
        if pointer not in self._names_by_pointer:
            name = self._unused_name(pointer)
            self._names_by_pointer[pointer] = name  # First, since the target may refer to itself.
            self.definitions[name] = rewrite(target, self.relink)
        return result | {"$ref": f"#/$defs/{self._names_by_pointer[pointer]}"}

    def _unused_name(self, pointer: str) -> str:
        last_segment = pointer.rpartition("/")[2]
        name = "".join(filter(str.isalnum, last_segment)) or "Arguments"
        if name in self._names_by_pointer.values():
            return f"{name}_{len(self._names_by_pointer)}"
        return name


def _well_formed(schema: Schema) -> Schema:
    """Return a copy in which `properties` is a dict of dicts, and `required` is a list or is left out."""
    result = dict(schema)
    if "properties" in schema:
        properties = schema["properties"] if isinstance(schema["properties"], dict) else {}
        # A property's schema may be `true`, which stands for any value.
        result["properties"] = {name: each if isinstance(each, dict) else {} for name, each in properties.items()}
    if not isinstance(schema.get("required", []), list):
        del result["required"]
    return result


def _resolve(schema: Schema, pointer: str) -> Schema | None:
    """Return the subschema that a JSON pointer such as `#/definitions/Top` names, or None."""
    document, *segments = unquote(pointer).split("/")
    if document != "#":
        return None
    found: Any = schema
    try:
        for segment in segments:
            key = segment.replace("~1", "/").replace("~0", "~")
            found = found[int(segment)] if isinstance(found, list) else found[key]
    except (LookupError, TypeError, ValueError):
        return None
    return found if isinstance(found, dict) else None


def _without(schema: Schema, *keywords: str) -> Schema:
    return {key: value for key, value in schema.items() if key not in keywords}


def describe_type(schema: Schema | bool | list[Schema]) -> str:
    """Return a short name for a simple type, and the schema itself for any other."""
    if schema is True:
        return "any"
    if not isinstance(schema, dict):
        return json.dumps(schema, ensure_ascii=False)
    rest = _without(schema, "description", "default")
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
        if isinstance(kinds, list):
            return " | ".join(map(str, kinds))
        return str(kinds)
    return json.dumps(rest, ensure_ascii=False)
