"""The command that checks and repairs a library, and fetches its models."""

from pathlib import Path
from typing import Annotated

import typer

from guidegraph.cli.common import (
    JsonOption,
    LibraryOption,
    complain,
    open_library,
    print_json,
    progress_bar,
    say,
)

_STYLES = {"ok": "", "warning": "yellow", "failed": "red"}


def doctor(
    library: LibraryOption = None,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Derive every index and fact again, first.")
    ] = False,
    embed_pages: Annotated[
        bool, typer.Option("--embed-pages", help="Embed every page's image now, not on demand.")
    ] = False,
    fetch_models: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Only fetch every model, for use offline.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Check the store, the indexes and the models."""
    from guidegraph.kg.doctor import examine
    from guidegraph.kg.doctor import rebuild as derive_again

    if fetch_models:
        _fetch(fetch_models.expanduser().resolve(), as_json)
        return
    with open_library(library) as opened:
        with progress_bar() as advance:
            if rebuild:
                derive_again(opened, advance)
            if embed_pages:
                opened.pages.embed_all(opened.snapshot(), lambda n, of: advance("Pages", n / of))
        checks = examine(opened)
    if as_json:
        print_json(checks)
    else:
        for check in checks:
            say(f"{check.result:8}{check.name:12}{check.detail}", _STYLES[check.result])
    raise typer.Exit(int(any(check.result == "failed" for check in checks)))


def _fetch(folder: Path, as_json: bool) -> None:
    from guidegraph.kg.encoders.configured import fetch_all
    from guidegraph.kg.errors import EncoderError
    from guidegraph.kg.search.pages.weights import fetch_page_model
    from guidegraph.kg.settings import LibrarySettings

    settings = LibrarySettings(models_dir=folder)
    fetch_all(settings)
    try:
        fetch_page_model(settings.page_model, folder)
    except EncoderError as error:
        complain(f"Pages will be ranked by their text alone. {error}", "yellow")
    if as_json:
        print_json({"models_dir": folder})
    else:
        say(f"Fetched. To work offline, set GUIDEGRAPH_MODELS_DIR to {folder}")
