from guidegraph import Agent, Library


def agent_on(tmp_path, **files):
    for name, text in files.items():
        (tmp_path / f"{name}.md").write_text(text)
    library = Library.open(tmp_path / "library")
    assert library.ingest(tmp_path).failed == []
    return Agent(library)
