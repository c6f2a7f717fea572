"""The tool objects of LangChain and Pydantic AI, known by their classes' names, so that neither is imported."""

import inspect
from collections.abc import Callable
from typing import Any

from forestep.core.errors import UsageError

_LANGCHAIN = ("langchain_core", "BaseTool")
_PYDANTIC_AI = ("pydantic_ai", "Tool")


def is_foreign(value: object) -> bool:
    """Tell whether a value is a tool of LangChain or of Pydantic AI."""
    return _is_a(value, _LANGCHAIN) or _is_a(value, _PYDANTIC_AI)


def as_function(foreign: Any) -> tuple[Callable[..., Any], dict[str, Any]]:
    """Return a function that runs another library's tool, and the options of `tool` that describe it."""
    options = {"name": foreign.name, "description": foreign.description or ""}
    if _is_a(foreign, _LANGCHAIN):
        return _invoker(foreign), options | {"parameters": _langchain_schema(foreign)}
    if foreign.takes_ctx:
        raise UsageError(
            f"The tool {foreign.name} takes Pydantic AI's RunContext. Wrap it in a function that takes Forestep's."
        )
    if inspect.getfullargspec(foreign.function).varkw:  # As for Tool.from_schema, the signature does not say all.
        options["parameters"] = foreign.function_schema.json_schema
    return foreign.function, options


def _invoker(foreign: Any) -> Callable[..., Any]:
    async def invoke_async(**arguments: Any) -> Any:
        return await foreign.ainvoke(arguments)

    def invoke(**arguments: Any) -> Any:
        return foreign.invoke(arguments)

    source = getattr(foreign, "func", None) or getattr(foreign, "coroutine", None) or type(foreign)
    invoker: Any = invoke if getattr(foreign, "func", None) else invoke_async
    invoker.__wrapped__ = source  # So that a stored run notices edits to it.
    function: Callable[..., Any] = invoker
    return function


def _langchain_schema(foreign: Any) -> dict[str, Any]:
    """Return the schema of a LangChain tool's arguments, without those that LangChain injects."""
    schema = foreign.tool_call_schema
    if foreign.args_schema is None and "tool_input" in foreign.args:  # The oldest kind, which takes one text.
        return {"properties": foreign.args, "required": ["tool_input"]}
    schema = schema if isinstance(schema, dict) else schema.model_json_schema()
    return {key: value for key, value in schema.items() if key != "description"}


def _is_a(value: object, kind: tuple[str, str]) -> bool:
    return any((base.__module__.partition(".")[0], base.__name__) == kind for base in type(value).__mro__)
