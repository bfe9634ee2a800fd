import json
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from helpers import world_data

from bt_llm import Engine
from bt_llm.cli.main import execute
from bt_llm.llm.choice import LazyModel
from bt_llm.llm.embedded.store import fetch


@pytest.fixture(autouse=True, scope="session")
def ctrl_c_is_heard():
    """A test runner may ignore it, and every process that a test starts would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def no_outside_server(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(autouse=True)
def state_of_its_own(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture(autouse=True)
def no_encoder_without_a_model(request, monkeypatch):
    """A stand-in that passes for an embedded model must download nothing."""
    if not request.node.get_closest_marker("model"):
        monkeypatch.setattr(LazyModel, "_encoder", None)


@pytest.fixture(scope="session")
def model():
    return fetch("HuggingFaceTB/SmolLM2-360M-Instruct", print)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        if isinstance(content, dict):
            content = json.dumps(content)
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return write


@pytest.fixture
def kitchen(write):
    """An engine in a small kitchen. `world` replaces sections of the world file."""

    def kitchen(world=None, **settings):
        settings = {"replan": "off", "approve": True, **settings}
        return Engine(write("world.json", world_data(**(world or {}))), **settings)

    return kitchen


@pytest.fixture
def cli(capsys):
    def cli(*argv):
        code = execute([str(arg) for arg in argv])
        return code, *capsys.readouterr()

    return cli


class ScriptedServer(ThreadingHTTPServer):
    """An OpenAI-compatible server on loopback.

    A reply is a plan, text, (status, body, maybe headers), None to hang up, or a function that
    returns one.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.replies, self.requests, self.paths, self.pages = [], [], [], {}
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.test_is_over = threading.Event()
        self.settings = {"model": "scripted", "base_url": self.url}
        self.flags = ["--model", "scripted", "--base-url", self.url]

    def hang(self):
        self.test_is_over.wait()

    @property
    def questions(self):
        return [request["messages"][-1]["content"] for request in self.requests]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.pages.get(self.path, {"data": []})
        if reply := page() if callable(page) else (200, page):
            self.answer(*reply)

    def do_POST(self):
        self.server.paths.append(self.path)
        self.server.headers = self.headers
        self.server.requests.append(
            json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        )
        reply = self.server.replies.pop(0)
        if callable(reply):
            reply = reply()
        if reply is None:
            return
        if isinstance(reply, dict):
            reply = json.dumps({"restatement": "", "plan": reply})
        if isinstance(reply, str):
            reply = 200, {"choices": [{"message": {"content": reply}, "finish_reason": "stop"}]}
        self.answer(*reply)

    def answer(self, status, body, headers=None):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        for header in (headers or {}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with ScriptedServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.test_is_over.set()
        server.shutdown()
