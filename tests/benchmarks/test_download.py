import hashlib

import pytest

from forestep import ForestepError, Task
from forestep.benchmarks.benchmark import Benchmark
from forestep.benchmarks.download import Download
from forestep.tasks.suite import Suite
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
