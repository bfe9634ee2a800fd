"""`bt-llm mcp` in a process of its own, with the SDK's client."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import asynccontextmanager
from urllib.request import Request, urlopen

import anyio
import pytest
from helpers import BT_LLM, LOST_MILK, achieve, go, world_data
from mcp import Client, StdioServerParameters, stdio_client
from mcp.types import ElicitResult

pytestmark = pytest.mark.anyio

ROBOT = """
import os

def note(text):
    with open(os.environ["NOTES"], "a") as file:
        print(text, file=file)

def navigate(cancelled, place=None, **others):
    print("a robot may print")
    note(f"go {place}")
    if place == "fridge":
        cancelled.wait()
    note("stopped")

def make(world, seed):
    print("also at its start")
    return {name: navigate for name in world.domain.skills}
"""
AGENT = """
import anyio, json, os, sys
from mcp import Client, StdioServerParameters

async def main():
    server = StdioServerParameters(command=sys.argv[1], args=sys.argv[2:], env=dict(os.environ))
    async with Client(server) as client:
        trip = {"root": {"do": "navigate", "args": {"place": "fridge"}}}
        await client.call_tool("run_tree", {"tree": trip, "wait_seconds": int(os.environ["WAIT"])})
        await anyio.sleep(100)

anyio.run(main)
"""


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def real(write, tmp_path, monkeypatch):
    """The options for a robot that is no simulator, and notes what it does."""
    write("site/noting.py", ROBOT)
    write("site/noting-1.dist-info/METADATA", "Name: noting\nVersion: 1\n")
    write("site/noting-1.dist-info/entry_points.txt", "[bt_llm.robots]\nnoting = noting:make\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.setenv("NOTES", write("notes", ""))
    return ["--robot", "noting", "--world", "kitchen"]


def notes():
    with open(os.environ["NOTES"]) as file:
        return file.read().splitlines()


def until(is_so):
    end = time.monotonic() + 60
    while not (found := is_so()):
        assert time.monotonic() < end
        time.sleep(0.02)
    return found


@asynccontextmanager
async def agent(*options, errlog=sys.__stderr__, **settings):
    server = StdioServerParameters(
        command=BT_LLM[0], args=[*BT_LLM[1:], "mcp", *options], env=dict(os.environ)
    )
    async with Client(stdio_client(server, errlog), **settings) as client:

        async def call(tool, root=None, **args):
            result = await client.call_tool(
                tool, {**args, **({"tree": {"root": root}} if root else {})}
            )
            return {
                "is_error": result.is_error,
                "text": result.content[0].text,
                **(result.structured_content or {}),
            }

        call.client = client
        yield call


async def test_an_agent_runs_a_task_hears_a_refusal_and_stops_another(write):
    async with agent("--world", write("w.json", world_data(**LOST_MILK))) as call:
        assert "pick(item" in (await call("describe_robot"))["text"]
        assert (await call("get_progress"))["state"] == "idle"
        checked = await call("check_tree", achieve("at(coke, user)"))
        assert checked["verdict"] == "proved" and "do pick(coke)" in checked["steps"]
        done = await call("run_tree", achieve("at(coke, user)"))
        assert (done["status"], done["model_calls"], done["is_error"]) == ("success", 0, False)
        belief = await call("get_belief")
        assert "at(coke, user)" in belief["facts"] and "at(milk, fridge)" in belief["unknown"]
        assert "milk" not in done["text"]  # where it is, only the simulator knows

        refused = await call("run_tree", {"do": "pick", "args": {"item": "apple"}})
        assert (refused["status"], refused["is_error"], refused["actions"]) == ("invalid", True, [])
        assert "pick(apple) needs robot_at(counter)" in refused["reason"]
        assert "did you mean 'achieve'" in (await call("run_tree", {"acheive": "True"}))["text"]

        patrol = {"repeat": "forever", "child": {"sequence": [go("table"), go("user")]}}
        assert (await call("run_tree", patrol, wait_seconds=0.3))["state"] == "running"
        assert "under way" in (await call("run_tree", go("table")))["text"]
        stopped = await call("stop")
        assert (stopped["status"], stopped["may_be_moving"]) == ("cancelled", False)


async def test_an_instruction_goes_to_the_servers_model(server):
    server.replies.append(json.dumps({"restatement": "Go.", "plan": achieve("robot_at(table)")}))
    async with agent("--base-url", server.url, "--model", "m") as call:
        result = await call("run_instruction", instruction="go to the table")
    assert (result["status"], result["model_calls"]) == ("success", 1)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_only_a_persons_yes_moves_a_real_robot(real, mode):
    asked, answers = (
        [],
        [
            ("decline", None),
            ("accept", {}),
            ("accept", {"approve": "true"}),
            ("accept", {"approve": True}),
        ],
    )

    async def person(context, params):
        asked.append(params.message)
        assert notes() == []
        action, content = answers.pop(0)
        return ElicitResult(action=action, content=content)

    async with agent(*real, mode=mode, elicitation_callback=person) as call:
        endings = [
            (await call("run_tree", {"name": "stay still", **go("table")}, approve=True))["status"]
            for _ in range(4)
        ]
    assert endings == ["cancelled"] * 3 + ["success"] and notes() == ["go table", "stopped"]
    assert "Task: Go to the table." in asked[0] and len(asked) == 4
    assert "stay still" not in asked[0]


async def test_a_client_that_cannot_ask_moves_nothing(real):
    async with agent(*real) as call:
        result = await call("run_tree", go("table"))
    assert result["status"] == "cancelled" and "--page" in result["text"] and notes() == []


async def test_a_person_approves_in_the_page_and_a_cancelled_call_stops_the_robot(real, tmp_path):
    with open(tmp_path / "err", "w") as errlog:
        async with agent(*real, "--page", "--no-browser", errlog=errlog) as call:
            host, token = re.search(
                r"(http://\S+)/\?token=(\S+)", (tmp_path / "err").read_text()
            ).groups()

            def page(path, fields=None):
                body = fields and json.dumps(fields).encode()
                return json.load(urlopen(Request(f"{host}/{path}", body, {"X-Token": token})))

            await call("run_tree", go("fridge"), wait_seconds=0)
            question = until(lambda: page("news")["controls"]["question"])
            waiting = await call("get_progress", wait_seconds=0)
            assert waiting["state"] == "waiting_for_approval" and token not in waiting["text"]
            page("decide", {"id": question["id"], "granted": True, "paused": False})
            until(lambda: notes() == ["go fridge"])
            with anyio.move_on_after(0.5):
                await call("get_progress")
            assert (await call("get_progress"))["status"] == "cancelled"
    assert notes() == ["go fridge", "stopped"]


@pytest.mark.parametrize("wait", ["0", "50"])
def test_killing_the_client_stops_the_robot(real, wait):
    command = [sys.executable, "-c", AGENT, *BT_LLM, "mcp", *real, "--yes"]
    with subprocess.Popen(
        command, env={**os.environ, "WAIT": wait}, stderr=subprocess.PIPE
    ) as client:
        until(lambda: notes() == ["go fridge"])
        client.kill()
        assert (
            b"Traceback" not in client.stderr.read()
        )  # which returns once the server has gone too
    assert notes() == ["go fridge", "stopped"]


def test_a_signal_stops_the_robot_though_the_client_stays(real):
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    trip = {"name": "run_tree", "arguments": {"tree": {"root": go("fridge")}}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": trip},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*BT_LLM, "mcp", *real, "--yes"], **pipes) as server:
        print(
            *(json.dumps({"jsonrpc": "2.0", **x}) for x in messages),
            sep="\n",
            file=server.stdin,
            flush=True,
        )
        until(lambda: notes() == ["go fridge"])
        server.send_signal(signal.SIGTERM)
        assert server.wait(30) == 0 and all(map(json.loads, server.stdout))
    assert notes() == ["go fridge", "stopped"]
