"""Stands where a service would, to show what the gateway sends and to answer as a test wants."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


class Call(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    calls_on_this_connection = 0

    def handle_call(self):
        self.calls_on_this_connection += 1
        recorder = self.server.recorder
        if self.path.startswith("/internal/partners/"):
            push = json.loads(b"".join(self.chunks()))
            status = recorder.on_push(push)
            if status == 204:
                recorder.pushes.append((self.path.rsplit("/", 1)[1], push))
            return self.answer(status)
        if self.path.startswith("/internal/partner-copies"):
            b"".join(self.chunks())
            return self.answer(200, b"[]") if self.command == "GET" else self.answer(204)
        if self.path == "/internal/recovery":
            return self.answer(200, b'{"findings": [], "to_do": []}')
        headers = {name.lower(): value for name, value in self.headers.items()}
        recorder.calls.append(SimpleNamespace(method=self.command, target=self.path, headers=headers))
        return recorder.on_call(self)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = handle_call

    def chunks(self):
        """The body as it comes. Raises EOFError if it is cut short."""
        if self.headers.get("transfer-encoding") == "chunked":
            while line := self.rfile.readline():
                size = int(line, 16)
                yield self.rfile.read(size + 2)[:-2]
                if not size:
                    return
            raise EOFError
        left = int(self.headers.get("content-length", 0))
        while left:
            if not (chunk := self.rfile.read1(min(left, 65536))):
                raise EOFError
            left -= len(chunk)
            yield chunk

    def answer(self, status=200, body=b"", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def hang_up(self):
        self.close_connection = True

    def log_message(self, *_):
        pass


class Recorder:
    def __enter__(self):
        self.reset()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Call, bind_and_activate=False)
        self._server.request_queue_size = 128
        self._server.server_bind()
        self._server.server_activate()
        self._server.recorder = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def reset(self):
        self.calls, self.pushes = [], []
        self.on_call = lambda call: call.answer(body=b"".join(call.chunks()))
        self.on_push = lambda push: 204

    def pushed(self, partner_id):
        """What a runner would now have for the partner: the highest version that was pushed."""
        pushes = [push for id, push in self.pushes if id == partner_id]
        return max(pushes, key=lambda push: push["version"], default={})
