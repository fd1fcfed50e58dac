import pytest

from guidegraph import Agent
from support.providers import OpenAIServer
from support.scripted import QUESTION


@pytest.fixture
def ask_model(samples, monkeypatch):
    """Asks the samples through a provider's real client, and a server that follows a script."""

    def ask(script, question=QUESTION, server=OpenAIServer, settings=None, **options):
        with server(script) as running:
            agent = Agent(samples, running.use(monkeypatch), settings=settings)
            with agent:
                return agent.ask(question, **options)

    return ask
