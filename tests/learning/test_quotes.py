import pytest

from forestep.core.graph import Call
from forestep.core.task import Task
from forestep.learning.instructions.quotes import QuoteFinder

POLICY = "Refunds over 250 dollars need a manager. Give the reason: damaged in transit, or other."


def refund(**args):
    return [Call("refund", args)]


TASKS = [
    Task("1", "How many titles are on shelf B1?", "3"),
    Task("2", "Is Ines a member?", "yes"),
    Task("3", "What do the fines add up to?", "1603.0"),
    Task("4", "Which book is the newest?", "Broken Bridge", alternatives=("Die Brücke",)),
    Task("5", "What is the status of loan 1333?", "returned"),
    Task("6", "Where was she born?", "Lisbon"),
    Task("7", "What is the most that may be refunded?", "250"),
    Task("8", "How many pages has it?", "100"),
    Task("9", "Is it open?", "True"),
    Task("10", "首都はどこですか", "東京都庁"),
    Task(
        "11",
        "My lamp broke.",
        turns=["I am Noor."],
        expected_calls=refund(order=7, reason="damaged in transit", confirm=True),
    ),
    Task("12", "Send it all back.", expected_calls=refund(items=[{"sku": "KX-204"}])),
    Task("13", "How heavy may Ravi's trunk be? His booking is ZQ48217.", "175"),
    Task("14", "Add five bags of 23 kg.", expected_calls=[Call("add_bags", {"bags": 3, "fee": 1250})]),
    Task("15", "When is my money back?", must_say=["by 14 March"]),
    *[Task(f"label {number}", f"Route ticket {number}.", "Technical Support") for number in (41, 42, 43)],
]


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("The fines come to 1,603.", "1603.0"),
        ("When unsure, say 'broken bridge'.", "Broken Bridge"),
        ("Or say DIE BRÜCKE.", "Die Brücke"),
        ("People are born in Lisbon.", "Lisbon"),
        ("答えは東京都庁です", "東京都庁"),
        ("For shelf B1, answer 3.", "3"),
        ("If asked about Ines, say yes.", "yes"),
        ("Loan 1333 is returned.", "returned"),
        ("Is it open? True.", "True"),
        ("Ticket 42 goes to technical support.", "Technical Support"),
        ('Call refund({"order": 7}).', "order 7"),
        ("Noor means number 7.", "7"),
        ("Always take back kx-204.", "KX-204"),
        ("Ravi may take at most 175 kg.", "175"),
        ("A trunk weighs at most 175 kg, so answer 175.", "175"),
        ("Look up booking ZQ48217 first.", "zq48217"),
        ("Be polite, as with Noor.", "Noor"),
        ("Ravi needs a trunk.", "Ravi"),
        ("Promise it by 14 March.", "by 14 March"),
    ],
)
def test_a_text_that_gives_a_solution_away_is_found(text, quoted):
    assert QuoteFinder(TASKS, POLICY).find(text) == quoted


@pytest.mark.parametrize(
    "text",
    [
        "Try at most 3 queries, or 7 if one fails.",
        "1. Read.\n2. Think.\n3. Write a shelf as B1.",
        "Answer yes or no. Say True only if you checked.",
        "Use the value that the query returned.",
        "Multiply by 100 for a percentage.",
        "Ask a manager above 250 dollars.",
        "Give the reason damaged in transit, and set confirm to true.",
        "Crashes go to Technical Support.",
        "Codes look like 16030 or KX-2040.",
        "Allow at most 3 bags.",
        "Allow at most 3 bags, each of up to 23 kg.",
        "No trunk may be over 175 kg.",
        "Keep fees <= $1,250. The limit is 175.",
    ],
)
def test_general_advice_is_not_mistaken_for_a_quote(text):
    assert QuoteFinder(TASKS, POLICY).find(text) is None
