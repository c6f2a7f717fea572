"""How variants differ, as the viewer shows it."""

import random

from forestep import Agent, ScriptedModel, evaluate_sync
from forestep.report.viewer.changes import changes, diff


def text_of(lines, left_out):
    """One side of a diff, with `None` for each line that was skipped."""
    texts = []
    for line in lines:
        if line.kind == "skipped":
            texts += [None] * int(line.pieces[0].split()[0])
        elif line.kind != left_out:
            texts.append("".join(line.pieces))
    return texts


def test_a_diff_accounts_for_every_line_of_both_texts():
    rng = random.Random(0)
    for _ in range(200):
        old = [" ".join(rng.choices(["a", "é,", "", "\t7"], k=4)) for _ in range(rng.randint(1, 12))]
        new = [line.replace("a", "b", 1) if rng.random() < 0.2 else line for line in old if rng.random() < 0.9]
        lines = diff("\n".join(old), "\n".join(new))
        for side, left_out in ((old, "added"), (new, "removed")):
            for line, shown in zip(side, text_of(lines, left_out), strict=True):
                assert shown in (line, None)


def test_variants_that_differ_alike_share_an_entry_and_a_strategy_is_no_difference(tmp_path):
    old = Agent(ScriptedModel(lambda request: "Final Answer: 1"))
    agents = {"old": old, "new": old.replace(instructions="Be brief.")}
    (change,) = changes(evaluate_sync(agents, [("One?", 1)], "react,cot", out=tmp_path).runs)
    assert change.labels == ["new react", "new cot"]
    assert change.settings == []
    assert [line.kind for line in change.texts[0].lines] == ["added"]


def test_a_function_differs_from_an_agent(tmp_path):
    variants = {"agent": Agent(ScriptedModel(["Final Answer: 1"]), strategy="react"), "ours": lambda question: "1"}
    (change,) = changes(evaluate_sync(variants, [("One?", 1)], out=tmp_path).runs)
    assert change.settings == ["a function, not an agent"]
