"""Programs written against the release of run format 3. Each stores its work, or goes on with what is stored.

They run in a copy of `project/`, and talk to a server that answers with `serve`.
"""

import asyncio
import json
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from forestep import (
    Agent,
    ContextOverflow,
    Database,
    ReAct,
    Reply,
    ScriptedModel,
    ServiceError,
    Usage,
    calculator,
    evaluate_sync,
    improve_sync,
    load_model,
    load_report,
    tool,
)
from tests.compatibility.format_3.project import shop
from tests.support.cli import forestep
from tests.support.server import call, says

MODEL = "openai:mock"
VARIABLES = {"SHOP_KEY": "not-needed", "PYTHON": sys.executable}
PRICE_TASKS = [("A mug?", "2"), ("A jug?", "6")]
RIGHT = "Final Answer: 2"
DOWN = ServiceError("The service is down.")


def serve(body):
    """Reply as an agent that looks a price up, as its critics, and as a user who is soon content."""
    last = body["messages"][-1]
    text = last["content"]
    if body["model"] == "user":
        return says("[DONE]" if "Thanks" in text else "User: Thanks. Is that the price today?")
    if "Rating" in text:
        return says("Reason: It helps.\nRating: 7")
    answer = '{"euros": 2}' if '"euros"' in json.dumps(body).replace("\\", "") else "2"
    if last["role"] == "tool":
        return says(answer)
    if body.get("tools"):
        return says(None, call("price", {"item": "mug"}))
    if text.startswith("Observation: "):
        return says(f"Matched: 1\nThought: That is all.\nFinal Answer: {answer}")
    return says('Thought: I look.\nAction: price({"item": "mug"})\nPredictions:\n1. If it is found, then I answer.')


def variants():
    """Each option by which a run tells agents apart is set in at least one of these."""
    plain = Agent(MODEL, [shop.price], "react", tool_calls="text")
    bound = partial(shop.price_in, {"mug": 2, "jug": [6, 7]}, "euros", api_key="not-needed")
    agents = {
        "plain": plain,
        "native": Agent(load_model(MODEL, max_tokens=200), [shop.price, calculator], "preact", temperature="default"),
        "typed": plain.replace(output_type=shop.Total, instructions="Be exact.", seed=3, temperature=0.4),
        "taught": plain.replace(examples=[Path("example.txt").read_text()], tool_descriptions={"price": "A price."}),
        "remembering": plain.replace(memory="memory.json"),
        "bound": plain.replace(tools=[tool(bound, name="price", read_only=True)]),
        "writing": plain.replace(tools=[shop.price, shop.pay, Database("mugs.csv", writable=True)]),
        "own tools": plain.replace(make_tools=shop.make_tools, state=shop.state, approve=shop.approve),
        "limited": plain.replace(max_steps=4, max_tokens=5000, max_seconds=600, tool_timeout=None, max_observation=90),
        "checked": plain.replace(strategy="preact:check:history=1+auto"),
        "verified": plain.replace(strategy="react+refine:rounds=1", verify=shop.verify),
        "searching": plain.replace(strategy="preact+mcts:iterations=2:samples=1+textgraph", evaluator=shop.evaluate),
        "own search": plain.replace(strategy=[ReAct(), shop.Twice(temperature=0.5)]),
        "function": shop.answer_alone,
        "served file": Agent.from_file("served.yaml"),
        "searching file": Agent.from_file("searching.yaml"),
    }
    tasks = [
        {"id": "fixed", "question": "What does a mug cost?", "turns": ["And today?"], "answer": "2", "kind": "price"},
        {"id": "played", "question": "How much is a mug?", "user": "You want the price of a mug.", "answer": "2"},
    ]
    options = {"user_model": "openai:user", "max_turns": 3, "allow_writes": True, "out": "variants"}
    evaluate_sync(agents, tasks, **options)
    evaluate_sync(plain, tasks, **options)
    return evaluate_sync(plain.replace(instructions="An edit."), tasks, **options)


class Script:
    """A model with a list of replies for each question. If it `is_mended`, it answers where it would have failed."""

    def __init__(self, replies, *, is_mended=False):
        self.asked = []
        self.model = ScriptedModel(self._reply)
        self._replies = replies
        self._is_mended = is_mended

    def _reply(self, request):
        lines = [f"\n{message.content}".rpartition("\nQuestion: ")[2].split("\n")[0] for message in request.messages]
        start = max(place for place, line in enumerate(lines) if line in self._replies)
        question = lines[start]
        self.asked.append(question)
        replies = self._replies[question]
        given = sum(message.role == "assistant" for message in request.messages[start:])
        reply = replies[min(given, len(replies) - 1)]
        return RIGHT if self._is_mended and isinstance(reply, Exception) else reply


