"""Whole runs of a real model on the sample library, recorded so that tests can replay them.

Replies are matched by step and order, and passages by their opening words, so neither a reworded
prompt nor a renumbered passage breaks a recording. To record each question of the file afresh:

    cd tests && OPENAI_BASE_URL=... OPENAI_API_KEY=... python -m support.recording MODEL
"""

import json
import os
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from langchain_openai import ChatOpenAI

from guidegraph import Agent, AgentSettings, Library
from support.providers import KEY, MODEL, CallTools, OpenAIServer, Raw, Say
from support.scripted import Request
from support.system import SAMPLES

FILE = Path(__file__).parents[1] / "agent" / "recorded_runs.json"
_PATIENCE = 3000  # seconds


def recorded_runs():
    return json.loads(FILE.read_text("utf-8"))


def ask(library, run, serve):
    """The answer to the run's last question."""
    waits = dict.fromkeys(("model_timeout", "max_seconds", "emergency_seconds"), _PATIENCE)
    with OpenAIServer(serve) as server:
        url = f"{server.url}/v1"
        model = ChatOpenAI(model=MODEL, api_key=KEY, base_url=url, use_responses_api=False)
        with Agent(library, model, settings=AgentSettings(**waits)) as agent:
            thread = None
            for question in run["questions"]:
                answer = agent.ask(question, thread=thread)
                thread = answer.thread
    return answer


def outcome(answer):
    return {
        "status": answer.status,
        "route": answer.route,
        "sentences": [claim.text for claim in answer.claims],
        "pages": sorted({f"{cited.document} {cited.page}" for cited in answer.citations}),
    }


def replaying(replies):
    """Takes each reply out of `replies` as it is used."""

    def serve(seen):
        request = Request(seen)
        ids = {_opening(passage): passage["id"] for passage in reversed(request.passages)}
        reply = _renamed(replies[request.step].pop(0), ids)
        return CallTools(*reply["calls"]) if "calls" in reply else Say(reply["content"])

    return serve


def _recording(replies, model):
    def serve(seen):
        request = Request(seen)
        body = httpx.post(
            f"{os.environ['OPENAI_BASE_URL']}/chat/completions",
            json=seen.body | {"model": model},
            headers={"Authorization": f"Bearer {os.environ.get('OPENAI_API_KEY', 'none')}"},
            timeout=_PATIENCE,
        ).json()
        message = body["choices"][0]["message"]
        if calls := [call["function"] for call in message.get("tool_calls") or []]:
            reply = {"calls": [[call["name"], json.loads(call["arguments"])] for call in calls]}
        else:
            reply = {
                "content": json.loads(message["content"]) if seen.schema else message["content"]
            }
        openings = {passage["id"]: _opening(passage) for passage in request.passages}
        replies.setdefault(request.step, []).append(_renamed(reply, openings))
        return Raw(body)

    return serve


def _opening(passage):
    return f"<{re.sub(r'[^a-z0-9]+', ' ', passage['text'].lower())[:70]}>"


def _renamed(value, names):
    if isinstance(value, dict):
        return {key: _renamed(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [_renamed(item, names) for item in value]
    return names.get(value, value) if isinstance(value, str) else value


def record(model):
    with tempfile.TemporaryDirectory() as folder, Library.open(Path(folder, "library")) as library:
        library.ingest(SAMPLES)

        def afresh(run):
            replies = {}
            answer = ask(library, run, _recording(replies, model))
            return {"questions": run["questions"], "outcome": outcome(answer), "replies": replies}

        with ThreadPoolExecutor(6) as pool:
            runs = list(pool.map(afresh, recorded_runs()))
    lines = ",\n".join(json.dumps(run, ensure_ascii=False) for run in runs)
    FILE.write_text(f"[\n{lines}\n]\n", "utf-8")


if __name__ == "__main__":
    record(sys.argv[1])
