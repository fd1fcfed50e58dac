import re

from hypothesis import given, settings
from hypothesis import strategies as st

from guidegraph.kg.passages import Span
from guidegraph.kg.reading.content import Block
from guidegraph.kg.reading.cutting import cut_passages
from guidegraph.kg.text import sentence_ranges, terms

words = st.sampled_from(
    ["offer", "Metformin", "0.5", "mg.", "daily.", "(e.g.", "this)", "高血压。"]
)
texts = st.lists(words, min_size=1, max_size=400).map(" ".join)
kinds = st.sampled_from(["paragraph", "list_item", "figure_text"])


def block(kind, text, level=1):
    spans = [Span(*word.span(), 1, 0, 0, 1, 1) for word in re.finditer(r"\S+", text)]
    return Block(kind, text, 1, level, spans)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(kinds, texts, st.integers(1, 3)), min_size=1, max_size=6))
def test_no_word_is_lost_and_every_span_still_covers_a_word(parts):
    blocks = [block(*part) for part in parts]

    boxed = iter([p.text[s.start : s.end] for p in cut_passages(blocks) for s in p.spans])

    assert all(word in boxed for b in blocks for word in b.text.split())


def test_each_part_of_a_long_list_keeps_its_lead_in_and_heading():
    items = [block("list_item", f"medicine number {n} " * 8) for n in range(20)]
    passages = cut_passages([block("heading", "Gout"), block("paragraph", "Do not offer:"), *items])

    assert len(passages) > 1
    assert {(p.heading, p.text.splitlines()[0]) for p in passages} == {(("Gout",), "Do not offer:")}


def test_sentences_do_not_end_at_decimals_numbers_or_abbreviations():
    text = "1.2.3 Give 0.5 mg (e.g. At night. Or noon) vs. Placebo. Stop vitamin D. eGFR falls."

    assert [text[a:b] for a, b in sentence_ranges(text)] == [
        "1.2.3 Give 0.5 mg (e.g. At night. Or noon) vs. Placebo.",
        "Stop vitamin D.",
        "eGFR falls.",
    ]


def test_british_and_american_spellings_are_one_term():
    assert terms("haemorrhages oedema tumour") == terms("hemorrhage edema tumors")


def test_no_passage_ends_on_the_item_that_introduces_the_next_dose():
    blocks = [
        block("list_item", "Children with mild disease:"),
        block("paragraph", "The range is 10 to 20 mg."),
        block("list_item", "Children with severe disease:"),
        block("paragraph", "The range is 10 to 80 mg. " + "Measure lipids each month. " * 45),
    ]
    passages = cut_passages(blocks)

    assert not any(passage.text.endswith(":") for passage in passages)
    assert "severe disease:\n  • The range is 10 to 80 mg." in "".join(p.text for p in passages)
