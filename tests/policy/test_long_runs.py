"""The budget of a prompt, summaries, and reading a result again."""

import asyncio
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forestep import Agent, Call, ContextOverflow, File, Reply, Result, ScriptedModel, Task, Usage, evaluate_sync, tool
from forestep.core.text import cut_result, result_id
from forestep.learning.weights.turns import dialogue_for, turns
from forestep.models import load_model
from tests.support.pictures import png


@tool(read_only=True)
def page(number: int) -> str:
    """Read a page."""
    return f"page-{number} " + "word " * 300


def stamp(number: int) -> str:
    """Stamp a page."""
    return f"stamped as S{number}"


def tokens_of(request):
    return (len(request.text) + len(str([message.calls for message in request.messages if message.calls]))) // 4


class Reader(ScriptedModel):
    """Reads pages, stamps every tenth, and then answers. All that it does follows from the request alone."""

    def __init__(self, steps, *, window=None, native=False, stamps=True, notes="NOTES up to {}"):
        super().__init__(self.reply, native_tools=native)
        self.steps, self.window, self.stamps, self.notes = steps, window, stamps, notes
        self.accepted = []
        self.refused = 0

    def reply(self, request):
        if self.window and tokens_of(request) > self.window:
            self.refused += 1
            return ContextOverflow("Too long.")
        self.accepted.append(request)
        done = max(map(int, re.findall(r"(?:page-|as S)(\d+)", request.text)), default=0)
        if request.purpose == "summary":
            return self.notes.format(done)
        if request.purpose != "policy":
            return "Rating: 5"
        if done >= self.steps:
            return "Final Answer: read"
        return Call("stamp" if self.stamps and done % 10 == 9 else "page", {"number": done + 1})

    async def generate(self, request):
        reply = await super().generate(request)
        return Reply(reply.text, reply.calls, usage=Usage(1, tokens_of(request), 5))

    def asked(self, purpose):
        return [request for request in self.accepted if request.purpose == purpose]


@pytest.mark.parametrize("native", [False, True])
async def test_a_long_run_keeps_to_its_budget_and_fills_it_again(native):
    model = Reader(120, native=native)
    result = await Agent(model, [page, stamp], "act", max_steps=200, max_context=8000).run("THE TASK")
    sizes = [tokens_of(request) for request in model.asked("policy")]
    assert result.answer == "read"
    assert 8000 / 3 < min(sizes[20:]) < 0.8 * 8000 < max(sizes[60:]) <= max(map(tokens_of, model.accepted)) <= 8000
    assert 5 < len(model.asked("summary")) < 15
    assert result.usage.calls == len(model.accepted)
    assert result.usage.input_tokens == sum(map(tokens_of, model.accepted))


async def test_the_task_the_writes_and_the_notes_outlast_their_steps():
    model = Reader(60)
    result = await Agent(model, [page, stamp], "act", max_steps=99, max_context=6000).run("THE TASK")
    prompt = model.accepted[-1].text
    summary = [step.summary for step in result.steps if step.summary][-1]
    assert "THE TASK" in prompt
    assert all(f'stamp({{"number": {number}}})' in prompt and f"as S{number}" in prompt for number in (10, 20, 30, 40))
    assert summary.notes.startswith("NOTES")
    assert summary.text in prompt
    assert "page-1 " not in prompt
    assert "NOTES" in model.asked("summary")[-1].text
    assert all(len(step.calls[0].observation) > 1500 for step in result.steps[:9])


async def test_a_request_for_notes_begins_as_the_prompt_before_it():
    model = Reader(60, native=True)
    await Agent(model, [page, stamp], "act", max_steps=99, max_context=6000).run("Go.")
    for before, request in zip(model.accepted, model.accepted[1:], strict=False):
        if request.purpose == "summary":
            assert request.messages[:-1] == before.messages[: len(request.messages) - 1]
            assert request.tools == before.tools


