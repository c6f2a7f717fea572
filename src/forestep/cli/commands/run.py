"""`forestep run`: one task, or a conversation, with its steps shown as they happen."""

import sys
import threading
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from forestep.agent.live import Live, new_session
from forestep.agent.session import Session
from forestep.cli import options
from forestep.cli.display import terminal
from forestep.cli.display.steps import StepPrinter
from forestep.cli.flags import AgentFlags, with_flag_groups
from forestep.core.approval import PAUSE, Attended
from forestep.core.concurrency import run_sync
from forestep.core.errors import UsageError
from forestep.core.files import as_files
from forestep.core.graph import Call
from forestep.core.result import Result
from forestep.report import wording

_ASKING = threading.Lock()
_EXIT_STATUSES = {"answered": 0, "interrupted": 130}


@with_flag_groups
def run(
    agent_flags: AgentFlags,
    question: Annotated[str | None, Argument(metavar="QUESTION", help="The task.")] = None,
    file: Annotated[
        list[str] | None,
        Option("--file", metavar="PATH", help="An image or a PDF for the question. Repeat it for more."),
    ] = None,
    approve: Annotated[bool | None, Option("--approve", help="Ask before each call that may write.")] = None,
    chat: Annotated[bool, Option("--chat", help="Read further messages, one a line, until the input ends.")] = False,
    stream: Annotated[bool, Option(help="Show the answer as it is written.")] = True,
    max_cost: Annotated[float | None, Option(metavar="DOLLARS", help="No call starts once it has cost this.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Save the run. The same command again resumes it.")] = None,
    record: options.Record = None,
    session: Annotated[str | None, Option(metavar="NAME", help="Continue this conversation in --record.")] = None,
    deps: Annotated[
        list[str] | None, Option(metavar="NAME=TEXT", help="For the tools' RunContext. Repeat it for more.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Solve one task. The steps go to standard error as they happen, and the answer to standard output."""
    if question is None and not chat:
        raise UsageError("Give a QUESTION, or --chat to type it.")
    if chat and as_json:
        raise UsageError("--json prints one result, so it cannot be used with --chat.")
    files = as_files(file)
    print_json = terminal.reserve_stdout() if as_json else None
    agent = agent_flags.load(ask=PAUSE, approve=approve, max_cost=max_cost, record=record)
    if agent.resolved.asks_approval:  # Here a person is at hand.
        agent = agent.replace(approve=Attended(agent.settings.approve, _ask))
    if agent.resolved.temporary_databases:
        terminal.remark("Changes go to a temporary copy. The CSV files stay as they are.")

    live = Live(agent.resolved)
    given = _read_deps(deps or [])
    streams = stream and not as_json and agent.resolved.prompt.output is None
    result = None
    message = _next_message() if question is None else question
    while message is not None:
        asked = new_session(message, given, files=files, name=session, streams=streams)
        files = ()
        result = _turn(live, asked, None if session else result, out, shows_answer=not as_json)
        message = _next_message() if chat and result.status != "interrupted" else None
    if result and print_json:
        print_json(result.to_dict())
    raise typer.Exit(_EXIT_STATUSES.get(result.status, 1) if result else 0)


def _read_deps(pairs: list[str]) -> dict[str, str]:
    deps = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not (name and equals):
            raise UsageError("--deps takes NAME=TEXT, such as customer=c17.")
        deps[name] = text
    return deps


def _turn(
    live: Live, session: Session, previous: Result[Any] | None, out: Path | None, *, shows_answer: bool
) -> Result[Any]:
    printer = StepPrinter()
    interrupted: list[Result[Any]] = []
    session.on_event = printer
    session.on_interrupt = interrupted.append
    try:
        result = run_sync(live.answer(session, previous, out))
    except KeyboardInterrupt:
        if not interrupted:
            raise
        result = interrupted[0]
    printer.end_text()
    _show_ending(result)
    if shows_answer and result.answer is not None and not printer.has_shown_text:
        terminal.show(str(result.answer), "bold")
    return result


def _next_message() -> str | None:
    """Read the user's next message, or return None once the input has ended."""
    while True:
        if sys.stdin.isatty():
            terminal.err.print("\nYou: ", style="bold", end="")
        line = _read_line()
        if not line:
            return None
        if line.strip():
            return line.strip()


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
    said = _read_line().strip()
    if said.lower() in ("y", "yes"):
        return True
    if said.lower() in ("n", "no", ""):
        return False
    return said


def _read_line() -> str:
    # Unbuffered, since a thread left waiting on the buffered stream would abort the interpreter's exit.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stdin:
        return stdin.readline().decode(errors="replace")
