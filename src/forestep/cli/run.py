"""`forestep run`: one task, with its steps shown as they happen."""

import sys
import threading
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from forestep.agent.loading import load_agent
from forestep.agent.question import Question, temporary_databases
from forestep.agent.resolve import resolve
from forestep.agent.tool_sources import ToolSources
from forestep.cli import options, tables, terminal
from forestep.cli.steps import StepPrinter
from forestep.core.concurrency import run_sync
from forestep.core.graph import Call
from forestep.core.result import Result

_ASKING = threading.Lock()
_EXIT_STATUSES = {"answered": 0, "interrupted": 130}


def run(
    question: Annotated[str, Argument(metavar="QUESTION", help="The task.")],
    model: options.ModelName = None,
    model_option: options.ModelOptions = None,
    strategy: Annotated[str, Option("--strategy", "-s", help="Such as react, or preact:history=1.")] = "preact",
    tools: options.ToolFiles = None,
    db: options.Databases = None,
    shell: options.ShellFolder = None,
    mcp: options.Servers = None,
    calculator: options.Calculator = False,
    read_only: options.ReadOnly = False,
    allow_writes: Annotated[bool, Option("--allow-writes", help="Let the agent change --db and --shell.")] = False,
    approve: Annotated[bool, Option("--approve", help="Ask before each call that may write.")] = False,
    env: options.EnvironmentFile = None,
    env_option: options.EnvironmentOptions = None,
    verify: options.VerifyFile = None,
    encoder: options.EncoderFolder = None,
    evaluator: options.EvaluatorFile = None,
    instructions: options.Instructions = "",
    example: options.ExampleFiles = None,
    encoding: options.Encoding = None,
    tool_calls: options.ToolCallStyle = "auto",
    max_steps: options.MaxSteps = None,
    max_tokens: options.MaxTokens = None,
    max_cost: Annotated[float | None, Option(metavar="DOLLARS", help="No call starts once it has cost this.")] = None,
    max_seconds: options.MaxSeconds = None,
    tool_timeout: options.ToolTimeout = 60,
    seed: options.Seed = 0,
    out: Annotated[Path | None, Option(metavar="DIR", help="Save the run. The same command again resumes it.")] = None,
    as_json: options.Json = False,
) -> None:
    """Solve one task. The steps go to standard error as they happen, and the answer to standard output."""
    print_json = terminal.reserve_stdout() if as_json else None
    agent = load_agent(
        model,
        options.pairs(model_option, "--model-option"),
        ToolSources(tools or (), db or (), shell, mcp or (), calculator, read_only, allow_writes, encoding),
        strategy=strategy,
        env=env,
        environment_options=options.pairs(env_option, "--env-option"),
        verify=verify,
        encoder=encoder,
        evaluator=evaluator,
        instructions=instructions,
        examples=example or (),
        approve=_ask if approve else None,
        tool_calls=tool_calls,
        max_steps=max_steps,
        max_tokens=max_tokens,
        max_cost=max_cost,
        max_seconds=max_seconds,
        tool_timeout=tool_timeout,
        seed=seed,
    )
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
        line += f", cost {tables.dollars(usage.dollars)}"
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
