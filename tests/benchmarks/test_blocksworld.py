import json

import pytest

from forestep import Agent, ScriptedModel, evaluate
from forestep.benchmarks import benchmark_named
from forestep.benchmarks.blocksworld import English
from tests.support.needs import shared


@pytest.mark.parametrize(("split", "size"), [("2", 37), ("4", 76), ("6", 145), ("8", 143), ("10", 103), ("12", 36)])
def test_every_gold_plan_passes_in_words_and_fails_without_its_last_step(split, size):
    suite = benchmark_named("blocksworld").suite(shared("data"), split, 0, {})
    rows = json.loads(
        shared(f"data/blocksworld/examples/CoT/blocksworld/data/split_v2/split_v2_step_{split}_data.json").read_text()
    )
    assert len({task.id for task in suite.tasks}) == size
    for task, (_, gold, _) in zip(suite.tasks, rows, strict=True):
        world = suite.world.make(task)
        plan = [tuple(line.strip("()").split()) for line in gold.splitlines()]
        assert world.fault_in(world.wording.plan(plan)) is None
        assert world.fault_in(world.wording.plan(plan[:-1])) is not None
        assert world.wording.read_facts(world.wording.facts(world.problem.start)) == world.problem.start
        assert len(world.cot_examples) == 4
        assert not any(task.question in example for example in world.cot_examples)


def test_plan_is_read_as_upstream_reads_it():
    text = "Plan:\n1. Unstack the Red block from on top of the blue one\nstack the red block\n- put down the red block."
    assert English().read_plan(text, None) == [("unstack", "a", "b"), ("put-down", "a")]


def test_pinned_checksums_are_those_of_the_real_files():
    assert all(download.is_in(shared("data/blocksworld")) for download in benchmark_named("blocksworld").downloads)


async def test_control_scores_as_published_and_its_depth_limit_is_marked():
    report = await evaluate(
        Agent("local:no/such-model"),
        "blocksworld",
        "bfs:evaluator=reward:width=5",
        split="6",
        data=shared("data"),
        repeats=2,
    )
    (row,) = report.results
    assert row.score == pytest.approx(0.90, abs=0.08)
    assert row.privileges == ["depth limit is the shortest plan's length"]
    assert "world=simulator" in report.descriptions[0]


async def test_model_as_world_reads_legal_actions_from_its_own_prediction():
    model = ScriptedModel(lambda request: "The hand holds the white block.")
    report = await evaluate(
        Agent(model),
        "blocksworld",
        "bfs:evaluator=reward",
        data=shared("data"),
        limit=1,
        environment_options={"world": "model"},
    )
    assert report.results[0].score == 0
    assert report.episodes[0].status == "dead_end"


async def test_real_model_ranks_actions_and_its_plan_is_legal(small_model):
    report = await evaluate(Agent(small_model), "blocksworld", "bfs,mcts", split="2", data=shared("data"), limit=1)
    assert [row.solved for row in report.results] == [1, 1]
    assert [row.usage.output_tokens for row in report.results] == [0, 0]
