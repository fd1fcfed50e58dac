"""serve, token, backup and restore."""

from pathlib import Path
from typing import Annotated

import typer

from guidegraph.cli.common import LibraryOption, ModelOption, complain, open_library, say
from guidegraph.kg.errors import UsageError


def serve(
    host: Annotated[str, typer.Option(help="Any but loopback needs tokens.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    library: LibraryOption = None,
    model: ModelOption = None,
) -> None:
    """Serve the web page and its API."""
    from guidegraph.web.server import listen, run

    with listen(host, port) as listener, open_library(library, create=True) as opened:
        if opened.documents():
            opened.warm_up()
        from guidegraph.graph.agent import Agent

        with Agent(opened, model) as agent:
            run(agent, listener, lambda url: say(f"Serving {opened.store.name} at {url}"))


def token(
    name: Annotated[str, typer.Argument(help="Tokens with one name share their threads.")],
    write: Annotated[
        bool, typer.Option("--write", help="Let it add, correct and remove documents too.")
    ] = False,
) -> None:
    """Make a token for the servers, and print it once."""
    from guidegraph.web.access import issue_token
    from guidegraph.web.server_settings import ServerSettings

    file = ServerSettings().tokens_file
    if file is None:
        raise UsageError(
            "There is no file to keep tokens in. Set GUIDEGRAPH_TOKENS_FILE to a path, "
            "here and for the server."
        )
    say(issue_token(file, name, can_write=write))
    complain(f"It cannot be shown again. To revoke it, delete its line in {file}.", "")


def backup(
    target: Annotated[Path, typer.Argument(help="A path that does not exist yet.")],
    library: LibraryOption = None,
) -> None:
    """Copy the library and its conversations, even while it is in use."""
    from guidegraph.kg.store.backup import back_up

    with open_library(library) as opened:
        back_up(opened.store, target.expanduser())
    say(f"Backed up {opened.store.name} to {target}")


def restore(
    source: Annotated[Path, typer.Argument(help="What `guidegraph backup` wrote.")],
    library: LibraryOption = None,
) -> None:
    """Restore a backup to a new folder or an empty PostgreSQL database."""
    from guidegraph.kg.settings import LibrarySettings
    from guidegraph.kg.store.backup import restore_backup

    restore_backup(source.expanduser(), library or LibrarySettings().library)
    with open_library(library) as opened:
        count = len(opened.documents())
    say(f"Restored {count} documents to {opened.store.name}")
