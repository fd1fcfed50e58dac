from hypothesis import given, settings
from hypothesis import strategies as st

from guidegraph.graph.answer import Answer, Citation
from guidegraph.graph.markdown import escape
from guidegraph.reports.answer_tree import answer_tree, plain_text

MARKUP = [
    *"*_`[]()<>!#&\\~-+=|\n .1a", "**", "[1]", "<b>", "&lt;", "1. ", "2) ", "---",
    "[x](javascript:x)", "![x](y)", "<script>", "≥", "剂量",
]  # fmt: skip


def tree(text, quotes=("",), **fields):
    citations = [
        Citation(number=n, quote=quote, document="a.pdf", title="A", version="v", page=n)
        for n, quote in enumerate(quotes, 1)
    ]
    answer = Answer(
        question="?", status="answered", route="fast", text=text, citations=citations, **fields
    )
    return answer_tree(answer)


def linked(nodes, kind="sentence"):
    found = []
    for node in nodes:
        if node.kind == kind:
            found.append((node.citation, plain_text([node]).strip()))
        found += linked(node.children, kind)
    return found


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(MARKUP), min_size=1, max_size=12).map("".join).filter(str.strip))
def test_a_documents_words_arrive_unchanged_and_never_as_a_mark(words):
    blocks = tree(f"{escape(words)} [1] *(NICE)*")
    assert linked(blocks) == [(1, " ".join(words.split()))]
    assert linked(blocks, "mark") == [(1, "[1]")]


def test_html_links_and_images_stay_text_even_if_nothing_escaped_them():
    text = "<img src=x onerror=y> [a](javascript:b) ![c](d) <http://e> &amp; [7]"
    (paragraph,) = tree(text)
    assert [(node.kind, node.text) for node in paragraph.children] == [("text", text)]


def test_each_sentence_of_a_paragraph_opens_its_own_source():
    blocks = tree("Give A. [1][3] *(NICE)* Avoid **B**. [2] *(WHO)*", quotes=["", "", ""])
    assert linked(blocks) == [(1, "Give A."), (2, "Avoid B.")]


def test_a_list_that_runs_over_a_page_break_opens_the_page_of_each_item():
    text = "Offer: [1][2] *(NICE)*\n- rest\n- ice\n  - twice daily\n\nFootnote: not in children"
    blocks = tree(text, quotes=["Offer:\n• rest", "• ice\n  • twice  daily"])
    assert linked(blocks) == [
        (1, "Offer:"),
        (1, "rest"),
        (2, "ice"),
        (2, "twice daily"),
        (1, "Footnote: not in children"),
    ]


def test_what_has_no_source_opens_none():
    blocks = tree("Give A. [1]\n\n**Not answered:** B\n\nClosest sources:\n- C")
    assert linked(blocks) == [(1, "Give A.")]


def test_an_emergency_and_a_models_own_knowledge_stand_apart():
    text = "**Call now.**\n\nIt is *common*. [1]\n\n**From the model:** It is\ncommon."
    blocks = tree(text, urgent=True, background="It is common.")
    assert [block.kind for block in blocks] == ["emergency", "paragraph", "background"]


def test_plain_text_has_no_markdown_and_keeps_every_number():
    text = "\\>20 mg \\* 2 [1] *(NICE)*\n- **A**: x\n  - y\n\n3. third\n7. seventh"
    expected = ">20 mg * 2 [1] (NICE)\n\n- A: x\n  - y\n\n- 3. third\n- 7. seventh"
    assert plain_text(tree(text)) == expected
