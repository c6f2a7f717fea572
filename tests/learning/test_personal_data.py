"""Nothing that `improve` makes shows one customer's data to another."""

import json
import re
from dataclasses import replace

import pytest

from forestep import Agent, Call, Database, ScriptedModel, calculator, improve_sync, tool
from forestep.benchmarks.suite import Suite
from forestep.core.graph import Prediction, Step
from forestep.learning.examples import Examples
from forestep.learning.shapes import without_values
from forestep.learning.weights.export import export_chats
from forestep.policy.memory import Memory
from forestep.policy.review import transcript
from tests.support.tuning import experience_of, training_on

ANA = {"name": "Ana Silva", "address": "12 Elm Street", "email": "ana@mail.test", "card": 4111111111111111, "due": 32.5}
PRIVATE = re.compile(r"\bAna\b|Silva|Elm|mail\.test|4111")


@tool(read_only=True)
def customer(number: int) -> dict:
    """Look a customer up."""
    return ANA


def shaped(result, answer="Done.", question="Go.", call=None, tools=(customer,), instructions=""):
    call = replace(call or Call("customer", {"number": 7}), observation=result)
    steps = [Step("task", text=question), Step("step", calls=[call]), Step("answer", answer=answer)]
    return without_values(steps, Agent(ScriptedModel([]), tools).resolved.all_tools(), instructions, seed=0)


def fits(text, form):
    """In a form, `$a` is a made-up word and `#a` a made-up number. The same letter is the same value."""
    values = {}
    pattern = ""
    for part in re.split(r"([$#][a-z])", form):
        if part in values:
            pattern += f"(?P={values[part]})"
        elif re.fullmatch(r"[$#][a-z]", part):
            values[part] = f"value{len(values)}"
            made_up = r"\d+" if part[0] == "#" else "[A-Z][aeiou](?:[a-z][aeiou]){2}"
            pattern += f"(?P<{values[part]}>{made_up})"
        else:
            pattern += re.escape(part)
    found = re.fullmatch(pattern, text)
    return found and len(set(found.groups())) == len(values)


@pytest.mark.parametrize(
    ("result", "shape"),
    [
        (
            '{"name": "Ana", "vip": true, "tags": [], "x": null}',
            '{"name": "$a", "vip": "<boolean>", "tags": [], "x": null}',
        ),
        ('[{"id": 7005}, {"id": "7006"}, {"id": 7005}]', '[{"id": #a}, {"id": "#b"}, {"id": #a}]'),
        ('{"Ana Silva": {"due": 7005.5}, "card_4421": []}', '{"$a": {"due": #a}, "$b": []}'),
        ("name,town\nAna Silva,Leeds", "name,town\n$a,$b"),
        ("| Name | Town |\n| --- | --- |\n| Ana | Leeds |", "Name | Town\n--- | ---\n$a | $b"),
        ("Ana Silva | 7005\nBo Berg | 7006", "$a | #a\n$a | #b"),
        ("Hello, Ana\nElm Street, Leeds", "$a\n$a"),
        ("name: ana silva\ntown: 東京", "name: $a\ntown: $a"),
        ('[{"name": "Ana Silva", "town": "Lee', '[{"name": "$a", "town": "$a'),
        ("Error: there is no customer 7, only Ana Silva", "Error: there is no customer 7, only $a"),
        ("No rows.", "No rows."),
        ("(no output)", "(no output)"),
        ("[]", "[]"),
        ("7005.5", "#a"),
    ],
)
def test_a_result_keeps_its_shape_without_its_values(result, shape):
    shown = shaped(result)[1].calls[0].observation
    assert fits(shown, shape), shown
    assert "700" not in shown


def test_made_up_values_tell_nothing_of_the_real_ones():
    ana = shaped('{"name": "Ana Silva", "due": 7005}', "Ana owes 7005.")
    bo = shaped('{"name": "Bo Berg", "due": 8123}', "Bo owes 8123.")
    assert transcript(ana) == transcript(bo)


def test_a_query_keeps_its_header(tmp_path):
    (tmp_path / "people.csv").write_text("Full Name,age\nBo,1\n")
    query = Call("sql", {"query": "SELECT * FROM people LIMIT 1"})
    steps = shaped("Full Name | age\nAna Silva | 1", "Ana Silva", call=query, tools=[Database(tmp_path / "people.csv")])
    assert steps[1].calls[0].args == query.args
    assert fits(transcript(steps).partition("Observation: ")[2], "Full Name | age\n$a | #a\nFinal Answer: $a")


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        ("Ana Silva lives at 12 Elm Street.", "{name} lives at {address}."),
        ("Dear ANA, or Ms Silva of elm street", "Dear {name}, or Ms {name} of {address}"),
        ("You owe 32.50, or about 32.", "You owe {due}, or about {due}."),
        ("Twice that is 7065, on the card that ends in 1111.", "Twice that is #a, on the card that ends in #b."),
        ("Customer 7 is ana@mail.test", "Customer 7 is <email>"),
    ],
)
def test_what_the_model_copied_or_worked_out_goes_too(answer, shown):
    _, lookup, last = shaped(json.dumps(ANA), answer)
    assert fits(last.answer, shown.format(**json.loads(lookup.calls[0].observation))), last.answer
    assert not re.search("Ana|Elm|32|7065|1111", last.answer)


