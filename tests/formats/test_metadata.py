import pytest

from guidegraph.kg.metadata.detection import Metadata, describe
from guidegraph.kg.metadata.publishers import publishers_named
from guidegraph.kg.passages import Span
from guidegraph.kg.reading.content import Block, Content
from support.formats import content_of

BODY = "Offer rest and ice to people with an attack of gout, and review them after a week. " * 3


def printed(text, size=10, page=1, kind="paragraph", top=0.0, width=0.5):
    height = size / 800
    span = Span(0, len(text), page, 0, top, len(text) * height * width, top + height)
    return Block(kind, text, page, spans=[span])


def paged(*blocks, **hints):
    pages = [printed(BODY, page=page) for page in range(1, 7)]
    ordered = sorted([*blocks, *pages], key=lambda block: block.page)
    return Content(ordered, page_labels=[""] * 6, **hints)


def on_every_page(text):
    return [printed(text, page=page, kind="furniture") for page in range(1, 7)]


@pytest.mark.parametrize(
    ("content", "title"),
    [
        (paged(printed("REVIEW ARTICLE", 30), printed("Gout in adults®", 20)), "Gout in adults"),
        (
            paged(printed("Gout in adults", 20), printed("Percent", 40, width=0.05)),
            "Gout in adults",
        ),
        (paged(printed("Gout in adults", 20), title="Microsoft Word - v3.doc"), "Gout in adults"),
        (paged(printed("Gout in adults", 20), title="Trust policy template"), "Gout in adults"),
        (
            paged(printed("A report on", 14), printed("Gout in adults", 20)),
            "A report on Gout in adults",
        ),
        (
            paged(printed("Gout in adults", 20), printed("Part 2. Diet", 14, top=0.03)),
            "Gout in adults: Part 2. Diet",
        ),
        (
            paged(
                printed("Joint Open", 40),
                printed("Gout in older adults", 20),
                title="Gout in older adults",
            ),
            "Gout in older adults",
        ),
        (paged(printed("GOUT IN PEOPLE WITH CKD", 20)), "Gout in People with CKD"),
        (paged(*on_every_page("Caring for people with gout")), "Caring for people with gout"),
        (
            paged(printed("Not all the information needed to use NAPROXEN TABLETS safely")),
            "Naproxen tablets: prescribing information",
        ),
        (
            paged(
                printed("1. NAME OF THE MEDICINAL PRODUCT", 12), printed("Naproxen 250 mg Tablets")
            ),
            "Naproxen 250 mg Tablets: summary of product characteristics",
        ),
    ],
)
def test_title_of_a_renamed_file(content, title):
    assert describe("download (3).pdf", content).title == title


@pytest.mark.parametrize(
    ("lines", "year"),
    [
        (["Published: 3 May 2015", "Last updated: 1 June 2021", "© Lakeside 2024"], 2021),
        (["Next review date: 17 August 2024", "Approval date: 17 August 2019"], 2019),
        (["Date of issue 03/04/2020", "Review date:", "March 2023"], 2020),
        (["Initial U.S. Approval: 1995", "Revised: 9/2021"], 2021),
        (["March 2017"], 2017),
        (["Report No. 04-12; August 2004"], 2004),
        (["© 2018 Lakeside", "This replaces advice that was published in 2004."], 2018),
        (["Lee A. Gout. Updated May 2020. Accessed June 2021."], None),
        (["Downloaded on 3 May 2022", "Dose: 2000 mg", "Limit 2000"], None),
    ],
)
def test_year_is_that_of_this_edition(lines, year):
    assert describe("a.pdf", paged(*map(printed, lines))).year == year


def test_the_bodies_that_an_abstract_lists_did_not_publish_it():
    abstract = [printed("Abstract"), printed(BODY * 8), printed("KDIGO (2012)", kind="list_item")]
    content = paged(printed("Gout in adults", 20, kind="table_row"), *abstract)
    assert describe("a.pdf", content) == Metadata("Gout in adults", "", None, "en")


def test_an_issues_date_outranks_the_copyright_and_the_files_own():
    content = paged(*on_every_page("Volume 7 · March 2014"), printed("© 2013 Lakeside"), year=2025)
    assert describe("a.pdf", content).year == 2014
    assert describe("a.pdf", paged(year=2025)).year is None


