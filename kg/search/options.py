"""The parts of a search that can be switched off, and the sources that come first."""

from typing import NamedTuple


class SearchOptions(NamedTuple):
    widen: bool = True
    rerank: bool = True
    walk: bool = True
    prefer: tuple[str, ...] = ()  # publishers or document names

    def prefers(self, document: str, publisher: str) -> bool:
        return any(
            name == document or name.casefold() == publisher.casefold() for name in self.prefer
        )
