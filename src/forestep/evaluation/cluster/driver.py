"""Placing actors on a cluster, and moving an episode to another when its own dies."""

import asyncio
import logging
import os
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Self

import ray
from ray import cloudpickle
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from forestep.agent.resolve import ResolvedAgent
from forestep.core.concurrency import in_thread
from forestep.core.errors import Abort, UsageError, explain
from forestep.evaluation import file_log
from forestep.evaluation.cluster.worker import Worker
from forestep.evaluation.examiner import Exam, Job
from forestep.runs.records import Outcome
from forestep.runs.stored_journal import StoredJournal
from forestep.tools.shell import Shell

log = logging.getLogger("forestep")
MOST_DEATHS = 3
_SECONDS_BEFORE_NOTICE = 60


@dataclass(frozen=True)
class Place:
    node: str
    cpus: float
    gpus: int = 0


@dataclass
class ActorSlot:
    place: Place
    actor: Any
    alive: bool = True


def places(nodes: list[dict[str, Any]], *, embedded: bool) -> list[Place]:
    """Place the actors. An embedded model gets each GPU, or else each whole node. Any other needs one core a node."""
    gpus = []
    cpus = []
    for node in nodes:
        if not node["Alive"]:
            continue
        resources = node["Resources"]
        gpus += [Place(node["NodeID"], cpus=0, gpus=1)] * int(resources.get("GPU", 0))
        if resources.get("CPU", 0) >= 1:
            cpus.append(Place(node["NodeID"], resources["CPU"] if embedded else 1))
    return gpus if embedded and gpus else cpus


class Cluster:
    """Ray's actors, inside `async with`. Each runs `concurrency` episodes at once, and `slots` is their total."""

    def __init__(self, address: str, agents: Mapping[str, ResolvedAgent], exam: Exam, concurrency: int) -> None:
        self._address = address
        self._packed = _pack(agents, exam)
        self._embedded = any(model.name.startswith("local:") for model in exam.models(agents.values()))
        self._concurrency = concurrency
        self._free: asyncio.Queue[ActorSlot | Abort] = asyncio.Queue()
        self._starting: list[asyncio.Task[None]] = []
        self._actors: list[Any] = []
        self._was_connected = ray.is_initialized()

    async def __aenter__(self) -> Self:
        if not self._was_connected:
            await in_thread(_connect, self._address)
        found = places(ray.nodes(), embedded=self._embedded)
        self.slots = len(found) * self._concurrency
        self._places = len(found)
        if not found:
            await self.__aexit__()
            raise UsageError(f"No node of the Ray cluster at {self._address} offers a CPU.")
        self._starting += [asyncio.create_task(self._start_actor(place)) for place in found]
        return self

    async def __aexit__(self, *exception: object) -> None:
        for task in self._starting:
            task.cancel()
        for actor in self._actors:
            ray.kill(actor)
        if not self._was_connected:
            ray.shutdown()

    async def run(self, job: Job, journal: StoredJournal) -> Outcome:
        """Run a job. If its worker dies, it starts again elsewhere, and its journal answers all that it had done."""
        for _ in range(MOST_DEATHS):
            slot = await self._next_free()
            try:
                return await _relay(slot.actor, job, journal)
            except RayError as error:
                cause = _first_line(error)
                if slot.alive:
                    slot.alive = False
                    ray.kill(slot.actor)  # It may only be out of reach, and must not carry on.
                    log.warning("A Ray worker was lost, so its episodes go on elsewhere. %s", cause)
                    self._starting.append(asyncio.create_task(self._start_actor(slot.place)))
            finally:
                self._free.put_nowait(slot)
        raise Abort(f"{MOST_DEATHS} Ray workers died while running task {job.task.id}. The last: {cause}")

    async def _next_free(self) -> ActorSlot:
        while True:
            slot = await self._free.get()
            if isinstance(slot, Abort):
                self._free.put_nowait(slot)
                raise Abort(str(slot))
            if slot.alive:
                return slot

    async def _start_actor(self, place: Place) -> None:
        where = NodeAffinitySchedulingStrategy(place.node, soft=False)
        options = {"num_cpus": place.cpus, "num_gpus": place.gpus, "max_concurrency": 1000 + self._concurrency}
        wanted = "a free GPU" if place.gpus else f"{place.cpus:g} free CPUs"
        waiting = f"Waiting for node {place.node[:8]}. It needs {wanted}, and then loads the model."
        reminder = asyncio.get_running_loop().call_later(_SECONDS_BEFORE_NOTICE, log.warning, waiting)
        try:
            actor: Any = ray.remote(Worker).options(scheduling_strategy=where, **options).remote()
            self._actors.append(actor)
            problem = await actor.prepare.remote(version("forestep"), self._packed)
        except Exception as error:
            problem = _first_line(error)
        finally:
            reminder.cancel()
        if problem is None:
            slot = ActorSlot(place, actor)
            for _ in range(self._concurrency):
                self._free.put_nowait(slot)
            return
        self._places -= 1
        if self._places:
            log.warning("Node %s is left out. %s", place.node[:8], problem)
        else:
            self._free.put_nowait(Abort(f"No Ray worker is left. The last one's trouble: {problem}"))


async def _relay(actor: Any, job: Job, journal: StoredJournal) -> Outcome:
    await actor.start.remote(job, journal.saved, journal.reason_to_stop())
    while True:
        for method, arguments in await actor.collect.remote(job.id, journal.reason_to_stop()):
            if method == "abort":
                raise Abort(*arguments)
            if method == "used":
                for use in arguments:
                    file_log.note(use)  # It is this machine's file that is stored.
            elif method == "begin":
                await journal.begin(*arguments)
            else:
                getattr(journal, method)(*arguments)
            if method == "save_episode":
                outcome: Outcome = arguments[0]
                return outcome


def _connect(address: str) -> None:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if address != "auto" and not (host and port.isdigit()):
        raise UsageError(f"{address!r} is not a Ray cluster's address. Write HOST:PORT, or auto.")
    try:
        if host:  # Ray itself would go on trying for minutes.
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, OverflowError, RuntimeError, ValueError) as error:
        raise UsageError(f"Cannot join the Ray cluster at {address} ({explain(error)[:300]}).") from None


def _first_line(error: Exception) -> str:
    return explain(getattr(error, "cause", None) or error)[:200]


def _pack(agents: Mapping[str, ResolvedAgent], exam: Exam) -> bytes:
    """Pickle what a worker needs. The user's own code goes by value, since a worker has none of the user's files."""
    for agent in (each for outer in agents.values() for each in outer.all_agents):
        if any(isinstance(tool, Shell) for tool in agent.tools):
            raise UsageError("--shell shows a folder of this machine, which Ray's workers do not have.")
        agent.strategy.read_encoders()
    own = file_log.own_modules()
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps((agents, exam)))
    except UsageError:
        raise
    except Exception as error:
        raise UsageError(
            f"The agent cannot be sent to Ray's workers ({explain(error)}). "
            "Open connections, files and locks inside the function that uses them, not at the top of its file."
        ) from None
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)
