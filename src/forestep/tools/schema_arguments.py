"""Checking a model's arguments against a JSON Schema that came with the tool."""

import json
from contextlib import suppress
from typing import Any

from forestep.core.jsontext import Written
from forestep.core.schema import Schema, compact_schema, self_contained

_ALLOWS_OTHER_ARGUMENTS = {"additionalProperties", "patternProperties", "anyOf", "oneOf", "allOf"}


class SchemaArguments:
    def __init__(self, schema: Schema) -> None:
        schema = compact_schema(self_contained(schema))
        self._schema: Schema = schema | {"type": "object", "properties": schema.get("properties", {})}

    def json_schema(self) -> Schema:
        return self._schema

    def convert(self, args: dict[str, Any]) -> dict[str, Any]:
        """With the schema's defaults."""
        defaults = {}
        for name, schema in self._schema["properties"].items():
            if isinstance(schema, dict) and "default" in schema:
                defaults[name] = schema["default"]
        return defaults | args

    def split(self, values: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        return [], values

    def check(self, args: dict[str, Any]) -> dict[str, Any]:
        properties = self._schema["properties"]
        # A schema allows other arguments unless it says not, but servers drop a misspelt one without a word.
        lists_all_arguments = bool(properties) and _ALLOWS_OTHER_ARGUMENTS.isdisjoint(self._schema)
        unknown = args.keys() - properties.keys()
        if lists_all_arguments and unknown:
            raise ValueError(f"there is no argument {min(unknown)}")
        checked = {}
        for name, value in args.items():
            schema = {"$defs": self._schema.get("$defs", {}), **properties.get(name, {})}
            means_default = value is None and name not in self._schema.get("required", ()) and _violation(schema, None)
            if not means_default:
                checked[name] = _converted(schema, value)
        if violation := _violation(self._schema, checked):
            raise ValueError(violation)
        return checked


def _converted(schema: Schema, value: Any) -> Any:
    """`"7"` as 7, or `1.10` as `"1.10"`, where only that fits."""
    if type(value) not in (str, int, float, Written) or not _violation(schema, value):
        return value
    with suppress(ValueError, RecursionError):
        other = _other_reading(value)
        if not _violation(schema, other):
            return other
    return value


def _other_reading(value: str | float) -> Any:
    """Text as the JSON that it spells, and a number as text."""
    if isinstance(value, str):
        return json.loads(value, parse_float=Written.of, parse_constant=Written.of)
    if isinstance(value, Written):
        return value.text
    return str(value)


def _violation(schema: Schema, value: Any) -> str | None:
    """How the value breaks the schema, if it does."""
    import jsonschema  # type: ignore[import-untyped, unused-ignore]

    try:
        error = jsonschema.exceptions.best_match(jsonschema.Draft202012Validator(schema).iter_errors(value))
    except Exception:  # A schema in another dialect, or a pattern that Python cannot read, is left to the server.
        return None
    if error is None:
        return None
    path = ".".join(map(str, error.absolute_path))
    return f"{path}: {error.message[:300]}".removeprefix(": ")
