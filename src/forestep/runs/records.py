"""What a stored run holds. Fields are stored by name, so none may be renamed, and a new one needs a default."""

import json
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from pydantic import TypeAdapter

from forestep.core.errors import ErrorCode, Status
from forestep.core.files import File
from forestep.core.graph import Call
from forestep.core.model import Message, Reply
from forestep.core.result import Result
from forestep.core.task import Shortfall, Task
from forestep.core.text import digest, sanitize
from forestep.core.usage import Usage

REPLY = TypeAdapter(Reply)
MESSAGE = TypeAdapter(Message)
FILES = TypeAdapter(tuple[File, ...])
FILES_BY_MESSAGE = TypeAdapter(list[tuple[File, ...]])
SHORTFALL = TypeAdapter(Shortfall)
FUNCTION = "function"
"""The strategy and the model of a variant that is a plain function."""
CODE_BEHIND = "the code behind "
"""How the name of a detail begins that lists the user's Python files, each with its digest."""
SCORER_CODE = f"{CODE_BEHIND}its scorer"
"""Every variant that is stored with the digests of its files has this detail."""
VALUES = "its variables"
"""The name in the last line of such a list."""
THE_FILE = "the file "
"""How the name of a detail begins that holds the digests of a file that the variant's episodes used."""
SHARED_SETUP = ("benchmark", "scorer", "judge")
"""The keys of a run's setup that all its variants share. The others describe its first agent."""
SCORER_SEPARATOR = " + "
DOUBTS = {
    "no digests": "has results from a release that kept no digests of your files. Evaluate it into a new --out",
    "old code": "ran on a file that was edited after it was loaded. Restart the process, and evaluate again",
}
"""Why a variant's results may not be those of its files as they are now. The fact `doubts` holds these codes."""
_USAGE_COLUMNS = ("calls", "input_tokens", "output_tokens", "cached_tokens", "dollars")
_FLAG_COLUMNS = ("last_call_failed", "unsure", "refused", "out_of_turns")


def as_json(value: Any) -> str:
    return sanitize(json.dumps(value, sort_keys=True, default=str))


def files_cell(task: Task) -> str | None:
    """Return the column `files` of a task's row."""
    by_message = [tuple(files) for files in (task.files, *task.later_files)]
    return FILES_BY_MESSAGE.dump_json(by_message).decode() if any(by_message) else None


def scorer_names(setup: dict[str, Any]) -> list[str]:
    """Return the names of the scorers in a run's setup."""
    return str(setup["scorer"]).split(SCORER_SEPARATOR) if setup.get("scorer") else []


def episode_id(variant: str, task: str, repeat: int) -> str:
    return digest(variant, task, repeat)


