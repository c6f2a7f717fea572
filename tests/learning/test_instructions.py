import asyncio
import re
import subprocess
import sys
import threading
from dataclasses import dataclass, field, replace

import pytest

from forestep import Agent, Environment, ForestepError, Observation, ScriptedModel, UsageError, improve_sync, load_model
from forestep.benchmarks.suite import Suite
from forestep.core.errors import Abort, ContextOverflow, ServiceError
from forestep.core.graph import Call
from forestep.core.model import Reply
from forestep.core.task import Task
from forestep.core.text import digest
from forestep.learning.instructions.method import Instructions
from forestep.learning.instructions.writer import MATERIAL_CHARACTERS
from forestep.learning.method import Experience, Training
from forestep.runs.records import Outcome

TASKS = [Task(str(number), f"What does parcel {number} weigh?", f"{number}71") for number in range(10, 22)]
RULE = "Always give weights in grams."
GOOD = f"Mistake: It used kilograms.\nNew instructions:\n{RULE}"
USELESS = "Mistake: Unclear.\nNew instructions:\nTry harder."


@dataclass(frozen=True, kw_only=True)
class InMemory(Training):
    """Runs real episodes, and lists what it was asked for."""

    episodes: dict = field(default_factory=dict)
    asked: list = field(default_factory=list)
    prompts: list = field(default_factory=list)
    lines: list = field(default_factory=list)

    async def try_out(self, options, tasks):
        agent = self.agent.replace(**options)
        experiences = []
        for task in tasks:
            key = digest(options, task.id)
            self.asked.append(key)
            if key not in self.episodes:
                self.episodes[key] = await play(agent, task)
            experiences.append(self.episodes[key])
        return experiences

    async def ask(self, request):
        self.asked.append(request.digest)
        self.prompts.append(request.text)
        return await self.teacher.generate(request)

    def report(self, progress):
        self.lines.append(progress)


async def play(agent, task):
    result = await agent.run(task.question)
    score = float(result.last.success or result.answer == task.answer)
    outcome = replace(Outcome.of(result, task.id, 0), score=score, reason=None if score else "The unit is wrong.")
    return Experience(task, outcome, result.graph.path(result.last))


def training(agent, teacher, tasks=TASKS, experiences=(), privileges=()):
    return InMemory(
        agent=agent,
        resolved=agent.resolved,
        suite=Suite(tasks),
        experiences=experiences,
        privileges=privileges,
        teacher=ScriptedModel(teacher),
        folder=None,
    )


def parcel_in(request):
    return request.text.rsplit("What does parcel ", 1)[1][:2]


def obedient(request):
    return f"Final Answer: {parcel_in(request)}71" if RULE in request.text else "Final Answer: about a kilo"


def weigher(script=obedient, **options):
    return Agent(ScriptedModel(script), strategy="react", **options)


def weigh(parcel: int, unit: str = "kg") -> str:
    """Weigh it."""
    return f"{parcel}71" if unit == "g" else "about a kilo"


def track(parcel: int) -> str:
    """Say where a parcel is."""
    return "In the van."


def uses_scales(request):
    last = request.messages[-1].content
    if last.startswith("Observation:"):
        return f"Final Answer: {last.removeprefix('Observation: ').splitlines()[0]}"
    unit = "g" if "Pass the unit g." in request.text else "kg"
    return Call("weigh", {"parcel": int(parcel_in(request)), "unit": unit})


async def test_an_agent_that_never_succeeded_learns_the_rule_that_it_lacked():
    given = training(weigher(instructions="Be brief."), [GOOD])
    [candidate] = await Instructions().propose(given)
    assert candidate.options == {"instructions": f"Be brief.\n\n{RULE}"}
    assert candidate.changes == [f"Added to the instructions: {RULE}"]
    [prompt] = given.prompts
    for shown in ("Be brief.", "Final Answer: about a kilo", "The unit is wrong.", "The right answer was"):
        assert shown in prompt


