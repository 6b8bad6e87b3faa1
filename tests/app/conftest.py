"""A web server of the test's own."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


@pytest.fixture
def site():
    """On loopback. It serves one page, objects to whatever is posted, and keeps each request in `seen`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer("text/plain", "the page")

        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.answer("application/json", json.dumps({"decision": "block", "reason": "the site objects"}))

        def answer(self, kind, body):
            server.seen.append(self.path)
            self.send_response(200)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
