import pytest
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont

from guidegraph.kg.reading.cutting import cut_passages
from support.pdfs import BOLD, HEIGHT, ITALIC, PROSE, Pdf, of_kind, texts


def paths(content):
    return [passage.heading for passage in cut_passages(content.blocks)]


def test_columns_are_read_downwards_whatever_the_order_in_the_file():
    pdf = Pdf()
    pdf.paragraph(310, 200, "Third. " + PROSE, 220)
    pdf.paragraph(60, 400, "Fourth. " + PROSE)
    pdf.paragraph(60, 200, "Second. " + PROSE, 220)
    pdf.paragraph(60, 130, "First. " + PROSE)
    assert [text.split(".")[0] for text in texts(pdf.read())] == [
        *("First", "Second", "Third", "Fourth")
    ]


def test_a_rule_across_the_page_ends_its_columns():
    pdf = Pdf()
    for x, y, name in [(60, 100, "One"), (310, 100, "Two"), (60, 400, "Three"), (310, 400, "Four")]:
        pdf.paragraph(x, y, f"{name}. {PROSE}", 220)
    pdf.rule(60, 370, 530)
    assert [text.split(".")[0] for text in texts(pdf.read())] == ["One", "Two", "Three", "Four"]


def test_a_paragraph_runs_on_past_running_heads_and_page_numbers():
    pdf = Pdf()
    for page in range(1, 6):
        pdf.text(60, 40, "Gout in adults", 8)
        pdf.text(290, 810, str(page + 20), 8)
        if page == 3:
            pdf.text(60, 100, "kidney function is reduced.")
        pdf.paragraph(60, 300)
        if page == 2:
            pdf.text(60, 760, "Start with a lower dose of allopurinol in people whose")
        pdf.next_page()
    content = pdf.read()
    (joined,) = [block for block in content.blocks if block.text.startswith("Start")]
    assert joined.text.endswith("in people whose kidney function is reduced.")
    assert (joined.page, joined.spans[0].page, joined.spans[-1].page) == (2, 2, 3)
    assert texts(content, "furniture").count("Gout in adults") == 5
    assert content.page_labels == ["21", "22", "23", "24", "25"]


def test_a_sentence_that_opens_several_pages_is_not_a_running_head():
    pdf = Pdf()
    for page in range(12):
        pdf.paragraph(60, 70 if page % 4 == 0 else 300, PROSE.replace("team", "ward" * page))
        pdf.next_page()
    assert texts(pdf.read(), "furniture") == []


def test_a_numbered_recommendation_keeps_its_number_and_its_nested_list():
    pdf = Pdf()
    pdf.text(60, 100, "1.5.3")
    pdf.text(110, 100, "Offer one of these:")
    pdf.text(120, 120, "•")
    pdf.text(132, 120, "an anti-inflammatory drug, such as:")
    pdf.text(140, 140, "–")
    pdf.text(152, 140, "naproxen")
    pdf.next_page()
    pdf.canvas.circle(122, HEIGHT - 97, 1.6, stroke=0, fill=1)
    pdf.text(132, 100, "colchicine.")
    assert [(block.kind, block.level, block.text) for block in pdf.read().blocks] == [
        ("paragraph", 0, "1.5.3 Offer one of these:"),
        ("list_item", 1, "an anti-inflammatory drug, such as:"),
        ("list_item", 2, "naproxen"),
        ("list_item", 1, "colchicine."),
    ]


def test_headings_nest_by_size_capitals_and_number():
    pdf, y = Pdf(), 100
    for text, size in [
        *(("2 Treatment", 14), ("2.1 Flares", 10), ("2.1.1 Colchicine", 10)),
        *(("2.2 Prevention", 10), ("3 Review", 14), ("ADULTS", 10), ("Blood tests", 10)),
    ]:
        pdf.text(60, y, text, size, BOLD)
        y = pdf.paragraph(60, y + 18) + 8
    assert paths(pdf.read()) == [
        ("2 Treatment",),
        ("2 Treatment", "2.1 Flares"),
        ("2 Treatment", "2.1 Flares", "2.1.1 Colchicine"),
        ("2 Treatment", "2.2 Prevention"),
        ("3 Review",),
        ("3 Review", "ADULTS"),
        ("3 Review", "ADULTS", "Blood tests"),
    ]


def test_bookmarks_rank_headings_that_look_alike():
    pdf, y = Pdf(), 100
    for text, level in [("Drugs", 0), ("Febuxostat", 1), ("Diet", 0)]:
        pdf.canvas.bookmarkPage(text)
        pdf.canvas.addOutlineEntry(text, text, level)
        pdf.text(60, y, text, 12, BOLD)
        y = pdf.paragraph(60, y + 18) + 8
    assert paths(pdf.read()) == [("Drugs",), ("Drugs", "Febuxostat"), ("Diet",)]


def test_a_run_in_heading_heads_its_paragraph():
    pdf = Pdf()
    y = pdf.paragraph(60, 100)
    pdf.text(pdf.text(60, y, "Pregnancy. ", font=BOLD), y, "Seek advice before any change, and")
    pdf.paragraph(60, y + 12, PROSE.lower())
    assert paths(pdf.read()) == [(), ("Pregnancy.",)]


def test_captions_bold_statements_and_grades_are_not_headings():
    pdf = Pdf()
    pdf.text(60, 100, "Figure 1. Joints affected", font=BOLD)
    y = pdf.paragraph(60, 130)
    pdf.text(60, y, "Do not stop treatment during a flare.", font=BOLD)
    pdf.text(60, y + 20, "Strong recommendation, low-certainty evidence", font=ITALIC)
    pdf.paragraph(60, y + 50)
    content = pdf.read()
    assert texts(content, "heading") == []
    assert texts(content)[2].endswith("a flare. Strong recommendation, low-certainty evidence")


