import json
import resource
import signal
import subprocess
import sys

import pytest
from PIL import Image

from guidegraph import Answer, Library
from support.system import SAMPLES, guidegraph

QUESTION = "At what eGFR is metformin contraindicated?"


def test_ingest_list_search_correct_and_remove(tmp_path):
    env = {"GUIDEGRAPH_LIBRARY": str(tmp_path / "library")}
    (tmp_path / "[bold]empty.md").touch()

    ingest = guidegraph("ingest", SAMPLES / "acne.pdf", tmp_path / "[bold]empty.md", env=env)
    assert (ingest.returncode, len(ingest.stderr.splitlines())) == (1, 1)
    assert ingest.stderr.startswith("[bold]empty.md: ") and "1 added" in ingest.stdout

    again = guidegraph("ingest", SAMPLES / "acne.pdf", "--json", env=env)
    assert (again.returncode, json.loads(again.stdout)["unchanged"]) == (0, ["acne.pdf"])
    guidegraph("correct", "acne.pdf", "--year", "2020", env=env)
    listed = guidegraph("list", env=env).stdout
    assert all(part in listed for part in ("acne.pdf", "2020", "2 pages", "OCR on page 2"))
    hits = json.loads(guidegraph("search", "benzoyl peroxide", "-k", "3", "--json", env=env).stdout)
    assert [hit["document"] for hit in hits] == ["acne.pdf"] * 3
    assert guidegraph("remove", "acne.pdf", env=env).returncode == 0
    assert json.loads(guidegraph("list", "--json", env=env).stdout) == []


def test_an_answer_is_prose_with_numbered_sources_and_highlighted_pages(samples_folder, tmp_path):
    pages = tmp_path / "pages"
    result = guidegraph(
        "ask", QUESTION, "--library", samples_folder, "--trace", "--save-pages", pages
    )

    assert result.returncode == 0
    assert (
        "[1] Chronic kidney disease in adults (guidegraph samples, 2025), page 1" in result.stdout
    )
    assert "“3.1 Metformin is contraindicated" in result.stdout and "fast/compress" in result.stdout
    with Image.open(min(pages.iterdir())) as page:
        assert (255, 232, 110) in {colour for _, colour in page.getcolors(1 << 20)}


def test_a_conversation_goes_on_in_another_process(samples_folder):
    library = ("--library", samples_folder)
    typed = "What is the starting dose of gliclazide?\nand linagliptin?\n"
    assert "5 mg once daily" in guidegraph("ask", *library, "--thread", "t", input=typed).stdout

    result = guidegraph("ask", "and pioglitazone?", *library, "--thread", "t", "--json")

    assert "15 mg" in Answer.model_validate_json(result.stdout).claims[0].text
    assert json.loads(guidegraph("threads", *library, "--json").stdout)[0]["turns"] == 3
    assert json.loads(guidegraph("threads", *library, "--expire", "0", "--json").stdout) == []


@pytest.mark.parametrize(
    ("arguments", "env", "code", "cause"),
    [
        (["ask", " "], {}, 2, "question is empty"),
        (["ask", QUESTION], {}, 1, "is empty"),
        (["ask", QUESTION, "--library", "mistyped"], {}, 1, "no library at"),
        (["ask", QUESTION, "--model", "gpt"], {}, 1, "openai:NAME"),
        (["ask", QUESTION], {"GUIDEGRAPH_MAX_HOPS": "many"}, 2, "max_hops"),
        (["ingest", "nowhere"], {}, 1, "no such file"),
        (["list", "--library", "mysql://x/y"], {}, 1, "postgresql://"),
    ],
)
def test_bad_input_is_one_line(tmp_path, arguments, env, code, cause):
    Library.open(tmp_path / "empty").close()

    result = guidegraph(*arguments, env={"GUIDEGRAPH_LIBRARY": "empty", **env}, cwd=tmp_path)

    assert (result.returncode, len(result.stderr.splitlines())) == (code, 1)
    assert cause in result.stderr and not (tmp_path / "mistyped").exists()


def test_a_question_loads_no_heavy_library(samples_folder):
    program = f"""
import sys
from guidegraph import Agent, Library
Agent(Library.open({str(samples_folder)!r})).ask({QUESTION!r}, mode="slow")
print([m for m in ("torch", "transformers", "openai", "qdrant_client", "cv2") if m in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_an_export_that_finds_no_room_leaves_the_earlier_file(samples_folder, tmp_path):
    (earlier := tmp_path / "graph.json").write_text("earlier")

    def little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    done = guidegraph("export", earlier, "--library", samples_folder, preexec_fn=little_room)

    assert "graph.json cannot be written" in done.stderr
    assert earlier.read_text() == "earlier"


def test_nothing_in_a_document_turns_the_terminals_text_round(tmp_path):
    (file := tmp_path / "gout\u202e.md").write_text("The dose of colchicine is \u202e0.5 mg daily.")
    printed = "".join(
        guidegraph(*call, "--library", tmp_path / "library").stdout
        for call in (["ingest", file], ["ask", "What is the dose of colchicine?"])
    )

    assert "0.5 mg" in printed and "\u202e" not in printed
