"""The parts of a search that can be switched off, and the sources that come first."""

from typing import NamedTuple


class SearchOptions(NamedTuple):
    widen: bool = True
    rerank: bool = True
    walk: bool = True
    prefer: tuple[str, ...] = ()  # publishers or document names