def test_a_value_is_made_up_once_for_a_whole_conversation():
    move = Call("move", {"who": "Ana Silva", "to": {"street": "9 oak lane"}, "fee": 32.5}, observation="Done.")
    steps = [
        Step("task", text="I am Ana Silva, customer 7. Ring +44 20 7946 0958."),
        Step("step", "I look Ana up.", [Call("customer", {"number": 7}, observation=json.dumps(ANA))]),
        Step("answer", answer="Is it 12 Elm Street?"),
        Step("task", text="No longer Elm Street, but 9 Oak Lane."),
        Step("step", "She owes 32.5.", [move], [Prediction("Ana has moved", "I write to ana@mail.test")]),
    ]
    expected = [
        "I am $a, customer 7. Ring <phone>.",
        "Thought: I look $a up.",
        'Action: customer({"number": 7})',
        'Observation: {"name": "$a", "address": "$b", "email": "<email>", "card": "<card>", "due": #a}',
        "Final Answer: Is it $b?",
        "No longer $b, but $c.",
        "Thought: She owes #a.",
        'Action: move({"who": "$a", "to": {"street": "$c"}, "fee": #a})',
        "Predictions:",
        "1. If $a has moved, then I write to <email>.",
        "Observation: Done.",
    ]
    shown = re.sub("(Question|User): ", "", transcript(without_values(steps, [], "", seed=0)))
    assert fits(shown, "\n".join(expected)), shown


def test_a_name_that_a_query_looks_for_goes_and_other_conditions_stay():
    query = Call("sql", {"query": "SELECT 1 FROM people WHERE last_name LIKE '%Silva%' AND plan = 'Gold'"})
    task, step, _ = shaped("No rows.", question="Is Silva on Gold?", call=query)
    shown = f"{task.text} {step.calls[0].args['query']}"
    assert fits(shown, "Is $a on Gold? SELECT 1 FROM people WHERE last_name LIKE '%$a%' AND plan = 'Gold'")


def test_words_that_every_task_is_shown_stay():
    steps = shaped("Refund denied for Ana", "The refund is denied.", instructions="A late refund is denied.")
    assert fits(steps[1].calls[0].observation, "Refund denied for $a")
    assert steps[2].answer == "The refund is denied."


def test_a_games_text_stays():
    steps = shaped("You see a key 12.", "key 12", call=Call.of_command("look"))
    assert (steps[1].calls[0].observation, steps[2].answer) == ("You see a key 12.", "key 12")


def test_a_sum_stays_unless_it_is_made_of_hidden_values():
    steps = [
        Step("task", text="Double 12, and what 7 owes."),
        Step("step", calls=[Call("calculator", {"expression": "12 * 2"}, observation="24")]),
        Step("step", calls=[Call("customer", {"number": 7}, observation='{"due": 32.5}')]),
        Step("step", calls=[Call("calculator", {"expression": "32.5 * 2"}, observation="65")]),
        Step("answer", answer="24 and 65"),
    ]
    tools = Agent(ScriptedModel([]), [calculator]).resolved.all_tools()
    *_, doubling, last = without_values(steps, tools, "", seed=0)
    assert last.answer == f"24 and {doubling.calls[0].observation}" != "24 and 65"


async def served(question="I am ana@mail.test. Who am I?", *, native=False):
    script = [
        Call("customer", {"number": 7}),
        "Final Answer: Ana Silva, with card 4111 1111 1111 1111. Ask help@shop.test.",
    ]
    agent = Agent(ScriptedModel(script, native_tools=native), [customer], "act", instructions="We are help@shop.test.")
    return agent, experience_of(await agent.run(question), question)


async def memory_file(method, training):
    [candidate] = await method.propose(training)
    return candidate.options["memory"]


async def test_the_memory_file_holds_no_values_by_default(tmp_path):
    agent, experience = await served()
    stored = (await memory_file(Examples(), training_on([experience], agent, tmp_path))).read_text()
    assert "address" in stored
    assert not PRIVATE.search(stored)
    assert "Ana Silva" in experience.path[1].calls[0].observation


async def test_a_name_that_few_users_give_is_made_up_though_no_result_holds_it(tmp_path):
    def notify(who: str) -> str:
        """Tell the courier."""
        return "[]"

    experiences = []
    for who, street in [("Ana Silva", "Elm"), ("Mr. Berg", "Oak"), ("Noor", "Ash")]:
        question = f"I am {who}, of {street} Street. Tell Swiftpost that my Kindle is late."
        agent = Agent(ScriptedModel([Call("notify", {"who": who}), f"Final Answer: Done, {who}."]), [notify], "act")
        experiences.append(experience_of(await agent.run(question), question))
    file = await memory_file(Examples(), training_on(experiences, agent, tmp_path))
    assert not re.search(r"\bAna\b|Silva|Berg|Noor|Elm|Oak|Ash", file.read_text())
    expected = [
        "Question: I am $a, of $b Street. Tell Swiftpost that my Kindle is late.",
        'Action: notify({"who": "$a"})',
        "Observation: []",
        "Final Answer: Done, $a.",
    ]
    assert any(fits(transcript(example.steps), "\n".join(expected)) for example in Memory.load(file).examples)


