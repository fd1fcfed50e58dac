"""With no language model, a dose is quoted only for the patient and the use that it is for."""

import pytest

from support.agents import agent_on

LABEL = """# Ramipril tablets

## Indications

Ramipril is indicated for hypertension.

## Dosage

### Adults

Start ramipril at 2.5 mg once daily.

### Children

The dose of ramipril for hypertension in children is 0.05 mg/kg once daily.

### Renal impairment

No change to the dose of ramipril is needed when creatinine clearance is above 60 mL/min, and such
patients may be given the usual starting dose of ramipril with the usual checks. Measure potassium
before the first tablet, again after one week, and after each change. Ask about other medicines that
raise it, and about salt substitutes, and record the reply in the notes for the next doctor. With
a clearance of 30 to 60 mL/min, halve it. The starting dose of ramipril when creatinine clearance is
below 10 mL/min is 0.625 mg once daily, and the dose of ramipril should then be raised slowly, under
the care of a specialist who has seen the results of every test that was done in the last month.

## Warnings

Gout has been reported with ramipril.

## Clinical studies

A dose of ramipril of 20 mg lowered blood pressure in 400 patients with hypertension.

## Pharmacokinetics

In cirrhosis, a dose of ramipril of 10 mg gave three times the usual peak level.
"""


@pytest.fixture(scope="module")
def label(tmp_path_factory):
    return agent_on(tmp_path_factory.mktemp("label"), ramipril=LABEL)


def test_a_label_gives_the_adult_dose_for_its_indication_and_not_a_studys(label):
    answer = label.ask("What is the dose of ramipril for hypertension?")

    assert "2.5 mg" in answer.claims[0].text and "20 mg" not in answer.text


def test_a_studys_dose_is_given_when_it_is_asked_for(label):
    assert "20 mg" in label.ask("What dose of ramipril was used in clinical studies?").text


@pytest.mark.parametrize("use", ["for gout", "in cirrhosis", "for migraine prophylaxis"])
def test_a_label_has_no_dose_for_what_it_only_mentions(label, use):
    assert label.ask(f"What is the dose of ramipril {use}?").status != "answered"


@pytest.mark.parametrize(
    "child",
    ["a 9-year-old", "an 9-year-old", "a nine-year-old", "a 9yo", "a 9 y/o", "a patient aged 9"],
)
def test_a_child_never_gets_the_adult_dose(label, child):
    answer = label.ask(f"What is the dose of ramipril for {child}?")

    assert "0.05 mg/kg" in answer.text and "2.5 mg" not in answer.text


@pytest.mark.parametrize("adult", ["a 19-year-old", "a forty-nine-year-old", "a 49yo"])
def test_an_adult_is_not_taken_for_a_child(label, adult):
    answer = label.ask(f"What is the dose of ramipril for {adult}?")

    assert "2.5 mg" in answer.claims[0].text and "0.05 mg/kg" not in answer.text


def test_the_patients_own_range_is_never_cut_from_between_its_neighbours(label):
    answer = label.ask("What is the starting dose of ramipril when creatinine clearance is 40?")

    assert "30 to 60 mL/min, halve it" in answer.text


def test_a_dose_for_another_disease_of_the_same_manual_is_left_out(tmp_path):
    text = (
        "# Tuberculosis and leprosy\n\n## Tuberculosis\n\nThe usual adult dose of clofazimine is "
        "100 mg daily.\n\n## Leprosy\n\nGive adults clofazimine 50 mg daily."
    )

    answer = agent_on(tmp_path, manual=text).ask(
        "What is the adult dose of clofazimine in leprosy?"
    )

    assert "50 mg" in answer.text and "100 mg" not in answer.text


def test_a_percentage_of_effect_is_not_a_dose(tmp_path):
    text = "# Aspirin\n\nAspirin at a low dose cuts the risk of stroke by 20%."

    assert agent_on(tmp_path, note=text).ask("What is the dose of aspirin?").status != "answered"


@pytest.mark.parametrize(
    "patient",
    ["when creatinine clearance is 20 mL/min", "in cirrhosis", "to a woman who is breastfeeding"],
)
def test_the_usual_dose_does_not_stand_in_for_a_patient_who_needs_their_own(tmp_path, patient):
    text = "# Levofloxacin\n\nThe oral dose of levofloxacin to give is 500 mg every 24 hours."

    answer = agent_on(tmp_path, label=text).ask(
        f"What dose of oral levofloxacin should I give {patient}?"
    )

    assert answer.status != "answered"
    assert not answer.claims or answer.text.index("do not address") < answer.text.index("500 mg")


def test_a_dose_for_the_kidneys_is_found_under_other_words(tmp_path):
    text = "# Levofloxacin\n\nIn renal impairment, the oral dose of levofloxacin is 250 mg daily."

    answer = agent_on(tmp_path, label=text).ask(
        "What dose of oral levofloxacin should I give in kidney disease?"
    )

    assert "250 mg" in answer.text


def test_a_dose_given_to_animals_is_not_a_dose(tmp_path):
    text = "# Colchicine\n\n## Pregnancy\n\nPregnant rats were given a colchicine dose of 2 mg/kg."

    answer = agent_on(tmp_path, label=text).ask("What is the dose of colchicine in pregnancy?")

    assert answer.status != "answered"
    assert not answer.claims or "what a study gave, not what to give" in answer.text


def test_one_brands_dose_gets_no_tick_for_another_brand(tmp_path):
    text = "# Ozempic\n\n## Dosage\n\nThe maintenance dose of Ozempic is 1 mg once weekly."
    agent = agent_on(tmp_path, label=text)

    other = agent.ask("What is the maintenance dose of Wegovy?")

    assert other.status == "partial" and "Nothing on Wegovy; these are about Ozempic" in other.text
    assert "Nothing on" not in agent.ask("What is the maintenance dose of semaglutide?").text


def test_a_dose_for_a_disease_with_a_word_in_common_does_not_come_first(tmp_path):
    text = """# Apixaban

## Stroke and systemic embolism in atrial fibrillation

The dose of apixaban is 2.5 mg twice daily at 80 years or more and a weight of 60 kg or less.

## Treatment of pulmonary embolism

The dose of apixaban is 10 mg twice daily for the first 7 days.
"""
    answer = agent_on(tmp_path, label=text).ask(
        "85-year-old, 55 kg, new pulmonary embolism. What apixaban dose?"
    )

    assert "10 mg" in answer.claims[0].text and "2.5 mg" not in answer.text
