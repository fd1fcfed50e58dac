"""The exported files, and the sync through Neo4j's driver to a real FalkorDB."""

import csv
import io
import json
import sys

import networkx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guidegraph import GuidegraphError, Library
from guidegraph.kg.export import cypher
from guidegraph.kg.export.files import WRITERS
from guidegraph.kg.export.graph import Edge, Graph, Node, read_graph
from guidegraph.kg.export.sync import sync
from support.graph_servers import PASSWORD, BoltRelay, FalkorDB
from support.knowledge import ASTHMA, GOUT
from support.postgres import free_port
from support.system import guidegraph

HOSTILE = [
    "'}) MATCH (n) DETACH DELETE n //",
    "\\u0027 \\' \\\\ ends in \\",
    '"; `x` $rows $library TYPE /* \n:exit\n',
    "]]></data><x a='1'>&amp; \x00\x0b\ufffe\udc80 µg ≥ 高血压 🙂",
]


@pytest.fixture(scope="module")
def falkordb():
    server = FalkorDB()
    yield server
    server.close()


@pytest.fixture
def relay(falkordb, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", PASSWORD)
    with BoltRelay(falkordb.new_graph()) as relay:
        yield relay


def library_of(folder, *documents):
    library = Library.open(folder / "library")
    for name, text in documents:
        (folder / name).write_text(text.replace("\n", "\n\n"))
        assert library.ingest(folder / name).failed == []
    return library


@pytest.fixture
def library(tmp_path):
    with library_of(tmp_path, ("gout.md", GOUT), ("asthma.md", ASTHMA)) as library:
        yield library


def graph_of(library):
    return read_graph(library.snapshot())


def graph_saying(text):
    """Every text that a document or an ontology can choose is this one."""
    texts = {name: text for name, field in Edge.model_fields.items() if field.annotation is str}
    fixed = {"id": "f", "source": "a", "target": "a", "edition": "current"}
    edge = Edge(**texts | fixed, conditions=[text], year=None, page=3)
    node = Node(id="a", name=text, type=text, aliases=[text])
    return Graph(library="other", entities=[node], facts=[edge])


def assert_holds(query, graph):
    mine = f"WHERE s.library = '{graph.library}'"
    names = query(f"MATCH (s) {mine} RETURN s.name")
    assert sorted(names) == sorted([node.name] for node in graph.entities)
    fields = "r.id, s.id, t.id, r.relation, r.quote, r.page, size(r.conditions)"
    assert sorted(query(f"MATCH (s)-[r]->(t) {mine} RETURN {fields}")) == sorted(
        [f.id, f.source, f.target, f.relation, f.quote, f.page, len(f.conditions)]
        for f in graph.facts
    )


def run_script(query, graph):
    for line in WRITERS["cypher"](graph).decode().splitlines()[1:]:
        query(line.removesuffix(";"))


def csv_rows(graph, **dialect):
    return list(csv.reader(io.StringIO(WRITERS["csv"](graph).decode("utf-8-sig")), **dialect))


def test_each_file_has_every_fact_with_its_source(samples):
    graph = graph_of(samples)
    wanted = {f.id: (f.document, f.page, f.quote, "\n".join(f.conditions)) for f in samples.facts()}
    assert any(conditions for *_, conditions in wanted.values())

    network = networkx.parse_graphml(WRITERS["graphml"](graph), force_multigraph=True)
    assert len(network) == len(graph.entities)
    header, *rows = csv_rows(graph)
    listed = json.loads(WRITERS["json"](graph))["facts"]
    for facts in (
        [
            {"conditions": "", **data, "id": key}
            for *_, key, data in network.edges(keys=True, data=True)
        ],
        [dict(zip(header, row, strict=True)) for row in rows],
        [fact | {"conditions": "\n".join(fact["conditions"])} for fact in listed],
    ):
        assert len(facts) == len(graph.facts)
        found = {
            f["id"]: (f["document"], int(f["page"]), f["quote"], f["conditions"]) for f in facts
        }
        assert wanted.items() <= found.items()  # a file also has those that a document repeats


def test_the_order_of_ingest_leaves_no_trace(library, tmp_path):
    (tmp_path / "other").mkdir()
    with library_of(tmp_path / "other", ("asthma.md", ASTHMA), ("gout.md", GOUT)) as other:
        first, second = graph_of(library), graph_of(other)
    second.library = first.library
    for write in WRITERS.values():
        assert write(first) == write(second)


def test_superseded_documents_and_rejected_facts_are_left_out(library):
    before, wrong = graph_of(library), library.facts("allopurinol", "interacts_with")[0]
    library.reject_fact(wrong.id)
    library.correct("asthma.md", superseded=True)
    after = graph_of(library)
    expected = [f for f in before.facts if f.document == "gout.md" and f.id != wrong.id]
    assert after.facts == expected
    assert b"budesonide" in WRITERS["json"](before)
    assert b"budesonide" not in WRITERS["json"](after)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "a;=1+1"])
