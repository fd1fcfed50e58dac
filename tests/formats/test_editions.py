import random
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guidegraph.kg.metadata.editions import fingerprint, newer_editions
from guidegraph.kg.reading.content import Block


def text(seed):
    return random.Random(seed).choices([f"word{n}" for n in range(300)], k=1000)


FIRST, UNRELATED = text(1), text(2)
REVISED = FIRST[:700] + text(3)[:300]


def document(name, title, year, words=FIRST, publisher="WHO"):
    sketch = fingerprint([Block("paragraph", " ".join(words))])
    return SimpleNamespace(
        name=name, title=title, publisher=publisher, year=year, fingerprint=sketch, superseded=False
    )


@pytest.mark.parametrize(
    ("old", "new", "words", "expected"),
    [
        ("Gout 2015", "WHO gout (2020 update)", UNRELATED, True),
        ("Gout manual, 2nd edition", "Gout manual, third edition", UNRELATED, True),
        ("痛风指南（2015 年版）", "痛风指南（2020年修订版）", UNRELATED, True),
        ("Gout: management", "Gout: diagnosis and management", REVISED, True),
        ("Gout: diagnosis", "Gout: management", UNRELATED, False),
        ("Gout: Part 1", "Gout: Part 2", REVISED, False),
        ("Type 1 diabetes", "Type 2 diabetes", REVISED, False),
        ("Hepatitis", "Hepatitis A", REVISED, False),
        ("Fever in under 5s", "Fever in over 5s", REVISED, False),
        ("Gout", "Gout in pregnancy", REVISED, False),
        ("Guideline v1", "Guideline v2", UNRELATED, False),
        ("Guideline v1", "Guideline v2", REVISED, True),
    ],
)
def test_titles_and_text_decide(old, new, words, expected):
    pair = [document("old", old, 2015), document("new", new, 2020, words)]
    assert newer_editions(pair) == ({"old": "new"} if expected else {})


@pytest.mark.parametrize(
    ("publishers", "words", "expected"),
    [
        (("WHO", "NICE"), REVISED, False),
        (("WHO", "World Health Organization"), REVISED, True),
        (("", ""), UNRELATED, False),
        (("", ""), REVISED, True),
    ],
)
def test_publishers_must_agree(publishers, words, expected):
    old = document("old", "Gout", 2015, FIRST, publishers[0])
    new = document("new", "Gout", 2020, words, publishers[1])
    assert newer_editions([old, new]) == ({"old": "new"} if expected else {})


def test_files_named_as_parts_are_not_editions():
    parts = [document("gout_part1.pdf", "Gout", 2015), document("gout_part2.pdf", "Gout", 2016)]
    assert newer_editions(parts) == {}


SHELF = [
    document(name, "Gout", year)
    for name, year in [("a", 2010), ("b", 2015), ("c", 2020), ("d", 2020), ("undated", None)]
]


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.permutations(SHELF))
def test_each_points_at_the_newest_whatever_the_order(documents):
    assert newer_editions(documents) == {"a": "c", "b": "c"}


def test_a_fingerprint_is_small_and_ignores_furniture():
    body = [Block("paragraph", " ".join(FIRST))]
    assert fingerprint([*body, Block("furniture", "Page 1 of 9")]) == fingerprint(body)
    assert (len(fingerprint(body)), fingerprint([])) == (512, b"")
