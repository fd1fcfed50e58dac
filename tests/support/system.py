"""What the tests need from the machine."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "examples" / "guidelines"
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def absent(what):
    """Skips for want of a system package, except in CI, where that would hide a failure."""
    if os.environ.get("CI"):
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"{what} is not installed")


def guidegraph(*arguments, env=None, **options):
    """Runs the real command."""
    command = [sys.executable, "-P", "-m", "guidegraph", *map(str, arguments)]
    environment = {**os.environ, "COLUMNS": "200", **(env or {})}
    return subprocess.run(command, capture_output=True, text=True, env=environment, **options)
