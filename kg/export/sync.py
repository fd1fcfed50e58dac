"""Keeps a Neo4j database in step with the library, through the official driver."""

import os
from urllib.parse import urlsplit

from guidegraph.kg.errors import GuidegraphError, UsageError, first_line
from guidegraph.kg.export.cypher import CONSTRAINT, statements
from guidegraph.kg.export.graph import Graph

_SCHEMES = [name + tls for name in ("neo4j", "bolt") for tls in ("", "+s", "+ssc")]
_CONNECT_SECONDS = 15


class SyncError(GuidegraphError):
    """Neo4j cannot be reached, or refused a statement."""


def sync(graph: Graph, url: str) -> None:
    """Reads NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE from the environment."""
    _check_url(url)
    try:
        import neo4j
    except ImportError as error:
        raise SyncError(
            "The Neo4j driver is not installed. Run `pip install 'guidegraph[neo4j]'`."
        ) from error
    password = os.environ.get("NEO4J_PASSWORD")
    auth = (os.environ.get("NEO4J_USERNAME") or "neo4j", password) if password else None
    database = os.environ.get("NEO4J_DATABASE") or None
    errors = neo4j.exceptions
    try:
        with neo4j.GraphDatabase.driver(
            url,
            auth=auth,
            connection_timeout=_CONNECT_SECONDS,
            connection_acquisition_timeout=_CONNECT_SECONDS,
            telemetry_disabled=True,
        ) as driver:
            driver.verify_connectivity()  # a query would retry for half a minute
            driver.execute_query(CONSTRAINT, database_=database)
            for query, parameters in statements(graph):
                driver.execute_query(query, parameters, database_=database)
    except errors.AuthError as error:
        raise SyncError(
            f"Neo4j at {url} did not accept the login. Set NEO4J_USERNAME and NEO4J_PASSWORD."
        ) from error
    except errors.Neo4jError as error:
        raise SyncError(
            f"Neo4j at {url} refused the sync ({first_line(Exception(error.message))}). "
            "Check NEO4J_DATABASE and that this user may write there, then run it again."
        ) from error
    except (errors.DriverError, ValueError, OSError) as error:
        raise SyncError(
            f"Neo4j cannot be reached at {url} ({first_line(error)}). "
            "Check the URL and that the server is running, then run the sync again."
        ) from error


def _check_url(url: str) -> None:
    """The URL is not repeated, since it may hold a password."""
    if "@" in url:
        raise UsageError(
            "Leave the login out of the Neo4j URL. Set NEO4J_USERNAME and NEO4J_PASSWORD instead."
        )
    try:
        parts = urlsplit(url)
        usable = parts.scheme in _SCHEMES and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if not usable or parts.path.strip("/") or parts.query:
        raise UsageError(
            "That is not a Neo4j URL. Give one such as neo4j://HOST:7687 or neo4j+s://HOST, "
            "and name a database in NEO4J_DATABASE."
        )
