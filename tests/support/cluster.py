"""A real Ray cluster of two nodes, in a network namespace that has only loopback."""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.needs import missing

HEAD, OTHER = "192.0.2.1", "192.0.2.2"
"""Given to the loopback device, since Ray swaps 127.0.0.1 for an outward address."""
ADDRESS = f"{HEAD}:6379"
_QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "HF_HUB_OFFLINE": "1"}
_QUICK = {"RAY_health_check_initial_delay_ms": "0", "RAY_health_check_period_ms": "500", "RAY_worker_niceness": "0"}
"""By default Ray's workers give way to other processes, and would wait for every other test."""
_AS_ROOT = [] if os.geteuid() == 0 else ["--user"]


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.1)


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        for each in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()


class TwoNodes:
    """The nodes see an empty folder in place of `hidden`, as if it were on another machine's disk."""

    def __init__(self, holder, hidden, scratch):
        self._enter = ["nsenter", f"--target={holder}", "--net", *_AS_ROOT, "--preserve-credentials"]
        self._environment = (
            os.environ | _QUIET | _QUICK | {"RAY_TMPDIR": scratch, "RAY_AUTH_TOKEN": secrets.token_hex()}
        )
        self.hidden = hidden
        self._log = Path(scratch, "nodes.log")
        self.nodes = []

    def start(self, *command, **options):
        return subprocess.Popen([*self._enter, *map(str, command)], env=self._environment, text=True, **options)

    def add_node(self, *flags):
        hide = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', self.hidden]
        ray = [Path(sys.executable).with_name("ray"), "start", "--block", "--disable-usage-stats", "--num-cpus=1"]
        with self._log.open("a") as log:
            node = self.start(*hide, *ray, "--object-store-memory=100000000", *flags, stdout=log, stderr=log, cwd="/")
        self.nodes.append(node)
        wait_for(lambda: node.poll() is not None or self._log.read_text().count("runtime started") == len(self.nodes))
        assert node.poll() is None, self._log.read_text()


@contextmanager
def two_nodes(hidden):
    if absent := [name for name in ("unshare", "nsenter", "ip") if not shutil.which(name)]:
        missing(f"{absent[0]} is not installed")
    isolate = ["unshare", "--net", *(["--map-root-user"] if _AS_ROOT else [])]
    hold = [*isolate, "sh", "-c", f"ip link set lo up && ip address add {HEAD}/24 dev lo && echo ready && exec cat"]
    # Ray's sockets need a short path, which pytest's folders are not.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder,
    ):
        if holder.stdout.readline() != "ready\n":
            missing("this user cannot make a network namespace")
        cluster = TwoNodes(holder.pid, hidden, scratch)
        try:
            cluster.add_node("--head", f"--node-ip-address={HEAD}", "--port=6379", "--include-dashboard=false")
            cluster.add_node(f"--address={ADDRESS}", f"--node-ip-address={OTHER}")
            yield cluster
        finally:
            for node in cluster.nodes:
                kill_tree(node)
