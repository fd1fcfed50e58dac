import pytest

from guidegraph import Library

NUMBERED = """# Hypertension in adults

## Recommendations

### Starting treatment

1.1.1 Offer amlodipine 5 mg once daily to adults with hypertension. [2019]

1.1.2 Do not offer atenolol to adults with hypertension. [2011, amended 2019]

1.1.3 Consider referral for people with resistant hypertension who:

- take three drugs or
- have symptoms.

Explain the reason for the referral. [2019]

### Blood pressure targets

1.2.1 Aim for a target blood pressure below 140/90 mmHg in adults with hypertension. [2019]

1.2.2 Be aware that home readings are lower. [2019]

## Recommendations for research

1.3.1 What should the blood pressure target be in people over 80?

## Rationale and impact

The previous guideline recommended a target blood pressure of 150/95 mmHg, which should now be
forgotten.
"""
GRADED = """# Drug treatment of hypertension

## Targets

We recommend a target blood pressure below 130/80 mmHg in adults with hypertension. Strong
recommendation, moderate-certainty evidence

## Drugs

| Recommendations | Class | Level |
|---|---|---|
| Atenolol is recommended in adults with hypertension. | I | B |
| Amlodipine 2.5 mg once daily should be considered in children with hypertension. | IIa | C |

Trials were searched for in three databases.
"""
OTHER = """# Acne

## Treatment

1.1.1 Offer benzoyl peroxide to people with mild acne.
"""


def shelve(library, folder, name, text, **details):
    (folder / name).write_text(text)
    report = library.ingest(folder / name)
    assert not report.failed
    if details:
        library.correct(name, **details)
    return report


@pytest.fixture(scope="package")
def shelf(tmp_path_factory):
    folder = tmp_path_factory.mktemp("advice")
    with Library.open(folder / "library") as library:
        shelve(library, folder, "nice.md", NUMBERED, publisher="NICE", year=2019)
        shelve(library, folder, "who.md", GRADED, publisher="WHO", year=2021)
        shelve(library, folder, "acne.md", OTHER, publisher="AAD", year=2020)
        older = NUMBERED.replace("amlodipine 5 mg", "amlodipine 10 mg")
        shelve(library, folder, "nice_2011.md", older, publisher="NICE", year=2011)
        yield library
