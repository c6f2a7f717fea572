import itertools
import shutil
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forestep import Agent, ScriptedModel, UsageError, evaluate
from forestep.environments.strips.pddl import Domain
from forestep.environments.strips.problem import Literals, Operator
from tests.support.needs import REPOSITORY

FERRY = REPOSITORY / "examples/ferry"
SWAP = Domain(FERRY / "domain.pddl").problem(FERRY / "swap.pddl")
PLAN = ["(sail south north)", "(board van north)", "(sail north south)", "(leave van south)"]


def test_types_negation_and_equality_decide_what_is_legal():
    assert SWAP.actions(SWAP.start) == [("sail", "island", "north"), ("sail", "island", "south")]
    loaded = SWAP.states([("sail", "island", "north"), ("board", "van", "north"), ("sail", "north", "south")])[-1]
    assert [action[0] for action in SWAP.actions(loaded)] == ["leave", "sail", "sail"]


@given(st.lists(st.integers(0, 9), max_size=12))
def test_joined_actions_equal_those_found_by_trying_every_combination(choices):
    state = SWAP.start
    for choice in choices:
        state = SWAP.after(state, SWAP.actions(state)[choice % len(SWAP.actions(state))])
    every = itertools.product(SWAP.operators, SWAP.objects, SWAP.objects)
    legal = [action for action in every if SWAP.is_action(action) and not SWAP.obstacles(state, action)]
    assert SWAP.actions(state) == sorted(legal)


async def test_own_folder_is_solved_without_loading_any_model():
    report = await evaluate(
        Agent("local:no/such-model"), FERRY, "bfs:evaluator=reward:width=50,mcts:evaluator=random:iterations=99"
    )
    assert [row.solved for row in report.results] == [2, 2]
    assert [row.usage.calls for row in report.results] == [0, 0]
    assert [len(episode.answer.splitlines()) for episode in report.episodes[:2]] == [4, 7]


async def test_refine_is_told_which_action_failed_and_why():
    model = ScriptedModel(
        [
            "Final Answer:\n(sail south north)\n(leave van north)",
            "Board first.",
            f"Final Answer: {', '.join(PLAN).upper()}",
        ]
    )
    report = await evaluate(Agent(model), FERRY, "refine", limit=1)
    assert "Action 2, (leave van north), fails: it needs (aboard van)." in model.requests[1].text
    assert report.results[0].solved == 1


async def test_illegal_action_changes_nothing():
    model = ScriptedModel([f"Action: {action}" for action in ["(board van north)", "(sail south van)", "swim", *PLAN]])
    report = await evaluate(Agent(model), FERRY, "act", limit=1)
    assert "Nothing happens: it needs (ferry-at north)." in model.requests[1].text
    assert report.episodes[0].answer.splitlines() == PLAN
    assert report.episodes[0].score == 1


async def test_goal_that_the_model_only_imagines_fails_on_the_true_simulator():
    model = ScriptedModel(["(ferry-at north), (car-at van south)"])
    report = await evaluate(
        Agent(model), FERRY, "bfs:evaluator=reward", limit=1, environment_options={"world": "model"}
    )
    assert report.episodes[0].status == "answered"
    assert report.episodes[0].answer == PLAN[0]
    assert report.episodes[0].score == 0
    assert "world=model" in report.descriptions[0]


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("domain.pddl", "(and (aboard ?c) (ferry-at ?p))", "(or (aboard ?c) (ferry-at ?p))", "line .*disjunctions"),
        ("domain.pddl", "(ferry-at ?to)", "(when (ferry-at ?to) (ferry-at ?to))", "conditional effects"),
        ("domain.pddl", "(:action sail", "(:acton sail", "Cannot read .*domain.pddl"),
        ("domain.pddl", "(ferry-at ?to)", "(ferry-at ?there)", r"\?there"),
        ("swap.pddl", "(ferry-at island)", "(ferry-at moon)", r"\(ferry-at moon\)"),
        ("swap.pddl", "(:domain ferry)", "(:domain bridge)", "for the domain bridge"),
        ("domain.pddl", "(domain ferry)", "(problem ferry)", "0 domains"),
    ],
)
async def test_wrong_pddl_is_refused_with_its_file_and_cause(tmp_path, file, old, new, cause):
    shutil.copytree(FERRY, tmp_path, dirs_exist_ok=True)
    (tmp_path / file).write_text((FERRY / file).read_text().replace(old, new))
    with pytest.raises(UsageError, match=cause):
        await evaluate(Agent(ScriptedModel([])), tmp_path)


def test_costs_are_ignored_and_requirements_and_types_may_be_loosely_declared(tmp_path):
    (tmp_path / "domain.pddl").write_text("""(define (domain roads) (:requirements :action-costs)
        (:types town - object town - stop) (:predicates (at ?a - object))
        (:functions (total-cost) - number (miles ?a ?b) - number) ; (when it rains, too)
        (:action go :parameters (?a - object ?b - stop) :precondition (and (at ?a) (not (= ?a ?b)))
            :effect (and (at ?b) (not (at ?a)) (increase (total-cost) (miles ?a ?b)))))""")
    (tmp_path / "trip.pddl").write_text("""(define (problem trip) (:domain roads) (:objects x y - town z - object)
        (:init (at x) (= (total-cost) 0) (= (miles x y) 4)) (:goal (at y)) (:metric minimize (total-cost)))""")
    problem = Domain(tmp_path / "domain.pddl").problem(tmp_path / "trip.pddl")
    assert problem.actions(problem.start) == [("go", "x", "y")]
    assert problem.after(problem.start, ("go", "x", "y")) == {("at", "y")}


def test_an_action_with_too_many_choices_is_refused_by_name():
    anything = {f"?{number}": frozenset(["object"]) for number in range(12)}
    problem = replace(SWAP, operators={"juggle": Operator("juggle", anything, Literals(), Literals())})
    with pytest.raises(UsageError, match="juggle"):
        problem.actions(problem.start)
