"""A row must never take on the header, group or heading of some other row."""

import pytest

from guidegraph.kg.metadata.detection import describe
from guidegraph.kg.reading.cutting import cut_passages
from support.pdfs import BOLD, HEIGHT, ITALIC, PROSE, WIDTH, Pdf, of_kind, texts

CAPTION = "Table 2. Doses in gout"
LONG_STATEMENT = (
    "These raise the level of the drug in the blood and so need a lower dose,\n"
    "with a test of kidney function before starting and after every change"
)


def grid(pdf, edges, y, rows):
    """A row is a list of cells, or a bold line across the table. A cell may open in *bold*."""
    for row in rows:
        height = 7 + 12 * max(c.count("\n") + 1 for c in ([row] if isinstance(row, str) else row))
        pdf.rule(edges[0], y, edges[-1])
        for x in (edges[0], edges[-1]) if isinstance(row, str) else edges:
            pdf.rule(x, y, x, y + height)
        if isinstance(row, str):
            pdf.row([edges[0] + 4], y + 13, [row], BOLD)
        else:
            for x, cell in zip(edges, row, strict=False):
                *label, rest = cell.lstrip("*").split("*")
                start = pdf.text(x + 4, y + 13, label[0], font=BOLD) if label else x + 4
                pdf.text(start, y + 13, rest)
        y += height
    pdf.rule(edges[0], y, edges[-1])


def rows_with_context(pdf):
    passages = cut_passages(pdf.read().blocks)
    return [(p.context, p.text) for p in passages if p.kind == "table_row"]


@pytest.mark.parametrize("form", ["*Tablet:* 100 mg.", "Tablet: 100 mg"])
def test_a_formulary_has_no_header_and_its_sections_nest_by_number(form):
    pdf = Pdf()
    pdf.paragraph(60, 80)
    rows = [
        *("7. GOUT", "7.1 Prevention", ["allopurinol", form]),
        ["febuxostat", "*Tablet:* 80 mg; 120 mg, to be taken in the morning."],
        ["probenecid", "*Tablet:* 500 mg, to be taken with plenty of water."],
        *("8. AIDS", "8.1 Supports", ["splint", ""], ["cane", ""], ["frame", ""]),
        *("8.2 Gels", ["diclofenac", "*Gel:* 1%, to be rubbed into the joint."]),
    ]
    grid(pdf, [60, 200, 530], 160, rows)
    found = rows_with_context(pdf)
    assert found[0] == ("7. GOUT › 7.1 Prevention", f"allopurinol | {form.replace('*', '')}")
    assert found[1][1].startswith("febuxostat | Tablet: 80 mg")
    assert found[3] == ("8. AIDS › 8.1 Supports", "splint")
    assert found[-1][0] == "8. AIDS › 8.2 Gels"


def test_numbered_groups_under_a_header_nest_by_number():
    pdf = Pdf()
    rows = [["*Drug*", "*Dose*"], "1. Gout", "1.1 Attack", ["Naproxen", "500 mg"]]
    rows += ["1.2 Prevention", ["Allopurinol", "100 mg"], "2. Pain", ["Codeine", "30 mg"]]
    grid(pdf, [60, 200, 530], 160, rows)
    assert [context for context, _ in rows_with_context(pdf)] == [
        *("1. Gout – 1.1 Attack", "1. Gout – 1.2 Prevention", "2. Pain")
    ]


def test_a_long_statement_ends_the_group_above_it():
    pdf = Pdf()
    rows = [["*Drug*", "*Ratio*"], "No change of dose:", ["Naproxen", "1.0"], ["Codeine", "1.1"]]
    grid(pdf, [60, 200, 530], 160, [*rows, LONG_STATEMENT, ["Probenecid", "1.9"]])
    found = rows_with_context(pdf)
    assert found[0] == ("No change of dose", "Drug: Naproxen | Ratio: 1.0")
    assert found[-1] == ("", "Drug: Probenecid | Ratio: 1.9")


def test_a_coloured_link_below_does_not_make_a_row_a_header():
    pdf, edges = Pdf(), [60, 160, 240, 530]
    rows = [["Urate", "Pain", "Review"], ["High", "Yes", "Soon"], ["High", "No", "Later"]]
    pdf.table(edges, 180, [*rows, ["Low", "No", "Never"], ["Low", "Yes", ""]])
    pdf.canvas.setFillColorRGB(0, 0, 1)
    pdf.text(244, 269, "See the advice on other causes of a painful joint")
    assert texts(pdf.read(), "table_row")[1:3] == [
        "Urate: High | Pain: No | Review: Later",
        "Urate: Low | Pain: No | Review: Never",
    ]


