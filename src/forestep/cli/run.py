"""`forestep run`: one task, with its steps shown as they happen."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from forestep.agent.agent import Agent, as_task, recipe_of
from forestep.agent.spec import AgentSpec
from forestep.cli import options, tables, terminal
from forestep.cli.steps import StepPrinter
from forestep.core.concurrency import run_sync
from forestep.core.errors import Halt
from forestep.core.events import Event
from forestep.core.graph import Call
from forestep.core.result import Result
from forestep.core.task import Task
from forestep.environments.factory import environment_in
from forestep.evaluation.episode_runner import save
from forestep.evaluation.evaluation import journal_for_question, with_own_copies
from forestep.models import load_model
from forestep.runs.journal import Journal
from forestep.runs.writer import RunWriter
from forestep.tools.database import Database
from forestep.tools.loading import function_in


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
    verifier = function_in(verify, "verify") if verify else None
    valuer = function_in(evaluator, "evaluate") if evaluator else None
    shared, make_tools = options.gather_tools(
        tools,
        db,
        shell=shell,
        servers=mcp,
        with_calculator=calculator or not (tools or db or shell or mcp or env),
        read_only=read_only,
        writable=allow_writes,
        hidden=[verifier, valuer],
    )
    agent = Agent(
        load_model(model, **options.pairs(model_option, "--model-option")),
        shared,
        strategy,
        make_tools=make_tools,
        environment=environment_in(env) if env else None,
        environment_options=options.pairs(env_option, "--env-option"),
        verify=verifier,
        encoder=encoder,
        evaluator=valuer,
        instructions=instructions,
        examples=options.read_examples(example),
        approve=_ask if approve else None,
        tool_calls=tool_calls,
        max_steps=max_steps,
        max_tokens=max_tokens,
        max_cost=max_cost,
        max_seconds=max_seconds,
        tool_timeout=tool_timeout,
        seed=seed,
    )
    if temporary := [tool for tool in shared if isinstance(tool, Database) and tool.temporary and not tool.read_only]:
        terminal.remark("Changes go to a temporary copy. The CSV files stay as they are.")
    task = as_task(question)
    with RunWriter(out) if out else nullcontext() as store:
        result = _solve(with_own_copies(recipe_of(agent), temporary), task, store)

    usage = result.usage
    cost = f"{usage.calls} model calls, {usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    price = "" if usage.dollars == 0 else f", cost {tables.dollars(usage.dollars)}"
    terminal.err.print(f"\n{cost}, {result.seconds:.1f} s{price}", style="dim")
    if result.error:
        (terminal.remark if result.status == "answered" else terminal.complain)(result.error)
    if print_json:
        print_json(result.to_dict())
    elif result.answer is not None:
        terminal.out.print(terminal.plain(result.answer, "bold"), soft_wrap=True)
    raise typer.Exit({"answered": 0, "interrupted": 130}.get(result.status, 1))


def _solve(spec: AgentSpec, task: Task, store: RunWriter | None) -> Result[Any]:
    saved = journal_for_question(store, spec, task) if store else None
    journal, show = saved or Journal(), StepPrinter()

    def hear(event: Event) -> None:
        show(event)
        if saved:
            saved.hear(event)

    episode = spec.episode(task, spec.environment(task, journal), hear, journal)

    async def solve() -> Result[Any]:
        async with episode:
            return await spec.play(episode)

    try:
        result = run_sync(solve())
    except KeyboardInterrupt:
        result = spec.conclude(episode, Halt("Interrupted.", "interrupted"))
    if saved:
        save(saved, result, episode, task, repeat=0, score=None)
    return result


def _ask(call: Call) -> bool | str:
    terminal.err.print(terminal.plain(f"Run {call}? [y/N, or a reason to refuse] ", "bold yellow"), end="")
    # Unbuffered, since a thread left waiting on the buffered stream would abort the interpreter's exit.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stdin:
        said = stdin.readline().decode(errors="replace").strip()
    return {"y": True, "yes": True, "n": False, "no": False, "": False}.get(said.lower(), said)
