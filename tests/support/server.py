"""A loopback server that speaks OpenAI's chat completions, and fails in the ways that real ones do."""

import asyncio
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Stream:
    """Sends its events one by one. A function among them is called instead, and may wait."""

    events: list
    kind: str = "text/event-stream"
    hung_up: threading.Event = field(default_factory=threading.Event)
    """Set once the client has closed the connection before the stream's end."""


DROP = "close the connection before replying"
DROP_MIDWAY = "close the connection inside the body"
HANG = "never reply"
AWAIT_HANG_UP = "send no more of a stream, and wait for the client to close the connection"


def says(content=None, *calls, finish="stop", **extra):
    message = {"role": "assistant", "content": content, **extra}
    if calls:
        message["tool_calls"] = list(calls)
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 40}}
    return Response({"choices": [{"message": message, "finish_reason": finish}], "usage": usage})


def call(name, arguments, id="c1", **extra):
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"id": id, "type": "function", "function": {"name": name, "arguments": written}, **extra}


def error(status, message, headers=None, **fields):
    return Response({"error": {"message": message, **fields}}, status, headers or {})


def hang_for(seconds):
    """A script that never replies, and moves the running loop's clock on once it has the request.

    A short time-out on the real clock may pass before a busy machine has even sent the request.
    """
    loop = asyncio.get_running_loop()

    def skip_ahead():
        now = loop.time
        loop.time = lambda: now() + seconds

    def script(request):
        loop.call_soon_threadsafe(skip_ahead)
        return HANG

    return script


class MockServer(ThreadingHTTPServer):
    """Answers from `script`: a list of responses, or a function of the request's body (for GET, of its path)."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1"
        self.script = []
        self.requests = []
        self.envelopes = []  # Each request's path and headers.
        self.connections = 0
        self.keeps_alive = False
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients that hang up are part of the tests."""


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.connections += 1
        if self.server.keeps_alive:
            self.protocol_version = "HTTP/1.1"

    def do_GET(self):
        self._answer(self.path)

    def do_CONNECT(self):
        """As a proxy, note the request and open no tunnel."""
        self.server.envelopes.append((self.path, self.headers))
        self.send_error(403)

    def do_POST(self):
        self._answer(json.loads(self.rfile.read(int(self.headers["content-length"]))))

    def _answer(self, request):
        self.server.requests.append(request)
        self.server.envelopes.append((self.path, self.headers))
        script = self.server.script
        response = script(request) if callable(script) else script.pop(0)
        if response is HANG:
            self.server.closing.wait(30)
        elif isinstance(response, Stream):
            try:
                self._stream(response)
            except ConnectionError:  # A client that leaves early fails a write, or resets what it has not read.
                response.hung_up.set()
                raise
        elif response is DROP_MIDWAY:
            self._send(Response(b'{"choices": ['), missing=100)
        elif response is not DROP:
            self._send(response)

    def _stream(self, stream):
        self.protocol_version = "HTTP/1.1"
        self.send_response(200)
        if not self.server.keeps_alive:
            self.send_header("connection", "close")
        self.send_header("content-type", stream.kind)
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for event in stream.events:
            if event is DROP:
                self.close_connection = True
                return
            if event is AWAIT_HANG_UP and self.connection.recv(1) == b"":
                raise ConnectionError
            if callable(event):
                event(self.connection)
                continue
            text = event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)
            name = f"event: {event['type']}\r\n" if isinstance(event, dict) and "type" in event else ""
            line = f"{name}data: {text}\r\n\r\n" if stream.kind == "text/event-stream" else f"{text}\n"
            self.wfile.write(b"%x\r\n%s\r\n" % (len(line.encode()), line.encode()))
        self.wfile.write(b"0\r\n\r\n")

    def _send(self, response, missing=0):
        data = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        self.send_response(response.status)
        headers = {"content-type": "application/json", "content-length": len(data) + missing, **response.headers}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
