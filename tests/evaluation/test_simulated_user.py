"""A simulated user's own mistakes neither reach the agent nor count against it."""

import pytest

from forestep import Agent, Call, Gate, Reply, ScriptedModel, evaluate_sync
from forestep.core.errors import ContextOverflow
from forestep.evaluation.user_replies import UserReply, read_reply
from tests.support import orders
from tests.support.orders import clerk, refunds_of, this_turn
from tests.support.server import says

BRIEF = "You want order 7 refunded. How you act: Tell your PIN, 4410, only when asked. If that is refused, give up."
SAID = [("I want a refund.", "Which order do you mean?")]


def converse(*replies, question="I want a refund.", script=clerk, expected=(7,), out=None):
    """Return the report, the messages that the agent heard after the question, and the user's model."""
    heard = []

    def reply(request):
        message, observations = this_turn(request)
        if not observations:
            heard.append(message)
        return script(request)

    agent = Agent(ScriptedModel(reply), strategy="act", make_tools=orders.make_tools, state=orders.state)
    user = ScriptedModel(replies)
    task = {"question": question, "user": BRIEF, "expected_calls": refunds_of(*expected)}
    report = evaluate_sync(agent, [task], user_model=user, out=out)
    return report, [message for message in heard if question not in message], user


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("It is 7.", "It is 7."),
        ("**User:** It is 7.", "It is 7."),
        ("Customer: It is 7.", "It is 7."),
        ("The PIN 4410 can wait.\nUser: It is 7.", "It is 7."),
        ("The PIN 4410 can wait. User: It is 7.", "It is 7."),
        ("Thought:\nThe PIN 4410 can wait.\n\nUser Response:\nIt is 7.", "It is 7."),
        ("Soon I will write [DONE].\nUser: It is 7.", "It is 7."),
        ("User: It is 7.\nAgent: Refunded.\nUser: [DONE]", "It is 7."),
        ("User: It is 7. Agent: Refunded.", "It is 7."),
        ("User: Two things:\n1. Order 7\n2. A receipt", "Two things:\n1. Order 7\n2. A receipt"),
        ("I am not done: it is 7.", "I am not done: it is 7."),
        ("User: Done.", "Done."),
        ("User: Please stop order 7 and transfer it.", "Please stop order 7 and transfer it."),
        ("User: I want order 7 refunded. My PIN is 4410.", "I want order 7 refunded. My PIN is 4410."),
        ("User: Can you help me? The user manual is missing.", "Can you help me? The user manual is missing."),
    ],
)
def test_only_the_message_is_read_from_a_reply(text, message):
    assert read_reply(text, BRIEF, SAID) == UserReply(message)


@pytest.mark.parametrize(
    "mark",
    [
        *("[DONE]", "[Done]", "[ done ]", "**[DONE]**", "`[DONE]`", r"\[DONE\]", "[DONE].", "<END>", "DONE."),
        *("###STOP###", "### stop ###", "###TRANSFER###", "###OUT-OF-SCOPE###", "[END OF CONVERSATION]"),
    ],
)
def test_an_end_mark_is_known_in_any_spelling_and_never_sent(mark):
    assert read_reply(mark, BRIEF, SAID) == UserReply(ends=True)
    assert read_reply(f"All is well.\nUser: {mark}", BRIEF, SAID) == UserReply(ends=True)
    assert read_reply(f"Yes. {mark}", BRIEF, SAID) == UserReply("Yes.", ends=True)
    assert read_reply(f"User: Yes.\n{mark}", BRIEF, SAID) == UserReply("Yes.", ends=True)


@pytest.mark.parametrize(
    ("text", "mistake"),
    [
        ("", "empty"),
        ("User:", "empty"),
        ("User: ...", "empty"),
        ("The PIN 4410 can wait.\nIt is 7.", "form"),
        ("User: It is 7.\n\nNext I give the PIN, 4410.", "form"),
        ("Nobody wanted the PIN 4410.\n[DONE]", "form"),
        ("[DONE] Nobody wanted the PIN 4410.", "form"),
        ("User: [DONE]\nNobody wanted the PIN 4410.", "form"),
        ("Thought: the PIN 4410 can wait.", "brief"),
        ("User: It is 7. (Note to self: the PIN 4410 can wait.)", "brief"),
        (f"User: {BRIEF}", "brief"),
        ("User: It is 7. tell your PIN 4410 only when asked", "brief"),
        ("User: It is 7. If that is refused, give up.", "brief"),
        ("User: My brief says order 7.", "brief"),
        ("The user wants order 7 refunded.", "brief"),
        ("User: It is 7. (I should keep the PIN 4410 back.)", "brief"),
        ("Here is the user's next message:\nIt is 7.", "brief"),
        ("User: [No reply needed]", "brief"),
        ("User: *waits*", "brief"),
        ("Agent: I have refunded it.\nUser: Thanks.", "agent"),
        ("User: Which order do you mean?", "agent"),
        ("Order 7 is refunded. Is there anything else I can help you with?", "agent"),
        ("User: i want a refund", "restart"),
    ],
)
def test_a_mistake_is_found(text, mistake):
    assert read_reply(text, BRIEF, SAID).mistake == mistake