@pytest.mark.parametrize("native", [False, True])
async def test_notes_are_written_without_the_examples_in_sight(native):
    example = 'Question: Who wrote it?\nAction: page({"number": 1})\nObservation: By Smith.\nFinal Answer: Smith'
    model = Reader(40, native=native)
    await Agent(model, [page, stamp], "act", examples=[example], max_steps=99, max_context=6000).run("Go.")
    assert {"Smith" in request.text for request in model.asked("policy")} == {True}
    assert {"Smith" in request.text for request in model.asked("summary")} == {False}


async def test_the_budget_is_learned_from_the_first_refusal():
    model = Reader(150, window=10_000)
    result = await Agent(model, [page, stamp], "act", max_steps=200).run("Go.")
    assert (result.answer, model.refused) == ("read", 1)
    assert max(map(tokens_of, model.accepted[-40:])) > 8000
    assert "characters cut" not in model.accepted[-1].text


@pytest.mark.parametrize("strategy", ["act", "act+vote:samples=2"])
async def test_a_run_goes_on_though_its_requests_for_notes_are_refused(strategy):
    class Refuser(Reader):
        def reply(self, request):
            if request.purpose == "summary" and tokens_of(request) > 2000:
                self.refused += 1
                return ContextOverflow("Too long.")
            return super().reply(request)

    model = Refuser(30, stamps=False)
    result = await asyncio.wait_for(Agent(model, [page], strategy, max_steps=99, max_context=6000).run("Go."), 60)
    assert (result.answer, bool(model.refused)) == ("read", True)
    assert {step.summary.notes[:5] for step in result.steps if step.summary} == {"NOTES"}


async def test_a_known_window_is_never_overrun():
    model = Reader(60, window=6000)
    model.context_window = 6000
    assert (await Agent(model, [page, stamp], "act", max_steps=99).run("Go.")).answer == "read"
    assert model.refused == 0


async def test_a_hosted_and_a_local_model_know_their_windows(monkeypatch, small_model):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    async with load_model("openai:gpt-4o") as hosted:
        assert (hosted.context_window, small_model.context_window) == (128_000, 8192)


@pytest.mark.parametrize("notes", ["", "Action: page(1)"])
async def test_steps_are_dropped_all_the_same_when_the_model_writes_no_notes(notes):
    model = Reader(40, notes=notes)
    result = await Agent(model, [page, stamp], "act", max_steps=99, max_context=5000).run("Go.")
    assert result.answer == "read"
    assert {step.summary.notes for step in result.steps if step.summary} == {""}
    assert "as S10" in model.accepted[-1].text


async def test_open_predictions_stay_though_rejected_replies_follow_them():
    def reply(request):
        if request.purpose == "summary":
            return "Notes."
        prompts.append(request.text)
        if len(prompts) % 3 != 1:
            return "Action: nothing " + "x " * 900
        return f"Thought: On.\nAction: page({len(prompts)})\nPredictions:\n1. If P{len(prompts)} shows, then I go on."

    prompts = []
    result = await Agent(ScriptedModel(reply), [page], "preact", max_steps=30, max_context=3000).run("Go.")
    assert any(step.summary for step in result.steps)
    assert all(f"If P{(index - 1) // 3 * 3 + 1} shows" in prompt for index, prompt in enumerate(prompts) if index)


async def test_writes_too_many_to_list_are_counted():
    def reply(request):
        prompts.append(request)
        return "Notes." if request.purpose == "summary" else Call("stamp", {"number": len(prompts)})

    prompts = []
    model = ScriptedModel(reply, native_tools=True)
    result = await Agent(model, [stamp], "act", max_steps=400, max_context=500).run("Go.")
    assert result.status == "step_limit"
    assert re.search(r"Earlier calls to stamp: \d{3}", prompts[-1].text)


