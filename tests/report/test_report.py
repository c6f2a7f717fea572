import csv

import pytest

from forestep import Agent, ScriptedModel, ServiceError, evaluate, load_report
from tests.support.scripts import doubler, doubling
from tests.support.tools import add


async def compared(misses, tasks=20, **options):
    """`misses` gives the numbers that act, react and preact get wrong. They cost more in that order."""

    def wrong(number, request):
        system = request.messages[0].content
        return number in misses[("Thought:" in system) + ("Predictions:" in system)]

    return await evaluate(Agent(doubler(wrong), [add]), doubling(tasks), "act,react,preact", **options)


async def test_p_values_are_exact_and_corrected():
    report = await compared([range(1, 11), range(1, 7), []])
    exact = [2 / 2**4, 2 / 2**10, 2 / 2**6]
    assert [each.uncorrected_p_value for each in report.comparisons] == pytest.approx(exact)
    assert [each.p_value for each in report.comparisons] == pytest.approx([exact[0], 3 * exact[1], 2 * exact[2]])
    assert [each.difference for each in report.comparisons] == pytest.approx([0.2, 0.5, 0.3])


async def test_a_lead_that_the_correction_leaves_in_doubt_is_a_close_call_for_the_leader():
    report = await compared([range(1, 11), range(1, 7), []])
    assert report.best == "preact"
    assert "too close to call" in report.verdict
    assert 20 < int(report.verdict.split("about ")[1].split()[0]) < 60


async def test_clear_winner_is_named_although_it_costs_most():
    report = await compared([range(1, 11), range(1, 11), []])
    assert report.best == "preact"
    assert report.verdict[:12] == "Ship preact:"


async def test_tie_goes_to_the_cheapest_and_still_gives_a_number_of_tasks():
    report = await compared([[], [], []])
    assert report.best == "act"
    assert "too close to call" in report.verdict
    assert int(report.verdict.split("about ")[1].split()[0]) > 20


async def test_tokens_per_episode_keeps_its_released_name():
    (row,) = (await evaluate(Agent(doubler(), [add]), doubling(2))).results
    assert row.tokens_per_episode == row.usage.tokens / 2


async def test_runs_of_two_models_are_compared_on_the_tasks_that_they_share(tmp_path):
    await evaluate(Agent(doubler(), [add]), doubling(10), out=tmp_path / "good")
    await evaluate(Agent(doubler(lambda *_: True), [add]), [*doubling(8), ("Double 99", 198)], out=tmp_path / "bad")
    (comparison,) = load_report(tmp_path / "good", tmp_path / "bad").comparisons
    assert comparison.tasks == 8
    assert comparison.difference == -1
    assert comparison.a == f"{tmp_path / 'good'}: react"


async def test_no_exported_cell_becomes_a_formula(tmp_path):
    answers = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "-3", 'café, "so"\nthere']
    model = ScriptedModel([f"Final Answer: {each}" for each in answers])
    report = await evaluate(Agent(model), [(f"=Q{n}()", "-3") for n in range(6)], concurrency=1)
    report.to_csv(tmp_path / "episodes.csv")
    with (tmp_path / "episodes.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["answer"] for row in rows] == ["'=1+1", "'+SUM(A1)", "'-2+3", "'@cmd", "-3", answers[-1]]
    assert rows[4]["question"] == "'=Q4()"
    assert rows[4]["extracted"] == "-3"
    assert rows[4]["score"] == "1.0"


async def test_an_outage_does_not_decide_the_verdict():
    def wrong(number, request):
        if number > 2 and "Thought:" in request.messages[0].content:
            raise ServiceError("The service is down.")
        return False

    report = await evaluate(Agent(doubler(wrong), [add]), doubling(12), "act,react")
    assert [(row.solved, row.errors) for row in report.results] == [(12, 0), (2, 10)]
    assert "too close to call" in report.verdict
    assert report.best == "act"
    assert report.comparisons[0].tasks == 2
    assert any("leaves out" in warning and "(10)" in warning for warning in report.warnings)
