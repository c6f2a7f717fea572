import json
from dataclasses import replace

import pytest

from forestep import Agent, ScriptedModel
from forestep.benchmarks.os.loader import BENCHMARK, records
from forestep.benchmarks.os.scorer import COMPARISONS, matches
from forestep.benchmarks.os.world import REPLAY_DIFFERED
from forestep.core.errors import UsageError
from forestep.core.graph import Call
from forestep.evaluation.evaluation import Evaluation
from forestep.evaluation.variants import Variant
from forestep.tools.sandbox import identities
from tests.support.cli import forestep
from tests.support.needs import missing, shared
from tests.support.sandbox import bash, is_running, need_sandbox

pytestmark = pytest.mark.heavy

INTEGER = [None, {"language": "python", "file": "check/integer-match.py"}]
COUNTING = {
    "description": "What number is in /srv/number?",
    "create": {"init": "echo $RANDOM > /srv/number"},
    "evaluation": {"check": INTEGER, "example": "cat /srv/number # reference"},
}
CHORE = {"description": "Make /srv/good, and nothing else.", "evaluation": {"check": '[ "$(ls /srv)" = good ]'}}


@pytest.fixture
def own(tmp_path):
    """A suite of the test's own tasks, in upstream's layout."""
    need_sandbox()

    def suite(*tasks):
        file = tmp_path / "agentbench/data/os_interaction/data/dev.json"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(tasks))
        return BENCHMARK.suite(tmp_path, "dev", 0, {})

    return suite


async def play(suite, script, strategy, folder, **options):
    outcomes = []
    agent = Agent(ScriptedModel(script), **options)
    await Evaluation([Variant(agent, strategy)], suite).run(folder / "run", on_episode=outcomes.append)
    return outcomes[0]


def running(command, answer=lambda output: output):
    def reply(request):
        last = request.messages[-1].content
        if not last.startswith("Observation: "):
            return bash(command)
        return f"Final Answer: {answer(last.removeprefix('Observation: '))}"

    return reply


# None may count processes: a pipeline races with its own subshells, so such a task fails now and then.
SAMPLE = ["std-004-N4-00000", "std-004-Q47-00000", "std-004-Q49-00001", "std-005-new-00003", "std-007-bootstrap-00003"]


@pytest.mark.parametrize("name", SAMPLE)
async def test_reference_solution_passes_and_idling_fails(name, tmp_path):
    need_sandbox()
    if name == SAMPLE[0] and sum(count for _, _, count in identities.ranges("uid")) == 1:
        missing("this task needs subordinate user ids")
    suite = BENCHMARK.suite(shared("data"), "test", 0, {})
    suite = replace(suite, tasks=[task for task in suite.tasks if task.id == name])
    example = next(record for record in records(shared("data/agentbench"), "test") if record.id == name).example
    assert (await play(suite, running(example.code), "react", tmp_path / "reference")).score == 1
    assert (await play(suite, ["Final Answer: done"], "react", tmp_path / "idle")).score == 0


