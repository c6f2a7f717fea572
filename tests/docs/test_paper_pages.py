import re

from tests.support.manual import blocks, run_shell
from tests.support.server import call, says


def smaller(recipe, **sizes):
    """The recipe with other numbers after these flags."""
    for flag, size in sizes.items():
        recipe = re.sub(rf"(--{flag.replace('_', '-')}) \d+", rf"\1 {size}", recipe)
    return recipe


def test_preacts_opening_command_shows_predictions(server, monkeypatch, capsys):
    monkeypatch.setenv("FORESTEP_MODEL", "openai:m")
    predictions = [{"outcome": "a number comes back", "plan": "I answer with it"}]
    arguments = {"expression": "pi * 7 ** 2", "thought": "I work it out.", "predictions": predictions}
    server.script = [says(None, call("calculate_expression", arguments)), says("Final Answer: 153.9")]
    run_shell(blocks("preact.md", "sh")[0], monkeypatch)
    printed = capsys.readouterr()
    assert printed.out.strip() == "153.9"
    assert "a number comes back" in printed.err


def test_preacts_recipe_runs_at_a_tiny_size(tiny, monkeypatch, capsys):
    recipe = re.sub(r"local:\S+", tiny, blocks("preact.md", "sh")[1]).replace("tokens=70000", "tokens=300")
    improving, evaluating = recipe.removesuffix("unset FORESTEP_MODEL\n").split("forestep eval")
    run_shell(smaller(improving, limit=40, max_validation=1, max_test=6).rstrip() + " --max-steps 1", monkeypatch)
    evaluating = evaluating.replace("agent.yaml", "candidate.yaml")  # A random model gains nothing, so is not adopted.
    run_shell("forestep eval" + smaller(evaluating, limit=1).rstrip() + " --max-steps 1", monkeypatch)
    assert re.search(r"B  act\+lookahead +0/1", capsys.readouterr().out)


def test_the_encoders_recipe_runs_at_a_tiny_size(tiny, monkeypatch, capsys):
    recipe = re.sub(r"local:\S+", tiny, blocks("encoder.md", "sh")[0])
    run_shell(smaller(recipe, steps=1).replace("limit 600", "limit 60").replace("limit 40", "limit 2"), monkeypatch)
    assert len(re.findall(r"^[AB]  .* \d/2 ", capsys.readouterr().out, re.MULTILINE)) >= 2
