"""What a model writes is shown only once code and a second call have checked it."""

import pytest
from langchain_core.messages import HumanMessage

from guidegraph import Agent, check_claim
from support.providers import OpenAIServer, Refuse
from support.scripted import QUESTION, TRUE, Script, finishes, judges, understands, writes

GAP = {"text": "I found no advice on dialysis.", "kind": "gap", "quote": ""}


def texts(answer):
    return [claim.text for claim in answer.claims]


@pytest.fixture
def on_gout(samples, ask_model, tmp_path):
    (tmp_path / "gout.md").write_text(
        "# Gout (JNC7)\n\nFor children, give goutazole 15 mg/kg twice daily, up to 500 mg a dose. "
        "Start with alternate-day dosing.\n"
    )
    samples.ingest(tmp_path / "gout.md")

    def ask(*sentences):
        lines = [
            {
                "text": text,
                "quote": "For children",
                "kind": "calculation" if "=" in text else "statement",
            }
            for text in sentences
        ]
        return ask_model(
            Script(write=writes(*lines)), "Dose of goutazole for a 20 kg child with gout?"
        )

    return ask


@pytest.mark.parametrize(
    "sentences",
    [
        ["15 mg/kg × 20 kg = 300 mg, twice a day."],
        ["Give 0.3 g every 12 hours.", "15 mg/kg × 20 kg × 2 = 600 mg a day."],
        ["JNC 7 advises starting every other day."],
        ["Se dan 15 mg/kg dos veces al día, hasta 0,5 g por dosis."],
        ["儿童每次15毫克/公斤，最多500毫克。"],
    ],
)
def test_a_true_sentence_gets_past_the_code(on_gout, sentences):
    answer = on_gout(*sentences)

    assert (texts(answer), answer.status) == (sentences, "answered")


@pytest.mark.parametrize(
    "false",
    [
        "15 mg/kg × 20 kg = 350 mg.",
        "15 mg/kg × 20 kg = 500 mg.",
        "15 × 20 = 300 micrograms.",
        "15 mg/kg × 30 kg = 450 mg.",
        "Give 15 mg twice daily.",
        "Give 15 mg/kg three times a day.",
        "Give up to 500 g.",
        "Give allopurinol 15 mg/kg.",
        "Give Zyloprim 15 mg/kg.",
        "儿童最多50毫克。",
    ],
)
def test_code_stops_a_false_figure_or_drug_that_the_judge_passes(on_gout, false):
    answer = on_gout("Children are given 15 mg/kg.", false)

    assert (texts(answer), answer.status) == (["Children are given 15 mg/kg."], "partial")
    assert "dropped" in answer.warnings[0]


def test_one_repair_is_allowed_and_is_judged_afresh(ask_model):
    def repairs(text):
        return lambda r: {"replacements": [{"number": 2, "sentence": r.line(text)}]}

    script = Script(
        write=writes(TRUE, "It is fine."),
        judge=judges("fine"),
        repair=repairs("Avoid it below 30."),
    )
    answer = ask_model(script)
    assert (texts(answer), answer.status) == ([TRUE, "Avoid it below 30."], "answered")
    assert script.steps[1:] == ["write", "judge", "repair", "judge"]
    assert script.last("repair").get("objection") == "Not so."

    script.replies["repair"] = repairs("It is still fine.")
    assert texts(ask_model(script)) == [TRUE] and script.steps.count("repair") == 2


@pytest.mark.parametrize("judge", [judges(controls=[True] * 3), judges(controls=[]), Refuse()])
def test_nothing_is_shown_on_the_word_of_a_judge_that_cannot_judge(ask_model, agent, judge):
    false = TRUE.replace("is contraindicated", "is not contraindicated")
    answer = ask_model(Script(write=writes(false), judge=judge))

    assert answer.text == agent.ask(QUESTION).text and "fell back" in answer.warnings[0]


def test_a_sentence_needs_a_quote_that_is_in_the_library(ask_model):
    invented = {"text": "It is safe.", "quote": "Metformin is always safe for every patient"}
    answer = ask_model(Script(write=writes(TRUE, invented, {"text": "Truly.", "quote": ""})))

    assert texts(answer) == [TRUE] and "safe" not in answer.text


