"""The real servers, each in a process of its own on loopback."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx

from support.postgres import free_port
from support.system import ROOT

_START_SECONDS = 180


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return result


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


class _Process:
    def __init__(self, command, folder: Path, env):
        folder.mkdir(parents=True, exist_ok=True)
        self._log = folder / "server.log"
        settings = {name: str(value) for name, value in env.items()}
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", *map(str, command)],
                cwd=folder,
                env={**os.environ, **settings},
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.url = ""
        self.http = httpx.Client(timeout=120, trust_env=False)

    def __enter__(self):
        try:
            self.url = self.http.base_url = eventually(self._started, _START_SECONDS)
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def log(self):
        return self._log.read_text()

    def kill(self):
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self.http.close()

    def events(self, question, token=None, **fields):
        reply = self.http.post(
            "/api/ask", json={"question": question, **fields}, headers=bearer(token)
        )
        assert reply.status_code == 200, reply.text
        return [json.loads(line) for line in reply.content.splitlines() if line]

    def ask(self, question, token=None, **fields):
        last = self.events(question, token, **fields)[-1]
        assert last["type"] == "answer", last
        return last["answer"]

    def _started(self):
        assert self._process.poll() is None, self.log
        return self._address()


class Serve(_Process):
    """`guidegraph serve`. Keywords are environment variables."""

    def __init__(self, library, folder, **env):
        super().__init__(["guidegraph", "serve", "--port", 0, "--library", library], folder, env)

    def _address(self):
        found = re.search(r"Serving .* at (http://127\.0\.0\.1:\d+)\n", self.log)
        return found and found[1]


class LangGraphDev(_Process):
    """`langgraph dev` on the project's langgraph.json, with its saved state in `folder`."""

    def __init__(self, library, folder, **env):
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / "langgraph.json", folder)
        self._port = free_port()
        command = ["langgraph_cli", "dev", "--no-browser", "--no-reload", "--port", self._port]
        offline = {"LANGGRAPH_CLI_NO_ANALYTICS": 1, "LANGGRAPH_NO_VERSION_CHECK": 1}
        super().__init__(command, folder, {"GUIDEGRAPH_LIBRARY": library, **offline, **env})

    def sdk(self, token=None):
        from langgraph_sdk import get_sync_client

        return get_sync_client(url=self.url, api_key=None, headers=bearer(token))

    def _address(self):
        url = f"http://127.0.0.1:{self._port}"
        with suppress(httpx.TransportError):
            return self.http.get(f"{url}/ok").is_success and url
