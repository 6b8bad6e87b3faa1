"""A server that plays back exact frames, for the dialects and failures that the mock does not have."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from minicoder.full.providers.choose import resolve
from minicoder.full.providers.connect import connect


class Playback(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.bodies.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        self.server.headers.append(self.headers)
        reply = self.server.replies.pop(0)
        status, data = (reply[0], json.dumps(reply[1])) if isinstance(reply, tuple) else (200, reply)
        if isinstance(data, list):
            data = "".join(f"data: {json.dumps(frame)}\n\n" for frame in data)
        self.send_response(status)
        self.send_header("content-type", "text/event-stream" if status == 200 else "application/json")
        self.end_headers()
        self.wfile.write(data.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def playback(monkeypatch):
    """Each of `replies` is a list of frames, a whole stream as text, or (status, body)."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Playback) as server:
        server.replies, server.bodies, server.headers = [], [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.002,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
async def reach():
    opened = []

    def reach(url, protocol, model="local"):
        opened.append(connect(resolve(model, url, protocol)))
        return opened[-1]

    yield reach
    for connection in opened:
        await connection.aclose()
