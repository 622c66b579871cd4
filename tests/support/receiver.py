"""A partner's HTTP server, which records what it is sent and answers as a test tells it to."""

import json
import socket
import struct
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Call(BaseHTTPRequestHandler):
    """One request: `path`, `headers`, `body`, `json` and `at`, and the ways to answer it."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.close_connection = True
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.json = json.loads(self.body) if self.body and "/x-" not in self.headers.get("Content-Type", "") else None
        self.at = time.time()
        self.server.calls.append(self)
        with suppress(OSError):
            routes = self.server.routes
            (routes.get(self.path) or routes.get("*", Call.reply))(self)

    do_GET = do_PUT = do_PATCH = do_DELETE = do_POST

    def reply(self, status=200, body=b"", headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), "Connection": "close", **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def hang(self):
        """Say nothing, until the caller gives up."""
        self.connection.settimeout(120)
        self.connection.recv(1)

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.connection.close()

    def log_message(self, *_):
        pass


class Receiver(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Call)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.calls = []
        self.routes = {}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def url(self, path, answer=None):
        """The URL of `path`, whose calls go to `answer(call)`. `*` is any other. The default answer is a 200."""
        if answer:
            self.routes[path] = answer
        return f"http://127.0.0.1:{self.server_port}{path}"

    def calls_to(self, path):
        return [call for call in self.calls if call.path == path]

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
