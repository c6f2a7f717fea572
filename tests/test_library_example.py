import csv
import runpy

from tests.support.needs import REPOSITORY

LIBRARY = REPOSITORY / "examples/library"


def forms_in(name):
    with (LIBRARY / name).open(encoding="utf-8", newline="") as stream:
        return {row["form"] for row in csv.DictReader(stream)}


def test_the_files_are_what_the_generator_writes(tmp_path):
    runpy.run_path(str(LIBRARY / "generate.py"))["generate"](tmp_path)
    written = [file.relative_to(tmp_path) for file in tmp_path.rglob("*.csv")]
    assert len(written) == 6
    for file in written:
        assert (tmp_path / file).read_text(encoding="utf-8") == (LIBRARY / file).read_text(encoding="utf-8")


def test_no_test_question_has_a_form_that_training_has():
    assert forms_in("test.csv")
    assert forms_in("test.csv").isdisjoint(forms_in("train.csv"))
