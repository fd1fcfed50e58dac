"""How a model searches: its turns, its budgets, and what happens when it fails."""

import subprocess
import sys

import pytest

from guidegraph import Agent, AgentSettings, GuidegraphError
from guidegraph.graph.agent import graph
from guidegraph.tools import probes
from support.providers import (
    CallTools,
    GeminiServer,
    Hang,
    NoQuota,
    OpenAIServer,
    RateLimit,
    Refuse,
    Say,
)
from support.scripted import QUESTION, TRUE, Script, finishes, plans, understands, writes

CKD = "chronic_kidney_disease.pdf"
DANGER = "My dad has crushing chest pain and cannot breathe"
LOOK_UP = [("metformin", "contraindicated_in", "?")]


@pytest.mark.parametrize("server", [OpenAIServer, GeminiServer])
def test_a_fast_answer_is_three_calls(ask_model, server):
    searches = [{"query": "metformin renal impairment", "document": CKD}]
    script = Script(understand=understands(searches=searches))
    answer = ask_model(script, server=server)

    assert (answer.status, answer.warnings, answer.confidence) == ("answered", [], None)
    assert [(claim.text, claim.verdict) for claim in answer.claims] == [(TRUE, "checked")]
    assert [(c.document, c.page, c.quote) for c in answer.citations] == [(CKD, 1, f"3.1 {TRUE}")]
    assert script.steps == ["understand", "write", "judge"]
    assert "metformin renal impairment" in str([step.probes for step in answer.trace])


def test_the_model_that_the_settings_name_is_used(samples, monkeypatch):
    with OpenAIServer(Script()) as server:
        answer = Agent(samples, settings=AgentSettings(model=server.use(monkeypatch))).ask(QUESTION)

    assert answer.claims[0].verdict == "checked"


@pytest.mark.parametrize("server", [OpenAIServer, GeminiServer])
def test_the_model_reads_each_reply_and_the_writer_gets_only_its_choice(ask_model, server):
    outline = CallTools(("read_page", {"document": CKD, "outline": True}), ("invented", {}))
    phrase = CallTools(("search_passages", {"phrase": "contraindicated when"}))
    script = Script(plan=plans("acne"), text=[outline, phrase, finishes("contraindicated when")])
    answer = ask_model(script, mode="slow", server=server)

    assert script.steps == ["understand", "plan", "text", "text", "text", "write", "judge"]
    last = script.last("text")
    assert CKD in str(last.get("documents")) and "not a valid tool" in last.seen.text
    assert [passage["text"] for passage in script.last("write").passages] == [f"3.1 {TRUE}"]
    assert (answer.status, answer.warnings) == ("answered", [])
    chose = next(step for step in answer.trace if step.summary.startswith("Chose"))
    assert len(chose.kept) == 1 and chose.rejected


def test_all_that_is_chosen_reaches_the_writer(ask_model):
    script = Script(plan=plans("acne", "glaucoma", "eczema", QUESTION), text=finishes(""))
    ask_model(script, mode="slow")

    chosen = script.last("text").ids("")
    assert len(chosen) > 20 and script.last("write").ids("") == chosen


def test_a_context_that_outgrows_its_budget_is_compressed_and_stays_verbatim(ask_model):
    script = Script(plan=plans("acne", "glaucoma", "eczema", QUESTION))
    answer = ask_model(script, mode="slow", settings=AgentSettings(model_context=2500))

    assert script.steps[2] == "choose" and answer.status == "answered"
    assert [passage["text"] for passage in script.last("text").passages] == [f"3.1 {TRUE}"]


def test_a_model_that_never_stops_is_asked_for_its_choice(ask_model):
    script = Script(text=CallTools(("search_passages", {"query": "metformin"})))
    answer = ask_model(script, mode="slow", max_hops=3)

    assert script.steps[2:] == ["text", "text", "choose", "write", "judge"]
    assert answer.status == "answered"


def test_a_model_reaches_every_probe_and_every_edge(samples, monkeypatch):
    text_calls = CallTools(
        ("search_pages", {"query": "low eGFR flowchart"}),
        ("read_page", {"document": CKD, "page": 1}),
    )
    graph_calls = CallTools(
        ("link_entities", {"text": "Glucophage"}),
        ("expand_neighbors", {"entity": "metformin"}),
        ("find_paths", {"source": "metformin", "target": "chronic kidney disease"}),
        ("rank_diseases", {"findings": ["thirst"]}),
    )
    script = Script(
        plan=plans(QUESTION, triples=LOOK_UP, background=["What do kidneys do?"]),
        text=[text_calls, finishes("contraindicated when")],
        graph=[graph_calls, finishes("contraindicated when")],
        write=[writes(further=True), writes(TRUE, "Give 850 mg."), writes(TRUE)],
    )
    with OpenAIServer(script) as server, Agent(samples, server.use(monkeypatch)) as agent:
        escalated, declined = agent.ask(QUESTION), agent.ask("Look at this photo of my mole")
        seen = script.last("graph").seen.text
        slow = agent.ask(QUESTION, mode="slow")
    unsure = Agent(samples).ask("What is the dose of colchicine?")

    calls = [call for step in escalated.trace for call in step.probes]
    assert {call.name for call in calls if not call.error} == {t.name for t in probes(samples)}
    assert "Glucophage" in seen and "is the drug" in seen and "(score" in seen
    assert escalated.citations[0].fact.relation == "contraindicated_in"
    assert escalated.background == "The kidneys filter blood."
    assert "model's own knowledge" in escalated.text
    assert not any(step.fallback for step in escalated.trace)

    parallel, walked = {"semantic", "relational", "direct"}, set()
    for answer in (escalated, declined, slow, unsure):
        stages = [{"__start__"}]
        for node in [*(step.channel or step.node for step in answer.trace), "__end__"]:
            if node in stages[-1] or {node, *stages[-1]} <= parallel:
                stages[-1].add(node)
            else:
                stages.append({node})
        walked |= {(a, b) for n in range(len(stages) - 1) for a in stages[n] for b in stages[n + 1]}
    assert walked == {(edge.source, edge.target) for edge in graph.get_graph().edges}


