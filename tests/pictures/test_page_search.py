import logging

import pytest
import sqlalchemy as sql
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from guidegraph.kg.library import Library
from guidegraph.kg.search.pages.search import PageSearch
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.store import schema
from support.page_models import COLOURS, coloured_page, train_colour_clip

TEXT_PAGE, BLANK_PAGE = 1, 5
PAGE_OF = dict(zip(COLOURS, (2, 3, 4), strict=True))


@pytest.fixture
def folder(tmp_path):
    """A library of a note and an atlas: a page of text, three pictures and a blank."""
    canvas = Canvas(str(tmp_path / "atlas.pdf"), pagesize=(300, 420))
    canvas.drawString(20, 220, "Offer emollients to everyone with eczema.")
    canvas.showPage()
    for colour in COLOURS:
        canvas.drawImage(ImageReader(coloured_page(colour)), 0, 0, 300, 420)
        canvas.showPage()
    canvas.showPage()
    canvas.save()
    (tmp_path / "note.txt").write_text("Latanoprost lowers the pressure in the eye.")
    with Library.open(tmp_path / "library") as library:
        assert not library.ingest(tmp_path / "atlas.pdf", tmp_path / "note.txt").failed
    return tmp_path / "library"


def opened(folder, model):
    return Library.open(folder, settings=LibrarySettings(page_model=model))


def find(pages, library, query, *, documents=(), warnings=None):
    snapshot = library.snapshot()
    scope = snapshot.catalog.select(documents, [], None)
    passages = library.search(query, documents=documents)
    return pages.search(snapshot, query, passages, 10, scope, [] if warnings is None else warnings)


def stored(library):
    with library.store.reading() as connection:
        return connection.scalar(sql.select(sql.func.count()).select_from(schema.page_vectors))


def test_pages_are_found_by_image_and_by_text(folder, colour_clip):
    with opened(folder, colour_clip) as library:
        pages = PageSearch()
        for colour, page in PAGE_OF.items():
            hits = find(pages, library, f"a {colour} disc")
            assert next(hit.page for hit in hits if not hit.evidence) == page
            assert BLANK_PAGE not in [hit.page for hit in hits]
        best = find(pages, library, "What is offered for eczema?")[0]
        assert (best.document, best.page) == ("atlas.pdf", TEXT_PAGE)
        assert "emollients" in best.evidence[0].text
        only_note = find(pages, library, "a red disc", documents=["note.txt"])
        assert [(hit.document, hit.page) for hit in only_note] == [("note.txt", None)]


def test_vectors_are_kept_per_model_and_go_with_their_document(folder, colour_clip, tmp_path):
    with opened(folder, colour_clip) as library:
        before = library.snapshot().generation
        assert stored(library) == 0
        assert PageSearch().embed_all(library.snapshot()) == 5
        assert PageSearch().embed_all(library.snapshot()) == 0
        assert library.snapshot().generation == before
    with opened(folder, train_colour_clip(tmp_path / "other", seed=1)) as library:
        pages = PageSearch()
        assert pages.embed_all(library.snapshot()) == 5
        library.remove("atlas.pdf")
        assert stored(library) == 0
        assert {hit.document for hit in find(pages, library, "a red disc")} == {"note.txt"}


def test_without_a_model_it_says_so_once_and_ranks_by_text(folder, tmp_path, caplog):
    with opened(folder, f"local-dir:{tmp_path / 'absent'}") as library:
        pages, warnings = PageSearch(), []
        with caplog.at_level(logging.WARNING):
            for _ in range(2):
                best = find(pages, library, "What is offered for eczema?", warnings=warnings)[0]
    assert best.page == TEXT_PAGE
    assert caplog.messages == warnings
    assert len(warnings) == 1
    assert warnings[0].startswith("Pages are ranked by their text alone.")
