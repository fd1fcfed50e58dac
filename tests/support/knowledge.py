"""Small documents, and the graph that the rules build from them."""

import sqlalchemy as sql

from guidegraph.kg.knowledge import storage
from guidegraph.kg.knowledge.extraction import extract
from guidegraph.kg.knowledge.graph import KnowledgeGraph
from guidegraph.kg.knowledge.subgraphs import Subgraphs
from guidegraph.kg.metadata.catalog import Catalog
from guidegraph.kg.reading.content import Block, table_row
from guidegraph.kg.reading.cutting import cut_passages
from guidegraph.kg.settings import LibrarySettings
from guidegraph.kg.store import schema

GOUT = """\
# Gout: diagnosis and management
## Presentation
Symptoms of gout include joint pain, swelling and fever.
## Risk factors
- Obesity
- Family history of gout
## Treatment
Offer allopurinol or febuxostat to people with frequent flares.
Non-steroidal anti-inflammatory drugs (NSAIDs) such as naproxen are recommended for gout.
NSAIDs are contraindicated in severe renal impairment (eGFR below 30).
Allopurinol interacts with azathioprine.
"""
ASTHMA = """\
# Asthma in adults
## Presentation
Symptoms of asthma include wheezing, cough and breathlessness.
## Treatment
Offer budesonide as first-line treatment.
Beta-blockers are contraindicated in asthma.
Peak expiratory flow (PF) should be measured at each review.
"""
PNEUMONIA = """\
# Pneumonia
Symptoms of pneumonia include cough, fever and chest pain.
Pneumonia is treated with amoxicillin.
Pleural fluid (PF) may collect. Hydralazine and prednisone are continued in type 2 diabetes.
"""
ECZEMA = """\
# Atopic dermatitis
Azathioprine is recommended for severe atopic dermatitis.
Topical corticosteroids can cause skin atrophy.
Oral corticosteroids can cause osteoporosis.
Diuretics and hypertension need no change of treatment.
"""
DOCUMENTS = {"gout.md": GOUT, "asthma.md": ASTHMA, "pneumonia.md": PNEUMONIA, "eczema.md": ECZEMA}


def passages_from(text):
    """A line is a heading (#), an item (-), a table's header or row (|), or a paragraph."""
    blocks, headers = [], None
    for line in text.strip().splitlines():
        if line.startswith("|"):
            cells = [cell.strip() for cell in line.strip("|").split("|")]
            blocks += [table_row(headers, cells)] if headers else []
            headers = headers or cells
            continue
        headers = None
        if line.startswith("#"):
            blocks.append(Block("heading", line.lstrip("# "), level=line.count("#")))
        elif line.lstrip().startswith("- "):
            blocks.append(Block("list_item", line.lstrip("- "), level=1 + line.index("-") // 2))
        else:
            blocks.append(Block("paragraph", line))
    return blocks[0].text, cut_passages(blocks)


class Shelf:
    """A store in memory with only what the graph needs, so that a test takes milliseconds."""

    def __init__(self, documents=(), settings=None):
        self.settings = settings or LibrarySettings()
        self.connection = sql.create_engine("sqlite://").connect()
        self.connection.exec_driver_sql("PRAGMA foreign_keys=ON")
        schema.metadata.create_all(self.connection)
        self.ids = {}
        for name in documents:
            self.add(name, documents[name])

    def add(self, name, text):
        blank = {sql.Text: "", sql.LargeBinary: b""}
        row = {c.name: blank.get(type(c.type), 0) for c in schema.documents.c if c.name != "id"}
        added = self.connection.execute(schema.documents.insert(), {**row, "name": name})
        self.ids[name] = added.inserted_primary_key[0]
        found = extract(*passages_from(text), self.settings)
        storage.write_extraction(self.connection, self.ids[name], found, self.settings.models_dir)

    def remove(self, name):
        self.connection.execute(schema.documents.delete().filter_by(id=self.ids.pop(name)))

    def graph(self):
        catalog = Catalog(self.connection)
        return KnowledgeGraph.load(
            self.connection, catalog, Subgraphs(), self.settings, lambda _: False
        )
