import pytest

from guidegraph.kg.errors import ReadError
from support.formats import content_of, outline, outline_of, rows_of


def test_markdown_structure():
    content = content_of(
        "a.md",
        """---
title: "Gout: care"
publisher: Lakeside Clinic
date: 2023-04-01
---
# :material-foot: Gout {#top}

Offer **one** of:

3. naproxen[^a]
   - with food
4. colchicine

!!! warning "Red flags"
    - fever

Table 1. Doses

| Drug | Dose |
|---|---|
| naproxen* | 250 mg<br>500 mg |

\\* Not in pregnancy.

[^a]: Avoid in asthma.
""",
    )
    assert (content.title, content.publisher, content.year) == (
        "Gout: care",
        "Lakeside Clinic",
        2023,
    )
    assert outline(content)[:8] == [
        "# Gout",
        "Offer one of:",
        "- 3. naproxen",
        "-- with food",
        "- 4. colchicine",
        "Red flags:",
        "- fever",
        "Drug: naproxen* | Dose: 250 mg; 500 mg",
    ]
    assert content.blocks[2].notes == ["Avoid in asthma."]
    row = content.blocks[7]
    assert (row.caption, row.notes) == ("Table 1. Doses", ["* Not in pregnancy."])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Stop if <LLN or >ULN.", "Stop if <LLN or >ULN."),
        ("Give 2*5 mg or 3*10 mg.", "Give 2*5 mg or 3*10 mg."),
        ("- >65 years", "- >65 years"),
        (">65 years: halve it.", ">65 years: halve it."),
        ("Give ~~10~~ 5 mg/m^2^ of B~12~.", "Give 5 mg/m² of B12."),
        ("Give 5 mg <!-- was 10 --> daily.", "Give 5 mg daily."),
    ],
)
def test_markdown_keeps_signs_that_look_like_markup(source, expected):
    assert outline_of("a.md", source) == [expected]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("4 × 10<sup>9</sup>/L", "4 × 10⁹/L"),
        ("30 kg/m<sup>2</sup>", "30 kg/m²"),
        ("<sup>1</sup>50.8", "¹50.8"),
        ("below 140<sup>3</sup>", "below 140³"),
        ("below 140<sup>3,4</sup>.", "below 140."),
        ("in trials.<sup>12</sup> 5 mg", "in trials. 5 mg"),
        ("give <sup>131</sup>I", "give ¹³¹I"),
        ("Ca<sup>2+</sup>, 1 mg kg<sup>−1</sup>", "Ca²⁺, 1 mg kg⁻¹"),
        ("B<sub>12</sub>, HbA<sub>1c</sub>, 5<sub>2</sub>", "B12, HbA1c, 5₂"),
        ("2<sup>nd</sup> at 38<sup>o</sup>C", "2nd at 38°C"),
        ('5<span style="vertical-align: super">2</span>', "5²"),
        ("5 mg<br>10 mg", "5 mg; 10 mg"),
        ("<del>10</del><ins>5</ins> mg", "5 mg"),
        ('age <img src="ge.gif" alt="≥">65', "age ≥65"),
    ],
)
def test_raised_and_lowered_text_never_fuses_with_a_number(source, expected):
    assert outline_of("a.html", f"<p>{source}</p>") == [expected]


def test_html_without_the_site_around_it():
    page = """<HTML><head><title>Gout | Site</title><style>p {}</style></head><body>
    <nav><a href="/">Home</a></nav><script>track()</script>
    <main><H1>Gout</H1><p><b>Acute attacks</b></p>
    <div>Offer one of these medicines:<ol type="a"><li><p>naproxen,</p><p>with food</p>
    <ul><li>not in asthma</ul><li>colchicine</ol>Then review.</div>
    <p>Advise:<br>• rest<br>• ice</p>
    <h2>References</h2><p>Lee A. Gout. 2019;3:1.</p></main>
    <footer>© 2024 Site</footer></body></HTML>"""
    assert outline_of("a.htm", page) == [
        "~ Home",
        "# Gout",
        "###### Acute attacks",
        "Offer one of these medicines:",
        "- a. naproxen, with food",
        "-- not in asthma",
        "- b. colchicine",
        "Then review.",
        "Advise:",
        "- rest",
        "- ice",
        "~ References",
        "~ Lee A. Gout. 2019;3:1.",
        "~ © 2024 Site",
    ]


def test_xhtml_with_self_closed_tags_and_a_declared_encoding():
    page = '<?xml version="1.0" encoding="iso-8859-2"?><html><head><title/></head><p>Lék ž.</p>'
    assert outline_of("a.xhtml", page.encode("iso-8859-2")) == ["Lék ž."]