def calls(name, *values):
    return [f"Action: {name}({value!r})" for value in values]


CLOCK = "Action: clock()"
ENDINGS = {
    "solved": [*calls("find", "x"), RIGHT],
    "wrong": [*calls("find", "x"), "Final Answer: 3"],
    "wrong again": [*calls("find", "x"), "Final Answer: 4"],
    "guess": ["Final Answer: 5"],
    "unsure": [*calls("find", "x"), "Final Answer: 2 or 3"],
    "tool error": [*calls("find", "A-17"), "Final Answer: 6"],
    "tool error again": [*calls("find", "A-2044"), "Final Answer: 7"],
    "lone tool error": [*calls("find", "locked"), "Final Answer: 8"],
    "empty": [*calls("find", "nothing"), "Final Answer: 9"],
    "loop": calls("find", "x"),
    "wanders": calls("find", *"abcde"),
    "babble": ["Action: fly()"],
    "too long": [ContextOverflow("The prompt is too long.")],
    "too dear": [Reply('Action: find("x")', usage=Usage(calls=1, input_tokens=10**6))],
    "approver fails": calls("pay", 13),
    "outage": [DOWN],
    "filtered": [ServiceError("It was filtered.", refused=True)],
    "diverged": [CLOCK, *calls("pay", 5), DOWN],
    "declined": [CLOCK, *calls("pay", 500), DOWN],
    "endless": [*calls("find", "x"), "Final Answer: 10"],
    "right write": [*calls("cancel", 1), RIGHT],
    "right write, wrong answer": [*calls("cancel", 1), "Final Answer: 11"],
    "missing write": [*calls("find", "x"), RIGHT],
    "claimed write": [RIGHT],
    "wrong write": [*calls("cancel", 2), RIGHT],
    "extra write": [*calls("cancel", 1, 2), RIGHT],
    "wrong state": [*calls("cancel", 2, 1), RIGHT],
}


def tasks_for(replies):
    return [{"id": question, "question": question, "answer": "2"} for question in replies]


def endings(script, time):
    """An episode that has paid and then reads another `time` has left its record."""
    Path("clock.txt").write_text(time)
    tasks = tasks_for(ENDINGS)
    for task in tasks:
        if "write" in task["id"]:
            task["expected_calls"] = [{"tool": "cancel", "args": {"order": 1}}]
        if task["id"] == "wrong state":
            task["expected_calls"] = [{"tool": "cancel", "args": {"order": order}} for order in (1, 2)]
        if task["id"] == "endless":
            task["turns"] = ["endless", "endless"]
    tools = {"make_tools": shop.make_tools, "state": shop.state, "approve": shop.approve}
    agent = Agent(script.model, [shop.find, shop.pay], "act", max_steps=5, max_tokens=10**5, **tools)
    return evaluate_sync(agent, tasks, max_turns=2, allow_writes=True, out="endings")


def every_ending():
    endings(Script(ENDINGS), "noon")
    endings(Script(ENDINGS), "night")


def answering(*answers):
    return {f"say {number}": [f"Final Answer: {answer}"] for number, answer in enumerate(answers)}


def own_scorer():
    about_writes = ["Missing write: pay(1).", "Extra write: pay(2).", "Missing write: pay(1). Extra write: pay(2)."]
    replies = answering("2", "half", "no score", "raise", "return text", "Too rude.", *about_writes)
    agent = Agent(Script(replies).model, strategy="act")
    strategies = "act,act+retry:trials=2:feedback=oracle"
    evaluate_sync(agent, tasks_for(replies), strategies, scorer=shop.score, out="own_scorer")


def judge_as_scorer():
    def judge(request):
        for answer, verdict in [
            ("mumble", "Hm."),
            ("seven", "It is odd.\nVerdict: wrong"),
            ("eleven", "No.\nVerdict: wrong"),
        ]:
            if answer in request.text:
                return verdict
        return "It is the same.\nVerdict: correct"

    replies = answering("2", "seven", "eleven", "mumble")
    agent = Agent(Script(replies).model, strategy="act")
    evaluate_sync(agent, tasks_for(replies), scorer="judge", judge_model=ScriptedModel(judge), out="judge_as_scorer")


