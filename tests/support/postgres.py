"""A real PostgreSQL server on loopback, with its data in a temporary folder."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from tests.support.needs import missing
from tests.support.starting import when_ready

USER, PASSWORD = "tester", "p@ss/w0rd-of-the-tests"


@dataclass(frozen=True)
class Postgres:
    port: int

    @property
    def url(self):
        return f"postgresql://{USER}:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}"

    def query(self, statement, database="postgres"):
        """Run a statement with every right."""
        import psycopg

        with psycopg.connect(f"{self.url}/{database}", autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []


@contextmanager
def postgres():
    search = os.pathsep.join([os.environ.get("PATH", ""), *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])
    install, serve = (shutil.which(name, path=search) for name in ("initdb", "postgres"))
    if not (install and serve):
        missing("PostgreSQL is not installed (Debian: postgresql)")
    with tempfile.TemporaryDirectory(prefix="postgres-") as scratch, socket.create_server(("127.0.0.1", 0)) as free:
        folder, port = Path(scratch), free.getsockname()[1]
        free.close()
        (folder / "password").write_text(PASSWORD)
        runner = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            runner["user"] = "nobody"
            for path in (folder, folder / "password"):
                shutil.chown(path, "nobody")
        setup = ["--no-sync", "--no-locale", "--encoding=UTF8", "--auth=scram-sha-256", "--pwfile=password"]
        subprocess.run([install, "-D", "data", "-U", USER, *setup], check=True, capture_output=True, **runner)
        command = [serve, "-D", "data", "-F", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        with (folder / "log").open("w") as log, subprocess.Popen(command, stderr=log, **runner) as process:
            try:
                import psycopg

                yield when_ready(Postgres(port), psycopg.OperationalError, process, folder / "log")
            finally:
                process.send_signal(signal.SIGQUIT)
