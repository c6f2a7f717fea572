"""The Debian root file system that every sandbox starts from. It appears in the cache whole, or not at all."""

import logging
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import filelock
import platformdirs

from forestep.core.errors import ForestepError, UsageError
from forestep.tools.sandbox import identities

log = logging.getLogger("forestep")

RELEASE = "bookworm"
PACKAGES = (
    *("python3", "python3-pip", "git", "vim", "curl", "wget", "unzip", "zip", "tree"),  # AgentBench's own list.
    *("adduser", "bzip2", "ca-certificates", "less", "patch", "procps", "xz-utils"),  # Ubuntu brings these along.
)
_FINISHING_COMMANDS = (
    'chroot "$1" apt-get clean',
    'chroot "$1" apt-get install --download-only --yes sudo',  # Some tasks install it, and there is no network.
    """echo 'Acquire::Retries "0";' > "$1/etc/apt/apt.conf.d/80offline" """,
    # The builder copies these from the host.
    'rm -f "$1/etc/resolv.conf" "$1/etc/hostname" && echo sandbox > "$1/etc/hostname"',
    'echo "127.0.0.1 localhost sandbox" > "$1/etc/hosts"',
)


def location() -> Path:
    return platformdirs.user_cache_path("forestep") / f"rootfs-{RELEASE}" / "root"


def build(mirror: str | None = None) -> Path:
    """Build the root file system unless it is there, and return its folder."""
    root = location()
    if root.is_dir():
        return root
    builder = shutil.which("mmdebstrap")
    if not builder:
        raise UsageError("The root file system is built with mmdebstrap. Install it: apt install mmdebstrap uidmap")
    home = root.parent
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with filelock.FileLock(home / "lock"), tempfile.TemporaryDirectory(dir=home) as scratch:
        if not root.is_dir():
            log.warning("Building Debian %s in %s. This takes a few minutes.", RELEASE, root)
            _build_in(Path(scratch), builder, mirror).rename(root)
    return root


def _build_in(scratch: Path, builder: str, mirror: str | None) -> Path:
    archive = scratch / "root.tar"
    root = scratch / "root"
    options = ["--variant=minbase", "--format=tar", f"--include={','.join(PACKAGES)}", "--skip=cleanup/apt"]
    hooks = [f"--customize-hook={command}" for command in _FINISHING_COMMANDS]
    build_command = [builder, *options, *hooks, "--", RELEASE, "-"]
    if mirror:
        build_command.append(mirror)
    with archive.open("wb") as file:
        _run(build_command, file.fileno())
    root.mkdir()
    _run(["tar", "-xpf", str(archive), "-C", str(root), "--no-same-owner", "--exclude=./dev/*"])
    if identities.is_real_root():
        _run(["chown", "-hR", f"{identities.FIRST_SPARE}:{identities.FIRST_SPARE}", str(root)])
    return root


def _run(command: list[str], output: int = subprocess.DEVNULL) -> None:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE, check=False)
    if done.returncode:
        sys.stderr.writelines(os.fsdecode(done.stderr).splitlines(keepends=True)[-20:])
        raise ForestepError(f"{Path(command[0]).name} failed, for the reason above, so no root file system was kept.")