@dataclass(frozen=True, slots=True)
class Outcome:
    """How one episode ended. An episode without an answer scores 0; one that was not scored has `None`."""

    strategy: str
    task: str
    repeat: int
    status: Status
    score: float | None
    answer: str | None
    extracted: str | None
    error: str | None
    unfinished_writes: str | None
    warning: str | None
    last_call_failed: bool
    """On the chosen path."""
    usage: Usage
    seconds: float
    unsure: bool = False
    """The scorer could not tell whether the answer is right, and no judge decided. It scores 0."""
    refused: bool = False
    """It ended because the service would not take one of its requests."""
    variant: str = ""
    """The key of its variant in the run. By default its strategy."""
    reason: str | None = None
    """Why the scorer gave this score."""
    user_usage: Usage = field(default_factory=Usage)
    """What the simulated user of a conversation used. It is not part of `usage`."""
    error_code: ErrorCode | None = None
    shortfall: Shortfall | None = None
    """What `reason` says, as data."""
    out_of_turns: bool = False
    """Its conversation was stopped at the limit of turns."""
    checks: dict[str, float] = field(default_factory=dict, hash=False)
    """The value of each check that was made, by its name. The score is the least of them."""

    def __post_init__(self) -> None:
        if not self.variant:
            object.__setattr__(self, "variant", self.strategy)

    @classmethod
    def of(cls, result: Result[Any], task: str, repeat: int) -> "Outcome":
        """Return a result's outcome, not yet scored."""
        calls: list[Call] = []
        for step in result.steps:
            calls += step.calls
        return cls(
            strategy=result.strategy,
            task=task,
            repeat=repeat,
            status=result.status,
            score=None,
            answer=result.last.answer,
            extracted=None,
            error=result.error,
            unfinished_writes=None,
            warning=None,
            last_call_failed=bool(calls) and calls[-1].failed,
            usage=result.usage,
            seconds=result.seconds,
        )

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Outcome":
        """Read a row of the table `episodes`. A column that an older format lacks takes its field's default."""
        del row["id"]
        usage = Usage(*map(row.pop, _USAGE_COLUMNS))
        for name in _FLAG_COLUMNS:
            row[name] = bool(row.get(name))
        row["user_usage"] = Usage(**json.loads(row["user_usage"])) if row.get("user_usage") else Usage()
        row["shortfall"] = row["shortfall"] and SHORTFALL.validate_json(row["shortfall"])
        row["checks"] = json.loads(row["checks"]) if row.get("checks") else {}
        return cls(**row, usage=usage)

    def to_row(self) -> dict[str, Any]:
        row: dict[str, Any] = {"id": self.id}
        for column in fields(self):
            row[column.name] = getattr(self, column.name)
        row["user_usage"] = json.dumps(asdict(self.user_usage)) if self.user_usage.calls else None
        row["shortfall"] = self.shortfall and SHORTFALL.dump_json(self.shortfall).decode()
        row["checks"] = json.dumps(self.checks) if self.checks else None
        usage = row.pop("usage")
        for name in _USAGE_COLUMNS:
            row[name] = getattr(usage, name)
        return row

    @property
    def id(self) -> str:
        return episode_id(self.variant, self.task, self.repeat)

    @property
    def is_error(self) -> bool:
        return self.status in ("service_error", "error")

    @property
    def has_failed(self) -> bool:
        """Whether it scored less than 1 or, where nothing is scored, gave no answer and did not stop at a pause."""
        if self.score is None:
            return self.status not in ("answered", "paused", "withdrawn") and not self.is_spoilt
        return self.score < 1

    @property
    def is_final(self) -> bool:
        """Whether the outcome stands. If not, resuming the run tries the episode again."""
        return self.status not in ("service_error", "interrupted") and self.error_code != "diverged"

    @property
    def is_outage(self) -> bool:
        """Whether the service failed in a way that says nothing of the strategy."""
        return self.status == "service_error" and not self.refused

    @property
    def is_spoilt(self) -> bool:
        """Whether it is an outage of the simulated user, which leaves it without a score."""
        return self.error_code == "user_failed"


@dataclass(frozen=True, slots=True)
class StoredStrategy:
    name: str
    oracle: bool
    privileges: list[str]
    code: str
    """A digest of the user's own code and encoder in it. Empty if it holds none."""
    written: str | None = field(default=None, compare=False)
    """As the user wrote it. Format 1 did not keep that."""


@dataclass(frozen=True, slots=True)
class StoredVariant:
    """A row of the table `variants`, where `schema.sql` describes each field."""

    key: str
    strategy: StoredStrategy
    setup: dict[str, Any]
    details: dict[str, str | None]
    name: str | None = None
    version: int = 1
    source: str | None = None
    samples: bool | None = None
    planned: int = 0

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "StoredVariant":
        privileges = json.loads(row["privileges"])
        return cls(
            key=row["key"],
            strategy=StoredStrategy(row["strategy"], bool(row["oracle"]), privileges, row["code"], row["written"]),
            setup=json.loads(row["setup"]),
            details=json.loads(row["details"]),
            name=row["name"],
            version=row["version"],
            source=row["source"],
            samples=None if row["samples"] is None else bool(row["samples"]),
            planned=row["planned"],
        )

    def to_row(self) -> dict[str, Any]:
        row = {column.name: getattr(self, column.name) for column in fields(self)}
        return row | {
            "strategy": self.strategy.name,
            "oracle": self.strategy.oracle,
            "privileges": json.dumps(self.strategy.privileges),
            "code": self.strategy.code,
            "written": self.strategy.written,
            "setup": as_json(self.setup),
            "details": as_json(self.details),
        }

    @property
    def model(self) -> str:
        return str(self.setup["model"])

    @property
    def files(self) -> dict[str, str]:
        """The digests of the files that its episodes used, by their paths from the working folder."""
        return {
            name.removeprefix(THE_FILE): text
            for name, text in self.details.items()
            if text and name.startswith(THE_FILE)
        }

    @property
    def is_function(self) -> bool:
        return self.strategy.name == FUNCTION


@dataclass(frozen=True, slots=True)
class Judgement:
    """A row of the table `judgements`."""

    judge: str
    metric: str
    episode: str
    part: int
    rival: str
    score: float | None
    rival_score: float | None
    request: str
    reply: str
    failed: bool = False
    """The judge did not reply, and `reply` says why."""
