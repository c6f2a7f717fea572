import asyncio
import os
import socket
import subprocess
import sys
import time
import uuid

import pytest

from forestep import Agent, ScriptedModel
from forestep.core.errors import UsageError
from forestep.tools.sandbox import rootfs
from forestep.tools.sandbox.sandbox import Quota, Sandbox
from forestep.tools.shell import Shell
from tests.support.cli import forestep
from tests.support.sandbox import bash, is_running, need_sandbox

pytestmark = pytest.mark.heavy


@pytest.fixture
async def sandbox():
    need_sandbox()
    async with Sandbox(quota=Quota(memory_bytes=100 << 20, file_bytes=20 << 20, processes=40)) as started:
        yield started


@pytest.fixture
def folder(tmp_path):
    need_sandbox()
    (tmp_path / "secret.txt").write_text("hidden")
    shown = tmp_path / "my folder"
    shown.mkdir(mode=0o700)
    (shown / "notes.txt").write_text("kept")
    (shown / "link").symlink_to(tmp_path / "secret.txt")
    return shown


async def output_of(sandbox, command, seconds=10):
    return (await sandbox.enter(command, seconds)).output


async def until(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        await asyncio.sleep(0.02)


async def test_shell_keeps_its_state_through_mistakes(sandbox):
    await output_of(sandbox, "cd /etc; name='it'\\''s é'")
    assert (await sandbox.enter("echo 'unclosed", 10)).status == 2
    assert await output_of(sandbox, "cat; read line; printf '%s ' \"$name\"; pwd >&2") == "it's é /etc\n"
    assert await output_of(sandbox, "cat <<END\none\nEND") == "one\n"
    ended = await sandbox.enter("touch /tmp/left; echo bye; exit 3", 10)
    assert ended.output == "bye\n"
    assert ended.status == 3
    assert len(ended.notes) == 1
    assert await output_of(sandbox, "pwd; ls /tmp") == "/\nleft\n"


async def test_host_files_and_variables_are_out_of_reach(sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("FORESTEP_TEST_SECRET", "hidden")
    file = tmp_path / "secret.txt"
    file.write_text("hidden")
    seen = await output_of(sandbox, f"cat {file} /proc/1/root{file} /proc/*/environ; env")
    assert "hidden" not in seen
    assert "HOME=/root" in seen
    assert await output_of(sandbox, f"mkdir -p {tmp_path}; echo changed > {file}; cat {file}") == "changed\n"
    assert file.read_text() == "hidden"


async def test_changes_to_the_system_go_with_the_sandbox(sandbox):
    assert await output_of(sandbox, "rm /usr/bin/tree && touch /usr/new && echo changed") == "changed\n"
    await sandbox.close()
    assert await output_of(sandbox, "which tree; test -e /usr/new") == "/usr/bin/tree\n"
    assert not (rootfs.location() / "usr/new").exists()


async def test_host_loopback_is_out_of_reach(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = f"exec 5<>/dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert "Connection refused" in (await sandbox.run(["bash", "-c", command], 10)).output
        assert subprocess.run(["bash", "-c", command]).returncode == 0


async def test_nothing_outlives_the_sandbox(sandbox):
    word = uuid.uuid4().hex
    await output_of(sandbox, f"setsid nohup bash -c 'exec -a {word} sleep 60' >/dev/null 2>&1 &")
    await until(lambda: is_running(word))
    await sandbox.close()
    assert not is_running(word)


async def test_nothing_outlives_a_killed_program():
    need_sandbox()
    word = uuid.uuid4().hex
    program = "import asyncio; from forestep.tools.sandbox.sandbox import Sandbox\n"
    program += "asyncio.run(Sandbox().enter(input(), 60))"
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, text=True) as process:
        print(f"(exec -a {word} sleep 60)", file=process.stdin, flush=True)
        await until(lambda: is_running(word))
        process.kill()
    await until(lambda: not is_running(word))


async def test_slow_command_is_stopped_and_earlier_jobs_go_on(sandbox):
    await output_of(sandbox, "name=kept; sleep 60 &")
    slow = await sandbox.enter("echo begun; sleep 50", 0.3)
    assert slow.status is None
    assert slow.output.startswith("begun")
    assert slow.notes == ["Stopped after 0.3 seconds."]
    assert await output_of(sandbox, "echo $name; pgrep -c sleep") == "kept\n1\n"
    assert (await sandbox.enter("while :; do :; done", 0.1)).status is None
    assert (await sandbox.run(["sleep", "50"], 0.1)).status is None
    assert await output_of(sandbox, "echo alive") == "alive\n"


async def test_output_is_limited(sandbox):
    assert await output_of(sandbox, "head -c 5000000 /dev/zero") == "\0" * sandbox.quota.output_bytes
    assert await output_of(sandbox, "echo next") == "next\n"


async def test_memory_is_limited_for_one_process_and_for_all(sandbox):
    assert "MemoryError" in await output_of(sandbox, "python3 -c 'b\"x\" * (200 << 20)'")
    hog = "python3 -c 'import time; kept = b\"x\" * (60 << 20); time.sleep(30)'"
    ran = await sandbox.enter(f"{hog} & {hog} & wait -n", 10)
    assert ran.status == 137
    assert "100 MB" in ran.notes[0]


@pytest.mark.parametrize("place", ["/tmp", "/dev/shm"])
async def test_files_are_limited_together(sandbox, place):
    assert await output_of(sandbox, "head -c 15M /dev/zero > /root/first") == ""
    assert "No space left" in await output_of(sandbox, f"head -c 15M /dev/zero > {place}/second")


async def test_processes_are_limited(sandbox):
    program = "import subprocess\nfor count in range(100): print(count, flush=True); subprocess.Popen(['sleep', '30'])"
    output = (await sandbox.run(["python3", "-c", program], 10)).output
    assert "\n30\n" in output
    assert "\n45\n" not in output
    assert "BlockingIOError" in output


async def test_shell_shows_one_folder_read_only(folder):
    shell = Shell(folder)
    assert shell.read_only
    assert await shell.run({"command": "cat notes.txt"}) == "kept"
    assert "hidden" not in await shell.run({"command": f"cat link ../secret.txt {folder.parent}/secret.txt"})
    refusals = await shell.run({"command": "echo changed > notes.txt; rm link; touch new"})
    assert refusals.count("Read-only file system") == 3
    assert sorted(file.name for file in folder.iterdir()) == ["link", "notes.txt"]
    assert await shell.run({"command": "touch /tmp/left; exit 4"}) == "[Exit status 4.]"
    assert await shell.run({"command": "ls /tmp"}) == "(no output)"


@pytest.mark.parametrize("writable", [False, True])
async def test_sockets_and_pipes_in_the_folder_do_not_reach_the_host(folder, monkeypatch, writable):
    (folder / "run").mkdir()
    monkeypatch.chdir(folder / "run")  # A socket's path must be short.
    os.mkfifo("pipe")
    reading_end = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    with socket.socket(socket.AF_UNIX) as listener, os.fdopen(reading_end, "rb") as pipe:
        listener.bind("socket")
        listener.listen()
        listener.setblocking(False)
        connect = "import socket; socket.socket(socket.AF_UNIX).connect('run/socket')"
        command = f'echo sent > run/pipe; python3 -c "{connect}"; cat notes.txt'
        assert (await Shell(folder, writable=writable).run({"command": command})).endswith("kept")
        assert pipe.read() == b""
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert (folder / "run/socket").is_socket()
    assert (folder / "run/pipe").is_fifo()


def test_agent_writes_in_a_writable_folder_and_nowhere_else(folder):
    model = ScriptedModel([bash("cp notes.txt copy.txt; echo changed > link"), "Final Answer: done"])
    assert Agent(model, tools=[Shell(folder, writable=True)]).run_sync("Copy the notes.").answer == "done"
    assert (folder / "copy.txt").read_text() == "kept"
    assert (folder / "copy.txt").stat().st_uid == os.geteuid()
    assert (folder.parent / "secret.txt").read_text() == "hidden"


def test_what_is_missing_is_named(folder, monkeypatch):
    with pytest.raises(UsageError, match="no folder at"):
        Shell(folder / "notes.txt")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    with pytest.raises(UsageError, match="forestep data rootfs"):
        Shell(folder)
    monkeypatch.setenv("PATH", str(folder))
    with pytest.raises(UsageError, match="apt install bubblewrap"):
        Shell(folder)
    with pytest.raises(UsageError, match="apt install mmdebstrap"):
        rootfs.build()


def test_failed_build_keeps_nothing(tmp_path, monkeypatch):
    builder = tmp_path / "mmdebstrap"
    builder.write_text("#!/bin/sh\necho half; echo 'E: no mirror' >&2; exit 1")
    builder.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    done = forestep("data", "rootfs")
    assert done.returncode == 1
    assert "E: no mirror" in done.stderr
    assert not any(entry.is_dir() for entry in rootfs.location().parent.iterdir())
