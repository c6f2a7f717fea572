"""How a stored run knows an agent's code and tools again. Edits to the user's code count, and edits to ours do not."""

import inspect
from typing import Any

from forestep.core.text import digest
from forestep.environments.factory import EnvironmentFactory
from forestep.runs.identity import Label, mark_defaults
from forestep.tools.database.tool import Database
from forestep.tools.function import Tool
from forestep.tools.mcp.tool import MCPTool
from forestep.tools.shell import Shell
from forestep.tools.signatures import origin_of


def is_built_in(code: Any) -> bool:
    return str(getattr(origin_of(code), "__module__", "")).startswith("forestep.")


def code_fingerprint(code: Any) -> str:
    """The name of a function or class, with a digest of its source if it is the user's."""
    code = origin_of(code)
    name = getattr(code, "__name__", type(code).__name__)
    if is_built_in(code):
        return name
    try:
        return f"{name} (source {digest(inspect.getsource(code))[:8]})"
    except (OSError, TypeError):
        return name


def tool_fingerprint(tool: Tool) -> dict[str, Any]:
    fingerprint: dict[str, Any]
    if isinstance(tool, Shell):
        fingerprint = {"folder": tool.folder.name, "place": digest(str(tool.folder))[:8]}
    elif isinstance(tool, Database):
        fingerprint = tool.engine.fingerprint()
    elif isinstance(tool, MCPTool):
        fingerprint = tool.fingerprint()
    else:
        fingerprint = {"code": code_fingerprint(tool.function), "parameters": list(tool.parameters["properties"])}
        if tool.preview_function:
            fingerprint["preview"] = code_fingerprint(tool.preview_function)
    return fingerprint | {"read-only": tool.read_only}


def environment_fingerprint(factory: EnvironmentFactory) -> dict[str, Any]:
    if is_built_in(factory.kind):
        return {"class": Label(factory.kind.__name__), **mark_defaults(factory.options, factory.kind)}
    return {"class": code_fingerprint(factory.kind), **factory.options}
