"""A scripted model for the agent's steps, which are told apart by the shape of reply asked for."""

import json

from support.providers import CallTools, Say

QUESTION = "At what eGFR is metformin contraindicated?"
TRUE = "Metformin is contraindicated when the eGFR is below 30 mL/min/1.73 m²."
_STEPS = {
    "asker": "understand",
    "triples": "plan",
    "look_at": "choose",
    "sentences": "write",
    "replacements": "repair",
    "verdicts": "judge",
}


def step_of(fields, tools):
    if tools:
        return "graph" if "match_triples" in tools else "text"
    return next((step for field, step in _STEPS.items() if field in fields), "direct")


def json_objects(value):
    """Every object in a request, those inside its messages' JSON too."""
    if isinstance(value, str) and value.startswith('{"'):
        value = json.JSONDecoder().raw_decode(value)[0]
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from json_objects(item)


class Request:
    def __init__(self, seen):
        self.seen, self.step = seen, step_of(seen.fields, seen.tools)
        self._objects = list(json_objects(seen.body.get("messages") or seen.body["contents"]))
        self.passages = [each for each in self._objects if {"id", "source"} <= each.keys()]

    def get(self, field):
        return next((each[field] for each in self._objects if field in each), [])

    def ids(self, words):
        return [each["id"] for each in self.passages if words in each["text"]]

    def line(self, text, quote="contraindicated when the eGFR", **fields):
        quotes = [{"passage": (self.ids(quote) or ["p0-0"])[0], "words": quote}] if quote else []
        usual = {"kind": "statement", "layout": "paragraph", "from_image": False}
        return usual | {"text": text, "quotes": quotes} | fields


def understands(**fields):
    usual = {"searches": [], "needs_several_lookups": False, "asker": "clinician"}
    return lambda r: usual | {"question": r.get("message"), "emergency_words": ""} | fields


def plans(*queries, triples=(), background=(), review=""):
    return {
        "searches": [{"query": query, "document": ""} for query in queries],
        "triples": [dict(zip(("subject", "relation", "object"), t, strict=True)) for t in triples],
        "review": review,
        "warnings_about": "",
        "background": list(background),
    }


def finishes(words, **arguments):
    return lambda r: CallTools(("finish", {"passages": r.ids(words), **arguments}))


def writes(*lines, further=False):
    """Each line is its text, or the arguments of `Request.line`."""

    def reply(request):
        given = ({"text": line} if isinstance(line, str) else line for line in lines)
        return {"search_further": further, "sentences": [request.line(**line) for line in given]}

    return reply


def judges(*rejected, controls=(False, True, False)):
    """Passes every sentence that has none of these words."""

    def reply(request):
        passed = [not any(w in s["text"] for w in rejected) for s in request.get("sentences")]
        verdicts = [
            {"number": number, "problem": "" if passes else "Not so.", "supported": passes}
            for number, passes in enumerate([*passed, *controls], 1)
        ]
        return {"verdicts": verdicts, "answers_question": True}

    return reply


class Script:
    """A step's reply is a value, a function of the request, or a list of those in turn."""

    def __init__(self, **replies):
        self.requests = []
        self.replies = {
            "understand": understands(),
            "plan": plans(QUESTION),
            "text": finishes("contraindicated when"),
            "graph": finishes("contraindicated when"),
            "choose": lambda r: {"passages": r.ids("contraindicated when"), "look_at": []},
            "write": writes(TRUE),
            "repair": {"replacements": []},
            "judge": judges(),
            "direct": "The kidneys filter blood. Take 500 mg twice daily.",
            **replies,
        }

    def __call__(self, seen):
        self.requests.append(request := Request(seen))
        reply = self.replies[request.step]
        if isinstance(reply, list):
            reply = reply.pop(0) if reply[1:] else reply[0]
        reply = reply(request) if callable(reply) else reply
        return Say(reply) if isinstance(reply, dict | str) else reply

    @property
    def steps(self):
        return [request.step for request in self.requests]

    def last(self, step):
        return [request for request in self.requests if request.step == step][-1]
