"""A real model behind real servers, reached by its name and a base URL."""

import shutil
import socket
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from urllib.request import urlopen

import pytest
from helpers import EXAMPLES

from bt_llm import Engine, InvalidInputError
from bt_llm.llm.embedded.cores import default_threads
from bt_llm.llm.embedded.server import Server

pytestmark = pytest.mark.model


@contextmanager
def running(command, **settings):
    with subprocess.Popen(command, text=True, **settings) as process:
        try:
            yield process
        finally:
            process.terminate()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def await_answer(url):
    for _ in range(600):
        with suppress(OSError), urlopen(url):
            return
        time.sleep(0.1)
    pytest.fail(f"{url} does not answer")


def installed(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


@contextmanager
def llama_cpp_from_the_wheel(model, folder, monkeypatch, context=4096):
    with closing(Server(model, folder, context, default_threads(), 600)) as server:
        monkeypatch.setenv("OPENAI_API_KEY", server.key)
        yield server.address


@contextmanager
def llama_server(model, folder, monkeypatch):
    port = str(free_port())
    with running([installed("llama-server"), "-m", model, "--host", "127.0.0.1", "--port", port]):
        await_answer(f"http://127.0.0.1:{port}/health")
        yield f"http://127.0.0.1:{port}"


@contextmanager
def ollama(model, folder, monkeypatch):
    """Its own context is too short for the prompt."""
    program, address = installed("ollama"), f"http://127.0.0.1:{free_port()}"
    settings = {"HOST": address, "NO_CLOUD": "1", "CONTEXT_LENGTH": "256", "MODELS": str(folder)}
    for name, value in settings.items():
        monkeypatch.setenv(f"OLLAMA_{name}", value)
    monkeypatch.setenv("HOME", str(folder))
    (folder / "Modelfile").write_text(f"FROM {model}\n")
    with running([program, "serve"]):
        await_answer(address)
        subprocess.run([program, "create", "small"], cwd=folder, check=True)
        yield address


@pytest.mark.parametrize("serve", [llama_cpp_from_the_wheel, llama_server, ollama])
def test_an_instruction_runs_under_either_schema(serve, model, tmp_path, monkeypatch):
    with serve(model, tmp_path, monkeypatch) as address:
        for offered in ("commands", "whole"):
            events = []
            settings = {"planner_options": {"format": offered}, "on_event": events.append}
            served = {"model": "small", "base_url": f"{address}/v1"}
            with Engine(EXAMPLES / "depot.yaml", **served, **settings) as engine:
                result = engine.run("Wrap the paint and store it in a4.")
            # Which pallet so small a model takes varies with the server's arithmetic.
            assert result and any(fact.endswith(", a4)") for fact in result.facts), result
            assert not any("rejects the reply schema" in str(event.data) for event in events)


def test_a_context_that_is_too_short_is_named(model, tmp_path, monkeypatch):
    with llama_cpp_from_the_wheel(model, tmp_path, monkeypatch, context=256) as address:
        engine = Engine(model="small", base_url=f"{address}/v1")
        with engine, pytest.raises(InvalidInputError, match="too long"):
            engine.run("Hand me the apple.")
