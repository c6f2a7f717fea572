"""The variant that a run's verdict names, as an agent file in the run's folder.

The file points at the user's code, so it stands only while that code is what the winner ran.
"""

import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from forestep.agent.agent import Agent
from forestep.agent_file.describing import describe
from forestep.agent_file.generated import GeneratedFile
from forestep.agent_file.paths import paths_of_parts
from forestep.agent_file.reading import with_sub_agents
from forestep.agent_file.saving import agent_file_text
from forestep.core.errors import ForestepError, UsageError, explain
from forestep.evaluation.variants import Variant
from forestep.report.report import Report
from forestep.report.wording import listing
from forestep.runs import files
from forestep.runs.reader import RunReader, folder_of
from forestep.runs.variants import edited_files
from forestep.runs.writer import RunWriter
from forestep.tools.database.sqlite import SQLite
from forestep.tools.database.tool import Database

log = logging.getLogger("forestep")

_FILE = GeneratedFile(
    "agent.yaml", "winner.yaml", "The winner of this run. The next evaluation replaces this file, unless you edit it."
)
_AGENTS = "saved agents"
"""The fact that holds a `_SavedAgent` for each variant's key."""
_WRITTEN = "winner"
"""The fact that holds the key of the variant whose file was last written."""


class _SavedAgent(TypedDict):
    text: str
    digests: dict[str, str]
    """Of the code, memory, databases and so on that the text names, by their paths from the run's folder."""


def save_winner(report: Report, variants: Mapping[str, Variant], folder: Path) -> Path | None:
    """Replace the winner's file. If there can be none, log why: the results are safe, so it is no error.

    Args:
        variants: Those of this evaluation, by key. The run remembers them, since one may win a later evaluation.
    """
    folder = folder_of(folder)
    try:
        _FILE.remove(folder)
        with RunWriter(folder) as run:
            _remember(variants, run)
            key = report.best_variant
            if key is None or any(variant.key == key and variant.is_function for variant in run.variants()):
                return None
            text = _text_if_unchanged(key, run)
            if run.fact(_WRITTEN) != key:
                run.note(_WRITTEN, key)
        return _FILE.write(folder, text)
    except (ForestepError, OSError, ValueError) as error:
        log.warning("The winner was not written as an agent file: %s", explain(error))
        return None


def withdraw_outdated_winner(folder: Path) -> None:
    """Remove the winner's file if its code has changed. Call this before evaluating, which may be interrupted."""
    with suppress(ForestepError, OSError), RunReader(folder) as run:  # The evaluation reports a folder's faults.
        key = run.fact(_WRITTEN)
        if key and _edited(key, run):
            _FILE.remove(run.folder)


def _remember(variants: Mapping[str, Variant], run: RunWriter) -> None:
    stored: dict[str, _SavedAgent] = run.fact(_AGENTS) or {}
    agents = dict(stored)
    for key, variant in variants.items():
        if isinstance(variant.agent, Agent):
            text, _ = agent_file_text(variant.agent, run.folder, variant.strategy)
            described = with_sub_agents(describe(variant.agent, variant.strategy))
            paths = [path for file in described.values() for path in paths_of_parts(file)]
            paths += [str(path) for path in described if path]
            for tool in variant.agent.settings.tools:
                if isinstance(tool, Database) and isinstance(tool.engine, SQLite):
                    paths += [str(source.resolve()) for source in tool.engine.sources]
            digests = {os.path.relpath(path, run.folder.resolve()): _digest_of(Path(path)) for path in paths}
            agents[key] = _SavedAgent(text=text, digests=digests)
    if agents != stored:
        run.note(_AGENTS, agents)


def _text_if_unchanged(key: str, run: RunReader) -> str:
    """Return a variant's agent file, or raise `UsageError` if that might now run something else."""
    saved: _SavedAgent | None = (run.fact(_AGENTS) or {}).get(key)
    if saved is None:
        raise UsageError("the run cannot tell whether its code has changed since it ran. Evaluate that agent again.")
    edited = _edited(key, run)
    if edited:
        raise UsageError(
            f"{listing(edited)} changed after it was measured, so the file would run something else. "
            "Undo that and evaluate again, or evaluate the present agent into a new --out."
        )
    return saved["text"]


def _edited(key: str, run: RunReader) -> list[str]:
    """Return the files that a remembered variant's agent file names, or that its code used, and that have changed."""
    names = []
    for name, digest in run.fact(_AGENTS)[key]["digests"].items():
        path = run.folder.resolve() / name
        if _digest_of(path) != digest:
            names.append(files.name_of(files.absolute(path)))
    for variant in run.variants():
        if variant.key == key:
            names += edited_files(variant)
    return sorted(set(names))


def _digest_of(path: Path) -> str:
    return files.digest_of(path / files.TREE if path.is_dir() else path)