def test_spanning_cells_reach_every_row_and_column():
    table = """<table><caption>Doses</caption>
    <tr><th rowspan=2>Drug<th rowspan=2>Route<th colspan=2>Dose
    <tr><th>Start<th>Most
    <tr><td colspan=4>Adults
    <tr><td rowspan=2>morphine<td>oral<td>5 mg<sup>a</sup><td>30 mg
    <tr><td>IV<td colspan=2>titrate
    <tfoot><tr><td colspan=4><sup>a</sup> Halve if frail.</tfoot></table>"""
    oral, injected, note = content_of("a.html", table).blocks
    assert oral.text == "Drug: morphine | Route: oral | Dose, Start: 5 mgᵃ | Dose, Most: 30 mg"
    assert injected.text == "Drug: morphine | Route: IV | Dose, Start / Dose, Most: titrate"
    assert oral.caption == injected.caption == "Doses – Adults"
    assert (oral.notes, injected.notes) == ([note.text], [])


def test_a_layout_table_is_read_as_text():
    page = "<table><tr><td><h1>Gout</h1><p>Rest.</p><td>Ice.<tr><td>Lift.<td>Wait.</table>"
    assert outline_of("a.html", page) == ["# Gout", "Rest.", "Ice.", "Lift.", "Wait."]


def test_a_table_of_labels_has_no_header():
    page = "<table><tr><th>Drug<td>naproxen<tr><th>Route<td>oral</table>"
    assert outline_of("a.html", page) == ["Drug | naproxen", "Route | oral"]


def test_a_table_set_wholly_in_bold_keeps_its_rows():
    page = "<table><tr><th>Drug<th>Dose<tr><th>a<th>1 mg<tr><th>b<th>2 mg</table>"
    assert outline_of("a.html", page) == ["Drug: a | Dose: 1 mg", "Drug: b | Dose: 2 mg"]


def test_pages_beyond_reason_are_refused():
    with pytest.raises(ReadError, match="nested too deeply"):
        content_of("a.html", "<div>" * 5000 + "Rest.")
    with pytest.raises(ReadError, match="cells"):
        content_of("a.html", "<table><tr><th colspan=1000 rowspan=0>a" + "<tr>" * 20_000)


ARTICLE = """<!DOCTYPE article PUBLIC "-//NLM//DTD JATS" "absent.dtd">
<article><front><journal-meta><journal-title>Joint Journal</journal-title></journal-meta>
<article-meta><title-group><article-title>Gout <italic>today</italic></article-title></title-group>
<contrib-group><contrib>Lee</contrib></contrib-group><pub-date><year>2021</year></pub-date>
<abstract><p>Treat early.</p></abstract></article-meta></front>
<body><sec><label>1</label><title>Care</title><sec><title>Dose</title>
<p>Aim for &le;360<xref ref-type="bibr">4</xref>,<xref ref-type="bibr">5</xref> in all
[<xref ref-type="bibr">6</xref>–<xref ref-type="bibr">8</xref>].<xref ref-type="fn" rid="n">1</xref>
</p><list list-type="order"><list-item><p>Start low.</p></list-item></list>
<table-wrap><label>Table 1</label><caption><p>Doses</p></caption><table>
<thead><tr><th>Drug</th><th>Dose</th></tr></thead>
<tbody><tr><td>allopurinol</td><td>100<xref ref-type="table-fn">a</xref></td></tr></tbody></table>
<table-wrap-foot><fn><label>a</label><p>In mg.</p></fn></table-wrap-foot></table-wrap>
</sec></sec></body><back><ref-list><ref><mixed-citation>Lee 2019.</mixed-citation></ref></ref-list>
<fn-group><fn id="n"><p>Lower with tophi.</p></fn></fn-group></back></article>"""


def test_jats_article():
    content = content_of("a.nxml", ARTICLE)
    assert (content.title, content.publisher, content.year) == ("Gout today", "Joint Journal", 2021)
    assert outline(content)[:9] == [
        "# Abstract",
        "Treat early.",
        "# 1 Care",
        "## Dose",
        "Aim for ≤360 in all.",
        "- 1. Start low.",
        "Drug: allopurinol | Dose: 100ᵃ",
        "ᵃ In mg.",
        "~ Lee 2019.",
    ]
    assert content.blocks[4].notes == ["Lower with tophi."]
    assert content.blocks[6].notes == ["ᵃ In mg."]
    assert rows_of("a.xml", ARTICLE)[0][0] == "Table 1 Doses"


def test_xml_entities_are_never_expanded(tmp_path):
    other = tmp_path / "other.txt"
    other.write_text("elsewhere")
    for definition in (f'SYSTEM "{other.as_uri()}"', '"elsewhere"'):
        xml = f"<!DOCTYPE a [<!ENTITY x {definition}>]><article><body><p>&x;</p></body></article>"
        with pytest.raises(ReadError, match="&x;"):
            content_of("a.xml", xml)


@pytest.mark.parametrize(
    ("xml", "cause"), [(ARTICLE[:700], "damaged"), ("<stock><item/></stock>", "not one JATS")]
)
def test_other_xml_is_refused(xml, cause):
    with pytest.raises(ReadError, match=cause):
        content_of("a.xml", xml)
