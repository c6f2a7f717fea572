import json
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import chain, permutations

import pytest

from forestep import Agent, ScriptedModel, evaluate
from forestep.benchmarks.benchmark import benchmark_named
from forestep.benchmarks.blocksworld.world import English
from forestep.environments.strips.problem import Literals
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


def cases_of(suite):
    for task in suite.tasks:
        world = suite.world.make(task)
        yield world.problem, world.wording.read_plan(suite.whole_solution(task.id).answer, world.problem)


@pytest.fixture(scope="module")
def train():
    return benchmark_named("blocksworld").suite(shared("data"), "train", 0, {})


@pytest.fixture(scope="module")
def joined():
    return benchmark_named("blocksworld").suite(shared("data"), "6-12", 0, {})


def shape(state, goal):
    """The least of the ways to number the blocks tower by tower, which no renaming changes."""

    def numbered(order):
        return tuple(
            sorted(
                (kind, name, *map(order.index, blocks))
                for kind, facts in enumerate((state, goal))
                for name, *blocks in facts
            )
        )

    above = {fact[2]: fact[1] for fact in state if fact[0] == "on"}
    towers = [[fact[1]] for fact in state if fact[0] in ("ontable", "holding")]
    for tower in towers:
        while tower[-1] in above:
            tower.append(above[tower[-1]])
    return min(numbered(list(chain(*order))) for order in permutations(towers))


def test_no_training_plan_passes_through_a_test_problem_under_any_renaming(train, joined):
    load = partial(benchmark_named("blocksworld").suite, shared("data"), seed=0, options={})
    tests = [problem for suite in (load("2"), load("4"), joined) for problem, _ in cases_of(suite)]
    tested = {shape(problem.start, problem.goal.true) for problem in tests}
    assert len(tested) < len(tests) / 2  # Upstream's own problems are often one another renamed, which `shape` sees.

    six_steps = list(cases_of(load("train-6")))
    assert len({shape(problem.start, problem.goal.true) for problem, _ in six_steps}) == len(six_steps) > 100
    for problem, plan in [*cases_of(train), *six_steps]:
        assert tested.isdisjoint(shape(state, problem.goal.true) for state in problem.states(plan))


def test_training_problems_are_distinct_and_solved_and_cover_the_tests_sizes(train):
    cases = list(cases_of(train))
    assert len({task.question for task in train.tasks}) == len(cases)
    assert all(problem.progress(problem.states(plan)[-1]) == 1 for problem, plan in cases)
    assert {len(problem.objects) for problem, _ in cases} == {3, 4, 5}
    assert {len(plan) for problem, plan in cases if len(problem.objects) == 5} == {4, 6, 8, 10, 12, 14}


def test_joined_split_takes_the_lengths_in_turn(joined):
    lengths = [task.data["steps"] for task in joined.tasks]
    assert lengths[:8] == [6, 8, 10, 12, 6, 8, 10, 12]
    assert Counter(lengths) == {6: 145, 8: 143, 10: 103, 12: 36}


@pytest.mark.parametrize("strategy", ["bfs:evaluator=reward", "mcts:evaluator=random"])
async def test_joined_split_searches_a_task_as_its_own_split_does(strategy):
    agent = Agent("local:no/such-model")
    alone = await evaluate(agent, "blocksworld", strategy, split="6", data=shared("data"), limit=2)
    mixed = await evaluate(agent, "blocksworld", strategy, split="6-12", data=shared("data"), limit=5)
    answers = {episode.task: (episode.status, episode.answer) for episode in mixed.episodes}
    for episode in alone.episodes:
        assert answers[episode.task] == (episode.status, episode.answer)
    assert mixed.results[0].privileges == ["depth limit is the shortest plan's length"]


def test_abridged_wording_stays_as_adapters_learned_it():
    state = "blue is clear, blue is on white, white is on the table, the hand holds red"
    task = f"Question: The goal is: blue is on white, red is on blue. The state is: {state}."
    assert English().abridge(task) == "Goal: red on blue on white\nState: blue on white on table, holding red"


def test_abridging_keeps_different_positions_apart(joined):
    english = English()
    tasks = set()
    for problem, plan in cases_of(joined):
        problem = replace(problem, goal=Literals(tuple(sorted(problem.goal.true))))
        tasks.update(english.task(problem, state) for state in problem.states(plan))
    assert len(set(map(english.abridge, tasks))) == len(tasks)


def test_a_state_is_read_back_from_its_words_and_from_its_towers(joined):
    for task in joined.tasks[:40]:
        world = joined.world.make(task)
        plan = world.wording.read_plan(joined.whole_solution(task.id).answer, world.problem)
        for taken, state in enumerate(world.problem.states(plan)):
            words = world.wording.facts(state)
            read = world.read_outcome(world.abridge(words))
            assert read == world.read_outcome(words)
            assert (read.text, read.state, read.done) == (words, state, taken == len(plan))
    assert world.read_outcome("I would rather not.").failed
