"""Downloads, from a hub on loopback."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from bt_llm import InvalidInputError

CONTENT = b"GGUF" + bytes(200_000)
PARTS = {f"q4/big-0000{n}-of-00002.gguf": b"GGUF%d" % n for n in (1, 2)}
FILES = {"model.gguf": CONTENT, "config.json": b'{"model_type": "gpt2"}', **PARTS}
FETCH = "import sys; from bt_llm.llm.embedded.store import fetch; print(fetch(sys.argv[1], print))"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        listing = [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in FILES]
        name = self.path.partition("/resolve/main/")[2]
        body = FILES.get(name) or json.dumps(listing).encode()
        is_gated = bool(name) and "/gated/" in self.path  # its files are listed for anybody
        self.send_response(401 if is_gated else 200)
        if is_gated:
            self.send_header("X-Error-Code", "GatedRepo")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", '"abc"')
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()
        return body

    def do_GET(self):
        body = self.do_HEAD()
        if body is CONTENT and not self.server.half_sent.is_set():
            self.wfile.write(body[:100_000])
            self.server.half_sent.set()
            self.rfile.read()  # until the client is gone
        else:
            self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.half_sent = threading.Event()
        env = {
            **os.environ,
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path / "hub"),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "BT_LLM_CACHE": str(tmp_path),
        }
        hub.fetch = lambda reference: subprocess.Popen(
            [sys.executable, "-c", FETCH, reference],
            env=env,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        yield hub
        hub.shutdown()


def test_a_killed_download_leaves_nothing_broken(hub, tmp_path):
    models = tmp_path / "models"
    first = hub.fetch("owner/name/model.gguf")
    assert hub.half_sent.wait(60)
    first.kill()
    first.communicate()
    assert not list(models.glob("*.gguf"))

    assert (
        "Downloading owner/name/model.gguf" in hub.fetch("owner/name/model.gguf").communicate()[0]
    )
    (file,) = (path for path in models.iterdir() if path.suffix != ".lock")
    assert file.read_bytes() == CONTENT
    assert hub.fetch("owner/name/model.gguf").communicate()[0] == f"{file}\n"


def test_a_checkpoint_that_cannot_be_converted_is_refused_before_its_weights(hub):
    assert "only SmolLM2 and SmolLM3" in hub.fetch("owner/name").communicate()[0]


def test_a_gated_model_says_what_to_do(hub):
    said = hub.fetch("owner/gated/model.gguf").communicate()[0].splitlines()[-1]
    assert "InvalidInputError" in said and "Ask for access" in said and "HF_TOKEN" in said


def test_any_part_of_a_model_brings_all_of_them(hub, tmp_path):
    said = hub.fetch("owner/name/q4/big-00002-of-00002.gguf").communicate()[0]
    files = sorted((tmp_path / "models").glob("*.gguf"))
    assert [file.read_bytes() for file in files] == list(PARTS.values())
    assert said.splitlines()[-1] == str(files[0])
    assert files[0].name.endswith("big-00001-of-00002.gguf")


def test_a_part_that_is_missing_on_disk_is_named(kitchen, write):
    with pytest.raises(InvalidInputError, match="has 2 parts, and lacks big-00001-of-00002"):
        kitchen(model=write("big-00002-of-00002.gguf", b"GGUF")).run("go")
