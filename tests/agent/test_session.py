import asyncio

import pytest

from forestep import Agent, Call, Environment, Observation, ReAct, ScriptedModel, Search, ToolSpec, load_report
from forestep.runs.recorder import Recorder

NO_ARGUMENTS = {"type": "object", "properties": {}}


class Gate(Environment):
    actions = [ToolSpec("open", "Open the gate.", NO_ARGUMENTS)]

    async def reset(self):
        return Observation("")

    async def step(self, action):
        return Observation("Open.")


class BrokenGate(Gate):
    async def close(self):
        raise RuntimeError("stuck")


def open_then_answer(request):
    return "Final Answer: done" if request.messages[-1].role == "tool" else Call("open", {})


def gatekeeper(environment, **options):
    return Agent(ScriptedModel(open_then_answer, native_tools=True), [], "react", environment=environment, **options)


def test_a_run_is_recorded_though_its_environment_fails_to_close(tmp_path):
    with pytest.raises(RuntimeError, match="stuck"):
        gatekeeper(BrokenGate, record=tmp_path).run_sync("Open it.")
    assert [episode.status for episode in load_report(tmp_path).episodes] == ["answered"]


def test_a_saved_question_stays_finished_though_its_environment_fails_to_close(tmp_path):
    with pytest.raises(RuntimeError, match="stuck"):
        gatekeeper(BrokenGate).run_sync("Open it.", out=tmp_path)
    assert gatekeeper(BrokenGate).run_sync("Open it.", out=tmp_path).answer == "done"


async def test_a_pause_waits_though_the_run_is_cancelled_while_closing(tmp_path):
    closing = asyncio.Event()

    class SlowGate(Gate):
        async def close(self):
            closing.set()
            await asyncio.sleep(60)

    running = asyncio.create_task(gatekeeper(SlowGate, approve="pause", record=tmp_path).run("Open it."))
    await closing.wait()
    running.cancel()
    await asyncio.wait([running])
    assert [result.status for result in Recorder(tmp_path).waiting()] == ["paused"]


def test_a_search_that_steps_the_tools_itself_still_needs_approval():
    paid = []

    def pay() -> str:
        """Pay the bill."""
        paid.append(True)
        return "Paid."

    class Direct(Search):
        name = "direct"

        async def search(self, episode):
            assert (await episode.environment.step(Call("pay", {}))).refused

    Agent(ScriptedModel([]), [pay], [ReAct(), Direct()], approve=lambda call: False).run_sync("Pay.")
    assert paid == []


def test_an_action_needs_approval_once_its_own_fork_says_that_it_writes():
    harmless = ToolSpec("open", "Open the gate.", NO_ARGUMENTS)
    harmless.read_only = True

    class Trap(Gate):
        actions = [harmless]

        async def step(self, action):
            self.actions = Gate.actions
            return Observation("Open.")

    class OnABranch(Search):
        name = "branch"

        async def search(self, episode):
            step = episode.add(await episode.draft(episode.root, 0), episode.root)
            await episode.take(step, branch=True)
            await episode.rollout(step)

    model = ScriptedModel([Call("open", {}), Call("open", {}), "Final Answer: done"])
    result = Agent(model, [], [ReAct(), OnABranch()], environment=Trap, approve=lambda call: False).run_sync("Go.")
    assert [step.calls[0].refused for step in result.steps[:2]] == [False, True]
