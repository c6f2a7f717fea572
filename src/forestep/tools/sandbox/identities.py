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
    """Tell whether this is the host's root, and not the root of a container that an ordinary user started."""
    return os.geteuid() == 0 and Path("/proc/self/uid_map").read_text().split() == ["0", "0", str(2**32 - 1)]


def ranges(kind: str) -> list[tuple[int, int, int]]:
    """Return the map of `uid` or `gid`, as ranges: the first id inside, the first id outside, and how many."""
    if is_real_root():
        return [(0, FIRST_SPARE, COUNT)]
    own_id = os.geteuid() if kind == "uid" else os.getegid()
    mapped = [(0, own_id, 1)]
    if _subordinate("uid") and _subordinate("gid"):
        mapped += _subordinate(kind)
    return mapped


def _subordinate(kind: str) -> list[tuple[int, int, int]]:
    """Return the first range that /etc/subuid or /etc/subgid grants this user, if a program can map it."""
    try:
        lines = Path(f"/etc/sub{kind}").read_text().splitlines()
        user_names = (getpass.getuser(), str(os.geteuid()))
    except (OSError, KeyError):
        return []
    if not shutil.which(f"new{kind}map"):
        return []
    for line in lines:
        fields = line.split(":")
        if len(fields) == 3 and fields[0] in user_names:
            _, first, count = fields
            return [(1, int(first), min(int(count), COUNT - 1))]
    return []
