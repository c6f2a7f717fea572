from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forestep.policy.answers.numerals import as_number
from forestep.policy.answers.statements import conclusion
from forestep.policy.answers.voting import ballots, canonical, stated_answer


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        ("25", 25),
        ("-3", -3),
        ("−3", -3),
        ("minus three", -3),
        ("-$5", -5),
        ("$-5", -5),
        ("$1,200.00", 1200),
        ("**42**", 42),
        ("`42`", 42),
        (".5", "1/2"),
        ("1/2", "1/2"),
        ("1½", "3/2"),
        (r"$2\frac{1}{2}$", "5/2"),
        ("1{,}200", 1200),
        ("12 dollars", 12),
        ("1.5e3", 1500),
        ("1.5 × 10³", 1500),
        ("1.2 million", 1_200_000),
        ("$118 000", 118_000),
        ("5k", 5000),
        ("50%", 50),
        ("Three.", 3),
        ("seventeen", 17),
        ("two thousand three hundred and forty-five", 2345),
    ],
)
def test_a_number_is_read_in_any_notation(answer, value):
    assert as_number(answer).value == Fraction(value)


@pytest.mark.parametrize(
    "text",
    ["", "4-5", "fıve", "10²", "2**3", "two thirds", "0044", "2024-03-01", "1.2.3", "1/0", "1e999999999", "9" * 5000],
    ids=lambda text: text[:12],
)
def test_codes_and_working_are_no_numbers(text):
    assert as_number(text) is None


def test_beside_a_bare_number_an_answer_votes_for_its_one_new_number():
    question = "How many items has order 7?"
    same = ["3", "3 items", "Order 7 has three items.", "6 - 3 = 3, so the answer is 3."]
    other = ["3 or 4", "not 3", "more than 3", "3 of 9", "Is it 3?"]
    assert len(set(ballots(same + other, question))) == 1 + len(other)
    assert len(set(ballots(same, question))) == 1
    assert len(set(ballots(["Ana has 3", "Ben has 3"]))) == 2


def test_a_stated_answer_is_the_marked_line():
    assert stated_answer("2 + 1.5 = 3.5. The answer is 3.5.\nQuestion 2: how many?") == "3.5"
    assert stated_answer(r"So $\boxed{x^2}$.") == "x^2"
    assert stated_answer("2 + 2 = 4") is None


def test_the_last_box_is_unwrapped_with_its_braces():
    assert conclusion(r"First \boxed{1}. Then $\boxed{\frac{a}{\{b\}}}$.") == r"\frac{a}{\{b\}}"


@pytest.mark.parametrize(
    "answers",
    [
        ["$1,200.00", "1200", "The answer is 1200.", r"So \boxed{1200}", "**1,200**", "1200 dollars"],
        ["0.5", "1/2", r"\frac{1}{2}", "The answer is 0.50. It is a half."],
        ["Lisbon", " lisbon. ", "Answer: LISBON", '"Lisbon"', r"\boxed{\text{Lisbon}}"],
    ],
)
def test_equal_answers_vote_together(answers):
    assert len({canonical(answer) for answer in answers}) == 1


def test_different_answers_vote_apart():
    answers = [
        "Order 7 is late",
        "Order 7 is lost",
        "7",
        "-7",
        "7%",
        "007",
        "not 7",
        "7 or 8",
        "7 kg",
        "7 g",
        "C",
        "C++",
    ]
    assert len({canonical(answer) for answer in [*answers, "The answer is 7. Or 9."]}) == len(answers) + 1


@given(st.decimals(-(10**12), 10**12, places=3), st.sampled_from(["{}", "{:,}", "{:,} euros", "**{}**."]))
def test_any_decimal_is_read_back_exactly(value, form):
    assert as_number(form.format(value)).value == Fraction(value)


@given(st.text() | st.text("0123456789.,-/e$%{}\\* ²½٣"))
def test_any_text_has_a_key_and_a_number_keeps_its_value(text):
    key = canonical(text)
    if number := as_number(text):
        assert Fraction(key.removesuffix("%")) == number.value
