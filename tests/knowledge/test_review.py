"""A review gathers the warnings that apply to one patient, and no others."""

import json
import sqlite3

import pytest
from typer.testing import CliRunner

from guidegraph import Agent, Library, Patient
from guidegraph.cli.main import app
from guidegraph.tools import review_tool

LABEL = """# Simvastatin tablets

## Indications and usage

Simvastatin is indicated for the treatment of hyperlipidemia.

## Dosage and administration

The usual starting dose is 10 mg once a day. The maximum dose of simvastatin is 40 mg daily.

In patients taking verapamil, do not exceed 10 mg simvastatin daily.

## Contraindications

- Concomitant use of strong CYP3A4 inhibitors.
- Pregnancy.
- Hypersensitivity to simvastatin or another statin.
- Severe renal impairment (eGFR below 30 mL/min).

## Warnings and precautions

Simvastatin can cause myopathy. Use it with caution in patients with hypothyroidism.

Discontinue simvastatin if pancreatitis is suspected.

## Drug interactions

Concomitant use of NSAIDs increases the risk of kidney injury.

No dose adjustment is needed when simvastatin is given with digoxin.

Avoid concomitant use with trimethoprim.

Avoid concomitant use with St. John’s wort.
"""
GUIDELINE = """# Hypertension

## Treatment

Strong CYP3A4 inhibitors (e.g., itraconazole, clarithromycin) are many.

Moderate CYP3A4 inhibitors (e.g., diltiazem) are fewer.

ACE inhibitors are contraindicated in pregnancy.

Do not use topical retinoids in pregnancy.

Offer ramipril 2.5 mg once daily to adults with hypertension.

If an ACE inhibitor is not tolerated because of cough, offer losartan.

If an ACE inhibitor is not tolerated, enalapril is sometimes tried.

Labetalol is preferred in pregnancy.

Do not offer a combination of naproxen and warfarin.

Contraindicated in epilepsy: No
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    (folder / "label.md").write_text(LABEL)
    (folder / "guideline.md").write_text(GUIDELINE)
    with Library.open(folder / "library") as library:
        assert library.ingest(folder).failed == []
        yield library


def alerts(library, patient):
    return [(alert.kind, alert.concerns) for alert in library.review(patient).alerts]


@pytest.mark.parametrize(
    ("patient", "expected"),
    [
        ("simvastatin and ibuprofen", ("interaction", "simvastatin with ibuprofen")),
        ("itraconazole, Zocor", ("contraindication", "simvastatin with itraconazole")),
        ("on simvastatin and Bactrim", ("avoid", "simvastatin with trimethoprim")),
        ("simvastatin 20 mg od, verapamil", ("dose", "simvastatin with verapamil")),
        ("simvastatin 10 mg od, verapamil", ("interaction", "simvastatin with verapamil")),
        ("simvastatin 40 mg bd", ("dose", "simvastatin and 40 mg twice daily")),
        ("eGFR 28, on simvastatin", ("contraindication", "simvastatin and eGFR 28")),
        ("pregnant, on lisinopril", ("contraindication", "lisinopril and pregnancy")),
        ("hypothyroidism, on simvastatin", ("caution", "simvastatin and hypothyroidism")),
        ("allergic to statins, on simvastatin", ("allergy", "simvastatin and allergy to statin")),
        ("warfarin, naproxen", ("avoid", "naproxen with warfarin")),
        ("pregnant, on topical tretinoin", ("avoid", "tretinoin and pregnancy")),
    ],
)
def test_a_warning_that_applies_is_one_alert(library, patient, expected):
    assert alerts(library, patient) == [expected]


@pytest.mark.parametrize(
    "patient",
    [
        "eGFR 60, on simvastatin",
        "eGFR 45, chronic kidney disease, on simvastatin",
        "hyperlipidemia, on simvastatin 40 mg at night",
        "simvastatin and digoxin",
        "simvastatin and diltiazem",
        "not pregnant, on simvastatin",
        "simvastatin; stopped clarithromycin",
        "mother had hypothyroidism; takes simvastatin",
        "allergic to penicillin, on simvastatin",
        "pregnant, on oral tretinoin",
    ],
)
def test_a_warning_on_someone_else_is_none(library, patient):
    review = library.review(patient)
    assert review.alerts == [] and "does not mean" in review.note


def test_an_alert_has_its_words_its_route_and_its_fact_and_the_gravest_is_first(library):
    review = library.review("On Zocor, ibuprofen, clarithromycin and zorblaxin 5 mg")
    first, second = review.alerts

    assert (first.kind, first.document, first.fact.relation) == (
        "contraindication",
        "label.md",
        "interacts_with",
    )
    assert "clarithromycin is a strong CYP3A4 inhibitor" in first.via
    assert second.quote == "Concomitant use of NSAIDs increases the risk of kidney injury."
    assert "ibuprofen is an NSAID" in second.via
    assert [line.partition(":")[0] for line in review.unchecked] == [
        "zorblaxin",
        "ibuprofen",
        "clarithromycin",
    ]


def test_fields_give_the_same_as_text_and_what_was_understood_can_be_sent_back(library):
    by_text = library.review("78F, eGFR 28, hypothyroidism, on simvastatin 80 mg daily")
    fields = Patient(
        age=78, medicines=["Zocor 80 mg daily"], conditions=["hypothyroidism", "eGFR 28"]
    )
    expected = [(alert.kind, alert.concerns) for alert in by_text.alerts]

    assert len(expected) == 3
    assert alerts(library, fields) == alerts(library, by_text.patient) == expected
    assert "my usual" in library.review(Patient(medicines=["my usual"])).unchecked[0]


def test_the_labels_own_sections_fill_in_without_facts(library):
    answer = Agent(library).ask("Review: simvastatin, ibuprofen, itraconazole", facts=False)

    assert "NSAIDs increases" in answer.text and "CYP3A4" not in answer.text
    assert not any(citation.fact for citation in answer.citations)


def test_the_command_and_the_tool(library):
    patient, where = "simvastatin with ibuprofen", ["--library", str(library.store.folder)]
    printed = CliRunner().invoke(app, ["review", patient, *where]).stdout
    as_json = json.loads(CliRunner().invoke(app, ["review", patient, "--json", *where]).stdout)

    assert "Interaction: simvastatin with ibuprofen" in printed and "does not mean" in printed
    assert as_json["alerts"][0]["medicines"] == ["simvastatin", "ibuprofen"]
    assert "NSAIDs increases" in review_tool(library).invoke({"patient": patient})


def test_asking_for_a_review_or_a_set_cites_facts_and_earns_no_tick(library):
    agent = Agent(library)
    review = agent.ask("Pregnant, on simvastatin, lisinopril and ibuprofen. Any problems?")
    members = agent.ask("Which drugs here should be avoided in pregnancy?")

    assert review.status == members.status == "partial" and "does not mean" in review.text
    assert [cited.fact.relation for cited in review.citations].count("contraindicated_in") == 2
    assert {cited.fact.subject.lower() for cited in members.citations if cited.fact} == {
        "simvastatin",
        "ace inhibitors",
        "topical retinoids",
    }
    assert "NSAIDs" in agent.ask("any interactions?", thread=review.thread).text


def test_instead_leaves_out_the_class_and_what_is_not_for_this_patient(library):
    agent = Agent(library)
    cough = agent.ask("Cough on ramipril. What can I give instead?")
    first = agent.ask("ramipril in pregnancy?")
    pregnant = agent.ask("what do I give instead?", thread=first.thread)

    assert "losartan" in cough.text and "enalapril" not in cough.text
    assert [claim.text for claim in pregnant.claims] == ["Labetalol is preferred in pregnancy."]


def test_symptoms_get_possibilities_and_no_diagnosis(agent):
    answer = agent.ask("I have thirst and blurred vision but no tiredness. What could it be?")

    assert answer.status == "partial" and "not a diagnosis" in answer.text
    assert "type 2 diabetes (for: thirst, blurred vision; against: no " in answer.text
    assert "rank_diseases" in {call.name for step in answer.trace for call in step.probes}


def test_facts_keep_their_limits_and_a_denial_is_none(library):
    doses = [fact.object for fact in library.facts("simvastatin", "dose")]
    renal = library.facts("simvastatin", "contraindicated_in", "renal impairment")

    assert any("40 mg daily" in dose and "maximum" in dose for dose in doses)
    assert renal and all("below 30" in fact.sentence for fact in renal)
    assert library.facts(object="epilepsy") == library.facts("simvastatin", None, "digoxin") == []
    assert library.facts("simvastatin", "not_recommended_for", "pancreatitis") == []


def test_a_rejection_spares_other_conditions_and_an_older_one_stays_whole(tmp_path):
    (tmp_path / "a.md").write_text(
        "# Diabetes\n\nMetformin is contraindicated in renal impairment.\n\n## Again\n\n"
        "Metformin is contraindicated in renal impairment.\n\n## Limits\n\n"
        "Metformin is contraindicated in renal impairment with an eGFR below 30.\n"
    )
    with Library.open(tmp_path / "library") as library:
        library.ingest(tmp_path / "a.md")

        def found():
            return library.facts("metformin", "contraindicated_in", "renal impairment")

        vague, exact = found()
        library.reject_fact(vague.id)
        assert found() == [exact]

    with sqlite3.connect(tmp_path / "library" / "library.sqlite") as database:
        database.execute("UPDATE rejections SET claim = substr(claim, 1, 16)")
    with Library.open(tmp_path / "library") as library:
        assert found() == []


def test_a_library_of_older_rules_gains_the_new_facts_on_opening(tmp_path):
    (tmp_path / "label.md").write_text(LABEL)
    with Library.open(tmp_path / "library") as library:
        library.ingest(tmp_path / "label.md")
        facts = library.facts()
    (tmp_path / "label.md").unlink()
    with sqlite3.connect(tmp_path / "library" / "library.sqlite") as database:
        database.execute("DELETE FROM facts")
        database.execute("UPDATE documents SET recipe = 'reader 1, extractor 1.abc.1269c0db6715'")

    with Library.open(tmp_path / "library") as library:
        assert library.facts() == facts != []


def test_a_name_with_a_full_stop_in_it_is_found(library):
    [alert] = library.review("On simvastatin and St John's wort").alerts
    assert alert.kind == "avoid"


def test_a_guideline_on_a_class_is_no_label_and_its_tables_fill_in(tmp_path):
    (tmp_path / "art.md").write_text(
        "# Antiretroviral treatment guidelines\n\n## Contraindications\n\n"
        "Tenofovir is contraindicated in renal impairment.\n\n"
        "## Drug interactions with dolutegravir\n\n"
        "With dolutegravir, the maximum dose of metformin is 500 mg twice daily.\n"
    )
    with Library.open(tmp_path / "library") as library:
        library.ingest(tmp_path / "art.md")
        found = library.review("eGFR 20, on tenofovir, lopinavir, dolutegravir and metformin")
    concerned = {frozenset(alert.medicines) for alert in found.alerts}
    assert concerned == {frozenset(["tenofovir"]), frozenset(["dolutegravir", "metformin"])}


def test_a_new_drugs_brand_is_learnt_from_its_label(tmp_path):
    (tmp_path / "new.md").write_text(
        "# Zorvelda: prescribing information\n\nZORVELDA (gepotidacin) tablets, for oral use.\n\n"
        "## Drug interactions\n\nAvoid coadministration of ZORVELDA with strong CYP3A4 inducers.\n"
    )
    with Library.open(tmp_path / "library") as library:
        library.ingest(tmp_path / "new.md")
        [alert] = library.review("On Zorvelda and carbamazepine").alerts
    assert (alert.kind, alert.medicines) == ("avoid", ["gepotidacin", "carbamazepine"])


def test_a_warning_on_strong_inhibitors_is_not_raised_for_a_moderate_one(tmp_path):
    (tmp_path / "label.md").write_text(
        "# Apixaban: prescribing information\n\n## Drug interactions\n\n"
        "Combined P-gp and strong CYP3A4 inhibitors increase blood levels of apixaban.\n"
    )
    with Library.open(tmp_path / "library") as library:
        library.ingest(tmp_path / "label.md")
        [alert] = library.review("On apixaban and itraconazole").alerts
        assert alert.via == ["itraconazole is a strong CYP3A4 inhibitor"]
        assert library.review("On apixaban and dronedarone").alerts == []
