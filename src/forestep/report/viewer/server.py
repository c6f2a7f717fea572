"""Serving runs on this machine alone. It answers five kinds of address, and maps none of them to a file.

Every address begins with a random token, since other users of the machine can reach the port. A cookie could not hold
it, since a browser sends its cookies to every port of a host.
"""

import re
import secrets
import sqlite3
import threading
from collections.abc import Sequence
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError, explain
from forestep.report.diagnosis.groups import diagnose, episode_link
from forestep.report.loading import RunData
from forestep.report.viewer import contents
from forestep.report.viewer.following import Snapshot
from forestep.report.viewer.page import page
from forestep.runs.reader import RunReader
from forestep.tasks.from_runs import stored_tasks

_EPISODE = re.compile(r"/episode/(?P<run>\d{1,4})/(?P<episode>[0-9a-f]{24})")
_FILE = re.compile(r"/file/(?P<digest>[0-9a-f]{64})")
_POSITION = re.compile(r"version=(?P<version>\w+)&tasks=(?P<tasks>\d{1,12})&episodes=(?P<episodes>\d{1,12})")
_LOCAL = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)  # Any port, since a tunnel may change it.


class Viewer(ThreadingHTTPServer):
    """Serves stored runs, and refuses those that cannot be read before it listens. Port 0 is any free one."""

    def __init__(self, folders: Sequence[Path], port: int = 0) -> None:
        self.folders = folders
        self._building = threading.Lock()
        self._snapshot = Snapshot(folders)
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise UsageError(f"Cannot listen on port {port} ({explain(error)}). Choose another --port.") from None
        self.token = secrets.token_hex(16)
        self.url = f"http://127.0.0.1:{self.server_port}/{self.token}/"
        self.one_time_tokens: set[str] = set()

    def one_time_url(self) -> str:
        """Return an address that leads to `url` once. It is for a browser's command line, which any user can read."""
        token = secrets.token_hex(16)
        self.one_time_tokens.add(token)
        return self.url.replace(self.token, token)

    def overview(self, query: str = "") -> bytes:
        """Return the JSON of the overview, or of what it has gained since the position that the query gives."""
        position = _POSITION.fullmatch(query)
        with self._building:
            if query == "afresh" or not self._snapshot.catch_up():
                self._snapshot = Snapshot(self.folders, earlier=self._snapshot.report)
            if position is None:
                return contents.as_json(self._snapshot.news())
            news = self._snapshot.news(position["version"], int(position["tasks"]), int(position["episodes"]))
            return contents.as_json(news)

    @property
    def _runs(self) -> list[RunData]:
        return self._snapshot.report.runs

    def diagnosis(self) -> bytes:
        """Return the JSON of the groups of the failures in the latest overview."""
        return contents.as_json(diagnose(self._runs))

    def link_to(self, id_start: str) -> str:
        """Return the address, after `url`, of the one episode whose id begins so."""
        episodes = [(run, outcome) for run in self._runs for outcome in run.outcomes]
        links = [episode_link(run, outcome) for run, outcome in episodes if outcome.id.startswith(id_start)]
        if not links:
            raise UsageError(f"No episode's id begins with {id_start!r}. `forestep diagnose` lists ids.")
        if len(links) > 1:
            raise UsageError(f"{len(links):,} episodes' ids begin with {id_start!r}. Give more of it, and one run.")
        return links[0]

    def episode(self, run: int, episode: str) -> bytes | None:
        if run >= len(self.folders):
            return None
        with RunReader(self.folders[run]) as reader:
            outcome = reader.outcome(episode)
            if outcome is None:
                return None
            return contents.as_json(contents.episode(reader, outcome, stored_tasks(reader)[outcome.task]))

    def file(self, digest: str) -> bytes:
        """Return the JSON of an image's or a PDF's data URL, which is null if no run holds it."""
        url = None
        for folder in self.folders:
            with RunReader(folder) as reader:
                url = url or contents.file_url(reader.read_file, digest)
        return contents.as_json(url)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Print nothing, since browsers often hang up before a reply ends."""


class _Handler(BaseHTTPRequestHandler):
    server: Viewer

    def do_GET(self) -> None:
        # A site that points its own name at 127.0.0.1 could otherwise read the run through its visitor's browser.
        if not _LOCAL.fullmatch(self.headers.get("Host", "")):
            return self._send(HTTPStatus.FORBIDDEN, b"The viewer answers only to 127.0.0.1 and localhost.")
        address, _, query = self.path.partition("?")
        token, slash, rest = address.removeprefix("/").partition("/")
        is_right = secrets.compare_digest(token.encode(), self.server.token.encode())
        if token in self.server.one_time_tokens or (is_right and not slash):  # The page's requests need the slash.
            self.server.one_time_tokens.discard(token)
            return self._send(HTTPStatus.FOUND, b"", location=f"/{self.server.token}/")
        if not is_right:
            return self._send(
                HTTPStatus.FORBIDDEN, b"Open the link that `forestep view` printed. Each start has a new one."
            )
        try:
            return self._send(*self._route(f"/{rest}", query))
        except (UsageError, sqlite3.DatabaseError, ValueError) as error:
            return self._send(HTTPStatus.INTERNAL_SERVER_ERROR, explain(error).encode())

    def _route(self, path: str, query: str) -> tuple[HTTPStatus, bytes, str]:
        if path == "/":
            return HTTPStatus.OK, "".join(page()).encode(), "text/html"
        if path == "/overview":
            return HTTPStatus.OK, self.server.overview(query), "application/json"
        if path == "/diagnosis":
            return HTTPStatus.OK, self.server.diagnosis(), "application/json"
        if address := _FILE.fullmatch(path):
            return HTTPStatus.OK, self.server.file(address["digest"]), "application/json"
        if address := _EPISODE.fullmatch(path):
            episode = self.server.episode(int(address["run"]), address["episode"])
            if episode:
                return HTTPStatus.OK, episode, "application/json"
        return HTTPStatus.NOT_FOUND, b"There is no such page or episode.", "text/plain"

    def _send(self, status: HTTPStatus, body: bytes, content_type: str = "text/plain", location: str = "") -> None:
        self.send_response(status)
        if location:
            self.send_header("Location", location)
        self.send_header("Content-Type", f"{content_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("Referrer-Policy", "no-referrer")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Content-Security-Policy", "frame-ancestors 'none'")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
