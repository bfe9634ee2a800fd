"""The real command in another process, and real Chromium."""

import re
import signal
import subprocess

import pytest
from helpers import BT_LLM, world_data

from bt_llm import load_log


@pytest.fixture(scope="module")
def browser():
    from benchmarks.browser import chromium  # only here, so that test_server.py needs no Playwright

    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A script's error, a breach of the page's policy or a request to elsewhere fails the test."""
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda m: "Content Security" in m.text and errors.append(m.text))
        is_local = re.compile(r"file:|data:|http://127\.0\.0\.1:").match
        page.on("request", lambda request: is_local(request.url) or errors.append(request.url))
        yield page
        assert errors == []


@pytest.fixture
def start():
    processes = []

    def start(*argv):
        process = subprocess.Popen([*BT_LLM, *map(str, argv)], stdout=subprocess.PIPE, text=True)
        processes.append(process)
        process.url = process.stdout.readline().split()[-1]
        return process

    yield start
    for process in processes:
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)


@pytest.fixture
def ui(start, write, server, tmp_path):
    def ui(*flags, **sections):
        world, log = write("world.json", world_data(**sections)), tmp_path / "run.jsonl"
        return start("ui", "--world", world, "--log", log, *server.flags, *flags)

    return ui


@pytest.fixture
def actions(tmp_path):
    def actions():
        events = (
            event.data for event in load_log(tmp_path / "run.jsonl") if event.kind == "action"
        )
        return [f"{data['skill']} {data['code'] or data['status']}" for data in events]

    return actions
