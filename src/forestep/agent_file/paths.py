"""Where an agent file's keys name files, so that they can be read from one folder and written for another."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeAlias

from forestep.agent.settings import options_written_as
from forestep.agent_file.keys import AgentEntry, AgentFile, DatabaseEntry, FunctionEntry, ShellEntry, ToolEntry
from forestep.agent_file.references import split_reference
from forestep.tools.database.tool import is_url
from forestep.tools.mcp.config import SUFFIXES, read_servers

Kind: TypeAlias = Literal["part", "place", "model"]
"""A `part` of the agent is code or data of its own. A `place` is a folder or a database that it works in."""
Move: TypeAlias = Callable[[str, Kind], str]

_CODE_KEYS = ("env", *options_written_as("code"))
_DATA_KEYS = ("instructions_file", *options_written_as("data"))
_FOLDER_KEYS = ("shell", *options_written_as("working folder"))
_ENCODER_OPTION = re.compile(r'(:\s*encoder\s*=\s*)("[^"]*"|[^+:]+)')


def anchored(file: AgentFile, folder: Path) -> AgentFile:
    """Return the keys with each relative path made absolute, starting from `folder`."""

    def from_folder(path: str, kind: Kind) -> str:
        absolute = os.path.normpath(folder.resolve() / os.path.expanduser(path))  # noqa: PTH111 (It never raises.)
        is_hub_id = kind == "model" and not path.startswith(".") and not Path(absolute).is_dir()
        return path if is_hub_id else absolute

    return with_paths_moved(file, from_folder)


def paths_of_parts(file: AgentFile) -> list[str]:
    """Return the paths of the code, memory, adapter and so on that the keys name."""
    paths = []

    def collect(path: str, kind: Kind) -> str:
        if kind == "part":
            paths.append(path)
        return path

    with_paths_moved(file, collect)
    return paths


def with_paths_moved(file: AgentFile, move: Move) -> AgentFile:
    return file.changed(**{key: _moved_value(key, value, move) for key, value in file.given.items() if value})


def _moved_value(key: str, value: Any, move: Move) -> Any:
    if (key, value) == ("approve", "pause"):
        return value
    if key in _FOLDER_KEYS:
        return move(value, "place")
    if key in _CODE_KEYS and isinstance(value, str):
        return _moved_code(value, move)
    if key in _DATA_KEYS:
        return move(value, "part")
    match key:
        case "model" | "host_model" if value.startswith("local:"):
            return "local:" + move(value.removeprefix("local:"), "model")
        case "fallback_models":
            return [each.model_copy(update={"model": _moved_value("model", each.model, move)}) for each in value]
        case "strategy":
            return _ENCODER_OPTION.sub(lambda option: _moved_encoder(option, move), value)
        case "tools":
            return [_moved_tool(entry, move) for entry in value]
        case "db":
            return [_moved_database(source, move) for source in value]
        case "mcp":
            return [_moved_server(server, move) for server in value]
        case "examples":
            return [each.model_copy(update={"file": each.file and move(each.file, "part")}) for each in value]
    return value


def _moved_code(reference: str, move: Move) -> str:
    place, name = split_reference(reference)
    if name is None:
        return move(place, "part")
    if place.endswith(".py"):
        return f"{move(place, 'part')}:{name}"
    return reference


def _moved_encoder(option: re.Match[str], move: Move) -> str:
    folder = move(option[2].strip().strip('"'), "part")
    if set(folder) & set("+:,|"):
        folder = f'"{folder}"'
    return option[1] + folder


def _moved_database(source: str, move: Move) -> str:
    return source if is_url(source) else move(source, "place")


def _moved_tool(entry: ToolEntry, move: Move) -> ToolEntry:
    if isinstance(entry, FunctionEntry):
        preview = entry.preview and _moved_code(entry.preview, move)
        return entry.model_copy(update={"function": _moved_code(entry.function, move), "preview": preview})
    if isinstance(entry, DatabaseEntry):
        return entry.model_copy(update={"db": [_moved_database(source, move) for source in entry.db]})
    if isinstance(entry, ShellEntry):
        return entry.model_copy(update={"shell": move(entry.shell, "place")})
    if isinstance(entry, AgentEntry):  # A place, since its own paths start from where it lies.
        return entry.model_copy(update={"agent": move(entry.agent, "place")})
    return _moved_code(entry, move)


def _moved_server(server: str | dict[str, Any], move: Move) -> str | dict[str, Any]:
    """Move an MCP server's paths. A command is given a working folder, since its arguments may be paths."""
    if isinstance(server, str):
        if server.lower().endswith(SUFFIXES) and not re.search(r"://|\s-|\.\w+\s", server):
            return move(server, "part")
        if re.match(r"\s*([\w+]+://|\{)", server):
            return server
        server = read_servers(server)[0].model_dump(exclude_defaults=True, exclude={"name"})
    if "command" in server:
        return server | {"cwd": move(str(server.get("cwd") or "."), "place")}
    moved = dict(server)
    for key in ("mcpServers", "servers"):
        if isinstance(server.get(key), dict) and all(isinstance(entry, dict) for entry in server[key].values()):
            moved[key] = {name: _moved_server(entry, move) for name, entry in server[key].items()}
    return moved
