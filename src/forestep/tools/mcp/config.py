"""Which MCP servers to use: from a command, a URL or an `mcpServers` file. No message quotes what may be a secret."""

import io
import json
import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from pydantic import ValidationError

from forestep.core.errors import UsageError, explain, require
from forestep.core.variables import expand
from forestep.tables.text import read_file, unify_line_ends
from forestep.tools.mcp.server import ServerConfig

SUFFIXES = (".json", ".jsonc")

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_TRUE = ("true", "yes", "on", "1")
_FALSE = ("false", "no", "off", "0")
"""An agent file gives its booleans as they are written."""


def read_servers(source: str | os.PathLike[str] | Mapping[str, Any]) -> list[ServerConfig]:
    """Return the servers that a command, a URL, JSON text, a JSON file or a dict names."""
    if isinstance(source, Mapping):
        return _enabled_servers(source, "The MCP settings", Path())
    if not isinstance(source, str | os.PathLike):
        raise UsageError(f"An MCP server is a command, a URL, a JSON file or a dict, not a {type(source).__name__}.")
    text = os.fspath(source).strip()
    if re.match(r"[\w+]+://", text):
        return [_validated_server({"url": text}, "The MCP server")]
    if text.startswith("{"):
        return _enabled_servers(_parse_json(text, "The MCP settings"), "The MCP settings", Path())
    if text.lower().endswith(SUFFIXES) and (os.path.lexists(text) or " " not in text):
        file = Path(text).expanduser()
        content = read_file(file, max_megabytes=10)
        return _enabled_servers(_parse_json(content, str(file)), str(file), file.parent)
    return [_validated_server(_entry_for_command(text), "The MCP server")]


def _entry_for_command(line: str) -> dict[str, Any]:
    """Return the entry that a line such as `KEY=value program --flag` stands for."""
    if os.name == "nt":  # There a backslash is part of a path, and escapes nothing.
        line = line.replace("\\", "\\\\")
    try:
        words = shlex.split(line)
    except ValueError:
        raise UsageError("A quote in the MCP server's command is never closed.") from None
    env: dict[str, str] = {}
    for index, word in enumerate(words):
        assignment = _ASSIGNMENT.fullmatch(word)
        if not assignment:
            return {"command": word, "args": words[index + 1 :], "env": env}
        env[assignment[1]] = assignment[2]
    return {"command": "", "args": [], "env": env}


def _parse_json(text: str, origin: str) -> Any:
    """Parse JSON with the comments and trailing commas that editors allow in their settings."""
    require("mcp", "An MCP server", "jsonc")
    import jsonc

    try:
        # A comment takes the next line-end character with it. With two of them, the lines keep their numbers.
        return jsonc.loads(unify_line_ends(text).replace("\n", "\r\n"))
    except json.JSONDecodeError as error:
        raise UsageError(f"{origin}, near line {error.lineno}: this is not JSON ({error.msg}).") from None
    except RecursionError:
        raise UsageError(f"{origin} is nested too deeply.") from None


def _enabled_servers(settings: Any, origin: str, folder: Path) -> list[ServerConfig]:
    """Read the servers that are not disabled.

    `origin` names the settings in messages, and a relative `cwd` or `envFile` starts from `folder`.
    """
    servers = []
    for name, entry in _entries_by_name(settings, origin).items():
        if str(entry.get("disabled")).lower() in _TRUE or str(entry.get("enabled")).lower() in _FALSE:
            continue
        entry_origin = f"{origin}, server {name}" if name else origin
        for key in ("read_only", "not_tools"):  # Other unknown keys are ignored, but these would seem to restrict it.
            if key in entry:
                raise UsageError(f"{entry_origin}: {key} is no key of a server. List tools under its disabledTools.")
        try:
            server = _validated_server(_expanded(entry, entry_origin, folder) | {"name": name}, entry_origin)
        except RecursionError:
            raise UsageError(f"{entry_origin} is nested too deeply.") from None
        if server.env_file:
            server.env = _variables_in(folder / Path(server.env_file).expanduser()) | server.env
        if server.cwd:
            server.cwd = str((folder / Path(server.cwd).expanduser()).absolute())
        servers.append(server)
    if not servers:
        raise UsageError(f"{origin} names no server that is enabled.")
    return servers


def _variables_in(file: Path) -> dict[str, str]:
    variables = dotenv_values(stream=io.StringIO(read_file(file, max_megabytes=1)))
    return {name: value for name, value in variables.items() if value is not None}


def _entries_by_name(settings: Any, origin: str) -> Mapping[str, Mapping[str, Any]]:
    match settings:
        case {"mcpServers": entries} | {"servers": entries}:
            pass
        case {"command": _} | {"url": _}:
            entries = {"": settings}
        case _:
            entries = None
    if not isinstance(entries, Mapping) or not all(isinstance(entry, Mapping) for entry in entries.values()):
        raise UsageError(f'{origin} must have the form {{"mcpServers": {{"NAME": {{"command": ...}}}}}}.')
    return entries


def _expanded(value: Any, origin: str, folder: Path) -> Any:
    """Return the value without nulls, and with each `${NAME}` or `${NAME:-default}` filled in."""
    if isinstance(value, Mapping):
        return {key: _expanded(item, origin, folder) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_expanded(item, origin, folder) for item in value]
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, str):
        if "${input:" in value:
            raise UsageError(
                f"{origin} uses ${{input:...}}, for which only an editor can ask. Write ${{NAME}}, and set it."
            )
        try:
            return expand(value, {"workspaceFolder": str(_workspace(folder))}, strict=False)
        except UsageError as error:
            raise UsageError(f"{origin}: {error}") from None
    return value


def _workspace(folder: Path) -> Path:
    """Return the project that a settings file belongs to. Editors keep the file in a hidden folder of it."""
    folder = folder.absolute()
    return folder.parent if folder.name in (".vscode", ".cursor") else folder


def _validated_server(entry: dict[str, Any], origin: str) -> ServerConfig:
    try:
        return ServerConfig.model_validate(entry)
    except ValidationError as error:
        raise UsageError(f"{origin}: {explain(error).replace('Value error, ', '')}.") from None
