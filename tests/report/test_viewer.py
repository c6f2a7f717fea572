import http.client
import json
import os
import signal
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace
from html import escape
from urllib.parse import urlsplit
from xml.etree import ElementTree

import pytest

from forestep import Agent, ScriptedModel, calculator, load_report
from forestep.report.compare.costs import MeanUsage
from forestep.report.render.charts import charts, unbeaten
from forestep.runs.writer import RunWriter
from tests.support.browser import serving
from tests.support.cli import COMMAND, forestep

pytestmark = pytest.mark.heavy


def ask(link, path, method="GET", host=None):
    address = urlsplit(link)
    with closing(http.client.HTTPConnection(address.netloc)) as connection:
        connection.request(method, address.path.removesuffix("/") + path, headers={"Host": host} if host else {})
        response = connection.getresponse()
        return response.status, response.read()


def test_the_server_only_reads_and_only_the_run(run):
    before = (run / "run.sqlite").read_bytes()
    episode = load_report(run).episodes[0].id
    with serving(run) as viewer:
        port = viewer.server_port
        assert viewer.server_address[0] == "127.0.0.1"
        assert ask(viewer.url, f"/episode/0/{episode}", host=f"localhost:{port}")[0] == 200
        for path in ("/run.sqlite", "/../run.sqlite", "/static/main.js", f"/episode/1/{episode}", "/episode/0/' OR 1"):
            assert ask(viewer.url, path.replace(" ", "%20"))[0] == 404
        for host in ("example.org", f"example.org:{port}", "127.0.0.1.example.org", "localhost@example.org"):
            assert ask(viewer.url, "/overview", host=host)[0] == 403
        assert {ask(viewer.url, "/overview", method)[0] for method in ("POST", "PUT", "DELETE")} == {501}
    assert (run / "run.sqlite").read_bytes() == before


def test_nothing_is_served_without_the_token_of_this_very_viewer(run):
    paths = ["/", "/overview", "/diagnosis", f"/episode/0/{load_report(run).episodes[0].id}"]
    with serving(run) as viewer, serving(run) as other:
        assert {ask(viewer.url, path)[0] for path in paths} == {200}
        for token in ["", "%C3%A9", other.token, viewer.token[:-1], f"{viewer.token}0", f"x/{viewer.token}"]:
            link = f"http://127.0.0.1:{viewer.server_port}/{token}"
            (answer,) = {ask(link, path) for path in paths}
            assert answer == (403, b"Open the link that `forestep view` printed. Each start has a new one.")


@pytest.mark.skipif(os.name != "posix", reason="It needs a terminal.")
def test_the_browsers_command_line_holds_a_link_that_works_once(run, tmp_path):
    os.mkfifo(tmp_path / "opened")
    variables = os.environ | {"BROWSER": f"""sh -c 'echo "$0" > {tmp_path}/opened' %s"""}
    screen, terminal = os.openpty()
    with subprocess.Popen([*COMMAND, "view", run, "--diagnosis"], stdout=terminal, env=variables) as process:
        try:
            link = (tmp_path / "opened").read_text().strip()
            assert link.endswith("/#/diagnosis")
            assert [ask(link, "/")[0] for _ in range(2)] == [302, 403]
        finally:
            process.kill()
            os.close(screen)
            os.close(terminal)


def test_the_command_prints_its_address_and_stops_on_interrupt(run):
    with subprocess.Popen([*COMMAND, "view", run], stdout=subprocess.PIPE, text=True) as process:
        try:
            link = process.stdout.readline().strip()
            port = urlsplit(link).port
            assert len(json.loads(ask(link, "/overview")[1])["episodes"]) == 20
            assert "Choose another --port" in forestep("view", run, "--port", port).stderr
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("state", "message"),
    [("none", "There is no run"), ("empty", "before anything was saved"), ("cut", "malformed"), ("newer", "format 99")],
)
def test_a_run_that_cannot_be_read_gets_a_clear_message(run, tmp_path, state, message):
    whole, file = (run / "run.sqlite").read_bytes(), tmp_path / "run.sqlite"
    if state != "none":
        file.write_bytes({"empty": b"", "cut": whole[: len(whole) // 3], "newer": whole}[state])
    if state == "newer":
        with closing(sqlite3.connect(file)) as db:
            db.execute("PRAGMA user_version = 99")
    done = forestep("view", tmp_path)
    assert done.returncode == 2, done.stderr
    assert (message in done.stderr) is True, done.stderr


def test_plots_are_saved_for_the_data_that_a_run_has(run, search, tmp_path):
    with RunWriter(tmp_path / "more") as store:
        store.note(
            "encoder losses", {"$\\oops$ <b>": [{"step": 1, "loss": 2}, {"step": 2, "loss": 1, "held_out_loss": 3}]}
        )
        store.note("probe", [{"nodes": [1, 3], "paths": 4, "perplexity": {"textgraph": 1.5}}])
    out = tmp_path / "plots"
    forestep("report", run, search, tmp_path / "more", "--plots", out, "--html", tmp_path / "report.html")
    names = ["cost", "diversity-1", "effort", "encoder-loss", "endings", "history", "metric-1", "metric-2", "probe"]
    assert sorted(file.name for file in out.iterdir()) == [
        f"{name}.{kind}" for name in names for kind in ("png", "svg")
    ]
    assert (out / "cost.png").read_bytes().startswith(b"\x89PNG")
    assert "$\\oops$ <b>, held out" in ElementTree.parse(out / "encoder-loss.svg").getroot().itertext()
    assert (tmp_path / "report.html").read_text().startswith("<!doctype html>")


def test_a_file_that_cannot_be_written_is_named_and_leaves_nothing(run, tmp_path):
    (tmp_path / "folder").mkdir()
    done = forestep("report", run, "--html", tmp_path / "folder")
    assert done.returncode == 2
    assert ("Cannot write" in done.stderr) is True
    assert [each.name for each in tmp_path.iterdir()] == ["folder"]


def test_only_what_nothing_beats_on_both_is_on_the_frontier(run):
    base = load_report(run).results[1]
    figures = {"cheap": (0.2, 1), "good": (0.9, 5), "beaten": (0.9, 6), "twin": (0.9, 5), "oracle": (1, 1)}
    rows = [
        replace(base, label=name, score=score, oracle=name == "oracle", per_episode=MeanUsage(1, tokens=tokens))
        for name, (score, tokens) in figures.items()
    ]
    assert [row.label for row in unbeaten(rows)] == ["cheap", "good", "twin"]


def test_history_runs_from_none_to_all(run):
    chart = next(each for each in charts(load_report(run)) if each.name == "history")
    assert chart.categories == ["0", "all"]
    assert [point.label for point in chart.series[0].points] == ["C", "B"]


def test_a_result_and_a_report_show_themselves_in_a_notebook_as_text(run, sample):
    markup, _ = sample
    replies = [
        f"Thought: {markup}\nAction: calculator(2+2)\nPredictions:\n1. If 4, then stop.",
        "Matched: 1\nFinal Answer: 4",
    ]
    shown = Agent(ScriptedModel(replies), [calculator], "preact").run_sync("2+2?")._repr_html_()
    assert "<img" not in shown
    assert escape("</script><img") in shown
    assert "✓ If 4, then stop." in shown
    assert "<b>Answer:</b> 4" in shown
    report = load_report(run)
    assert escape(report.verdict) in report._repr_html_()
    assert "reads the expected answer" in report._repr_html_()
