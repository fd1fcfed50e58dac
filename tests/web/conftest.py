import json
from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from guidegraph import Agent
from guidegraph.web.access import issue_token
from guidegraph.web.app import create_app
from support.browser import Visitor, chromium, serving


class Client(TestClient):
    def events(self, path, **options):
        response = self.post(path, **options)
        assert response.status_code == 200, response.text
        return [json.loads(line) for line in response.content.splitlines() if line]

    def ask(self, question, headers=None, **fields):
        return self.events("/api/ask", json={"question": question, **fields}, headers=headers)[-1]

    def upload(self, name, data, **query):
        events = self.events("/api/documents", params={"name": name, **query}, content=data)
        return events[-1]["report"]


@pytest.fixture
def client(agent):
    return Client(create_app(lambda: agent))


@pytest.fixture
def token(tmp_path, monkeypatch):
    """Makes tokens, which the server needs from the first one on."""

    def issue(name, can_write=False):
        monkeypatch.setenv("GUIDEGRAPH_TOKENS_FILE", str(tmp_path / "tokens"))
        return issue_token(tmp_path / "tokens", name, can_write=can_write)

    return issue


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, samples):
    """Opens the page on the sample library."""
    with ExitStack() as stack:

        def open_page(address="", model=None, **device):
            agent = stack.enter_context(Agent(samples, model))
            visitor = Visitor(browser, stack.enter_context(serving(agent)) + address, **device)
            stack.callback(visitor.context.close)
            return visitor

        yield open_page
