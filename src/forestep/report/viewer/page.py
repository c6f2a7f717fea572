"""The page, whole: its style and script are inside it, and its policy lets it load nothing from anywhere else."""

import base64
import gzip
import hashlib
import os
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

from forestep.core.errors import UsageError
from forestep.core.files import File
from forestep.report.diagnosis.groups import diagnose
from forestep.report.report import Report
from forestep.report.viewer import contents
from forestep.runs.private import open_private
from forestep.runs.reader import RunReader
from forestep.tasks.from_runs import stored_tasks

_SCRIPTS = (
    *("dom", "source", "links", "patch", "place", "live", "theme"),
    *("labels", "charts", "overview", "filters", "tasks", "diagnosis"),
    *("files", "calls", "conversation", "choices", "plans", "trace", "compare", "layout", "graph", "replay"),
    "main",
)
_EPISODES_PER_BLOCK = 50


def page(blocks: Iterator[str] | None = None) -> Iterator[str]:
    """Yield the page. With `blocks` of contents it stands alone, and without, it asks the server that sent it."""
    style = _static("style.css")
    script = "\n".join(_static(f"{name}.js") for name in _SCRIPTS)
    may_connect_to = "none" if blocks else "self"
    policy = (
        f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}'; img-src data:; "
        f"connect-src '{may_connect_to}'; base-uri 'none'; form-action 'none'"
    )
    yield _static("page.html").format(policy=policy, style=style)
    if blocks:
        yield from blocks
    yield f'<script type="module">{script}</script>\n'


def save_html(report: Report, file: str | os.PathLike[str]) -> None:
    partial = Path(f"{file}.partial")
    try:
        with open(partial, "w", encoding="utf-8", opener=open_private) as output:
            output.writelines(page(_blocks(report)))
        partial.replace(file)
    except OSError as error:
        raise UsageError(f"Cannot write {file}: {error.strerror}.") from None
    finally:
        partial.unlink(missing_ok=True)


def _blocks(report: Report) -> Iterator[str]:
    """Pack a report's contents. Episodes are unpacked only when opened, so a large file opens as fast as any."""
    yield _block("overview", contents.overview(report, contents.Listing(report)))
    yield _block("diagnosis", diagnose(report.runs))
    packed: set[File] = set()
    for number, run in enumerate(report.runs):
        files: set[File] = set()
        with RunReader(run.name) as reader:
            tasks = stored_tasks(reader)
            for start in range(0, len(run.outcomes), _EPISODES_PER_BLOCK):
                episodes = {}
                for outcome in run.outcomes[start : start + _EPISODES_PER_BLOCK]:
                    episodes[f"{number}/{outcome.id}"] = contents.episode(reader, outcome, tasks[outcome.task])
                yield _block(" ".join(episodes), episodes, files)
        for digest in sorted(file.digest for file in files - packed):
            yield _block(f"file/{digest}", contents.file_url(reader.read_file, digest))
        packed |= files


def _block(holds: str, value: object, files: set[File] | None = None) -> str:
    """Pack a value into an element. It is in base64, so that no text in a run can close that element."""
    compressed = gzip.compress(contents.as_json(value, files), compresslevel=6, mtime=0)
    packed = base64.b64encode(compressed).decode()
    return f'<script type="application/gzip" data-holds="{holds}">{packed}</script>\n'


def _static(name: str) -> str:
    return resources.files(__package__).joinpath("static", name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    digest = hashlib.sha256(text.encode()).digest()
    return f"sha256-{base64.b64encode(digest).decode()}"
