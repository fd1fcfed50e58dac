"""What is recommended, and where sources differ."""

import pytest

from guidegraph import Agent, GuidegraphError, Library
from guidegraph.kg.knowledge.recommendations.grades import grades_in
from guidegraph.tools import recommendation_tools


def test_numbered_paragraphs_are_found_and_research_and_rationale_are_not(shelf):
    found = shelf.recommendations(documents=["nice.md"])
    assert [each.number for each in found] == ["1.1.1", "1.1.2", "1.1.3", "1.2.1", "1.2.2"]
    assert (found[1].direction, found[1].dated) == ("against", 2019)
    assert (found[0].direction, found[0].patients) == ("for", "adults with hypertension")
    assert found[2].text.endswith("Explain the reason for the referral. [2019]")


def test_strength_and_grade_are_as_printed(shelf):
    found = shelf.recommendations(documents=["who.md"])
    assert [(each.strength, each.grade) for each in found] == [
        ("Strong", "moderate"),
        ("I", "B"),
        ("IIa", "C"),
    ]
    assert found[1].text == "Atenolol is recommended in adults with hypertension."


@pytest.mark.parametrize(
    ("printed", "strength", "grade"),
    [
        ("(I+, Good Quality, Strong Recommendation)", "Strong", "I+, Good Quality"),
        ("(conditional recommendation, very low-quality evidence)", "conditional", "very low"),
        ("[Strength of Recommendation: Moderate; C Evidence]", "Moderate", "C"),
        ("(Class IIb, Level B-NR)", "IIb", "B-NR"),
        ("(Grade 1B)", "1", "B"),
        ("(B recommendation)", "B", ""),
    ],
)
def test_the_ways_to_print_a_grade(printed, strength, grade):
    assert [found[1:] for found in grades_in(f"Give it daily. {printed}")] == [(strength, grade)]


def test_by_number_and_by_topic(shelf):
    assert [r.number for r in shelf.recommendations(None, ["nice.md"], "1.2")] == ["1.2.1", "1.2.2"]
    assert {r.document for r in shelf.recommendations("benzoyl peroxide")} == {"acne.md"}
    assert shelf.recommendations("colchicine for gout") == []
    with pytest.raises(GuidegraphError, match=r"nice\.md"):
        shelf.recommendations(documents=["nice"])


def test_a_comparison_marks_what_differs_and_shows_who_is_silent(shelf):
    positions = {each.source: each for each in shelf.compare("blood pressure target")}
    nice, who = positions["NICE"], positions["WHO"]
    assert (nice.documents, nice.conflicts, who.conflicts) == (["nice.md"], ["WHO"], ["NICE"])
    first = nice.recommendations[0]
    assert "below 140/90 mmHg" in [first.text[mark.start : mark.end] for mark in first.marks]
    assert not any("150/95" in each.text for each in [*nice.recommendations, *nice.remarks])
    assert positions["AAD"].silent
    assert not nice.silent


def test_a_conflict_needs_the_same_patients(shelf):
    assert {p.source for p in shelf.compare("atenolol") if p.conflicts} == {"NICE", "WHO"}
    doses = [position for position in shelf.compare("amlodipine") if not position.silent]
    assert [position.conflicts for position in doses] == [[], []]


def test_a_question_on_two_sources_gets_a_table_of_their_present_advice(shelf):
    answer = Agent(shelf).ask("How do NICE and WHO differ on the blood pressure target?")
    assert "|Source|What it says|" in answer.text
    assert "140/90" in answer.text
    assert "130/80" in answer.text
    assert "150/95" not in answer.text
    assert {citation.document for citation in answer.citations} == {"nice.md", "who.md"}


def test_a_recommendation_is_asked_for_by_its_number(shelf):
    answer = Agent(shelf).ask("What does NICE recommendation 1.1.2 say?")
    assert "Do not offer atenolol" in answer.text
    assert (answer.status, [c.document for c in answer.citations]) == ("answered", ["nice.md"])


def test_a_question_on_editions_gets_what_changed_or_that_nothing_did(shelf):
    agent = Agent(shelf)
    changed = agent.ask("What changed on amlodipine between the 2011 and 2019 NICE guidelines?")
    assert (
        changed.text.index("10 mg") < changed.text.index("**After**") < changed.text.index("5 mg")
    )
    same = agent.ask("Did NICE change its blood pressure target between 2011 and 2019?")
    assert "Nothing changed" in same.text
    absent = agent.ask("What changed on colchicine between the 2011 and 2019 NICE guidelines?")
    assert "Nothing changed" not in absent.text


def test_the_tools_keep_to_their_documents(shelf):
    listing, comparing, changes = recommendation_tools(shelf, documents=["nice.md", "who.md"])
    assert "atenolol" in listing.invoke({"number": "1.1.2"})
    assert '"NICE" conflicts with "WHO"' in comparing.invoke({"topic": "atenolol"})
    assert "outside" in changes.invoke({"older": "nice_2011.md", "newer": "nice.md"})


def test_a_row_with_last_editions_class_and_this_ones_has_this_ones(tmp_path):
    row = "|Rescue thrombolysis is recommended on deterioration.|IIa|I|"
    (tmp_path / "new.md").write_text(f"# Embolism\n\n|Advice|2014|2019|\n|-|-|-|\n{row}\n")
    with Library.open(tmp_path / "library") as library:
        library.ingest(tmp_path / "new.md")
        assert [(each.strength, each.grade) for each in library.recommendations()] == [("I", "")]


def test_of_a_publishers_many_documents_the_closest_are_compared(tmp_path):
    for number in range(20):
        advice = "allopurinol for gout with tophi" if number == 19 else "rest and ice for gout"
        (tmp_path / f"{number:02}.md").write_text(
            f"---\npublisher: NICE\n---\n# Ward {number} handbook\n\n1.1.1 Offer {advice}.\n"
        )
    with Library.open(tmp_path / "library") as library:
        library.ingest(*tmp_path.glob("*.md"))
        (position,) = library.compare("gout with tophi")
    assert position.recommendations[0].document == "19.md"
