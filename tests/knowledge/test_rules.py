"""What the rules do and do not take for a fact."""

import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guidegraph.kg.knowledge.extraction import extract
from guidegraph.kg.settings import LibrarySettings
from support.knowledge import DOCUMENTS, passages_from

SETTINGS = LibrarySettings()


def facts(text, title="Gout: diagnosis and management"):
    return extract(*passages_from(f"# {title}\n{text}"), SETTINGS).facts


def triples(*arguments):
    return {f"{f.subject.wording} {f.relation} {f.object.wording}" for f in facts(*arguments)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Gout is defined as arthritis from urate crystals.",
            "gout definition arthritis from urate crystals",
        ),
        ("Gout, also known as podagra, hurts.", "gout alias podagra"),
        (
            "Cholera is an acute infection caused by Vibrio cholerae.",
            "cholera etiology Vibrio cholerae",
        ),
        ("Obesity is a major risk factor for gout.", "gout risk_factor obesity"),
        (
            "The prevalence of gout is 2.5% in adults.",
            "gout epidemiology prevalence: 2.5% in adults",
        ),
        (
            "Inflammation plays a role in the pathogenesis of gout.",
            "gout pathogenesis inflammation",
        ),
        ("Gout usually presents with joint pain.", "gout symptom joint pain"),
        ("Clinically, gout is characterized by red swelling.", "gout sign red swelling"),
        (
            "Gout is divided into tophaceous gout and acute gout.",
            "gout classification tophaceous gout",
        ),
        ("## Severity\n- Mild: one joint\n- Severe: many joints", "gout severity_grading severe"),
        ("Signs of gout include:\n- i) swollen toes\n- ii) tophi", "gout sign swollen toes"),
        ("Colchicine (Colcrys) is old.", "colchicine alias colcrys"),
        (
            "Metformin is contraindicated in patients with an eGFR below 30.",
            "metformin contraindicated_in eGFR below 30",
        ),
        (
            "## Table 4 Gout treatment\n| Agents | Cost |\n| Naproxen | Low |",
            "gout drug_treatment naproxen",
        ),
        ("Allergy to nickel presents with itching.", "allergy to nickel symptom itching"),
        ("Ultrasound should be performed early.", "gout examination ultrasound"),
        ("## Tests\n### Arthroscopy\nArthroscopy shows the joint.", "gout examination arthroscopy"),
        ("Gout is confirmed by polarized microscopy.", "gout diagnosis polarized microscopy"),
        (
            "Gout can be mistaken for septic arthritis.",
            "gout differential_diagnosis septic arthritis",
        ),
        ("1.2.3 Offer oral colchicine.", "gout drug_treatment oral colchicine"),
        ("Offer one of the following:\n- naproxen\n- colchicine", "gout drug_treatment colchicine"),
        ("Treatment options include physiotherapy.", "gout non_drug_treatment physiotherapy"),
        ("Weight reduction lowers the risk of gout.", "gout prevention weight reduction"),
        ("Untreated gout can lead to kidney stones.", "untreated gout prognosis kidney stones"),
        (
            "Refer to a specialist if:\n- the cause is in doubt",
            "gout referral_indication the cause is in doubt",
        ),
        ("Probenecid is indicated for the treatment of gout.", "probenecid indicated_for gout"),
        ("Colchicine must not be used in pregnancy.", "colchicine contraindicated_in pregnancy"),
        ("Do not offer aspirin.", "aspirin not_recommended_for gout"),
        ("Do not offer iron or zinc supplements.", "iron supplements not_recommended_for gout"),
        (
            "Do not combine allopurinol with azathioprine.",
            "allopurinol interacts_with azathioprine",
        ),
        ("## Colchicine\nSide effects include diarrhoea.", "colchicine adverse_effect diarrhoea"),
        (
            "The starting dose of allopurinol is 100 mg daily.",
            "allopurinol dose starting dose: 100 mg daily",
        ),
        (
            "## Allopurinol\nRenal function should be monitored.",
            "allopurinol monitoring renal function",
        ),
        ("NSAIDs such as naproxen are quick.", "naproxen is_a NSAIDs"),
        ("Febuxostat (FBX) is newer. FBX can cause rash.", "febuxostat adverse_effect rash"),
    ],
)
def test_each_kind_of_statement_is_read(text, expected):
    assert expected in triples(text)


