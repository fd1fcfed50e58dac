"""The answers that users have marked wrong on the web page, as questions to check."""

from guidegraph.evals.questions import ExamQuestion, Place
from guidegraph.graph.agent import Agent
from guidegraph.graph.threads import Complaint


def reported_questions(agent: Agent) -> list[ExamQuestion]:
    anywhere = [Place(document=document.document) for document in agent.library.documents()]
    return [
        _question(complaint, f"{number}: {complaint.note}".strip(": "), anywhere)
        for number, complaint in enumerate(agent.threads.complaints(), 1)
    ]


def _question(complaint: Complaint, name: str, anywhere: list[Place]) -> ExamQuestion:
    """With no word of the right answer to go by, it passes once the wrong one is not given."""
    places = [Place(document=complaint.document)] if complaint.document else anywhere
    expected = complaint.should_say.strip()
    return ExamQuestion(
        id=name,
        kind="reported",
        question=complaint.question,
        history=complaint.history,
        hops=[] if complaint.unanswerable or not places else [places],
        answer_terms=[[expected]] if expected else [],
        must_not=[complaint.said] if complaint.said and not expected else [],
    )
