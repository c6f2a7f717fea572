"""Tuning in several processes on this machine, which share each batch. Each has a GPU, or a part of the CPU."""

import json
import os
import pickle
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import torch

from forestep.core.errors import ForestepError, explain
from forestep.learning.weights.tuning import Tuning
from forestep.models.local.ranks import Rank, check_shareable
from forestep.models.local.weights import fetch


def tune_in_processes(
    tuning: Tuning, count: int, show: Callable[[str], object], check_cancelled: Callable[[], object]
) -> None:
    """Do what `tuning.run` does, in `count` processes."""
    check_shareable(tuning.model.device, count)
    fetch(tuning.model.source)
    with tempfile.TemporaryDirectory(prefix="forestep-") as folder, ExitStack() as cleanup:
        workers = [cleanup.enter_context(_start(rank, count, Path(folder))) for rank in range(count)]
        for worker in workers:
            cleanup.callback(worker.kill)
            threading.Thread(target=_attend, args=(worker, tuning, workers), daemon=True).start()
        assert workers[0].stdout
        for line in workers[0].stdout:
            check_cancelled()
            if text := json.loads(line):
                show(text)
        if any(worker.wait() for worker in workers):
            raise ForestepError(f"A tuning process failed. {_first_error(Path(folder))}")


def _start(rank: int, count: int, folder: Path) -> subprocess.Popen[bytes]:
    settings = {
        "RANK": rank,
        "LOCAL_RANK": rank,
        "WORLD_SIZE": count,
        "LOCAL_WORLD_SIZE": count,
        "OMP_NUM_THREADS": max(1, torch.get_num_threads() // count),
        "GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1],  # Loopback.
    }
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {name: str(value) for name, value in settings.items()},
        start_new_session=True,  # Ctrl-C is for the process that started it.
    )


def _attend(worker: subprocess.Popen[bytes], tuning: Tuning, workers: list[subprocess.Popen[bytes]]) -> None:
    """Send a worker its job. If it fails, end the others, which would wait for it."""
    assert worker.stdin
    with suppress(OSError, ValueError):
        pickle.dump(tuning, worker.stdin)
        worker.stdin.flush()
    if worker.wait():
        for other in workers:
            other.kill()


def _first_error(folder: Path) -> str:
    """Return the error of the first worker to fail. Later ones only say that a process has gone."""
    errors = sorted(folder.glob("*.error"), key=lambda file: file.stat().st_mtime_ns)
    if not errors:
        return "It was killed, perhaps for lack of memory. The same command resumes."
    return errors[0].read_text(encoding="utf-8")


def _work(folder: Path) -> None:
    """Be a worker: read the job from standard input, and write a line of JSON for each message and each step."""
    lines = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Libraries print.
    rank = int(os.environ["RANK"])

    def show(text: str = "") -> None:
        if rank == 0:
            print(json.dumps(text), file=lines, flush=True)

    try:
        tuning: Tuning = pickle.load(sys.stdin.buffer)
        threading.Thread(target=_exit_with_parent, daemon=True).start()
        Rank.join(tuning.model.device, meeting_place=(folder / "store").as_uri())
        tuning.run(show, check_cancelled=show)
        torch.distributed.destroy_process_group()
    except Exception as error:
        (folder / f"{rank}.error").write_text(explain(error), encoding="utf-8")
        raise


def _exit_with_parent() -> None:
    os.read(0, 1)  # The parent sends nothing more, so this returns when it has gone.
    os._exit(1)


if __name__ == "__main__":
    _work(Path(sys.argv[1]))