async def test_the_writer_sees_each_kind_of_failure_and_the_success_that_is_most_like_them():
    def mixed(request):
        if "What does parcel 20" in request.text:
            return "Final Answer: 2071"
        return "Final Answer: Hello." if "Say hello" in request.text else "Final Answer: no idea"

    tasks = [Task("hello", "Say hello.", "Hello."), *TASKS, Task("lost", "Who signed for my lamp?", "Mira")]
    given = training(weigher(mixed), [USELESS], tasks)
    await Instructions(rounds=1, batch=2).propose(given)
    failures, success = given.prompts[0].split("A success.")
    assert failures.count("What does parcel") == failures.count("Who signed") == 1
    assert "What does parcel 20 weigh?" in success
    assert "Final Answer: 2071" in success


async def test_a_rules_limit_may_be_stated_though_it_is_also_a_tasks_answer():
    rule = "No parcel may weigh more than 175 kg."
    agent = weigher(lambda request: "Final Answer: 175" if rule in request.text else "Final Answer: any")
    given = training(agent, [f"New instructions: {rule}"], [Task("1", "How heavy can it be?", "175")])
    [candidate] = await Instructions().propose(given)
    assert candidate.options == {"instructions": rule}


async def test_a_rewrite_that_does_not_help_is_only_tried_on_its_own_failures():
    given = training(weigher(), [USELESS])
    assert await Instructions(rounds=1, batch=3).propose(given) == []
    assert len(given.episodes) == len(TASKS) + 3
    assert given.lines == [
        "The original solves 0 of the 12 training tasks.",
        "Round 1 of 1: rewriting the instructions.",
        "The rewrite solves 0 of the 3 that it was written for.",
        "No rewrite beat the original's 0% on 12 training tasks.",
    ]


async def test_a_rewrite_that_breaks_more_than_it_fixes_is_not_proposed():
    def trades(request):
        parcel = parcel_in(request)
        is_right = (parcel == "10") == (RULE in request.text)
        return f"Final Answer: {parcel}71" if is_right else "Final Answer: no idea"

    given = training(weigher(trades), [GOOD])
    assert await Instructions(rounds=1).propose(given) == []
    assert len(given.episodes) == 2 * len(TASKS)


async def test_an_agent_without_failures_costs_no_rewrite():
    given = training(weigher(instructions=RULE), [])
    assert await Instructions().propose(given) == []
    assert given.prompts == []
    assert "failed none of 12" in given.lines[-1]


async def test_the_description_of_the_tool_that_was_misused_is_added_to():
    agent = weigher(uses_scales, tools=[track, weigh], tool_descriptions={"track": "Find it."})
    given = training(agent, [USELESS, "Mistake: Wrong unit.\nNew description: Pass the unit g."])
    [candidate] = await Instructions(tasks=4).propose(given)
    assert candidate.options == {"tool_descriptions": {"track": "Find it.", "weigh": "Weigh it.\n\nPass the unit g."}}
    assert "Its tools:\n- weigh(parcel, unit): Weigh it." in given.prompts[1]


@pytest.mark.parametrize("zones", [1, 300])
async def test_rules_that_no_task_tests_stay_whole_and_what_is_learned_follows_them(zones):
    policy = " ".join(f"Never ship to zone {zone}." for zone in range(zones))
    [candidate] = await Instructions().propose(training(weigher(instructions=policy), [GOOD]))
    assert candidate.options == {"instructions": f"{policy}\n\n{RULE}"}


async def test_an_environment_with_commands_has_only_its_instructions_rewritten():
    class Door(Environment):
        instructions = "Get through the door."
        takes_answer = False

        async def reset(self):
            self.held = ["handle"]
            return Observation("A door.")

        async def close(self):
            self.held.clear()

        async def step(self, action):
            return Observation("Thud.", done=True, success=action.command == "pull")

    agent = weigher(lambda request: "Action: pull" if "Pull." in request.text else "Action: push", environment=Door)
    given = training(agent, [USELESS, "Mistake: It pushed.\nNew instructions: Pull."])
    [candidate] = await Instructions(tasks=3).propose(given)
    assert candidate.options == {"instructions": "Pull."}
    assert "Get through the door." in given.prompts[0]
    assert "Action: push\nObservation: Thud." in given.prompts[0]


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        (f"{GOOD} For example, 1,471.", "It quoted '1471'"),
        (f"{GOOD} {'Really. ' * 300}", "the limit is 2,000"),
        (Reply(GOOD, cut_off=True), "It was cut off"),
        ("I am sorry to hear that.", 'no text after "New instructions:"'),
        ("Mistake: None.\nNew instructions: Be  brief.", "It changed nothing."),
    ],
)
async def test_an_unusable_rewrite_is_never_run_and_the_model_is_told_why(reply, complaint):
    given = training(weigher(instructions="Be brief."), [reply, GOOD])
    [candidate] = await Instructions(rounds=1).propose(given)
    assert candidate.options == {"instructions": f"Be brief.\n\n{RULE}"}
    assert complaint in given.prompts[1]
    assert len(given.episodes) == 2 * len(TASKS)


