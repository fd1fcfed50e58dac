"""The agent with no language model, on the sample guidelines."""

import asyncio
import random
import re

import pytest

from guidegraph import Agent, Answer, GuidegraphError, Library, Step
from support.agents import agent_on

KIDNEY, DIABETES = "chronic_kidney_disease.pdf", "type_2_diabetes.pdf"
CONTRAINDICATED = "At what eGFR is metformin contraindicated?"
CHAINED = "Which treatments for type 2 diabetes are contraindicated in chronic kidney disease?"
BRIDGED = "What is the maximum dose of the drug that is contraindicated in bladder cancer?"


def steps(answer, node):
    return [step for step in answer.trace if step.node == node]


def test_a_simple_question_is_quoted_from_its_page(agent, samples):
    answer = agent.ask(CONTRAINDICATED)

    first = answer.citations[0]
    assert (answer.status, answer.route, answer.urgent) == ("answered", "fast", False)
    assert answer.text.startswith("3.1 Metformin is contraindicated when the eGFR is **below 30")
    assert 0.8 <= answer.confidence <= 1 and answer.patient is None
    assert (first.document, first.page, first.year) == (KIDNEY, 1, 2025)
    assert first.quote in samples.page(KIDNEY, 1).text
    assert all(0 <= box.left < box.right <= 1 for box in first.boxes) and first.boxes
    assert {claim.verdict for claim in answer.claims} == {"quoted"}
    assert len(answer.evidence) >= 10
    assert [step.node for step in answer.trace] == [
        *("router", "orchestrator", "compress", "assess", "synthesize", "verify")
    ]


def test_a_cell_comes_with_its_row_column_and_footnote(agent):
    answer = agent.ask("What is the maximum daily dose of metformin at an eGFR of 38?")

    assert "30 to 44; Maximum daily dose of metformin: 1,000 mg" in answer.claims[0].text
    assert "Review the risk of lactic acidosis" in answer.text


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("eczema", "atopic dermatitis"),
        ("Can Mrs Okonkwo-Hale take isotretinoin in pregnancy?", "contraindicated"),
        ("metformin side effects", "Diarrhoea"),
        ("Is doxycycline safe in pregnancy?", "Do not use in pregnancy"),
    ],
)
def test_a_short_question_is_answered(agent, question, expected):
    assert expected in agent.ask(question).text


def test_rows_that_words_cannot_tell_apart_are_all_shown(tmp_path):
    table = "| Controlled | Progression | Review interval |\n|-|-|-|\n" + "".join(
        f"| {a} | {b} | {n} months |\n"
        for a, b, n in [("No", "No", 2), ("No", "Yes", 1), ("Yes", "No", 9)]
    )
    agent = agent_on(tmp_path, review=f"# Glaucoma review\n\n{table}")

    answer = agent.ask("What is the review interval in controlled glaucoma with no progression?")

    assert all(f"{n} months" in answer.text for n in (1, 2, 9))


def test_what_causes_or_examines_a_disease_is_not_listed_as_treating_it(tmp_path):
    agent = agent_on(
        tmp_path,
        eye="""# Glaucoma: diagnosis and management

Offer latanoprost for glaucoma. Referring patients on prednisolone to a specialist is recommended.
If latanoprost is contraindicated in a person with asthma, offer dorzolamide.

## Medications associated with glaucoma

| Group | Examples |
|-|-|
| Sulfa drugs | Topiramate |

## Medicines for glaucoma care

| Use | Medicines |
|-|-|
| Pupil dilating | Atropine |
| Pressure lowering | Timolol |
""",
    )

    listed = {fact.object.lower() for fact in agent.library.facts("glaucoma", "drug_treatment")}
    assert {"latanoprost", "timolol"} <= listed <= {"latanoprost", "timolol", "dorzolamide"}
    answer = agent.ask("Which drugs for glaucoma are contraindicated in asthma?")
    assert "**dorzolamide" not in answer.text


def test_a_threshold_stays_with_its_fact(samples):
    (fact,) = samples.facts("metformin", "contraindicated_in")

    assert (fact.object, fact.conditions) == ("eGFR", ["below 30 mL/min/1.73 m²"])


def test_a_quote_from_a_picture_says_so(agent):
    answer = agent.ask(
        "Within how many days is a first low eGFR repeated to exclude kidney injury?"
    )

    assert "14 days" in answer.text
    assert answer.citations[0].ocr and "read by OCR" in answer.text


