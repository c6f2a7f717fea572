"""`forestep run`: one task, with its steps shown as they happen."""

import sys
import threading
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from forestep.agent.question import Question, temporary_databases
from forestep.agent.resolve import resolve
from forestep.cli import options, terminal
from forestep.cli.flags import AgentFlags, with_flag_groups
from forestep.cli.steps import StepPrinter
from forestep.core.concurrency import run_sync
from forestep.core.graph import Call
from forestep.core.result import Result
from forestep.report import wording

_ASKING = threading.Lock()
_EXIT_STATUSES = {"answered": 0, "interrupted": 130}


@with_flag_groups
def run(
    question: Annotated[str, Argument(metavar="QUESTION", help="The task.")],
    agent_flags: AgentFlags,
    approve: Annotated[bool | None, Option("--approve", help="Ask before each call that may write.")] = None,
    max_cost: Annotated[float | None, Option(metavar="DOLLARS", help="No call starts once it has cost this.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Save the run. The same command again resumes it.")] = None,
    as_json: options.Json = False,
) -> None:
    """Solve one task. The steps go to standard error as they happen, and the answer to standard output."""
    print_json = terminal.reserve_stdout() if as_json else None
    agent = agent_flags.load(ask=_ask, approve=approve, max_cost=max_cost)
    if temporary_databases(agent.spec):
        terminal.remark("Changes go to a temporary copy. The CSV files stay as they are.")
    asked = Question(resolve(agent.spec), question, out=out, on_event=StepPrinter())
    try:
        result = run_sync(asked.solve())
    except KeyboardInterrupt:
        if asked.interrupted is None:
            raise
        result = asked.interrupted

    _show_ending(result)
    if print_json:
        print_json(result.to_dict())
    elif result.answer is not None:
        terminal.out.print(terminal.plain(result.answer, "bold"), soft_wrap=True)
    raise typer.Exit(_EXIT_STATUSES.get(result.status, 1))


def _show_ending(result: Result[Any]) -> None:
    usage = result.usage
    line = f"{usage.calls} model calls, {usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    line += f", {result.seconds:.1f} s"
    if usage.dollars != 0:
        line += f", cost {wording.dollars(usage.dollars)}"
    terminal.err.print(f"\n{line}", style="dim")
    if result.error and result.status == "answered":
        terminal.remark(result.error)
    elif result.error:
        terminal.complain(result.error)


def _ask(call: Call) -> bool | str:
    with _ASKING:  # A tree search in an environment takes several actions at once.
        return _ask_now(call)


def _ask_now(call: Call) -> bool | str:
    terminal.err.print(terminal.plain(f"Run {call}? [y/N, or a reason to refuse] ", "bold yellow"), end="")
    # Unbuffered, since a thread left waiting on the buffered stream would abort the interpreter's exit.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stdin:
        said = stdin.readline().decode(errors="replace").strip()
    if said.lower() in ("y", "yes"):
        return True
    if said.lower() in ("n", "no", ""):
        return False
    return said