@pytest.mark.parametrize(("values", "benchmark"), [(True, None), (False, {"name": "db"})])
async def test_values_stay_on_request_and_on_a_benchmark_but_details_never(tmp_path, values, benchmark):
    agent, experience = await served()
    training = replace(training_on([experience], agent, tmp_path), suite=Suite([experience.task], benchmark))
    stored = (await memory_file(Examples(values=values), training)).read_text()
    assert set(PRIVATE.findall(stored)) == {"Ana", "Silva", "Elm"}


async def test_tasks_that_differ_only_in_a_detail_are_still_shown_examples(tmp_path):
    agent, experience = await served()
    memory = Memory.load(await memory_file(Examples(), training_on([experience], agent, tmp_path)))
    assert [example.question for example in memory.recall("I am bo@mail.test. Who am I?")] == [
        "I am <email>. Who am I?"
    ]


@pytest.fixture
def old_memory(tmp_path):
    call = {"tool": "customer", "args": {"number": 7}, "observation": json.dumps(ANA)}
    steps = [
        {"kind": "task", "text": "Who is ana@mail.test?"},
        {"kind": "step", "thought": "Ring (415) 555-0123.", "calls": [call]},
        {"kind": "answer", "answer": "4111-1111-1111-1111"},
    ]
    file = tmp_path / "old.json"
    file.write_text(json.dumps({"format": 1, "most_examples": 4, "most_tokens": 2000, "examples": [{"steps": steps}]}))
    return file


@pytest.mark.parametrize("native", [False, True])
async def test_a_memory_that_was_stored_with_details_shows_none(old_memory, native):
    model = ScriptedModel(["Final Answer: 1"], native_tools=native)
    await Agent(model, [customer], "react", memory=old_memory).run("Who is bo@post.test?")
    prompt = model.requests[0].text
    assert "Who is <email>?" in prompt
    assert "bo@post.test" in prompt
    assert not re.search(r"mail\.test|4111|555", prompt)


async def test_learning_again_takes_the_values_out_of_an_old_memory(old_memory, tmp_path):
    agent, experience = await served()
    file = await memory_file(Examples(), training_on([experience], agent.replace(memory=old_memory), tmp_path))
    assert len(Memory.load(file).examples) == 2
    assert not PRIVATE.search(file.read_text())


@pytest.mark.parametrize("native", [False, True])
def test_an_export_has_made_up_details_that_can_be_copied(tmp_path, native):
    def write_to(email: str) -> str:
        return "Sent to 4111111111111111."

    def played(email):
        script = [Call("write_to", {"email": email}), "Final Answer: Ask help@shop.test."]
        agent = Agent(
            ScriptedModel(script, native_tools=native), [write_to], "act", instructions="We are help@shop.test."
        )
        return agent, experience_of(agent.run_sync(f"Write to {email}."), f"Write to {email}.")

    agent, first = played("ana@mail.test")
    export_chats(training_on([first, played("bo@mail.test")[1]], agent, tmp_path), tmp_path / "chats.jsonl")
    chats = (tmp_path / "chats.jsonl").read_text().splitlines()
    asked, called, asked_next, called_next = re.findall(r"[a-z]{8}@example\.com", "".join(chats))
    assert asked == called != asked_next == called_next
    assert [chat.count("help@shop.test") for chat in chats] == [2, 2]
    assert not PRIVATE.search("".join(chats))


def test_the_writer_of_instructions_sees_and_writes_no_details_but_the_authors(tmp_path):
    (tmp_path / "people.csv").write_text("id,email\n1,first@mail.test\n")
    rewrites = []

    def reply(request):
        if request.purpose == "rewrite":
            rewrites.append(request.text)
            return "Mistake: None.\nNew instructions: Add one, as for eve@mail.test. Name help@shop.test."
        if not request.messages[-1].content.startswith("Observation"):
            return Call("customer", {"number": 7})
        return f"Final Answer: {int('Add one' in request.text)}"

    tools = [customer, Database(tmp_path / "people.csv")]
    agent = Agent(ScriptedModel(reply), tools, "act", instructions="We are help@shop.test.")
    tasks = [(f"Is user{number}@mail.test known?", "1") for number in range(40)]
    improvement = improve_sync(agent, tasks, methods="instructions:rounds=1:tasks=4", out=tmp_path / "better")
    added = "Add one, as for <email>. Name help@shop.test."
    assert improvement.agent.settings.instructions == f"We are help@shop.test.\n\n{added}"
    [prompt] = rewrites
    assert "Is <email> known?" in prompt
    assert not re.search(r"mail\.test|4111", prompt + improvement.file.read_text())
