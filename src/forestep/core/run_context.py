"""What a tool may know about the run that calls it."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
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
        copy_of: What `database` asks for a file's copy. It is None in a live run.
    """

    deps: Mapping[str, Any] = field(default_factory=dict, repr=False)
    session: str | None = None
    call_id: str = ""
    copy_of: Callable[[Path], Path] | None = field(default=None, repr=False, compare=False)

    def database(self, path: str | os.PathLike[str]) -> Path:
        """Return the SQLite file to open: `path` itself in a live run, and in an evaluation the episode's own copy."""
        sys.audit("forestep.read", path)  # An evaluation's results depend on the original, which only we open.
        return self.copy_of(Path(path)) if self.copy_of else Path(path)
