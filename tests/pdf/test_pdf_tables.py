import pytest

from support.pdfs import BOLD, HEIGHT, PROSE, Pdf, of_kind, texts

EDGES = [60, 200, 340, 500]
HEADER = ["Drug", "Starting dose", "Comment"]
ROWS = [
    ["Allopurinol", "100 mg", "Raise every four weeks and\ntest urate each time"],
    ["Febuxostat", "", "Second line"],
    ["Colchicine", "0.5 mg", ""],
]
READ = [
    "Drug: Allopurinol | Starting dose: 100 mg | "
    "Comment: Raise every four weeks and test urate each time",
    "Drug: Febuxostat | Comment: Second line",
    "Drug: Colchicine | Starting dose: 0.5 mg",
]
CAPTION = "Table 2. Doses in gout"


@pytest.mark.parametrize("ruling", ["grid", "rows", "ends", "none"])
@pytest.mark.parametrize("is_turned", [False, True])
def test_rows_read_alike_however_the_table_is_ruled_or_turned(ruling, is_turned):
    pdf = Pdf()
    if is_turned:
        pdf.canvas.translate(HEIGHT, 100)
        pdf.canvas.rotate(90)
    pdf.paragraph(60, 100)
    pdf.text(60, 170, CAPTION, font=BOLD)
    pdf.paragraph(60, pdf.table(EDGES, 180, [HEADER, *ROWS], ruling) + 35)
    content = pdf.read()
    rows = of_kind(content, "table_row")
    assert [(row.text, row.caption) for row in rows] == [(text, CAPTION) for text in READ]
    assert [rows[2].text[span.start : span.end] for span in rows[2].spans] == [
        *("Colchicine", "0.5", "mg")
    ]
    assert texts(content) == [PROSE, PROSE]


def test_a_caption_may_follow_its_table():
    pdf = Pdf()
    pdf.text(60, pdf.table(EDGES, 180, [HEADER, *ROWS]) + 16, CAPTION)
    assert {row.caption for row in of_kind(pdf.read(), "table_row")} == {CAPTION}


@pytest.mark.parametrize("ruling", ["grid", "rows", "ends"])
def test_a_continued_table_keeps_its_header_caption_and_last_page_notes(ruling):
    pdf = Pdf()
    pdf.text(60, 640, CAPTION, font=BOLD)
    pdf.table(EDGES, 650, [HEADER, ["Probenecid", "250 mg*", "Rare"], ROWS[1]], ruling)
    pdf.next_page()
    y = pdf.table(EDGES, 120, [ROWS[0], ROWS[2], ROWS[1]], ruling, header=False)
    pdf.text(60, y + 12, "* Not with kidney stones.", 8)
    rows = of_kind(pdf.read(), "table_row")
    assert [(row.text, row.caption, row.page) for row in rows[2:4]] == [
        (READ[0], CAPTION, 2),
        (READ[2], CAPTION, 2),
    ]
    assert [row.notes for row in rows] == [["* Not with kidney stones."], [], [], [], []]


def test_a_new_table_after_text_inherits_nothing():
    pdf = Pdf()
    pdf.text(60, 640, CAPTION, font=BOLD)
    pdf.table(EDGES, 650, [HEADER, *ROWS])
    pdf.next_page()
    rows = [["Urate", "360", "Yearly"], ["Creatinine", "90", "Yearly"]]
    pdf.table(EDGES, pdf.paragraph(60, 120), rows, header=False)
    assert [(row.text, row.caption) for row in of_kind(pdf.read(), "table_row")[3:]] == [
        ("Urate | 360 | Yearly", ""),
        ("Creatinine | 90 | Yearly", ""),
    ]


