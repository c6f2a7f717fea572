"""A real MariaDB server on loopback, with its data in a temporary folder."""

import getpass
import os
import shutil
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
class MariaDB:
    port: int

    @property
    def url(self):
        return f"mysql://{USER}:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}"

    def query(self, statement):
        """Run a statement with every right."""
        import pymysql

        login = {"host": "127.0.0.1", "port": self.port, "user": USER, "password": PASSWORD}
        with pymysql.connect(**login, autocommit=True) as connection, connection.cursor() as cursor:
            cursor.execute(statement)
            return list(cursor.fetchall())


@contextmanager
def mariadb():
    search = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
    install, serve = (shutil.which(name, path=search) for name in ("mariadb-install-db", "mariadbd"))
    if not (install and serve):
        missing("MariaDB is not installed (Debian: mariadb-server)")
    with tempfile.TemporaryDirectory(prefix="mariadb-") as scratch:
        folder, port = Path(scratch), _free_port()
        common = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
        common += ["--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0", "--debug-no-sync"]
        subprocess.run([install, *common, "--skip-test-db"], check=True, capture_output=True)
        account = f"'{USER}'@'127.0.0.1'"
        (folder / "init.sql").write_text(
            f"CREATE USER {account} IDENTIFIED BY '{PASSWORD}';\nGRANT ALL ON *.* TO {account} WITH GRANT OPTION;\n"
        )
        options = ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket", "--skip-name-resolve"]
        options += [f"--init-file={folder}/init.sql", f"--log-error={folder}/log"]
        with subprocess.Popen([serve, *common, *options], stderr=subprocess.DEVNULL) as process:
            try:
                import pymysql

                yield when_ready(MariaDB(port), pymysql.OperationalError, process, folder / "log")
            finally:
                process.kill()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
