"""The manual's links lead somewhere, its names exist, and its diagrams are the real graph."""

import re

import pytest
from typer.main import get_command

from guidegraph import AgentSettings, LibrarySettings
from guidegraph.cli.main import app
from guidegraph.graph.agent import graph, served_resources
from guidegraph.graph.channel import build_channel
from guidegraph.web.server_settings import ServerSettings
from support.system import MANUAL, ROOT

PROSE = "\n".join(re.sub(r"(?ms)^```.*?^```", "", page.read_text()) for page in MANUAL)
QUOTED = " ".join(re.findall(r"`([^`]+)`", PROSE))


def parameters(command):
    yield from command.params
    for subcommand in getattr(command, "commands", {}).values():
        yield from parameters(subcommand)


def test_the_diagrams_are_the_compiled_graph():
    drawn = [
        compiled.get_graph().draw_mermaid(with_styles=False).expandtabs(2)
        for compiled in (graph, build_channel(served_resources))
    ]
    page = (ROOT / "docs" / "architecture.md").read_text()

    assert re.findall(r"(?ms)^```mermaid\n(.*?)^```", page) == drawn


def test_every_flag_that_it_names_exists():
    real = {flag for p in parameters(get_command(app)) for flag in (*p.opts, *p.secondary_opts)}

    assert set(re.findall(r"--[a-z][\w-]*", QUOTED)) - real == {"--help"}


def test_it_names_every_setting_and_no_other():
    kinds = (LibrarySettings, AgentSettings, ServerSettings)
    real = {name.upper() for kind in kinds for name in kind.model_fields}
    of_commands = {p.envvar for p in parameters(get_command(app))}

    assert real - set(re.findall(r"\w+", QUOTED.upper().replace("GUIDEGRAPH_", ""))) == set()
    for variable in re.findall(r"GUIDEGRAPH_\w+", QUOTED):
        assert variable.removeprefix("GUIDEGRAPH_") in real or variable in of_commands


def test_every_file_of_the_project_that_it_names_exists():
    paths = re.findall(r"(?<![\w/])(?:kg|graph|tools|evals|tests|examples)/[\w./]*", QUOTED)

    assert paths and [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.is_file(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
