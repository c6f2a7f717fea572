import json
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from forestep import UsageError
from forestep.cli import app
from tests.support.cli import forestep
from tests.support.quiz import missing, take_quiz


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    take_quiz(missing(1), folder / "main")
    take_quiz(missing(2, 3), folder / "edited")
    return folder


@pytest.fixture
def report(runs, monkeypatch):
    """Runs `forestep report edited` in this process, which is quicker."""
    monkeypatch.chdir(runs)
    return lambda *flags: CliRunner().invoke(app, ["report", "edited", *flags], catch_exceptions=False)


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("", 0),
        ("--min-score 0.8", 0),
        ("--min-score 80%", 0),
        ("--min-score 81%", 3),
        ("--baseline main", 0),
        ("--baseline main --max-broken 2", 0),
        ("--baseline main --max-broken 1", 3),
        ("--baseline edited", 3),
    ],
)
def test_report_exits_with_3_when_the_gate_fails(report, flags, status):
    assert report(*flags.split()).exit_code == status


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--min-score 80", "with a percent sign"),
        ("--min-score high", "from 0 to 1"),
        ("--max-broken 0", "Add --baseline"),
        ("--markdown - --json", "both need standard output"),
        ("--junit -", "needs a file"),
        ("--junit no/such.xml", "a folder that exists"),
        ("--by colour", "Choose from: topic"),
    ],
)
def test_bad_flags_are_refused(report, flags, message):
    with pytest.raises(UsageError, match=message):
        report(*flags.split())


def test_markdown_can_have_standard_output_to_itself(report):
    done = report("--min-score", "0.9", "--markdown", "-")
    assert done.stdout.startswith("## Gate failed\n")
    assert "FAIL" not in done.stdout
    assert "FAIL" in done.stderr


def test_a_failed_gate_still_prints_json_and_writes_its_files(runs, tmp_path):
    files = ["--markdown", tmp_path / "summary.md", "--junit", tmp_path / "junit.xml"]
    done = forestep(
        "report", "edited", "--baseline", "main", "--max-broken", 0, "--by", "topic", "--json", *files, cwd=runs
    )
    contents = json.loads(done.stdout)
    assert done.returncode == 3
    assert contents["gate"]["passed"] is False
    assert contents["gate"]["checks"][0]["broken"] == ["q2", "q3"]
    assert [score["category"] for score in contents["by"]["scores"]] == ["odd", "even"]
    assert "fixed 1 (q1), broke 2 (q2, q3)" in (tmp_path / "summary.md").read_text()
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("failures") == "3"
