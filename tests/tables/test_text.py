import pytest

from forestep import UsageError
from forestep.tables.text import read_file


@pytest.fixture
def read(tmp_path):
    def read(data, encoding=None):
        (tmp_path / "file.txt").write_bytes(data)
        return read_file(tmp_path / "file.txt", max_megabytes=1, encoding=encoding)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_first_accent_may_come_late_in_a_large_file(read, encoding):
    text = "What is the sum of two and two?,4\n" * 20_000 + "Café in Zürich?,yes\n"
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize("text", ["", "BMI,age\n21,é", "\x1b[31mred\x1b[0m"])
def test_utf8_that_resembles_another_format_is_read_as_it_is(read, text):
    assert read(text.encode()) == text


@pytest.mark.parametrize(
    "text", ["guest,town\r\nRené,Genève\r\nJürgen,Zürich\r\n", "question\r\nCafé crème für wen?\r\n"]
)
def test_a_short_file_from_windows_keeps_its_accents(read, text):
    assert read(text.encode("cp1252")) == text


def test_every_guess_but_unicode_is_named(read, caplog):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32"):
        read("Où est le café ?".encode(encoding))
    assert not caplog.text
    read("Какая столица у Швеции? Сколько будет дважды два?".encode("cp1251"))
    assert "was read as Windows-1251" in caplog.text


def test_named_encoding_overrides_the_detected_one(read):
    assert read("é".encode(), "cp1252") == "Ã©"


def test_byte_order_mark_is_dropped_under_a_named_encoding(read):
    assert read("é".encode("utf-8-sig"), "utf-8") == "é"


@pytest.mark.parametrize("encoding", ["klingon", "base64", ""])
def test_unknown_encoding_is_refused(read, encoding):
    with pytest.raises(UsageError, match=f"'{encoding}' is not a known text encoding.*--encoding"):
        read(b"text", encoding)


def test_bytes_that_do_not_decode_are_refused_with_their_line(read):
    with pytest.raises(UsageError, match=r"file\.txt, line 2: this is not utf-8 text.*--encoding"):
        read("one\r\ncafé\r\n".encode("cp1252"), "utf-8")
