import json
import random

import pytest

from forestep.core.personal import StandIns, details_hider, hide_details


@pytest.mark.parametrize(
    ("kind", "detail"),
    [
        ("email", "ana.o'neil+shop@mail.example.co.uk"),
        ("email", "josé_7@correo.test"),
        ("email", "ana%40mail.test"),
        ("card", "4111111111111111"),
        ("card", "4111 1111 1111 1112"),
        ("card", "5500-0000-0000-0004"),
        ("card", "3782 822463 10005"),
        ("card", "4111\u00a01111\u00a01111\u00a01111"),
        ("iban", "DE89 3704 0044 0532 0130 00"),
        ("iban", "GB29NWBK60161331926819"),
        ("iban", "NO9386011117947"),
        ("phone", "+44 (0)20 7946 0958"),
        ("phone", "+14155550123"),
        ("phone", "(415) 555-0123"),
        ("phone", "1-415-555-0123"),
        ("phone", "415.555.0123"),
        ("phone", "555-0100"),
        ("phone", "06 12 34 56 78"),
        ("phone", "07700900123"),
        ("phone", "138 0013 8000"),
        ("ssn", "078-05-1120"),
    ],
)
@pytest.mark.parametrize("text", ["{}", "It is {}.", "WHERE x = '{}' AND 1", '{{"a": "b\\n{}"}}', "これは{}です"])
def test_a_detail_is_replaced_and_the_text_around_it_stays(kind, detail, text):
    assert hide_details(text.format(detail)) == text.format(f"<{kind}>")


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ('{"phone_number": 4155550123} So ring 4155550123.', '{"phone_number": <phone>} So ring <phone>.'),
        ("Call me on 612 345 678", "Call me on <phone>"),
        ("My account number is 31926819", "My account number is <account>"),
        ("CVV: 737, for order 17370", "CVV: <cvv>, for order 17370"),
    ],
)
def test_bare_digits_are_known_by_their_label(text, hidden):
    assert hide_details(text) == hidden


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-15 10:30:00, 01-02-2024 10:30 and 01.02.2024 09:15",
        "1,234,567,890.25 or 3.141592653589793 or 0.000123456789",
        "At 1700000000, or 1700000000000 in milliseconds",
        "Order #W2378156 of 500-1000 units, on flight HAT170",
        "5000+20000000 = 20005000",
        "left-pad@1.3.0 on 192.168.100.200",
        "128 64 32 16\n2 4 8 1024\n530070000",
    ],
)
def test_other_numbers_and_codes_stay(text):
    assert hide_details(text) == text


def test_each_detail_has_one_placeholder_of_its_own():
    assert hide_details("a@x.test, b@x.test, A@X.test, ba@x.test") == "<email>, <email 2>, <email>, <email 3>"


def test_the_authors_own_details_stay():
    assert hide_details("help@x.test a@x.test", own="Refer them to help@x.test.") == "help@x.test <email>"


def test_a_stand_in_has_the_form_of_its_detail_and_tells_nothing_of_it():
    def disguised(seed, email, card):
        text = json.dumps(
            {"email": email, "card": int(card), "again": f"{card[:4]} {card[4:8]} {card[8:12]} {card[12:]}"}
        )
        return json.loads(details_hider([text], StandIns(seed))(text))

    first = disguised("1", "ana@x.test", "4111111111111111")
    assert first["email"].endswith("@example.com")
    assert len(str(first["card"])) == 16
    assert first["again"].replace(" ", "") == str(first["card"])
    assert disguised("1", "bo@y.test", "5500000000000004") == first
    assert disguised("2", "ana@x.test", "4111111111111111") != first


def test_no_detail_survives_among_random_others():
    rng = random.Random(0)
    forms = ["u####@x.test", "4### #### #### ####", "5###############", "+49 ### #######", "(###) ###-####"]
    for _ in range(300):
        details = ["".join(rng.choice("0123456789") if c == "#" else c for c in rng.choice(forms)) for _ in range(3)]
        text = rng.choice([", ", "\n", " | ", " and ", '":"']).join(details)
        assert not set(hide_details(text)) & set("01456789@")  # Placeholders count up to 3.
