"""`.env` and `--env-file`. Only the command line reads them: a program's environment is its own business."""

import io
import logging
import os
from pathlib import Path

from dotenv import dotenv_values

from forestep.core.errors import UsageError
from forestep.core.secrets import hide_if_secret
from forestep.tables.text import read_file

log = logging.getLogger("forestep")

_DEFAULT = Path(".env")
_MAX_MEGABYTES = 1


def read_env_file(file: Path | None) -> None:
    """Set the variables of the file, or else of `.env`, that are not set already."""
    if file:
        _set_variables(file)
    elif _DEFAULT.is_file():
        try:
            _set_variables(_DEFAULT)
        except UsageError as error:  # It may be encrypted, or another program's, and not needed here.
            log.warning("%s was not read. %s", _DEFAULT, error)


def _set_variables(file: Path) -> None:
    text = read_file(file, _MAX_MEGABYTES)
    for name, value in dotenv_values(stream=io.StringIO(text, newline=None)).items():
        if value is None:
            continue
        hide_if_secret(name, value)
        try:
            os.environ.setdefault(name, value)
        except ValueError:
            raise UsageError(f"{file} has a name or a value that no variable can have.") from None
