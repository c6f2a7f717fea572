"""The variant that a run's verdict names, as an agent file in the run's folder."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path

from forestep.agent.agent import Agent
from forestep.agent_file.saving import FILE_NAME, agent_file_text
from forestep.core.errors import ForestepError, explain
from forestep.core.text import digest
from forestep.evaluation.variants import Variant
from forestep.report.report import Report
from forestep.runs.reader import folder_of
from forestep.runs.writer import RunWriter

log = logging.getLogger("forestep")

_FILE_NAMES = (FILE_NAME, "winner.yaml")
"""The second is for a folder where the first is the user's."""
_FACT = "agent files"
_FROM_EARLIER = "# It was evaluated by an earlier command. The files that it names may have changed since.\n"


def save_winner(report: Report, variants: Mapping[str, Variant], folder: Path) -> Path | None:
    """Write the winner's file, or remove an outdated one. A failure is only logged, since the results are safe.

    Args:
        variants: Those of this evaluation, by key. The run remembers them, since one may win a later evaluation.
    """
    folder = folder_of(folder)
    try:
        text = _remember(variants, folder).get(report.best_variant or "")
        if text and report.best_variant not in variants:
            text = _FROM_EARLIER + text
        return _replace_winner(folder, text)
    except (ForestepError, OSError, ValueError) as error:
        log.warning("The winner was not written as an agent file: %s", explain(error))
        return None


def _remember(variants: Mapping[str, Variant], folder: Path) -> dict[str, str]:
    """Store these variants' agent files in the run, and return all that it holds, by key. A function has none."""
    with RunWriter(folder) as run:
        stored: dict[str, str] = run.fact(_FACT) or {}
        texts = dict(stored)
        for key, variant in variants.items():
            if isinstance(variant.agent, Agent):
                texts[key], _ = agent_file_text(variant.agent, folder, portable=False, strategy=variant.strategy)
        if texts != stored:
            run.note(_FACT, texts)
    return texts


def _replace_winner(folder: Path, text: str | None) -> Path | None:
    free = []
    for name in _FILE_NAMES:
        file = folder / name
        if _is_ours(file):
            file.unlink()
        if not os.path.lexists(file):
            free.append(file)
    if text is None:
        return None
    if not free:
        raise FileExistsError(f"{' and '.join(_FILE_NAMES)} in {folder} are yours, and stay as they are.")
    free[0].write_text(_heading(text) + text, encoding="utf-8")
    return free[0]


def _heading(text: str) -> str:
    return f"# The winner of this run. The next evaluation replaces this file, unless you edit it. {digest(text)[:8]}\n"


def _is_ours(file: Path) -> bool:
    if not file.is_file():
        return False
    heading, newline, text = file.read_text(encoding="utf-8", errors="replace").partition("\n")
    return heading + newline == _heading(text)
