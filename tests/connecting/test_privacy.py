import os
import subprocess
import sys

import pytest

from guidegraph import LibrarySettings
from support.system import SAMPLES

# Every Python process notes its connections, the readers' too.
WATCH = """
import os, sys

def note(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        with open(os.environ["CONNECTIONS"], "a") as log:
            print(event, arguments, file=log)

sys.addaudithook(note)
"""


@pytest.mark.slow
def test_an_ingest_and_an_answer_open_no_connection_and_queue_no_telemetry(samples, tmp_path):
    home, log = tmp_path / "home", tmp_path / "connections"
    home.mkdir()
    log.touch()
    (tmp_path / "sitecustomize.py").write_text(WATCH)
    # ONNX Runtime keeps quiet in CI by itself, and would make its device id in the home folder.
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": home,
        "PYTHONPATH": tmp_path,
        "CONNECTIONS": log,
        "GUIDEGRAPH_LIBRARY": tmp_path / "library",
        "GUIDEGRAPH_MODELS_DIR": LibrarySettings().models_dir,
    }
    for command in (["ingest", SAMPLES / "acne.pdf"], ["ask", "What treats mild acne?"]):
        subprocess.run([sys.executable, "-m", "guidegraph", *command], env=environment, check=True)
    assert log.read_text() == ""
    assert [path for path in home.rglob("*") if path.is_file()] == []

    probe = "import socket; socket.getaddrinfo('127.0.0.1', 1)"
    subprocess.run([sys.executable, "-c", probe], env=environment, check=True)
    assert "getaddrinfo" in log.read_text()
