import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guidegraph.graph.claims.check import LONGEST_EVIDENCE, check_claim
from guidegraph.kg.errors import InputError

TABLE = (
    "Gout in adults\nFlares › Doses\n"
    "Drug: colchicine | Dose: 500 micrograms twice daily | Maximum per course: 6 mg\n"
    "Drug: naproxen | Dose: 250 mg every 8 hours | Maximum per course: 5 g"
)
CONDITION = "Offer antibiotics if the person is systemically unwell or has a fever above 38°C."
WEEKLY = "Methotrexate is started at 7.5 mg once weekly, with folic acid 5 mg on another day."
CONSIDER = "Consider a 12-week course of oral doxycycline for severe rosacea."
TEETH = "Do not use tetracyclines in children under 8 years, because they can stain the teeth."
TARGETS = (
    "Aim for a blood pressure below 140/90 mmHg in adults under 80 "
    "and below 150/90 mmHg in those aged 80 and over."
)
COUGH = "Cough occurred in 11% of patients on ramipril and 3% of those on valsartan."
ANY_OF = "Refer if:\n• the diagnosis is uncertain or\n• more than 10% of the skin is affected."
ALL_OF = "Offer surgery if:\n• drops have failed and\n• the visual field is shrinking."
LIGHT = "Narrowband UVB is more effective than broadband UVB and carries a lower risk of burning."
SCREEN = "Screen type 1 diabetes 5 years after diagnosis and type 2 diabetes at diagnosis."
CHINESE = "轻度湿疹首选外用润肤剂，每日2次。口服甲氨蝶呤可用于重度湿疹，孕妇禁用。"


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("The dose of colchicine is 0.5 mg twice a day [2].", TABLE),
        ("For gout flares, naproxen is given as 250 mg three times a day.", TABLE),
        ("People with a fever over 38°C should be offered antibiotics.", CONDITION),
        ("The starting dose of methotrexate is 7.5 mg a week.", WEEKLY),
        ("Oral doxycycline for twelve weeks is an option in severe rosacea.", CONSIDER),
        ("Tetracyclines should be avoided in children younger than eight.", TEETH),
        ("For adults aged 80 or older the target is less than 150/90 mmHg.", TARGETS),
        ("Cough was more common with ramipril (11%) than with valsartan (3%).", COUGH),
        ("Referral is advised when over 10% of the skin is affected.", ANY_OF),
        ("Broadband UVB is less effective than narrowband UVB.", LIGHT),
        ("Smoking raises the risk of chronic kidney disease.", "Smoking increases CKD risk."),
        ("轻度湿疹首选外用润肤剂", CHINESE),
    ],
)
def test_rewording_is_supported(claim, evidence):
    check = check_claim(claim, evidence)
    assert (check.supported, check.reasons) == (True, [])


@pytest.mark.parametrize(
    ("claim", "evidence", "reason"),
    [
        ("The dose of colchicine is 500 mg twice daily.", TABLE, '"500 mg"'),
        ("The dose of colchicine is 250 mg every 8 hours.", TABLE, "something else"),
        ("The dose of colchicine is 6 mg.", TABLE, "something else"),
        ("Offer antibiotics.", CONDITION, "condition"),
        ("Offer antibiotics for a fever below 38°C.", CONDITION, "below 38"),
        ("Methotrexate is started at 7.5 mg once daily.", WEEKLY, "once daily"),
        ("Methotrexate is started at 7.5 mg.", WEEKLY, "once weekly"),
        ("Methotrexate is started at 5 mg once weekly.", WEEKLY, "something else"),
        ("Severe rosacea must be treated with oral doxycycline.", CONSIDER, "firmer"),
        ("Those who have severe rosacea are required to take doxycycline.", CONSIDER, "firmer"),
        ("Consider oral doxycycline for mild rosacea.", CONSIDER, '"mild"'),
        ("Consider oral minocycline for severe rosacea.", CONSIDER, "minocycline"),
        ("Consider topical doxycycline for severe rosacea.", CONSIDER, "topical"),
        ("Tetracyclines can be used in children under 8 years.", TEETH, "evidence"),
        ("Do not use tetracyclines in pregnancy.", TEETH, "pregnancy"),
        ("For adults under 80, aim for below 150/90 mmHg.", TARGETS, "something else"),
        ("Cough occurred in 11% of patients on valsartan.", COUGH, "something else"),
        ("Offer surgery if drops have failed.", ALL_OF, "condition"),
        ("Broadband UVB is more effective than narrowband UVB.", LIGHT, "other way"),
        ("Screen type 2 diabetes 5 years after diagnosis.", SCREEN, "something else"),
        (f"{COUGH} It is caused by dry air.", COUGH, "claim"),
        ("口服甲氨蝶呤可用于重度湿疹。", CHINESE, "excerpt"),
        ("轻度湿疹首选外用润肤剂，每日3次。", CHINESE, "excerpt"),
        ("Emollients are used 2 times a day.", CHINESE, "translation"),
        ("Cobalt is the commonest allergen.", "Nickel is the commonest allergen.", "nickel"),
        (
            "Pyridoxine can cause neuropathy, which is prevented by isoniazid.",
            "Isoniazid can cause neuropathy, which is prevented by pyridoxine.",
            "isoniazid",
        ),
        ("Give " + "5 mg, " * 30, WEEKLY, "too long"),
        ("", COUGH, "empty"),
        (COUGH, " ", "empty"),
    ],
)
def test_a_change_of_meaning_is_not(claim, evidence, reason):
    check = check_claim(claim, evidence)
    assert not check.supported
    assert reason in " ".join(check.reasons)


def test_the_end_of_long_evidence_is_read():
    evidence = "Clinics keep records of their visits. " * 300 + WEEKLY
    assert check_claim(WEEKLY.replace("is started", "starts"), evidence).supported
    with pytest.raises(InputError, match="in parts"):
        check_claim("Anything.", "x" * (LONGEST_EVIDENCE + 1))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 999), st.integers(1, 999))
def test_another_dose_never_passes(stated, claimed):
    check = check_claim(f"Give {claimed} mg of atenolol.", f"Give atenolol {stated} mg.")
    assert check.supported == (stated == claimed)


PIECES = "5|0|1/2|mg|to|-|and|not|if|,|(|)|than|daily|every|half|one|%|≥|\n|• |:|.|aspirin|men|"
PIECES += "higher|respectively|type 2|but|from|between|weeks|İ|孕|BP|or more|twice|in|with"
JUMBLE = st.lists(st.sampled_from([*PIECES.split("|"), "|"]), max_size=14).map(" ".join)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(JUMBLE, JUMBLE)
def test_no_text_around_it_hides_a_changed_dose(before, after):
    sentence = "{}. Give colchicine {} mg daily. {}".format
    check = check_claim(sentence(before, 917, after), sentence(before, 613, after))

    assert not check.supported and any("917" in reason for reason in check.reasons)
