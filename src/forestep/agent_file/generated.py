"""Agent files that a command writes again on each run, without ever replacing the user's edits."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

from forestep.core.errors import UsageError
from forestep.core.text import digest

log = logging.getLogger("forestep")


@dataclass(frozen=True)
class GeneratedFile:
    """A file whose first line holds a digest of the rest. One that no longer matches is the user's."""

    name: str
    other_name: str
    """Used where a file called `name` is the user's."""
    heading: str

    def write(self, folder: Path, text: str) -> Path:
        """Replace what an earlier run wrote, and return the new file."""
        self.remove(folder)
        usual = folder / self.name
        other = folder / self.other_name
        file = other if os.path.lexists(usual) else usual
        if os.path.lexists(file):
            raise UsageError(f"{usual} and {other} are yours, and stay as they are. Move one, and run this again.")
        folder.mkdir(parents=True, exist_ok=True)
        file.write_text(self._first_line(text) + text, encoding="utf-8")
        if file == other:
            log.warning("%s may hold your edits, so it stays as it is. This run's file is %s.", usual, other)
        return file

    def remove(self, folder: Path) -> None:
        """Delete what an earlier run wrote, unless it was edited."""
        for name in (self.name, self.other_name):
            if self._is_unedited(folder / name):
                (folder / name).unlink()

    def _first_line(self, text: str) -> str:
        return f"# {self.heading} {digest(text)[:8]}\n"

    def _is_unedited(self, file: Path) -> bool:
        if file.is_symlink() or not file.is_file():
            return False
        first_line, newline, text = file.read_text(encoding="utf-8", errors="replace").partition("\n")
        return first_line + newline == self._first_line(text)
