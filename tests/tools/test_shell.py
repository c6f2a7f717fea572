"""The shell's memory, and its file tools."""

import pytest

from forestep import Agent, Call, Result, ScriptedModel, Shell
from tests.support.sandbox import need_sandbox

pytestmark = pytest.mark.heavy

SET_UP = (
    "cd sub && PLAIN='a b' && export SHOWN=$'1\\n2' && list=(x y) && greet() { echo hi; } && printf '\\xff' >/tmp/f"
)
CHECK = 'echo $PWD "$PLAIN" ${list[1]} $(printenv SHOWN) $(greet) $(od -An -tx1 /tmp/f)'
REMEMBERED = "/work/sub a b y 1 2 hi ff"


@pytest.fixture
def folder(tmp_path):
    need_sandbox()
    (tmp_path / "work" / "sub").mkdir(parents=True)
    return tmp_path / "work"


def bash(command):
    return Call("bash", {"command": command})


def agent_of(shell, *lines, **options):
    return Agent(ScriptedModel([*lines, "Final Answer: done"], native_tools=True), [shell], "act", **options)


def results(result):
    return [call.observation for step in result.steps for call in step.calls]


def run(shell, *lines, **options):
    return results(agent_of(shell, *lines, **options).run_sync("Go."))


def test_it_remembers_through_an_exit_and_a_time_out_and_in_one_reply(folder):
    shown = run(
        Shell(folder, timeout=1), [bash(f"{SET_UP}; set -e; exit 3"), bash(CHECK)], bash("sleep 9"), bash(CHECK)
    )
    assert shown.pop(2).startswith("[Stopped after 1 seconds.]")
    assert shown == ["[Exit status 3.]", REMEMBERED, REMEMBERED]


@pytest.mark.parametrize(
    "command",
    [
        "trap 'true' EXIT",
        "export BIG=$(seq 1 40000)",
        "PATH=; IFS=x; set -u",
        "shopt -s extglob\nf() { case a in @(a|b)) ;; esac; }\nz() { :; }",
        "cat <<END >/dev/null\nunfinished",
    ],
)
def test_no_ordinary_command_makes_it_forget(folder, command):
    _, shown = run(Shell(folder), bash(f"cd sub; X=1; {command}"), bash('echo "$PWD $X $#"'))
    assert shown == "/work/sub 1 0"


@pytest.mark.parametrize("command", ["exec true", "kill -9 $$", "trap 'true' EXIT; exit"])
def test_changes_that_cannot_be_kept_are_reported(folder, command):
    _, told, shown = run(Shell(folder), bash("cd sub; X=1"), bash(f"cd /; X=2; {command}"), bash("echo $PWD $X"))
    assert "not kept. The next command starts in /work/sub." in told
    assert shown == "/work/sub 1"


def test_a_command_that_keeps_changing_the_shell_is_no_loop(folder):
    shown = run(Shell(folder), bash("mkdir -p /tmp/a/b/c/d/e; cd /tmp/a/b/c/d/e"), *[bash("cd ..")] * 5, bash("pwd"))
    assert shown[-1] == "/tmp"


def test_runs_share_nothing(folder):
    shell = Shell(folder)
    run(shell, bash(SET_UP))
    assert run(shell, bash("pwd; ls /tmp; echo $PLAIN")) == ["/work"]


def test_it_remembers_across_pauses_and_runs_each_command_once(folder):
    commands = [bash(f"echo once >> log; {SET_UP}"), bash(CHECK)]
    agent = agent_of(Shell(folder, writable=True), *commands, approve="pause")
    result = agent.run_sync("Go.")
    while result.status == "paused":
        result = agent.resume_sync(Result.from_json(result.to_json()), {result.pending[0].id: True})
    assert results(result)[1] == REMEMBERED
    assert (folder / "log").read_text() == "once\n"


def test_it_remembers_in_a_sessions_next_turn(folder, tmp_path):
    agent_of(Shell(folder), bash(SET_UP), record=tmp_path / "record").run_sync("Go.", session="a")
    later = agent_of(Shell(folder), bash(CHECK), record=tmp_path / "record").run_sync("And?", session="a")
    assert results(later) == [REMEMBERED]


