"""What tests need from outside the repository."""

import os
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
SMALL_MODEL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"


def missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def shared(name):
    """A file or folder in the optional `shared` folder beside the repository."""
    path = REPOSITORY.parent / "shared" / name
    if not path.exists():
        missing(f"../shared/{name} is not there")
    return path
