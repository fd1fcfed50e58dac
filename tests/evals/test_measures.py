import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st

from guidegraph.evals.questions import ExamQuestion, Place, faults, holds, recall_at_5
from guidegraph.evals.references import bleu
from guidegraph.evals.results import mean
from guidegraph.evals.sets import read_questions, sample
from guidegraph.kg.errors import InputError, UsageError

GOOD = b'{"question": "Why?", "hops": []}\n'


def at(*pages):
    return [Place(document="a.pdf", page=page) for page in pages]


@pytest.mark.parametrize(
    ("text", "term", "expected"),
    [
        ("Give 5 MG daily", "5mg", True),
        ("for 3–4 weeks", "3-4", True),
        (r"a dose of 2\.5", "2.5", True),
        ("Give 25 mg", "5 mg", False),
        ("Give 2.5 mg", "5 mg", False),
        ("below 30.5", "30", False),
        ("up to 2,000", "2", False),
        ("isotretinoin", "tretinoin", False),
    ],
)
def test_terms_match_loosely_but_never_inside_a_word_or_number(text, term, expected):
    assert holds(text, [term]) is expected


def test_recall_counts_hops_within_five_distinct_pages():
    question = ExamQuestion(question="Why?", hops=[at(5, 9), at(6)])
    assert recall_at_5(question, at(1, 1, 2, 2, 3, 4, 5, 6)) == 0.5


def test_every_fault_of_an_answer_is_named():
    question = ExamQuestion(question="Why?", hops=[at(1)], answer_terms=[["x"]], must_not=["y"])
    assert faults(question, "x", at(1), refused=False) == []
    assert faults(question, "x", at(1), refused=True) == ["refused"]
    assert faults(question, "y " * 251, at(2), refused=False) == [
        *("lacks 'x'", "holds 'y'", "cites no listed page", "too long")
    ]


def test_the_interval_of_a_share_is_near_the_binomial_one():
    figure = mean([0, 1] * 50)
    assert (figure.value, figure.low, figure.high) == pytest.approx((0.5, 0.4, 0.6), abs=0.015)
    assert figure == mean([0, 1] * 50)
    assert mean([1, 1]).text() == "1.00"
    assert mean([]) is None


def test_bleu_is_sacrebleus_corpus_score():
    answers = ["Offer doxycycline once daily for twelve weeks.", "Refer at once.", "No."]
    references = ["Offer doxycycline once daily for acne.", "Refer at once to hospital.", "Yes."]
    expected = sacrebleu.corpus_bleu(answers, [references]).score / 100
    assert bleu(answers, references).value == pytest.approx(expected)


@settings(derandomize=True, max_examples=50)
@given(st.integers(0, 60), st.integers(1, 70))
def test_a_larger_sample_holds_the_smaller_one(size, limit):
    rows = range(size)
    assert len(sample(rows, limit)) == min(size, limit)
    assert set(sample(rows, limit)) <= set(sample(rows, limit + 1))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{oops", "not one whole JSON object"),
        (b"[]", "not one whole JSON object"),
        (b"\xff\xfe", "not UTF-8"),
        (b'{"question": "Why?"}', "hops: Field required"),
        (b'{"question": " ", "hops": []}', "question is empty"),
        (b'{"question": "Why?", "hops": [[]]}', "hops.0"),
        (b'{"question": "Why?", "hops": [{"document": "a"}]}', "hops.0"),
        (b'{"question": "Why?", "hops": [[{"document": "a", "pages": [1]}]]}', "pages"),
        (b'{"question": "Why?", "hops": [], "answer_terms": ["x"]}', "answer_terms.0"),
        (b'{"question": "Why?", "hops": [], "answer_term": [["x"]]}', "should be 'answer_terms'"),
    ],
)
def test_a_malformed_set_names_its_file_and_line(tmp_path, line, cause):
    (path := tmp_path / "set.jsonl").write_bytes(GOOD + b"\n" + line)
    with pytest.raises(InputError, match=rf"set\.jsonl, line 3: .*{cause}") as error:
        read_questions(path)
    assert "\n" not in str(error.value)


def test_a_set_may_have_a_byte_order_mark_and_notes_but_must_have_questions(tmp_path):
    path = tmp_path / "set.jsonl"
    with pytest.raises(InputError, match="no file"):
        read_questions(path)
    path.write_bytes(b"\r\n")
    with pytest.raises(InputError, match="is empty"):
        read_questions(path)
    path.write_bytes(b'\xef\xbb\xbf{"question": "Why?", "hops": [], "note": "ours"}\r\n')
    assert [question.id for question in read_questions(path)] == ["line 1"]
    with pytest.raises(UsageError, match="no question of kind 'table'"):
        read_questions(path, ["table"])
