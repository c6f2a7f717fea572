"""Which MCP servers to use: from a command, a URL or an `mcpServers` file. No message quotes what may be a secret."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from forestep.core.errors import UsageError, explain
from forestep.tables.text import read_file
from forestep.tools.mcp.server import Server

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)


def read_servers(source: str | os.PathLike[str] | Mapping[str, Any]) -> list[Server]:
    if isinstance(source, Mapping):
        return _configured(source, "The MCP settings", Path())
    if not isinstance(source, str | os.PathLike):
        raise UsageError(f"An MCP server is a command, a URL, a JSON file or a dict, not a {type(source).__name__}.")
    text = os.fspath(source).strip()
    if re.match(r"[\w+]+://", text):
        return [_server({"url": text}, "The MCP server")]
    if text.startswith("{"):
        return _configured(_parsed(text, "The MCP settings"), "The MCP settings", Path())
    if text.lower().endswith(".json") and (os.path.lexists(text) or " " not in text):
        file = Path(text).expanduser()
        content = read_file(file, max_megabytes=10)
        return _configured(_parsed(content, str(file)), str(file), file.parent)
    return [_server(_command(text), "The MCP server")]


def _command(line: str) -> dict[str, Any]:
    try:
        words = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
    except ValueError:
        raise UsageError("A quote in the MCP server's command is never closed.") from None
    env = {}
    while words and (assignment := _ASSIGNMENT.fullmatch(words[0])):
        env[assignment[1]] = assignment[2]
        del words[0]
    return {"command": words[0] if words else "", "args": words[1:], "env": env}


def _parsed(text: str, place: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise UsageError(f"{place}, line {error.lineno}: this is not JSON ({error.msg}).") from None
    except RecursionError:
        raise UsageError(f"{place} is nested too deeply.") from None


def _configured(settings: Any, place: str, folder: Path) -> list[Server]:
    settings = settings if isinstance(settings, Mapping) else {}
    single = {"": settings} if settings.keys() & {"command", "url"} else None
    entries = settings.get("mcpServers", settings.get("servers", single))
    if not isinstance(entries, Mapping) or not all(isinstance(entry, Mapping) for entry in entries.values()):
        raise UsageError(f'{place} must have the form {{"mcpServers": {{"NAME": {{"command": ...}}}}}}.')
    servers = []
    for name, entry in entries.items():
        if entry.get("disabled") in (True, "true") or entry.get("enabled") in (False, "false"):
            continue
        where = f"{place}, server {name}" if name else place
        server = _server(_expanded(entry, where) | {"name": name}, where)
        if server.cwd:
            server.cwd = str((folder / Path(server.cwd).expanduser()).absolute())
        servers.append(server)
    if not servers:
        raise UsageError(f"{place} names no server that is enabled.")
    return servers


def _expanded(value: Any, place: str) -> Any:
    """With each `${NAME}` or `${NAME:-default}` filled in from the environment, and without nulls."""

    def lookup(variable: re.Match[str]) -> str:
        found = os.environ.get(variable[1], variable[2])
        if found is None:
            raise UsageError(f"{place} uses the variable {variable[1]}, which is not set.")
        return found

    if isinstance(value, Mapping):
        return {key: _expanded(each, place) for key, each in value.items() if each is not None}
    if isinstance(value, list | tuple):
        return [_expanded(each, place) for each in value]
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return _VARIABLE.sub(lookup, value) if isinstance(value, str) else value


def _server(entry: dict[str, Any], place: str) -> Server:
    try:
        return Server.model_validate(entry)
    except ValidationError as error:
        raise UsageError(f"{place}: {explain(error).replace('Value error, ', '')}.") from None