@pytest.mark.parametrize(
    ("name", "lines", "publisher"),
    [
        ("a.pdf", ["© World Health Organization 2021"], "WHO"),
        ("a.pdf", ["NICE guideline"], "NICE"),
        ("a.pdf", ["British Thoracic Society", "© 2020 Elsevier Ltd"], "BTS"),
        (
            "a.pdf",
            ["NICE guideline", "© 2020 Lakeside NHS Trust. All rights"],
            "Lakeside NHS Trust",
        ),
        ("a.pdf", ["Lakeside Renal Society"], "Lakeside Renal Society"),
        ("a.pdf", ["This page follows what NICE and the WHO recommend."], ""),
        ("a.pdf", ["Figure reprinted by permission, © 2010 American Heart Association"], ""),
        ("a.pdf", ["Published 2024 by Lakeside Health"], "Lakeside Health"),
        ("a.pdf", ["© The Author(s) 2022", "Copyright and licensing"], ""),
        ("kdigo-gout.pdf", [], "KDIGO"),
        ("who_2020_gout.pdf", [], "WHO"),
        ("who_to_refer.pdf", [], ""),
    ],
)
def test_publisher(name, lines, publisher):
    assert describe(name, paged(*map(printed, lines))).publisher == publisher


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.md",
            f"# Gout care\n\nLakeside Renal Society\n\nUpdated May 2022\n\n{BODY}",
            Metadata("Gout care", "Lakeside Renal Society", 2022, "en"),
        ),
        (
            "a.html",
            f"<title>Gout | Site</title><p>{BODY}</p><footer>© 2019 Resuscitation Council UK",
            Metadata("Gout", "RCUK", 2019, "en"),
        ),
        ("x/gout_2018.html", f"<title>16</title><p>{BODY}", Metadata("Gout 2018", "", 2018, "en")),
        ("a.csv", "Gout doses\nDrug,Dose\na,2000", Metadata("Gout doses", "", None, "en")),
        (
            "a.jsonl",
            '{"id": "r1", "text": "© 2019 World Health Organization"}',
            Metadata("r1", "", None, "en"),
        ),
    ],
)
def test_formats_without_pages(name, text, expected):
    assert describe(name, content_of(name, text)) == expected


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "Vitamin D, α and β blockers: de novo use in situ."),
        ("zh", "高血压患者应限制钠盐摄入，可选用 ACEI 或 ARB。"),
        ("ja", "高血圧の患者には減塩を推奨する。"),
        ("ru", "Рекомендуется ограничить потребление соли."),
        ("es", "Se recomienda reducir la sal en los pacientes con hipertensión y diabetes."),
        ("pt", "Recomenda-se reduzir o sal em doentes com hipertensão e não fumar."),
        ("fr", "Il est recommandé de réduire le sel chez les patients et de ne pas fumer."),
        ("de", "Bei Patienten mit Hypertonie soll die Salzzufuhr reduziert werden."),
    ],
)
def test_language(language, text):
    assert describe("a.txt", content_of("a.txt", text)).language == language


@pytest.mark.parametrize(
    ("question", "named"),
    [
        ("Do NICE and the WHO agree?", ["NICE", "WHO"]),
        ("what does nice recommend for gout", ["NICE"]),
        ("what do the who guidelines say", ["WHO"]),
        ("The American Academy of Ophthalmology's view, and the cdc's?", ["AAO", "CDC"]),
        ("American Academy of Allergy, Asthma & Immunology", ["AAAAI"]),
        ("What does the BAD recommend?", ["BAD"]),
        ("the ACC/AHA guideline", ["ACC", "AHA"]),
        ("世界卫生组织建议什么？", ["WHO"]),
        ("Who should be treated? Is it bad? A nice guideline would help.", []),
        ("Who recommends it to people who say it is BAD?", []),
        ("WHO SHOULD GET A STATIN?", []),
        ("Refer when the ACR is over 70, or after an ACS, in WHO grade 3?", []),
        ("Is this sign the gold standard?", []),
    ],
)
def test_publishers_named(question, named):
    assert publishers_named(question) == named
