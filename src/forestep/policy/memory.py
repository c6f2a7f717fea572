"""The agent's own successful episodes, kept as worked examples."""

import json
from dataclasses import dataclass
from pathlib import Path

from forestep.core.text import digest


@dataclass(frozen=True)
class Memory:
    examples: list[str]
    privileges: list[str]
    """What its episodes were told that a shipped agent would not know."""

    @classmethod
    def load(cls, file: Path) -> "Memory":
        stored = json.loads(file.read_bytes())
        return cls(stored["examples"], stored["privileges"])

    @property
    def digest(self) -> str:
        return digest(self.examples)
