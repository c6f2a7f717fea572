"""What a tool may know about the run that calls it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class RunContext:
    """A tool gets one through a parameter of this type. The model neither sees nor fills that parameter.

    Attributes:
        deps: What the caller passed as `deps`: a task's other columns in an evaluation, a request's `metadata` in
            a server.
        session: The name of the session, if the run is part of one. In an evaluation each episode is its own.
        call_id: Names this call among all calls of all runs, and stays the same when the run is resumed. Send it
            to an API as the idempotency key.
    """

    deps: Mapping[str, Any] = field(default_factory=dict, repr=False)
    session: str | None = None
    call_id: str = ""