def test_a_raised_mark_attaches_its_note_and_leaves_the_value_alone():
    pdf = Pdf()
    rows = [["Allopurinol", "100~^1", "Daily"], ["Febuxostat", "~^2~80", "Daily"]]
    y = pdf.table(EDGES, 180, [HEADER, *rows])
    pdf.scripted(60, y + 14, "^1", "Halve it in kidney disease.")
    pdf.scripted(60, y + 26, "^2", "Avoid in heart disease.")
    assert [(row.text, row.notes) for row in of_kind(pdf.read(), "table_row")] == [
        (
            "Drug: Allopurinol | Starting dose: 100 | Comment: Daily",
            ["Halve it in kidney disease."],
        ),
        ("Drug: Febuxostat | Starting dose: 80 | Comment: Daily", ["Avoid in heart disease."]),
    ]


def test_a_spanning_header_names_the_columns_over_its_rule():
    pdf, xs = Pdf(), [64, 200, 280, 380, 460]
    for y in (180, 220, 275):
        pdf.rule(60, y, 530)
    pdf.row([200, 380], 193, ["Men", "Women"], BOLD)
    pdf.rule(198, 199, 350)
    pdf.rule(378, 199, 528)
    pdf.row(xs, 213, ["Age", "Low", "High", "Low", "High"], BOLD)
    for index, age in enumerate(["Young", "Middle", "Old"]):
        pdf.row(xs, 234 + 15 * index, [age, "200", "420", "140", "360"])
    assert texts(pdf.read(), "table_row")[2] == (
        "Age: Old | Men, Low: 200 | Men, High: 420 | Women, Low: 140 | Women, High: 360"
    )


@pytest.mark.parametrize("has_walls", [True, False])
def test_a_merged_cell_is_given_to_every_row_beside_it(has_walls):
    pdf, xs = Pdf(), [x + 4 for x in EDGES]
    for y, left in [(180, 60), (200, 60), (220, 200), (240, 200), (260, 60), (280, 60)]:
        pdf.rule(left, y, 500)
    for x in EDGES if has_walls else ():
        pdf.rule(x, 180, x, 280)
    pdf.row(xs, 194, ["Class", "Drug", "Dose"], BOLD)
    pdf.row(xs, 214, ["", "Naproxen", "500 mg"])
    pdf.row(xs, 234, ["NSAID", "Ibuprofen", "400 mg"])
    pdf.row(xs, 254, ["", "Etoricoxib", "120 mg"])
    pdf.row(xs, 274, ["Steroid", "Prednisolone", "30 mg"])
    classes = [text.split(" | ")[0] for text in texts(pdf.read(), "table_row")]
    assert classes == ["Class: NSAID"] * 3 + ["Class: Steroid"]


def test_values_listed_line_for_line_become_rows_but_parallel_lists_do_not():
    pdf = Pdf()
    rows = [
        ["NSAID", "naproxen\nibuprofen", "500\n400"],
        ["Tests", "Blood count\nCreatinine", "Liver enzymes\nUrate"],
        ["Steroid", "prednisolone", "30"],
    ]
    pdf.table(EDGES, 180, [["Class", "A", "B"], *rows])
    assert texts(pdf.read(), "table_row")[:3] == [
        "Class: NSAID | A: naproxen | B: 500",
        "Class: NSAID | A: ibuprofen | B: 400",
        "Class: Tests | A: Blood count; Creatinine | B: Liver enzymes; Urate",
    ]


def test_a_group_is_carried_to_the_rows_under_it():
    pdf, xs = Pdf(), [72, 204]
    pdf.text(60, 170, CAPTION, font=BOLD)
    for y in (180, 200, 300):
        pdf.rule(60, y, 340)
    pdf.row([64, 204], 194, ["Drug", "Dose"], BOLD)
    for y, group, dose in [(214, "Adults", "100 mg"), (259, "Children", "50 mg")]:
        pdf.text(64, y, group, font=BOLD)
        pdf.row(xs, y + 15, ["Allopurinol", dose])
        pdf.row(xs, y + 30, ["Rasburicase", "0.2 mg/kg"])
    assert [(row.caption, row.text) for row in of_kind(pdf.read(), "table_row")[::2]] == [
        (f"{CAPTION} – Adults", "Drug: Allopurinol | Dose: 100 mg"),
        (f"{CAPTION} – Children", "Drug: Allopurinol | Dose: 50 mg"),
    ]