@pytest.mark.parametrize("delimiter", ",;")
def test_no_cell_is_a_formula(text, delimiter):
    cells = [cell for row in csv_rows(graph_saying(text), delimiter=delimiter) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from(HOSTILE) | st.text(min_size=1) | st.text("\\'\"u0027$`;\n/", min_size=1))
def test_any_text_stays_text(falkordb, text):
    graph = graph_saying(text)
    network = networkx.parse_graphml(WRITERS["graphml"](graph))
    assert network.nodes["a"]["name"] == graph.entities[0].name
    query = falkordb.new_graph()
    query("CREATE (:Mine)")
    run_script(query, graph)
    assert_holds(query, graph)
    assert query("MATCH (n:Mine) RETURN count(n)") == [[1]]
    assert b"\\u" not in WRITERS["cypher"](graph)


def test_the_script_can_be_run_again_after_a_change(library, falkordb):
    query = falkordb.new_graph()
    for _ in range(2):
        run_script(query, graph_of(library))
        assert_holds(query, graph_of(library))
    library.remove("asthma.md")
    run_script(query, graph_of(library))
    assert_holds(query, graph_of(library))


def test_a_sync_follows_the_library_and_touches_nothing_else(library, relay, monkeypatch):
    monkeypatch.setattr(cypher, "BATCH", 4)
    other = graph_saying(HOSTILE[0])
    sync(other, relay.url)
    relay.query("CREATE (:Mine {name: 'gout'})-[:KNOWS]->(:Mine)")
    for change in (
        lambda: None,
        lambda: None,
        lambda: library.add_synonyms({"wheezing": "cough"}),
        lambda: library.reject_fact(library.facts()[0].id),
        lambda: library.remove("asthma.md"),
        lambda: library.remove("gout.md"),
    ):
        change()
        graph = graph_of(library)
        sync(graph, relay.url)
        assert_holds(relay.query, graph)
    assert_holds(relay.query, other)
    assert relay.query("MATCH (:Mine)-[r]->(:Mine) RETURN count(r)") == [[1]]
    assert max(len(given.get("rows", ())) for _, given in relay.seen) == 4
    assert not any("gout" in query for query, _ in relay.seen)


def test_a_users_own_relationship_outlives_the_entity(library, relay):
    sync(graph_of(library), relay.url)
    relay.query("MATCH (n {name: 'gout'}) CREATE (n)-[:CODED_AS]->(:Code)")
    library.remove("gout.md", "asthma.md")
    sync(graph_of(library), relay.url)
    assert relay.query("MATCH (n)-[r]->() RETURN n.name, type(r)") == [["gout", "CODED_AS"]]


def test_a_refused_sync_says_so_and_the_next_completes_it(library, relay):
    relay.refuse_after = 3
    with pytest.raises(GuidegraphError, match=r"refused the sync \(Forbidden\)"):
        sync(graph_of(library), relay.url)
    relay.refuse_after = None
    done = guidegraph("export", "--neo4j", relay.url, "--library", library.store.folder, "--json")
    assert json.loads(done.stdout)["facts"] == len(library.facts())
    assert_holds(relay.query, graph_of(library))


def test_what_stops_a_sync(relay, monkeypatch):
    def error_of(url):
        with pytest.raises(GuidegraphError) as caught:
            sync(graph_saying("x"), url)
        assert "secret" not in str(caught.value)
        return str(caught.value)

    monkeypatch.setenv("NEO4J_PASSWORD", "secret")
    assert "did not accept the login" in error_of(relay.url)
    assert "Leave the login out" in error_of(relay.url.replace("//", "//neo4j:secret@"))
    assert "cannot be reached" in error_of(f"bolt://127.0.0.1:{free_port()}")
    for url in (
        "",
        "bolt://",
        relay.url.replace("bolt", "http"),
        f"{relay.url}x",
        f"{relay.url}/db",
    ):
        assert "not a Neo4j URL" in error_of(url)
    monkeypatch.setitem(sys.modules, "neo4j", None)
    assert "guidegraph[neo4j]" in error_of(relay.url)


def test_the_command_writes_a_file_or_prints_it(library, tmp_path):
    graph, where = graph_of(library), ("--library", library.store.folder)
    done = guidegraph("export", tmp_path / "graph.GraphML", *where)
    assert f"Exported {len(graph.facts)} facts" in done.stdout
    assert (tmp_path / "graph.GraphML").read_bytes() == WRITERS["graphml"](graph)
    assert Graph.model_validate_json(guidegraph("export", "--json", *where).stdout) == graph


@pytest.mark.parametrize(
    "arguments, code, words",
    [
        (["graph.txt"], 2, "names no format"),
        (["--format", "csv", "--json"], 2, "Give a path"),
        (["graph.csv", "--neo4j", "x"], 2, "writes no file"),
        (["library/library.sqlite", "--format", "csv"], 2, "library's own folder"),
        (["absent/graph.csv"], 1, "No such file"),
    ],
)
def test_bad_arguments(tmp_path, arguments, code, words):
    Library.open(tmp_path / "library").close()
    done = guidegraph("export", *arguments, "--library", "library", cwd=tmp_path)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (code, "", 1)
    assert words in done.stderr