def test_tasks_are_listed_without_a_sandbox_but_not_run(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    done = forestep("tasks", "os", "--data", shared("data"), "--json")
    assert len(json.loads(done.stdout)) == 23
    assert "3 of 26 tasks are unavailable" in done.stderr
    suite = BENCHMARK.suite(shared("data"), "test", 0, {})
    assert len(suite.tasks) == 131
    assert suite.benchmark["unavailable tasks"] == 13
    with pytest.raises(UsageError, match=r"forestep data rootfs|bubblewrap|Linux"):
        Evaluation([Variant(Agent(ScriptedModel([])), "act")], suite)


@pytest.mark.parametrize(
    ("checker", "answer", "expected", "passes"),
    [
        ("integer-match", "007", "7\n", True),
        ("integer-match", "8", "7\n", False),
        ("integer-match", "7 files", "7", False),
        ("integer-match", "", "", False),
        ("string-match", "a\r\nb", " a\nb\n", True),
        ("string-match", "A", "a", False),
        ("size-match", "2K", "2048\n", True),
        ("size-match", "1M", "1000K", False),
        ("size-match", "4.0K", "4.0K", False),
        ("containing", "it is a", "a\n", True),
        ("in", "it is a", "a\n", False),
    ],
)
def test_stock_checkers(checker, answer, expected, passes):
    assert matches(COMPARISONS[f"check/{checker}.py"], answer, expected) is passes


@pytest.mark.parametrize("strategy", ["act", "preact", "act+bfs:evaluator=random", "act+mcts:evaluator=random"])
async def test_strategies_see_the_same_random_set_up_and_no_check(own, strategy, tmp_path):
    prompts = []

    def reply(request):
        prompts.append(request.text)
        return running("cat /srv/number")(request)

    outcome = await play(own(COUNTING), reply, strategy, tmp_path)
    assert outcome.score == 1
    assert outcome.warning is None
    assert not any("# reference" in prompt or "RANDOM" in prompt for prompt in prompts)


async def test_wrong_answer_fails(own, tmp_path):
    outcome = await play(own(COUNTING), running("cat /srv/number", lambda output: int(output) + 1), "act", tmp_path)
    assert outcome.status == "answered"
    assert outcome.score == 0


@pytest.mark.parametrize(
    ("script", "status"),
    [(["I wonder."], "unreadable"), ([bash(f"touch /srv/good # {turn}") for turn in range(8)], "step_limit")],
)
async def test_unreadable_reply_or_eight_commands_fail_the_task(own, script, status, tmp_path):
    outcome = await play(own(CHORE), script, "act", tmp_path)
    assert outcome.status == status
    assert outcome.score == 0


async def test_reflexion_starts_each_trial_afresh(own, tmp_path):
    script = [bash("touch /srv/bad"), "Final Answer: done", "Wrong name.", bash("touch /srv/good"), "Final Answer: ok"]
    outcome = await play(own(CHORE), script, "act+reflexion:feedback=oracle", tmp_path)
    assert outcome.answer == "ok"
    assert outcome.score == 1


async def test_forks_are_apart_and_a_replay_that_differs_says_so(own):
    suite = own(CHORE)
    world = suite.world.make(suite.tasks[0])

    async def step(where, command):
        return await where.step(Call("bash", {"command": command}))

    await step(world, "cd /srv; touch both")
    fork = await world.fork()
    await step(fork, "touch left")
    listed = await step(world, "ls")
    assert listed.text == "both"
    assert listed.warning == ""
    await step(world, "date +%N")
    assert (await step(fork, "ls")).text == "both\nleft"
    long = await step(world, "seq 1000")
    assert long.warning == REPLAY_DIFFERED
    assert long.text.endswith("cut.]")
    assert len(long.text) < 820
    await world.close()


async def test_scorer_gets_the_sandbox_of_an_earlier_trial_and_learns_that_its_replay_differed(own):
    suite = own(CHORE)
    world = suite.world.make(suite.tasks[0])
    first_trial = Call("bash", {"command": "touch /srv/first; date +%N"})
    await world.step(first_trial)
    await world.reset()
    await world.step(Call("bash", {"command": "touch /srv/second"}))
    assert world.replay_warning == ""
    async with world.sandbox_after([first_trial]) as sandbox:
        listed = await sandbox.run(["ls", "/srv"], 5)
    await world.close()
    assert listed.output.split() == ["first"]
    assert world.replay_warning == REPLAY_DIFFERED


async def test_background_job_ends_with_its_episode(own, tmp_path):
    word = f"job-{tmp_path.parent.name}-{id(tmp_path)}"
    seen = []

    def reply(request):
        seen.append(is_running(word))
        return running(f"(exec -a {word} sleep 60) & sleep 0.2")(request)

    await play(own(CHORE), reply, "act", tmp_path)
    assert seen == [False, True]
    assert not is_running(word)