def test_the_first_row_under_a_divided_header_is_a_row():
    pdf, xs = Pdf(), [64, 150, 240, 340, 440]
    for y in (180, 200, 220, 240, 260, 280):
        pdf.rule(60, y, 530)
    pdf.row(xs, 194, ["Tophi", "Pain", "Stones", "Months until the next review"], BOLD)
    pdf.row(xs[3:], 214, ["Mild", "Severe"], BOLD)
    for y, months in [(234, "6"), (254, "4"), (274, "2")]:
        pdf.row(xs, y, ["Yes", "No", "No", months, "1"])
    rows = texts(pdf.read(), "table_row")
    assert len(rows) == 3
    assert rows[0].startswith("Tophi: Yes | Pain: No | Stones: No | Months until the next review")


def test_a_row_of_crosses_does_not_join_the_header():
    pdf, xs = Pdf(), [64, 200, 290, 400]
    for y in (180, 200, 220, 240, 260):
        pdf.rule(60, y, 530)
    pdf.row([64, 200, 400], 194, ["Drug", "During or after an attack", "Stones"], BOLD)
    for y, name in [(214, "Naproxen"), (234, "Codeine"), (254, "Colchicine")]:
        pdf.row(xs, y, [name, "X", "X", "X"])
    assert [text.split(" | ")[0] for text in texts(pdf.read(), "table_row")] == [
        *("Drug: Naproxen", "Drug: Codeine", "Drug: Colchicine")
    ]


def test_a_header_over_the_second_column_alone_is_the_header():
    pdf = Pdf()
    rows = [["", "Code"], ["Gout", "M10"], ["Lead gout", "M10.1"], ["Drug gout", "M10.2"]]
    pdf.table([60, 200, 340], 180, rows, "rows")
    assert texts(pdf.read(), "table_row")[:2] == ["Gout | Code: M10", "Lead gout | Code: M10.1"]


def test_a_last_row_without_a_rule_under_it_keeps_the_header():
    pdf, edges = Pdf(), [60, 170, 290, 420, 530]
    pdf.text(60, 170, CAPTION, font=BOLD)
    rows = [["Class", "Drugs", "Effects", "Tests"], ["NSAID", "Naproxen", "Ulcer", "None"]]
    y = pdf.table(edges, 180, [*rows, ["Alkaloid", "Colchicine", "Diarrhoea", "None"]], "rows")
    cells = ["Steroid\n(oral)\n(short)", "Prednisolone\nCortisone\nDeflazacort", "A\nB\nC", "Sugar"]
    pdf.row([x + 4 for x in edges], y + 32, cells)
    last = of_kind(pdf.read(), "table_row")[-1]
    assert (last.caption, last.cells[1].header) == (CAPTION, "Drugs")


def test_a_first_row_without_a_rule_over_it_belongs_to_the_table():
    pdf, xs = Pdf(), [64, 204]
    pdf.text(60, 160, CAPTION, font=BOLD)
    pdf.row(xs, 180, ["Steroid", "Prednisolone\nCortisone"])
    rows = [["NSAID", "Naproxen\nIbuprofen"], ["Alkaloid", "Colchicine"], ["Opioid", "Codeine"]]
    pdf.table([60, 200, 340], 198, rows, "rows", header=False)
    assert rows_with_context(pdf)[0] == (CAPTION, "Steroid | Prednisolone; Cortisone")


@pytest.mark.parametrize("crosses_fold", [True, False])
def test_the_halves_of_a_table_on_facing_pages_are_joined(crosses_fold):
    pdf = Pdf()
    pdf.text(60, 170, CAPTION, font=BOLD)
    left = [["Class", "Use"], ["NSAID", "Attack"], ["Steroid", "Attack"], ["Uricosuric", "Daily"]]
    pdf.table([60, 300, WIDTH if crosses_fold else 530], 180, left, "rows")
    pdf.next_page()
    right = [["Drug", "Dose"], ["Naproxen", "500"], ["Prednisolone", "30"], ["Probenecid", "250"]]
    pdf.table([0 if crosses_fold else 60, 300, 530], 180, right, "rows")
    row = of_kind(pdf.read(), "table_row")[1]
    rest = " | Drug: Prednisolone | Dose: 30" if crosses_fold else ""
    assert (row.text, row.caption) == (f"Class: Steroid | Use: Attack{rest}", CAPTION)
    assert row.spans[-1].page == 1 + crosses_fold


