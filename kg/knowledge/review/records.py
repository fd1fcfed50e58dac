"""What a review hands to its callers."""

from typing import Literal, get_args

from pydantic import BaseModel, Field

from guidegraph.kg.clinical.patient import Patient
from guidegraph.kg.records import Box, Fact, Key, Source

Kind = Literal["contraindication", "allergy", "dose", "avoid", "interaction", "caution"]
KINDS: tuple[Kind, ...] = get_args(Kind)  # the gravest first

NOT_ALL = (
    "This lists only what was found in this library, and it can miss a warning. "
    "No alert does not mean that a medicine is safe."
)


class Excerpt(Source):
    """A warning in its source's own words."""

    quote: str
    boxes: list[Box] = Field(default_factory=list)
    fact: Fact | None = None  # none if a search of the medicine's label found it
    key: Key
    ranges: list[tuple[int, int]]  # of the passage's text


class Alert(Excerpt):
    kind: Kind
    medicines: list[str]  # one, or the two that interact
    factor: str  # the other medicine, or the condition, allergy, result or dose
    via: list[str]  # how the source's words came to apply: "ibuprofen is an NSAID"
    also: list[Excerpt]  # other places that warn of the same

    @property
    def concerns(self) -> str:
        joint = "with" if self.medicines[1:] else "and"
        return f"{self.medicines[0]} {joint} {self.factor}"

    @property
    def heading_line(self) -> str:
        return f"{self.concerns} ({self.kind})"


class Review(BaseModel):
    patient: Patient
    alerts: list[Alert]
    unchecked: list[str]  # each thing that could not be checked, and why
    note: str = NOT_ALL
