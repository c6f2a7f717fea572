import asyncio

from forestep.core.environment import Observation
from forestep.environments.replay import Backend, Replayer, Transition


class Notebook(Backend):
    """Shows all that was written since it restarted. Writing "hang" never returns."""

    async def restart(self):
        self.words = []
        return Observation("")

    async def step(self, action):
        self.words.append(action)
        await asyncio.sleep(60 if action == "hang" else 0)
        return Observation(" ".join(self.words))

    async def close(self):
        pass


async def test_forks_that_step_at_once_do_not_see_each_other():
    replayer = Replayer(Notebook())
    history = (Transition("root", await replayer.step((), "root")),)
    left, right = await asyncio.gather(replayer.step(history, "left"), replayer.step(history, "right"))
    assert left.text == "root left"
    assert right.text == "root right"


async def test_cancelled_step_leaves_no_trace():
    replayer = Replayer(Notebook())
    await replayer.restart()
    hanging = asyncio.create_task(replayer.step((), "hang"))
    await asyncio.sleep(0)
    hanging.cancel()
    assert (await replayer.step((), "next")).text == "next"