def test_a_box_of_one_column_is_prose_under_its_caption():
    pdf = Pdf()
    pdf.text(60, 170, "Table 3. Advice on review", font=BOLD)
    pdf.canvas.rect(55, HEIGHT - 290, 490, 112)
    pdf.paragraph(60, pdf.paragraph(60, 195))
    content = pdf.read()
    assert of_kind(content, "table_row") == []
    assert [(block.text, block.caption) for block in of_kind(content, "paragraph")] == [
        (PROSE, "Table 3. Advice on review")
    ] * 2


def test_two_columns_of_text_between_rules_are_not_a_table():
    pdf = Pdf()
    pdf.rule(60, 130, 535)
    pdf.rule(60, 330, 535)
    for x in (60, 310):
        pdf.paragraph(x, pdf.paragraph(x, 150, width=220), width=220)
    assert texts(pdf.read()) == [PROSE] * 4


def test_numbered_recommendations_between_rules_are_not_a_table():
    pdf = Pdf()
    pdf.rule(60, 130, 535)
    pdf.rule(60, 230, 535)
    for index in range(4):
        pdf.row([60, 130], 150 + 22 * index, [f"1.2.{index + 1}", "Offer advice on diet."])
    assert texts(pdf.read()) == [f"1.2.{number} Offer advice on diet." for number in range(1, 5)]


def test_drawn_ticks_keep_their_columns_under_turned_headers():
    pdf = Pdf()
    for y in (140, 200, 220, 240, 260):
        pdf.rule(60, y, 320)
    pdf.text(64, 194, "Condition", font=BOLD)
    for x, name in [(235, "NSAID"), (285, "Steroid")]:
        pdf.canvas.saveState()
        pdf.canvas.translate(x, HEIGHT - 194)
        pdf.canvas.rotate(90)
        pdf.text(0, HEIGHT, name, font=BOLD)
        pdf.canvas.restoreState()
    for y, name, x in [(214, "Kidney disease", 282), (234, "Diabetes", 232), (254, "Ulcer", 282)]:
        pdf.text(64, y, name)
        pdf.canvas.circle(x, HEIGHT - y + 3, 2, stroke=0, fill=1)
    assert texts(pdf.read(), "table_row") == [
        "Condition: Kidney disease | Steroid: ●",
        "Condition: Diabetes | NSAID: ●",
        "Condition: Ulcer | Steroid: ●",
    ]


def test_a_first_header_that_spans_two_rows_makes_both_the_header():
    pdf, xs = Pdf(), [x + 4 for x in EDGES]
    for y, left in [(180, 60), (200, 200), (220, 60), (240, 60), (260, 60)]:
        pdf.rule(left, y, 500)
    for x in EDGES:
        pdf.rule(x, 180, x, 260)
    pdf.row(xs, 194, ["Weight", "First month", "Later"], BOLD)
    pdf.row(xs, 214, ["", "Tablets of 100 mg", "Tablets of 300 mg"])
    pdf.row(xs, 234, ["40-59", "1", "1"])
    pdf.row(xs, 254, ["60-80", "2", "1"])
    assert texts(pdf.read(), "table_row")[0] == (
        "Weight: 40-59 | First month, Tablets of 100 mg: 1 | Later, Tablets of 300 mg: 1"
    )


def test_the_first_of_two_definitions_is_not_a_header():
    pdf = Pdf()
    meaning = "Most people would choose this\ncourse of action if they were\ntold all about it"
    pdf.table([60, 200, 400], 180, [["Strong", meaning], ["Weak", meaning]], "rows", header=False)
    assert [text.split(" | ")[0] for text in texts(pdf.read(), "table_row")] == ["Strong", "Weak"]
