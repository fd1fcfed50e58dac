"""Edits are reported, and moves, numbers and citations are not."""

import random

import pytest

from guidegraph import Library
from tests.advice.conftest import shelve

# Each statement, with an edit of it and what that changes.
EDITS = [
    ("Offer amlodipine 5 mg once daily to adults.", "5 mg", "10 mg", "dose"),
    ("Give ramipril twice daily after a heart attack.", "twice", "once", "dose"),
    ("Stop metformin when the eGFR is below 30.", "30", "45", "threshold"),
    ("Refer people whose potassium is above 6 mmol/L.", "above", "below", "threshold"),
    ("Offer aspirin to people with stable angina.", "Offer", "Do not offer", "direction"),
    ("Statins are recommended for people on dialysis.", "are rec", "are not rec", "direction"),
    (
        "Consider an exercise programme for people with claudication.",
        "Consider",
        "Offer",
        "strength",
    ),
    ("Clinicians should check the feet at each visit.", "should", "may", "strength"),
    ("Offer doxycycline to people with severe rosacea.", "doxycycline", "azithromycin", "drug"),
    ("The loading dose of digoxin is 0.5 mg by mouth.", "0.5 mg", "5 mg", "dose"),
    ("Levothyroxine starts at 25 micrograms in frail people.", "micrograms", "mg", "dose"),
]


def edition(statements, chance):
    chance.shuffle(statements)
    section = chance.randint(1, 9)
    lines = (
        f"{section}.1.{number} {text} [{chance.randint(1, 99)}]"
        for number, text in enumerate(statements, 1)
    )
    return "# Heart care\n\n## Advice\n\n" + "\n\n".join(lines)


@pytest.fixture
def library(tmp_path):
    with Library.open(tmp_path / "library") as opened:
        yield opened


@pytest.mark.parametrize("seed", range(4))
def test_seeded_edits_are_all_reported_and_nothing_else_is(library, tmp_path, seed):
    chance = random.Random(seed)
    edited = EDITS[seed::2] if seed < 2 else chance.sample(EDITS, 4)
    old = [text for text, *_ in EDITS]
    new = [each[0].replace(*each[1:3]) if each in edited else each[0] for each in EDITS]
    shelve(library, tmp_path, "old.md", edition(old, chance))
    shelve(library, tmp_path, "new.md", edition(new, chance))

    changes = library.changes("old.md", "new.md")
    assert [change.kind for change in changes] == ["changed"] * len(edited)
    for text, _, _, aspect in edited:
        [change] = [change for change in changes if text in change.before.text]
        assert change.aspects[0] == aspect
        assert aspect in {mark.aspect for mark in [*change.before.marks, *change.after.marks]}


def test_doses_that_change_places_between_headings_have_changed(library, tmp_path):
    text = "# Drug\n\n## Adults\n\nGive {} mg daily.\n\n## Children\n\nGive {} mg daily.\n"
    shelve(library, tmp_path, "old.md", text.format(20, 5))
    shelve(library, tmp_path, "new.md", text.format(5, 20))
    changes = library.changes("old.md", "new.md")
    assert [change.aspects for change in changes] == [["dose"], ["dose"]]
    marked = [c.after.text[c.after.marks[0].start : c.after.marks[0].end] for c in changes]
    assert marked == ["5", "20"]


def test_a_dose_comes_before_what_is_added_and_a_topic_narrows_them(library, tmp_path):
    kept = "Wash the skin twice a day. Pat it dry with a clean towel."
    old = f"# Acne\n\n{kept}\n\nSunbeds should be avoided by everyone.\n\nGive doxycycline 100 mg."
    new = "# Acne\n\nScars should be photographed at review.\n\nGive doxycycline 50 mg.\n\n"
    shelve(library, tmp_path, "old.md", old)
    shelve(library, tmp_path, "new.md", new + kept.replace(". ", ".\n\n"))
    assert [c.kind for c in library.changes("old.md", "new.md")] == ["changed", "removed", "added"]
    assert [c.aspects for c in library.changes("old.md", "new.md", "doxycycline")] == [["dose"]]
    assert library.changes("old.md", "new.md", "washing the skin") == []


def test_an_ingest_says_what_a_replaced_file_changed(library, tmp_path):
    text = "# Gout\n\nGive colchicine {} mg twice a day.\n"
    assert shelve(library, tmp_path, "gout.md", text.format(0.5)).changes == {}
    report = shelve(library, tmp_path, "gout.md", text.format(1))
    assert "1 changed (1 of dose), 0 added and 0 removed" in report.changes["gout.md"]


def test_a_second_negation_is_a_change_and_a_year_in_a_table_is_no_dose(library, tmp_path):
    text = "# Drug\n\nIt is not for children and is {}for adults.\n\n"
    text += "|Study, Year|Eyes|\n|-|-|\n|{}|88|\n"
    shelve(library, tmp_path, "old.md", text.format("", "Kim and Chen"))
    shelve(library, tmp_path, "new.md", text.format("not ", "Kim and Chen, 2004"))
    assert [c.aspects for c in library.changes("old.md", "new.md")] == [["direction"], ["wording"]]
