"""A user's own ontology and synonyms files."""

import pytest

from guidegraph.kg.errors import InputError
from guidegraph.kg.knowledge.curation import read_synonyms
from guidegraph.kg.knowledge.diagnosis import rank_diseases
from guidegraph.kg.knowledge.extraction import extractor_version
from guidegraph.kg.settings import LibrarySettings
from support.knowledge import Shelf

ONTOLOGY = """\
types:
  disease:
    description: A disease
  vector:
    description: An animal that carries a disease
    terms: [sandfly | sand fly]
    heads: [mosquito]
relations:
  spread_by:
    description: What carries it
    subject: [disease]
    object: [vector]
    sentence: "{subject} is spread by {object}"
    cues: ["{subject} is/are ... transmitted by {object}"]
    questions: [spread*]
"""


def settings_with(tmp_path, text):
    path = tmp_path / "ontology.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return LibrarySettings(ontology=path)


def test_a_replaced_ontology_has_its_own_types_and_relations(tmp_path):
    settings = settings_with(tmp_path, ONTOLOGY)
    text = (
        "# Dengue\nDengue is mostly transmitted by the tiger mosquito or sand flies. Offer aspirin."
    )
    graph = Shelf({"dengue.md": text}, settings).graph()
    assert [fact.sentence for fact in graph.facts()] == [
        "Dengue is spread by tiger mosquito.",
        "Dengue is spread by sand flies.",
    ]
    assert graph.link("sand fly") == ["sandfly"]
    assert graph.relations_asked("How does it spread?") == ["spread_by"]
    assert rank_diseases(graph, ["fever"]) == []
    assert extractor_version(settings) != extractor_version(LibrarySettings())


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("object: [vector]", "object: [insect]", 12),
        ("    subject:", "    subjects:", 11),
        ('by {object}"\n', 'by {thing}"\n', 13),
        ("is/are ...", "(is|are)", 14),
        ("is/are ... transmitted by ", "", 14),
        ("{subject} is/are ...", "{object} is {object}", 14),
        ("    heads:", "\theads:", 7),
        ("[spread*]", "7", 15),
        (ONTOLOGY, "", 1),
    ],
)
def test_a_malformed_ontology_names_its_line(tmp_path, old, new, line):
    with pytest.raises(InputError, match=rf"ontology\.yaml, line {line}: [^\n]+$"):
        extractor_version(settings_with(tmp_path, ONTOLOGY.replace(old, new)))


def test_an_ontology_that_cannot_be_read_says_so(tmp_path):
    with pytest.raises(InputError, match="GUIDEGRAPH_ONTOLOGY"):
        extractor_version(LibrarySettings(ontology=tmp_path / "absent.yaml"))
    with pytest.raises(InputError, match="line 3"):
        extractor_version(
            settings_with(tmp_path, ONTOLOGY.encode().replace(b"A disease", b"\xe9t\xe9"))
        )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_synonyms_file_is_read_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "synonyms.txt"
    path.write_bytes("# ours\r\n\r\nMénière's | spins=vertigo\r\n".encode(encoding))
    assert read_synonyms(path) == {"Ménière's": "vertigo", "spins": "vertigo"}


@pytest.mark.parametrize(
    "line", ["spins, vertigo", "= vertigo", "a = b = c", "a | = b", "toe = acne"]
)
def test_a_malformed_synonyms_file_names_its_line(tmp_path, line):
    path = tmp_path / "synonyms.txt"
    path.write_text(f"toe = gout\n{line}\n")
    with pytest.raises(InputError, match="line 2"):
        read_synonyms(path)


def test_a_synonyms_file_that_is_not_text_says_so(tmp_path):
    path = tmp_path / "synonyms.xlsx"
    path.write_bytes(b"PK\x03\x04")
    with pytest.raises(InputError, match="not a text file"):
        read_synonyms(path)