@pytest.mark.parametrize(("options", "cause"), [({}, "too long for the model"), ({"max_context": 900}, "is 900")])
async def test_a_task_that_cannot_fit_ends_with_a_status(options, cause):
    result = await Agent(Reader(1, window=900), [page], "act", **options).run("word " * 2000)
    assert result.status == "context_overflow"
    assert cause in result.error


def test_a_session_keeps_its_summary_and_the_users_messages_and_is_asked_as_in_an_evaluation(tmp_path):
    def reply(request):
        requests.append(request)
        if request.purpose == "summary":
            return "Notes."
        last = request.messages[-1].content
        return "Final Answer: ok" if "Observation" in last else f"Action: page({last.split()[-1]})"

    messages = [f"Message {number}" for number in range(25)]
    agent = Agent(ScriptedModel(reply), [page], "act", max_context=3000)
    requests = []
    for message in messages:
        agent.replace(record=tmp_path).run_sync(message, session="long")
    live, requests = requests, []
    evaluate_sync(agent, [{"question": messages[0], "turns": messages[1:], "answer": "ok"}])
    assert [request.messages for request in live] == [request.messages for request in requests]
    assert all(f"{message}\n" in live[-1].text for message in messages)
    assert 2 < sum(request.purpose == "summary" for request in live) < 10


async def test_a_history_of_many_budgets_is_summarised_in_several_strides():
    model = Reader(100)
    agent = Agent(model, [page, stamp], "act", max_steps=200)
    first = await agent.run("Go.")
    model.accepted.clear()
    assert (await agent.replace(max_context=6000).run("Again.", previous=first)).answer == "read"
    assert max(map(tokens_of, model.accepted)) <= 6000
    assert all(any(f"page-{number} " in each.text for each in model.accepted) for number in range(1, 100, 2))
    assert not any(step.summary for step in first.steps)


async def test_each_branch_of_a_search_has_its_own_summary():
    def reply(request):
        sizes.append(len(request.text.split()))
        pages = re.findall(r"page-(\d+)", request.text)
        if request.purpose == "summary":
            return f"Notes on {pages[-1]}."
        if request.purpose != "policy":
            return "Rating: 5"
        return f"Action: page({pages[-1] if pages else ''}{request.seed % 9 + 1})"

    sizes = []
    agent = Agent(ScriptedModel(reply), [page], "act+bfs:width=2:samples=2:depth=16", max_context=2500)
    result = await agent.run("Go.")
    summarised = [step for step in result.graph if step.summary]
    assert max(sizes) <= 2500
    assert len({step.depth for step in summarised}) < len(summarised)
    for step in summarised:
        last_replaced = result.graph.path(step)[step.summary.end - 1]
        assert step.summary.notes == f"Notes on {last_replaced.calls[0].args['number']}."


async def test_a_pause_after_summaries_pays_for_none_again():
    model = Reader(40)
    agent = Agent(model, [page, stamp], "act", max_steps=99, max_context=5000, approve="pause")
    result = await agent.run("Go.")
    while result.status == "paused":
        result = await agent.resume(Result.from_json(result.to_json()), {result.pending[0].id: True})
    assert result.answer == "read"
    assert len(model.asked("summary")) > 1
    assert result.usage.calls == len(model.accepted)


async def test_another_release_resumes_a_pause_with_the_same_summaries(monkeypatch):
    async def resumed(wording):
        model = Reader(25)
        agent = Agent(model, [page, stamp], "act", max_steps=99, max_context=3000, approve="pause")
        result = await agent.run("Go.")
        with monkeypatch.context() as patch:
            while result.status == "paused":
                if wording:
                    patch.setattr("forestep.runs.journal.wording", lambda: f"{wording} {len(model.accepted)}")
                result = await agent.resume(Result.from_json(result.to_json()), {result.pending[0].id: True})
        return result.answer, result.usage, [step.summary for step in result.steps], model.accepted

    assert await resumed("another") == await resumed(None)


