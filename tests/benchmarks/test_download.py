import hashlib
import io
import tarfile
from dataclasses import replace

import pytest

from forestep import ForestepError, Task
from forestep.benchmarks.benchmark import Benchmark
from forestep.benchmarks.download import ArchiveDownload, Download
from forestep.benchmarks.suite import Suite
from tests.support.server import DROP_MIDWAY, Response


@pytest.fixture
def benchmark(server, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path)
    download = Download(server.origin, ["deep/rows.txt"], hashlib.sha256(b"Why?").hexdigest())
    return Benchmark(
        "tiny", ["test"], [download], lambda folder, *_: Suite([Task("1", (folder / download.paths[0]).read_text())])
    )


def test_data_is_fetched_when_missing_or_damaged_and_not_otherwise(benchmark, server, tmp_path):
    server.script = lambda path: Response(b"Why?")
    for damage, requests in [(False, 1), (False, 1), (True, 2)]:
        if damage:
            (tmp_path / "data/tiny/deep/rows.txt").write_text("Wh")
        assert benchmark.suite(None, None, 0, {}).tasks[0].question == "Why?"
        assert len(server.requests) == requests


@pytest.mark.parametrize(
    ("response", "cause"),
    [(Response(b"Who?"), "checksum"), (Response(b"", 404), "404"), (DROP_MIDWAY, "checksum|Cannot")],
)
def test_failed_download_leaves_nothing(benchmark, server, tmp_path, response, cause):
    server.script = [response]
    with pytest.raises(ForestepError, match=cause):
        benchmark.fetch(None)
    assert not any(path.is_file() for path in tmp_path.rglob("*"))


def archive(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


@pytest.fixture
def with_training(benchmark, server):
    checksum = hashlib.sha256(b"good 1good 2").hexdigest()
    games = ArchiveDownload(f"{server.origin}/all", "top", "*/game", lambda game: b"good" in game, checksum)
    return replace(benchmark, splits=["test", "train"], split_downloads={"train": games})


def test_archive_is_fetched_once_and_only_for_its_own_split(with_training, server, tmp_path):
    files = {
        "top/b/game": b"good 2",
        "top/a/game": b"good 1",
        "top/c/game": b"bad",
        "top/a/notes": b"good",
        "top/../game": b"good",
    }
    server.script = [Response(b"Why?"), Response(archive(files))]
    for split, requests in [("test", 1), ("train", 2), ("train", 2)]:
        with_training.suite(None, split, 0, {})
        assert len(server.requests) == requests
    kept = {path.relative_to(tmp_path / "data").as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    assert kept == {"tiny/deep/rows.txt", "tiny/a/game", "tiny/b/game"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [(archive({"top/a/game": b"good 1"}), "checksum"), (b"<html>", "damaged")],
    ids=["a game is missing", "not an archive"],
)
def test_wrong_archive_leaves_no_game(with_training, server, tmp_path, content, cause):
    server.script = [Response(b"Why?"), Response(content)]
    with pytest.raises(ForestepError, match=cause):
        with_training.fetch(None, "train")
    assert not list(tmp_path.rglob("game"))
