import gzip
import json
import os
import shutil

import pytest

from guidegraph import GuidegraphError, Library, LibrarySettings
from support.system import SAMPLES

GOUT = "# Gout\n\nOffer allopurinol 100 mg daily to prevent attacks of gout.\n"
ASTHMA = "# Asthma\n\nOffer a salbutamol inhaler to relieve wheeze in asthma.\n"


@pytest.fixture
def library(location):
    with Library.open(location) as library:
        yield library


@pytest.fixture
def local(tmp_path):
    with Library.open(tmp_path / "library") as library:
        yield library


def folder(path, **files):
    for name, text in files.items():
        file = path / name.replace("__", "/").replace("_md", ".md")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    return path


def rows(file, **texts):
    lines = (json.dumps({"id": name, "title": name, "text": text}) for name, text in texts.items())
    file.parent.mkdir(exist_ok=True)
    file.write_text("\n".join(lines))
    return file


def names(library):
    return [document.document for document in library.documents()]


def test_a_pdf_is_stored_as_pages_with_its_bytes(library):
    file = SAMPLES / "chronic_kidney_disease.pdf"
    report = library.ingest(file)

    assert report.added == ["chronic_kidney_disease.pdf"]
    assert (report.documents[0].pages, report.documents[0].ocr_pages) == (2, [2])
    hit = library.search("At what eGFR is metformin contraindicated?", k=1)[0]
    assert (hit.page, "below 30" in hit.text) == (1, True)
    assert hit.text in library.page(hit.document, 1).text
    assert library.original(hit.document) == file.read_bytes()
    assert library.page_image(hit.document, 1).startswith(b"\x89PNG")


def test_ingesting_again_skips_the_unchanged_and_replaces_the_changed(library, tmp_path):
    docs = folder(tmp_path / "docs", gout_md=GOUT, lungs__asthma_md=ASTHMA)
    assert library.ingest(docs).added == ["gout.md", "lungs/asthma.md"]
    cited = library.search("gout", k=1)[0]

    (docs / "gout.md").write_text(GOUT.replace("allopurinol 100", "febuxostat 80"))
    report = library.ingest(docs)

    assert (report.added, report.updated, report.unchanged) == (
        [],
        ["gout.md"],
        ["lungs/asthma.md"],
    )
    assert not any("allopurinol" in hit.text for hit in library.search("allopurinol"))
    assert library.facts(object="allopurinol") == []
    with pytest.raises(GuidegraphError, match="changed since it was cited"):
        library.original("gout.md", version=cited.version)


def test_a_failed_replacement_keeps_the_old_version(library, tmp_path):
    docs = folder(tmp_path / "docs", gout_md=GOUT)
    library.ingest(docs)
    (docs / "gout.md").write_text("")

    assert [failure.document for failure in library.ingest(docs).failed] == ["gout.md"]
    assert "allopurinol" in library.search("gout", k=1)[0].text


def test_another_process_sees_each_change(library, location, tmp_path):
    library.ingest(folder(tmp_path / "docs", gout_md=GOUT, asthma_md=ASTHMA))
    with Library.open(location) as other:
        assert other.search("allopurinol", k=1)[0].document == "gout.md"
        library.remove("gout.md")
        assert {hit.document for hit in other.search("allopurinol")} == {"asthma.md"}
        assert other.facts("gout") == []


def test_a_row_whose_year_changed_is_a_new_version(local, tmp_path):
    file, row = tmp_path / "rows.jsonl", {"id": "gout", "title": "Gout", "text": "Rest helps."}
    file.write_text(json.dumps({**row, "year": 2019}))
    local.ingest(file)
    file.write_text(json.dumps({**row, "year": 2024}))

    assert local.ingest(file).updated == ["gout"]
    assert local.documents()[0].year == 2024


def test_characters_that_a_database_cannot_hold_do_not_fail_a_row(library, tmp_path):
    file = rows(tmp_path / "rows.jsonl", gout="Offer\x00 allopurinol \ud800 for gout.\x1b[2J")

    assert library.ingest(file).added == ["gout"]
    assert library.search("allopurinol\x00")[0].text.isprintable()


