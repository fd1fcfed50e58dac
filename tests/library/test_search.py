"""Search, and the probes that read text."""

import math

import pytest
from wordfreq import get_frequency_dict

from guidegraph import GuidegraphError
from guidegraph.kg.search.english import everyday_rarity
from guidegraph.tools import probes

KIDNEY = "chronic_kidney_disease.pdf"

CKD = "chronic_kidney_disease.pdf"


def call(library, name, scope=None, **arguments):
    tool = next(tool for tool in probes(library, **scope or {}) if tool.name == name)
    return tool.invoke({"type": "tool_call", "id": "1", "name": name, "args": arguments})


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("is Roaccutane ok when expecting", "Isotretinoin is contraindicated"),
        ("starting dose of Jardiance", "Empagliflozin"),
        ("metfromin vitamin deficiency", "B12"),
    ],
)
def test_brands_lay_words_and_typos_find_the_guidelines_wording(samples, query, expected):
    assert expected in samples.search(query, k=1)[0].text


def test_word_frequencies_are_those_that_wordfreq_gives():
    known = get_frequency_dict("en", "small")

    for word in ("the", "kidney", "hospital", "insulin"):
        assert everyday_rarity(word) == pytest.approx(-math.log(known[word] * 50))
    assert everyday_rarity("gliclazide") == math.inf


def test_hits_are_best_first_and_filters_hold(samples):
    hits = samples.search("metformin dose", k=25)

    assert len(hits) == 25
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert {hit.document for hit in samples.search("metformin", documents=[KIDNEY])} == {KIDNEY}
    assert {hit.year for hit in samples.search("metformin", year=2024)} == {2024}
    with pytest.raises(GuidegraphError, match="It has: guidegraph samples"):
        samples.search("metformin", publishers=["NICE"])


def test_read_page_gives_text_tables_and_the_image(samples):
    message = call(samples, "read_page", document=KIDNEY, page=1)

    assert "Maximum daily dose of metformin: 2,000 mg" in message.content
    assert message.artifact[0].image.startswith(b"\x89PNG")
    assert samples.page(KIDNEY, 1).tables[0].startswith("Table 1. Metformin dose")
    assert "Choose from 1 to 2" in call(samples, "read_page", document=KIDNEY, page=9).content


def test_search_pages_finds_a_flowchart_by_text_and_says_that_it_has_no_model(samples):
    message = call(samples, "search_pages", query="following up a first low eGFR result", k=2)

    assert (message.artifact[0].document, message.artifact[0].page) == (KIDNEY, 2)
    assert "text alone" in message.content


def test_no_argument_widens_a_probes_scope(samples):
    scope = {"documents": ["acne.pdf"]}

    assert call(samples, "search_passages", scope, query="eGFR", document=KIDNEY).artifact == []
    assert call(samples, "read_page", scope, document=KIDNEY, page=1).status == "error"


def probe(library, name, **arguments):
    tool = next(tool for tool in probes(library) if tool.name == name)
    return tool.invoke({"type": "tool_call", "id": "1", "name": name, "args": arguments})


def test_a_probe_finds_an_exact_phrase_or_number(samples):
    for phrase in ("3.1", "CONTRAINDICATED  when"):
        found = probe(samples, "search_passages", phrase=phrase, document=CKD).artifact
        assert [hit.text[:13] for hit in found] == ["3.1 Metformin"]
    assert probe(samples, "search_passages", phrase="when contraindicated").artifact == []
    assert probe(samples, "search_passages").status == "error"


def test_a_probe_gives_an_outline_and_a_whole_section(samples):
    heading = samples.search("metformin contraindicated", documents=[CKD])[0].heading
    last = heading.rpartition(" › ")[2]
    assert f'"{last}" 1' in probe(samples, "read_page", document=CKD, outline=True).text

    section = probe(samples, "read_page", document=CKD, section=last.upper()).artifact
    assert len(section) > 1 and all(item.heading.startswith(heading) for item in section)
    assert "outline" in probe(samples, "read_page", document=CKD, section="Zebras").text
