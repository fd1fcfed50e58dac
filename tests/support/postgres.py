"""A real PostgreSQL server on loopback, from the system's package."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from support.system import absent


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextmanager
def pooler(url):
    """The same database through PgBouncer, which changes connection at every transaction."""
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    if not program:
        absent("PgBouncer")
    behind, port = psycopg.conninfo.conninfo_to_dict(url), free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        (settings := Path(folder, "pgbouncer.ini")).write_text(
            f"[databases]\n* = host=127.0.0.1 port={behind['port']} user=postgres\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\n"
            "server_round_robin = 1\n"
        )
        settings.chmod(0o644)
        user = "postgres" if os.geteuid() == 0 else None
        with subprocess.Popen([program, settings], user=user) as process:
            try:
                while not _listens(port):
                    assert process.poll() is None, "PgBouncer did not start."
                    time.sleep(0.05)
                yield url.replace(f":{behind['port']}/", f":{port}/")
            finally:
                process.kill()


def _listens(port):
    with socket.socket() as caller:
        return caller.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    def __init__(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        initdb = debian[-1] if debian else shutil.which("initdb")
        if not initdb:
            absent("PostgreSQL")
        self.programs = Path(initdb).parent
        self.port = free_port()
        self._folder = Path(tempfile.mkdtemp(prefix="guidegraph-postgres-"))
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder} -c fsync=off"
        self._run("pg_ctl", "-w", "-l", "log", "-o", options, "start")

    def stop(self):
        self._run("pg_ctl", "-w", "-m", "fast", "stop")

    @contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self):
        """It still takes connections, and replies to none."""
        first = psutil.Process(int((self._folder / "data/postmaster.pid").read_text().split()[0]))
        first.suspend()
        processes = [first, *first.children()]
        try:
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.suspend()
            yield
        finally:
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.resume()

    def destroy(self):
        self.stop()
        shutil.rmtree(self._folder)

    def new_database(self):
        name, server = f"library_{uuid.uuid4().hex}", f"postgresql://postgres@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, capture_output=True)