def test_each_bad_file_is_reported_and_stops_no_other(local, tmp_path):
    docs = folder(tmp_path / "docs", gout_md=GOUT, empty_md="")
    (docs / "damaged.pdf").write_bytes(b"%PDF-1.7 and then nothing")
    (docs / "slides.key").write_bytes(b"PK")
    with (docs / "huge.pdf").open("wb") as sparse:
        sparse.truncate(501 * 1024**2)

    report = local.ingest(docs, tmp_path / "nowhere")

    reasons = {failure.document: failure.reason for failure in report.failed}
    assert report.added == ["gout.md"]
    assert "empty" in reasons.pop("empty.md")
    assert "damaged" in reasons.pop("damaged.pdf")
    assert "not supported" in reasons.pop("slides.key")
    assert "500 MB" in reasons.pop("huge.pdf")
    assert "no such file" in reasons.pop(str(tmp_path / "nowhere"))
    assert reasons == {}


def test_hidden_and_system_files_and_the_library_itself_are_skipped(tmp_path):
    docs = folder(tmp_path / "docs", gout_md=GOUT)
    for name in (".DS_Store", "._gout.md", "Thumbs.db", "~$draft.docx", "__MACOSX/gout.md"):
        (docs / name).parent.mkdir(exist_ok=True)
        (docs / name).write_bytes(b"\0")
    (docs / "loop").symlink_to(docs)

    with Library.open(docs / "clinic.library") as library:
        report = library.ingest(docs)

    assert (report.added, report.failed) == (["gout.md"], [])


def test_identical_copies_count_once_until_one_changes(local, tmp_path):
    docs = folder(tmp_path / "docs", gout_md=GOUT, copies__gout_md=GOUT)
    report = local.ingest(docs)
    assert (report.added, report.duplicates) == (["gout.md"], {"copies/gout.md": "gout.md"})

    (docs / "gout.md").write_text(ASTHMA)
    report = local.ingest(docs)

    assert (report.added, report.updated) == (["copies/gout.md"], ["gout.md"])


def test_a_moved_folder_is_unchanged_and_its_edits_are_updates(local, tmp_path):
    docs = folder(tmp_path / "docs", gout_md=GOUT, asthma_md=ASTHMA)
    rows(docs / "rows.jsonl", first="Rest helps a sprain.")
    local.ingest(docs)
    moved = docs.rename(tmp_path / "moved")
    (moved / "asthma.md").write_text(ASTHMA + "\nReview yearly.")

    report = local.ingest(moved, prune=True)

    assert (report.unchanged, report.updated) == (["first", "gout.md"], ["asthma.md"])
    assert report.failed == report.removed == []
    rows(moved / "rows.jsonl", first="Ice helps a sprain.")
    assert local.ingest(moved).updated == ["first"]


def test_a_renamed_file_keeps_its_document_and_corrections(local, tmp_path):
    docs = folder(tmp_path / "docs", gout_md=GOUT)
    local.ingest(docs)
    local.correct("gout.md", year=2019)
    (docs / "gout.md").rename(docs / "joints.md")

    assert local.ingest(docs, prune=True).unchanged == ["joints.md"]
    assert [(d.document, d.year) for d in local.documents()] == [("joints.md", 2019)]


def test_a_file_given_alone_is_the_document_that_its_folder_made(local, tmp_path):
    docs = folder(tmp_path / "docs", joints__gout_md=GOUT)
    local.ingest(docs)
    (docs / "joints/gout.md").write_text(GOUT + "\nReview yearly.")

    assert local.ingest(docs / "joints/gout.md").updated == ["joints/gout.md"]


def test_a_name_from_another_folder_needs_replace(library, tmp_path):
    ours = folder(tmp_path / "ours", notes_md=GOUT)
    theirs = folder(tmp_path / "theirs", notes_md=ASTHMA)
    rows(ours / "rows.jsonl", first="Rest helps a sprain.")
    rows(theirs / "rows.jsonl", first="Ice helps a burn.")
    library.ingest(ours)
    library.correct("notes.md", title="Gout at our clinic")

    refused = library.ingest(theirs).failed
    assert [(f.document, "--replace" in f.reason) for f in refused] == [
        ("first", True),
        ("notes.md", True),
    ]
    assert "allopurinol" in library.page("notes.md").text

    assert library.ingest(theirs, replace=True).updated == ["first", "notes.md"]
    assert library.documents()[1].title == "Asthma"