def own_environment():
    replies = answering("2", "3", "4", "raise")
    world = {"environment": shop.Till, "environment_options": {"euros": 2}, "host_model": "openai:host"}
    agent = Agent(Script(replies).model, strategy="act", **world)
    evaluate_sync(agent, [{"id": question, "question": question} for question in replies], out="own_environment")


SCORED = {
    "endings": every_ending,
    "own_scorer": own_scorer,
    "judge_as_scorer": judge_as_scorer,
    "own_environment": own_environment,
}


def question(replies):
    return Agent(ScriptedModel(replies), [shop.pay], "act").run("Pay 7.", out="interrupted")


async def interrupt_after_paying():
    async def reply(request):
        if not Path("paid.txt").exists():
            return "Action: pay(7)"
        running.cancel()
        return await asyncio.Future()

    running = asyncio.create_task(question(reply))
    with suppress(asyncio.CancelledError):
        await running


def labelled():
    evaluate_sync(Agent(MODEL, [shop.price]), PRICE_TASKS, "react", out="labelled")


def judge_plans():
    return printed("judge", "labelled", "--metrics", "direction", "--model", "openai:judge", "--concurrency", 1)


def find_causes():
    return printed("diagnose", "labelled", "--model", "openai:judge")["causes"]


def live_agent(replies):
    return Agent.from_file("live.yaml", model=ScriptedModel(replies))


def improve(asked):
    """The model can double only multiples of four, until it is shown an example."""

    def reply(request):
        asked.append(request)
        number = int(request.text.rpartition("Question: Double ")[2].split()[0])
        has_example = request.text.count("Question: Double") > 1
        if not request.messages[-1].content.startswith("Observation: "):
            return f'Thought: I add.\nAction: calculator("{number} * 2")\nPredictions:\n1. If so, then I stop.'
        return f"Matched: 1\nThought: Done.\nFinal Answer: {2 * number if has_example or number % 4 == 0 else 0}"

    tasks = [(f"Double {number}", 2 * number) for number in range(1, 13)]
    test = [(f"Double {number}", 2 * number) for number in range(101, 115, 2)]
    agent = Agent(ScriptedModel(reply), [calculator], "preact", instructions="Double it.")
    return improve_sync(agent, tasks, test=test, methods="examples", out="better")


def remembered():
    """The prompt of the agent that `improve` wrote."""
    model = ScriptedModel([RIGHT])
    Agent.from_file("better/agent.yaml", model=model).run_sync("Double 99")
    return model.requests[0].text


def tools_offered(server):
    """The names of the tools that `outside.yaml` gives the model."""
    server.script = [says("Nothing.")]
    Agent.from_file("outside.yaml").run_sync("What is there?")
    return sorted(offered["function"]["name"] for offered in server.requests[-1]["tools"])


def printed(*command):
    done = forestep(*command, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


ROW = ("variant", "strategy", "model", "tasks", "solved", "score", "errors", "refused", "unscored", "unsure")
MORE_OF_ROW = ("episodes", "pending", "usage", "user_usage", "oracle", "privileges", "latest")
EPISODE = ("variant", "task", "repeat", "status", "score", "answer", "extracted", "error", "reason", "warning")


def figures(run):
    """What a report says of each variant and episode, apart from the words that it chooses itself."""
    report = load_report(run)
    rows = [{name: row[name] for name in (*ROW, *MORE_OF_ROW)} for row in report.to_dict()["results"]]
    episodes = {episode.id: {name: getattr(episode, name) for name in EPISODE} for episode in report.episodes}
    return {"results": rows, "episodes": dict(sorted(episodes.items()))}


def groups(run):
    """The groups of `forestep diagnose`, each as its documented kind and its episodes."""
    found = []
    for group in printed("diagnose", run)["groups"]:
        episodes = sorted(f"{episode['task']} ({episode['variant']})" for episode in group["episodes"])
        found.append([group["kind"], *episodes])
    return sorted(found)


def rescored(run):
    """Score a run again with `exact`. Give the command's counts, and each episode's status and score."""
    counts = printed("score", run, "--scorer", "exact")["rescored"]
    episodes = load_report(run).episodes
    return counts | {f"{each.task} ({each.variant})": [each.status, each.score] for each in episodes}
