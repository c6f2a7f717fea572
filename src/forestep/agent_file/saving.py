"""Writing an agent as an agent file. It points at the user's code and data, and copies none of them."""

import logging
import os
from pathlib import Path
from typing import Any

import yaml

from forestep.agent.agent import Agent
from forestep.agent.strategy import StrategyLike
from forestep.agent_file.describing import describe
from forestep.agent_file.generated import GeneratedFile
from forestep.agent_file.paths import Kind, with_paths_moved
from forestep.agent_file.reading import VERSION
from forestep.agent_file.secrets import SecretRemover
from forestep.core.text import scrub

log = logging.getLogger("forestep")

AGENT_FILE = GeneratedFile(
    "agent.yaml", "agent.new.yaml", "The agent to ship. The next improve replaces this file, unless you edit it."
)


def save_agent(agent: Agent[Any], folder: str | os.PathLike[str], as_file: GeneratedFile = AGENT_FILE) -> Path:
    """Write an agent file, which holds no secret. What it lacks is logged, and noted at its top."""
    text, notes = agent_file_text(agent, Path(folder))
    file = as_file.write(Path(folder), text)
    for note in notes:
        log.warning("%s: %s", file, note)
    return file


def agent_file_text(agent: Agent[Any], folder: Path, strategy: "StrategyLike | None" = None) -> tuple[str, list[str]]:
    """Return an agent file's text for `folder`, and the notes at its top. `strategy` stands in for the agent's own."""
    folder = folder.resolve()
    keys = with_paths_moved(describe(agent, strategy), lambda path, kind: _as_seen_from(folder, path, kind))
    notes = []
    secrets = SecretRemover(keys.templates)
    content = {"version": VERSION} | secrets.clean(keys.model_dump(exclude_defaults=True))
    if secrets.unset_variables:
        notes.append(f"Secrets were left out. Set {', '.join(secrets.unset_variables)} to load this agent.")
    if keys.needs:
        notes.append(f"Pass {', '.join(keys.needs)} to Agent.from_file, since a file cannot hold that.")
    comments = "".join(f"# {' '.join(scrub(note).split())}\n" for note in notes)
    return comments + yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120), notes


def _as_seen_from(folder: Path, path: str, kind: Kind) -> str:
    """Make a path relative if it is likely to move with the folder: it is inside it, or in the current project."""
    if not Path(path).is_absolute():
        return path
    in_project = folder.is_relative_to(Path.cwd()) and Path(path).is_relative_to(Path.cwd())
    if not Path(path).is_relative_to(folder) and not in_project:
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
