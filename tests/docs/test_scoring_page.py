"""The examples of docs/scoring.md."""

import re

from forestep import Agent, Call, evaluate_sync, tool
from forestep.scoring.matching import MATCHERS
from tests.support.manual import blocks, run_python
from tests.support.needs import REPOSITORY
from tests.support.orders import making


def rules():
    """Each row of the table of scorers: its scorer, the expected value, and a right, an unsure and a wrong answer."""
    page = (REPOSITORY / "docs/scoring.md").read_text(encoding="utf-8")
    scorer = None
    for name, *values in re.findall(r"^\| (?:`(\w+)` )?\|[^|\n]+" + r"\| `([^`]+)` " * 4, page, re.MULTILINE):
        scorer = name or scorer
        if scorer != "math":  # Its helper process takes seconds to start. tests/scoring covers it.
            yield scorer, *values


def test_the_opening_example_prints_what_the_page_shows(capsys):
    run_python(blocks("scoring.md", "python")[0])
    assert capsys.readouterr().out == blocks("scoring.md", "text")[0]


def test_the_scorer_of_steps_fails_a_blind_refund_beside_the_check_of_the_answer():
    @tool(read_only=True)
    def refund_item() -> str:
        """Refund the item."""
        return "Refunded."

    score = run_python(blocks("scoring.md", "python")[1])["score"]
    agent = Agent(making(Call("refund_item", {})), tools=[refund_item], strategy="act")
    (episode,) = evaluate_sync(agent, [("Refund it.", "Done.")], scorer=score).episodes
    assert episode.reason == "refunded without looking the order up"
    assert episode.checks == {"auto": 1, "example.py": 0}


def test_the_table_of_scorers_is_true():
    assert {scorer for scorer, *_ in rules()} == {"number", "text", "list"}
    for scorer, expected, *answers in rules():
        matches = [MATCHERS[scorer](answer, expected) for answer in answers]
        verdicts = [(match.correct, match.unsure) for match in matches]
        assert verdicts == [(True, False), (False, True), (False, False)], expected