def test_what_treats_a_disease_is_a_complete_list_with_each_item_cited(agent):
    answer = agent.ask("Which drugs treat type 2 diabetes?")

    listed = " ".join(re.findall(r"(?m)^- \*\*(.*?)\*\*", answer.text))
    assert all(name in listed for name in ("metformin", "gliclazide", "pioglitazone", "insulin"))
    assert all(citation.fact for citation in answer.citations)
    assert all(claim.citations for claim in answer.claims)


def test_each_treatment_is_looked_up_with_its_class_and_silence_is_named(agent):
    answer = agent.ask(CHAINED)

    warned, silent = answer.text.split("No such warning was found for")
    assert (answer.status, answer.route) == ("partial", "slow")
    assert "below 30" in warned and "gliclazide" in warned and "Avoid sulfonylureas" in warned
    assert "pioglitazone" in silent and "pioglitazone" not in warned.lower()
    assert "does not mean it is safe" in silent
    assert any(citation.fact for citation in answer.citations)
    assert {step.channel for step in steps(answer, "compress")} == {"semantic", "relational"}


def test_a_described_drug_is_found_first_and_then_looked_up(agent):
    answer = agent.ask(BRIDGED)

    assert "pioglitazone" in [bridge for step in answer.trace for bridge in step.bridges]
    assert "45 mg" in answer.claims[0].text and "bladder cancer" in answer.text


def test_a_reference_that_was_not_filled_is_never_searched(agent):
    answer = agent.ask("What is the dose of the drug that is given for Wilson disease?")

    searched = [str(call.arguments) for step in answer.trace for call in step.probes]
    assert answer.status != "answered" and not any("#" in text for text in searched)


def test_fast_escalates_on_thin_evidence_unless_it_is_the_mode(agent):
    question = "How is pulmonary embolism treated?"

    assert (agent.ask(question).route, agent.ask(question, mode="fast").route) == ("slow", "fast")
    assert "below 30" in agent.ask(CONTRAINDICATED, mode="slow").text


@pytest.mark.parametrize("budget", [{"max_hops": 1}, {"max_tool_calls": 1}, {"max_seconds": 1e-6}])
def test_a_budget_that_runs_out_gives_partial_with_what_is_missing(agent, budget):
    answer = agent.ask(BRIDGED, **budget)

    assert answer.status == "partial"
    assert any("budget ran out" in part for part in answer.missing)


def test_a_question_can_be_restricted_by_option_or_in_words(agent):
    question = "What is the maximum dose of metformin?"

    for answer in (
        agent.ask(question, documents=[DIABETES]),
        agent.ask(f"Using only {DIABETES}: {question}"),
    ):
        assert {item.document for item in answer.evidence} == {DIABETES}
        assert "2 g" in answer.text and "Only this part of the library" in answer.text


def test_sources_that_disagree_stand_side_by_side(tmp_path):
    page = "---\ntitle: Hypertension\npublisher: {}\nyear: {}\n---\n\n## Targets\n\n{}\n"
    agent = agent_on(
        tmp_path,
        one=page.format("NICE", 2019, "The blood pressure target is below 140/90 mmHg."),
        two=page.format("WHO", 2021, "The blood pressure target is below 130/80 mmHg."),
    )
    question = "What is the blood pressure target in hypertension?"

    text = agent.ask(question).text
    assert all(part in text for part in ("140/90", "NICE 2019", "130/80", "WHO 2021"))
    for first in ("NICE", "WHO"):
        assert agent.ask(question, prefer=[first]).citations[0].publisher == first
        assert {c.publisher for c in agent.ask(f"According to {first}: {question}").citations} == {
            first
        }


def test_an_older_edition_ranks_lower_is_labelled_and_can_be_hidden(tmp_path):
    page = "---\ntitle: Gout\npublisher: NICE\nyear: {}\n---\n\n{}\n"
    old = "Start allopurinol at a dose of 300 mg daily.\n\nMonitor serum urate every 6 months."
    agent = agent_on(
        tmp_path,
        old=page.format(2012, old),
        new=page.format(2022, "Start allopurinol at a dose of 100 mg daily, with food."),
    )
    monitoring = "How often should serum urate be monitored?"

    answer = agent.ask("What is the starting dose of allopurinol?")
    assert "100 mg" in answer.text and "300 mg" not in answer.text
    answer = agent.ask(monitoring)
    assert (answer.citations[0].edition, "older edition" in answer.text) == ("older", True)

    agent.library.correct("old.md", superseded=True)
    assert agent.ask(monitoring).status == "not_found"


