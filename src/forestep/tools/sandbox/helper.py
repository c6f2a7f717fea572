"""A script that a `Workspace` runs inside its sandbox. It takes a job's name, and reads its arguments as JSON."""

import hashlib
import json
import os
import re
import stat
import sys
from itertools import islice
from pathlib import Path
from typing import Any

_SHELL = Path("/run/shell")
_TMP = Path("/tmp")
_BYTES_AS_TEXT = "latin-1"
"""It gives every byte a character, and leaves a key legible to the code that must keep it out of storage."""
_MOST_EDITED_BYTES = 20_000_000
_BYTES_PER_ENTRY = 50
_OWN_VARIABLE = re.compile(
    rb"declare -\S+ (_|BASH\w*|FUNCNAME|PIPESTATUS|DIRSTACK|GROUPS|LINENO"
    rb"|S?RANDOM|SECONDS|EPOCH\w*|SHELLOPTS|HISTCMD)(=|$)"
)
_OWN_FUNCTION = re.compile(rb"^__(settings|write_down) \(\) $.*?^}[^\n]*\n", re.MULTILINE | re.DOTALL)


def view(path: str, start: int, lines: int) -> str:
    if start < 1 or lines < 1:
        raise ValueError("start and lines must be 1 or more.")
    with _existing_file(path).open(encoding="utf-8-sig", errors="replace", newline="\n") as file:
        before = sum(1 for _ in islice(file, start - 1))
        shown = [f"{number}\t{line}".rstrip("\r\n") for number, line in enumerate(islice(file, lines), start)]
        after = sum(1 for _ in file)
    if any("\0" in line for line in shown):
        raise ValueError(f"{path} is no UTF-8 text. Look at it with bash.")
    if after or not shown:
        shown.append(f"[It has {before + len(shown) + after:,} lines.]")
    return "\n".join(shown)


def replace(path: str, old: str, new: str) -> str:
    """Replace bytes, so that the rest of the file stays as it is, whatever its encoding and line ends."""
    file = _existing_file(path)
    if file.stat().st_size > _MOST_EDITED_BYTES:
        raise ValueError(f"{path} is over {_MOST_EDITED_BYTES // 10**6} MB. Edit it with bash.")
    data = file.read_bytes()
    if b"\r\n" in data and data.count(b"\r\n") == data.count(b"\n"):  # `view` shows no carriage returns.
        old, new = (text.replace("\r\n", "\n").replace("\n", "\r\n") for text in (old, new))
    place = data.find(old.encode())
    if not old or place < 0:
        raise ValueError(
            f"{path} does not hold the old text, so nothing was changed. View it, and copy the text exactly."
        )
    if place != data.rfind(old.encode()):
        raise ValueError(f"{path} holds the old text more than once, so nothing was changed. Add the lines around it.")
    with file.open("r+b") as opened:  # In place, since its links and owner must stay.
        opened.seek(place)
        opened.write(new.encode() + data[place + len(old.encode()) :])
        opened.truncate()
    line = data.count(b"\n", 0, place) + 1
    return f"Replaced at line {line}."


def _existing_file(path: str) -> Path:
    file = Path(os.fsdecode((_SHELL / "folder").read_bytes()), path)
    if not file.is_file():
        raise ValueError(f"There is no file at {file}.")
    return file


def keep() -> str:
    """Keep what the last command wrote down for the next one. If it could not, return a note for the model."""
    ended = _SHELL / "ended"
    parts = ended.read_bytes().split(b"\0")
    ended.write_bytes(b"")
    if len(parts) < 4:
        folder = os.fsdecode((_SHELL / "folder").read_bytes())
        return f"[Its changes of folder and variables were not kept. The next command starts in {folder}.]"
    settings, functions, new_folder, _ = parts[-4:]
    defaults = set((_SHELL / "defaults").read_bytes().split(b"\n"))
    changed = [line + b"\n" for line in settings.split(b"\n") if line not in defaults and not _OWN_VARIABLE.match(line)]
    (_SHELL / "variables").write_bytes(b"".join(changed) + _OWN_FUNCTION.sub(b"", functions))
    (_SHELL / "folder").write_bytes(new_folder)
    return ""


def save(most_bytes: int) -> str:
    """Return the state. For a part that is too large, `lost` has a digest, so that unequal states stay unequal."""
    state: dict[str, Any] = {}
    lost = {}
    variables = (_SHELL / "variables").read_bytes()
    if len(variables) > most_bytes // 4:
        lost["variables"] = hashlib.sha256(variables).hexdigest()
    elif variables:
        state["variables"] = [variables.decode(_BYTES_AS_TEXT), (_SHELL / "folder").read_text(_BYTES_AS_TEXT)]

    found = {path: path.lstat() for path in sorted(_TMP.rglob("*"))}
    size = sum(
        each.st_size * stat.S_ISREG(each.st_mode) + len(str(path)) + _BYTES_PER_ENTRY for path, each in found.items()
    )
    if size > most_bytes * 3 // 4:
        listing = [(path, each.st_size, each.st_mtime_ns) for path, each in found.items()]
        lost["/tmp"] = hashlib.sha256(repr(listing).encode()).hexdigest()
    elif found:
        state["/tmp"] = [[str(path), each.st_mode, _content(path, each.st_mode)] for path, each in found.items()]
    return json.dumps(state | {"lost": lost} if lost else state)


def _content(path: Path, mode: int) -> str:
    if stat.S_ISLNK(mode):
        return str(path.readlink())
    return path.read_bytes().decode(_BYTES_AS_TEXT) if stat.S_ISREG(mode) else ""


def restore(variables: list[str] | None, tmp: list[tuple[str, int, str]] | None) -> str:
    declarations, folder = variables or ("", str(Path.cwd()))
    _SHELL.mkdir()
    (_SHELL / "ended").touch()
    (_SHELL / "variables").write_bytes(declarations.encode(_BYTES_AS_TEXT))
    (_SHELL / "folder").write_bytes(folder.encode(_BYTES_AS_TEXT))
    for name, mode, content in tmp or ():
        path = Path(name)
        if stat.S_ISLNK(mode):
            path.symlink_to(content)
        elif stat.S_ISDIR(mode):
            path.mkdir(stat.S_IMODE(mode))
        elif stat.S_ISREG(mode):
            path.write_bytes(content.encode(_BYTES_AS_TEXT))
            path.chmod(stat.S_IMODE(mode))
    return ""


if __name__ == "__main__":
    jobs: dict[str, Any] = {"view": view, "replace": replace, "keep": keep, "save": save, "restore": restore}
    try:
        sys.stdout.buffer.write(jobs[sys.argv[1]](**json.load(sys.stdin)).encode(errors="replace"))
    except (OSError, ValueError) as error:
        sys.exit(str(error))
