"""Right, wrong or unsure, for each kind of expected value."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forestep.scoring.matching import MATCHERS, check_expected


def verdict(answer, expected, question="", matcher="auto"):
    match = MATCHERS[matcher](answer, expected, question=question)
    if match.unsure:
        return "unsure"
    return "right" if match.correct else "wrong"


def check(question, expected, right, unsure, wrong):
    wanted = dict.fromkeys(right, "right") | dict.fromkeys(unsure, "unsure") | dict.fromkeys(wrong, "wrong")
    assert {answer: verdict(answer, expected, question) for answer in wanted} == wanted


def cases(*rows):
    names = ("question", "expected", "right", "unsure", "wrong")
    return pytest.mark.parametrize(names, rows, ids=[row[1][:20] for row in rows])


@cases(
    (
        "What did Ana spend in 2024?",
        "1200",
        ["The total is $1,200.", "Ana spent $1,200 in 2024.", "$1.2K", "It is 1200, not 900.", "1199.9999999999998"],
        ["$1,200 on 3 orders", "1200 or 900", "more than 1200", "Maybe 1200.", "Ana: 900, Bo: 1200", "1.200,00 €"],
        ["900", "not 1200", "Ana spent $900 on 3 orders.", "I could not find out.", "$1,200K", "12000", ""],
    ),
    (
        "How many orders?",
        "4",
        [
            "I found 4 orders. Ask if you need more.",
            "Four.",
            "The answer is 4.\nI got 6 - 2 = 4.",
            "There are 6 - 2 = 4 orders.",
        ],
        [
            "There are 4. The cheapest costs 2.50.",
            "There are 9. The cheapest costs 4.",
            "The answer is 4. Actually, 5.",
            "There were 4, but I cannot tell how many there are now.",
            "Ana = 3, Bo = 4",
            "Ana: 1 + 2 = 3\nBo: 2 + 2 = 4",
            "The count is 9, since 6 - 2 = 4 were missed.",
            "There are 9. So the rest is 4.",
            "2 + 2 = 4. Then 4 * 3 = 12.",
            "4 + 1",
        ],
        ["2 + 2 = 4. Then 4 * 3 = 12. The answer is 12.", "5 or 6", "None."],
    ),
    (
        "How many items has order 7?",
        "7",
        ["Order 7 has 7 items.", "7"],
        ["Order 7 was not found.", "I looked at order 7."],
        ["Order 7 has 3 items."],
    ),
    (
        "Tom has 16 eggs, eats 3, and sells the rest at $2. What does he earn?",
        "26",
        [
            "He has 16 - 3 = 13 eggs. He sells them for 13 * 2 = $26.",
            "13 are left. So he earns $26.",
            "16 - 3 = 13\n13 * 2 = 26\nTom earns $26 from the 13 eggs.\n#### 26",
            "After eating 3 of his 16 eggs, he earns $26.",
        ],
        ["13 * 2 = 26. So he earns $16.", "13 * 2 = 26. He keeps 20."],
        ["13 * 2 = 24"],
    ),
    ("How many orders?", "0", ["There are no orders.", "zero"], ["Ana has not ordered anything."], ["2"]),
    ("What is the total?", "12", ["12 m", "12km"], [], ["$12K", "12M", "12 bn", "$12m", "12 thousand"]),
    ("What is the total?", "5000000", ["$5M", "$5m", "5M", "5 million", "£5 mn", "$0.005B"], ["5 m"], ["5", "5 km"]),
    ("What is the total?", "$3bn", ["3 bn", "3,000,000,000", "$3B", "3 billion"], [], ["3", "$3M"]),
    ("What were sales, in millions?", "1.5", ["1.5 million"], ["$1.5M", "1,500,000"], ["2.5"]),
    ("What is it?", "0.30000000000000004", ["0.3", "30%"], [], ["0.31", "3"]),
    ("What is it?", "33.333333333333336", ["100/3"], ["33.33"], ["33.4"]),
    ("What is it?", "0.5", ["1/2"], ["half", "50 cents"], ["5"]),
    ("What changed?", "-5", ["-$5", "$-5"], ["A loss of 5.", "(5)"], ["5"]),
    (
        "How far is it?",
        "12,500 km",
        ["12500km", "It is 12,500.0 km."],
        ["12500", "12,500 miles", "12,500,000 m"],
        ["500 km"],
    ),
    ("How many?", "6 * 7 = 42 in all.\n#### 42", ["42", "It is 42.", "7 * 6\n#### 42"], ["42 or 6"], ["6", "#### 7"]),
    ("Who?", "Ana has 3, Bo 5.\n#### Bo", ["Bo", "It is Bo."], [], ["Ana"]),
    ("How many?", r"Since 6 * 7 = 42, it is $\boxed{42}$.", ["42"], [], ["7"]),
)
def test_numbers(question, expected, right, unsure, wrong):
    check(question, expected, right, unsure, wrong)


@cases(
    (
        "Who spent most?",
        "Bo Chen",
        [
            "Bo Chen spent the most.",
            "**bo chen**",
            "The top customer is Bo Chen.",
            "Bo Chen is the biggest spender.",
            "Bo Chen spent the most, with a total of $1,200.",
            "I tried Ana. The answer is Bo Chen.",
        ],
        [
            "The top customer is Ana Silva, followed by Bo Chen.",
            "Ana Silva spent the most ($1,200). Bo Chen came second.",
            "The runner-up is Bo Chen.",
            "Bo Chen spent the least.",
            "Bo Chen's sister",
            "Bo Chen and Ana",
            "Bo Chen?",
            "Bo Chen did not.",
            "Bo",
            "Chen, Bo",
        ],
        ["Ana Silva spent the most.", "It is not Bo Chen.", "I do not know."],
    ),
    (
        "Which product costs the most?",
        "rug",
        ["The most expensive product is the rug, priced at $120.", "The product that costs the most is 'rug'."],
        ["The lamp, then the rug.", "lamp\nrug", "rugs", "rug pad", "The lamp costs most and the cheapest is the rug."],
        ["The most expensive product is the lamp.", "drug"],
    ),
    (
        "What is the status of order 7?",
        "paid",
        ["Order 7 has been paid.", "Status: PAID", '{"status": "paid"}'],
        [
            "partially paid",
            "pre-paid",
            "50% paid",
            "to be paid",
            "paid in part",
            "It has not been paid.",
            "paid/refunded",
        ],
        ["unpaid", "not paid", "shipped"],
    ),
    ("Who is the top customer?", "Bo Chen", ["Bo Chen spent the most."], ["Bo Chen came last."], ["Ana"]),
    (
        "Which city does Femi live in?",
        "York",
        ["Femi lives in York.", "Femi resides in York."],
        ["It is north of York.", "New York", "York, Leeds"],
        ["Leeds"],
    ),
    ("Which month was best?", "May", ["It was May.", "may"], ["June, though this may change."], ["June"]),
    (
        "Is the mug or the kettle cheaper?",
        "mug",
        ["The mug is cheaper."],
        ["The kettle is cheaper than the mug.", "The kettle is cheaper. The mug is 5.", "mug kettle"],
        ["The kettle."],
    ),
    ("Ana spent 5 and Bo 7. Who spent most?", "Bo", ["Bo spent most."], ["Ana spent most with Bo"], ["Ana"]),
    (
        "Who has never ordered?",
        "Jun",
        ["Jun has not ordered.", "Jun hasn't ordered."],
        ["Jun and Ana"],
        ["It is not Jun."],
    ),
    ("Which country?", "USA", ["The USA."], ["U.S.A."], ["Peru"]),
    ("Which city?", "São Paulo", ["são paulo"], ["Sao Paulo"], ["Rio"]),
    ("首都是哪里?", "北京", ["首都是北京。"], ["不是北京"], ["上海"]),
    ("Which grade?", "A", ["Grade A"], ["A or B"], ["A+", "A-", "B"]),
    ("Is it paid?", "yes", ["Yes, it is paid.", "True"], ["It is paid.", "Yes, but only half.", "yes/no"], ["No."]),
    ("Which?", '{"a": 1, "b": 2}', ['{"b":2,"a":1}'], ['{"a": 1, "b": 2, "c": 3}'], ['{"a": 2, "b": 1}']),
    (
        "Who lives in Leeds?",
        "Ben, Dev",
        ["Ben and Dev live in Leeds.", "The customers who live in Leeds are Dev and Ben.", "In Leeds:\n- Ben\n- Dev"],
        ["Ben or Dev", "Ben lives in Leeds, and Dev moved away.", "Ben and Dev, though I may have missed some."],
        ["Ben", "Ben, Dev, Ana", "Ana and Hugo live in Leeds."],
    ),
    ("Sort 3, 1 and 2.", "1, 2, 3", ["[1, 2, 3]"], ["3, 1, 2"], ["1, 2"]),
)
def test_words(question, expected, right, unsure, wrong):
    check(question, expected, right, unsure, wrong)


@cases(
    (
        "When was order 5 shipped?",
        "2024-09-01 00:00:00",
        ["2024-09-01", "Order 5 was shipped on Sept 1, 2024.", "Sunday, 1st of September 2024", "01-Sep-2024"],
        ["It was ordered on 2024-09-01 and shipped on 2024-09-05.", "09/01/2024", "September 1", "before 2024-09-01"],
        ["2024-09-11", "Sept 1, 2023", "2024-01-09"],
    ),
    (
        "When did it open?",
        "2024-03-01T09:30:00",
        ["2024-03-01 09:30:00", "It opened on March 1, 2024 at 9:30 am.", "2024/3/1 9:30"],
        ["2024-03-01", "2024-03-01T09:30:00+02:00"],
        ["2024-03-01 10:30", "2024-03-02 09:30"],
    ),
    ("When?", "09:30:00", ["09:30", "At 9:30 a.m."], ["9:30 to 10:30"], ["9:30 pm", "09:30:15", "19:30"]),
    ("When?", "5 pm", ["17:00:00", "5:00 PM"], [], ["5 am"]),
    ("When?", "March 2024", ["2024-03", "In Mar 2024."], [], ["April 2024"]),
)
def test_dates_and_times(question, expected, right, unsure, wrong):
    check(question, expected, right, unsure, wrong)


FLOATS = "Which floats?\n(A) anvil\n(B) brick\n(C) cork"


@cases(
    (
        FLOATS,
        "(C)",
        ["C", "c)", "cork", "C. cork", "Option C", "The answer is (C) cork.", "The cork floats.", "C. Cork is light."],
        ["B or C", "C. brick", "cork, brick", "Maybe C.", "C is wrong.", "I do not know."],
        ["B", "brick", "(A) anvil"],
    ),
    (FLOATS, "cork", ["C", "It is C."], [], ["A"]),
    ("Which gate?\nA. Gate D\nB. Gate A", "A", ["A. Gate D", "Gate D"], [], ["B. Gate A", "Gate A", "It is Gate A."]),
    ("What is 2 + 2? (a) 3 (b) 4 (c) 14", "b", ["B", "4", "It is 4.0."], ["3 or 4"], ["14", "(c)"]),
    ("Which letter is second?\nA. B\nB. A", "A", ["A", "A. B"], [], ["B"]),
    ("Which is it?", "(C)", ["C", "It is (C)."], [], ["(B)"]),
    ("Close them: ( [", "] )", ["])", "`] )`", "The answer is ] )."], ["It needs ] ) }"], ["] ) } }", ") ]", "]"]),
    ("Which letter?", "B", ["It is B."], ["A, B", "A and B", "The second option"], ["A"]),
    ("Close them.", "] ) a", ["])a"], ["] ) a }"], ["}"]),
    ("Which operator?", "**", ["`**`"], [], ["*", "***"]),
    ("Which mark?", "...", [], [], [".", "?"]),
    ("Close them.", "), ]", ["),]"], [], ["], )"]),
)
def test_options_and_symbols(question, expected, right, unsure, wrong):
    check(question, expected, right, unsure, wrong)


@cases(
    (
        "Who spent most?",
        "Bo Chen",
        [],
        ["Bo Chen. The answer is based on the orders table.", "The answer is Bo Chen. I hope the answer is useful."],
        ["Bo Chen spent 5 and Ana 7. The answer is Ana Silva.", "Ana. The answer is based on the orders table."],
    ),
    ("Which?", "rug", [], ["The rug. The answer is obvious."], ["I tried the rug first. The answer is lamp."]),
    (FLOATS, "B", [], ["B. I am sure the answer is right.", "B. The answer is not A."], ["B sinks. The answer is C."]),
    ("Who?", "Ana, Bo", [], ["Ana and Bo. The answer is complete."], ["I tried Ana, Bo. The answer is Cy, Dev."]),
    ("How many?", "4", [], ["4. The answer is based on 3 tables."], ["4 are red. The answer is 3."]),
    ("Is it?", "True", [], [], ["Half of it is true. The answer is false."]),
)
def test_a_remark_on_the_answer_does_not_replace_it(question, expected, right, unsure, wrong):
    check(question, expected, right, unsure, wrong)


@pytest.mark.parametrize(
    ("question", "expected", "answer", "under_auto"),
    [
        ("Reverse the list.", "[3, 2, 1]", "[1, 2, 3]", "unsure"),
        ("", "1, 2, 3", "3, 2, 1", "unsure"),
        ("Where is it?", "[3, 4]", "[4, 3]", "unsure"),
        ("Top 3 customers by spend, highest first?", "Ana, Bo, Cy", "Cy, Bo, Ana", "unsure"),
        ("List them from oldest to youngest.", "Ana, Bo", "Bo, Ana", "unsure"),
        ("In what order did they arrive?", "Ana, Bo", "Bo, Ana", "unsure"),
        ("Order the customers by age.", "Ana, Bo", "Bo, Ana", "unsure"),
        ("Which customers live in York?", "Ana, Bo", "Bo, Ana", "right"),
        ("Who placed an order?", "Ana, Bo", "Bo, Ana", "right"),
        ("What is in order 7?", "mug, rug", "rug, mug", "right"),
        ("What was ordered by Ana?", "mug, rug", "rug, mug", "right"),
    ],
)
def test_another_order_is_unsure_where_order_may_matter(question, expected, answer, under_auto):
    assert verdict(answer, expected, question) == under_auto
    assert verdict(answer, expected, question, "list") == "right"


SCALED = [f"12 {scale}" for scale in ("k", "millions", "thousands", "mil", "mln", "bln", "grand", "lakh", "crore")]


@cases(
    ("How much?", "12", ["12 miles", "12 kg", "12 ms", "12个"], [*SCALED, "12万", "12 M", "12million"], ["13 mil"]),
    ("How much?", "$50", ["50", "50 dollars"], ["50 cents", "50¢", "€50", "50 €", "50 euros", "EUR 50"], ["€60"]),
    ("How much?", "12000000", [], ["$12 mil", "12 millions", "1200万", "1.2 crore"], ["$13 mil"]),
    ("How many cents is $0.50?", "50", ["50 cents"], [], []),
    ("How many, in lakhs?", "12", ["12 lakh"], ["12 crore"], []),
    ("How hot?", "300 K", ["It is 300 K."], [], []),
)
def test_a_scale_or_currency_is_not_dropped(question, expected, right, unsure, wrong):
    check(question, expected, right, unsure, wrong)


@cases(
    ("How many?", "four", ["4"], [], ["5"]),
    ("When?", "09:30:00", ["9.30am"], ["9h30", "half past nine"], ["9.30pm"]),
    ("When?", "12:00:00", ["noon", "12 noon"], [], ["midnight", "afternoon"]),
    ("How many?", "1200", [], ["1'200", "1.200"], ["1'300"]),
    ("Is it?", "1", [], ["True"], ["False"]),
    ("Is it?", "0", [], ["False"], ["True"]),
    ("Is it?", "invalid", [], ["not valid", "It isn't valid."], ["valid"]),
    ("Is it?", "not valid", [], ["invalid"], []),
    (FLOATS, "B", [], ["_B_", "it is b", "答案是B", "The second option"], []),
    ("Which mark?", "...", [], ["...."], ["....."]),
    ("Which mark?", "*", [], ["*****"], ["**"]),
    ("Which mark?", "'", [], [], ["'''"]),
)
def test_another_notation_is_not_wrong_but_a_longer_run_of_symbols_is_not_right(
    question, expected, right, unsure, wrong
):
    check(question, expected, right, unsure, wrong)


def test_a_number_in_a_question_is_not_the_result():
    asked = ["Which one do you mean?", "Do you mean 1 order?!", r"Is it \boxed{1} order?"]
    check("How many orders?", "1", ["There is 1 order. Anything else?"], asked, [])
    assert verdict("Let me see. Are there no orders?", "0", "How many orders?") == "unsure"


@pytest.mark.parametrize(
    ("matcher", "expected", "right", "wrong"),
    [
        ("equals", "Ivy", " Ivy\n", "ivy"),
        ("contains", "ivy", "It is privy.", "Ivy"),
        ("icontains", "ivy", "It is IVY.", "moss"),
        ("starts-with", "Ivy", " Ivy grows.", "It is Ivy."),
        ("regex", r"\d{3}$", "Order 118\n", "118 it is"),
    ],
)
def test_literal_matchers_compare_characters(matcher, expected, right, wrong):
    assert verdict(right, expected, matcher=matcher) == "right"
    assert verdict(wrong, expected, matcher=matcher) == "wrong"


PIECES = [
    *"0123456789aAB.,;:-/$%()[]{}*#?\\\"' \n",
    *(" or ", " and ", "not ", "The answer is ", "####", r"\boxed{", r"\sqrt", "Sept ", " kg", "K", "09:30", "yes"),
]
TEXTS = (st.text(min_size=1) | st.lists(st.sampled_from(PIECES), min_size=1).map("".join)).filter(str.strip)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXTS, st.sampled_from(["", FLOATS]))
def test_any_expected_value_matches_itself(expected, question):
    check_expected("auto", expected)
    verdicts = {verdict(f" {expected}\n", expected, question, matcher) for matcher in MATCHERS}
    assert verdicts == {"right"}


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXTS, TEXTS.filter(lambda text: not set(text) & set("\\^$")), st.sampled_from(["", FLOATS]))
def test_any_answer_gets_a_verdict_and_an_unsure_one_no_credit(answer, expected, question):
    match = MATCHERS["auto"](answer, expected, question=question)
    assert not (match.correct and match.unsure)