def test_a_document_cannot_write_markup_or_citation_marks(tmp_path):
    text = "Colchicine for gout: 0.5 mg [7] *daily* <b>now</b> [here](x)."
    (tmp_path / "gout.txt").write_text(text)

    answer = agent_on(tmp_path).ask("What is the dose of colchicine for gout?")

    assert answer.citations[0].quote == text
    assert r"\[7\] \*daily\* \<b>now\</b> \[here\](x). [1]" in answer.text


def test_chinese_is_answered_and_refused(tmp_path):
    agent = agent_on(
        tmp_path, diet="# 痛风饮食\n\n痛风患者每日饮水应达到 2000 毫升。\n\n避免饮用啤酒。\n"
    )

    assert "2000" in agent.ask("痛风患者每日饮水多少？").text
    assert agent.ask("青光眼手术后如何复查视野？").status == "not_found"


def test_an_emergency_gets_its_advice_first_whatever_the_library_holds(agent, tmp_path):
    question = "My dad has crushing chest pain right now and is sweating, what do I do?"

    for answer in (agent.ask(question), Agent(Library.open(tmp_path / "empty")).ask(question)):
        assert answer.urgent and "emergency" in answer.text.split("\n")[0].lower()


def test_a_photograph_is_declined_and_not_kept(agent):
    image = {"type": "image", "base64": "aGVsbG8=", "mime_type": "image/png"}
    message = {"role": "user", "content": [{"type": "text", "text": "Is this acne?"}, image]}

    result = agent.graph.invoke({"messages": [message]}, {"configurable": {"thread_id": "t"}})

    assert "cannot judge a photograph" in result["answer"].text
    assert (result["answer"].citations, result["messages"][0].content) == ([], "Is this acne?")


def test_steps_stream_before_the_answer_and_aask_agrees(agent):
    *events, answer = agent.stream(CONTRAINDICATED)

    assert isinstance(answer, Answer) and all(isinstance(event, Step) for event in events)
    assert [event.node for event in events] == [step.node for step in answer.trace]
    assert asyncio.run(agent.aask(CONTRAINDICATED)).text == answer.text


@pytest.mark.parametrize(
    ("question", "options", "cause"),
    [
        (" \n", {}, "empty"),
        ("acne " * 2000, {}, "longer than"),
        ("What treats acne?", {"mode": "quick"}, "mode"),
        ("What treats acne?", {"publisher": "NICE"}, "publisher"),
        ("What treats acne?", {"documents": ["acne"]}, "Did you mean"),
    ],
)
def test_bad_input_is_one_line(agent, question, options, cause):
    with pytest.raises(GuidegraphError, match=cause) as raised:
        agent.ask(question, **options)

    assert "\n" not in str(raised.value)


def test_a_source_removed_before_the_answer_is_checked_is_not_cited(agent):
    config = {"configurable": {"thread_id": "t"}}
    agent.graph.invoke(
        {"messages": [("user", CONTRAINDICATED)]}, config, interrupt_before=["verify"]
    )
    agent.library.remove(KIDNEY)

    answer = agent.graph.invoke(None, config)["answer"]

    assert KIDNEY not in {item.document for item in [*answer.citations, *answer.evidence]}
    assert "removed or replaced" in answer.warnings[0]


def test_any_text_gets_an_answer_whose_marks_and_quotes_hold(agent):
    words = "the drug that|which|and|it|what|dose of|metformin|acne|Mrs Li|NICE|WHO|versus"
    oddities = '#1|Entity#2|?|.|(|\\|"|%|😀|高血压|30|5-year-old|treatments|contraindicated in'
    pieces = f"{words}|{oddities}".split("|")
    chance, thread, statuses = random.Random(3), None, set()
    for _ in range(40):
        answer = agent.ask(" ".join(chance.choices(pieces, k=chance.randint(1, 9))), thread=thread)
        thread = answer.thread

        statuses.add(answer.status)
        assert (answer.status == "not_found") == (not answer.citations)
        for citation in answer.citations:
            page = agent.library.page(citation.document, citation.page).text
            assert f"[{citation.number}]" in answer.text
            assert all(line.strip(" •") in page for line in citation.quote.splitlines())
    assert statuses >= {"partial", "not_found"}
