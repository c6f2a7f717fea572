"""Models that take over a run when its own model has an outage."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from forestep.core.errors import ContextOverflow, Halt, NativeToolsRefused, ServiceError, UnreadableFileError, explain
from forestep.core.model import Model, Reply, Request

Ask = Callable[[Model, Request, bool], Awaitable[Reply]]
"""Sends a request to a model. If told to be brief, it soon raises a transient error that it would else sit out."""


class Fallbacks:
    """A run's models, with the one that answered last in front.

    Each is sent the request that was written for the run's own model, so a replay finds the reply whoever wrote it.
    """

    def __init__(self, own: Model, others: Sequence[Model], notify: Callable[[str], object]) -> None:
        self._own = own
        self._models = [own, *others]
        self._notify = notify

    async def ask(self, request: Request, ask: Ask, has_shown_text: Callable[[], bool]) -> Reply:
        """Return the first reply of any model. Each is tried briefly, and then at length if it may recover."""
        tries = [(model, True) for model in self._models if model is self._own or not request.soft]
        failures: dict[int, Exception] = {}
        while tries:
            model, briefly = tries.pop(0)
            name = "" if model is self._own else model.name
            try:
                reply = await ask(model, _written_for(model, name, request), briefly)
            except (Halt, UnreadableFileError) as error:
                if has_shown_text() or (model is self._own and not _is_outage(error)):
                    raise
                failures[id(model)] = error
                if briefly and isinstance(error, ServiceError) and error.transient:
                    tries.append((model, False))
                if tries:
                    self._notify(f"{explain(error)} Trying {tries[0][0].name}.")
                continue
            self._models.sort(key=lambda each: each is not model)
            raw = reply.raw | {"fallback": name} if reply.raw and name else reply.raw
            return replace(reply, raw=raw, fallback=name)
        mendable = [error for error in failures.values() if isinstance(error, ContextOverflow | NativeToolsRefused)]
        raise mendable[0] if mendable else ServiceError(" ".join(map(explain, failures.values())))


def _is_outage(error: Exception) -> bool:
    return isinstance(error, ServiceError) and not error.refused and not isinstance(error, NativeToolsRefused)


def _written_for(model: Model, name: str, request: Request) -> Request:
    """Leave out what other models signed or encrypted, which this one would refuse."""
    messages = [each if (each.raw or {}).get("fallback", "") == name else each.unsigned for each in request.messages]
    temperature = model.default_temperature if request.temperature is None else request.temperature
    return replace(request, messages=tuple(messages), temperature=temperature)
