import pytest

from forestep import calculator


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("0.1 + 0.2", "0.3"),
        ("2 * 3^2", "18"),
        ("7%3 + 7 % -3", "-1"),
        ("2 ** 70", "1180591620717411303424"),
        ("-7 // 2 % 3", "2"),
        (" math.sqrt(16) × 2", "8"),
        ("round(pi * 5², 2)", "78.54"),
        ("max(1, 2) - 2.0", "0"),
    ],
)
def test_arithmetic(expression, value):
    assert calculator(expression) == value


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("9 ** 9 ** 9", "digits"),
        ("pow(10, 10 ** 9)", "digits"),
        ("factorial(10 ** 9)", "digits"),
        ("round(1, -10 ** 9)", "digits"),
        ("10 ** 999 * 10 ** 999", "digits"),
        ("1e308 * 10", "finite"),
        ("(-8) ** 0.5", "real"),
        ("1 << 10 ** 9", "not arithmetic"),
        ("'a' * 9", "not arithmetic"),
        ("(1).__class__", "not arithmetic"),
        ("1,200 + 3", "not arithmetic"),
        ("200*15%", "percentage"),
        ("200*15%-5", "percentage"),
        ("100 + 15% + 3", "percentage"),
        ("open(1)", "no function open"),
        ("2 * side", "side is not a number"),
        ("1 + " * 999 + "1", "longer than"),
    ],
)
def test_anything_else_is_refused(expression, cause):
    with pytest.raises(ValueError, match=cause):
        calculator(expression)
