"""Running the server until it is told to stop."""

import signal
import socket
from collections.abc import Callable
from typing import Any

import uvicorn

from forestep.agent.agent import Agent
from forestep.core.addresses import is_loopback
from forestep.core.concurrency import run_sync
from forestep.core.errors import UsageError
from forestep.core.secrets import keep_secret
from forestep.serving.app import make_app, writers_of
from forestep.serving.guards import Access

TOKEN_VARIABLE = "FORESTEP_TOKEN"
_WAITING_CONNECTIONS = 2048
_IDLE_SECONDS = 75
"""Longer than clients and proxies keep a connection, so that none sends a request on one that we are closing."""


def serve(
    agent: Agent[Any], name: str, access: Access, port: int, *, allow_writes: bool, on_ready: Callable[[str], object]
) -> None:
    """Serve an agent until a signal stops it, and tell `on_ready` the address.

    SIGTERM and Ctrl-C let the runs finish, and a second Ctrl-C does not.
    """
    writers = writers_of(agent)
    if writers and not (allow_writes or agent.settings.approve):
        raise UsageError(
            f"{', '.join(writers)} may write, for anybody who can reach the server. Pass --approve or --allow-writes, "
            "or declare tools that only read with @tool(read_only=True) or --read-only."
        )
    if not is_loopback(access.host) and not access.token:
        raise UsageError(f"Other machines can reach {access.host}, so it needs a token. Set {TOKEN_VARIABLE}.")
    keep_secret(access.token or "")
    app = make_app(agent, name, access)
    config = uvicorn.Config(app, log_level="warning", ws="none", proxy_headers=False, timeout_keep_alive=_IDLE_SECONDS)
    with _listening(access.host, port) as listener:
        run_sync(_load(agent))
        server = uvicorn.Server(config)
        # Once it has stopped, uvicorn raises the signal again, which must not turn a clean end into a failure.
        signal.signal(signal.SIGTERM, server.handle_exit)
        host = f"[{access.host}]" if ":" in access.host else access.host
        on_ready(f"http://{host}:{listener.getsockname()[1]}")
        server.run([listener])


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
