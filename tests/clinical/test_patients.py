"""What is read of a patient, and whether a statement is for them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guidegraph.kg.clinical.comparison import compare
from guidegraph.kg.clinical.patient import Patient, read_patient
from guidegraph.kg.clinical.statement import read_statement


def patient(text):
    return read_patient(read_statement(text), [])


@pytest.mark.parametrize(
    ("text", "understood"),
    [
        (
            "a 78-year-old woman of 54 kg, eGFR 28",
            "78 years old, female, 54 kg, kidney impairment, eGFR 28",
        ),
        ("eGFR 85", "eGFR 85"),
        ("she is in her second trimester", "pregnancy"),
        ("we are trying for a baby", "pregnancy"),
        ("not pregnant, no renal impairment", ""),
        ("an 18-month-old", "18 months old"),
        ("Child-Pugh B cirrhosis", "liver impairment"),
        ("How often is renal function checked?", ""),
        ("We have three small children. Can I take 2 tablets?", ""),
        ("for adults and children", ""),
        ("my patient 6 days after surgery", ""),
        ("Type 2 diabetes, step 1, an SGLT-2 inhibitor", ""),
    ],
)
def test_what_is_understood(text, understood):
    assert patient(text).describe() == understood


@pytest.mark.parametrize(
    ("who", "statement", "factor", "verdict"),
    [
        ("120 kg", "No more than 50 kg: 20 mg", "weight", "outside"),
        ("120 kg", "Not less than 100 kg: 60 mg", "weight", "fits"),
        ("50 kg", "No more than 50 kg: 20 mg", "weight", "fits"),
        ("50 kg", "Less than 50 kg: 20 mg", "weight", "outside"),
        ("6 kg", "Weight: 3 to <6 kg | Dose: 5 mg", "weight", "outside"),
        ("6 kg", "Weight (kg): 6 - 9.9 | Dose: 10 mg", "weight", "fits"),
        ("60 kg", "Give 5 mg/kg, up to 400 mg.", "weight", "silent"),
        ("platelets of 40000", "Platelets above 50,000: 10 mg", "platelets", "outside"),
        ("platelets of 40000", "If platelets are 25 to 50 × 10⁹/L, halve it.", "platelets", "fits"),
        ("eGFR 22", "eGFR (mL/min/1.73 m²): Below 30 | Dose: Do not use", "eGFR", "fits"),
        ("eGFR 22", "At an eGFR ≥30 and <45, give half.", "eGFR", "outside"),
        ("eGFR 50", "Avoid in severe renal impairment.", "eGFR", "conflicts"),
        ("creatinine 160", "Reduce it if serum creatinine is ≥1.5 mg/dL.", "creatinine", "fits"),
        (
            "K 4.8",
            "If the blood potassium level is 4.5 mmol/l or less, add it.",
            "potassium",
            "outside",
        ),
        ("an 84-year-old", "For adults aged under 80, aim lower.", "age", "outside"),
        ("an 84-year-old", "For people aged 80 and over, aim higher.", "age", "fits"),
        ("an 18-month-old", "Use in children 2 years and older.", "age", "outside"),
        ("an 11.5-year-old", "Children 6 to 11 years: 5 mg.", "age", "fits"),
        ("a 9-year-old", "Adults take 10 mg.", "age", "conflicts"),
        ("a 60-year-old", "Treat patients for more than 12 months.", "age", "silent"),
        ("second trimester", "Not for use in pregnancy.", "pregnancy", "fits"),
        ("second trimester", "For non-pregnant adults, 10 mg.", "pregnancy", "silent"),
        ("QRISK score 6%", "Offer it at a QRISK score of 10% or more.", "qrisk", "outside"),
    ],
)
def test_whether_a_statement_is_for_the_patient(who, statement, factor, verdict):
    assert compare(patient(who), read_statement(statement))[factor] == verdict


def test_a_lead_in_and_a_heading_limit_what_stands_under_them():
    item = read_statement("over 40 kg: 10 mg", "For children aged under 12:")
    ranged = read_statement("30 to 44: half the dose", "Dose by eGFR:")
    headed = read_statement(
        "Give 5 mg.", headings=("Dosing", "Creatinine clearance below 30 mL/min")
    )

    assert compare(patient("aged 15, 50 kg"), item) == {"age": "outside", "weight": "fits"}
    assert compare(patient("eGFR 38"), ranged)["eGFR"] == "fits"
    assert compare(patient("eGFR 38"), headed)["eGFR"] == "outside"


BOUNDS = {
    "below {}": lambda value, limit: value < limit,
    "no more than {}": lambda value, limit: value <= limit,
    "{} or less": lambda value, limit: value <= limit,
    "not less than {}": lambda value, limit: value >= limit,
    "at least {}": lambda value, limit: value >= limit,
    "more than {}": lambda value, limit: value > limit,
}


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from(sorted(BOUNDS)))
def test_a_weight_fits_just_the_bounds_that_hold_it(weight, limit, bound):
    statement = read_statement(f"If weighing {bound.format(f'{limit} kg')}, give 10 mg.")

    verdict = compare(Patient(weight=weight), statement)["weight"]

    assert verdict == ("fits" if BOUNDS[bound](weight, limit) else "outside")


def test_a_later_message_overrides_only_what_it_says():
    later = patient("a 70-year-old man, eGFR 25, K 5.6").updated(patient("eGFR is now 75"))

    assert later.describe() == "70 years old, male, potassium 5.6, eGFR 75"
