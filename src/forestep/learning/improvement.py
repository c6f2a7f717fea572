"""What `improve` gives back, and the folder that it leaves."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from forestep.agent.agent import Agent
from forestep.agent_file.generated import GeneratedFile
from forestep.agent_file.saving import AGENT_FILE
from forestep.core.errors import UsageError
from forestep.core.text import scrub
from forestep.core.usage import Usage
from forestep.learning.adoption import AdoptionDecision
from forestep.report.compare.costs import MeanUsage

FORMAT = 1
SUMMARY_NAME = "improve.json"
CANDIDATE_FILE = GeneratedFile(
    "candidate.yaml",
    "candidate.new.yaml",
    "A candidate that was tested and NOT adopted. The next improve replaces this file, unless you edit it.",
)


@dataclass(frozen=True, kw_only=True)
class Improvement(AdoptionDecision):
    """The result of `improve`: the agent to ship, and the evidence for it."""

    agent: Agent[Any] = field(repr=False)
    """The agent to ship: the chosen candidate if it was adopted, and else the original."""
    file: Path
    """The agent file that `agent` is saved in."""
    candidate_file: Path | None
    """The agent file of a candidate that was tested and not adopted."""
    method: str | None
    """The candidate that did best on the validation tasks, if any method made one."""
    changes: Sequence[str]
    """How that candidate differs from the original."""
    learned_from: str
    privileges: Sequence[str]
    """What it learned from that a shipped agent would not have, such as gold solutions."""
    validation: Mapping[str, float]
    """The score of the original and of each candidate."""
    teacher_score: float | None
    """A scripted teacher's own score on the test tasks."""
    usage: Usage
    """What the whole process used, over all its restarts."""
    test_run: Path | None
    """The stored run of the test tasks. Without a candidate they are not run."""

    def to_dict(self, start: Path | None = None) -> dict[str, Any]:
        """Return the result as `forestep improve --json` prints it, or with its paths relative to `start`."""
        fields = {
            name: asdict(value) if isinstance(value, Usage | MeanUsage) else value for name, value in vars(self).items()
        }
        del fields["file"], fields["candidate_file"]
        for name, path in {"agent": self.file, "candidate": self.candidate_file, "test_run": self.test_run}.items():
            fields[name] = path and (path.relative_to(start).as_posix() if start else str(path))
        return fields | {"interval": self.interval and list(self.interval)}


def check_folder(folder: Path, agent: Agent[Any]) -> None:
    """Refuse a folder that holds the user's own agent, or what this agent learned before."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. --out names a folder.")
    if (folder / AGENT_FILE.name).exists() and not (folder / SUMMARY_NAME).exists():
        raise UsageError(f"{folder} already has an {AGENT_FILE.name} of yours. Choose a new --out.")
    for option in ("memory", "adapter"):
        learned = getattr(agent.settings, option)
        if learned and Path(learned).resolve().is_relative_to(folder.resolve()):
            raise UsageError(f"This agent's {option} lies in {folder}. To improve it further, choose a new --out.")


def save_summary(folder: Path, improvement: Improvement | None) -> None:
    """Write `improve.json`. Without an `improvement`, only mark the folder as one that `improve` may write in."""
    summary: dict[str, Any] = {"format": FORMAT}
    if improvement:
        summary |= improvement.to_dict(folder)
    elif (folder / SUMMARY_NAME).exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SUMMARY_NAME).write_text(scrub(json.dumps(summary, indent=2)) + "\n", encoding="utf-8")
