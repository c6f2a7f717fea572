"""Writing an agent as an agent file."""

import json
import logging
import os
from pathlib import Path
from typing import Any

import yaml

from forestep.agent.agent import Agent
from forestep.agent.strategy import StrategyLike
from forestep.agent_file.copying import Copier
from forestep.agent_file.describing import describe
from forestep.agent_file.keys import AgentFile
from forestep.agent_file.paths import Kind, anchored, with_paths_moved
from forestep.agent_file.reading import VERSION
from forestep.agent_file.secrets import SecretRemover
from forestep.core.text import scrub
from forestep.core.variables import escape
from forestep.tools.mcp.config import read_servers

log = logging.getLogger("forestep")

FILE_NAME = "agent.yaml"


def save_agent(agent: Agent[Any], folder: str | os.PathLike[str], *, portable: bool) -> Path:
    """Write `folder/agent.yaml`, which holds no secret. What it lacks is logged, and noted at its top.

    Args:
        portable: Copy the files that the agent needs into the folder. Otherwise the file points at the originals.
    """
    file = Path(folder, FILE_NAME)
    text, notes = agent_file_text(agent, file.parent, portable=portable)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    for note in notes:
        log.warning("%s: %s", file, note)
    return file


def agent_file_text(
    agent: Agent[Any], folder: Path, *, portable: bool, strategy: "StrategyLike | None" = None
) -> tuple[str, list[str]]:
    """Return an agent file's text for `folder`, and the notes at its top. `strategy` stands in for the agent's own."""
    keys = describe(agent, strategy)
    folder = folder.resolve()
    notes: list[str] = []
    if portable:
        keys, notes = _copied_into(folder, keys)
    keys = with_paths_moved(keys, lambda path, kind: _as_seen_from(folder, path, kind, portable))

    secrets = SecretRemover(keys.templates)
    content = {"version": VERSION} | secrets.clean(keys.model_dump(exclude_defaults=True))
    if secrets.unset_variables:
        notes.append(f"Secrets were left out. Set {', '.join(secrets.unset_variables)} to load this agent.")
    if keys.needs:
        notes.append(f"Pass {', '.join(keys.needs)} to Agent.from_file, since a file cannot hold that.")
    comments = "".join(f"# {' '.join(scrub(note).split())}\n" for note in notes)
    return comments + yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120), notes


def _copied_into(folder: Path, keys: AgentFile) -> tuple[AgentFile, list[str]]:
    keys = _with_servers_written_out(keys)
    paths: list[tuple[Path, Kind]] = []

    def collect(path: str, kind: Kind) -> str:
        paths.append((Path(path).resolve(), kind))
        return path

    def copy(path: str, kind: Kind) -> str:
        is_hub_id = not Path(path).is_absolute()
        return path if is_hub_id else str(copier.place(Path(path).resolve(), kind))

    with_paths_moved(keys, collect)
    copier = Copier(folder, paths)
    copied = with_paths_moved(keys, copy)
    return copied, list(dict.fromkeys(copier.notes))


def _with_servers_written_out(keys: AgentFile) -> AgentFile:
    """Write out the servers of each MCP configuration, which is not copied since it may hold secrets."""
    sources = []
    for source in keys.mcp:
        if isinstance(source, str) and Path(source).suffix.lower() == ".json" and Path(source).is_file():
            servers = {}
            for server in read_servers(source):
                servers[server.name] = server.model_dump(exclude_defaults=True, exclude={"name"})
            source = {"mcpServers": json.loads(escape(json.dumps(servers)))}  # They are expanded again when read.
        sources.append(source)
    return anchored(keys.changed(mcp=sources), Path())


def _as_seen_from(folder: Path, path: str, kind: Kind, portable: bool) -> str:
    """Make a path relative if it is likely to move with the folder: it is inside it, or in the current project."""
    if not Path(path).is_absolute():
        return path
    in_project = folder.is_relative_to(Path.cwd()) and Path(path).is_relative_to(Path.cwd())
    if not Path(path).is_relative_to(folder) and (portable or not in_project):
        return path
    relative = Path(os.path.relpath(path, folder)).as_posix()
    if kind == "model" and not relative.startswith("."):
        return f"./{relative}"  # Or it would read as a hub id.
    return relative


class _Dumper(yaml.SafeDumper):
    """Writes text of several lines as a block, which people can read and edit."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = "|" if "\n" in data else None
        if set(data) & set("\x85\u2028\u2029"):  # YAML reads these as line breaks unless they are escaped.
            style = '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_str)
