"""The store's tables.

All are a promised format: a change to one needs a migration in versions.py.
"""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()


def owner() -> Column[int]:
    """The column through which a row goes when its document does."""
    return Column(
        "document_id", Integer, ForeignKey("documents.id", ondelete="CASCADE"), primary_key=True
    )


# One row. Every change updates it first, which also makes writers take turns.
# Every format keeps these columns, so that any guidegraph can tell a format it does not know.
library = Table(
    "library",
    metadata,
    Column("identity", Text, primary_key=True),
    Column("format_version", Integer, nullable=False),
    Column("embedder", Text, nullable=False),
    Column("generation", BigInteger, nullable=False),
)

documents = Table(
    "documents",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("origin", Text, nullable=False),  # the file it was read from
    Column("is_row", Boolean, nullable=False),  # of a JSONL file
    Column("digest", Text, nullable=False),  # the SHA-256 of its original
    Column("recipe", Text, nullable=False),  # the versions of the reader and the extractor
    Column("indexed_title", Text, nullable=False),  # the title that its vectors and facts assume
    Column("title", Text, nullable=False),  # these four as detected; see corrections
    Column("publisher", Text, nullable=False),
    Column("year", Integer),
    Column("language", Text, nullable=False),
    Column("fingerprint", LargeBinary, nullable=False),  # of its text, to tell editions
    Column("summary", JSON, nullable=False),  # page labels, counts and failed steps
    Column("revision", Integer, nullable=False, server_default="0"),  # of its facts
    sqlite_autoincrement=True,  # an id is never used twice
)

originals = Table("originals", metadata, owner(), Column("data", LargeBinary, nullable=False))

# The PDF that LibreOffice made of an original, whose pages are the ones cited.
printed = Table("printed", metadata, owner(), Column("data", LargeBinary, nullable=False))

# A format without pages has one row, numbered 0.
pages = Table(
    "pages",
    metadata,
    owner(),
    Column("number", Integer, primary_key=True),
    Column("text", Text, nullable=False),
)

passages = Table(
    "passages",
    metadata,
    owner(),
    Column("ordinal", Integer, primary_key=True),
    Column("page", Integer),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("ocr", Boolean, nullable=False),
    Column("structure", JSON, nullable=False),  # heading path, caption, cells and footnotes
    Column("spans", LargeBinary, nullable=False),  # where each word is printed
)

# A document's share of the search indexes, packed so that a process can load them at once.
segments = Table(
    "segments",
    metadata,
    owner(),
    Column("vectors", LargeBinary, nullable=False),
    Column("postings", LargeBinary, nullable=False),
)

# The segments' postings again, by term. Filled on PostgreSQL only, whose replicas keep no copy.
postings = Table(
    "postings",
    metadata,
    owner(),
    Column("term", BigInteger, primary_key=True),
    Column("data", LargeBinary, nullable=False),
    Index("postings_by_term", "term"),
)

page_vectors = Table(
    "page_vectors",
    metadata,
    owner(),
    Column("model", Text, primary_key=True),
    Column("page", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),  # a .npy file
)

# Keyed by name, so that they outlive each version of the document.
corrections = Table(
    "corrections",
    metadata,
    Column("name", Text, primary_key=True),
    Column("fields", JSON, nullable=False),
)

mentions = Table(
    "mentions",
    metadata,
    owner(),
    Column("entities", Text, nullable=False),  # JSON: keys, names, types, aliases, abbreviations
    Column("wordings", Text, nullable=False),  # a line of JSON per entity
    Column("pairs", LargeBinary, nullable=False),  # of passage ordinal and entity number
)

facts = Table(
    "facts",
    metadata,
    owner(),
    Column("origin", Text, primary_key=True),  # "rules", or the name of a model
    Column("number", Integer, primary_key=True),
    Column("subject", Text, nullable=False),
    Column("subject_key", Text, nullable=False),
    Column("subject_type", Text, nullable=False),
    Column("relation", Text, nullable=False),
    Column("object", Text, nullable=False),
    Column("object_key", Text, nullable=False),
    Column("object_type", Text, nullable=False),
    Column("conditions", Text, nullable=False),
    Column("ordinal", Integer, nullable=False),
    Column("quote_start", Integer, nullable=False),
    Column("quote_end", Integer, nullable=False),
)

# One row. It lets a question use a brand name or synonym that no document does.
vocabulary = Table(
    "vocabulary",
    metadata,
    Column("version", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# The user's own. Neither table refers to a document's row, so both outlive a re-ingest.
synonyms = Table(
    "synonyms",
    metadata,
    Column("alias_key", Text, primary_key=True),
    Column("alias", Text, nullable=False),
    Column("name", Text, nullable=False),
)

rejections = Table(
    "rejections",
    metadata,
    Column("document", Text, primary_key=True),  # its name
    Column("claim", Text, primary_key=True),  # see triples.Row.claim
    Column("sentence", Text, nullable=False),
)

# What a model replied. Its facts are derived from this, so no reply is paid for twice.
replies = Table(
    "model_replies",
    metadata,
    owner(),
    Column("passage", Text, primary_key=True),  # a digest of its text and headings
    Column("model", Text, primary_key=True),
    Column("relation", Text, primary_key=True),
    Column("prompt", Text, nullable=False),  # a digest of the instructions and the schema
    Column("reply", Text, nullable=False),
)
