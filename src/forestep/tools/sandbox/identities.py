"""Which of the host's user ids stand behind those of a sandbox."""

import getpass
import os
import shutil
from pathlib import Path

COUNT = 65536
FIRST_SPARE = 0x6F5E0000
"""Root's sandboxes run under ids that own nothing, from the range that systemd leaves to containers.

The kernel's limit on processes does not bind the real root, who also owns the devices that a sandbox is shown.
"""


def is_real_root() -> bool:
    """As opposed to the root of a container that an ordinary user started."""
    return os.geteuid() == 0 and Path("/proc/self/uid_map").read_text().split() == ["0", "0", str(2**32 - 1)]


def ranges(kind: str) -> list[tuple[int, int, int]]:
    """For `uid` or `gid`: the first id inside, the first id outside, and how many follow."""
    if is_real_root():
        return [(0, FIRST_SPARE, COUNT)]
    own = (0, os.geteuid() if kind == "uid" else os.getegid(), 1)
    return [own, *_subordinate(kind)] if _subordinate("uid") and _subordinate("gid") else [own]


def _subordinate(kind: str) -> list[tuple[int, int, int]]:
    try:
        rows = [line.split(":") for line in Path(f"/etc/sub{kind}").read_text().splitlines()]
        names = (getpass.getuser(), str(os.geteuid()))
    except (OSError, KeyError):
        return []
    granted = [(1, int(row[1]), min(int(row[2]), COUNT - 1)) for row in rows if len(row) == 3 and row[0] in names]
    return granted[:1] if shutil.which(f"new{kind}map") else []
