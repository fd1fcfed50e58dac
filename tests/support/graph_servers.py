"""A real FalkorDB on a private socket, and a Bolt relay through which Neo4j's driver reaches it."""

import io
import socketserver
import struct
import subprocess
import tempfile
import threading
import time
import uuid
from pathlib import Path

import redis

from guidegraph.kg.export.cypher import CONSTRAINT
from support.system import absent

PASSWORD = "test-password"

_HELLO, _GOODBYE, _RUN, _RESET = 0x01, 0x02, 0x10, 0x0F
_SUCCESS, _IGNORED, _FAILURE = 0x70, 0x7E, 0x7F


class FalkorDB:
    def __init__(self):
        try:
            import falkordb_bin
        except ImportError:
            absent("falkordb-bin")
        self._folder = tempfile.TemporaryDirectory(prefix="falkor-")
        socket = Path(self._folder.name) / "socket"
        self._process = subprocess.Popen(
            [
                falkordb_bin.get_redis_server(),
                *("--port", "0", "--unixsocket", socket, "--save", ""),
                *("--loadmodule", falkordb_bin.get_falkordb_module()),
            ],
            cwd=self._folder.name,
            stdout=subprocess.DEVNULL,
        )
        while not socket.exists():
            assert self._process.poll() is None, "FalkorDB did not start"
            time.sleep(0.05)
        self._client = redis.Redis(
            unix_socket_path=str(socket), decode_responses=True, protocol=2, socket_timeout=120
        )

    def new_graph(self):
        """A function that runs a query on an empty graph, and returns its rows."""
        name = uuid.uuid4().hex

        def query(text, parameters=None):
            given = " ".join(f"{key}={_written(v)}" for key, v in (parameters or {}).items())
            text = f"CYPHER {given} {text}" if given else text
            reply = self._client.execute_command("GRAPH.QUERY", name, text)
            return reply[1] if len(reply) == 3 else []

        return query

    def close(self):
        self._process.terminate()
        self._process.wait()
        self._folder.cleanup()


def _written(value):
    """FalkorDB takes parameters as text. This shares no code with the export's own quoting."""
    if isinstance(value, str):
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
    if isinstance(value, list):
        return "[" + ",".join(map(_written, value)) + "]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_written(v)}" for key, v in value.items()) + "}"
    return "null" if value is None else str(value)


class BoltRelay(socketserver.ThreadingTCPServer):
    """Speaks enough Bolt 5.0 for writes. It skips the constraint, whose syntax FalkorDB lacks."""

    daemon_threads = True

    def __init__(self, query):
        super().__init__(("127.0.0.1", 0), _Session)
        self.query, self.seen = query, []
        self.refuse_after = None  # this many statements
        self.url = f"bolt://127.0.0.1:{self.server_address[1]}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Session(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.rfile.read(20)
        self.wfile.write(bytes([0, 0, 0, 5]))
        failed = False
        while message := self._receive():
            tag, fields = message
            if tag == _GOODBYE:
                return
            if failed and tag != _RESET:
                self._send(_IGNORED)
                continue
            code = self._refusal(tag, fields)
            failed = bool(code)
            if code:
                self._send(_FAILURE, code=f"Neo.ClientError.Security.{code}", message=code)
            elif tag == _HELLO:
                self._send(_SUCCESS, server="Neo4j/5.0.0", connection_id="bolt-1")
            elif tag == _RUN:
                self._send(_SUCCESS, fields=[])
            else:
                self._send(_SUCCESS)

    def _refusal(self, tag, fields):
        relay = self.server
        if tag == _HELLO and fields[0].get("credentials") != PASSWORD:
            return "Unauthorized"
        if tag == _RUN:
            if len(relay.seen) == relay.refuse_after:
                return "Forbidden"
            relay.seen.append(tuple(fields[:2]))
            if fields[0] != CONSTRAINT:
                relay.query(*fields[:2])
        return None

    def _receive(self):
        data = b""
        while size := int.from_bytes(self.rfile.read(2)):
            data += self.rfile.read(size)
        if not data:
            return None
        stream = io.BytesIO(data[2:])
        return data[1], [_unpack(stream) for _ in range(data[0] & 0x0F)]

    def _send(self, tag, **texts):
        body = bytes([0xB0, tag] if tag == _IGNORED else [0xB1, tag, 0xA0 + len(texts)])
        for text in (part for pair in texts.items() for part in pair):
            body += b"\x90" if text == [] else bytes([0xD0, len(text)]) + text.encode()
        self.wfile.write(struct.pack(">H", len(body)) + body + b"\0\0")


def _unpack(stream):
    """One PackStream value: null, a boolean, an integer, a string, a list or a map."""
    marker = stream.read(1)[0]
    if marker < 0x80 or marker >= 0xF0:
        return int.from_bytes([marker], signed=True)
    if marker in (0xC0, 0xC2, 0xC3):
        return {0xC0: None, 0xC2: False, 0xC3: True}[marker]
    if 0xC8 <= marker <= 0xCB:
        return int.from_bytes(stream.read(1 << (marker & 3)), signed=True)
    if marker < 0xB0:
        kind, size = (marker >> 4) - 8, marker & 0x0F
    else:
        kind, size = (marker - 0xD0) >> 2, int.from_bytes(stream.read(1 << (marker & 3)))
    if kind == 0:
        return stream.read(size).decode()
    items = [_unpack(stream) for _ in range(size * kind)]
    return items if kind == 1 else dict(zip(items[::2], items[1::2], strict=True))
