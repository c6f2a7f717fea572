"""The variant that a run's verdict names, as an agent file in the run's folder."""

import logging
from collections.abc import Mapping
from pathlib import Path

from forestep.agent.agent import Agent
from forestep.agent_file.generated import GeneratedFile
from forestep.agent_file.saving import agent_file_text
from forestep.core.errors import ForestepError, explain
from forestep.evaluation.variants import Variant
from forestep.report.report import Report
from forestep.runs.reader import folder_of
from forestep.runs.writer import RunWriter

log = logging.getLogger("forestep")

_FILE = GeneratedFile(
    "agent.yaml", "winner.yaml", "The winner of this run. The next evaluation replaces this file, unless you edit it."
)
_FACT = "agent files"
_FROM_EARLIER = "# It was evaluated by an earlier command. The files that it names may have changed since.\n"


def save_winner(report: Report, variants: Mapping[str, Variant], folder: Path) -> Path | None:
    """Write the winner's file, or remove an outdated one. A failure is only logged, since the results are safe.

    Args:
        variants: Those of this evaluation, by key. The run remembers them, since one may win a later evaluation.
    """
    folder = folder_of(folder)
    try:
        _FILE.remove(folder)
        text = _remember(variants, folder).get(report.best_variant or "")
        if text and report.best_variant not in variants:
            text = _FROM_EARLIER + text
        return _FILE.write(folder, text) if text else None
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
                texts[key], _ = agent_file_text(variant.agent, folder, variant.strategy)
        if texts != stored:
            run.note(_FACT, texts)
    return texts
