"""Checking the arguments that a model wrote, against a function's signature or against a JSON Schema."""

import inspect
import json
import typing
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from types import GenericAlias
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic_core import to_json, to_jsonable_python

from forestep.core import jsontext
from forestep.core.errors import explain
from forestep.core.jsontext import Written
from forestep.core.schema import Schema, compact_schema, self_contained
from forestep.tools.signatures import takes_context

_ALLOWS_OTHER_ARGUMENTS = {"additionalProperties", "patternProperties", "anyOf", "oneOf", "allOf"}


class SignatureArguments:
    """Converts arguments to the types of a function's parameters, and refuses any that would lose meaning."""

    def __init__(self, tool_name: str, signature: inspect.Signature, bound: set[str]) -> None:
        self._signature = signature
        parameters = signature.parameters.values()
        self._bound = bound | {parameter.name for parameter in parameters if takes_context(parameter)}
        self._model = _arguments_model(tool_name, signature)
        self._wanting_digits = {parameter.name for parameter in parameters if _wants_digits(parameter.annotation)}

    def json_schema(self) -> Schema:
        return self._model.model_json_schema()

    def convert(self, args: dict[str, Any]) -> dict[str, Any]:
        """Return the values to call the function with, defaults included."""
        if taken := self._bound & args.keys():  # **kwargs would let it through.
            raise ValueError(f"there is no argument {min(taken)}")
        try:
            parsed = self._validate(args)
        except ValidationError as error:
            args = self._as_meant(args, error)
            parsed = self._validate(args)
        values = {}
        for field_name, field in self._model.model_fields.items():
            values[str(field.alias)] = getattr(parsed, field_name)
        values |= parsed.model_extra or {}
        for name, value in args.items():
            if _is_lossy(value, values[name]):
                raise ValueError(f"{name}: {to_json(value).decode()} cannot be converted to its type without loss")
        return values

    def split(self, values: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """Split values into those that must be passed by position, and the others."""
        parameters = self._signature.parameters.values()
        by_position: list[object] = [inspect.Parameter.POSITIONAL_ONLY]
        if any(each.kind is each.VAR_POSITIONAL and values[each.name] for each in parameters):
            by_position.append(inspect.Parameter.POSITIONAL_OR_KEYWORD)
        positional: list[Any] = []
        for parameter in parameters:
            if parameter.kind is parameter.VAR_POSITIONAL:
                positional += values.pop(parameter.name) or ()
            elif parameter.kind in by_position:
                positional.append(values.pop(parameter.name))
        return positional, values

    def _validate(self, args: dict[str, Any]) -> BaseModel:
        given = {name: _plain_numbers(value, as_text=name in self._wanting_digits) for name, value in args.items()}
        return self._model.model_validate(given)

    def _as_meant(self, args: dict[str, Any], error: ValidationError) -> dict[str, Any]:
        """Read the refused arguments again: a null means the default, and JSON in a string means that JSON."""
        meant = dict(args)
        refused = {str(problem["loc"][0]) for problem in error.errors() if problem["loc"]}
        for name in refused & args.keys():
            value = args[name]
            parameter = self._signature.parameters.get(name)
            if value is None and parameter and parameter.default is not parameter.empty:
                del meant[name]
            elif isinstance(value, str) and (value.lstrip().startswith(("[", "{")) or value == "null"):
                with suppress(ValueError):
                    meant[name] = jsontext.loads(value)
        return meant

    def check(self, args: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments as they should be recorded. Raises `ValueError` if they cannot be converted."""
        try:
            values = self.convert(args)
        except (TypeError, LookupError, AttributeError) as error:  # Pydantic lets these out of a user's validator.
            raise ValueError(explain(error)) from None
        # Record "7" as the 7 that the function will get, unless converting again would change it further.
        recorded = {name: _as_recorded(given, values.get(name)) for name, given in args.items()}
        try:
            is_stable = recorded == args or self.convert(recorded) == values
        except ValueError:
            return args
        return recorded if is_stable else args


def _arguments_model(tool_name: str, signature: inspect.Signature) -> type[BaseModel]:
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
    fields: dict[str, Any] = {}
    for index, parameter in enumerate(signature.parameters.values()):
        if takes_context(parameter):
            continue
        if parameter.kind is parameter.VAR_KEYWORD:
            config["extra"] = "allow"
            fields["__pydantic_extra__"] = GenericAlias(dict, (str, _type_of_each(parameter)))
        elif parameter.kind is parameter.VAR_POSITIONAL:
            as_list = GenericAlias(list, _type_of_each(parameter))
            fields[f"argument_{index}"] = Annotated[as_list, Field(alias=parameter.name)], []
        else:
            fields[f"argument_{index}"] = _field(parameter)
    return create_model(tool_name, __config__=config, **fields)


def _field(parameter: inspect.Parameter) -> tuple[Any, Any]:
    """Return a field's type and default. It has an alias, since a parameter may be `schema`, `json` or `_id`."""
    annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
    default = ... if parameter.default is parameter.empty else parameter.default
    texts = [note for note in getattr(annotation, "__metadata__", ()) if isinstance(note, str)]
    if texts:
        annotation = Annotated[annotation, Field(description=" ".join(texts))]
    return Annotated[annotation, Field(alias=parameter.name)], default


def _type_of_each(variadic: inspect.Parameter) -> Any:
    """Return the type of each of `*args` or `**kwargs`. `P.args` and `Unpack[...]` type them all, so give `Any`."""
    annotation = variadic.annotation
    origin = typing.get_origin(annotation)
    is_of_all = isinstance(origin, typing.ParamSpec) or str(origin).endswith(".Unpack")
    return Any if is_of_all or annotation is variadic.empty else annotation


def _wants_digits(annotation: Any) -> bool:
    """Tell whether a number given for this type can only become text or a Decimal."""
    types = list(_innermost_types(annotation))
    if float in types or Any in types:
        return False
    return str in types or Decimal in types


def _innermost_types(annotation: Any) -> Iterator[Any]:
    """Yield the types inside an annotation: for `list[str | None]`, `str` and `None`. A dict's keys do not count."""
    inner_types = typing.get_args(annotation)
    if typing.get_origin(annotation) is dict:
        inner_types = inner_types[1:]
    if not inner_types:
        yield annotation
    for inner_type in inner_types:
        yield from _innermost_types(inner_type)


def _plain_numbers(value: Any, *, as_text: bool) -> Any:
    """Return a value with each `Written` number as its text, or as a plain float."""
    if isinstance(value, list):
        return [_plain_numbers(item, as_text=as_text) for item in value]
    if isinstance(value, dict):
        return {key: _plain_numbers(item, as_text=as_text) for key, item in value.items()}
    if isinstance(value, Written):
        return value.text if as_text else float(value)
    return value


def _is_lossy(given: Any, converted: Any) -> bool:
    """Tell whether validation, which is lenient, has changed the meaning of a value."""
    if isinstance(given, bool):
        return not isinstance(converted, bool) and isinstance(converted, int | float)
    if isinstance(given, int) and isinstance(converted, float):
        return converted != given
    if isinstance(given, Written) and type(converted) is int:
        return Decimal(given.text) != converted
    if isinstance(given, list) and isinstance(converted, list | tuple):
        return any(map(_is_lossy, given, converted))
    if isinstance(given, dict):
        if not isinstance(converted, dict):
            converted = getattr(converted, "__dict__", {})
        return any(_is_lossy(value, converted[key]) for key, value in given.items() if key in converted)
    return False


def _as_recorded(given: Any, converted: Any) -> Any:
    """Return the converted value where text became a number or a boolean, or the reverse, and else the given one."""
    only_one_is_text = isinstance(given, str) != isinstance(converted, str)
    if only_one_is_text and type(converted) in (str, int, float, bool):
        return converted
    return given


def as_shown(given: Any, converted: Any) -> Any:
    """Return converted arguments as plain data. A `Decimal` that was given as a number stays one."""
    return _with_numbers_of(given, to_jsonable_python(converted, fallback=str, bytes_mode="base64"))


def _with_numbers_of(given: Any, shown: Any) -> Any:
    if isinstance(given, dict) and isinstance(shown, dict):
        return {name: _with_numbers_of(given.get(name), value) for name, value in shown.items()}
    if isinstance(given, list) and isinstance(shown, list) and len(given) == len(shown):
        return list(map(_with_numbers_of, given, shown))
    if isinstance(given, int | float) and isinstance(shown, str):
        with suppress(ValueError):
            number = json.loads(shown)
            return number if isinstance(number, int | float) else shown
    return shown


def is_part_of(given: Any, shown: Any) -> bool:
    """Tell whether all of a value is in `shown`, which may have defaults besides."""
    if isinstance(given, dict) and isinstance(shown, dict):
        return all(name in shown and is_part_of(value, shown[name]) for name, value in given.items())
    if isinstance(given, list) and isinstance(shown, list):
        return len(given) == len(shown) and all(map(is_part_of, given, shown))
    return bool(given == shown)


class SchemaArguments:
    """Checks arguments against a JSON Schema that came with the tool. It has the methods of `SignatureArguments`."""

    def __init__(self, schema: Schema) -> None:
        schema = compact_schema(self_contained(schema))
        self._schema: Schema = schema | {"type": "object", "properties": schema.get("properties", {})}

    def json_schema(self) -> Schema:
        return self._schema

    def convert(self, args: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments with the schema's defaults added."""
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
    """Return `"7"` as 7, or `1.10` as `"1.10"`, where only that fits the schema."""
    if type(value) not in (str, int, float, Written) or not _violation(schema, value):
        return value
    with suppress(ValueError, RecursionError):
        other = _other_reading(value)
        if not _violation(schema, other):
            return other
    return value


def _other_reading(value: str | float) -> Any:
    """Return text as the JSON that it spells, and a number as text."""
    if isinstance(value, str):
        return json.loads(value, parse_float=Written.of, parse_constant=Written.of)
    if isinstance(value, Written):
        return value.text
    return str(value)


def _violation(schema: Schema, value: Any) -> str | None:
    """Return how the value breaks the schema, or None if it does not."""
    import jsonschema  # type: ignore[import-untyped, unused-ignore]

    try:
        error = jsonschema.exceptions.best_match(jsonschema.Draft202012Validator(schema).iter_errors(value))
    except Exception:  # A schema in another dialect, or a pattern that Python cannot read, is left to the server.
        return None
    if error is None:
        return None
    path = ".".join(map(str, error.absolute_path))
    return f"{path}: {error.message[:300]}".removeprefix(": ")
