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
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_libc = ctypes.CDLL(None, use_errno=True)

# Linux's own names and numbers, which the standard library lacks.
_SYS_OPEN_TREE = 428
_SYS_MOVE_MOUNT = 429
_SYS_MOUNT_SETATTR = 442
_CLONE_NEWUSER = 0x10000000
_CLONE_NEWNS = 0x20000
_AT_FDCWD = -100
_AT_EMPTY_PATH = 0x1000
_AT_RECURSIVE = 0x8000
_OPEN_TREE_CLONE = 1
_MOVE_MOUNT_F_EMPTY_PATH = 4
_MOUNT_ATTR_IDMAP = 0x100000
_MS_BIND = 0x1000
_MS_REC = 0x4000
_MS_PRIVATE = 0x40000


def main(plan: dict[str, Any]) -> None:
    program = os.open(plan["command"][0], os.O_RDONLY)
    os.chdir(plan["root"])  # The new user may have no way to it by name.
    folder = None
    if plan["real_root"]:
        os.setgroups([])
        if plan["folder"]:
            with contextlib.suppress(OSError):
                folder = _detached_mount(plan["folder"])
    _enter_namespaces(plan, folder)
    if plan["folder"] and not folder:
        folder = _detached_mount(plan["folder"])
    os.setresgid(0, 0, 0)
    os.setresuid(0, 0, 0)
    _mount_copy(plan["file_bytes"], folder)
    if folder:
        _cover_special_files(b"/tmp/folder")
    with contextlib.suppress(OSError):  # In a user namespace of its own, a command could mount more memory.
        Path("/proc/sys/user/max_user_namespaces").write_text("0")
    _limit(resource.RLIMIT_NPROC, plan["processes"])
    _limit(resource.RLIMIT_DATA, plan["memory_bytes"])
    _limit(resource.RLIMIT_FSIZE, plan["file_bytes"])
    _limit(resource.RLIMIT_NOFILE, 1024)
    _limit(resource.RLIMIT_CORE, 0)
    os.execve(program, plan["command"], plan["environment"])


def _limit(kind: int, limit: int) -> None:
    """Set a limit that cannot be raised again. A lower one that is already in force stays."""
    _, hard_limit = resource.getrlimit(kind)
    if hard_limit >= 0:  # A negative one means no limit.
        limit = min(limit, hard_limit)
    resource.setrlimit(kind, (limit, limit))


def _enter_namespaces(plan: dict[str, Any], folder: int | None) -> None:
    """Enter new user and mount namespaces. A child maps the new users, since only a process outside may do that."""
    launcher_pid = os.getpid()
    read_end, write_end = os.pipe()
    child_pid = os.fork()
    if child_pid == 0:
        os.close(write_end)
        if os.read(read_end, 1):  # It waits here until the namespaces exist.
            _map_users(launcher_pid, plan)
            if folder:
                _keep_owners(folder, launcher_pid)
        os._exit(0)
    _call("make a user namespace", _libc.unshare, _CLONE_NEWUSER | _CLONE_NEWNS)
    os.write(write_end, b".")
    _, status = os.waitpid(child_pid, 0)
    if status != 0:
        sys.exit(1)


def _map_users(pid: int, plan: dict[str, Any]) -> None:
    for kind in ("uid", "gid"):
        id_ranges = plan[kind]
        numbers: list[str] = []
        for id_range in id_ranges:
            numbers += map(str, id_range)
        if len(id_ranges) > 1:
            mapper = f"new{kind}map"
            if os.spawnvp(os.P_WAIT, mapper, [mapper, str(pid), *numbers]) != 0:
                sys.exit(1)
            continue
        if kind == "gid" and not plan["real_root"]:
            Path(f"/proc/{pid}/setgroups").write_text("deny")
        Path(f"/proc/{pid}/{kind}_map").write_text(" ".join(numbers))


def _keep_owners(folder: int, pid: int) -> None:
    """Let the sandbox's root stand for the host's in this folder alone, where its file system can."""
    user_namespace = os.open(f"/proc/{pid}/ns/user", os.O_RDONLY)
    _try_mount_setattr(folder, flags=_AT_RECURSIVE, propagation=_MS_PRIVATE)
    _try_mount_setattr(folder, to_set=_MOUNT_ATTR_IDMAP, user_namespace=user_namespace)


def _try_mount_setattr(
    mount: int, *, flags: int = 0, to_set: int = 0, propagation: int = 0, user_namespace: int = 0
) -> None:
    to_clear = 0
    change = struct.pack("4Q", to_set, to_clear, propagation, user_namespace)
    with contextlib.suppress(OSError):
        _call("map owners", _libc.syscall, _SYS_MOUNT_SETATTR, mount, b"", _AT_EMPTY_PATH | flags, change, len(change))


def _detached_mount(folder: str) -> int:
    """Return a descriptor for a mount of the folder that is not attached anywhere yet."""
    flags = _OPEN_TREE_CLONE | _AT_RECURSIVE | os.O_CLOEXEC
    return _call(f"open {folder}", _libc.syscall, _SYS_OPEN_TREE, _AT_FDCWD, os.fsencode(folder), flags)


def _mount_copy(size: int, folder: int | None) -> None:
    """Mount the throwaway copy and the folder under a new /tmp, which no other process sees."""
    os.umask(0o022)
    options = f"size={size},nr_inodes=200000,mode=755".encode()
    _call("mount memory", _libc.mount, b"tmpfs", b"/tmp", b"tmpfs", 0, options)
    for name in ("changes", "work", "root", "shm", "folder"):
        Path("/tmp", name).mkdir()
    Path("/tmp/shm").chmod(0o1777)
    layers = b"lowerdir=.,upperdir=/tmp/changes,workdir=/tmp/work,userxattr"
    _call("mount an overlay", _libc.mount, b"overlay", b"/tmp/root", b"overlay", 0, layers)
    if folder:
        flags = _MOVE_MOUNT_F_EMPTY_PATH
        _call("mount the folder", _libc.syscall, _SYS_MOVE_MOUNT, folder, b"", _AT_FDCWD, b"/tmp/folder", flags)


def _cover_special_files(folder: bytes) -> None:
    """Mount /dev/null over the folder's sockets and named pipes, which reach the host even if it is read-only."""
    # Without this, the covers could spread to the host's own view of the folder.
    _call("make the folder private", _libc.mount, b"", folder, b"", _MS_REC | _MS_PRIVATE, b"")
    for path in _special_files(folder):
        try:
            _call(f"cover {os.fsdecode(path)}", _libc.mount, b"/dev/null", path, b"", _MS_BIND, b"")
        except OSError:
            if os.path.lexists(path):
                raise


def _special_files(folder: bytes) -> Iterator[bytes]:
    """Yield whatever below a folder is no folder, regular file or symbolic link."""
    unread = [folder]
    while unread:
        with contextlib.suppress(OSError), os.scandir(unread.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    unread.append(entry.path)
                elif not (entry.is_symlink() or entry.is_file()):
                    yield entry.path


def _call(purpose: str, function: Any, *arguments: int | bytes) -> int:
    """Call a function of libc, and raise `OSError` if it fails."""
    result: int = function(*map(_as_c_value, arguments))
    if result < 0:
        raise OSError(f"cannot {purpose}: {os.strerror(ctypes.get_errno())}")
    return result


def _as_c_value(argument: int | bytes) -> ctypes.c_long | bytes:
    return ctypes.c_long(argument) if isinstance(argument, int) else argument


if __name__ == "__main__":
    try:
        main(json.loads(sys.argv[1]))
    except OSError as error:
        sys.exit(str(error))
