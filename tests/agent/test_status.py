"""The tick is earned, and an answer without it says what did not match."""

import pytest

from support.agents import agent_on


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("What is first-line for psoriasis?", "Little on psoriasis; these are about"),
        ("What is first-line for rosacea?", "Nothing on rosacea; these are about"),
        ("What is the starting dose of dapagliflozin?", "dapagliflozin"),  # its neighbours have one
        ("What is the dose of atorvastatin in chronic kidney disease?", "No dose of atorvastatin"),
        ("What is the dose of metformin for a 6-year-old?", "6 years old"),
        ("What does NICE recommend for acne?", "not from NICE"),
    ],
)
def test_a_near_miss_has_no_tick_and_says_what_it_lacks(agent, question, reason):
    answer = agent.ask(question)

    assert answer.status != "answered"
    if answer.claims:
        assert answer.text.startswith("*These passages may not answer")
        assert reason in answer.text.split("\n")[0] and reason in " ".join(answer.missing)


@pytest.mark.parametrize(
    "question", ["How is pulmonary embolism treated?", "Who won the World Cup in 1998?"]
)
def test_when_nothing_comes_near_the_closest_pages_are_named_and_not_quoted(
    agent, samples, question
):
    answer = agent.ask(question)

    assert (answer.status, answer.citations, answer.missing) == ("not_found", [], [question])
    assert "Closest sources" in answer.text and " mg" not in answer.text
    assert answer.confidence < 0.3 and answer.closest
    for source in answer.closest:
        assert source.quote.splitlines()[0][:20] in samples.page(source.document, source.page).text


def test_one_unknown_word_does_not_refuse_a_question_whose_page_was_found(agent):
    answer = agent.ask("At what eGFR is metformin contraindicated with zorblatin?")

    assert answer.status == "partial"
    assert "I do not know ‘zorblatin’" in answer.text and "below 30" in answer.text


def test_a_recommendation_comes_before_its_rationale(tmp_path):
    text = """# Gout

## Why the committee made the recommendations

The committee discussed the evidence on colchicine for a gout flare, and noted that two trials of
colchicine for a gout flare showed less pain than placebo.

## Recommendations

1.3.1 Offer colchicine or naproxen for a gout flare.
"""
    answer = agent_on(tmp_path, gout=text).ask("What should be offered for a gout flare?")

    assert answer.claims[0].text.startswith("1.3.1 Offer colchicine")


def test_what_two_documents_both_say_is_said_once_and_cited_twice(tmp_path):
    line = "Start allopurinol at 100 mg once daily after food."
    agent = agent_on(tmp_path, one=f"# Gout\n\n{line}", two=f"# Allopurinol tablets\n\n{line}")

    answer = agent.ask("What is the starting dose of allopurinol?")

    assert answer.text.count("100 mg") == 1
    assert {citation.document for citation in answer.citations} == {"one.md", "two.md"}


def test_a_row_is_drawn_as_a_table_with_all_its_cells(agent):
    lines = (
        agent.ask("What is the dose of doxycycline for acne?").text.replace("**", "").split("\n")
    )

    header = lines.index("|Medicine|Dose|Common adverse effects|")
    assert lines[header + 2].startswith(r"|Doxycycline\*|100 mg once daily|Photosensitivity")
    assert not any(line.strip("- ") == "…" for line in lines)


TWO_STEPS = {
    "eczema": "# Eczema\n\nFor suspected eczema herpeticum, start aciclovir at once.",
    "list": "# Essential medicines\n\nThe therapeutic alternative to aciclovir is valaciclovir.\n\n"
    "For chickenpox, the dose of aciclovir is 800 mg five times daily.",
}


def test_the_passage_that_names_the_bridge_is_not_taken_for_the_answer(tmp_path):
    answer = agent_on(tmp_path, **TWO_STEPS).ask(
        "What is the therapeutic alternative to the drug that is started for eczema herpeticum?"
    )

    assert "valaciclovir" in answer.text


def test_a_dose_that_is_reached_by_steps_gets_no_tick(tmp_path):
    answer = agent_on(tmp_path, **TWO_STEPS).ask(
        "What is the dose of the drug that is started for eczema herpeticum?"
    )

    assert answer.status == "partial"
