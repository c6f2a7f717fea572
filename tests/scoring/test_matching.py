import importlib.util
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forestep.core.errors import UsageError
from forestep.scoring import math_worker
from forestep.scoring.matching import MATCHERS, check_expected
from forestep.scoring.score import Match

auto = MATCHERS["auto"]
math = MATCHERS["math"]
TOWER = "9^{9^{9^9}}"


@pytest.mark.parametrize(
    ("expected", "right", "not_right"),
    [
        ("5", ["5", "5.0", "five", "It is 5."], ["25", "-5", "5.01", "4 or 5", "5 or 4", "not 5", ""]),
        ("1200", ["$1,200.00"], ["1,200.01", "200"]),
        ("$1,200.00", ["1200", "1200.004"], ["1200.01"]),
        ("9007199254740993", ["9,007,199,254,740,993"], ["9007199254740992"]),
        ("113.1", ["113.097", "113.05"], ["113", "113.15", "113.04"]),
        ("2.68", ["2.675"], ["2.7"]),
        ("-0.5", ["−1/2", "-0.45"], ["0.5"]),
        ("5 €", ["5", "€5.00"], ["50 €"]),
        ("1/3", ["2/6"], ["0.33"]),
        ("50%", ["50", "50 percent", "0.5"], ["0.5%", "5%"]),
        ("0.5", ["50%"], ["50"]),
    ],
)
def test_numbers_are_compared_as_numbers(expected, right, not_right):
    assert [answer for answer in right + not_right if auto(answer, expected).correct] == right


@pytest.mark.parametrize(
    ("expected", "right", "not_right"),
    [
        (
            "Ana, Bo",
            [
                "bo, ana",
                "In all, they are Ana and Bo.",
                "Ana and Bo are late.",
                "Late:\n1. Bo\n2. Ana",
                '["Bo", "Ana"]',
            ],
            ["Ana", "Ana, Bo, Cy", "Ana or Bo", "Ana, or Bo", "Ana, not Bo", "Ana, Bo, Bo", "Not these: Ana, Bo"],
        ),
        ("[1, 2.50, 1200]", ["1, 2.5 and $1,200", "1,2.5,1200"], ["1, 2.54, 1200", "-1, 2.5, 1200"]),
        ("100, 200", ["[100,200]", "100,200"], ["100"]),
        ("Salt and Pepper; Oil", ["Oil and Salt and Pepper"], ["Oil and Salt"]),
        ('["Ana", "Ana Silva"]', ["Ana Silva, Ana"], ["Ana Silva"]),
    ],
)
def test_lists_need_every_item_and_no_other_in_any_order(expected, right, not_right):
    assert [answer for answer in right + not_right if auto(answer, expected, question="Who is late?").correct] == right


@pytest.mark.parametrize(
    ("expected", "right", "not_right"),
    [
        (r"\frac{3}{4}", ["0.75", r"So we get $\boxed{\dfrac{6}{8}}$.", "It is 3/4."], ["4/3", r"not $\frac{3}{4}$"]),
        (r"2\sqrt{3}", [r"\sqrt{12}", r"It is $\sqrt{12}$.", "2*sqrt(3)"], ["2", "3"]),
        ("x^2+2x+1", ["(x+1)^2", "The answer is $(1+x)^2$.", "(x+1)**2", "(x+1)²"], ["x^2+1", "1"]),
        (r"3\pi", [r"The answer is 3\pi.", "3π", "3*pi"], ["3", r"Maybe it is $3\pi$.", r"$2\pi$ or maybe $3\pi$"]),
        ("5", ["x = 5", r"\boxed{5 \text{ cm}}", "It is 5."], ["4 or 5", "It is $4$ or $5$.", "not 5", "4 to 5", ""]),
        ("5", [r"\boxed{4}. Again: \boxed{5}"], [r"\boxed{4} or \boxed{5}", r"\boxed{4 \text{ or } 5}", "5} + {1"]),
        ("5", ["five"], [r"\boxed{5 \text{ or more}}", "It failed after 5 tries."]),
        ("east", ["East"], ["seat"]),
        ("-2, 7", ["x = 7 or x = -2", "They are 7 and -2."], ["7"]),
        ("(1, 2)", [r"It is $\left(1,2\right)$."], ["(2, 1)"]),
        (r"\text{odd}", ["It is odd."], ["It is not odd."]),
    ],
)
def test_mathematics_is_compared_by_value(expected, right, not_right):
    assert [answer for answer in right + not_right if math(answer, expected).correct] == right


