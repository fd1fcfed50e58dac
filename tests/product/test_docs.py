"""The manual's examples run, its links lead somewhere, and its diagrams are the real graph."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from guidegraph.graph.agent import graph, served_resources
from guidegraph.graph.channel import build_channel
from support.providers import OpenAIServer, Say
from support.system import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


@pytest.fixture
def checkout(tmp_path, samples_folder, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    samples_folder.rename(tmp_path / "clinic.library")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GUIDEGRAPH_LIBRARY", "clinic.library")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return tmp_path


def run_shell(script):
    result = subprocess.run(["bash", "-e", "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_using_it(checkout):
    assert "below 30" in run_shell("".join(examples("using.md", "sh")))
    assert list((checkout / "pages").glob("*.png"))


def test_python(checkout, capsys):
    exec("".join(examples("python.md", "python")), {})

    assert "metformin" in capsys.readouterr().out.lower()


def test_judging_it_on_your_own_library(checkout):
    (checkout / "questions.jsonl").write_text(examples("evaluation.md", "json")[0])

    run_shell(examples("evaluation.md", "sh")[0].strip() + " --no-baseline --work work")

    assert "doxycycline" in (checkout / "report/report.html").read_text()


def test_extraction_with_a_model(checkout, monkeypatch):
    names = {}
    with OpenAIServer(Say({"facts": []}), model="NAME") as server:
        server.use(monkeypatch)
        monkeypatch.setenv("GUIDEGRAPH_EXTRACT_CALLS_PER_MINUTE", "100000")
        exec(examples("extraction.md", "python")[0], names)

    assert server.requests and not names["report"].failed


def test_the_diagrams_are_the_compiled_graph():
    drawn = [
        compiled.get_graph().draw_mermaid(with_styles=False).expandtabs(2)
        for compiled in (graph, build_channel(served_resources))
    ]

    assert examples("architecture.md", "mermaid") == drawn


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.is_file(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
