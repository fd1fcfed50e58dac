from guidegraph.evals.load import broken_citations, run_load
from guidegraph.kg.store import schema
from support.system import SAMPLES

QUESTIONS = ["What treats mild acne?", "How is a flare of eczema treated?"]


def test_clients_get_whole_answers_while_documents_are_replaced(samples_folder, monkeypatch):
    monkeypatch.setenv("GUIDEGRAPH_MAX_QUESTIONS", "2")
    monkeypatch.setenv("GUIDEGRAPH_MAX_WAITING", "1")
    report = run_load(samples_folder, QUESTIONS * 4, SAMPLES, clients=4, minutes=5)
    assert (report.answered, report.errors, report.broken_citations) == (8, [], [])
    assert report.citations
    assert report.refused_429


def test_a_citation_of_half_a_document_would_be_noticed(agent, samples):
    answer = agent.ask(QUESTIONS[0])
    assert broken_citations(samples, answer) == []
    invented = answer.citations[0].model_copy(update={"quote": "Take nine grams."})
    (fault,) = broken_citations(samples, answer.model_copy(update={"citations": [invented]}))
    assert "does not hold" in fault
    with samples.store.writing() as connection:
        connection.execute(schema.passages.delete().where(schema.passages.c.ordinal == 0))
    assert "is not stored whole" in broken_citations(samples, answer)[0]