def test_auto_sends_latex_to_math_verify_but_not_a_path():
    assert auto(r"\sqrt{8}", r"2\sqrt{2}").correct
    assert auto(r"It is in C:\data\logs.", r"C:\data\logs") == Match(True, r"It is in C:\data\logs.")


def test_threads_each_get_their_own_verdict():
    with ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(lambda n: math(rf"\frac{{{n}}}{{2}}", "3").correct, range(12)))
    assert verdicts == [n == 6 for n in range(12)]


def test_an_endless_computation_is_unsure_and_the_next_answer_is_still_scored(monkeypatch):
    with monkeypatch.context() as patch, ThreadPoolExecutor(1) as pool:
        patch.setattr(math_worker, "MATH_SECONDS", 0.3)
        assert pool.submit(math, TOWER, "7").result() == Match(False, TOWER, unsure=True)
    assert math("14/2", "7").correct


@pytest.mark.skipif(os.name != "posix", reason="probes a process with signal 0")
def test_a_script_without_a_main_guard_runs_once_and_leaves_no_process(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        f"""
import os, sys, threading, time
from forestep.scoring import matching
from forestep.scoring import math_worker
from forestep.report.compare import statistics
assert not {{"scipy", "numpy", "sympy", "math_verify"}} & set(sys.modules)
assert matching.match_math("14/2", "7").correct
print(math_worker._verifier(os.getpid())._process.pid)
math_worker.MATH_SECONDS = 90
threading.Thread(target=matching.match_math, args=({TOWER!r}, "7"), daemon=True).start()
time.sleep(0.2)
"""
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True, timeout=80)
    assert done.stderr == ""
    with pytest.raises(ProcessLookupError):
        os.kill(int(done.stdout), 0)


def test_the_number_scorer_lets_an_answer_leave_out_the_unit():
    number = MATCHERS["number"]
    assert number("12", "12 kg").correct
    assert number("12 kg", "The weight is 12.").unsure
    assert auto("12", "12 kg").unsure


def test_the_list_scorer_calls_a_missing_or_extra_item_wrong():
    assert MATCHERS["list"]("Ana", "Ana, Bo").is_wrong
    assert MATCHERS["list"]("Ana, Bo, Cy", "Ana, Bo").is_wrong


def test_exact_forgives_only_surrounding_space():
    assert MATCHERS["exact"](" a, b\n", "a, b") == Match(True, "a, b")
    assert not MATCHERS["exact"]("A, b", "a, b").correct


def test_what_was_extracted_is_kept():
    assert auto("It is $1,250.00 in all.", "1200") == Match(False, "$1,250.00")
    assert auto("4 or 5", "4") == Match(False, "4, 5", unsure=True)
    assert auto("I looked. The answer is LISBON", "Lisbon") == Match(True, "LISBON")
    assert auto("They are Bo and Cy", '["Ana", "Bo"]') == Match(False, "They are Bo, Cy")


@pytest.mark.parametrize(
    ("kind", "expected", "message"),
    [
        ("number", "Lisbon", "'Lisbon' is not one number"),
        ("number", "4, 5", "not one number"),
        ("list", "[]", "lists nothing"),
        ("math", r"\frac{1}{2", "braces"),
        ("auto", " ", "empty"),
        ("regex", "(ivy", "not a regular expression"),
        ("fuzzy", "4", "Choose from: auto, number"),
    ],
)
def test_an_unusable_expected_value_is_refused(kind, expected, message):
    with pytest.raises(UsageError, match=message):
        check_expected(kind, expected)


def test_missing_math_verify_names_its_extra(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    check_expected("auto", r"\frac{x}{2}")
    match = auto("x/2", r"\frac{x}{2}")
    assert match.unsure
    assert "[math]" in match.extracted
    with pytest.raises(UsageError, match=r"\[math\]"):
        check_expected("math", r"\frac{x}{2}")


@given(st.integers(), st.integers())
def test_whole_numbers_match_only_themselves(a, b):
    assert auto(f"It is {a:,}.", str(a)).correct
    assert auto(f"It is {a:,}.", str(b)).correct == (a == b)


@given(st.text() | st.text("0123456789.,-/$% ornt"), st.integers(0, 9), st.integers(0, 9))
def test_no_answer_is_right_for_two_whole_numbers(answer, a, b):
    if auto(answer, str(a)).correct and auto(answer, str(b)).correct:
        assert a == b or "%" in answer
