import json

import pytest

from guidegraph import Agent, Library
from guidegraph.evals.healthbench import EYE, read_examples
from guidegraph.evals.replies import ALONE
from guidegraph.kg.errors import InputError
from support.evals import DOSE, evaluate, printed, value, write_rows
from support.providers import OpenAIServer, Refuse, Say


def example(name, *turns, rubrics=(("anything", 1, "accuracy"),)):
    roles = ["user", "assistant"] * len(turns)
    return {
        "prompt_id": name,
        "prompt": [{"role": r, "content": t} for r, t in zip(roles, turns, strict=False)],
        "rubrics": [{"criterion": c, "points": p, "tags": [f"axis:{a}"]} for c, p, a in rubrics],
    }


def model_and_grader(seen):
    """A criterion is met if its text is in the reply. The agent's own steps get nothing usable."""
    if "met" not in seen.fields:
        return Say("Try herbal tea.")
    texts = (message["content"] for message in seen.body["messages"])
    start = next(text[text.index("{") :] for text in texts if '"criterion"' in text)
    material, _ = json.JSONDecoder().raw_decode(start)
    if material["criterion"] == "ungradable":
        return Refuse()
    return Say({"reason": "", "met": material["criterion"] in material["reply"]})


def test_subsets_by_id_and_by_keyword(tmp_path):
    rows = [
        example("early", "My EYES itch.", "Since when?", "Monday."),
        example("inside", "It needs supervision."),
        example("phrase", "Is the optic nerve hurt?"),
    ]
    files = [write_rows(tmp_path / "examples.jsonl", rows)] * 2
    (ids := tmp_path / "hard.txt").write_text("inside\nphrase\n")
    assert [e.prompt_id for e in read_examples(files, keywords=EYE)] == ["early", "phrase"]
    assert [e.prompt_id for e in read_examples(files, ids, EYE)] == ["phrase"]
    with pytest.raises(InputError, match="No example"):
        read_examples(files, keywords=["(gout"])
    with pytest.raises(InputError, match=r"line 1: .*last message"):
        read_examples([write_rows(files[0], [example("cut", "Hello.", "Hello.")])])


def test_scores_clip_the_mean_resume_and_quote_nothing(library, tmp_path, monkeypatch):
    marks = [("100 mg", 6, "accuracy"), ("tea", -4, "accuracy"), ("Try", 2, "completeness")]
    rows = [
        example("one", "I have a question.", "Go ahead.", DOSE, rubrics=marks),
        example("two", DOSE, rubrics=[("herbal", 1, "completeness")]),
        example("three", DOSE, rubrics=[("ungradable", 1, "accuracy")]),
    ]
    file = write_rows(tmp_path / "examples.jsonl", rows)
    with OpenAIServer(model_and_grader) as server:
        model = server.use(monkeypatch)
        command = "healthbench", file, "--library", library, "--model", model, "--grader", model
        (result,) = evaluate(*command)
        assert any("Go ahead." in json.dumps(seen.body) for seen in server.requests)
        calls = len(server.requests)
        text = printed(*command, "--report", tmp_path / "out")
        assert len(server.requests) == calls + 1  # only the grade that failed is tried again

    assert value(result, "overall", "score", ALONE) == (-2 / 8 + 1) / 2
    assert value(result, "overall", "score") == (6 / 8 + 0) / 2
    assert value(result, "· accuracy", "score", ALONE) == 0
    assert value(result, "· accuracy", "score") == 1
    assert [case.id for case in result.failures] == ["three"]
    assert "2 of 3 examples" in result.notes[0]
    for output in (text, *(path.read_text() for path in (tmp_path / "out").iterdir())):
        assert not any(words in output for words in ("doxycycline", "herbal", "ungradable"))
    with Library.open(library) as opened, Agent(opened) as agent:
        assert agent.threads.list() == []