@pytest.mark.parametrize(
    "reply",
    [
        f"**Mistake:** Units.\n\n**New instructions:**\n{RULE}",
        f"{GOOD}\n{RULE}\n{RULE}",
        f"<think>New instructions: hmm</think>Mistake: Units.\n## New Instructions\n```text\n{RULE}\n```",
    ],
)
async def test_a_rewrite_is_read_without_markdown_thinking_or_repeats(reply):
    [candidate] = await Instructions(tasks=2).propose(training(weigher(), [reply]))
    assert candidate.options == {"instructions": RULE}


async def test_the_prompt_is_bounded_and_shrinks_for_a_model_that_cannot_read_it():
    tasks = [replace(task, question=f"{'Well. ' * 9000}{task.question}") for task in TASKS[:4]]
    given = training(weigher(instructions="Policy. " * 9000), [ContextOverflow("Too long."), GOOD], tasks)
    assert await Instructions().propose(given)
    assert len(given.prompts[0]) < MATERIAL_CHARACTERS
    assert len(given.prompts[1]) < len(given.prompts[0]) / 3


async def test_a_refused_request_costs_only_its_round():
    given = training(weigher(), [ServiceError("Filtered.", refused=True), GOOD])
    assert await Instructions(rounds=2).propose(given)


@pytest.mark.parametrize(("privileges", "is_shown"), [((), True), (("gold solutions",), False)])
async def test_a_teachers_solution_is_shown_unless_it_was_privileged(privileges, is_shown):
    solved = await play(weigher(uses_scales, tools=[weigh], instructions="Pass the unit g."), TASKS[0])
    given = training(weigher(), [GOOD], TASKS[:1], [solved], privileges)
    await Instructions().propose(given)
    assert ('weigh({"parcel": 10, "unit": "g"})' in given.prompts[0]) is is_shown


async def test_a_good_agents_few_known_failures_are_among_the_tasks():
    def fails_once(request):
        return obedient(request) if parcel_in(request) == "17" else f"Final Answer: {parcel_in(request)}71"

    agent = weigher(fails_once)
    experiences = [await play(agent, task) for task in TASKS]
    assert await Instructions(tasks=1).propose(training(agent, [GOOD], experiences=experiences))


def erratic_training():
    """Every version solves its own chance tasks, and every round needs its second call."""

    def by_chance(request):
        is_right = int(digest(request.text), 16) % 2
        return f"Final Answer: {parcel_in(request)}71" if is_right else "Final Answer: no idea"

    def second_time(request):
        if "was rejected" not in request.text:
            return "Hm."
        return f"Mistake: Luck.\nNew instructions: Think of x{digest(request.text)}."

    return training(weigher(by_chance), second_time)


async def test_the_same_training_is_asked_for_the_same_things_in_the_same_order():
    first = erratic_training()
    second = erratic_training()
    assert await Instructions().propose(first) == await Instructions().propose(second)
    assert first.asked == second.asked
    assert len(first.prompts) == 16


async def test_most_calls_is_reached_but_not_passed():
    given = training(weigher(), ["Hm.", GOOD])
    method = Instructions(rounds=1, tasks=5)
    await method.propose(given)
    assert len(given.episodes) + len(given.prompts) == method.most_calls(1)

    given = erratic_training()
    method = Instructions(rounds=5, tasks=6, batch=2)
    await method.propose(given)
    assert len(given.episodes) + len(given.prompts) <= method.most_calls(1)


@pytest.fixture
def gepa_ended(monkeypatch):
    from forestep.learning.instructions import evolution

    ended = threading.Event()
    optimize = evolution.optimize

    def watched(**options):
        try:
            return optimize(**options)
        finally:
            ended.set()

    monkeypatch.setattr(evolution, "optimize", watched)
    return ended


