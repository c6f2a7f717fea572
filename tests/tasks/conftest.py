import json

import pytest
import yaml

from forestep.tasks.files import read_tasks, tasks_from


@pytest.fixture
def read(tmp_path):
    def read(content, name="tasks.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_tasks(tmp_path / name, **options)

    return read


@pytest.fixture(params=["jsonl", "yaml", "memory"])
def read_rows(request, read):
    """Reads the same objects from each kind of source that can hold nested values."""

    def read_rows(*rows):
        if request.param == "memory":
            return tasks_from(rows)
        if request.param == "yaml":
            return read(yaml.safe_dump(list(rows), sort_keys=False), "tasks.yaml")
        return read("\n".join(map(json.dumps, rows)), "tasks.jsonl")

    return read_rows
