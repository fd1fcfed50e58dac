import subprocess
import sys

import pypdfium2 as pdfium
import pytest
import yaml

from guidegraph.kg.reading.pdf.reader import read_pdf
from support.pictures import SAMPLES

GUIDELINES = yaml.safe_load((SAMPLES.parent / "samples.yaml").read_text(encoding="utf-8"))


def page_texts(path):
    with pdfium.PdfDocument(path) as document:
        return [page.get_textpage().get_text_range() for page in document]


def test_the_samples_are_reproducible_and_marked_on_every_page(tmp_path):
    for run in ("first", "second"):
        script = SAMPLES.parent / "make_samples.py"
        subprocess.run([sys.executable, script, tmp_path / run], check=True)
    names = sorted(path.name for path in SAMPLES.iterdir())
    assert names == sorted(guideline["file"] for guideline in GUIDELINES)
    for name in names:
        made = tmp_path / "first" / name
        assert made.read_bytes() == (tmp_path / "second" / name).read_bytes()
        assert page_texts(made) == page_texts(SAMPLES / name)
        assert all("Sample, not for clinical use" in text for text in page_texts(made))


@pytest.mark.parametrize("guideline", GUIDELINES, ids=lambda guideline: guideline["file"])
def test_every_arrow_of_a_samples_flowchart_is_read(guideline):
    content = read_pdf((SAMPLES / guideline["file"]).read_bytes(), lambda done, total: None)
    read = " ".join(block.text for block in content.blocks if block.ocr)
    chart = guideline["body"][-1]
    for source, target, label in chart["arrows"]:
        steps = [chart["boxes"][source][2], label, chart["boxes"][target][2]]
        assert " → ".join(filter(None, steps)) in read