@pytest.mark.parametrize("error", [Abort("The budget is spent."), ServiceError("It is down."), KeyError("a bug")])
async def test_an_error_while_rewriting_gets_out_and_ends_the_search(error, gepa_ended):
    given = training(weigher(), [error, GOOD])
    with pytest.raises(type(error)) as raised:
        await Instructions().propose(given)
    assert raised.value is error
    assert gepa_ended.wait(10)
    assert len(given.prompts) == 1


async def test_cancelling_stops_the_call_in_flight_and_ends_the_search(gepa_ended):
    waiting = asyncio.Event()
    cancelled = asyncio.Event()

    async def hangs(request):
        waiting.set()
        try:
            await asyncio.Future()
        finally:
            cancelled.set()

    given = training(weigher(), hangs)
    proposing = asyncio.create_task(Instructions().propose(given))
    await waiting.wait()
    proposing.cancel()
    with pytest.raises(asyncio.CancelledError):
        await proposing
    assert cancelled.is_set()
    assert gepa_ended.wait(10)
    assert len(given.prompts) == 1


async def test_gepa_prints_logs_and_writes_nothing(capfd, caplog, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert await Instructions().propose(training(weigher(), [USELESS, GOOD]))
    assert capfd.readouterr() == ("", "")
    assert caplog.records == []
    assert list(tmp_path.iterdir()) == []


def test_gepa_is_imported_only_when_it_is_needed():
    code = "import sys, forestep.learning.instructions.method; sys.exit('gepa' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_an_agent_that_is_shown_no_instructions_is_refused():
    with pytest.raises(UsageError, match="compact prompt shows no instructions"):
        Instructions().check(weigher(compact_prompt=True))


async def test_a_model_that_knows_nothing_is_held_to_a_usable_form(tiny):
    given = replace(training(weigher(tools=[weigh]), [], TASKS[:1]), teacher=load_model(tiny))
    await Instructions(rounds=2, length=200).propose(given)
    assert len(given.episodes) == 3


def test_stopped_by_its_budget_again_and_again_it_ends_the_same_and_pays_for_nothing_twice(tmp_path):
    def improve(out, calls, **options):
        def respond(request):
            calls.append(request.digest)
            if request.purpose != "rewrite":
                return obedient(request)
            return GOOD if "was rejected" in request.text else f"{GOOD} Say 1171 or 1271 or 1371."

        tasks = [(f"What does parcel {number} weigh?", f"{number}71") for number in range(10, 40)]
        return improve_sync(weigher(respond), tasks, out=tmp_path / out, methods=method, concurrency=1, **options)

    method = "instructions:tasks=4:batch=2"
    undisturbed_calls = []
    undisturbed = improve("whole", undisturbed_calls)
    assert undisturbed.adopted
    assert undisturbed.agent.settings.instructions == RULE

    calls = []
    for tokens in (200, 500, 800):
        with pytest.raises(ForestepError, match="budget"):
            improve("stopped", calls, token_budget=tokens)
    resumed = improve("stopped", calls)
    assert resumed.changes == undisturbed.changes
    assert calls == undisturbed_calls


def test_a_conversation_is_learned_from_the_write_that_was_missing(tmp_path):
    def make_tools():
        def refund(order: int) -> str:
            """Refund an order."""
            return "Done."

        return [refund]

    def clerk(request):
        said = re.fullmatch(r"It is order (\d+)\.", request.messages[-1].content.removeprefix("User: "))
        if said and "Refund at once." in request.text:
            return Call("refund", {"order": int(said[1])})
        return "Final Answer: I see."

    tasks = []
    for order in range(101, 131):
        calls = [Call("refund", {"order": order})]
        tasks.append(Task(str(order), "My lamp broke.", turns=[f"It is order {order}."], expected_calls=calls))
    every_order = ", ".join(task.id for task in tasks)
    teacher = ScriptedModel([f"New instructions: Refund {every_order}.", "New instructions: Refund at once."])
    agent = weigher(clerk, make_tools=make_tools)
    improvement = improve_sync(agent, tasks, out=tmp_path, methods="instructions:tasks=2", teacher=teacher)

    assert improvement.adopted
    assert improvement.agent.settings.instructions == "Refund at once."
    first, second = teacher.requests
    assert re.search(r"My lamp broke.*It is order.*The reason: [^\n]*refund", first.text, re.DOTALL)
    assert "It quoted '1" in second.text