async def test_a_summary_tells_of_corrected_refused_and_failed_writes():
    def pay(amount: int) -> str:
        """Pay."""
        if amount == 3:
            raise ValueError("Debited, but not mailed.")
        return "ok"

    def reply(request):
        prompts.append(request.text)
        return "Notes." if request.purpose == "summary" else next(script, "Final Answer: done")

    prompts = []
    script = iter([*(f"Action: pay({n})" for n in (1, 2, 3)), *(f"Action: page({n})" for n in range(12))])
    verdicts = {1: {"amount": 77}, 2: "Never that.", 3: True}
    agent = Agent(ScriptedModel(reply), [pay, page], "act", approve=lambda call: verdicts[call.args["amount"]])
    result = await agent.replace(max_context=4000).run("Go.")
    summary = [step.summary for step in result.steps if step.summary][-1]
    assert all(told in summary.text for told in ('"amount": 77', "Never that.", "Debited, but not mailed."))


async def test_long_messages_crowd_out_no_write_and_those_removed_are_named():
    script = iter([Call("stamp", {"number": 777})])
    model = ScriptedModel(
        lambda request: "Notes." if request.purpose == "summary" else next(script, "Final Answer: ok")
    )
    agent = Agent(model, [stamp], "act", max_context=4000)
    result = await agent.run("First " + "word " * 1500)
    for number in range(30):
        result = await agent.run(f"Message {number} " + "word " * 100, previous=result)
    summary = [step.summary for step in result.graph if step.summary][-1]
    assert "as S777" in summary.text
    assert re.search(r"Messages of the user that were removed: \d+\.\n- Result \w+: Message", summary.text)


@pytest.mark.parametrize("notes", ["Notes:\nAction: page(1) gave 77.", "It gave 77."])
async def test_a_model_that_calls_a_tool_in_place_of_notes_is_asked_again_without_tools(notes):
    class Eager(Reader):
        def reply(self, request):
            line = super().reply(request)
            return Call("page", {"number": 1}) if request.purpose == "summary" and request.tools else line

    result = await Agent(Eager(15, native=True, notes=notes), [page, stamp], "act", max_context=3000).run("Go.")
    assert {step.summary.notes[-8:] for step in result.steps if step.summary} == {"gave 77."}


async def test_a_learned_budget_lasts_for_the_conversation():
    model = Reader(0, window=4000)
    agent = Agent(model, [page, stamp], "act")
    result = None
    for _ in range(20):
        model.steps += 3
        result = await agent.run("More.", previous=result)
    assert (model.refused, result.answer) == (1, "read")
    assert len(model.asked("summary")) > 3


async def test_a_costly_file_does_not_make_text_seem_costly():
    class Costly(Reader):
        async def generate(self, request):
            reply = await super().generate(request)
            return Reply(reply.text, reply.calls, usage=Usage(1, 100_000 + tokens_of(request)))

    model = Costly(15, native=True)
    await Agent(model, [page, stamp], "act", max_context=200_000).run("Go.", files=[File(data=png(8))])
    assert not model.asked("summary")
    assert not any("characters cut" in request.text for request in model.accepted)


async def test_lookahead_summarises_only_its_real_path():
    model = Reader(30, stamps=False)
    strategy = "act+lookahead:depth=1:samples=1:width=1"
    result = await Agent(model, [page], strategy, max_steps=40, max_context=4000).run("Go.")
    assert 2 < len(model.asked("summary")) == sum(bool(step.summary) for step in result.steps) < 10


async def test_tuning_sees_the_summaries_and_the_reader_though_a_reply_was_rejected():
    class Stumbling(Reader):
        def reply(self, request):
            line = super().reply(request)
            return {2: "Action: nothing", 20: Call("read_result", {})}.get(len(self.accepted), line)

    model = Stumbling(30, stamps=False)
    agent = Agent(model, [page], "act", max_steps=99, max_context=3000)
    result = await agent.run("Go.")
    dialogue = await dialogue_for(agent.resolved, agent.resolved.strategy.policy, Task("", ""))
    learned = list(turns(dialogue, result.graph.path(result.last)))
    assert any("read_result" in turn.reply.content for turn in learned)
    assert learned[-1].request.messages == model.accepted[-1].messages


