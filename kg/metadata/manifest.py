"""Reads a CSV or YAML file of corrections to what was detected about documents."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic_core import PydanticCustomError

from guidegraph.kg.errors import InputError, ReadError, first_line
from guidegraph.kg.reading.content import one_line
from guidegraph.kg.reading.delimited import delimited_rows
from guidegraph.kg.reading.encoding import file_text

_NAME_COLUMNS = ("document", "name", "file", "filename", "file name")
_EXPECTED = {
    "title": "some text",
    "publisher": "some text",
    "year": "four digits, such as 2024",
    "language": "a two-letter code, such as en",
    "superseded": "yes or no",
}
_YAML_SHAPE = "Write each document's name, a colon, and its fields indented below it."

_Entry = tuple[int, str, dict[str, str]]  # its line, the document's name, and its fields


class Correction(BaseModel):
    """What the user says about a document. None leaves a field as it is."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    title: str | None = None
    publisher: str | None = None
    year: int | None = Field(None, le=2200)  # 0 for none
    language: str | None = Field(None, pattern="^[a-z]{2}$")
    superseded: bool | None = None

    @field_validator("title")
    @classmethod
    def _not_blank(cls, title: str | None) -> str | None:
        if title == "":
            raise PydanticCustomError("blank", "a title cannot be blank")
        return title

    @field_validator("year")
    @classmethod
    def _a_year_or_none(cls, year: int | None) -> int | None:
        if year and year < 1800:
            raise PydanticCustomError("year", "a year has four digits, or is 0 for none")
        return year

    @field_validator("language", mode="before")
    @classmethod
    def _without_region(cls, code: object) -> object:
        return re.split("[-_]", code.lower())[0] if isinstance(code, str) else code


def read_manifest(path: str | Path) -> dict[str, Correction]:
    """Corrections by document name. Any fault refuses the whole file, naming its line."""
    path = Path(path)
    is_yaml = path.suffix.lower() in (".yaml", ".yml")
    try:
        if not is_yaml and path.suffix.lower() not in (".csv", ".tsv"):
            raise ReadError("A manifest is CSV or YAML. Give it the suffix .csv or .yaml.")
        text = file_text(path, path.read_bytes())
        return _corrections(_yaml_entries(text) if is_yaml else _csv_entries(text))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the manifest's path.") from error
    except ReadError as error:
        raise InputError(f"{path}: {error}") from error


def _corrections(entries: Iterator[_Entry]) -> dict[str, Correction]:
    corrections: dict[str, Correction] = {}
    for line, name, fields in entries:
        name = name.strip().replace("\\", "/").removeprefix("./")
        if not name:
            raise ReadError(f"Line {line} names no document. Add its name, as `list` shows it.")
        if name in corrections:
            raise ReadError(f"Line {line} names {name!r} a second time. Keep one entry for it.")
        _check_fields(line, list(fields))
        given = {key: text for key, value in fields.items() if (text := one_line(value))}
        try:
            corrections[name] = Correction.model_validate(given)
        except ValidationError as error:
            key = str(error.errors()[0]["loc"][0])
            raise ReadError(
                f"Line {line} gives {given[key]!r} as {key}. Write {_EXPECTED[key]}."
            ) from error
    if not corrections:
        raise ReadError("The manifest names no document. Add an entry for each one to correct.")
    return corrections


def _check_fields(line: int, keys: list[str]) -> None:
    for key in keys:
        if key not in _EXPECTED:
            raise ReadError(f"Line {line} has the field {key!r}. Use {', '.join(_EXPECTED)}.")
        if keys.count(key) > 1:
            raise ReadError(f"Line {line} has the field {key!r} twice. Keep one.")


def _csv_entries(text: str) -> Iterator[_Entry]:
    header: list[str] = []
    name_column = ""
    for line, row in delimited_rows(text).items():
        cells = [one_line(cell).lower() for cell in row]
        if header and any(cells) and cells != header:
            if any(cell for key, cell in zip_longest(header, cells) if not key):
                raise ReadError(f"Line {line} has a value under no header. Name its column.")
            fields = {key: cell for key, cell in zip(header, row, strict=False) if key}
            yield line, fields.pop(name_column, ""), fields
        elif not header and (name_column := next((c for c in _NAME_COLUMNS if c in cells), "")):
            header = cells
            _check_fields(line, [key for key in header if key and key != name_column])
    if not header:
        raise ReadError(f"No line is a header. Begin with: document,{','.join(_EXPECTED)}")


def _yaml_entries(text: str) -> Iterator[_Entry]:
    """From nodes, which know their lines and leave `no`, Norwegian's code, as text."""
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or first_line(error)
        raise ReadError(
            f"Line {mark.line + 1 if mark else 1} is not valid YAML ({problem}). "
            "Check its indent, and quote any value that holds a colon."
        ) from error
    if isinstance(root, yaml.MappingNode):
        for name, entry in root.value:
            yield name.start_mark.line + 1, _scalar(name), _mapping(entry)
    elif isinstance(root, yaml.SequenceNode):
        for entry in root.value:
            fields = _mapping(entry)
            column = next((key for key in _NAME_COLUMNS if key in fields), "")
            yield entry.start_mark.line + 1, fields.pop(column, ""), fields
    elif root is not None:
        raise _misshapen(root)


def _mapping(node: yaml.Node) -> dict[str, str]:
    if not isinstance(node, yaml.MappingNode):
        raise _misshapen(node)
    fields = {_scalar(key).lower(): _scalar(value) for key, value in node.value}
    if len(fields) < len(node.value):
        raise ReadError(
            f"Line {node.start_mark.line + 1} opens an entry with a field twice. Keep one."
        )
    return fields


def _scalar(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise _misshapen(node)
    return "" if node.tag.endswith(":null") else str(node.value)


def _misshapen(node: yaml.Node) -> ReadError:
    return ReadError(f"Line {node.start_mark.line + 1} is not a correction. {_YAML_SHAPE}")
