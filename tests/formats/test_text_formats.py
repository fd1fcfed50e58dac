import gzip
import json
import random
import re
import subprocess
import sys
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guidegraph.kg.errors import ReadError
from guidegraph.kg.reading import limits
from guidegraph.kg.reading.formats import BadRow, is_supported
from support.formats import content_of, outline, outline_of, read_all

TEXT_SUFFIXES = ["txt", "md", "html", "csv", "tsv", "jsonl", "xml"]
WESTERN = "Give 25 µg if the patient’s temperature is over 38 °C – see café notes."
CHINESE = "高血压患者每日食盐摄入量应逐步降至5克以下，并在医生的指导下用药。"
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, encoding) for text in (WESTERN, CHINESE) for encoding in UNICODE),
        (WESTERN, "cp1252"),
        ("Refer if age is ≥65 or the dose is ≤5 µg.", "mac_roman"),
        ("Refer if systolic pressure is ≥160 mmHg.", "gb18030"),
        ("Give 5 µg per m² or ½ a tablet.", "cp1252"),
        ("Die tägliche Dosis für Ältere beträgt 5 µg.", "cp1252"),
        (CHINESE, "gb18030"),
        ("Рекомендуется назначать препарат один раз в сутки, утром после еды.", "cp1251"),
        ("高血圧の患者には、一日一回の投与を推奨する。腎機能を定期的に確認すること。", "cp932"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_in_any_encoding(text, encoding, line_end):
    data = f"{text}{line_end}{line_end}{text}{line_end}".encode(encoding)
    content = content_of("a.txt", data)
    if encoding in UNICODE:
        assert content.caveats == []
    else:
        assert_warned_of_encoding(content)
    if encoding != "mac_roman" and "≥160" not in text:  # one sign in a line is ambiguous
        assert outline(content) == [text, text]


def assert_warned_of_encoding(content):
    (caveat,) = content.caveats
    assert re.search(r"assumed to be \w.*Save the file as UTF-8", caveat.text)


@pytest.mark.parametrize(
    "data",
    [b"Give 5 mg.\x00\nStop.\n", b"\x1b[32mGive 5 mg.\x1b[0m\nStop.", b"Give 5 mg.\nStop.\n\x1a"],
)
def test_stray_control_characters_are_dropped(data):
    assert outline_of("a.txt", data) == ["Give 5 mg.", "Stop."]


def test_a_windows_character_pasted_into_utf8():
    data = "Age ≥65, ≤80: ".encode() + "5 µg.".encode("cp1252")
    assert_warned_of_encoding(content_of("a.txt", data))


def test_suffixes_match_in_any_case():
    assert all(map(is_supported, ["A.PDF", "b.Md", "c.JSONL.GZ", "d.TIFF", "e.nxml"]))
    assert not any(map(is_supported, ["a.pages", "b.tar.gz", "pdf"]))
    assert outline_of("NOTES.TXT", "Give 5 mg.") == ["Give 5 mg."]


def test_readers_are_imported_on_use():
    code = "import sys, guidegraph.kg.reading.formats; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"openpyxl", "docx", "markdown_it", "pypdfium2"} & set(loaded)


@pytest.mark.parametrize("suffix", [*TEXT_SUFFIXES, "docx", "xlsx", "jsonl.gz"])
@pytest.mark.parametrize(
    "data", [b"", b" \n\n", b"%PDF-1.7\n1 0 obj", random.Random(1).randbytes(3000), bytes(99)]
)
def test_empty_and_binary_files_are_refused_in_one_line(suffix, data):
    with pytest.raises(ReadError, match=r"^[^\n]+\. [^\n]+$"):
        read_all(f"a.{suffix}", data)


def test_an_unsupported_file_is_told_the_formats():
    with pytest.raises(ReadError, match=r"not supported.*DOCX"):
        read_all("slides.key", b"x")


PIECES = [
    *"\n\n,;\t|\"' -*#<>[]",
    "1.",
    "mg",
    "<td>",
    "<table>",
    "<li>",
    "<sup>",
    "  - ",
    "表",
    "é",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(TEXT_SUFFIXES), st.lists(st.sampled_from(PIECES), max_size=40))
def test_any_text_is_read_into_single_lines_or_refused(suffix, pieces):
    try:
        content = content_of(f"a.{suffix}", "".join(pieces))
    except ReadError:
        return
    assert all(block.text and "\n" not in block.text for block in content.blocks)


def test_plain_text_structure():
    text = """Gout
====

1.1 Acute attacks

Offer an anti-inflammatory medicine at the start of an attack, unless the
person has kidney disease or takes an anticoagulant, in which case give a
\fshort course of prednisolone.

Refer if:
  * the joint may be infected, or the person is unwell and has a fever
    that does not settle
      - the same day
  * attacks recur

DOSES
colchicine 500 micrograms
naproxen 250 mg
"""
    content = content_of("a.txt", text)
    assert outline(content) == [
        "# Gout",
        "### 1.1 Acute attacks",
        "Offer an anti-inflammatory medicine at the start of an attack, unless the person has "
        "kidney disease or takes an anticoagulant, in which case give a short course of "
        "prednisolone.",
        "Refer if:",
        "- the joint may be infected, or the person is unwell and has a fever that does not settle",
        "-- the same day",
        "- attacks recur",
        "## DOSES",
        "colchicine 500 micrograms",
        "naproxen 250 mg",
    ]
    assert not content.page_labels
    assert {block.page for block in content.blocks} == {None}


@pytest.mark.parametrize("width", range(45, 125, 6))
def test_hard_wrapping_changes_nothing(width):
    paragraph = (
        "Do not start the medicine in people whose clearance is below 30 mL/min or who take "
        "Warfarin or Digoxin, and halve the dose to 2.5 mg in those over 80 years of age. Check "
        "potassium after 2 weeks, then every 6 months, and stop if it is above 6 mmol/L."
    )
    assert outline_of("a.txt", textwrap.fill(paragraph, width)) == [paragraph]


@pytest.mark.parametrize(
    "line", ["DO NOT GIVE IN PREGNANCY", "Aspirin is unsafe", "Naproxen 250 mg"]
)
def test_advice_is_never_taken_for_a_heading(line):
    assert outline_of("a.txt", f"{line}\n\nRest.") == [line, "Rest."]
    assert outline_of("a.md", f"**{line}**\n\nRest.") == [line, "Rest."]


def test_columns_in_plain_text_are_a_table():
    text = "Drug        Dose\n----------------\nnaproxen    250 mg\nibuprofen   400 mg\n"
    assert outline_of("a.txt", text) == [
        "Drug: naproxen | Dose: 250 mg",
        "Drug: ibuprofen | Dose: 400 mg",
    ]


def jsonl(*rows):
    return "\n".join(row if isinstance(row, str) else json.dumps(row) for row in rows)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Options:  - rest  - ice", ["Options:", "- rest", "- ice"]),
        ("Signs: - Pain - Swelling", ["Signs:", "- Pain", "- Swelling"]),
        ("Use:  - 5 - 10 mg  - ice    Then rest.", ["Use:", "- 5 - 10 mg", "- ice", "Then rest."]),
        (
            "Signs:\n\nPain\n\nA red joint\n\nLater Care\n\nRest.",
            ["Signs:", "- Pain", "- A red joint", "###### Later Care", "Rest."],
        ),
        ("- rest  - ice", ["- rest", "- ice"]),
        ("Give 5 - 10 mg - with food.", ["Give 5 - 10 mg - with food."]),
    ],
)
def test_flattened_lists_are_restored(text, expected):
    assert outline_of("a.jsonl", jsonl({"id": "a", "text": text})) == expected


def test_a_bad_row_does_not_stop_the_rest():
    data = jsonl(
        {"ID": 7, "Title": "Gout", "Text": "Rest.", "year": 2020},
        "{broken",
        "",
        {"id": "7", "text": "Again."},
        {"id": "b", "text": None},
        {"text": "No id."},
        {"id": "c", "text": "Ice\u2028it \ud83d."},
    )
    first, *bad, last = read_all("a.JSONL.gz", gzip.compress(data.encode()))
    assert (first.row_id, first.title, first.year, outline(first)) == ("7", "Gout", 2020, ["Rest."])
    assert all(isinstance(row, BadRow) for row in bad)
    assert [(row.line, row.row_id) for row in bad] == [(2, None), (4, "7"), (5, "b"), (6, None)]
    assert "line 1" in bad[1].reason
    assert " ".join(outline(last)) == "Ice it ."


def test_gzip_that_is_cut_short_or_too_large(monkeypatch):
    packed = gzip.compress(jsonl({"id": "a", "text": "Rest. " * 500}).encode())
    with pytest.raises(ReadError, match="cut short"):
        read_all("a.jsonl.gz", packed[:-12])
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ReadError, match="unpacks to more"):
        read_all("a.jsonl.gz", packed)
