"""`forestep run`: one task, with its steps shown as they happen."""

import sys
from typing import Annotated, Any

import typer
from typer import Argument, Option

from forestep.agent import Agent, conclude, open_episode, play
from forestep.cli import options, terminal
from forestep.cli.steps import StepPrinter
from forestep.core.concurrency import run_sync
from forestep.core.errors import Halt
from forestep.core.graph import Call
from forestep.core.result import Result
from forestep.models import load_model
from forestep.tools.database import Database


def run(
    question: Annotated[str, Argument(metavar="QUESTION", help="The task.")],
    model: options.ModelName = None,
    model_option: options.ModelOptions = None,
    strategy: Annotated[str, Option("--strategy", "-s", help="Such as react, or preact:history=1.")] = "preact",
    tools: options.ToolFiles = None,
    db: options.Databases = None,
    calculator: options.Calculator = False,
    read_only: options.ReadOnly = False,
    allow_writes: Annotated[bool, Option("--allow-writes", help="Let the agent change the database.")] = False,
    approve: Annotated[bool, Option("--approve", help="Ask before each call that may write.")] = False,
    instructions: options.Instructions = "",
    example: options.ExampleFiles = None,
    tool_calls: options.ToolCallStyle = "auto",
    max_steps: options.MaxSteps = 20,
    max_tokens: options.MaxTokens = None,
    max_seconds: options.MaxSeconds = None,
    tool_timeout: options.ToolTimeout = 60,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Solve one task. The steps go to standard error as they happen, and the answer to standard output."""
    print_json = terminal.reserve_stdout() if as_json else None
    agent = Agent(
        load_model(model, **options.pairs(model_option, "--model-option")),
        options.gather_tools(tools, db, with_calculator=calculator, read_only=read_only, writable=allow_writes),
        strategy,
        instructions=instructions,
        examples=options.read_examples(example),
        approve=_ask if approve else None,
        tool_calls=tool_calls,
        max_steps=max_steps,
        max_tokens=max_tokens,
        max_seconds=max_seconds,
        tool_timeout=tool_timeout,
        seed=seed,
    )
    if any(isinstance(tool, Database) and tool.temporary and not tool.read_only for tool in agent.tools):
        terminal.remark("Changes go to a temporary copy. The CSV files stay as they are.")
    result = _solve(agent, question)

    usage = result.usage
    cost = f"{usage.calls} model calls, {usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    terminal.err.print(f"\n{cost}, {result.seconds:.1f} s", style="dim")
    if result.error:
        (terminal.remark if result.status == "answered" else terminal.complain)(result.error)
    if print_json:
        print_json(result.to_dict())
    elif result.answer is not None:
        terminal.out.print(terminal.plain(result.answer, "bold"), soft_wrap=True)
    raise typer.Exit({"answered": 0, "interrupted": 130}.get(result.status, 1))


def _solve(agent: Agent, question: str) -> Result[Any]:
    episode = open_episode(agent, question, on_event=StepPrinter())

    async def solve() -> Result[Any]:
        async with episode:
            return await play(episode, agent.strategy)

    try:
        return run_sync(solve())
    except KeyboardInterrupt:
        return conclude(episode, agent.strategy, Halt("Interrupted.", "interrupted"))


def _ask(call: Call) -> bool | str:
    terminal.err.print(terminal.plain(f"Run {call}? [y/N, or a reason to refuse] ", "bold yellow"), end="")
    # Unbuffered, since a thread left waiting on the buffered stream would abort the interpreter's exit.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stdin:
        said = stdin.readline().decode(errors="replace").strip()
    return {"y": True, "yes": True, "n": False, "no": False, "": False}.get(said.lower(), said)
