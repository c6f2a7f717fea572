import sqlite3
from contextlib import closing
from pathlib import Path

from forestep import load_report
from forestep.evaluation.stored import StoredRun


def test_format_1_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as db:
        db.executescript(Path(__file__).with_name("format_1.sql").read_text())
    report = load_report(tmp_path)
    (row,), (episode,) = report.results, report.episodes
    assert (row.solved, row.oracle, row.usage.calls, episode.extracted) == (1, True, 4, "2")
    assert [(each.metric, each.mean) for each in report.planning] == [("direction", 3)]
    with StoredRun(tmp_path) as run:
        graph, last = run.trace(episode.id)
        calls = run.model_calls(episode.id)
    assert [step.kind for step in graph] == ["task", "step", "answer", "reflection", "answer"]
    assert (graph[1].calls[0].observation, graph[1].surprise, graph[1].predictions[0].plan) == ("2", True, "answer")
    assert (last.answer, calls[-1][1].text) == ("2", "Final Answer: 2")
    assert "Plan: copy the sum." in calls[-1][0].messages[-1].content
