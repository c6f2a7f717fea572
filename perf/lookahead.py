"""Whether learning to predict pays: a tuned `lookahead` beside its controls, on the first 150 test tasks.

python perf/lookahead.py blocksworld|sokoban FOLDER [AGENT ...]

It tunes and tests the named agents, by default all of the benchmark's, and then compares those that FOLDER holds.
What is finished is not run again, so several processes may share a folder, each with agents of its own.
"""

import sys
from pathlib import Path
from statistics import fmean

from forestep import BFS, Act, Agent, evaluate_sync, improve_sync
from forestep.agent.strategy import Strategy
from forestep.report.compare.statistics import interval, paired
from forestep.runs.reader import RunReader

MODEL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
TEST_TASKS = 150
TEST_SPLITS = {"blocksworld": "6-12", "sokoban": "test"}
WIDTHS = {"blocksworld": 5, "sokoban": 16}
"""Those that `lookahead` has on each benchmark by default."""
TUNING = "batch=400:rate=0.0007"
TUNED = {
    "greedy": {"methods": f"weights:tokens=200000:{TUNING}", "teacher": "gold"},
    "whole-plan": {"methods": f"weights:tokens=200000:{TUNING}", "teacher": "gold"},
    "lookahead": {"methods": f"weights:predict:tokens=200000:{TUNING}", "teacher": "gold"},
    "shuffled": {"methods": f"weights:predict:shuffle:tokens=200000:{TUNING}", "teacher": "gold"},
    "own-play": {"methods": f"weights:predict:tokens=70000:{TUNING}", "rounds": 1, "limit": 100},
}
AGENTS = {
    "blocksworld": ["greedy", "whole-plan", "lookahead", "simulator"],
    "sokoban": ["untuned", "greedy", "lookahead", "simulator", "shuffled", "own-play"],
}


def tuned(benchmark, folder, name):
    """Tune an agent. `improve` gets few validation and test tasks, all from `train`, since nothing is chosen here."""
    agent = Agent(MODEL, strategy="cot" if name == "whole-plan" else "act")
    out = folder / name / "tuning"
    sizes = {"max_validation": 4, "max_test": 6}
    improvement = improve_sync(agent, benchmark, out=out, on_progress=print, **sizes, **TUNED[name])
    print(*improvement.changes, sep="\n")
    return Agent.from_file(improvement.candidate_file or improvement.file)


def make_agent(benchmark, folder, name):
    if name == "untuned":
        return Agent(MODEL, strategy="act")
    if name == "simulator":  # As an object, the search does not get the benchmark's limit on depth.
        search = BFS(width=WIDTHS[benchmark], evaluator="logprob")
        return tuned(benchmark, folder, "lookahead").replace(strategy=Strategy(Act(), search))
    return tuned(benchmark, folder, name)


def read_scores(run):
    """Return, by task, whether it was solved, whether by a shortest plan, its surprises and its tokens."""
    rows = {}
    with RunReader(run) as reader:
        shortest = {task.id: int(task.data["steps"]) for task in reader.tasks()}
        for outcome in reader.outcomes():
            graph, last = reader.trace(outcome.id)
            path = graph.trial(last)
            is_solved = outcome.score == 1
            actions = last.answer.splitlines() if last.kind == "answer" else path
            is_shortest = is_solved and len(actions) == shortest[outcome.task]
            surprises = sum(step.as_imagined is False for step in path)
            rows[outcome.task] = (float(is_solved), float(is_shortest), surprises, outcome.usage.tokens)
    return dict(sorted(rows.items()))


def share(scores):
    low, high = interval(scores)
    return f"{sum(scores):.0f} of {len(scores)}, {fmean(scores):.0%} ({100 * low:.0f} to {100 * high:.0f})"


def gain(ours, theirs):
    difference = paired(ours, theirs)
    low, high = difference.interval
    return f"{100 * difference.difference:+.1f} ({100 * low:+.1f} to {100 * high:+.1f})"


def compare(benchmark, folder):
    columns = {}
    for name in AGENTS[benchmark]:
        if (folder / name / "test").exists():
            rows = read_scores(folder / name / "test")
            if len(rows) == TEST_TASKS:
                columns[name] = list(zip(*rows.values(), strict=True))
    for name, (solved, shortest, surprises, tokens) in columns.items():
        print(f"{name}: solved {share(solved)}; by a shortest plan {share(shortest)}")
        print(f"  {fmean(surprises):.2f} surprises and {fmean(tokens):,.0f} tokens a task")
        other = "untuned" if name == "own-play" else name
        leader = "own-play" if name == "own-play" else "lookahead"
        if leader != other and {leader, other} <= columns.keys():
            gains = [gain(columns[leader][column], columns[other][column]) for column in (0, 1)]
            print(f"  {leader} against {other}: solved {gains[0]}; by a shortest plan {gains[1]}")


def main(benchmark, folder, *names):
    folder = Path(folder)
    for name in names or AGENTS[benchmark]:
        agent = make_agent(benchmark, folder, name)
        evaluate_sync(agent, benchmark, split=TEST_SPLITS[benchmark], limit=TEST_TASKS, out=folder / name / "test")
    compare(benchmark, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
