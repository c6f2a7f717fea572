"""Turning a typed function into a tool."""

import copy
import functools
import inspect
import json
import re
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypedDict, TypeVar, Unpack, overload

from pydantic import PydanticUserError
from pydantic_core import to_jsonable_python

from forestep.core.concurrency import call_user, in_thread
from forestep.core.environment import Observation
from forestep.core.errors import Abort, OutcomeUnknownError, UsageError, explain, explain_plainly
from forestep.core.model import ToolSpec
from forestep.core.run_context import RunContext
from forestep.core.schema import compact_schema
from forestep.tools.arguments import SchemaArguments, SignatureArguments, as_shown, is_part_of
from forestep.tools.docstrings import describe, outline
from forestep.tools.foreign import as_function, is_foreign
from forestep.tools.results import as_result, collected
from forestep.tools.signatures import open_signature, origin_of, takes_context

Function = TypeVar("Function", bound=Callable[..., Any])

_MARK = "__forestep_tool__"
_NAME = re.compile(r"[^\W\d][\w-]{0,63}")
_SIGNATURE_ERRORS = (NameError, AttributeError, SyntaxError, TypeError, ValueError)


class _Options(TypedDict, total=False):
    name: str
    description: str
    read_only: bool
    polls: bool
    preview: Callable[..., Any]
    parameters: dict[str, Any]