@pytest.mark.parametrize(
    ("text", "subject", "objects"),
    [
        ("Symptoms of type 2 diabetes include thirst.", "type 2 diabetes", {"thirst"}),
        ("Risk factors for severe asthma also include smoking.", "severe asthma", {"smoking"}),
        ("Symptoms of severe asthma attacks include confusion.", "", set()),
        ("Symptoms of heart failure include fatigue.", "heart failure", {"fatigue"}),
        ("Kidney failure can lead to anaemia.", "kidney failure", {"anaemia"}),
        ("After the failure of diet gout is treated with colchicine.", "", set()),
        (
            "Pioglitazone is contraindicated in heart failure and in bladder cancer.",
            "pioglitazone",
            {"heart failure", "bladder cancer"},
        ),
        ("Timolol is contraindicated in asthma, even as eye drops.", "timolol", {"asthma"}),
        (
            "Scurvy is a disease in which the gums bleed.",
            "scurvy",
            {"a disease in which the gums bleed"},
        ),
    ],
)
def test_each_end_is_read_whole_and_no_further(text, subject, objects):
    found = {(fact.subject.wording, fact.object.wording) for fact in facts(text)}
    assert found == {(subject, wording) for wording in objects}


@pytest.mark.parametrize(
    "text",
    [
        "Do not offer aspirin.",
        "Aspirin is not recommended for gout.",
        "Aspirin should not be used.",
        "Neither aspirin nor codeine is recommended.",
        "We recommend against aspirin.",
        "We do not recommend aspirin.",
        "There is insufficient evidence to recommend aspirin.",
        "It is unclear whether aspirin is effective for gout.",
        "In one trial, aspirin was used to treat gout.",
        "Offer naproxen rather than aspirin.",
        "Offer naproxen instead of aspirin.",
        "Offer naproxen to people who take aspirin.",
        "Offer naproxen in preference to a salicylate such as aspirin.",
        "Offer naproxen, but not aspirin.",
        "Do not:\n- offer aspirin",
        "The history should consider the following:\n- aspirin",
        "Consider stopping aspirin.",
        "Consider aspirin allergy.",
        "Consider aspirin withdrawal.",
        "Aspirin is less effective for gout.",
        "Stopping aspirin is recommended.",
        "Aspirin is no longer recommended.",
        "## Recommendations for research\nAspirin is recommended.",
        "## Drugs that may cause gout\nOther medicines:\n- Aspirin",
        "## Drugs to avoid\n- Aspirin",
        "## Drugs that can cause gout\n- Aspirin",
        "## Treatments that are not recommended\n- Aspirin",
        "Do not offer the following treatments:\n- aspirin",
        "## Treatment\n| Drug | Advice |\n| Aspirin | Not recommended |",
        "## Treatment\n- Aspirin (not recommended)",
    ],
)
def test_denial_doubt_and_narration_make_no_treatment(text):
    wrong = {"gout drug_treatment aspirin", "aspirin indicated_for gout"}
    assert not wrong & triples(text)


@pytest.mark.parametrize(
    "text",
    [
        "Coffee is not a risk factor for gout.",
        "Colchicine is not contraindicated in pregnancy.",
        "Allopurinol does not interact with warfarin.",
        "Risk factors for poor adherence include depression and poverty.",
        "## Signs of an overdose\n- Vomiting",
        "A diagnosis of gout based on ultrasound is not reliable.",
        "| Drug | Dose | AUC ratio |\n| Naproxen | 500 mg | 1.1 |",
        "Gout is a very common condition in older adults.",
    ],
)
def test_these_state_nothing(text):
    assert triples(text) == set()


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Naproxen is contraindicated in renal impairment (eGFR below 30).", "eGFR below 30"),
        ("For adults with tophi, offer allopurinol.", "for adults with tophi"),
        ("Offer allopurinol or febuxostat if flares recur.", "if flares recur"),
        (
            "For adults with tophi:\n- if flares recur:\n  - offer febuxostat",
            "tophi; if flares recur",
        ),
        ("## Safety\n| Drug | Contraindications |\n| Naproxen | Relative; Asthma |", "relative"),
        ("Consider colchicine.", "consider"),
        ("Colchicine is a second-line option.", "second-line"),
        ("## Treatment in children\nOffer naproxen.", "children"),
        (
            "Offer allopurinol to people who:\n- have tophi\n- flare often",
            "have tophi; flare often",
        ),
        ("Naproxen should not be used in asthma or pregnancy unless vital.", "unless vital"),
    ],
)
def test_a_fact_keeps_its_conditions(text, kept):
    found = facts(text)
    assert found
    assert all(kept in "; ".join(fact.conditions) for fact in found)