def test_background_can_be_switched_off(ask_model):
    script = Script(plan=plans(QUESTION, background=["What do kidneys do?"]))

    assert ask_model(script, mode="slow", direct=False).background == ""
    assert "direct" not in script.steps


@pytest.mark.parametrize("mode", ["auto", "slow"])
@pytest.mark.parametrize("fault", [Refuse(), Say("{nonsense"), Say('{"sent', truncated=True)])
def test_a_model_that_always_fails_ends_as_no_model_does(ask_model, agent, fault, mode):
    answer = ask_model(lambda request: fault, mode=mode)

    assert answer.text == agent.ask(QUESTION, mode=mode).text and "below 30" in answer.text
    assert answer.trace[0].fallback and "fell back" in answer.warnings[0]


@pytest.mark.parametrize("step", ["understand", "plan", "text", "graph"])
def test_one_failed_step_does_not_end_the_models_work(ask_model, step):
    answer = ask_model(
        Script(**{"plan": plans(QUESTION, triples=LOOK_UP), step: Say("Hm.")}), mode="slow"
    )

    assert [claim.verdict for claim in answer.claims] == ["checked"]
    assert sum(bool(each.fallback) for each in answer.trace) == 1


def test_a_rate_limit_is_waited_out(ask_model):
    assert ask_model(Script(understand=[RateLimit(0.05), understands()])).warnings == []


def test_a_spent_token_budget_is_a_warning_and_searching_goes_on(ask_model, agent):
    answer = ask_model(script := Script(), max_tokens=10)

    assert (answer.status, answer.text) == ("answered", agent.ask(QUESTION).text)
    assert "token budget" in answer.warnings[0] and script.steps == []


def test_the_channels_share_one_budget_and_hidden_reasoning_counts(ask_model):
    def thinks(tokens, reply):
        def costly(seen):
            raw = OpenAIServer()._render(reply(seen) if callable(reply) else reply)
            raw.body["usage"]["total_tokens"] += tokens
            return raw

        return costly

    def limits(tokens):
        again = CallTools(("search_passages", {"query": "metformin"}))
        text = [thinks(tokens, again), finishes("contraindicated when")]
        script = Script(plan=plans(QUESTION, triples=LOOK_UP), text=text)
        return {step.limit for step in ask_model(script, mode="slow", max_tokens=100_000).trace}

    assert (limits(85_000), limits(100_000)) == ({""}, {"", "token"})


def test_a_patient_is_written_for_and_an_emergency_must_be_in_their_words(ask_model):
    script = Script(understand=understands(asker="patient", emergency_words="all wobbly"))

    assert ask_model(script, f"I am all wobbly at times. {QUESTION}").urgent
    assert script.last("write").get("reader") == "patient"
    assert not ask_model(Script(understand=understands(emergency_words="metformin"))).urgent


def test_emergency_advice_is_streamed_before_a_model_that_hangs_is_asked(samples, monkeypatch):
    with OpenAIServer(Hang()) as server:
        settings = AgentSettings(model=server.use(monkeypatch), emergency_seconds=0.5)
        first, *_, answer = Agent(samples, settings=settings).stream(DANGER)

    assert "emergency" in first.advice and answer.text.startswith(f"**{first.advice}")
    assert len(server.requests) <= 1


def test_emergency_advice_comes_ahead_of_an_error(ask_model, caplog):
    with pytest.raises(GuidegraphError, match=r"^[^(]*emergency.*no quota"):
        ask_model(lambda request: NoQuota(), DANGER)
    assert "emergency" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("key", ["wrong", ""])
def test_the_command_gives_the_advice_and_exits_with_1(samples_folder, monkeypatch, key):
    with OpenAIServer(Script()) as server:
        model = server.use(monkeypatch)
        monkeypatch.setenv("OPENAI_API_KEY", key)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1" * bool(key))
        command = ["-m", "guidegraph", "ask", DANGER, "--library", samples_folder, "--model", model]
        done = subprocess.run([sys.executable, *command], capture_output=True, text=True)

    assert done.returncode == 1
    assert done.stderr.index("emergency") < done.stderr.index("OPENAI_API_KEY")
    assert ("emergency" in done.stdout) == ("--thread" in done.stderr) == bool(key)


@pytest.mark.parametrize("step", ["text", "write", "judge"])
def test_a_run_that_lost_its_quota_resumes_with_its_evidence(samples, monkeypatch, step):
    script = Script()
    script.replies[step] = [NoQuota(), script.replies[step]]
    with OpenAIServer(script) as server, Agent(samples, server.use(monkeypatch)) as agent:
        with pytest.raises(GuidegraphError, match="no quota") as caught:
            agent.ask(QUESTION, mode="slow")
        answer = agent.ask(QUESTION, mode="slow", thread=caught.value.thread)

    assert answer.claims[0].verdict == "checked"
    assert sorted(script.steps) == sorted(["understand", "plan", "text", "write", "judge", step])
