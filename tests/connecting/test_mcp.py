"""The MCP server, through the SDK's own client."""

import asyncio
import base64
import json
import os
import re
import subprocess
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from guidegraph import Agent
from guidegraph.tools import toolkit
from guidegraph.web.access import issue_token
from support.servers import Serve, bearer

pytestmark = pytest.mark.slow
QUESTION = "At what eGFR is metformin contraindicated?"


def configured(folder):
    command = [sys.executable, "-m", "guidegraph", "mcp", "--config", "--library", folder]
    return json.loads(subprocess.check_output(command))["mcpServers"]["guidegraph"]


def over_stdio(folder):
    return Client(StdioServerParameters(**configured(folder), env=dict(os.environ)))


@asynccontextmanager
async def over_http(server, token):
    async with (
        httpx2.AsyncClient(headers=bearer(token), timeout=120, trust_env=False) as http,
        Client(streamable_http_client(f"{server.url}/mcp", http_client=http)) as client,
    ):
        yield client


async def use_every_tool(connection, library):
    async with connection as client:

        async def said(name, **arguments):
            result = await client.call_tool(name, arguments)
            assert not result.is_error, result
            return result.content[0].text

        assert "Silence is not safety" in client.instructions
        tools = (await client.list_tools()).tools
        names = [tool.name for tool in toolkit(library)]
        assert [tool.name for tool in tools] == [*names, "ask", "check_claim"]
        assert all(tool.annotations.read_only_hint for tool in tools)

        found = await said("search_passages", query=QUESTION, k=2)
        assert re.search(r'page \d", document "\w+\.pdf"', found) and "below 30" in found
        assert '"acne.pdf"' in await said("list_documents", containing="acne")
        assert "contraindication" in await said("review_medicines", patient="eGFR 25, metformin")
        assert "quote:" in await said("match_triples", subject="metformin", predicate="dose")
        assert "quote:" in await said("list_recommendations", topic="acne")
        assert "Status: answered" in await said("ask", question=QUESTION)
        wrong = {"claim": "Give 50 mg daily.", "evidence": "Give 5 mg daily."}
        assert "Not supported" in await said("check_claim", **wrong)

        page = {"document": "acne.pdf", "page": 1}
        assert len((await client.call_tool("read_page", page)).content) == 1
        picture = (await client.call_tool("read_page", page | {"image": True})).content[1]
        assert base64.b64decode(picture.data).startswith(b"\x89PNG")

        for name, arguments, cause in [
            ("read_page", {"document": "acne.pd"}, "Did you mean 'acne.pdf'"),
            ("search_passages", {"query": "acne", "documents": ["a"]}, "no argument 'documents'"),
            ("search_passages", {"query": "acne", "k": 0}, "k"),
            ("ingest", {}, "no tool"),
        ]:
            refusal = await client.call_tool(name, arguments)
            assert refusal.is_error and cause in refusal.content[0].text
        return found


def test_over_stdio_with_the_printed_configuration(samples, samples_folder):
    assert "link:" not in asyncio.run(use_every_tool(over_stdio(samples_folder), samples))
    with Agent(samples) as agent:
        assert agent.threads.list() == []


def test_over_http_under_the_tokens_and_the_audit_log(samples, samples_folder, tmp_path):
    token, log = issue_token(tmp_path / "tokens", "ana", can_write=False), tmp_path / "audit"
    settings = {"GUIDEGRAPH_TOKENS_FILE": tmp_path / "tokens", "GUIDEGRAPH_AUDIT_LOG": log}
    with Serve(samples_folder, tmp_path / "server", **settings) as server:
        assert server.http.post("/mcp", json={}).status_code == 401
        large = server.http.post("/mcp", content=b" " * 1_000_001, headers=bearer(token))
        assert large.status_code == 413
        found = asyncio.run(use_every_tool(over_http(server, token), samples))
        query = re.search(rf"link: {server.url}/#library\?(\S+)", found)[1]
        quote = server.http.get(f"/api/quote?{query}", headers=bearer(token)).json()
        assert quote["boxes"] and "metformin" in quote["quote"].lower()

        async def link_over_stdio():
            async with over_stdio(samples_folder) as client:
                return await client.call_tool("search_passages", {"query": QUESTION})

        assert f"link: {server.url}/#" in asyncio.run(link_over_stdio()).content[0].text
    assert {json.loads(line)["caller"] for line in log.read_text().splitlines()} == {"ana"}


def test_initialize_is_answered_before_anything_heavy_is_imported(tmp_path):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    command = [sys.executable, "-X", "importtime", *configured(tmp_path / "absent")["args"]]
    with (tmp_path / "imports").open("w+") as imports:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": imports}
        with subprocess.Popen(command, text=True, **pipes) as server:
            print(json.dumps(request), file=server.stdin, flush=True)
            reply = json.loads(server.stdout.readline())
            assert server.communicate()[0] == ""
    assert reply["result"]["serverInfo"]["name"] == "guidegraph"
    assert not re.search(
        r"\| +(?:onnxruntime|langgraph|numpy)\n", (tmp_path / "imports").read_text()
    )
