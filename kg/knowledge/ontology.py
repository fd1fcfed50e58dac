"""The entity types and relations, read from a YAML file that a user can replace."""

import hashlib
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, PlainValidator, ValidationError, field_validator

from guidegraph.kg.errors import InputError
from guidegraph.kg.knowledge.cues import Cue, CueIndex
from guidegraph.kg.knowledge.names import DATA
from guidegraph.kg.settings import LibrarySettings

DEFAULT_ONTOLOGY = DATA / "ontology.yaml"

# The relations by which the graph itself joins entities, if the ontology has them.
ALIAS = "alias"
IS_A = "is_a"

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_Cues = list[Annotated[Cue, PlainValidator(lambda source: Cue(str(source)))]]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, arbitrary_types_allowed=True)


class EntityType(_Strict):
    description: str
    terms: list[str] = []
    endings: list[str] = []
    heads: list[str] = []


class Relation(_Strict):
    description: str
    subject: list[str] = Field(min_length=1)
    object: list[str] = Field(min_length=1)
    sentence: str
    form: Literal["name", "phrase", "clause", "figure", "grade", "kind"] = "name"
    warning: bool = False
    inverse: list[str] = []
    otherwise: str | None = None
    headings: _Cues = []
    subheadings: bool = False
    cues: _Cues = []
    section_cues: _Cues = []
    questions: _Cues = []

    @field_validator("sentence")
    @classmethod
    def _has_both_slots(cls, sentence: str) -> str:
        slots = sorted(part.partition("}")[0] for part in sentence.split("{")[1:])
        if slots != ["object", "subject"] or sentence.count("}") != 2:
            raise ValueError("it needs {subject} and {object}, once each")
        return sentence


class Ontology(_Strict):
    types: dict[str, EntityType] = Field(min_length=1)
    relations: dict[str, Relation] = Field(min_length=1)

    def checked_relation(self, name: str) -> str:
        spelled = "_".join(name.lower().replace("-", " ").split())
        if spelled not in self.relations:
            valid = ", ".join(self.relations)
            raise InputError(f"There is no relation {name[:60]!r}. Choose from: {valid}.")
        return spelled

    @cached_property
    def headings(self) -> CueIndex:
        return CueIndex({name: r.headings for name, r in self.relations.items()})

    @cached_property
    def cues(self) -> CueIndex:
        return CueIndex({name: r.cues for name, r in self.relations.items()})

    @cached_property
    def section_cues(self) -> dict[str, CueIndex]:
        return {name: CueIndex({name: r.section_cues}) for name, r in self.relations.items()}

    @cached_property
    def questions(self) -> CueIndex:
        return CueIndex({name: r.questions for name, r in self.relations.items()})


def load_ontology(settings: LibrarySettings) -> Ontology:
    path = settings.ontology or DEFAULT_ONTOLOGY
    return _parse(_read(path), str(path))


def ontology_version(settings: LibrarySettings) -> str:
    """Also checks the file, so that an ingest stops before it reads anything."""
    load_ontology(settings)
    return hashlib.sha256(_read(settings.ontology or DEFAULT_ONTOLOGY)).hexdigest()[:12]


def _read(path: Path) -> bytes:
    try:
        return path.expanduser().read_bytes()
    except OSError as error:
        raise InputError(
            f"Cannot read the ontology {path} ({error.strerror}). Check GUIDEGRAPH_ONTOLOGY."
        ) from error


@lru_cache(maxsize=8)
def _parse(source: bytes, path: str) -> Ontology:
    def malformed(line: int, cause: str) -> InputError:
        return InputError(f"{path}, line {line}: {cause}. Correct that line of the ontology.")

    try:
        ontology = Ontology.model_validate(yaml.load(source, _Loader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else source[: getattr(error, "position", 0)].count(b"\n") + 1
        raise malformed(line, getattr(error, "problem", None) or "not UTF-8 text") from error
    except ValidationError as error:
        # A misspelt key is reported as both unknown and missing; only the first has a line.
        first = min(error.errors(), key=lambda problem: problem["type"] == "missing")
        where = ".".join(map(str, first["loc"])) or "the file"
        cause = first["msg"].removeprefix("Value error, ")
        raise malformed(_line_of(source, first["loc"]), f"{where}: {cause}") from error
    for name, relation in ontology.relations.items():
        for field, used, known in (
            ("subject", relation.subject, ontology.types),
            ("object", relation.object, ontology.types),
            ("inverse", relation.inverse, ontology.relations),
            ("otherwise", filter(None, [relation.otherwise]), ontology.relations),
        ):
            if unknown := [value for value in used if value not in known]:
                cause = f"{unknown[0]!r} is not one of {', '.join(known)}"
                raise malformed(_line_of(source, ("relations", name, field)), cause)
    return ontology


def _line_of(source: bytes, location: Sequence[str | int]) -> int:
    node: Any = yaml.compose(source, _Loader)
    line = 0
    for step in location:
        if isinstance(node, yaml.MappingNode):
            pair = next((pair for pair in node.value if pair[0].value == str(step)), None)
            if pair is None:
                break
            line, node = pair[0].start_mark.line, pair[1]
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step]
            line = node.start_mark.line
    return line + 1
