import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile

from support.system import ROOT, SAMPLES

FOLDERS = ("guidegraph", "kg", "tools", "graph", "evals")


def sources():
    """Each file of the package, under the name that it installs as."""
    for folder in FOLDERS:
        for parent, children, files in os.walk(ROOT / folder):
            children[:] = [child for child in children if child != "__pycache__"]
            inside = os.path.relpath(parent, ROOT)
            prefix = "" if folder == "guidegraph" else "guidegraph/"
            yield from (f"{prefix}{inside}/{name}" for name in files if name[0] != ".")


def test_every_package_is_listed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {name.rpartition("/")[0] for name in sources() if name.endswith("/__init__.py")}

    assert set(listed) == {name.replace("/", ".") for name in found}


def test_the_wheel_is_complete_and_does_the_main_job_outside_the_checkout(tmp_path):
    copy = tmp_path / "source"
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, copy / folder, symlinks=True)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    subprocess.run([sys.executable, "-m", "build", "-o", tmp_path, copy], check=True, cwd=tmp_path)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == set(sources())

    program = f"""
import guidegraph.kg, json
from guidegraph import Agent, Library
library = Library.open("library")
library.ingest({str(SAMPLES / "chronic_kidney_disease.pdf")!r})
answer = Agent(library).ask("At what eGFR is metformin contraindicated?")
print(json.dumps([guidegraph.kg.__file__, answer.text]))
"""
    env = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    output = subprocess.check_output([sys.executable, "-c", program], env=env, cwd=tmp_path)

    home, text = json.loads(output)
    assert home.startswith(str(tmp_path / "site")) and "below 30" in text
