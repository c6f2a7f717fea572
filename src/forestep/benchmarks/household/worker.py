"""The processes that run games. This is started as a script, so Forestep itself never loads ALFWorld.

It imports ALFWorld once, and forks a worker for each game that it is asked for, with one of two jobs.
`play` writes the opening, then answers each command; all are lines of JSON, and `null` starts again.
`plan` writes the planner's winning commands.
"""

import functools
import gc
import hashlib
import importlib
import json
import os
import re
import signal
import socket
import sys
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn, TextIO

GAME_FILE = "game.tw-pddl"


def play(game: Any, replies: TextIO) -> None:
    """Play each trial in a fork of the loaded game, since loading is slow and the planner never frees memory."""
    opening = game.reset()
    while True:
        child = os.fork()
        if child == 0:
            _play_trial(game, opening, replies)
        _, status = os.waitpid(child, 0)
        if status != 0:
            return


def _play_trial(game: Any, state: Any, replies: TextIO) -> NoReturn:
    """Answer commands until the trial ends, and exit with 0 if another is wanted."""
    try:
        while True:
            print(json.dumps(_reply(state)), file=replies, flush=True)
            line = sys.stdin.readline()
            if not line:
                os._exit(1)
            command = json.loads(line)
            if command is None:
                os._exit(0)
            state, _, _ = game.step(command)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def _reply(state: Any) -> dict[str, Any]:
    facts = "\n".join(sorted(map(str, state["_facts"])))
    return {
        "text": state.feedback,
        "won": bool(state["won"]),
        "admissible": state["admissible_commands"],
        "facts": hashlib.sha256(facts.encode()).hexdigest(),
    }


def _without_distractions(file: str) -> str:
    """Write a copy of the game in which only what the goal names can be picked up, or planning takes minutes."""
    game = json.loads(Path(file).read_bytes())
    goal = re.findall(r"\w+", game["pddl_problem"].partition("(:goal")[2])
    for thing, kind in re.findall(r"\(objectType ([^?\s]+) (\w+)\)", game["pddl_problem"]):
        if kind not in goal:
            game["pddl_problem"] = game["pddl_problem"].replace(f"(pickupable {thing})", "")
    Path("plain.tw-pddl").write_text(json.dumps(game))
    return "plain.tw-pddl"


def _translate_once(*, needs_planner: bool) -> None:
    planner: Any = importlib.import_module("fast_downward")
    translate = functools.cache(planner.pddl2sas)  # Else `reset` would repeat the slowest part of loading.

    def translate_once(domain: str, problem: str, verbose: bool, optimize: bool = False) -> Any:
        return translate(domain, problem, verbose, optimize and needs_planner)  # Only planning uses the optimised form.

    planner.pddl2sas = translate_once


def _cache_templates() -> None:
    """Cache TextWorld's parsers, or each step parses the same templates for every admissible command."""
    textgen: Any = importlib.import_module("textworld.envs.pddl.textgen")
    textgen._parse_and_convert = functools.cache(textgen._parse_and_convert)
    textgen.Rule.parse_conjunctive_query = functools.cache(textgen.Rule.parse_conjunctive_query)
    textgen.copy_context = _copy_context


def _parse_templates(file: Path) -> None:
    """Fill the cache from one game's templates. Games share nearly all, so later workers find theirs there."""
    logic: Any = importlib.import_module("textworld.envs.pddl.logic")
    with suppress(Exception):  # The game's own worker will say what is wrong with it.
        logic.GameLogic(domain="", grammar=json.loads(file.read_bytes())["grammar"])


def _copy_context(context: dict[str, Any]) -> dict[str, Any]:
    """Copy a context without its entities, which TextWorld copies though nothing changes them."""
    return context | {"variables": dict(context["variables"]), "mapping": dict(context["mapping"])}


def _do_job(job: str, file: str) -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # The planner's C++ prints.

    import textworld
    from alfworld.agents.environment.alfred_tw_env import AlfredDemangler

    _translate_once(needs_planner=job == "plan")
    if job == "plan":
        file = _without_distractions(file)
    wanted = textworld.EnvInfos(won=True, admissible_commands=True, policy_commands=job == "plan")
    game = textworld.start(file, wanted, wrappers=[AlfredDemangler])
    gc.freeze()
    gc.enable()
    if job == "plan":
        print(json.dumps(game.reset()["policy_commands"]), file=replies, flush=True)
    else:
        play(game, replies)


def _become_worker(job: str, folder: str, streams: list[int]) -> NoReturn:
    try:
        os.setsid()  # So that it can be killed with its forks.
        for standard, stream in enumerate(streams):
            os.dup2(stream, standard)
        os.chdir(folder)
        tempfile.tempdir = folder
        _do_job(job, GAME_FILE)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def _end_worker(pid: int) -> None:
    os.kill(pid, signal.SIGKILL)
    with suppress(ProcessLookupError, PermissionError):  # It may not have made its group yet.
        os.killpg(pid, signal.SIGKILL)
    os.waitpid(pid, 0)


def main() -> None:
    """Start and end workers, as asked over the socket that is standard input. Each answer is the worker's id."""
    gc.disable()  # Loading makes many objects and little garbage.
    importlib.import_module("alfworld.agents.environment.alfred_tw_env")
    _cache_templates()
    is_first_game = True
    requests = socket.socket(fileno=0)
    workers: set[int] = set()
    while True:
        message, streams, _, _ = socket.recv_fds(requests, 10_000, 3)
        if not message:
            return
        request = json.loads(message)
        if "end" in request:
            pid = request["end"]
            if pid in workers:  # Else an earlier launcher started it.
                workers.remove(pid)
                _end_worker(pid)
        else:
            if is_first_game:
                _parse_templates(Path(request["folder"], GAME_FILE))
                is_first_game = False
            pid = os.fork()
            if pid == 0:
                _become_worker(request["job"], request["folder"], streams)
            workers.add(pid)
        for stream in streams:
            os.close(stream)
        requests.sendall(str(pid).encode())


if __name__ == "__main__":
    main()