def test_each_cell_belongs_to_its_own_row_and_column():
    table = """\
| Drug | Side effects | Contraindications | Dose |
| Naproxen | Dyspepsia, rash | Peptic ulcer | 250 mg every 8 hours |
| Colchicine | Diarrhea | None | 0.5 mg twice daily |
| Zorvatrex | Headache | Asthma | 5 mg |
"""
    assert {t for t in triples(table) if "drug_treatment" not in t} == {
        "naproxen adverse_effect dyspepsia",
        "naproxen adverse_effect rash",
        "naproxen contraindicated_in peptic ulcer",
        "naproxen dose dose: 250 mg every 8 hours",
        "colchicine adverse_effect diarrhea",
        "colchicine dose dose: 0.5 mg twice daily",
    }


def test_a_cell_that_names_one_of_its_rows_drugs_is_about_that_one():
    table = "| Agents | Contraindications |\n| Naproxen; Celecoxib | Asthma (for naproxen) |"
    assert {t for t in triples(table) if "asthma" in t} == {"naproxen contraindicated_in asthma"}


def test_a_table_may_have_its_drugs_across_the_top():
    table = "| | Naproxen | Colchicine |\n| Side effects | Dyspepsia | Diarrhea |"
    assert triples(table) == {
        "naproxen adverse_effect dyspepsia",
        "colchicine adverse_effect diarrhea",
    }


def test_a_label_is_about_its_drug():
    text = (
        "## Contraindications\n- Anuria\n## Adverse reactions\n- Heart failure: dizziness and cough"
    )
    assert triples(text, "Furosemide tablets") == {
        "furosemide contraindicated_in anuria",
        "furosemide adverse_effect dizziness",
        "furosemide adverse_effect cough",
    }


def test_a_title_with_two_diseases_means_the_one_last_named():
    text = "Malaria is common.\nOffer artemether.\nScabies itches.\nOffer permethrin."
    assert triples(text, "Scabies and malaria") == {
        "malaria drug_treatment artemether",
        "scabies drug_treatment permethrin",
    }


def test_a_numbered_table_does_not_take_the_conditions_of_the_section_that_it_floats_in():
    title, passages = passages_from(
        "# Gout\n## Care in children\n| Drug | Side effects |\n| Naproxen | Rash |"
    )
    passages[0].caption = "Table 2. Common harms"
    assert [fact.conditions for fact in extract(title, passages, SETTINGS).facts] == [()]


def test_a_dose_in_a_table_keeps_the_rest_of_its_row():
    table = "| Infection | Dose | Frequency |\n| Skin | 500 mg | every 12 hours |"
    [dose] = facts(table, "Cefalexin")
    assert (dose.subject.wording, dose.object.wording) == ("cefalexin", "dose: 500 mg")
    assert dose.conditions == ("infection: Skin", "frequency: every 12 hours")


def test_a_quote_runs_from_the_lead_in_to_its_item():
    title, passages = passages_from("# Gout\nIt hurts. Risk factors include:\n- obesity\n- smoking")
    first = extract(title, passages, SETTINGS).facts[0]
    assert (
        passages[first.ordinal].text[first.start : first.end] == "Risk factors include:\n• obesity"
    )


def test_a_document_on_no_medical_subject_has_its_names_as_entities():
    found = extract(*passages_from("# Ada Quill\nShe was born in Port Averly."), SETTINGS)
    assert {entity.name for entity in found.entities} == {"Ada Quill", "Port Averly"}


WORDS = sorted({word for text in DOCUMENTS.values() for word in text.split()} - {"#", "##", "-"})


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(
        st.sampled_from([*WORDS, "\n- ", "\n## ", "\n| ", "|", ":", "(", "İ", "ß"]), max_size=40
    )
)
def test_any_text_gives_quotes_inside_their_passages(words):
    title, passages = passages_from("# Gout\nNote " + " ".join(words))
    found = pickle.loads(pickle.dumps(extract(title, passages, SETTINGS)))
    assert len(found.mentions) == len(passages)
    for fact in found.facts:
        assert 0 <= fact.start < fact.end <= len(passages[fact.ordinal].text)