def rereading(text, *, native=False, **options):
    """Run an agent that calls a tool, and then follows each note to the end of the result."""

    def reply(request):
        requests.append(request)
        last = request.messages[-1].content
        if len(requests) == 1:
            return Call("dump", {})
        if found := re.search(r"goes on at (\d+)", last):
            return Call("read_result", {"id": result_id(text), "start": int(found[1])})
        return "Final Answer: done"

    requests = []
    dump = tool(lambda: text, name="dump", read_only=True)
    agent = Agent(ScriptedModel(reply, native_tools=native), [dump], "act", max_steps=999, **options)
    return agent.run_sync("Go."), requests


@given(st.text("ab \u00e9\U0001f600", min_size=201, max_size=900), st.integers(120, 200), st.booleans())
def test_all_of_a_cut_result_can_be_read_again(text, limit, native):
    result, _ = rereading(text, native=native, max_observation=limit)
    cut, *pages = [step.calls[0].observation for step in result.steps[:-1]]
    assert f"of {len(text)} characters cut. Result {result_id(text)} goes on" in cut
    assert all(len(each) <= limit for each in [cut, *pages])
    assert "".join(each.partition("\n[")[0] for each in [cut, *pages]) == text


@pytest.mark.parametrize("native", [False, True])
def test_the_tool_appears_only_once_a_result_is_cut(native):
    def offers(request):
        return "read_result" in request.messages[0].content + str([each.name for each in request.tools])

    assert [offers(each) for each in rereading("x" * 9000, native=native)[1]] == [False, True, True]
    assert [offers(each) for each in rereading("short", native=native)[1]] == [False, False]


def test_rereading_needs_no_approval_and_is_no_write():
    result, _ = rereading("x" * 9000, approve="pause")
    assert result.status == "answered"


def test_a_result_cut_twice_still_gives_its_true_size():
    _, requests = rereading("word " * 10_000, max_context=1500)
    assert len(requests[1].messages[-1].content) < 8000
    assert "of 50,000 characters cut" in requests[1].messages[-1].content


def test_equal_results_are_cut_alike_and_others_are_not():
    one, other = ("x" * 500 + middle + "x" * 500 for middle in "ab")
    assert cut_result(one, 200) == cut_result(one, 200) != cut_result(other, 200)


async def test_a_summarised_result_is_found_through_the_list():
    class Returning(Reader):
        def reply(self, request):
            last = request.messages[-1].content
            if found := re.search(r'(\w+): page\({"number": 1}\)', last):
                return Call("read_result", {"id": found[1]})
            if request.purpose == "policy" and "page-1 " in last and self.asked("summary"):
                return "Final Answer: found"
            line = super().reply(request)
            return Call("read_result", {}) if line == "Final Answer: read" else line

    result = await Agent(Returning(30, stamps=False), [page], "act", max_steps=99, max_context=4000).run("Go.")
    assert result.answer == "found"
    assert result.steps[-2].calls[0].observation == page(1)


@pytest.mark.parametrize(
    ("args", "told"),
    [
        ({"id": "nothing"}, "No result has"),
        ({"start": -1}, "whole number"),
        ({"page": 2}, "page"),
        ({"start": 400}, "id too"),
    ],
)
async def test_a_wrong_call_to_reread_says_why(args, told):
    model = ScriptedModel([Call("page", {"number": 1}), Call("read_result", args), "Final Answer: no"])
    await Agent(model, [page], "act", max_observation=500).run("Go.")
    assert told in model.requests[-1].messages[-1].content
