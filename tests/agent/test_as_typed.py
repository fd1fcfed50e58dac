"""Questions as people type them: shorthand, brands, slips, stories and follow-ups."""

import pytest

from support.agents import agent_on


def converse(agent, *messages):
    thread = None
    for message in messages:
        answer = agent.ask(message, thread=thread)
        thread = answer.thread
    return answer


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("metformin CI egfr?", "below 30"),
        ("doxy dose acne", "100 mg once daily"),
        ("max dose of Actos?", "45 mg"),
        ("what is the maximum dose of pioglitazoen", "45 mg"),
        (
            "Sorry to go on, but we were at my sister's last week for her birthday and got "
            "talking, and she said her neighbour had a dreadful time with his tablets. I have "
            "been on metformin since the spring and I do wonder. What side effects does it have? "
            "I would ask the doctor but you can never get an appointment these days.",
            "Diarrhoea",
        ),
    ],
)
def test_the_answer_is_found(agent, question, expected):
    assert expected in agent.ask(question).text.replace("**", "")


def test_an_abbreviation_is_learnt_from_the_library(tmp_path):
    text = (
        "# Burns\n\n## Terms\n\nThe wound depth index (WDX) is scored on admission.\n\n## Referral"
        "\n\nRefer to a burns unit when the wound depth index is above 4.\n\nDress burns daily."
    )

    assert "above 4" in agent_on(tmp_path, burns=text).ask("WDX for referral?").claims[0].text


def test_a_pronoun_keeps_the_drug_and_drops_what_was_asked_of_it(agent):
    answer = converse(agent, "What is the starting dose of gliclazide?", "and its adverse effects?")

    assert "gliclazide" in answer.question and "starting dose" not in answer.question
    assert "Gliclazide" in answer.claims[0].text and "ypoglycaemia" in answer.claims[0].text


def test_the_patient_is_carried_until_the_subject_changes(agent):
    first = "Maximum daily dose of metformin for a 78-year-old with an eGFR of 50?"

    lower = converse(agent, first, "what if it is 38?")
    assert "1,000 mg" in lower.claims[0].text
    assert lower.patient.describe().startswith("78 years old, kidney impairment, eGFR 38")

    other = converse(agent, first, "How is glaucoma treated?")
    assert (other.question, other.patient) == ("How is glaucoma treated?", None)


def test_thanks_is_not_searched_and_does_not_end_the_subject(agent):
    first = agent.ask("What is the starting dose of gliclazide?")

    thanked = agent.ask("thanks", thread=first.thread)

    assert not thanked.evidence and not any(step.probes for step in thanked.trace)
    assert "gliclazide" in agent.ask("and its adverse effects?", thread=first.thread).question