def test_each_branch_of_a_search_has_its_own(folder):
    def reply(request):
        if request.messages[-1].role == "tool":
            return bash("cat /tmp/*") if len(request.messages) == 4 else "Final Answer: done"
        return bash(f"echo {request.seed} > /tmp/{request.seed}")

    agent = Agent(ScriptedModel(reply, native_tools=True), [Shell(folder)], "act+bfs:samples=2:evaluator=random")
    graph = agent.run_sync("Go.").graph
    reads = [step for step in graph if step.depth == 2]
    assert len(reads) == 2
    assert all(graph.parent(step).calls[0].args["command"].endswith(step.calls[0].observation) for step in reads)


@pytest.mark.parametrize("command", ["head -c 3000000 /dev/zero > /tmp/f", "cp secret /tmp/f"])
def test_what_is_too_large_or_secret_to_store_lasts_for_the_run_and_is_then_reported_lost(folder, monkeypatch, command):
    key = "sk-test-8f3a9c1d2e7b4a60"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    (folder / "secret").write_text(key)
    first = agent_of(Shell(folder), bash(f"{command}; cd sub"), bash("ls /tmp")).run_sync("Go.")
    assert results(first)[1] == "f"
    assert key not in repr([call.shell_state for step in first.steps for call in step.calls])
    lost, after = results(agent_of(Shell(folder), bash("ls /tmp"), bash("pwd")).run_sync("And?", previous=first))
    assert "did not run" in lost
    assert "/tmp" in lost
    assert after == "/work/sub"


def test_a_command_does_not_run_elsewhere_when_its_folder_is_gone(folder):
    shown = run(Shell(folder, writable=True), bash("cd sub; rmdir ../sub"), bash("touch stray"), bash("pwd"))
    assert "did not run" in shown[1]
    assert shown[2] == "/work"
    assert not (folder / "stray").exists()


def test_long_output_keeps_its_true_size(folder):
    (shown,) = run(Shell(folder), bash("yes | head -c 3000000"))
    assert "It printed 3,000,000 bytes" in shown


def test_a_file_is_viewed_from_the_shells_folder(folder):
    (folder / "sub" / "a.txt").write_bytes(b"one\r\ntwo\r\nthree\r\n")
    (folder.parent / "outside").write_text("hidden")
    (folder / "sub" / "link").symlink_to(folder.parent / "outside")
    views = [Call("view_file", args) for args in ({"path": "a.txt", "start": 2, "lines": 1}, {"path": "link"})]
    _, lines, link = run(Shell(folder), bash("cd sub"), *views)
    assert lines == "2\ttwo\n[It has 3 lines.]"
    assert "no file at" in link


@pytest.mark.parametrize(
    ("before", "old", "after", "told"),
    [
        (b"a\nb\nc", "a\nb", b"X\nY\nc", "line 1"),
        (b"\xef\xbb\xbfz\r\na\r\nb\r\n\xe9", "a\nb", b"\xef\xbb\xbfz\r\nX\r\nY\r\n\xe9", "line 2"),
        (b"aaa", "aa", b"aaa", "more than once"),
        (b"abc", "z", b"abc", "does not hold"),
        (b"abc", "", b"abc", "does not hold"),
    ],
)
def test_a_piece_is_replaced_only_if_it_occurs_once(folder, before, old, after, told):
    (folder / "a '$x.txt").write_bytes(before)
    call = Call("replace_in_file", {"path": "a '$x.txt", "old": old, "new": "X\nY"})
    assert told in run(Shell(folder, writable=True), call)[0]
    assert (folder / "a '$x.txt").read_bytes() == after


def test_replacing_is_a_write_and_viewing_is_not(folder):
    (folder / "a").write_text("old")
    calls = [Call("view_file", {"path": "a"}), Call("replace_in_file", {"path": "a", "old": "old", "new": "new"})]
    agent = agent_of(Shell(folder, writable=True), *calls, approve="pause")
    paused = agent.run_sync("Go.")
    assert [call.tool for call in paused.pending] == ["replace_in_file"]
    agent.resume_sync(paused, {paused.pending[0].id: {"new": "newer"}})
    assert (folder / "a").read_text() == "newer"
    assert "no tool" in run(Shell(folder), calls[1])[0]
