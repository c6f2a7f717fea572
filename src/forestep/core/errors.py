"""The errors that Forestep raises on purpose. Each message is one line that names the cause and the way out."""

import errno
import importlib.util
import re
from typing import Literal

from pydantic import ValidationError
from pydantic_core import ErrorDetails

Status = Literal[
    "answered",
    "step_limit",
    "token_limit",
    "cost_limit",
    "time_limit",
    "loop",
    "unreadable",
    "dead_end",
    "context_overflow",
    "service_error",
    "error",
    "interrupted",
    "paused",
    "withdrawn",
]
ErrorCode = Literal["diverged", "scorer_failed", "user_failed"]
"""Errors that are acted on: a replay left its record after a write, or the scorer or simulated user failed."""
_NO_REPLY = re.compile("OutcomeUnknown|Timeout|Connection|Disconnected|RemoteProtocol|ReadError|WriteError")
_NOT_SENT = re.compile("ConnectionRefused|NewConnection|ConnectError|ConnectTimeout|PoolTimeout|gaierror")
SQLITE_DISK_FULL = ("SQLITE_FULL", "SQLITE_IOERR_WRITE")


class ForestepError(Exception):
    """The base of every error that Forestep raises on purpose."""


class UsageError(ForestepError, ValueError):
    """A wrong argument, file or combination of options."""


class UnreadableFileError(UsageError):
    """A question comes with an image or a PDF that its model cannot read."""


class Halt(ForestepError):
    """Ends an episode early. The steps so far are kept, and the result carries `status`."""

    def __init__(self, message: str, status: Status, code: ErrorCode | None = None) -> None:
        super().__init__(message)
        self.status: Status = status
        self.code: ErrorCode | None = code


class ServiceError(Halt):
    """A model failed to reply. A `transient` failure is tried again, after `retry_after` seconds if that is given."""

    def __init__(
        self,
        message: str,
        *,
        transient: bool = False,
        retry_after: float | None = None,
        rate_limited: bool = False,
        refused: bool = False,
        timed_out: bool = False,
    ) -> None:
        super().__init__(message, "service_error")
        self.transient = transient
        self.retry_after = retry_after
        self.rate_limited = rate_limited
        """Whether the service wants fewer calls at once."""
        self.refused = refused
        """Whether the service works, but will not take this request. That counts against the strategy that made it."""
        self.timed_out = timed_out
        """Whether the request was sent and got no reply in time. The service may well bill it."""


class ContextOverflow(Halt):
    """The prompt is longer than the model can read."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "context_overflow")


class NativeToolsRefused(ServiceError):
    """The server has no native tool calls, so the request must be made again in text."""


class FilesRefused(ServiceError):
    """The service will not take one of the request's images or PDFs."""


class Abort(ForestepError):
    """Stops a whole evaluation, as a full disk does. Unfinished episodes are left to be resumed."""


class Unusable(ForestepError):
    """A reply that cannot be acted on. The message is addressed to the model."""


class OutcomeUnknownError(ForestepError, ValueError):
    """A tool failed after it may have taken effect."""


def leaves_outcome_unknown(error: BaseException) -> bool:
    """Say whether an error, or one behind it, leaves it open whether a request took effect.

    A time-out, a lost connection and a fault of an HTTP server or its gateway do. Libraries share no base class for
    these, so they are known by the names of their classes, or by their status.
    """
    chain = [error]
    for link in chain:  # The list grows as it is read.
        behind = [link.__cause__ or link.__context__, *getattr(link, "exceptions", ())]
        chain += [each for each in behind if isinstance(each, BaseException) and each not in chain]
    names = " ".join(kind.__name__ for link in chain for kind in type(link).__mro__)
    got_no_reply = bool(_NO_REPLY.search(names)) and not _NOT_SENT.search(names)
    return got_no_reply or any(map(_is_server_fault, chain))


def _is_server_fault(error: BaseException) -> bool:
    """Say whether an error has a 5xx status, other than 501 and 503, which say that the request was not handled."""
    holders = (error, getattr(error, "response", None))
    statuses = [getattr(holder, name, None) for holder in holders for name in ("status_code", "status", "http_status")]
    return any(status in range(500, 600) and status not in (501, 503) for status in statuses)


def explain(error: BaseException) -> str:
    """Describe any exception in one line."""
    if isinstance(error, ValidationError):
        text = "; ".join(_describe_problem(problem) for problem in error.errors()[:5])
    elif isinstance(error, ForestepError):
        text = str(error)
    else:
        text = f"{type(error).__name__}: {error}".removesuffix(": ")
    return " ".join(text.split())


def explain_plainly(error: BaseException) -> str:
    """Like `explain`, but leave out the name of a plain `ValueError`, which adds nothing to its message."""
    if type(error) is not ValueError:
        return explain(error)
    return " ".join(str(error).removesuffix(": ").split()) or explain(error)


def _describe_problem(problem: ErrorDetails) -> str:
    place = ".".join(map(str, problem["loc"]))
    return f"{place}: {problem['msg']}" if place else problem["msg"]


def is_disk_full(error: BaseException) -> bool:
    """Check whether the system or SQLite could not write for lack of room."""
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return getattr(error, "sqlite_errorname", "") in SQLITE_DISK_FULL


def require(extra: str, purpose: str, *modules: str) -> None:
    """Refuse, with the install command, unless an extra's modules are there."""
    missing = [module for module in modules if importlib.util.find_spec(module) is None]
    if missing:
        raise UsageError(
            f"{purpose} needs {', '.join(missing)}. "
            f'Install the {extra} extra: pip install ".[{extra}]" in a clone of Forestep.'
        )


def require_positive(**counts: int | None) -> None:
    """Refuse any count below 1, by its name."""
    for name, count in counts.items():
        if count is not None and count < 1:
            raise UsageError(f"{name} must be at least 1, not {count}.")
