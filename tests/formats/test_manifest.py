import pytest

from guidegraph.kg.errors import InputError
from guidegraph.kg.metadata.manifest import Correction, read_manifest

EXPECTED = {
    "joints/gout.pdf": Correction(title="Gout, acute", year=2020, language="no"),
    "old.pdf": Correction(superseded=True),
}
CSV = """document,title,year,language,superseded
joints/gout.pdf,"Gout, acute",2020,no,
old.pdf,,,,yes"""
EXCEL = (
    "Our library\r\n\r\nFile;Title;Year;Language;Superseded\r\n"
    "joints\\gout.pdf;Gout, acute;2020;NO;\r\n;;;;\r\nold.pdf;;;;TRUE\r\n"
)
MAPPING = """joints/gout.pdf:
  title: Gout, acute
  year: 2020
  language: no
old.pdf: {superseded: yes, title: null}
"""
LIST = """- {document: joints/gout.pdf, title: "Gout, acute", year: 2020, language: no-NO}
- {document: old.pdf, superseded: true}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"), [("m.csv", CSV), ("M.CSV", EXCEL), ("m.yaml", MAPPING), ("m.yml", LIST)]
)
def test_every_form_gives_the_same_corrections(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert read_manifest(tmp_path / name) == EXPECTED


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.csv", "document,year\na.pdf,2020\nb.pdf,20x0", "Line 3 gives '20x0' as year"),
        ("m.csv", "document,yaer\na.pdf,2020", "Line 1 has the field 'yaer'"),
        ("m.csv", "document,year\na.pdf,2020\na.pdf,2021", "Line 3 names 'a.pdf' a second"),
        ("m.csv", "document,year\n,2020", "Line 2 names no document"),
        ("m.csv", "document,title\na.pdf,Gout, acute", "Line 2 has"),
        ("m.csv", "a.pdf,2020", "No line is a header"),
        ("m.yaml", "a.pdf:\n  year: 2020\nb.pdf:\n  language: English", "Line 3 gives 'English'"),
        ("m.yaml", "a.pdf:\n  title: Gout: acute", "Line 2 is not valid YAML"),
        ("m.yaml", "a.pdf: 2020", "Line 1 is not a correction"),
        ("m.yaml", "", "names no document"),
        ("m.json", "{}", "CSV or YAML"),
    ],
)
def test_errors_name_the_file_and_line(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_manifest(tmp_path / name)


def test_a_missing_manifest(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        read_manifest(tmp_path / "absent.csv")
