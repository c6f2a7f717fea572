"""What a run gives back."""

import base64
import importlib
import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Generic

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from pydantic_core import to_jsonable_python
from typing_extensions import TypeVar

from forestep.core.approval import calls_to_decide
from forestep.core.errors import Status, UsageError, explain
from forestep.core.files import Reader
from forestep.core.graph import Call, Graph, Step, files_to_store
from forestep.core.secrets import mask
from forestep.core.text import digest
from forestep.core.usage import Usage

Answer = TypeVar("Answer", default=str)

FORMAT = 4
"""Of `Result.to_json`, with the checkpoint inside it. Earlier formats only lack fields that have defaults."""
STEPS = TypeAdapter(list[Step])


@dataclass(frozen=True)
class Result(Generic[Answer]):
    answer: Answer | None
    status: Status
    error: str | None
    """One line on what cut the run short, if anything did."""
    usage: Usage
    seconds: float
    strategy: str
    """In full, with every option that a default could have set otherwise."""
    graph: Graph = field(repr=False)
    last: Step = field(repr=False)
    """The end of the chosen path."""
    pending: list[Call] = field(default_factory=list)
    """Of a run that is `paused`: the calls that wait for a decision, with the values that they would run with."""
    id: str = ""
    """Names a run that is recorded or may pause. It stays the same when the run is resumed."""
    checkpoint: str | None = field(default=None, repr=False)
    """What `Agent.resume` needs, while a run that has paused is not over."""
    session: str | None = None
    """The name of the stored session that the run is part of."""
    model: str = ""
    """The name of the model that wrote the last step: the agent's own, or one of its `fallback_models`."""

    @property
    def steps(self) -> list[Step]:
        """The chosen path, from after this run's question."""
        return self.graph.since(self.last, ("task",))

    def _repr_html_(self) -> str:
        # The one import from above this layer, made only when a notebook asks.
        return str(importlib.import_module("forestep.report.render.notebook").result_html(self))

    def to_dict(self) -> dict[str, Any]:
        """Return the result as `forestep run --json` prints it."""
        chosen = set(self.graph.path(self.last))
        return {
            "answer": to_jsonable_python(self.answer),
            "status": self.status,
            "error": self.error,
            "strategy": self.strategy,
            "model": self.model,
            "usage": asdict(self.usage),
            "seconds": round(self.seconds, 3),
            "steps": [step.to_dict() for step in self.steps],
            "other_steps": [step.to_dict() for step in self.graph if step not in chosen],
        }

    def to_json(self, *, with_files: bool = True) -> str:
        """Write the whole result, for `from_json`. It holds the conversation and tool results, but no API key.

        Args:
            with_files: Whether it holds the bytes of its images and PDFs, each once, or only refers to them.
        """
        # Inner parts are texts, since the order of their keys counts, and a database may not keep it.
        answer = to_jsonable_python(self.answer)
        by_field_names = to_jsonable_python(self.answer, by_alias=False, round_trip=True)
        fields = _Stored(
            answer=answer,
            answer_by_field_names=None if by_field_names == answer else by_field_names,
            status=self.status,
            error=self.error,
            usage=self.usage,
            seconds=self.seconds,
            strategy=self.strategy,
            id=self.id,
            pending=[call.id for call in self.pending],
            pending_args=json.dumps([call.args for call in self.pending], ensure_ascii=False),
            session=self.session,
            model=self.model,
            steps=STEPS.dump_json(list(self.graph), exclude_defaults=True).decode(),
            last=self.last.id,
            checkpoint=self.checkpoint,
        )
        body = json.loads(mask(fields.model_dump_json()))
        files = dict.fromkeys(files_to_store(self.graph))
        if files and with_files:
            body["files"] = {file.digest: file.base64 for file in files}
        return json.dumps({"format": FORMAT, "checksum": _checksum(body), **body}, ensure_ascii=False)

    @staticmethod
    def from_json(text: str | bytes, output_type: Any = None, *, read_file: Reader | None = None) -> "Result[Any]":
        """Read what `to_json` wrote. A typed answer comes back as plain data, unless its `output_type` is given.

        Args:
            read_file: Gives the bytes of the files that it only refers to.
        """
        try:
            body = _checked_body(json.loads(text))
            if files := body.get("files"):
                read_file = {digest: base64.b64decode(data) for digest, data in dict(files).items()}.__getitem__
            fields = _Stored.model_validate(body)
            graph = Graph.of(STEPS.validate_json(fields.steps, context=read_file or _no_file))
            last = graph[fields.last]
        except UsageError:
            raise
        except (ValueError, TypeError, LookupError, RecursionError) as error:
            raise UsageError(f"This is not a saved result, or it is damaged ({explain(error)[:120]}).") from None
        answer = fields.answer
        if output_type is not None and answer is not None:
            answer = _typed(fields, output_type)
        pending = [replace(call, id=name) for name, call in calls_to_decide(last).items() if name in fields.pending]
        if fields.pending_args is not None:
            values = json.loads(fields.pending_args)
            pending = [Call(call.tool, args, call.id) for call, args in zip(pending, values, strict=True)]
        shared = fields.model_dump(
            include={"status", "error", "seconds", "strategy", "id", "checkpoint", "session", "model"}
        )
        return Result(answer, usage=fields.usage, graph=graph, last=last, pending=pending, **shared)


class _Stored(BaseModel):
    """Fields are stored by name, so none may be renamed, and a new one needs a default."""

    model_config = ConfigDict(hide_input_in_errors=True, defer_build=True)

    answer: Any
    status: Status
    error: str | None
    usage: Usage
    seconds: float
    strategy: str
    id: str = Field(pattern="^[0-9a-f]*$")
    pending: list[str]
    steps: str
    last: int
    checkpoint: str | None
    session: str | None = None
    model: str = ""
    pending_args: str | None = None
    answer_by_field_names: Any = None
    """A typed answer as its class reads it back, where aliases or computed fields make that differ from `answer`."""


def _no_file(digest: str) -> bytes:
    raise UsageError("This result only refers to its images and PDFs. Resume it with the record that holds them.")


def _typed(fields: _Stored, output_type: Any) -> Any:
    adapter = TypeAdapter(output_type)
    if fields.answer_by_field_names is None:
        return adapter.validate_json(json.dumps(fields.answer), by_name=True)
    return adapter.validate_json(json.dumps(fields.answer_by_field_names), by_name=True, by_alias=False)


def _checked_body(saved: Any) -> dict[str, Any]:
    body = dict(saved)
    version = body.pop("format")
    if version > FORMAT:
        raise UsageError(f"This result has format {version}, and this Forestep reads up to {FORMAT}. Upgrade it.")
    if body.pop("checksum") != _checksum(body):
        raise UsageError("This result is damaged, or was edited: its checksum does not match.")
    return body


def _checksum(body: dict[str, Any]) -> str:
    """Digest a saved result. Equal numbers count as equal, since JavaScript writes 1.0 as 1."""
    return digest(json.loads(json.dumps(body), parse_int=float))
