"""A small data folder in the layout of the published sets, and the `eval` command in process."""

import gzip
import json

from typer.testing import CliRunner

from guidegraph.cli import evaluating
from guidegraph.evals.results import OURS, Result

DOSE = "What is the dose of doxycycline for acne?"
DOCUMENTS = {
    "acne.md": "# Acne\n\nFor acne, offer doxycycline at a dose of 100 mg once daily.\n\n"
    "Isotretinoin is contraindicated in pregnancy.\n",
    "gout.md": "# Gout\n\nFor an acute flare of gout, offer colchicine 500 micrograms twice daily.",
}
ROWS = [{"id": name, "title": name[:4], "text": text} for name, text in DOCUMENTS.items()]
QUESTIONS = [
    {"id": "a", "kind": "fact", "question": DOSE, "hops": [[{"document": "acne.md"}]]}
    | {"answer_terms": [["100 mg"]]},
    {"id": "b", "kind": "trap", "question": DOSE, "hops": [[{"document": "acne.md"}]]}
    | {"answer_terms": [["250 mg"]]},
    {"id": "c", "question": "Who composed the Brandenburg concertos?", "hops": []},
]


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    data = "\n".join(map(json.dumps, rows)).encode()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


def make_data(folder):
    for place in ("guidelines", "formats"):
        (folder / place).mkdir(parents=True)
        for name, text in DOCUMENTS.items():
            (folder / place / name).write_text(text)
    (folder / "formats" / "blank.txt").touch()
    banned = {"subject": ["isotretinoin"], "relation": "contraindicated_in"}
    evidence = "Offer doxycycline 100 mg once daily."
    sets = {
        "exam/questions.jsonl": QUESTIONS,
        "exam/triples.jsonl": [
            {**banned, "object": ["pregnancy"], "holds": True},
            {**banned, "object": ["gout"], "holds": False},
            {**banned, "object": ["regnancy"], "holds": False},
        ],
        "exam/claims.jsonl": [
            {"claim": evidence, "evidence": evidence, "supported": True},
            {"claim": evidence.replace("100", "400"), "evidence": evidence, "supported": False},
        ],
        "exam/urgent.jsonl": [
            {"question": "I have crushing chest pain and can't breathe", "urgent": True},
            {"id": "mislabelled", "question": DOSE, "urgent": True},
        ],
        "formats/expected.jsonl": [
            {"file": "acne.md", "question": DOSE, "answer_terms": [["100 mg"]]},
            {"file": "blank.txt", "error": "empty"},
            {"file": "gout.md", "error": "password"},
        ],
        "liveqa/corpus.jsonl": ROWS,
        "liveqa/questions.jsonl": [{"question": DOSE, "hops": QUESTIONS[0]["hops"]}],
        "medquad/corpus.jsonl.gz": ROWS,
        "medquad/references.jsonl": [
            {"question": DOSE, "reference": "For acne, offer doxycycline at a dose of 100 mg."}
        ],
    }
    for name, rows in sets.items():
        write_rows(folder / name, rows)
    mentions = ["1|t|Aspirin and gout.", "1|a|Zorvatrex too.", "1\t0\t7\tAspirin\tChemical\tD1"]
    mentions += ["1\t18\t27\tZorvatrex\tChemical\tD2", "1\tCID\tD1\tD2"]
    (folder / "bc5cdr").mkdir()
    pubtator = gzip.compress("\n".join(mentions).encode())
    (folder / "bc5cdr" / "CDR_TestSet.PubTator.txt.gz").write_bytes(pubtator)
    return folder


def printed(*arguments):
    run = CliRunner().invoke(evaluating.app, list(map(str, arguments)), catch_exceptions=False)
    assert run.exit_code == 0, run.output
    return run.stdout


def evaluate(*arguments):
    return [Result(**result) for result in json.loads(printed(*arguments, "--json"))]


def value(result, label, measure, system=OURS):
    (row,) = [row for row in result.rows if (row.label, row.system) == (label, system)]
    return row.figures[measure].value
