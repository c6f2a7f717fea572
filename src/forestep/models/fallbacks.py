"""Models that take over a run when its own model has an outage."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from forestep.core.errors import Halt, NativeToolsRefused, ServiceError, UnreadableFileError, explain
from forestep.core.model import Model, Reply, Request

Ask = Callable[[Model, Request, bool], Awaitable[Reply]]
"""Sends a request to a model, with retries. It is told whether that model is the last that is left to try."""


class Fallbacks:
    """A run's models, with the one that answered last in front.

    Each is sent the request that was written for the run's own model, so a replay finds the reply whoever wrote it.
    """

    def __init__(self, own: Model, others: Sequence[Model], notify: Callable[[str], object]) -> None:
        self._own = own
        self._models = [own, *others]
        self._notify = notify

    async def ask(self, request: Request, ask: Ask, has_shown_text: Callable[[], bool]) -> Reply:
        """Return the first reply that any model gives. A fault of the request itself is not an outage."""
        models = [model for model in self._models if model is self._own or _can_take(model, request)]
        failures = []
        for model, following in zip(models, [*models[1:], None], strict=True):
            name = "" if model is self._own else model.name
            try:
                reply = await ask(model, _written_for(model, name, request), following is None)
            except (Halt, UnreadableFileError) as error:
                if len(models) == 1 or has_shown_text() or (model is self._own and not _is_outage(error)):
                    raise
                failures.append(explain(error))
                if following:
                    self._notify(f"{explain(error)} {following.name} takes over.")
                continue
            self._models.sort(key=lambda each: each is not model)
            raw = reply.raw | {"fallback": name} if reply.raw and name else reply.raw
            return replace(reply, raw=raw, fallback=name)
        raise ServiceError(" ".join(failures))


def _is_outage(error: Exception) -> bool:
    return isinstance(error, ServiceError) and not error.refused and not isinstance(error, NativeToolsRefused)


def _can_take(model: Model, request: Request) -> bool:
    can = model.abilities
    return all(map(can.reads, request.needed_files)) and not request.soft and (can.native_tools or not request.tools)


def _written_for(model: Model, name: str, request: Request) -> Request:
    """Leave out what other models signed or encrypted, which this one would refuse."""
    messages = [each if (each.raw or {}).get("fallback", "") == name else each.unsigned for each in request.messages]
    temperature = model.default_temperature if request.temperature is None else request.temperature
    return replace(request, messages=tuple(messages), temperature=temperature)
