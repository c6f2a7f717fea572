import base64
import pickle

import pytest

from forestep import File, UsageError
from forestep.core.errors import Abort
from forestep.core.files import as_files
from tests.support.pictures import DENT, SCRATCH


@pytest.mark.parametrize(
    ("start", "media_type"),
    [
        (b"\xff\xd8\xff\xe1", "image/jpeg"),
        (b"GIF87a", "image/gif"),
        (b"RIFF\n\0\0\0WEBPVP8 ", "image/webp"),
        (b"\xef\xbb\xbf\r\n%PDF-1.7", "application/pdf"),
    ],
)
def test_the_bytes_decide_the_type_whatever_a_file_is_called(tmp_path, start, media_type):
    (tmp_path / "photo.png").write_bytes(start)
    assert File(tmp_path / "photo.png").media_type == media_type
    assert File(data=start, media_type="image/png").media_type == media_type


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (lambda: File(data=b"<svg onload='alert(1)'/>", media_type="image/png"), "not a PNG"),
        (lambda: File(data=b""), "not a PNG"),
        (lambda: File(data=DENT.data + bytes(20_000_000)), "limit is 20 MB"),
        (lambda: File("no/such.png"), "Cannot read no/such.png"),
        (lambda: File("https://example.invalid/a.png"), "never fetched"),
        (lambda: File(DENT.data), "data="),
        (lambda: File.from_base64("data:image/png;base64,A"), "not valid base64"),
        (lambda: as_files([DENT] * 21), "at most 20 files"),
        (lambda: as_files([File(data=DENT.data + bytes(11_000_000))] * 2), "20 MB in all"),
    ],
)
def test_what_cannot_be_sent_is_refused_with_its_cause(given, cause):
    with pytest.raises(UsageError, match=cause):
        given()


def test_base64_is_read_as_clients_write_it():
    wrapped = base64.encodebytes(DENT.data).decode()
    for text in (DENT.data_url, DENT.base64.rstrip("="), wrapped, DENT.data_url.replace("+", "%2B")):
        assert File.from_base64(text) == DENT


def test_a_name_cannot_leave_its_folder_or_pass_for_a_page():
    file = File(data=DENT.data, name="..\\../up/a;b\n.html")
    assert file.name == "a;b.html"
    assert file.safe_name == "a_b.html.png"


def test_a_file_left_on_disk_travels_whole_and_never_gives_other_bytes(tmp_path):
    path = tmp_path / "a.png"
    path.write_bytes(DENT.data)
    file = File.on_disk(path, "a.png")
    sent = pickle.dumps(file)
    path.write_bytes(SCRATCH.data)
    assert pickle.loads(sent).data == DENT.data
    with pytest.raises(Abort, match="has changed"):
        _ = file.data
