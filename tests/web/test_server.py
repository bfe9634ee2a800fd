"""Who may speak to the page's server, and how it paces a robot that really moves."""

import http.client
import json
from contextlib import closing
from functools import partial
from urllib.parse import urlsplit

import pytest
from helpers import do, go, tree

from bt_llm import Engine, load_log
from bt_llm.language.trees.library import Library
from bt_llm.reasoning.situation import Situation
from bt_llm.robots.catalog import load_world
from bt_llm.web.controller import Controller


class Caller:
    def __init__(self, url):
        self.address, self.token = urlsplit(url), url.partition("token=")[2]

    def __call__(self, path, fields=None, **headers):
        connection = http.client.HTTPConnection(self.address.netloc, timeout=60)
        body = fields if isinstance(fields, str | None) else json.dumps(fields)
        headers = {"X-Token": self.token, **headers}
        sent = {name: value for name, value in headers.items() if value is not None}
        connection.request("GET" if fields is None else "POST", path, body, sent)
        with connection.getresponse() as response:
            return response.status, response.read().decode()

    def until(self, is_so):
        news = {"version": "", "total": 0}
        for _ in range(1000):
            news = json.loads(self("/news?since={total}&version={version}".format(**news))[1])
            if is_so(news):
                return news
        pytest.fail("it never came about")


def controls_once(controller, is_so):
    news = {"total": 0, "version": ""}
    for _ in range(1000):
        news = controller.news(news["total"], news["version"])
        if is_so(news["controls"]):
            return news["controls"]
    pytest.fail("it never came about")


def test_a_request_without_the_token_or_from_elsewhere_moves_nothing(ui, server):
    server.replies = [go("table")]
    call = Caller(ui("--yes").url)
    port = call.address.port
    for headers in [
        {"X-Token": None},
        {"X-Token": ""},
        {"X-Token": call.token[:-1] + "é"},
        {"Origin": "http://example.invalid"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Host": f"example.invalid:{port}"},
    ]:
        for request in (["/"], ["/news"], ["/instruct", {"text": "go"}]):
            assert call(*request, **headers)[0] == 403, headers
    assert call.address.hostname == "127.0.0.1" and server.requests == []
    assert json.loads(call("/news")[1])["total"] == 1
    assert call("/instruct", {"text": "go"}, Origin=f"http://127.0.0.1:{port}")[0] == 200
    call.until(lambda news: "success" in [record.get("status") for record in news["records"]])


def test_each_start_has_another_token(ui):
    assert Caller(ui().url).token != Caller(ui().url).token


def test_bad_commands_are_named_and_the_question_stays_open(ui, write):
    call = Caller(ui("--tree", write("t.json", {"version": 1, "root": go("table")})).url)
    question = call.until(lambda news: news["controls"]["question"])["controls"]["question"]
    for path, fields, cause in [
        ("/close", {}, "no such command"),
        ("/stop", "[]", "no such command"),
        ("/stop", "{", "Expecting"),
        ("/instruct", {"text": 5}, "takes the fields"),
        ("/instruct", {"text": "go"}, "a task is under way"),
        ("/decide", {"id": "old", "granted": True, "paused": False}, "no longer open"),
        ("/answer", {"id": question["id"], "text": "yes"}, "no longer open"),
        ("/move", {"thing": "table", "place": "coke"}, "cannot be at"),
    ]:
        status, body = call(path, fields)
        assert status == 400 and cause in body, path
    assert json.loads(call("/news")[1])["controls"]["question"] == question


def test_on_a_real_robot_a_pause_holds_each_action_and_no_guard(write):
    skills = {name: {"resources": [name]} for name in ("left", "right")}
    write("d.json", {"version": 1, "types": {}, "predicates": {}, "skills": skills})
    world, started = write("w.json", {"version": 1, "domain": "d.json", "things": {}}), []
    robot = {name: lambda name=name: started.append(name) for name in skills}
    start = Situation.at_start(load_world(world), Library())
    arms = [{"repeat": "forever", "child": do(name)} for name in skills]
    with closing(
        Controller(partial(Engine, world, robot=robot), start, None, is_simulated=False)
    ) as controller:
        controller.begin(tree({"parallel": [*arms, {"wait": 2}], "need": 1}), {})
        question = controls_once(controller, lambda controls: controls["question"])["question"]
        controller.handle("decide", {"id": question["id"], "granted": True, "paused": True})
        controller.handle("step", {})
        controls_once(controller, lambda controls: not controls["busy"])
    assert controller.result and started == ["left"]


def test_the_log_has_all_that_the_page_showed(ui, server, tmp_path):
    server.replies = [{"refuse": "No."}]
    call = Caller(ui().url)
    call("/fail", {})
    call("/instruct", {"text": "Fly."})
    call.until(lambda news: not news["controls"]["busy"])
    shown = [record["kind"] for record in json.loads(call("/news")[1])["records"]]
    assert [event.kind for event in load_log(tmp_path / "run.jsonl")] == shown[1:]
    assert shown[1:3] == ["notice", "task"]
