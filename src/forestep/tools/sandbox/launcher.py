"""A script that prepares a sandbox's users and files, then becomes bubblewrap. It imports nothing of Forestep's.

The throwaway copy is an overlay in memory. It is mounted here because bubblewrap cannot do that before version 0.11,
and in no version limits its size or maps more than one user.
"""

import contextlib
import ctypes
import json
import os
import resource
import struct
import sys
from pathlib import Path
from typing import Any

_libc = ctypes.CDLL(None, use_errno=True)
_NEW_USERS, _NEW_MOUNTS = 0x10000000, 0x20000
_OPEN_TREE, _MOVE_MOUNT, _MOUNT_SETATTR = 428, 429, 442
_CWD, _EMPTY_PATH, _RECURSIVE, _CLONE, _FROM_DESCRIPTOR, _ID_MAP = -100, 0x1000, 0x8000, 1, 4, 0x100000
_PRIVATE = 0x40000


def main(plan: dict[str, Any]) -> None:
    program = os.open(plan["command"][0], os.O_RDONLY)
    os.chdir(plan["root"])  # The new user may have no way to it by name.
    folder = None
    if plan["real_root"]:
        os.setgroups([])
        with contextlib.suppress(OSError):
            folder = plan["folder"] and _detached(plan["folder"])
    _enter_namespaces(plan, folder)
    folder = folder or (plan["folder"] and _detached(plan["folder"]))
    os.setresgid(0, 0, 0)
    os.setresuid(0, 0, 0)
    _mount_copy(plan["file_bytes"], folder)
    with contextlib.suppress(OSError):  # In a user namespace of its own, a command could mount more memory.
        Path("/proc/sys/user/max_user_namespaces").write_text("0")
    for kind, most in (
        (resource.RLIMIT_NPROC, plan["processes"]),
        (resource.RLIMIT_DATA, plan["memory_bytes"]),
        (resource.RLIMIT_FSIZE, plan["file_bytes"]),
        (resource.RLIMIT_NOFILE, 1024),
        (resource.RLIMIT_CORE, 0),
    ):
        ceiling = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (most, most) if ceiling < 0 or most < ceiling else (ceiling, ceiling))
    os.execve(program, plan["command"], plan["environment"])


def _enter_namespaces(plan: dict[str, Any], folder: int | None) -> None:
    """Only a process that stays outside may say who the new users are."""
    inside, (heard, told) = os.getpid(), os.pipe()
    if not (helper := os.fork()):
        os.close(told)
        if os.read(heard, 1):
            _map_users(inside, plan)
            if folder:
                _keep_owners(folder, inside)
        os._exit(0)
    _call("make a user namespace", _libc.unshare, _NEW_USERS | _NEW_MOUNTS)
    os.write(told, b".")
    if os.waitpid(helper, 0)[1]:
        sys.exit(1)


def _map_users(process: int, plan: dict[str, Any]) -> None:
    for kind in ("uid", "gid"):
        numbers = [str(number) for each in plan[kind] for number in each]
        if len(plan[kind]) > 1:
            if os.spawnvp(os.P_WAIT, f"new{kind}map", [f"new{kind}map", str(process), *numbers]):
                sys.exit(1)
            continue
        if kind == "gid" and not plan["real_root"]:
            Path(f"/proc/{process}/setgroups").write_text("deny")
        Path(f"/proc/{process}/{kind}_map").write_text(" ".join(numbers))


def _keep_owners(folder: int, process: int) -> None:
    """Let the sandbox's root stand for the host's in this folder alone, where its file system can."""
    users = os.open(f"/proc/{process}/ns/user", os.O_RDONLY)
    for change, flags in (((0, 0, _PRIVATE, 0), _RECURSIVE), ((_ID_MAP, 0, 0, users), 0)):
        packed = struct.pack("4Q", *change)
        with contextlib.suppress(OSError):
            _call("map owners", _libc.syscall, _MOUNT_SETATTR, folder, b"", _EMPTY_PATH | flags, packed, len(packed))


def _detached(folder: str) -> int:
    flags = _CLONE | _RECURSIVE | os.O_CLOEXEC
    return _call(f"open {folder}", _libc.syscall, _OPEN_TREE, _CWD, os.fsencode(folder), flags)


def _mount_copy(size: int, folder: int | None) -> None:
    """This /tmp is seen by no other process."""
    os.umask(0o022)
    room = f"size={size},nr_inodes=200000,mode=755".encode()
    _call("mount memory", _libc.mount, b"tmpfs", b"/tmp", b"tmpfs", 0, room)
    for name in ("changes", "work", "root", "shm", "folder"):
        Path("/tmp", name).mkdir()
    Path("/tmp/shm").chmod(0o1777)
    layers = b"lowerdir=.,upperdir=/tmp/changes,workdir=/tmp/work,userxattr"
    _call("mount an overlay", _libc.mount, b"overlay", b"/tmp/root", b"overlay", 0, layers)
    if folder:
        _call("mount the folder", _libc.syscall, _MOVE_MOUNT, folder, b"", _CWD, b"/tmp/folder", _FROM_DESCRIPTOR)


def _call(purpose: str, function: Any, *arguments: int | bytes) -> int:
    result: int = function(*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments))
    if result < 0:
        raise OSError(f"cannot {purpose}: {os.strerror(ctypes.get_errno())}")
    return result


if __name__ == "__main__":
    try:
        main(json.loads(sys.argv[1]))
    except OSError as error:
        sys.exit(str(error))
