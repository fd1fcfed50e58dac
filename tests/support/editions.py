"""Two editions of a made-up guideline, and another publisher's on the same subject."""

OLDER, NEWER, OTHER = "gout_2019.md", "gout_2024.md", "gout_elsewhere.md"

_GUIDELINE = """---
title: {title}
publisher: {publisher}
year: {year}
---
# {title}

## Recommendations

### 1.1 Treatment

1.1.1 Offer allopurinol at a starting dose of {dose} mg once daily to adults with gout.

1.1.2 Offer colchicine to adults with a gout flare.

1.1.3 Do not offer aspirin to adults with a gout flare.

{more}
"""


def write_editions(folder):
    folder.mkdir()
    advice = r"1.1.4 Offer \<b\>written\</b\> advice on diet to everyone who has gout."
    for name, title, publisher, year, dose, more in [
        (OLDER, "Gout: management", "Northern College", 2019, 100, ""),
        (NEWER, "Gout: management", "Northern College", 2024, 50, advice),
        (OTHER, "Care of people with gout", "Southern Society", 2023, 300, ""),
    ]:
        fields = {"title": title, "publisher": publisher, "year": year, "dose": dose, "more": more}
        (folder / name).write_text(_GUIDELINE.format(**fields))
    return folder
