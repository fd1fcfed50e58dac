"""One reading of a question, a claim, or a sentence, list item or table row of a document."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from guidegraph.kg.clinical.assertion import ANIMALS, NARRATION, NEGATION, advises, warns
from guidegraph.kg.clinical.figures import gives
from guidegraph.kg.clinical.groups import find_groups
from guidegraph.kg.clinical.measures import Measurement, find_measurements
from guidegraph.kg.clinical.notation import clean
from guidegraph.kg.clinical.quantities import Quantity
from guidegraph.kg.clinical.tokens import Token, keys, read_tokens, split_at
from guidegraph.kg.text import sentence_ranges

_LIMITS_DOSE = re.compile(r"\bnot (?:\w+ )?(?:exceed|be exceeded)")
_KEEPS_ON = re.compile(
    r"\b(?:not|never) (?:\w+ )?(?:stop|discontinue|withh[eo]ld)|\bstop(?:ping)? breast"
)
_EFFECT = re.compile(r"\b(?:risk|efficacy|incidence|prevalence|rates?)\b[^%,;|]{0,60}%")
_DOSE_COLUMN = re.compile(r"\b(?:dos|mg)[^|:]{0,60}: \D{0,3}\d")


@dataclass(frozen=True)
class Statement:
    """Its text must be `clean`. Each part of the reading is done when it is first asked for."""

    own: str
    lead_in: str = ""  # the lines that a list item hangs from
    headings: tuple[str, ...] = ()  # the outermost first
    joint: str = ""  # the "and" or "or" between the items of its list

    @property
    def text(self) -> str:
        return f"{self.lead_in} {self.own}".strip()

    @property
    def is_row(self) -> bool:
        return " | " in self.own

    @cached_property
    def tokens(self) -> list[Token]:
        return read_tokens(self.text)

    @cached_property
    def keys(self) -> set[str]:
        return keys(self.tokens)

    @cached_property
    def heading_tokens(self) -> list[Token]:
        return read_tokens("\n".join(self.headings))

    @cached_property
    def subheadings(self) -> list[list[Token]]:
        """All but a title over them, whose "under 12s" need not be said in every sentence."""
        return [read_tokens(heading) for heading in self.headings[1:] or self.headings]

    @cached_property
    def topic(self) -> set[str]:
        """The words of that title."""
        return keys(read_tokens(self.headings[0])) if self.headings[1:] else set()

    @cached_property
    def quantities(self) -> list[Quantity]:
        return [token.quantity for token in self.tokens if token.quantity]

    @cached_property
    def measurements(self) -> list[Measurement]:
        return find_measurements(
            self.text.lower(), self.quantities, " ".join(self.headings).lower()
        )

    @cached_property
    def groups(self) -> frozenset[str]:
        """The kinds of patient that it names."""
        return find_groups(self.text)

    @cached_property
    def routes(self) -> set[str]:
        return {token.key for token in self.tokens if token.facet == "route"}

    @cached_property
    def particulars(self) -> set[str]:
        """What a rewording must keep: drugs, patients, amounts, opposites and negation."""
        typed = {token.key for token in self.tokens if token.facet not in ("", "#")}
        return typed | set(NEGATION.findall(self.text.lower()))

    @cached_property
    def warns(self) -> bool:
        """Whether any clause or cell says to avoid or stop something."""
        return any(map(warns, split_at(self.tokens, {"|", ";"})))

    @cached_property
    def forbids(self) -> bool:
        """Whether it says not to use something, or to stop it, rather than to limit its dose."""
        text = self.text.lower()
        return self.warns and not _LIMITS_DOSE.search(text) and not _KEEPS_ON.search(text)

    @cached_property
    def clauses(self) -> list["Statement"]:
        """Its sentences; or a row's sentences and cells, each with the first cell."""
        first, *cells = self.own.split(" | ")
        lead_in = first if cells else self.lead_in
        parts = (
            cell[start:end] for cell in cells or [first] for start, end in sentence_ranges(cell)
        )
        return [Statement(part, lead_in) for part in parts]

    @cached_property
    def gives_dose(self) -> bool:
        """An amount of a drug, a strength, or a change of dose such as "halve it"."""
        if gives(self.quantities, "dose"):
            return True
        text = self.text.lower()
        has_share = gives(self.quantities, "share") and not _EFFECT.search(text)
        return has_share or (bool(self.quantities) and bool(_DOSE_COLUMN.search(text)))

    @cached_property
    def advises(self) -> bool:
        return advises(self.tokens)

    @cached_property
    def narrates(self) -> bool:
        """Whether it tells of a study."""
        return bool(NARRATION.search(self.text.lower()))

    @cached_property
    def is_of_animals(self) -> bool:
        return bool(ANIMALS.search(self.text.lower()))


@lru_cache(4096)
def read_statement(own: str, lead_in: str = "", headings: tuple[str, ...] = ()) -> Statement:
    """From text as it is printed or typed. The steps of an answer share the result."""
    return Statement(clean(own), clean(lead_in), tuple(map(clean, headings)))