def test_a_group_named_between_two_columns_heads_the_rows_under_it():
    pdf, xs = Pdf(), [64, 300, 420]
    for y in (180, 200, 330):
        pdf.rule(60, y, 530)
    pdf.row([160, 300, 420], 194, ["Sex and age", "People", "Percent"], BOLD)
    for y, sex in [(214, "Men"), (274, "Women")]:
        pdf.text(175, y, sex)
        for index, age in enumerate(["Young", "Middle", "Old"], 1):
            pdf.row(xs, y + 14 * index, [age, str(y + index), "4.5"])
    assert rows_with_context(pdf)[2:4] == [
        ("Men", "Old | People: 217 | Percent: 4.5"),
        ("Women", "Young | People: 275 | Percent: 4.5"),
    ]


@pytest.mark.parametrize(
    ("cell", "joint"),
    [
        ("Loss of appetite\nRenal impairment\nHypersensitivity", "; "),
        ("Gout Flare\nPrevention Trial\nSecond Report", " "),
    ],
)
def test_lines_that_fill_their_cell_are_items_unless_they_are_a_title(cell, joint):
    pdf = Pdf()
    pdf.table([60, 200, 290], 180, [["Drug", "Note"], ["Allopurinol", cell], ["Codeine", "None"]])
    assert texts(pdf.read(), "table_row")[0].endswith(cell.replace("\n", joint))


def test_a_duration_stays_with_the_regimen_above_it():
    pdf = Pdf()
    y = pdf.paragraph(60, 100)
    for kind, months in [("severe", 12), ("mild", 6)]:
        pdf.text(60, y, f"For {kind} disease give one tablet daily.")
        pdf.text(90, y + 22, f"Duration: {months} months", font=ITALIC)
        y += 44
    pdf.paragraph(60, y)
    assert [(p.heading, p.text) for p in cut_passages(pdf.read().blocks)[1:3]] == [
        ((), "For severe disease give one tablet daily. Duration: 12 months"),
        ((), "For mild disease give one tablet daily. Duration: 6 months"),
    ]


def test_a_large_heading_between_a_section_and_its_subsection_lies_within_it():
    pdf, y = Pdf(), 100
    for title in ["6. Joints", "6.2 Gout", "GROUPS OF DRUGS", "6.2.1 Attacks", "6.3 Arthritis"]:
        pdf.text(60, y, title, 14 if title == "6. Joints" else 12, BOLD)
        y = pdf.paragraph(60, y + 22) + 10
    assert [p.heading[1:] for p in cut_passages(pdf.read().blocks)[2:]] == [
        ("6.2 Gout", "GROUPS OF DRUGS"),
        ("6.2 Gout", "6.2.1 Attacks"),
        ("6.3 Arthritis",),
    ]


def test_a_column_that_narrows_beside_a_figure_is_read_to_its_foot():
    pdf, last = Pdf(), PROSE.replace("The clinic", "The hospital")
    pdf.paragraph(310, 100, last, width=225)
    y = pdf.paragraph(60, 100, width=225)
    pdf.paragraph(60, pdf.paragraph(60, y + 10, width=150), width=150)
    pdf.text(240, 200, "Figure 1", font=BOLD)
    for top, label in [(220, "Assess"), (270, "Treat"), (320, "Review")]:
        pdf.canvas.rect(235, HEIGHT - top - 30, 295, 30)
        pdf.text(
            240, top + 18, f"{label} each person who comes to the clinic with a painful joint", 9
        )
    assert [text for text in texts(pdf.read()) if len(text) > 9] == [PROSE] * 3 + [last]


def test_a_divided_header_is_known_without_bold_type():
    pdf, xs = Pdf(), [64, 204, 344]
    pdf.text(60, 170, CAPTION, font=BOLD)
    for y, left in [(180, 60), (200, 200), (220, 60), (240, 60), (260, 60)]:
        pdf.rule(left, y, 500)
    for x, top in [(60, 180), (200, 180), (340, 200), (500, 180)]:
        pdf.rule(x, top, x, 260)
    pdf.row(xs, 194, ["Feature", "Stage of the disease"])
    pdf.row(xs, 214, ["", "Early", "Late"])
    pdf.row(xs, 234, ["Tophi", "Rare", "Common"])
    pdf.row(xs, 254, ["Joints", "One", "Many"])
    assert texts(pdf.read(), "table_row")[0] == (
        "Feature: Tophi | Stage of the disease, Early: Rare | Stage of the disease, Late: Common"
    )


def test_the_running_head_tells_a_title_from_its_series():
    pdf, title = Pdf(), "Regional Model List of Gout Medicines"
    pdf.text(60, 150, "Reports of the committee on prescribing", 22)
    pdf.text(60, 250, "Web Annex A", 16)
    pdf.text(60, 350, title, 22)
    for page in range(6):
        pdf.next_page()
        pdf.text(60, 40, "Model List of Gout Medicines, third list", 8)
        pdf.paragraph(60, 150 + 30 * page)
    assert describe("a.pdf", pdf.read()).title == title
