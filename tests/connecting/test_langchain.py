import asyncio

import pytest
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_tests.integration_tests import RetrieversIntegrationTests

from guidegraph.tools import probes, retriever, toolkit


class TestRetriever(RetrieversIntegrationTests):
    @pytest.fixture(autouse=True)
    def _library(self, samples):
        self.library = samples

    @property
    def retriever_constructor(self):
        return retriever

    @property
    def retriever_constructor_params(self):
        return {"library": self.library}

    @property
    def retriever_query_example(self):
        return "dose of metformin"


def test_a_retrieved_row_keeps_its_heading_and_its_source(samples):
    restricted = retriever(samples, documents=["type_2_diabetes.pdf"])
    first, second = asyncio.run(restricted.ainvoke("starting dose of metformin", k=2))
    assert first.page_content.startswith(first.metadata["heading"])
    assert "500 mg" in first.metadata["quote"]
    assert second.metadata["source"] == "type_2_diabetes.pdf" and second.metadata["page"]


def test_a_users_own_agent_calls_the_toolkit_within_its_scope(samples):
    class Scripted(GenericFakeChatModel):
        def bind_tools(self, tools, **_):
            return self

    tools = toolkit(samples, documents=["acne.pdf"])
    assert [tool.name for tool in tools] == [
        *(probe.name for probe in probes(samples)),
        *("list_documents", "review_medicines"),
        *("list_recommendations", "compare_sources", "list_changes"),
    ]
    call = AIMessage("", tool_calls=[{"id": "1", "name": "list_documents", "args": {}}])
    agent = create_agent(Scripted(messages=iter([call, "Done."])), tools)
    listing = agent.invoke({"messages": ["What is there?"]})["messages"][2].text
    assert listing.startswith('1 documents.\n- "acne.pdf"')
