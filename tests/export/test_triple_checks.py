"""What is kept of a model's triples."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from guidegraph.kg.knowledge.model.checks import check
from guidegraph.kg.knowledge.model.source import Source
from guidegraph.kg.settings import LibrarySettings
from support.extraction import triple
from support.knowledge import passages_from


def source_of(text, title="Gout in adults"):
    return Source(*passages_from(f"# {title}\n{text}"), LibrarySettings())


def checked(text, claim, quote=None, conditions=(), title="Gout in adults", **fields):
    """`claim` is "subject | relation | object". By default the whole passage is quoted."""
    source = source_of(text, title)
    subject, relation, target = claim.split(" | ")
    about = source.ontology.relations[relation]
    quote = source.passages[0].text if quote is None else quote
    made = triple(quote, subject, relation, target, (about.subject[0], about.object[0]), conditions)
    return check(source, 0, relation, made.model_copy(update=fields))


TREATS = "gout | drug_treatment | colchicine"


def test_a_fact_takes_the_documents_words_and_its_whole_sentence():
    text = "Rest helps. For a flare, offer oral Colchicine – it works fast. Review in a week."
    fact = checked(text, TREATS, quote="offer  oral colchicine - it works")
    assert (fact.subject.wording, fact.object.wording.lower()) == ("gout", "oral colchicine")
    assert text[fact.start : fact.end] == "For a flare, offer oral Colchicine – it works fast."
    assert fact.conditions == ("for a flare",)


@pytest.mark.parametrize("quote", ["", " . ", "Offer colchicine daily.", "fer colchicine"])
def test_a_quote_that_is_not_in_the_passage(quote):
    assert checked("Offer colchicine.", TREATS, quote) == "quote"


@pytest.mark.parametrize(
    "fields",
    [
        {"object_type": "symptom"},
        {"subject_type": "medicine"},
        {"relation": "cures"},
        {"object": "obesity"},
        {"subject": "colchicine", "object": "gout"},
    ],
)
def test_types_that_break_the_ontology(fields):
    assert checked("Offer colchicine for gout with obesity.", TREATS, **fields) == "types"


@pytest.mark.parametrize(
    "text, claim",
    [
        ("Offer colchicine.", "gout | drug_treatment | naproxen"),
        ("Offer colchicine.", "asthma | drug_treatment | colchicine"),
        ("Offer hydralazine.", "gout | drug_treatment | hydroxyzine"),
        ("Offer the treatment.", "gout | drug_treatment | the treatment"),
        ("Give colchicine 0.5 mg daily.", "colchicine | dose | 5 mg daily"),
        ("Give prednisolone 1 mg/kg.", "prednisolone | dose | 1 mg"),
        ("Give prednisolone 5-10 mg.", "prednisolone | dose | 10 mg"),
        ("Give prednisolone 5 to 10 mg.", "prednisolone | dose | 10 mg"),
        ("Give colchicine 1 mg or naproxen 500 mg.", "colchicine | dose | 500 mg"),
        ("Give colchicine 1 mg or naproxen 500 mg.", "naproxen | dose | 1 mg"),
        ("Colchicine is cheap. Naproxen gives nausea.", "colchicine | adverse_effect | nausea"),
        (
            "Colchicine is cheap. So is naproxen. It gives nausea.",
            "colchicine | adverse_effect | nausea",
        ),
        ("## Colchicine\nNaproxen gives nausea.", "colchicine | adverse_effect | nausea"),
    ],
)
def test_an_end_that_the_text_does_not_give(text, claim):
    assert checked(text, claim) == "names"


@pytest.mark.parametrize(
    "text",
    [
        "Do not offer colchicine.",
        "Don’t offer colchicine.",
        "Colchicine is not recommended.",
        "Colchicine should be avoided.",
        "Colchicine is contraindicated.",
        "Stop colchicine.",
        "We recommend against colchicine.",
        "There is insufficient evidence for colchicine.",
        "Colchicine has been used. However, it is ineffective.",
        "Offer naproxen if colchicine is unavailable.",
        "Offer naproxen rather than colchicine.",
        "Colchicine if pain persists is not recommended.",
        "Do not offer:\n- aspirin\n- colchicine",
        "Drugs:\n- Those to avoid:\n  - colchicine",
        "## Drugs that are not recommended\n- colchicine",
        "|Drug|Advice|\n|Colchicine|Not recommended|",
    ],
)
@pytest.mark.parametrize("quote", [None, "colchicine"])
def test_a_negated_statement_is_never_a_treatment(text, quote):
    assert checked(text, TREATS, quote) == "stance"


@pytest.mark.parametrize(
    "text, claim",
    [
        ("Offer colchicine for gout.", "colchicine | not_recommended_for | gout"),
        ("Offer colchicine, but avoid aspirin.", "colchicine | not_recommended_for | gout"),
        ("|Drug|Contraindications|\n|Colchicine|Asthma|", "colchicine | contraindicated_in | gout"),
        (
            "Colchicine is not contraindicated in asthma.",
            "colchicine | contraindicated_in | asthma",
        ),
        (
            "Offer colchicine in asthma if naproxen is contraindicated.",
            "colchicine | contraindicated_in | asthma",
        ),
        ("Colchicine does not interact with warfarin.", "colchicine | interacts_with | warfarin"),
        ("Colchicine does not cause headache.", "colchicine | adverse_effect | headache"),
        ("Do not give colchicine 6 mg.", "colchicine | dose | 6 mg"),
    ],
)
def test_no_other_statement_is_turned_round(text, claim):
    assert checked(text, claim) == "stance"


@pytest.mark.parametrize(
    "text, claim",
    [
        ("Offer colchicine if naproxen is not tolerated.", TREATS),
        ("Do not offer aspirin. Offer colchicine.", TREATS),
        ("Offer one of:\n- naproxen, but not with warfarin\n- colchicine", TREATS),
        ("Do not offer aspirin.", "aspirin | not_recommended_for | gout"),
        ("|Drug|Contraindications|\n|Naproxen|Asthma|", "naproxen | contraindicated_in | asthma"),
        (
            "Never give colchicine with clarithromycin.",
            "colchicine | interacts_with | clarithromycin",
        ),
        (
            "## Colchicine\n### Contraindications\n- pregnancy",
            "colchicine | contraindicated_in | pregnancy",
        ),
        ("Colchicine is cheap. The dose is 0.5 mg daily.", "colchicine | dose | 0.5 mg daily"),
        ("Give colchicine 1 mg or naproxen 500 mg.", "naproxen | dose | 500 mg"),
        ("Offer quorvexin.", "gout | drug_treatment | quorvexin"),
    ],
)
def test_sound_triples_are_kept(text, claim):
    fact = checked(text, claim)
    assert f"{fact.subject.wording} | {fact.relation} | {fact.object.wording}" == claim


def test_a_name_is_never_cut_down_to_a_broader_one():
    fact = checked(
        "Offer timolol for ocular hypertension.", "hypertension | drug_treatment | timolol"
    )
    assert fact.subject.wording == "ocular hypertension"
    text = "Avoid colchicine in severe renal impairment."
    fact = checked(text, "colchicine | contraindicated_in | renal impairment")
    assert fact.object.wording == "severe renal impairment"


def test_conditions_are_the_documents_own_even_if_the_model_gives_none():
    text = "Avoid metformin in renal impairment if eGFR is below 30."
    claim = "metformin | contraindicated_in | renal impairment"
    for given_ in ([], ["None"], ["eGFR is below 30"]):
        assert checked(text, claim, conditions=given_).conditions == ("if eGFR is below 30",)
    assert checked(text, claim, conditions=["eGFR is below 45"]) == "conditions"
    assert checked(text, claim, conditions=["eGFR is below 3"]) == "conditions"


@pytest.mark.parametrize(
    "text, relations",
    [
        ("Offer colchicine.", ["drug_treatment"]),
        ("Allopurinol interacts with azathioprine.", ["interacts_with"]),
        ("The clinic opens at nine.", []),
        ("## References\nOffer colchicine.", []),
        ("In one study, colchicine was recommended for gout.", []),
        ("Gout is also known as podagra.", []),
    ],
)
def test_a_model_is_asked_only_about_likely_relations(text, relations):
    source = source_of(text)
    assert source.likely_relations(source.passages[0]) == relations


_TEXT = (
    "In İzmir, for gout:\n- offer colchicine (0.5 mg)\n  - not aspirin\n- avoid naproxen. It hurts."
)
_SOURCE_TEXT = passages_from(f"# Gout\n{_TEXT}")[1][0].text
_PIECES = st.builds(lambda a, n: _SOURCE_TEXT[a : a + n], st.integers(0, 90), st.integers(0, 90))
_WORDS = st.sampled_from(["gout", "colchicine", "aspirin", "naproxen"]) | _PIECES | st.text()


@settings(derandomize=True, deadline=None, max_examples=150)
@example(_SOURCE_TEXT, "GOUT", "Colchicine", ["0.5 mg"])
@given(st.just(_SOURCE_TEXT) | _WORDS, _WORDS, _WORDS, st.lists(_WORDS, max_size=1))
def test_whatever_a_model_says_a_fact_holds_only_the_documents_words(
    quote, subject, target, limits
):
    made = triple(quote, subject, "drug_treatment", target, conditions=limits)
    fact = check(source_of(_TEXT, "Gout"), 0, "drug_treatment", made)
    if not isinstance(fact, str):
        assert fact.object.key not in ("aspirin", "naproxen")
        printed = " ".join(f"Gout {_SOURCE_TEXT}".lower().split())
        for words in (fact.subject.wording, fact.object.wording, *fact.conditions):
            assert words.lower() in printed
