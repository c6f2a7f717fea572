"""`forestep serve`: an agent behind HTTP."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from forestep.agent_file.references import split_reference
from forestep.cli.display import terminal
from forestep.cli.flags import AgentFlags, with_flag_groups
from forestep.core.errors import UsageError, require, require_positive
from forestep.runs.reader import FILE_NAME


@with_flag_groups
def serve(
    file: Annotated[str, Argument(metavar="FILE|app.py:NAME", help="An agent file, or an Agent in Python.")],
    port: Annotated[int, Option(metavar="N", help="0 picks a free one.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but loopback needs FORESTEP_TOKEN.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="On loopback, answer to this Host too. Repeatable.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, Option(metavar="URL", help="Let this site's pages call the server. Repeatable.")
    ] = None,
    approve: Annotated[bool, Option("--approve", help="Pause before each write, until it is approved.")] = False,
    record: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Keep runs and sessions here. By default beside the file: runs/live for agent.yaml, "
            "runs/live-shop-yaml for shop.yaml, runs/live-main for the winner in runs/main.",
        ),
    ] = None,
    name: Annotated[
        str | None, Option(metavar="TEXT", help="The model's name for clients. By default the file's.")
    ] = None,
    max_runs: Annotated[int, Option(metavar="N", help="The most runs at once. Further requests get 429.")] = 256,
    max_body: Annotated[int, Option(metavar="BYTES", help="The largest request, apart from its files.")] = 1_000_000,
    max_files: Annotated[int, Option(metavar="BYTES", min=0, help="The most base64 of files in a chat.")] = 30_000_000,
    max_cost: Annotated[float | None, Option(metavar="DOLLARS", help="The most for one run.")] = None,
    *,
    agent_flags: AgentFlags,
) -> None:
    """Serve an agent: OpenAI's /v1/chat/completions, and MCP at /mcp. Flags override the file."""
    require_positive(max_runs=max_runs, max_body=max_body)
    require("serve", "forestep serve", "starlette", "uvicorn", "mcp")
    from forestep.serving import guards, server

    if agent_flags.agent:
        raise UsageError("serve takes its agent as the argument. Leave out --agent.")
    agent_flags.agent = [file]
    pauses = approve or agent_flags.sources[-1].settings.approve is True
    agent = agent_flags.load(approve="pause" if pauses else None, max_cost=max_cost, record=record)
    place = Path(split_reference(file)[0])
    if not agent.resolved.recorder:  # Sessions and pauses must outlive the process.
        agent = agent.replace(record=_default_record(file))

    def announce(address: str) -> None:
        lines = [f"Serving {file} at {address}/v1, and as an MCP tool at {address}/mcp"]
        if agent.resolved.may_pause:
            lines.append(f"Writes wait for approval at {address}/v1/pauses")
        if agent.resolved.recorder:
            lines.append(f"Runs are recorded in {agent.resolved.recorder.folder}")
        terminal.show("\n".join(lines))

    access = guards.Access(
        host=host,
        token=os.environ.get(guards.TOKEN_VARIABLE, "").strip() or None,
        approver_token=os.environ.get(guards.APPROVER_TOKEN_VARIABLE, "").strip() or None,
        allowed_origins=frozenset(map(guards.parse_origin, allow_origin or [])),
        allowed_hosts=frozenset(map(guards.parse_host, allow_host or [])),
        max_body=max_body,
        max_runs=max_runs,
        max_files=max_files,
    )
    allow_writes = bool(agent_flags.allow_writes)
    server.serve(agent, name or place.stem, access, port, allow_writes=allow_writes, on_ready=announce)


def _default_record(file: str) -> Path:
    """Return a folder of the agent's own. Agents that share one can read and continue each other's sessions.

    It is never inside an evaluation's folder, which people delete or upload as a baseline.
    """
    path = Path(file)
    suffix = "" if path.name == "agent.yaml" else "-" + path.name.replace(".", "-").replace(":", "-")
    if (path.parent / FILE_NAME).exists():
        run = path.parent.resolve()
        return run.with_name(f"live-{run.name}{suffix}")
    return path.parent / "runs" / f"live{suffix}"