def test_two_files_of_one_name_in_one_ingest_do_not_overwrite_each_other(local, tmp_path):
    ours = folder(tmp_path / "ours", notes_md=GOUT)
    report = local.ingest(ours, folder(tmp_path / "theirs", notes_md=ASTHMA))

    assert (report.added, len(report.failed)) == (["notes.md"], 1)
    assert "allopurinol" in local.page("notes.md").text


def test_prune_drops_only_what_vanished_from_that_folder(library, tmp_path):
    docs = folder(tmp_path / "docs", gout_md=GOUT, asthma_md=ASTHMA)
    rows(docs / "rows.jsonl", first="Rest helps a sprain.", second="Ice helps a burn.")
    sibling = folder(tmp_path / "docs2", other_md="Warmth helps a cramp.")
    library.ingest(docs, sibling)
    (docs / "gout.md").unlink()
    rows(docs / "rows.jsonl", first="Rest helps a sprain.")
    shutil.rmtree(sibling)

    assert library.ingest(docs).removed == []
    assert library.ingest(docs, prune=True).removed == ["gout.md", "second"]
    assert names(library) == ["asthma.md", "first", "other.md"]


def test_prune_keeps_the_rows_of_a_file_that_it_could_not_read_whole(local, tmp_path):
    file = rows(tmp_path / "docs/rows.jsonl", first="Rest helps.", second="Ice helps.")
    local.ingest(file.parent)
    file.write_text(file.read_text()[:-8])

    report = local.ingest(file.parent, prune=True)

    assert (report.removed, "Line 2" in report.failed[0].reason) == ([], True)


def test_prune_refuses_a_missing_or_empty_folder(local, tmp_path):
    docs = folder(tmp_path / "docs", gout_md=GOUT)
    local.ingest(docs)
    (docs / "gout.md").rename(docs / ".DS_Store")

    for path in (docs, tmp_path / "nowhere"):
        with pytest.raises(GuidegraphError, match="Cannot prune"):
            local.ingest(path, prune=True)
    assert names(local) == ["gout.md"]


def test_corrections_survive_a_new_version_and_a_title_is_searched(library, tmp_path):
    docs = folder(tmp_path / "docs", a_md="Take 5 mg at night.", b_md="Take 9 mg at noon.")
    manifest = docs / "manifest.csv"
    manifest.write_text("document,publisher,year\na.md,Our clinic,2020\nlost.md,Nobody,2001\n")
    report = library.ingest(docs, manifest=manifest)
    assert (report.added, "lost.md" in report.warnings[0]) == (["a.md", "b.md"], True)

    library.correct("b.md", title="Warfarin dosing")
    assert library.search("warfarin", k=1)[0].document == "b.md"
    folder(docs, a_md="Take 6 mg at night.", b_md="Take 8 mg at noon.")
    library.ingest(docs / "a.md", docs / "b.md")

    first, second = library.documents()
    assert (first.publisher, first.year, second.title) == ("Our clinic", 2020, "Warfarin dosing")
    assert library.search("warfarin", k=1)[0].text == "Take 8 mg at noon."


def test_gzipped_rows_and_odd_file_names(local, tmp_path):
    plain = rows(tmp_path / "rows.jsonl", first="Rest helps a sprain.")
    docs = tmp_path / "docs"
    docs.mkdir()
    (docs / "ROWS.JSONL.GZ").write_bytes(gzip.compress(plain.read_bytes()))
    (docs / "e\u0301cze\u0301ma 100%.md").write_text(GOUT)
    (docs / os.fsdecode(b"caf\xe9.md")).write_text(ASTHMA)

    assert local.ingest(docs).added == ["caf\\xe9.md", "first", "éczéma 100%.md"]
    assert local.ingest(docs, prune=True).removed == []


def test_removing_an_unknown_name_removes_nothing(samples):
    with pytest.raises(GuidegraphError, match=r"Did you mean 'acne\.pdf'"):
        samples.remove("eczema.pdf", "acne")
    assert "eczema.pdf" in names(samples)


def test_a_model_that_cannot_be_fetched_is_one_line(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    settings = LibrarySettings(models_dir=tmp_path / "models", embedder="nobody/nothing")
    with (
        Library.open(tmp_path / "library", settings=settings) as library,
        pytest.raises(GuidegraphError, match=r"^Cannot download the model nobody/nothing[^\n]*$"),
    ):
        library.ingest(folder(tmp_path / "docs", gout_md=GOUT))
