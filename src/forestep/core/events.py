"""What an episode tells its listeners, in order, as it happens."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from forestep.core.graph import Call, Step
from forestep.core.model import Reply, Request
from forestep.core.result import Result


@dataclass(frozen=True, slots=True)
class Event:
    """Something that happened in an episode. Its kind says which other fields are set.

    - `model_call`: `request` and `reply`.
    - `step_added`: `step`, whose calls have not run yet.
    - `tool_call`: `step`, and the `call` that has just got its observation.
    - `step_valued`: `step`, which a search or a verifier has just rated.
    - `step_checked`: `step`, whose result `preact:check` has just set against its predictions.
    - `step_branched`: `step`, after which `auto` is about to add several.
    - `step_imagined`: `step`, whose outcome `auto` has just imagined.
    - `step_chosen`: `step`, which `auto` has just chosen from several drafts.
    - `step_planned`: `step`, the first of a `plan` that `lookahead` is about to follow.
    - `step_surprised`: `step`, whose result was not the one that `lookahead` had imagined.
    - `notice`: `text`, about something that was worked around, such as a retry.
    - `text`: `text`, the next piece of the answer. Only `Agent.stream` gives these.
    - `finished`: `result`. It is the last event of `Agent.stream`.
    """

    kind: Literal[
        "model_call",
        "step_added",
        "tool_call",
        "step_valued",
        "step_checked",
        "step_branched",
        "step_imagined",
        "step_chosen",
        "step_planned",
        "step_surprised",
        "notice",
        "text",
        "finished",
    ]
    step: Step | None = None
    call: Call | None = None
    request: Request | None = None
    reply: Reply | None = None
    text: str = ""
    result: Result[Any] | None = None


Listener: TypeAlias = Callable[[Event], object]