def test_gaps_are_in_the_models_words_and_cannot_carry_a_dose(ask_model):
    answer = ask_model(Script(write=writes(TRUE, GAP, GAP | {"text": "Take 9 g daily."})))
    assert (answer.status, answer.missing) == ("partial", [GAP["text"], "Part of the question."])
    assert GAP["text"] in answer.text and "9 g" not in answer.text

    answer = ask_model(Script(write=writes(GAP)))
    assert (answer.status, answer.claims) == ("not_found", [])
    assert GAP["text"] in answer.text and answer.closest


def test_headings_bullets_and_tables(ask_model):
    heading = {"kind": "heading", "quote": ""}
    lines = [
        heading | {"text": "## Kidneys"},
        {"text": "- Stop it. [4]", "layout": "bullet"},
        {"text": "<b>Now</b>.", "layout": "same"},
        heading | {"text": "Drug | Limit", "layout": "row"},
        {"text": "Metformin | below 30 | stop", "layout": "row"},
    ]
    heading, bullet, table = ask_model(Script(write=writes(*lines))).text.split("\n\n")

    assert heading == "**Kidneys**"
    assert bullet.startswith("- Stop it. [1] *(") and bullet.endswith(r")* \<b>Now\</b>. [1]")
    assert table == "|Drug|Limit|\n|-|-|\n|Metformin|below 30; stop [1]|"


def test_a_page_is_sent_only_for_a_table_or_when_asked_for(ask_model):
    def images(words, **options):
        script = Script(
            text=lambda r: finishes(words, look_at=r.ids(words) * options.pop("look", 0))(r)
        )
        ask_model(script, mode="slow", page_images=options.pop("page_images", True))
        return script.last("write").seen.images

    assert (images("contraindicated when"), images("contraindicated when", look=1)) == (0, 1)
    assert images(" | ") > 0 == images(" | ", page_images=False)


def test_what_is_read_from_an_image_is_judged_with_it_and_never_contradicts_the_text(ask_model):
    def ask(text, look):
        def finish(request):
            ids = request.ids("contraindicated when")
            return finishes("contraindicated when", look_at=ids * look)(request)

        script = Script(text=finish, write=writes(TRUE, {"text": text, "from_image": True}))
        answer = ask_model(script, mode="slow")
        return [claim.verdict for claim in answer.claims[1:]], script.last("judge").seen.images

    assert ask("The warning stands in a box.", 1) == (["from_image"], 1)
    assert ask("The warning stands in a box.", 0) == (["checked"], 0)
    assert ask(TRUE.replace("30", "45"), 1)[0] == []


def test_no_stream_of_the_graph_holds_an_unchecked_sentence(samples, monkeypatch):
    script = Script(
        understand=understands(needs_several_lookups=True),
        write=writes(TRUE, "Metformin is quite harmless."),
        judge=judges("harmless"),
    )
    modes = ["values", "updates", "messages", "custom", "debug"]
    with OpenAIServer(script) as server, Agent(samples, server.use(monkeypatch)) as agent:
        start, config = {"messages": [HumanMessage(QUESTION)]}, {"configurable": {"thread_id": "1"}}
        events = list(agent.graph.stream(start, config, stream_mode=modes, subgraphs=True))

    assert TRUE in str(events) and "harmless" not in str(events)
    said = [event[0] for _, mode, event in events if mode == "messages"]
    assert [message.text[:9] for message in said if message.type == "ai" and message.text] == [
        "Metformin"
    ]


def test_check_claim_with_a_model_is_the_same_check(monkeypatch):
    script, asked = Script(judge=judges("fine")), "Metformin at an eGFR of 25?"
    with OpenAIServer(script) as server:

        def check(claim):
            return check_claim(claim, TRUE, question=asked, model=server.use(monkeypatch))

        assert check("At an eGFR of 25, metformin is contraindicated.").supported
        assert check("At an eGFR of 25, metformin is fine.").reasons == ["Not so."]
        assert "35" in check("At an eGFR of 35, metformin is contraindicated.").reasons[0]
        assert script.steps == ["judge"] * 2 and asked in script.last("judge").seen.text

        script.replies["judge"] = judges(controls=[True] * 3)
        unaided = check(TRUE.replace("is contra", "is not contra"))
        assert (unaided.supported, unaided.by_model) == (False, False)
