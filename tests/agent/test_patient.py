"""The patient decides which row comes first, and which warning comes before it."""

import pytest

from support.agents import agent_on

BY_WEIGHT = """# Enoxaparin

## Dose by weight

- For a weight of no more than 50 kg, give enoxaparin 20 mg daily.
- For a weight of not less than 100 kg, give enoxaparin 60 mg daily.
"""
BY_PLATELETS = """# Dalteparin

| Platelet count | Dose of dalteparin |
|-|-|
| Above 50,000 | 200 units/kg |
| 25,000 to 50,000 | 100 units/kg |
| Below 25,000 | Withhold |
"""
ANTIBIOTICS = """# Acne

| Medicine | Dose | Advantages | Disadvantages |
|-|-|-|-|
| Lymecycline | 408 mg once daily | May be taken with food | Not for use in pregnancy |
| Erythromycin | 500 mg twice daily | Cheap | Upsets the stomach |
"""


@pytest.mark.parametrize(("weight", "dose", "other"), [(120, 60, 20), (45, 20, 60), (50, 20, 60)])
def test_a_bound_is_read_with_its_negation(tmp_path, weight, dose, other):
    agent = agent_on(tmp_path, label=BY_WEIGHT)

    answer = agent.ask(f"What is the dose of enoxaparin for a {weight} kg patient?")

    assert f"{dose} mg" in answer.claims[0].text and f"{other} mg" not in answer.text
    assert answer.patient.weight == weight


def test_a_patient_between_the_branches_gets_no_tick(tmp_path):
    answer = agent_on(tmp_path, label=BY_WEIGHT).ask("Dose of enoxaparin for a 75 kg patient?")

    assert answer.status != "answered"


@pytest.mark.parametrize("count", ["40000", "40,000", "40 000"])
def test_a_count_finds_its_row_however_it_is_written(tmp_path, count):
    agent = agent_on(tmp_path, label=BY_PLATELETS)

    answer = agent.ask(f"What is the dose of dalteparin with platelets of {count}?")

    assert "100 units/kg" in answer.claims[0].text and "200 units" not in answer.text


def test_the_row_that_forbids_comes_before_the_dose_being_taken(agent):
    answer = agent.ask("eGFR is now 22, on metformin 1 g twice daily. What should the dose be?")

    assert "elow 30" in answer.claims[0].text and "2,000 mg" not in answer.text
    assert answer.patient.describe() == "kidney impairment, eGFR 22; takes metformin"


@pytest.mark.parametrize(
    "patient", ["a pregnant woman", "a woman in her second trimester", "a 28F, 14 weeks gestation"]
)
def test_the_cell_that_warns_is_never_cut_from_its_row(tmp_path, patient):
    answer = agent_on(tmp_path, acne=ANTIBIOTICS).ask(f"What dose of lymecycline for {patient}?")

    assert "Not for use in pregnancy" in answer.claims[0].text and answer.patient.pregnancy


def test_a_warning_that_was_not_asked_for_comes_first(agent):
    answer = agent.ask("What is the dose of isotretinoin? She is 10 weeks pregnant.")

    assert "contraindicated in pregnancy" in answer.claims[0].text


def test_a_factor_that_the_sources_pass_over_is_named(agent):
    answer = agent.ask("What is the maximum dose of pioglitazone in a woman who is breastfeeding?")

    assert answer.status != "answered"
    assert "do not address: breastfeeding" in answer.text


def test_what_was_not_given_is_asked_for_only_where_the_advice_turns_on_it(tmp_path_factory, agent):
    by_weight = agent_on(tmp_path_factory.mktemp("label"), label=BY_WEIGHT).ask(
        "What is the dose of enoxaparin?"
    )

    assert "20 mg" in by_weight.text and "60 mg" in by_weight.text
    assert "weight, which you did not give" in by_weight.text
    assert "did not give" not in agent.ask("What is the maximum dose of pioglitazone?").text


def test_a_clinician_in_an_emergency_gets_one_line_and_then_the_dose(tmp_path):
    text = "# Anaphylaxis\n\nGive adults adrenaline 500 micrograms IM for anaphylaxis."

    answer = agent_on(tmp_path, resus=text).ask(
        "Pt in anaphylaxis now after IV co-amoxiclav, BP 70/40, stridor. Adrenaline dose IM?"
    )

    advice = answer.text.split("\n")[0]
    assert answer.urgent and len(advice.split()) < 20 and "500 micrograms" in answer.text


def test_a_patient_who_has_overdosed_gets_no_doses(agent):
    first = agent.ask("What is the dose of gliclazide?")

    answer = agent.ask("I took 20 of them", thread=first.thread)

    assert answer.urgent and not answer.citations and " mg" not in answer.text


def test_a_list_of_warnings_does_not_come_first_for_a_word_in_its_lead_in(tmp_path):
    text = """# Atorvastatin

## Dosage

For children aged 10 to 17 years, the maximum dose of atorvastatin is 20 mg daily.

## Before use

Do not use atorvastatin if you or your child:

- have active liver disease
- are taking ciclosporin
"""
    answer = agent_on(tmp_path, label=text).ask("Maximum dose of atorvastatin for a 13-year-old?")

    assert "20 mg" in answer.claims[0].text


def test_an_option_that_is_ruled_out_for_the_patient_gets_no_tick(tmp_path):
    text = """# Acne

| Severity | Oral antibiotic | Disadvantages |
|-|-|-|
| Moderate to severe | Doxycycline once daily | Not for use under the age of 12 |
"""
    answer = agent_on(tmp_path, acne=text).ask("Which oral antibiotic for severe acne at age 8?")

    assert answer.status == "partial" and "not for this patient" in answer.text


CHILDREN = """# Metformin

## Pediatric dosage

- For pediatric patients 10 years of age and older, the starting dose is 500 mg twice daily.
- Increase the dose by 500 mg weekly, up to a maximum of 2,000 mg per day.
"""


def test_a_child_below_the_age_limit_gets_no_tick(tmp_path):
    agent = agent_on(tmp_path, label=CHILDREN)

    for question in ("metformin dose for 6 year old", "Maximum dose of metformin at age 6?"):
        answer = agent.ask(question)
        assert answer.status != "answered" and "6 years old" in " ".join(answer.missing)
    assert "does not include" not in agent.ask("metformin dose for 12 year old").text


def test_a_range_of_adult_ages_does_not_address_a_child(tmp_path):
    text = "# Warfarin\n\nStart warfarin at a dose of 10 mg in patients aged under 60 years."

    answer = agent_on(tmp_path, label=text).ask("What is the dose of warfarin for a 5-year-old?")

    assert answer.status != "answered" and "do not address: 5 years old" in answer.text


def test_a_guidelines_warning_on_something_else_does_not_come_before_the_dose(tmp_path):
    text = """# Anaphylaxis

Give children adrenaline 10 micrograms/kg IM.

Repeat adrenaline after 5 minutes.

Start an adrenaline infusion after two doses.

Avoid colloid in children.
"""
    answer = agent_on(tmp_path, resus=text).ask("What is the dose of adrenaline for an 8-year-old?")

    assert "10 micrograms/kg" in answer.claims[0].text
