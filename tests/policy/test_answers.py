from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forestep.policy.answers.guessing import guess_number
from forestep.policy.answers.numerals import as_number
from forestep.policy.answers.statements import conclusion
from forestep.policy.answers.voting import canonical, stated_answer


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
        (r"\boxed{1{,}200}", 1200),
        ("1.5e3", 1500),
        ("1.5 × 10³", 1500),
        ("1.2 million", 1_200_000),
        ("$118 000", 118_000),
        ("5k", 5000),
        ("5kg", 5),
        ("12 m^2", 12),
        ("12 m²", 12),
        ("12cm2", 12),
        ("50%", 50),
        ("Three.", 3),
        ("seventeen", 17),
        ("two thousand three hundred and forty-five", 2345),
        ("The area is 113.097 cm2.", "113.097"),
        ("There are 4 products under 10.", 4),
        ("The cheapest one costs 5.", 5),
        ("On 2024-03-01 at 10:30, order A-17 held 6 items.", 6),
        ("The total is 42 (from 3 orders).", 42),
        ("The total is **42**. It covers 3 orders.", 42),
        ("It is 12 because each of 3 boxes holds 4.", 12),
        ("3 out of 8", 3),
        ("3 + 4 = 7", 7),
        ("She has 16 - 3 = 13 eggs. She sells them for 13 * 2 = $26.", 26),
        ("There are 2 of them:\n1. Pen, 3.50\n2. Cup, 4.00", 2),
        ("It is 4, not 5.", 4),
        ("It is not 5 but 4.", 4),
        ("The number of orders not shipped is 4.", 4),
        ("4 orders are not shipped.", 4),
        ("The answer is 5. No, the answer is 6. I checked 3 times.", 6),
        ("**Answer:** 18 eggs in 3 boxes", 18),
        ("First 2, then 9.\n#### 18", 18),
    ],
)
def test_the_number_an_answer_gives_is_read(answer, value):
    assert guess_number(answer).value == Fraction(value)


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "4 or 5",
        "4 kg or 5 kg",
        "It is 4, or maybe 5.",
        "It is 4. Or 5.",
        "It could be 4. It could be 5.",
        "The answer is 4 or the answer is 5.",
        r"\boxed{4} or \boxed{5}",
        r"$\boxed{4}$ or 5",
        r"It is not \boxed{4}.",
        r"\boxed{4}, \boxed{5}",
        "The answer is 4 and 5.",
        "The answer is 4.\nActually it could be 5.",
        "It is 4, I guess, or 5.",
        "fıve",
        "4-5",
        "4 - 5",
        "4 to 5",
        "between 4 and 5",
        "3, 4, 5",
        "not 4",
        "It isn’t 4.",
        "The answer is not 4.",
        "I don't think the answer is 4.",
        "4 is wrong",
        "more than 4",
        "at least 4",
        "4 or more",
        "Is it 4?",
        "3 + 4",
        "10²",
        "2**3",
        r"2\pi",
        r"\sqrt{2}",
        "two thirds",
        "0044",
        "2024-03-01",
        "1.2.3",
        "1/0",
        "1e999999999",
        pytest.param("9" * 5000, id="5000 digits"),
    ],
)
def test_hedges_denials_and_codes_give_no_number(answer):
    assert guess_number(answer) is None


@pytest.mark.parametrize(
    ("question", "answer", "value"),
    [
        ("How many items has order 7?", "Order 7 has 3 items.", 3),
        ("How many items has order 7?", "3 items belong to order 7.", 3),
        ("How many items has order 7?", "Order 7 has 7 items.", 7),
        ("Which is larger, 3 or 5?", "5 is larger than 3.", 5),
        ("One guess is 80. What is the mean?", "They total 240. The mean is 80 because 240 / 3 = 80.", 80),
        ("How many dozen eggs?", "7 dozen", 7),
        ("How many eggs?", "7 dozen", 84),
        ("How many buses do 90 people need?", "They need at least 3 buses.", 3),
        ("What is 20 less 10?", "We start from 20 and add 0. Then 20 - 10 = 10.", 10),
    ],
)
def test_numbers_that_repeat_the_question_are_discounted(question, answer, value):
    assert guess_number(answer, question).value == value


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        ("3 orders totalling $120", 3),
        ("There are no orders.", 0),
        ("None.", 0),
        ("No idea.", None),
        ("None of the queries worked.", None),
        ("Maybe no orders.", None),
        ("2 or 3 orders", None),
        ("2 orders, 3 orders", None),
    ],
)
def test_a_count_is_found_by_what_the_question_counts(answer, value):
    number = guess_number(answer, "How many orders has Ana placed?")
    assert (number and number.value) == value


def test_the_question_does_not_resolve_a_hedge():
    assert guess_number("4 or 5", "How many cost 5?") is None


def test_a_stated_answer_is_the_marked_line():
    assert stated_answer("2 + 1.5 = 3.5. The answer is 3.5.\nQuestion 2: how many?") == "3.5"
    assert stated_answer(r"So $\boxed{x^2}$.") == "x^2"
    assert stated_answer("2 + 2 = 4") is None


def test_the_last_box_is_unwrapped_with_its_braces():
    assert conclusion(r"First \boxed{1}. Then $\boxed{\frac{a}{\{b\}}}$.").text == r"\frac{a}{\{b\}}"


@pytest.mark.parametrize(
    "answers",
    [
        ["$1,200.00", "1200", "The answer is 1200.", r"So \boxed{1200}", "**1,200**", "1200 dollars"],
        ["0.5", "1/2", r"\frac{1}{2}", "The answer is 0.50. I halved 1."],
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


@given(st.decimals(-(10**12), 10**12, places=3), st.sampled_from(["{}", "{:,}", "It is {:,} kg.", "Answer: **{}**"]))
def test_any_decimal_is_read_back_exactly(value, form):
    assert guess_number(form.format(value)).value == Fraction(value)


@given(st.text() | st.text("0123456789.,-/e$%{}\\* ²½٣"))
def test_any_text_has_a_key_and_a_number_keeps_its_value(text):
    key = canonical(text)
    if number := as_number(text):
        assert Fraction(key.removesuffix("%")) == number.value
