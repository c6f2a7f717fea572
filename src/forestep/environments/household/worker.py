"""The process that runs one game. It is started as a script, so Forestep itself never loads ALFWorld.

`play GAME` writes the opening, then answers each command; all are lines of JSON, and `null` starts again.
`plan GAME` writes the planner's winning commands.
"""

import functools
import gc
import hashlib
import importlib
import json
import os
import re
import sys
import traceback
from pathlib import Path
from typing import Any, NoReturn, TextIO


def play(game: Any, replies: TextIO) -> None:
    """Loading takes seconds, and the planner never frees memory. So each trial is played in a fork that then ends."""
    opening = game.reset()
    while True:
        child = os.fork()
        if child == 0:
            _play_trial(game, opening, replies)
        _, status = os.waitpid(child, 0)
        if status != 0:
            return


def _play_trial(game: Any, state: Any, replies: TextIO) -> NoReturn:
    """Exits with 0 if another trial is wanted."""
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
    """A copy of the game in which only what the goal names can be picked up. Else planning may take many minutes."""
    game = json.loads(Path(file).read_bytes())
    goal = re.findall(r"\w+", game["pddl_problem"].partition("(:goal")[2])
    for thing, kind in re.findall(r"\(objectType ([^?\s]+) (\w+)\)", game["pddl_problem"]):
        if kind not in goal:
            game["pddl_problem"] = game["pddl_problem"].replace(f"(pickupable {thing})", "")
    Path("plain.tw-pddl").write_text(json.dumps(game))
    return "plain.tw-pddl"


def _avoid_repeated_work(*, needs_planner: bool) -> None:
    """Take most of the CPU time out of TextWorld's loading and steps. What the game says does not change."""
    planner: Any = importlib.import_module("fast_downward")
    translate = functools.cache(planner.pddl2sas)  # Else `reset` would repeat the slowest part of loading.

    def translate_once(domain: str, problem: str, verbose: bool, optimize: bool = False) -> Any:
        return translate(domain, problem, verbose, optimize and needs_planner)  # Only planning uses the optimised form.

    planner.pddl2sas = translate_once

    # Each step would parse the same few templates and queries again, for every admissible command.
    textgen: Any = importlib.import_module("textworld.envs.pddl.textgen")
    textgen._parse_and_convert = functools.cache(textgen._parse_and_convert)
    textgen.Rule.parse_conjunctive_query = functools.cache(textgen.Rule.parse_conjunctive_query)
    textgen.copy_context = _copy_context


def _copy_context(context: dict[str, Any]) -> dict[str, Any]:
    """TextWorld's own copies the entities too, though nothing changes them."""
    return context | {"variables": dict(context["variables"]), "mapping": dict(context["mapping"])}


def main(job: str, file: str) -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # The planner's C++ prints.

    gc.disable()  # Loading makes many objects and little garbage.
    import textworld
    from alfworld.agents.environment.alfred_tw_env import AlfredDemangler

    _avoid_repeated_work(needs_planner=job == "plan")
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


if __name__ == "__main__":
    main(*sys.argv[1:])