@overload
def tool(function: Function, /, **options: Unpack[_Options]) -> Function: ...
@overload
def tool(**options: Unpack[_Options]) -> Callable[[Function], Function]: ...
def tool(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Name or describe a tool, or declare that it changes nothing. The function can still be called as before.

    `polls` says that it is meant to be called until its result changes, so that repeating it is no loop.
    `preview` takes the same arguments, and says what the call would do without doing it. The `auto` search uses it.
    `parameters` is a JSON Schema to use in place of the signature. Its arguments are passed by name.
    """
    known = _Options.__annotations__
    if unknown := options.keys() - known:
        raise UsageError(f"@tool has no option {min(unknown)}. Its options are {', '.join(known)}.")
    if function is None:
        return functools.partial(tool, **options)
    if is_foreign(function):
        function, described = as_function(function)
        options = described | options
    marks = {**getattr(function, _MARK, {}), **options}

    # A wrapper, so that marking a bound method works and marking someone else's function leaves it alone.
    async def async_wrapper(*args: Any, **kwargs: Any) -> Any:
        return await function(*args, **kwargs)

    def sync_wrapper(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    wrapper = async_wrapper if inspect.iscoroutinefunction(function) else sync_wrapper
    marked = functools.wraps(function)(wrapper)
    setattr(marked, _MARK, marks)
    return marked


def is_marked(function: object) -> bool:
    """Tell whether a function has been through `@tool`."""
    return hasattr(function, _MARK)


def preview_of(function: object) -> Callable[..., Any] | None:
    """Return the preview that a tool or a marked function was given, or None."""
    if isinstance(function, Tool):
        return function.preview_function
    marks: dict[str, Any] = getattr(function, _MARK, {})
    return marks.get("preview")


class Tool(ToolSpec):
    """A function with the schema of its arguments."""

    instructions = ""
    """What the model should know beyond the description, such as a database's tables."""
    examples: Sequence[str] = ()
    preview_function: Callable[..., Any] | None = None
    outline: ToolSpec
    """Its description and schema in the form by which stored runs know it."""

    def __init__(self, function: Callable[..., Any], *, read_only: bool = False) -> None:
        if is_foreign(function):
            function = tool(function)
        if not callable(function):
            raise UsageError(f"A tool must be a function, not {function!r}.")
        marks = getattr(function, _MARK, {})
        origin = origin_of(function)
        name = marks.get("name") or getattr(origin, "__name__", type(origin).__name__)
        if not _NAME.fullmatch(name):
            raise UsageError(f'{name!r} cannot be the name of a tool. Give it one: tool(function, name="...").')
        self.function = function
        self.read_only = marks.get("read_only", read_only)
        self.polls = marks.get("polls", False)
        try:
            self.name = name
            parameters = compact_schema(self._converter.json_schema())
        except (*_SIGNATURE_ERRORS, PydanticUserError) as error:
            cause = explain(error).split(". ")[0]
            raise UsageError(f"The tool {name} has a parameter that a model cannot supply ({cause}).") from None
        docstring = inspect.getdoc(origin) or ""
        self.outline = ToolSpec(name, "", copy.deepcopy(parameters))
        outlined = outline(docstring, self.outline.parameters["properties"])
        self.outline.description = marks.get("description") or outlined
        described = describe(docstring, parameters["properties"], self._hidden())
        super().__init__(name, marks.get("description") or described, parameters)
        self.preview_function = marks.get("preview")
        if self.preview_function is not None:
            self._check_preview(self.preview_function)

    def _check_preview(self, preview: Callable[..., Any]) -> None:
        positional, named = self._converter.split(dict.fromkeys([*self.parameters["properties"], *self._contexts]))
        try:
            inspect.signature(preview).bind(*positional, **named)
        except (TypeError, ValueError) as error:
            raise UsageError(
                f"The preview of {self.name} must be a function that takes the same arguments ({error})."
            ) from None
        if inspect.unwrap(preview) is inspect.unwrap(self.function):
            raise UsageError(f"{self.name} cannot be its own preview, which must have no effect.")

    @classmethod
    def of(cls, function: "Tool | Callable[..., Any]", *, read_only: bool = False) -> "Tool":
        if isinstance(function, Tool):
            return function
        return cls(function, read_only=read_only)

    @functools.cached_property
    def _converter(self) -> SignatureArguments | SchemaArguments:
        schema = getattr(self.function, _MARK, {}).get("parameters")
        if schema is None:
            return SignatureArguments(self.name, *open_signature(self.function))
        if not isinstance(schema, dict):
            raise TypeError("parameters must be a JSON Schema, as a dict")
        return SchemaArguments(schema)

    @functools.cached_property
    def _contexts(self) -> list[str]:
        """The names of the parameters that take the `RunContext`."""
        with suppress(*_SIGNATURE_ERRORS):  # Its schema is given, then.
            signature, _ = open_signature(self.function)
            return [name for name, parameter in signature.parameters.items() if takes_context(parameter)]
        return []

    def _hidden(self) -> set[str]:
        """Return the names of the parameters that a partial or Forestep fills."""
        with suppress(*_SIGNATURE_ERRORS):
            _, bound = open_signature(self.function)
            return {*bound, *self._contexts}
        return set()

    def __getstate__(self) -> dict[str, Any]:
        """Leave out a converter whose generated class cannot be pickled. It is made again on first use."""
        state = dict(vars(self))
        if isinstance(state.get("_converter"), SignatureArguments):
            del state["_converter"]
        return state

    def check(self, args: dict[str, Any]) -> dict[str, Any]:
        return self._converter.check(args)

    def arguments(self, args: dict[str, Any]) -> dict[str, Any]:
        """Return the values that a call runs with, defaults included. Raises `ValueError` for unfit arguments."""
        return self._converter.convert(args)

    def real_values(self, args: dict[str, Any]) -> dict[str, Any]:
        """Return `arguments` as plain data, for an approver."""
        values: dict[str, Any] = as_shown(args, self.arguments(args))
        return values

    def corrected(self, args: dict[str, Any], corrections: Mapping[str, Any]) -> dict[str, Any]:
        """Return the arguments with an approver's corrections. Raises `ValueError` unless those would run as given."""
        checked = self.check(args | to_jsonable_python(dict(corrections)))
        values = self.real_values(checked)
        for name in corrections:
            if checked.get(name) is not None and not is_part_of(checked[name], values[name]):
                raise ValueError(f"the tool would get {name} as {json.dumps(values[name], ensure_ascii=False)}")
        return checked

    def is_write(self, args: dict[str, Any]) -> bool:
        """Tell whether a call may change something."""
        return not self.read_only

    async def run(self, args: dict[str, Any], context: RunContext | None = None) -> str | Observation:
        """Call the function, and return its result as text, or as an observation if it holds files."""
        return await self._call(self.function, args, context)

    @property
    def has_preview(self) -> bool:
        return self.preview_function is not None

    async def preview(self, args: dict[str, Any], context: RunContext | None = None) -> str | Observation:
        """Return what a call would do, for a tool that `has_preview`. It raises where the call would."""
        assert self.preview_function
        return await self._call(self.preview_function, args, context)

    async def _call(
        self, function: Callable[..., Any], args: dict[str, Any], context: RunContext | None
    ) -> str | Observation:
        values = self.arguments(args) | dict.fromkeys(self._contexts, context or RunContext())
        positional, named = self._converter.split(values)
        result = await call_user(function, *positional, **named)
        try:
            if isinstance(result, AsyncIterator):
                result = await call_user(collected, result)
            return result if type(result) is str else await in_thread(as_result, result)
        except Abort:
            raise
        except Exception as error:  # The function itself has run.
            raise OutcomeUnknownError(explain_plainly(error)) from error
