"""Right, wrong or unsure, for each kind of expected value."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from forestep.scoring.matching import MATCHERS, check_expected

seeded = settings(derandomize=True, max_examples=150, deadline=None)


def verdict(answer, expected, question="", matcher="auto"):
    match = MATCHERS[matcher](answer, expected, question=question)
    if match.unsure:
        return "unsure"
    return "right" if match.correct else "wrong"


def cases(*rows):
    """Make a test of rows: a question, the expected value, and answers that are right, unsure and wrong."""

    @pytest.mark.parametrize("row", rows, ids=[row[1][:20] for row in rows])
    def test(row):
        question, expected, right, unsure, wrong = row
        wanted = dict.fromkeys(right, "right") | dict.fromkeys(unsure, "unsure") | dict.fromkeys(wrong, "wrong")
        assert {answer: verdict(answer, expected, question) for answer in wanted} == wanted

    return test


test_a_sentence_of_the_questions_words_states_its_value = cases(
    (
        "How many parcels did Mira send?",
        "6",
        [
            "Six.",
            "6 parcels",
            "Mira sent 6.",
            "She sent six parcels in total.",
            "Mira has 6 parcels.",
            "So, there are 6.",
            "6 parcels were sent by Mira.",
            "The number of parcels sent by Mira is 6.",
            "Based on the data, Mira sent a total of **6** parcels.",
            '{"parcels": 6}',
            '{"reasoning": "She sent 4, then 2.", "answer": "6"}',
        ],
        ["Mira posted 6 parcels.", "Mira sent 6 parcels. Anything else?", "Mira posted 5 parcels."],
        ["5", "Mira sent 5 parcels.", "None.", "I could not find out.", ""],
    ),
    (
        "How many rooms at the Quay hotel are vacant? Answer in a sentence.",
        "14",
        ["There are 14 vacant rooms at the Quay hotel.", "14 rooms are vacant."],
        ["There are 14 rooms at the Dock hotel."],
        ["15 rooms at the Quay hotel are vacant."],
    ),
    ("Count the boats in the harbour.", "9", ["There are 9 boats in the harbour."], ["9 harbours?"], ["8 boats"]),
    ("What is this week's rainfall?", "31", ["This week's rainfall is 31.", "The rainfall is 31."], [], ["It is 30."]),
    (
        "What is the state of ticket 52?",
        "closed",
        ["Ticket 52 is closed.", "Ticket #52 has been closed.", "State: CLOSED", '{"state": "closed"}', "It's closed"],
        [],
        ["Ticket 52 is open.", "Ticket 52 is not closed.", "I have no access."],
    ),
    (
        "Which ferry carries the most cars?",
        "Grey Heron",
        ["The Grey Heron carries the most cars.", "The ferry that carries the most cars is 'Grey Heron'."],
        ["The largest ferry is the Grey Heron."],
        ["The largest ferry is the Osprey."],
    ),
    ("Who signed lease 8?", "Tomas", ["Tomas signed lease 8.", "Lease 8 was signed by Tomas.", "Tomas did."], [], []),
    ("In which year was the mill built?", "1871", ["The mill was built in the year 1871."], [], ["In 1817."]),
    ("Who does Mira work for?", "Tomas", ["Mira works for Tomas."], ["Tomas works for Mira."], []),
    ("Which town does Mira live in?", "York", ["Mira lives in York."], ["New York", "north of York"], ["Leeds"]),
    ("Who wrote Emma?", "Jane Austen", ["Emma was written by Jane Austen."], [], []),
    ("How much did Mira pay in total?", "1200", ["The total is $1,200."], ["The fee is $1,200."], ["The total is 9."]),
    ("Which team?", "IT", ["It is IT."], ["It is the one."], ["Sales"]),
    ("Which code?", "0044", ["The code is 0044."], ["44"], ["0045"]),
    ("Which release?", "Quill 3.10", ["It is Quill 3.10."], ["Quill 3.1"], ["Quill 3.11"]),
    ("Which city?", "São Paulo", ['{"city": "S\\u00e3o Paulo"}'], [], []),
)

test_a_failure_or_another_fact_that_holds_the_value_earns_nothing = cases(
    (
        "How many parcels did Mira send?",
        "2",
        [],
        [
            "The search timed out after 2 tries.",
            "Error 2",
            "Tomas sent 2 parcels.",
            "Mira received 2 parcels.",
            "Mira sent 2 letters.",
            "Mira sent parcel 2.",
            "2 parcels were sent to Mira.",
            "Mira will send 2 parcels.",
            "Give me two minutes.",
            "$2",
            "2% of parcels",
            '{"error": 2}',
            '{"errorCode": 2}',
            '{"Tomas": 2}',
            '{"parcels": null, "tries": 2}',
        ],
        [],
    ),
    (
        "How many seats are left?",
        "1",
        ["One seat is left."],
        ["One second, please.", "Which one of the 2?"],
        ["That one."],
    ),
    (
        "How many claims are pending?",
        "0",
        ["There are no pending claims.", "No claims are pending.", "None.", "zero"],
        ["There is no claims database.", "No idea.", "None of the queries worked.", "Are there no claims?"],
        ["2"],
    ),
    ("What is this week's rainfall?", "31", [], ["Last week's rainfall was 31.", "I lack it. May's was 31."], []),
    ("What is the state of ticket 52?", "closed", [], ["Ticket 53 is closed.", "half closed", "to be closed"], []),
    ("How many beds has ward 7?", "7", ["Ward 7 has 7 beds."], ["It is ward 7.", "Ward 7 is gone."], ["Ward 7 has 3."]),
    ("What is the floor of room 7?", "3", ["Room 7 is on floor 3."], ["It is room 3."], []),
    ("What is Mira's id?", "1", ["Mira's id is 1."], ["There is one Mira.", "There is 1 result."], []),
    ("Which van is late?", "7", ["Van 7 is late."], ["7 vans are late."], []),
    ("Who won?", "Mira", ["Mira won."], ["The loser was Mira.", "Mira lost.", "Mira's sister", "Mira and Tomas"], []),
)

test_the_questions_own_words_may_make_another_claim = cases(
    ("Who beat Mira?", "Tomas", ["Tomas beat Mira."], ["Mira beat Tomas.", "She beat Tomas.", "Tomas, Mira"], []),
    ("Who did Mira call?", "Tomas", ["Mira called Tomas."], ["Tomas called Mira.", "Mira was called by Tomas."], []),
    (
        "Who is Mira's coach?",
        "Tomas",
        ["Tomas is Mira's coach.", "Mira's coach is Tomas."],
        ["Mira is Tomas's coach.", "Mira is the coach of Tomas.", "Mira is Tomas."],
        [],
    ),
    ("Who is the coach of Mira?", "Tomas", [], ["The coach of Tomas is Mira.", "Mira is the coach of Tomas."], []),
    ("Who is older than Mira?", "Tomas", ["Tomas is older than Mira."], ["Mira is older than Tomas."], []),
    ("Which animal eats voles?", "owl", ["The owl eats voles."], ["Voles eat the owl."], []),
    ("What is in the crate?", "tin", ["A tin is in the crate."], ["The crate is in the tin."], []),
    ("Who paid?", "Tomas", ["Tomas paid."], ["Tomas was paid."], []),
    ("Who was paid?", "Tomas", ["Tomas was paid."], ["Tomas paid."], []),
    ("Who has not been paid?", "Tomas", ["Tomas hasn't been paid."], ["Tomas has been paid."], ["Not Tomas."]),
    ("Who failed to vote?", "Tomas", ["Tomas failed to vote."], ["Tomas voted."], []),
    ("Who is the deputy mayor?", "Tomas", [], ["Tomas is the mayor."], []),
    ("Which hill is the second highest?", "Skarn", [], ["Skarn is the highest."], []),
    ("How many bills are not overdue?", "4", ["4 bills", "4 bills are not overdue."], ["4 bills are overdue."], []),
    ("What is the average fare of the buses?", "3", ["The average fare is 3."], ["The fare is 3."], []),
    ("What is the age of Mira's father?", "60", ["Mira's father is 60."], ["Mira's age is 60."], []),
    (
        "How many more laps did Mira run than Tomas?",
        "3",
        ["Mira did run 3 more laps than Tomas."],
        ["Tomas did run 3 more laps than Mira.", "Mira did run 3 laps."],
        [],
    ),
    ("How many pints is one jug?", "4", ["One jug is 4 pints."], ["One pint is 4 jugs."], []),
    ("Last month's rent was 700. What is this month's rent?", "750", [], ["Last month's rent was 750."], []),
    ("If Mira has 3 cats, how many cats does Tomas have?", "5", ["Tomas has 5 cats."], ["Mira has 5 cats."], []),
    (
        "Is the tram or the bus faster?",
        "tram",
        ["The tram is faster."],
        ["The bus is faster than the tram.", "The tram or the bus.", "tram bus"],
        ["The bus.", "The bus is faster."],
    ),
    ("Did Mira or Tomas win?", "Tomas", ["Tomas won."], ["Mira or Tomas won."], ["Mira won."]),
    ("Is the bill paid or half paid?", "paid", ["It is paid."], ["It is half paid."], []),
)

test_denials_hedges_ranges_and_working_are_unsure = cases(
    (
        "How many kilns are lit?",
        "4",
        [],
        [
            "not 4",
            "4 kilns are not lit.",
            "Maybe 4.",
            "About 4.",
            "4?",
            "4 or 5",
            "4-5",
            "3 to 4",
            "between 3 and 5",
            "more than 4",
            "at most 4",
            "<4",
            "~4",
            "4+",
            "4 + 1",
            "3 + 1",
            "6 - 2 = 4",
            "4 of 9",
            "There are 9. The oldest is 4.",
        ],
        [],
    ),
    (
        "Where is the kiln?",
        "Lisbon",
        ["In Lisbon."],
        ["Lisbon?", "Lisbon, I think.", "Lisbon or Leeds", "Lisbon/Leeds", "Leeds, Lisbon", "- Lisbon\n- Leeds"],
        ["Not Lisbon.", "It isn't Lisbon."],
    ),
)

test_a_declared_answer_counts_unless_it_is_taken_back = cases(
    (
        "How many kilns are lit?",
        "4",
        [
            "Of 6, 2 are cold, so the answer is 4.",
            "**Final answer:** 4 kilns",
            "6 - 2 = 4\n\n### Final Answer\n4",
            "6 - 2 = 4\n#### 4",
            r"The number that are not cold is $\boxed{4}$.",
            "It is 2 more than before\n#### 4",
            r"That leaves $\boxed{4}$ burning.",
            "The answer is 4.\nI got 6 - 2 = 4.",
            "The answer is 4 because the rest are cold.",
            "The answer is 5. Let me count again. The answer is 4.",
        ],
        [
            "The answer is 4. Actually, 5.",
            "The answer is 4. I meant five.",
            "The answer is 4. It should be 5.",
            "The answer is 4 or the answer is 5.",
            "The answer is 4 attempts.",
            "The answer is not 4.",
            "I doubt the answer is 4.",
            "Mira says the answer is 4.",
            "The old answer is 4.",
            "Maybe, the answer is 4.",
            r"\boxed{4} or \boxed{5}",
            r"\boxed{5}, \boxed{4}",
            r"It is not \boxed{4}.",
            r"It is more than \boxed{4}.",
            r"I don't think it is $\boxed{4}$.",
            r"Is it \boxed{4}?",
            "4. The answer is based on the log.",
        ],
        ["4 are cold. The answer is 2."],
    ),
    (
        "Who won?",
        "Mira Holt",
        ["I tried Tomas. The answer is Mira Holt.", "The answer is Mira Holt. I read the table."],
        ["Mira Holt. The answer is based on the table.", "The answer is Mira Holt. Tomas won."],
        ["Tomas. The answer is based on the table."],
    ),
    ("How many?", "6 * 7 = 42 in all.\n#### 42", ["42", "7 * 6\n#### 42"], ["42 or 6"], ["6", "#### 7"]),
    ("Who?", "Ana has 3, Bo 5.\n#### Bo", ["Bo", "It is Bo."], [], ["Ana"]),
    ("How many?", r"Since 6 * 7 = 42, it is $\boxed{42}$.", ["42"], [], ["7"]),
)

test_another_spelling_or_a_part_is_not_wrong = cases(
    ("Which state?", "labelled", [], ["labeled", "It is labeled.", "labels"], ["sealed", "unlabelled"]),
    ("Which colour?", "grey", [], ["gray", "dark grey"], ["brown"]),
    ("Which city?", "São Paulo", ["são paulo"], ["Sao Paulo", "SP"], ["Rio"]),
    ("Which country?", "United Kingdom", ["the United Kingdom"], ["UK", "U.K."], ["Peru"]),
    ("Which country?", "USA", ["The U.S.A."], ["United States"], ["Peru"]),
    ("Who?", "Eva", [], ["Eve", "Evan"], ["Ida"]),
    ("Who?", "Mira Holt", [], ["Mira", "Holt, Mira", "M. Holt", "Myra Hold"], ["Tomas Vey"]),
    ("Where is the depot?", "Porto, Portugal", ["It is in Porto, Portugal."], ["Porto", "Porto, PT"], ["Oslo, Norway"]),
    ("Which item?", "tea pot", ["tea-pot"], ["teapot", "pots"], ["kettle"]),
    ("Which gate?", "Gate 2", [], ["2", "Gate two"], ["Gate 3"]),
    ("Which part?", "AX-1001", ["ax 1001", "AX1001"], ["1001"], ["AX-1002"]),
    ("Is it?", "invalid", [], ["not valid", "It isn't valid."], ["valid"]),
    ("Is it?", "not valid", [], ["invalid"], []),
    ("首都是哪里?", "北京", ["北京。"], ["不是北京"], ["上海"]),
    ("Which grade?", "A", ["Grade A"], ["A or B", "A+"], ["B"]),
    ("Which?", '{"a": 1, "b": 2}', ['{"b":2,"a":1}'], ['{"a": 1, "b": 2, "c": 3}'], ['{"a": 2, "b": 1}']),
)

test_another_unit_or_notation_is_not_wrong = cases(
    (
        "How long is the walk?",
        "3 hours",
        ["3 hours", "It is 3 hour."],
        ["180 minutes", "180", "3", "3 days"],
        ["4 hours"],
    ),
    ("How many hours is the walk?", "3 hours", ["3"], ["180 minutes"], ["4"]),
    ("How many hours is the walk?", "3", ["3 hours"], ["180 minutes", "3 minutes", "3:00"], ["4 hours"]),
    ("Convert 120 minutes to hours.", "2", ["2"], ["2 minutes", "120 minutes"], ["3"]),
    ("How large is it?", "5 MB", ["5MB"], ["5 Mb", "5,000 kB"], ["6 MB"]),
    ("How long is the walk?", "1 hour", [], ["an hour"], []),
    ("How long is the walk, in hours?", "3", ["3 hours"], ["180 minutes"], ["4 hours"]),
    ("Mira has 5 figs and eats 2 figs. How many are left?", "3", ["3 figs"], ["3 dates"], ["4 figs"]),
    ("How far is it?", "12,500 km", ["12500km", "It is 12,500.0 km."], ["12500", "7,767 miles"], ["500 km"]),
    ("How much?", "12", ["$12"], ["12 k", "12 grand", "12万", "12 kg", "a dozen"], ["$12K", "12M", "12 thousand"]),
    ("How much?", "5000000", ["$5m", "5M", "5 million", "£5 mn", "$0.005B"], ["5 m", "50 lakh"], ["5"]),
    ("How much?", "$50", ["50", "50 dollars", "50 USD"], ["50 cents", "€50", "50 €", "46 euros", "50%"], ["$60"]),
    ("What were sales, in millions?", "1.5", ["1.5 million"], ["$1.5M", "1,500,000"], ["2.5"]),
    ("How many dozen eggs?", "7", ["7 dozen", "7 dozen eggs"], ["84 eggs", "84"], ["8 dozen"]),
    ("How many?", "1200", ["1.2K", "1199.9999999999998"], ["1'200", "1.200", "1.200,00"], ["12000", "1200.01"]),
    ("How much?", "113.14", ["113.138"], ["113.1", "113", "113,14"], ["113.2"]),
    ("How much?", "0.30000000000000004", ["0.3", "30%"], [], ["0.31", "3"]),
    ("How much?", "0.5", ["1/2"], ["half", "50 cents"], ["5"]),
    ("How much?", "1/3", ["2/6"], ["0.33"], ["0.4"]),
    ("What changed?", "-5", ["-$5", "$-5"], ["A loss of 5.", "(5)"], ["5"]),
    ("When?", "01/03/2024", [], ["2024-03-01", "March 1, 2024"], ["02/03/2024"]),
    ("How long?", "1 hour 30 minutes", [], ["90 minutes"], ["2 hour 40 minutes"]),
    ("How much?", "12,50", [], ["12.5"], []),
    ("Which phone?", "555-123-4567", [], ["(555) 123-4567"], ["555-123-9999"]),
    ("Which release?", "v2.1", [], ["2.1"], ["v2.2"]),
    ("Is it?", "Y", [], ["Yes"], ["N"]),
    ("How many?", "four", ["4"], [], ["5"]),
    ("Is it?", "1", [], ["True"], []),
)

test_yes_or_no_must_agree_with_the_rest_of_its_sentence = cases(
    (
        "Is van 12 insured?",
        "yes",
        ["Yes.", "True", "Yes, it is.", "Yes, it is insured.", "Yes. Van 12 is insured.", "The answer is yes."],
        ["Yes, it is uninsured.", "Yes, it is not.", "Yes, van 13 is insured.", "It is insured.", "Yes and no."],
        ["No.", "No, it isn't.", "No, van 12 is not insured."],
    ),
    (
        "Is van 12 insured?",
        "False",
        ["No, it is not."],
        ["No, it is insured.", "No idea.", "No, there is no van 12."],
        ["Yes."],
    ),
    ("Is Mira older than Tomas?", "yes", ["Yes, Mira is older than Tomas."], ["Yes, Tomas is older than Mira."], []),
    ("Is van 12 not insured?", "yes", [], ["Yes, it is insured.", "No, it is not insured."], []),
)

test_dates_and_times = cases(
    (
        "When was order 5 shipped?",
        "2024-09-01 00:00:00",
        ["2024-09-01", "Order 5 was shipped on Sept 1, 2024.", "Sunday, 1st of September 2024", "01-Sep-2024"],
        ["Order 5 was placed on 2024-09-01.", "09/01/2024", "September 1", "September 2024", "before 2024-09-01"],
        ["2024-09-11", "Sept 1, 2023", "2024-01-09"],
    ),
    (
        "When did it open?",
        "2024-03-01T09:30:00",
        ["2024-03-01 09:30:00", "It opened on March 1, 2024 at 9:30 am.", "2024/3/1 9:30"],
        ["2024-03-01", "2024-03-01T09:30:00+02:00"],
        ["2024-03-01 10:30", "2024-03-02 09:30"],
    ),
    ("When?", "09:30:00", ["At 9:30 a.m.", "9.30am"], ["9:30 to 10:30", "9h30", "half past nine"], ["9:30 pm"]),
    ("When?", "12:00:00", ["noon", "12 pm"], [], ["midnight"]),
    ("When?", "March 2024", ["2024-03", "In Mar 2024."], ["2024-03-05"], ["April 2024"]),
    ("Which year?", "2024", [], ["March 3, 2024"], []),
)

FLOATS = "Which floats?\n(A) anvil\n(B) brick\n(C) cork"

test_options_and_symbols = cases(
    (
        FLOATS,
        "(C)",
        ["C", "c)", "cork", "C. cork", "Option C", "The answer is (C) cork.", "The cork floats.", "It is (C) cork."],
        ["B or C", "C. brick", "(A) cork", "cork, brick", "Maybe C.", "C is wrong.", "C sinks.", "I do not know."],
        ["B", "brick", "(A) anvil", "The brick floats."],
    ),
    (FLOATS, "cork", ["C", "It is C."], [], ["A"]),
    ("Which gate?\nA. Gate D\nB. Gate A", "A", ["A. Gate D", "Gate D"], [], ["B. Gate A", "Gate A"]),
    ("What is 2 + 2? (a) 3 (b) 4 (c) 14", "b", ["B", "4", "It is 4.0."], ["3 or 4"], ["14", "(c)"]),
    ("Which letter is second?\nA. B\nB. A", "A", ["A", "A. B"], [], ["B"]),
    ("Which is it?", "(C)", ["C", "It is (C)."], ["The third option, I think"], ["(B)"]),
    ("Close them: ( [", "] )", ["])", "`] )`", "The answer is ] )."], ["It needs ] ) }"], ["] ) } }", ") ]", "]"]),
    ("Close them.", "] ) a", ["])a"], ["] ) a }"], ["}"]),
    ("Which operator?", "**", ["`**`"], [], ["*", "***"]),
    ("Which mark?", "...", [], ["...."], [".", "?"]),
)

test_lists = cases(
    (
        "Who lives in Leeds?",
        "Ben, Dev",
        ["Ben and Dev live in Leeds.", "In all, they are Dev and Ben.", "In Leeds:\n- Ben\n- Dev"],
        ["Ben", "Ben, Dev, Ana", "Ben or Dev", "Ben lives in Leeds, and Dev left.", "Not in Leeds:\n- Ben\n- Dev"],
        ["Ana and Hugo live in Leeds."],
    ),
    (
        "Who lives in Leeds?",
        '["Ben", "Devi"]',
        ["Devi, Ben"],
        ["Ben and Devy", "Ben, Devi, I think", "Ben, Devi, Ben"],
        ["Ben", "Ben, Devi, Ana", "Ben, Ana"],
    ),
    ("Who beat Mira?", "Ben, Dev", ["Ben and Dev beat Mira."], ["Mira beat Ben and Dev."], []),
    ("Sort 3, 1 and 2.", "1, 2, 3", ["[1, 2, 3]"], ["3, 1, 2"], ["1, 2", "1, 2, 4"]),
)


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


@seeded
@given(TEXTS, st.sampled_from(["", FLOATS]))
def test_any_expected_value_matches_itself(expected, question):
    check_expected("auto", expected)
    verdicts = {verdict(f" {expected}\n", expected, question, matcher) for matcher in MATCHERS}
    assert verdicts == {"right"}


@seeded
@given(TEXTS, TEXTS.filter(lambda text: not set(text) & set("\\^$")), st.sampled_from(["", FLOATS]))
def test_any_answer_gets_a_verdict_and_an_unsure_one_no_credit(answer, expected, question):
    match = MATCHERS["auto"](answer, expected, question=question)
    assert not (match.correct and match.unsure)


NAMES = st.lists(st.sampled_from(["Mira", "Tomas", "Ines Vey", "Oskar"]), min_size=2, max_size=2, unique=True)
VERBS = st.sampled_from([("call", "called"), ("pay", "paid"), ("hire", "hired"), ("stop", "stopped")])
COUNTS = st.integers(0, 10**9)


@seeded
@given(NAMES, VERBS)
def test_a_relation_is_right_in_one_direction_only(names, verb):
    actor, other = names
    present, past = verb
    for question, expected in [(f"Who {past} {other}?", actor), (f"Who did {actor} {present}?", other)]:
        assert verdict(f"{actor} {past} {other}.", expected, question) == "right"
        assert verdict(f"{other} was {past} by {actor}.", expected, question) == "right"
        assert verdict(f"{other} {past} {actor}.", expected, question) == "unsure"
        assert verdict(f"{actor} was {past} by {other}.", expected, question) == "unsure"


@seeded
@given(NAMES, VERBS, COUNTS, COUNTS)
def test_a_plain_count_is_decided_by_its_value(names, verb, said, expected):
    question = f"How many drivers did {names[0]} {verb[0]}?"
    answer = f"{names[0]} {verb[1]} {said:,} drivers."
    assert verdict(answer, str(said), question) == "right"
    assert verdict(answer, str(expected), question) == ("right" if said == expected else "wrong")


@seeded
@given(
    st.sampled_from(["not", "never", "maybe", "almost", "if", "?"]) | st.from_regex("z[a-z]{3,8}", fullmatch=True),
    st.data(),
)
def test_any_new_word_anywhere_makes_a_right_sentence_unsure(word, data):
    sentences = [("How many vans did Mira hire?", "17", "Mira hired 17 vans"), ("Who won?", "Oskar", "Oskar has won")]
    question, expected, sentence = data.draw(st.sampled_from(sentences))
    words = sentence.split()
    words.insert(data.draw(st.integers(0, len(words))), word)
    assume(words[:2] != ["not", "Oskar"])  # That one is wrong.
    assert verdict(sentence, expected, question) == "right"
    assert verdict(" ".join(words), expected, question) == "unsure"


@seeded
@given(st.from_regex("[b-z][a-z]{5,11}", fullmatch=True), st.integers(0, 11), st.sampled_from(["", "e", "ll"]))
def test_one_slip_of_spelling_is_never_wrong(word, place, slip):
    assert verdict(word[:place] + slip + word[place + 1 :], word, "Which?") != "wrong"


@seeded
@given(COUNTS, COUNTS, st.permutations(["kg", "g", "hours", "minutes", "miles"]))
def test_a_number_in_another_unit_is_always_unsure(said, expected, units):
    assert verdict(f"{said} {units[0]}", f"{expected} {units[1]}", "How much?") == "unsure"
