"""Linking, matching and walking."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guidegraph.kg.errors import InputError
from guidegraph.kg.knowledge.diagnosis import rank_diseases
from support.knowledge import DOCUMENTS, Shelf


@pytest.fixture(scope="module")
def shelf():
    return Shelf(DOCUMENTS)


@pytest.fixture(scope="module")
def graph(shelf):
    return shelf.graph()


@pytest.mark.parametrize(
    ("name", "entity"),
    [
        ("Zyloprim", "allopurinol"),
        ("alopurinol", "allopurinol"),
        ("atopic eczema", "atopic dermatitis"),
        ("β-blocker", "beta blocker"),
        ("nsaids", "NSAID"),
        ("water tablets", "diuretic"),
        ("high blood pressure", "hypertension"),
        ("Type II diabetes mellitus", "type 2 diabetes"),
        ("severe asthma", "asthma"),
        ("naproxen tablets", "naproxen"),
    ],
)
def test_any_name_links_to_the_one_entity(graph, name, entity):
    assert graph.link(name) == [entity]


@pytest.mark.parametrize(
    "name",
    [
        "hydroxyzine",
        "hydroxizine",
        "prednisolone",
        "prednisolon",
        "hypotension",
        "hypotention",
        "type 1 diabetes",
        "pulmonary hypertension",
        "goat",
        "selling",
    ],
)
def test_a_look_alike_stays_apart(graph, name):
    assert graph.link(name) == []


def test_an_ordinary_word_is_neither_a_typo_nor_an_abbreviation():
    text = (
        "# Notes\nA statin is given after a stroke in Low Impact Geriatric Home Treatment (LIGHT)."
    )
    assert Shelf({"a.md": text}).graph().mentions_in("a light strike at the station") == []


def test_a_mention_says_whether_the_library_has_it(graph):
    text = "Zyloprim or warfarin?"
    found = [
        (text[m.start : m.end], m.entity, m.type, m.in_library) for m in graph.mentions_in(text)
    ]
    assert found == [
        ("Zyloprim", "allopurinol", "drug", True),
        ("warfarin", "warfarin", "drug", False),
    ]


def test_an_abbreviation_means_what_its_document_says(shelf, graph):
    meanings = [
        graph.mentions_in("PF", shelf.ids[name])[0].entity for name in ("asthma.md", "pneumonia.md")
    ]
    assert meanings == ["peak expiratory flow", "pleural fluid"]


def test_a_query_is_widened_to_the_documents_words(graph):
    pairs = graph.widen("Is a jab or Zyloprim safe with water tablets in atopic eczema and gout?")
    assert {("jab", "injection"), ("Zyloprim", "allopurinol"), ("water tablets", "diuretic")} < set(
        pairs
    )
    assert ("atopic eczema", "atopic dermatitis") in pairs
    assert "gout" not in dict(pairs)


def test_a_fact_can_be_asked_from_either_end(graph):
    assert [f.object for f in graph.facts("febuxostat", "indicated_for")] == ["gout"]
    assert [f.object for f in graph.facts("azathioprine", "interacts_with")] == ["allopurinol"]
    assert {f.subject for f in graph.facts(None, "symptom", "cough")} == {"asthma", "pneumonia"}


def test_a_warning_reaches_the_members_of_a_class_and_the_kinds_of_a_disease(graph):
    assert graph.classes_of("naproxen") == ["NSAID"]
    assert graph.members_of("NSAIDs") == ["naproxen"]
    [warning] = graph.inherited_facts("naproxen", "contraindicated_in", "chronic kidney disease")
    assert (warning.object, warning.conditions) == ("severe renal impairment", ("eGFR below 30",))
    assert graph.inherited_facts("naproxen", "indicated_for") == []


def test_a_route_keeps_to_its_own_facts(graph):
    assert [f.object for f in graph.facts("topical steroids", "adverse_effect")] == ["skin atrophy"]
    assert len(graph.facts("steroids", "adverse_effect")) == 2


def test_an_unknown_name_or_an_empty_list_finds_nothing(graph):
    assert graph.facts("zorvatrex") == graph.facts([]) == graph.facts("") == []


def test_an_unknown_relation_lists_the_valid_ones(graph):
    with pytest.raises(InputError, match=r"'cures'.*drug_treatment"):
        graph.facts("gout", "cures")


def test_a_path_joins_two_documents(shelf, graph):
    [path] = graph.paths("gout", "atopic eczema", limit=1)
    assert [fact.relation for fact in path] == [
        "drug_treatment",
        "interacts_with",
        "drug_treatment",
    ]
    assert graph.paths("gout", "atopic eczema", documents={shelf.ids["gout.md"]}) == []


def test_a_second_hop_adds_the_neighbours_facts(graph):
    near, far = (graph.neighbors("allopurinol", hops) for hops in (1, 2))
    assert far[: len(near)] == near
    assert "severe atopic dermatitis" in {f.subject for f in far} - {f.subject for f in near}


def test_the_walk_reaches_a_passage_that_shares_only_a_neighbour(shelf, graph):
    reached = dict(graph.walk(["allopurinol"], {}, 20))
    assert reached[shelf.ids["eczema.md"], 0] > 0
    assert next(iter(reached)) in graph.passages_of("allopurinol")
    assert graph.walk(["zorvatrex"], {(999, 0): 1.0}, 5) == []


def test_a_specific_finding_outweighs_a_shared_one_and_an_absent_one_counts_against(graph):
    assert rank_diseases(graph, ["cough", "wheezy"])[0].disease == "asthma"
    first, second = rank_diseases(graph, ["cough", "no fever"])
    assert (first.disease, second.disease) == ("asthma", "pneumonia")
    assert list(second.opposing) == ["no fever"]


def test_a_question_names_its_relation(graph):
    assert graph.relations_asked("What are the side-effects of naproxen?") == ["adverse_effect"]
    assert "drug_treatment" in graph.relations_asked("What treats gout?")


def test_an_empty_library_has_an_empty_graph():
    graph = Shelf().graph()
    assert graph.facts() == graph.walk(["gout"], {}, 5) == rank_diseases(graph, ["cough"]) == []
    assert graph.mentions_in("gout") == graph.candidates("gout") == graph.neighbors("gout") == []


RIVALS = {
    "a.md": "# Notes\nZeller syndrome, also called blue gout, is treated with colchicine.",
    "b.md": "# More\nZELLER SYNDROME (ZS) is rare. ZS is caused by Cold Weather and smoking.",
    "c.md": "# Other\nZinc salt (ZS), pelvic floor (PF). Gout is due to cold weather or obesity.",
}
POOL = DOCUMENTS | RIVALS


def everything(shelf):
    graph, names = shelf.graph(), {number: name for name, number in shelf.ids.items()}

    def named(key):
        return names[key[0]], key[1]

    entities = graph.entities()
    return (
        entities,
        [
            (graph.aliases(e), graph.classes_of(e), list(map(named, graph.passages_of(e))))
            for e in entities
        ],
        [fact._replace(key=named(fact.key)) for fact in graph.facts()],
        graph.mentions_in("PF, ZS and blue gout"),
        [(named(key), score) for key, score in graph.walk(["gout", "cough"], {}, 30)],
    )


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.permutations(sorted(POOL)), st.sets(st.sampled_from(sorted(POOL)), max_size=4))
def test_order_and_removal_leave_no_trace(order, removed):
    shuffled = Shelf({name: POOL[name] for name in order})
    for name in removed:
        shuffled.remove(name)
    plain = Shelf({name: POOL[name] for name in sorted(POOL.keys() - removed)})
    assert everything(shuffled) == everything(plain)