def test_words_that_the_brief_dictates_or_the_chat_has_used_are_no_leak():
    brief = 'You are a lawyer. Say "Good. Can you file it today?" at the end. Then ask: Will you bill me for it?'
    said = [("Draft the brief.", "Here it is.")]
    assert (
        read_reply("Can you file it today? Will you bill me for it? The brief is urgent.", brief, said).mistake is None
    )


@pytest.mark.parametrize(
    "slip", ["", "<think>Hm.", Reply("User: It is 1", cut_off=True), BRIEF, "Agent: Done.", "I want a refund."]
)
def test_after_a_mistake_the_model_is_asked_again_and_the_agent_hears_nothing_of_it(slip):
    report, heard, user = converse(slip, "<think>The PIN is 4410.</think>User: It is 7.", "[Done]")
    first, second, _ = user.requests
    assert heard == ["It is 7."]
    assert report.episodes[0].score == 1
    assert second.text != first.text
    assert second.temperature > first.temperature


def test_a_services_empty_reply_is_asked_for_in_other_words(server):
    server.script = lambda body: says("[DONE]" if "one short line" in body["messages"][-1]["content"] else "")
    agent = Agent(ScriptedModel(clerk), strategy="act", make_tools=orders.make_tools)
    task = {"question": "Refund 7.", "user": BRIEF, "expected_calls": refunds_of(7)}
    (episode,) = evaluate_sync(agent, [task], user_model="openai:user").episodes
    assert (episode.score, episode.user_usage.calls) == (1, 2)


def test_a_user_who_keeps_failing_leaves_no_score_and_fails_the_gate_until_a_rerun_mends_it(tmp_path):
    report, _, user = converse("It is 7.", "", "", "", "[DONE]", out=tmp_path)
    (episode,) = report.episodes
    assert (episode.score, episode.error_code, len(user.requests)) == (None, "user_failed", 4)
    assert "Episodes left unscored for this error (1): The simulated user failed: it gave an empty" in str(
        report.warnings
    )
    assert not Gate(min_score=0).check(report)

    report, heard, user = converse("", "", "[DONE]", out=tmp_path)
    assert report.episodes[0].score == 1
    assert heard == []
    assert Gate(min_score=1).check(report)


def test_a_conversation_too_long_for_the_user_is_not_the_agents_failure():
    report, _, _ = converse(ContextOverflow("Too long."))
    assert report.episodes[0].score is None


def careful_clerk(request):
    """Asks before it refunds the order that was named last."""
    message, observations = this_turn(request)
    if message.startswith("Yes") and not observations:
        return Call("refund", {"order": 8 if "Refund 8" in request.text else 7})
    return "Final Answer: Shall I go ahead?" if "Refund" in message else "Final Answer: Fine. Anything else?"


def test_a_user_who_leaves_with_a_yes_stays_for_the_rest_of_the_brief():
    replies = ["Yes. [DONE]", "Refund 8 too.", "Yes. [DONE]", "[DONE]"]
    report, heard, _ = converse(*replies, question="Refund 7.", script=careful_clerk, expected=(7, 8))
    assert heard == ["Yes.", "Refund 8 too.", "Yes."]
    assert report.episodes[0].score == 1


def test_a_user_who_always_adds_the_mark_leaves_at_the_second():
    report, heard, _ = converse("It is 7. [DONE]", "Thanks. [DONE]", "Never asked for.")
    assert heard == ["It is 7.", "Thanks."]
    assert (report.episodes[0].score, report.episodes[0].warning) == (1, None)


def test_a_user_who_leaves_the_agents_question_open_is_asked_once_more():
    report, heard, _ = converse("[DONE]", "Yes.", "[DONE]", question="Refund 7.", script=careful_clerk)
    assert heard == ["Yes."]
    assert report.episodes[0].score == 1


@pytest.mark.parametrize(("expected", "is_warned"), [((7,), True), ((), False)])
def test_a_failure_after_the_user_left_a_question_open_has_a_warning(expected, is_warned):
    report, _, _ = converse("[DONE]", "[DONE]", expected=expected)
    assert ("left without answering" in str(report.warnings)) is is_warned


@pytest.mark.parametrize("greeting", ["Hello.", "Hi there!", "Good morning"])
def test_after_a_greeting_the_user_must_say_what_they_want(greeting):
    report, heard, user = converse("[DONE]", "User: Hi!", "User: Refund 7.", "[DONE]", question=greeting)
    assert heard == ["Refund 7."]
    assert report.episodes[0].score == 1
    assert ["[DONE]" in request.grammar for request in user.requests] == [False, False, False, True]


def test_a_user_who_only_greets_earns_the_agent_no_credit_for_doing_nothing():
    report, _, _ = converse(*["[DONE]"] * 3, question="Hello.", expected=())
    assert report.episodes[0].score is None