def test_contents_and_references_are_furniture_but_what_follows_them_is_not():
    pdf = Pdf()
    pdf.text(60, 130, "Contents", 14, BOLD)
    for index, name in enumerate(["Scope", "Flares", "Prevention", "Review"]):
        pdf.text(60, 160 + 15 * index, f"{name} {'.' * 60} {index + 2}")
    pdf.next_page()
    pdf.text(60, 130, "References", 14, BOLD)
    for index in range(3):
        citation = f"{index + 1}. Okafor AB, Lind C, et al. Urate. J Joints. 2019;4:1{index}-29."
        pdf.text(60, 160 + 20 * index, citation)
    pdf.text(60, 260, "Appendix", 14, BOLD)
    pdf.paragraph(60, 285)
    assert [(p.heading, p.text) for p in cut_passages(pdf.read().blocks)] == [
        (("Appendix",), PROSE)
    ]


def test_a_table_of_rising_numbers_after_the_contents_is_kept():
    pdf = Pdf()
    for index in range(5):
        pdf.text(60, 160 + 15 * index, f"Chart {'.' * 60} {index + 2}")
    pdf.next_page()
    rows = [[str(kg), str(kg * 2), str(kg * 3)] for kg in range(5, 15)]
    pdf.table([60, 160, 260, 360], 150, [["Weight", "Dose", "Volume"], *rows])
    assert texts(pdf.read(), "table_row")[-1] == "Weight: 14 | Dose: 28 | Volume: 42"


def test_short_lines_stay_with_the_text_that_they_introduce():
    pdf = Pdf()
    y = pdf.paragraph(60, 100)
    for index, line in enumerate(["Azathioprine", "Avoid", "Its levels rise with allopurinol."]):
        pdf.text(60, y + 12 * index, line)
    assert texts(pdf.read())[1] == "Azathioprine; Avoid; Its levels rise with allopurinol."


def test_a_drop_capital_joins_its_word():
    pdf = Pdf()
    pdf.text(60, 212, "T", 30)
    pdf.text(81, 200, "he first flare is usually felt in the foot, and")
    pdf.text(81, 212, "it often begins during the night, waking the")
    pdf.text(60, 224, "person.")
    (text,) = texts(pdf.read())
    assert text.startswith("The first flare") and text.endswith("waking the person.")


def test_chinese_lines_are_joined_without_spaces():
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    pdf = Pdf()
    lines = ["痛风患者应当限制饮酒并且每天保证充足的饮水", "量，以促进尿酸排出。"]
    for index, line in enumerate(lines):
        pdf.text(60, 200 + 16 * index, line, 12, "STSong-Light")
    (block,) = of_kind(pdf.read(), "paragraph")
    assert block.text == "".join(lines)
    assert max(span.end - span.start for span in block.spans) <= 4


def test_each_box_of_a_flowchart_keeps_its_words_and_takes_the_caption():
    pdf = Pdf()
    pdf.paragraph(60, 100)
    boxes = {
        (220, 180): ("Is the urate level still", "above the agreed target?"),
        (130, 250): ("Yes: raise the dose by", "one step and test again"),
        (310, 250): ("No: keep the same dose", "and test in one year"),
    }
    for (x, y), lines in boxes.items():
        pdf.canvas.rect(x, HEIGHT - y - 40, 150, 40)
        pdf.row([x + 8], y + 16, ["\n".join(lines)])
    pdf.rule(250, 220, 205, 250)
    pdf.rule(340, 220, 385, 250)
    pdf.text(130, 315, "Figure 2. Titration", font=BOLD)
    assert [(block.text, block.caption) for block in of_kind(pdf.read(), "figure_text")] == [
        (" ".join(lines), "Figure 2. Titration") for lines in boxes.values()
    ]


def test_a_dated_list_of_changes_is_not_a_reference_list():
    pdf = Pdf()
    for index in range(7):
        pdf.text(60, 160 + 24 * index, f"May {2010 + index}: The advice on diet was revised.")
    assert len(texts(pdf.read())) == 7


def test_a_name_on_a_line_of_its_own_goes_with_the_advice_under_it():
    lines = [
        "Insulin",
        "Use with caution",
        "Low blood sugar has been reported when the two are given together, so the person",
        "should be asked to measure blood glucose every day for as long as the course lasts.",
        "Phenytoin",
        "Avoid",
        "Seizure control may be lost.",
    ]
    pdf = Pdf()
    for index, line in enumerate(lines):
        pdf.text(60, 200 + 12 * index, line)
    first, second = texts(pdf.read())
    assert first.endswith("the course lasts.")
    assert second == "Phenytoin; Avoid; Seizure control may be lost."


@pytest.mark.parametrize("ending", ["within", "for at least", "at doses exceeding"])
def test_a_figure_stays_with_the_words_that_limit_it_on_a_short_line_above(ending):
    lines = [
        "The two drugs together can cause swelling of the lips, the tongue and the throat, which",
        f"may be fatal. Do not give the second one {ending}",
        "36 units of the first, whatever the reason for which either of them was prescribed.",
    ]
    pdf = Pdf()
    for index, line in enumerate(lines):
        pdf.text(60, 200 + 12 * index, line)
    assert texts(pdf.read()) == [" ".join(lines)]
