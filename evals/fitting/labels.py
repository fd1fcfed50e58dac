"""Which passages answer a labelled question."""

from collections.abc import Mapping

from guidegraph.evals.questions import ExamQuestion, Place, holds, meets
from guidegraph.graph.reasoners.extractive.follow_up import understand
from guidegraph.graph.state import Exchange, Question
from guidegraph.kg.passages import Passage
from guidegraph.kg.records import Key
from guidegraph.kg.snapshot import Snapshot
from guidegraph.kg.store.passages import passages_of


def understood(snapshot: Snapshot, labelled: ExamQuestion) -> Question:
    """As the router would hand it on."""
    history: list[Exchange] = []
    for asked in [*labelled.history, labelled.question]:
        question = understand(snapshot, asked, history)
        carried = question.model_dump(include={"topic", "patient"})
        history.append(Exchange(question=question.text, answer="", **carried))
    return question


def terms_held(labelled: ExamQuestion, text: str) -> int:
    return sum(holds(text, group) for group in labelled.answer_terms)


def printed(passage: Passage) -> str:
    return "\n".join([passage.text, *passage.notes])


def is_listed(snapshot: Snapshot, labelled: ExamQuestion, key: Key, passage: Passage) -> bool:
    name = snapshot.catalog.by_id[key[0]].name
    pages = {passage.page, *(span.page for span in passage.spans[-1:])}
    return any(
        meets(hop, [Place(document=name, page=page) for page in pages]) for hop in labelled.hops
    )


def answering(snapshot: Snapshot, labelled: ExamQuestion) -> dict[Key, Passage]:
    """The passages on its listed pages that hold most of its answer's terms."""
    listed: dict[Key, Passage] = {}
    with snapshot.store.reading() as connection:
        for place in {place for hop in labelled.hops for place in hop}:
            if entry := snapshot.catalog.by_name.get(place.document):
                listed |= passages_of(connection, entry.id, place.page)
    held = {key: terms_held(labelled, printed(passage)) for key, passage in listed.items()}
    most = max([*held.values(), bool(labelled.answer_terms)])
    return {key: listed[key] for key in sorted(listed) if held[key] == most}


def verdicts(
    labelled: ExamQuestion, right: Mapping[Key, Passage], passages: Mapping[Key, Passage]
) -> dict[Key, bool]:
    """Less those that hold the terms on another page: they may answer too, or may not."""
    wanted = len(labelled.answer_terms) or -1
    return {
        key: key in right
        for key, passage in passages.items()
        if key in right or terms_held(labelled, printed(passage)) != wanted
    }
