"""Running the server until it is told to stop."""

import asyncio
import gc
import signal
import socket
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import uvicorn

from forestep.agent.agent import Agent
from forestep.core.addresses import is_loopback
from forestep.core.concurrency import run_sync
from forestep.core.errors import UsageError
from forestep.core.secrets import keep_secret
from forestep.runs.private import make_private_folder
from forestep.serving.app import make_app, writers_of
from forestep.serving.guards import APPROVER_TOKEN_VARIABLE, TOKEN_VARIABLE, Access, with_cors

_WAITING_CONNECTIONS = 2048
IDLE_SECONDS = 75
"""Longer than clients and proxies keep a connection, so that none sends a request on one that we are closing."""
_IDLE_SECONDS_WHEN_STOPPING = 2
_SECONDS_BETWEEN_SWEEPS = 0.25
_GC_THRESHOLDS = (20_000, 2, 2)
"""A full collection every few hundred requests. Python's own thresholds cost a fifth of the server's time."""


def serve(
    agent: Agent[Any], name: str, access: Access, port: int, *, allow_writes: bool, on_ready: Callable[[str], object]
) -> None:
    """Serve an agent until a signal stops it, and tell `on_ready` the address.

    SIGTERM and Ctrl-C let the runs finish, and a second Ctrl-C does not.
    """
    _check_access(agent, access, allow_writes=allow_writes)
    if agent.resolved.temporary_databases:
        raise UsageError(
            "Writes to a database of CSV files or workbooks would be lost when the server stops. "
            "Import them into a SQLite file and serve that, or serve them read-only."
        )
    keep_secret(access.token or "")
    keep_secret(access.approver_token or "")
    app = with_cors(make_app(agent, name, access), access)
    config = uvicorn.Config(
        app,
        http="h11",
        ws="none",
        log_level="warning",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=IDLE_SECONDS,
    )
    with _listening(access.host, port) as listener:
        if agent.resolved.recorder:
            _check_record(agent.resolved.recorder.folder)
        run_sync(_load(agent))
        # The command line collects garbage seldom, to load fast. Thousands of finished runs would then stay in memory.
        gc.freeze()
        gc.set_threshold(*_GC_THRESHOLDS)
        server = _Server(config)
        # Once it has stopped, uvicorn raises the signal again, which must not turn a clean end into a failure.
        signal.signal(signal.SIGTERM, server.handle_exit)
        host = f"[{access.host}]" if ":" in access.host else access.host
        on_ready(f"http://{host}:{listener.getsockname()[1]}")
        server.run([listener])


class _Server(uvicorn.Server):
    """Drops clients that stall. Uvicorn would wait for ever for the rest of a request, or for a reply to be read."""

    async def serve(self, sockets: list[socket.socket] | None = None) -> None:
        sweeping = asyncio.ensure_future(self._drop_stalled_clients())
        try:
            await super().serve(sockets)
        finally:
            sweeping.cancel()

    async def _drop_stalled_clients(self) -> None:
        waiting_since: dict[Any, float] = {}
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_SWEEPS)
            connections: list[Any] = list(self.server_state.connections)
            if self.should_exit:
                for connection in connections:
                    connection.resume_writing()  # A run then finishes, though nobody reads its stream.
            now = time.monotonic()
            waits = [(each, each.cycle) for each in connections if _waits_for_client(each)]  # A cycle is a request.
            waiting_since = {wait: waiting_since.get(wait, now) for wait in waits}
            patience = _IDLE_SECONDS_WHEN_STOPPING if self.should_exit else IDLE_SECONDS
            for (connection, _), since in waiting_since.items():
                if now - since > patience:
                    connection.transport.abort()


def _waits_for_client(connection: Any) -> bool:
    """Return whether one of uvicorn's connections can go on only when its client sends or reads something."""
    cycle = connection.cycle
    return bool(cycle is None or cycle.more_body or cycle.response_complete or connection.flow.write_paused)


def _check_access(agent: Agent[Any], access: Access, *, allow_writes: bool) -> None:
    """Refuse a set-up in which strangers could write, or clients could approve their own writes."""
    writers = writers_of(agent)
    if writers and not (allow_writes or agent.settings.approve):
        raise UsageError(
            f"{', '.join(writers)} may write, for anybody who can reach the server. Pass --approve or --allow-writes, "
            "or declare tools that only read with @tool(read_only=True) or --read-only."
        )
    if not is_loopback(access.host) and not access.token:
        raise UsageError(f"Other machines can reach {access.host}, so it needs a token. Set {TOKEN_VARIABLE}.")
    if access.token and access.token == access.approver_token:
        raise UsageError(
            f"{APPROVER_TOKEN_VARIABLE} is the same as {TOKEN_VARIABLE}, so clients could approve their own writes. "
            "Give it another value."
        )
    if access.token and not access.approver_token and agent.resolved.may_pause:
        raise UsageError(
            f"Writes wait for approval, which the clients' {TOKEN_VARIABLE} cannot give. "
            f"Set {APPROVER_TOKEN_VARIABLE} to another token, for those who approve."
        )


def _check_record(folder: Path) -> None:
    """Make the record's folder and try it, so that a failure is a clear error now, and not one for the first client."""
    try:
        make_private_folder(folder)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UsageError(
            f"Cannot keep runs and sessions in {folder}: {error.strerror}. Choose another folder with --record."
        ) from None


def _listening(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_WAITING_CONNECTIONS)
    except (OSError, OverflowError) as error:
        raise UsageError(f"Cannot listen on {host}, port {port} ({error}). Choose another --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Else a small chunk waits 40 ms for an ACK.
    return listener


async def _load(agent: Agent[Any]) -> None:
    """Load the model and any encoders, so that a failure is a clear error now, and not one for the first client."""
    async with agent.model:
        await agent.resolved.strategy.check_encoders(agent.model)
