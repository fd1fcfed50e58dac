"""A claim that only leaves something out can still be wrong."""

import pytest

from guidegraph import check_claim

TITLE = "Gout in adults (2024) › "


@pytest.mark.parametrize(
    ("evidence", "wrong", "lost", "faithful"),
    [
        (
            "For eGFR above 30:\n• offer metformin\n• review in 3 months.",
            "Offer metformin.",
            "above 30",
            "Offer metformin when the eGFR is over 30.",
        ),
        (
            "For eGFR above 30:\nOffer metformin.",
            "Offer metformin.",
            "above 30",
            "For an eGFR above 30, offer metformin.",
        ),
        (
            "In pregnancy:\n• offer labetalol\n• review weekly.",
            "Offer labetalol.",
            "pregnancy",
            "Offer labetalol during pregnancy.",
        ),
        (
            f"{TITLE}Kidney disease › Flares\n• Offer prednisolone.\n• Rest the joint.",
            "Offer prednisolone.",
            "kidney",
            "Offer prednisolone for flares in kidney disease.",
        ),
        (
            "Clearance: below 30 ml/min | Drug: allopurinol | Dose: 50 mg daily",
            "The dose of allopurinol is 50 mg daily.",
            "below 30",
            "At a clearance below 30 ml/min, the dose of allopurinol is 50 mg daily.",
        ),
        (
            "Consider a statin for adults aged under 60 with gout and a risk above 10%.",
            "Consider a statin for adults with gout and a risk above 10%.",
            "under 60",
            "For adults under 60 with gout and a risk above 10%, consider a statin.",
        ),
        (
            "The starting dose in patients taking diuretics is 5 mg once a day.",
            "The starting dose is 5 mg once a day.",
            "diuretics",
            "For patients on diuretics, the starting dose is 5 mg once a day.",
        ),
        (
            "Naproxen is contraindicated in patients with:\n• severe kidney disease\n• an ulcer.",
            "Naproxen is contraindicated in patients with kidney disease.",
            "severe",
            "Naproxen is contraindicated in patients with an ulcer.",
        ),
        (
            "If allopurinol fails, consider:\n• probenecid (if the eGFR is above 50) or\n• rest.",
            "If allopurinol fails, consider probenecid.",
            "above 50",
            "If allopurinol fails and the eGFR is above 50, consider probenecid.",
        ),
        (
            "Do not use an oral antibiotic as monotherapy for acne.",
            "Do not use an oral antibiotic for acne.",
            "monotherapy",
            "An oral antibiotic should not be used as monotherapy for acne.",
        ),
        (
            "Starting metformin is not recommended at an eGFR of 30 to 45.",
            "Metformin is not recommended at an eGFR of 30 to 45.",
            "starting",
            "Initiating metformin is not recommended at an eGFR of 30 to 45.",
        ),
        (
            "If allopurinol is contraindicated or not tolerated, offer febuxostat.",
            "Offer febuxostat.",
            "allopurinol",
            "Offer febuxostat if allopurinol is contraindicated.",
        ),
        (
            "Do not use bandages to treat infected eczema.",
            "Do not use bandages to treat eczema.",
            "infected",
            "Bandages should not be used to treat infected eczema.",
        ),
        (
            "Do not give aliskiren with lisinopril in diabetes.",
            "Do not give lisinopril in diabetes.",
            "aliskiren",
            "In diabetes, do not give aliskiren with lisinopril.",
        ),
        (
            "If rest does not help, offer:\n• naproxen or\n• colchicine.",
            "If rest does not help, offer naproxen and colchicine.",
            '"or"',
            "If rest does not help, offer naproxen or colchicine.",
        ),
        (
            "If ramipril is not enough, offer amlodipine in addition.",
            "If ramipril is not enough, switch to amlodipine.",
            "switch",
            "If ramipril is not enough, add amlodipine.",
        ),
        (
            "Avoid it in young children < 6 years or in young children with an eGFR < 30.",
            "Avoid it in young children.",
            "< 6 years",
            "Avoid it in young children under 6 years.",
        ),
        (
            "Drug: ethambutol | Side effects: poor colour vision | Contraindications: neuritis",
            "Ethambutol is contraindicated in poor colour vision.",
            "side effects",
            "Ethambutol is contraindicated in neuritis.",
        ),
        (
            "Check the urate level in people with gout and:\n• diabetes or\n• tophi.",
            "Check the urate level in people with gout.",
            "diabetes",
            "Check the urate level in people with gout and diabetes.",
        ),
    ],
)
def test_a_limit_must_be_kept(evidence, wrong, lost, faithful):
    check = check_claim(wrong, evidence)
    assert not check.supported
    assert lost in " ".join(check.reasons)
    assert check_claim(faithful, evidence).reasons == []


def test_a_title_need_not_be_repeated():
    evidence = "Eczema in under 12s › Emollients\n• Offer emollients every day.\n• Avoid soap."
    assert check_claim("Offer emollients every day.", evidence).supported


def test_a_discussion_is_not_an_offer():
    evidence = "Discuss starting allopurinol with adults who have gout."
    assert not check_claim("Offer allopurinol to adults who have gout.", evidence).supported


def test_a_number_may_follow_an_abbreviations_full_stop():
    evidence = "The dose of rifampicin is 10 mg/kg (max.600mg)."
    claim = "The dose of rifampicin is 10 mg/kg, to a maximum of 600 mg."
    assert check_claim(claim, evidence).reasons == []
