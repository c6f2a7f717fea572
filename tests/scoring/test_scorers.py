import pytest
from pydantic import BaseModel

from forestep import Agent, ScriptedModel, Task, UsageError, evaluate

RIGHT = "Reason: both name Bo\nVerdict: correct"


def answering(answer):
    return Agent(ScriptedModel(lambda request: f"Final Answer: {answer}"), strategy="act")


async def outcome(answer, task=("Who?", "Bo"), **options):
    (episode,) = (await evaluate(answering(answer), [task], **options)).episodes
    return episode


async def test_an_unsure_answer_scores_0_without_a_judge():
    episode = await outcome("Bo, then Ana")
    assert episode.unsure
    assert episode.score == 0


@pytest.mark.parametrize("scorer", ["auto", "text", "environment"])
async def test_a_judge_decides_an_unsure_answer(scorer):
    episode = await outcome("Bo, then Ana", scorer=scorer, judge_model=ScriptedModel([RIGHT]))
    assert episode.score == 1
    assert not episode.unsure
    assert episode.extracted == "A judge decided: both name Bo"


@pytest.mark.parametrize("answer", ["Bo", "Ana"])
async def test_a_clear_answer_never_reaches_the_judge(answer):
    judge = ScriptedModel([RIGHT])
    await outcome(answer, judge_model=judge)
    assert judge.requests == []


async def test_a_judge_without_a_verdict_leaves_the_answer_unsure():
    episode = await outcome("Bo, then Ana", judge_model=ScriptedModel(["Hard to say."]))
    assert episode.status == "answered"
    assert episode.unsure


async def test_a_judge_is_refused_beside_a_function():
    with pytest.raises(UsageError, match="never asks a judge"):
        await outcome("Bo", scorer=lambda answer: True, judge_model=ScriptedModel([RIGHT]))


async def test_any_alternative_is_enough():
    task = Task("1", "Which ferry?", "Grey Heron", alternatives=("the Heron", "7"))
    assert (await outcome("Heron", task)).score == 1
    assert (await outcome("7.0", task)).score == 1
    assert (await outcome("Swan", task)).score == 0


async def test_the_judge_is_shown_the_alternatives():
    judge = ScriptedModel([RIGHT])
    await outcome("Swan", Task("1", "Which?", "Heron", alternatives=("Egret",)), scorer="judge", judge_model=judge)
    assert '"Egret"' in judge.requests[0].text


async def test_a_tasks_own_matcher_replaces_auto_and_no_other():
    task = Task("1", "What grows?", "ivy", scorer="contains")
    assert (await outcome("moss and ivy", task)).score == 1
    assert (await outcome("moss and ivy", task, scorer="exact")).score == 0


async def test_a_bad_regular_expression_is_refused_before_the_run():
    with pytest.raises(UsageError, match=r"Task 1 .* not a regular expression"):
        await outcome("ivy", Task("1", "What grows?", "(ivy", scorer="regex"))


class Total(BaseModel):
    euros: int


@pytest.mark.parametrize(("output_type", "euros", "score"), [(Total, 2, 1), (Total, 3, 0), (None, 2, 0)])
async def test_an_objects_only_field_is_its_answer_if_the_user_chose_its_type(output_type, euros, score):
    agent = answering(f'{{"euros": {euros}}}').replace(output_type=output_type)
    (episode,) = (await evaluate(agent, [("How much is a mug?", "2")])).episodes
    assert episode.score == score
    assert episode.unsure == (output_type is None)
