"""Recommendations by topic, document or number."""

from collections.abc import Collection

from guidegraph.kg.knowledge.recommendations.finding import recommendations_of
from guidegraph.kg.knowledge.recommendations.records import Recommendation
from guidegraph.kg.knowledge.recommendations.topics import about, documents_near
from guidegraph.kg.search.query import parse_query
from guidegraph.kg.snapshot import Snapshot


def list_recommendations(
    snapshot: Snapshot, documents: Collection[int], topic: str | None, number: str | None
) -> list[Recommendation]:
    """A number also stands for those under it: 1.4 for 1.4.1 and 1.4.2."""
    chosen = [entry.id for entry in snapshot.catalog.by_name.values() if entry.id in documents]
    query = parse_query(snapshot, topic) if topic else None
    chosen = list(documents_near(snapshot, query, chosen)) if query else chosen
    found = [said for document in chosen for said in recommendations_of(snapshot, document)]
    if wanted := str(number or "").strip(" ."):
        found = [said for said in found if f"{said.number}.".startswith(f"{wanted}.")]
    return [said.record(snapshot) for said in (about(snapshot, query, found) if query else found)]
