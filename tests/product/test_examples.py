"""Every fenced block of the manual runs, or says why not. docs/contributing.md has the marks."""

import io
import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack, closing, redirect_stdout
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pytest
from typer.testing import CliRunner

from guidegraph.cli.main import app
from support.graph_servers import PASSWORD, BoltRelay, FalkorDB
from support.providers import GeminiServer, OpenAIServer, Refuse, Say
from support.servers import LangGraphDev, Serve
from support.system import MANUAL, ROOT

FENCED = re.compile(
    r"(?:^<!-- (?P<mark>[^\n]*) -->\n)?^```(?P<language>\w*)\n(?P<text>.*?)^```$", re.M | re.S
)


class Block(NamedTuple):
    mark: str
    language: str
    text: str


def blocks(markdown):
    found = [Block(**match.groupdict("")) for match in FENCED.finditer(markdown)]
    assert len(re.findall(r"(?m)^\s*(?:```|~~~)", markdown)) == 2 * len(found), "A fence is odd."
    return found


def is_printed(shown, output):
    parts = "".join(shown.split()).split("…")
    return re.fullmatch(".*".join(map(re.escape, parts)), "".join(output.split())) is not None


class Reader:
    """Follows one page, in the current folder, and keeps what it starts until the page ends."""

    def __init__(self, stack, monkeypatch):
        self.stack, self.monkeypatch = stack, monkeypatch
        self.output, self.python_names, self.servers = None, {}, {}
        openai, gemini = (
            stack.enter_context(kind(self.model, model="NAME"))
            for kind in (OpenAIServer, GeminiServer)
        )
        openai.use(monkeypatch)
        gemini.use(monkeypatch)
        self.servers["http://127.0.0.1:11434"] = openai

    @staticmethod
    def model(seen):
        return Say({"facts": []}) if "facts" in seen.fields else Refuse()

    def follow(self, block):
        if block.mark == "output":
            assert is_printed(block.text, self.output), f"It prints:\n{self.output}"
        elif block.mark.startswith("file: "):
            Path(block.mark.removeprefix("file: ")).write_text(block.text)
        elif re.fullmatch(r"not run: \S.*", block.mark) or block.language == "mermaid":
            self.output = None  # test_docs.py compares the diagrams with the graph
        else:
            runners = {"sh": self.shell, "python": self.python, "cypher": self.cypher}
            assert not block.mark and block.language in runners, f"Mark this:\n{block.text}"
            self.output = runners[block.language](block.text)

    def shell(self, script):
        lines = script.replace("\\\n", " ").splitlines()
        return "".join(self.command(self.local(line)) for line in lines)

    def command(self, line):
        library, here = Path(os.environ["GUIDEGRAPH_LIBRARY"]).resolve(), Path.cwd()
        match shlex.split(line, comments=True):
            case ["export", assignment]:
                self.monkeypatch.setenv(*assignment.split("=", 1))
            case ["guidegraph", "serve", *options]:
                self.start("http://127.0.0.1:8000", options, lambda: Serve(library, here))
            case ["langgraph", "dev", *options]:
                self.start(
                    "http://127.0.0.1:2024", options, lambda: LangGraphDev(library, here / "studio")
                )
            case ["guidegraph", *arguments] if not set(line.partition(" #")[0]) & set("$|<>;&"):
                # In this process, whose models are loaded already.
                result = CliRunner().invoke(app, arguments, catch_exceptions=False)
                assert result.exit_code == 0, f"{line}\n{result.output}"
                return result.stdout
            case _:
                done = subprocess.run(["bash", "-ec", line], capture_output=True, text=True)
                assert done.returncode == 0, f"{line}\n{done.stderr}"
                return done.stdout
        return ""

    def python(self, program):
        with redirect_stdout(io.StringIO()) as printed:
            exec(self.local(program), self.python_names)
        return printed.getvalue()

    def cypher(self, query):
        rows = self.neo4j.query(query)
        assert rows, query
        return str(rows)

    def start(self, address, options, server):
        assert not options, "The test's servers take no options."
        self.servers[address] = self.stack.enter_context(server())

    @cached_property
    def neo4j(self):
        self.monkeypatch.setenv("NEO4J_PASSWORD", PASSWORD)
        database = self.stack.enter_context(closing(FalkorDB()))
        return self.stack.enter_context(BoltRelay(database.new_graph()))

    def local(self, text):
        """Less its comments, and with each address made one of this test's own servers."""

        def own(match):
            return (self.neo4j if match[0].startswith("bolt:") else self.servers[match[0]]).url

        return re.sub(r"\w[\w+]*://[^\s/'\"]+", own, re.sub(r" +# .*", "", text))


@pytest.fixture
def checkout(tmp_path, samples_folder, monkeypatch):
    """As `make demo` and the first example of using.md leave one."""
    for name in ("examples", "Makefile", "pyproject.toml", "constraints.txt"):
        (tmp_path / name).symlink_to(ROOT / name)
    programs = tmp_path / ".venv" / "bin"
    programs.mkdir(parents=True)
    for installed in (programs / "pip", programs.parent / ".installed"):
        installed.touch()
    (programs / "guidegraph").write_text(f'#!/bin/sh\nexec "{sys.executable}" -Pm guidegraph "$@"')
    (programs / "guidegraph").chmod(0o755)
    checksum = subprocess.check_output("cksum", input="examples/guidelines", text=True).split()[0]
    (tmp_path / f"demo-{checksum}.library").symlink_to("clinic.library")
    samples_folder.rename(tmp_path / "clinic.library")

    monkeypatch.chdir(tmp_path)
    for name in ("MAKEFLAGS", "MAKELEVEL", "VENV", "DOCS", "Q"):  # from a `make test` around this
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("GUIDEGRAPH_LIBRARY", "clinic.library")
    monkeypatch.setenv("GUIDEGRAPH_EVAL_WORK", "work")
    monkeypatch.setenv("GUIDEGRAPH_EXTRACT_CALLS_PER_MINUTE", "100000")


@pytest.fixture
def follow(checkout, monkeypatch):
    def follow(markdown):
        with ExitStack() as stack:
            reader = Reader(stack, monkeypatch)
            for block in blocks(markdown):
                reader.follow(block)

    return follow


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_a_page_can_be_followed(follow, page):
    follow(page.read_text())


@pytest.mark.parametrize(
    ("markdown", "failure"),
    [
        ("```bash\ntrue\n```", "Mark this"),
        ("<!-- not run: -->\n```sh\ntrue\n```", "Mark this"),
        ("- In a list:\n  ```sh\n  true\n  ```", "fence"),
        ("```sh\nguidegraph list --no-such-flag\n```", "No such option"),
        ("```sh\necho 15 mg\n```\n<!-- output -->\n```text\n50 mg …\n```", "It prints"),
    ],
)
def test_a_wrong_or_forgotten_example_is_noticed(follow, markdown, failure):
    with pytest.raises(AssertionError, match=failure):
        follow(markdown)
