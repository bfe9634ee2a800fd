"""A person at the live page."""

import json
import signal
import threading
from contextlib import closing
from functools import partial

import pytest
from helpers import LOCKED_FRIDGE, achieve, believing, go, sequence
from page_helpers import instruct, node, place, press, state, tab
from playwright.sync_api import expect
from ros_helpers import until

from bt_llm import Engine
from bt_llm.language.trees.library import Library
from bt_llm.llm.model import Progress
from bt_llm.reasoning.situation import Situation
from bt_llm.robots.catalog import load_world
from bt_llm.testing import ScriptedModel
from bt_llm.web.controller import Controller
from bt_llm.web.document import page_html
from bt_llm.web.server import PageServer


def test_instruct_approve_step_upset_recover_and_scrub_back(page, ui, server, actions):
    server.replies = [achieve("at(coke, user)")]
    page.goto(ui().url)
    expect(place(page, "table")).to_contain_text("coke")
    instruct(page, "bring me the coke")
    expect(page.locator("#verdict")).to_have_text("The gate: proved")
    expect(node(page, "pick up coke")).to_have_attribute("aria-expanded", "false")
    assert actions() == []

    press(page, "Approve and step")
    expect(node(page, "do navigate(table)")).to_have_attribute("data-status", "running")
    assert actions() == []
    press(page, "Step")
    expect(page.locator("#pause")).to_have_text("Continue")
    tab(page, "Simulator")
    page.get_by_label("Thing to move").select_option("coke")
    page.get_by_label("Place to move it to").select_option("counter")
    press(page, "Move")
    tab(page, "Run")
    expect(page.locator("#activity")).to_contain_text("You made at(coke, counter) true")
    assert actions() == ["navigate running"]

    press(page, "Continue")
    expect(page.locator("#outcome")).to_have_text("success")
    expect(place(page, "user")).to_contain_text("coke")
    replan = page.locator(".replan")
    expect(replan).to_contain_text("By the engine")
    expect(replan).to_contain_text("not_found")
    expect(replan.locator(".change > div").last).to_contain_text("do detect(fridge)")

    page.get_by_label("Timeline").press("Home")
    for _ in range(2):
        press(page, "Next action")
    expect(node(page, "do pick(coke)")).to_have_attribute("data-status", "running")
    expect(place(page, "table")).to_contain_text("coke")
    expect(replan).to_have_count(0)
    press(page, "Next action")
    expect(place(page, "Whereabouts unknown")).to_contain_text("coke")


def test_the_page_shows_the_reading_and_then_the_reply_as_it_is_written(page):
    seen = threading.Semaphore(0)

    def slow(request):
        for progress in (Progress(25, 100, 74.2), Progress(text="<b>Go")):
            request.report(progress)
            seen.acquire(timeout=60)
        return go("table")

    start = Situation.at_start(load_world("kitchen"), Library())
    make_engine = partial(Engine, "kitchen", model=ScriptedModel([slow]))
    controller = Controller(make_engine, start, None, is_simulated=True)
    with closing(controller), PageServer(0, page_html(), controller) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.goto(server.url)
        instruct(page, "go")
        expect(page.locator("#progress")).to_contain_text("about 75 s left")
        expect(page.get_by_role("progressbar")).to_have_js_property("position", 0.25)
        seen.release()
        expect(page.locator("#progress")).to_have_text("<b>Go")
        seen.release()
        expect(page.locator("#approval")).to_be_visible()
        expect(page.locator("#progress")).to_be_hidden()
        server.shutdown()


def test_an_option_is_a_button_and_the_read_back_is_what_is_approved(page, ui, server):
    which = {"ask": "Which?", "options": ["the coke", "<b>the milk</b>"]}
    server.replies = [which, achieve("at(milk, user)")]
    page.goto(ui().url)
    instruct(page, "bring that drink")
    press(page, "<b>the milk</b>")
    expect(page.locator("#proposal")).to_contain_text("See to it that the milk is at the user.")
    assert server.questions[-1].endswith("Answer: <b>the milk</b>")


def test_a_replacement_shows_the_models_request_and_reply(page, ui, server):
    server.replies = [{"ask": "Which drink?"}, achieve("at(milk, user)"), achieve("at(coke, user)")]
    page.goto(ui().url)
    instruct(page, "bring a drink")
    page.get_by_label("Which drink?").fill("the milk")
    press(page, "Answer")
    press(page, "Approve and step")
    press(page, "Step")
    expect(page.locator("#pause")).to_have_text("Continue")
    tab(page, "Simulator")
    press(page, "Fail the next action")
    tab(page, "Run")
    press(page, "Continue")
    expect(page.locator("#outcome")).to_contain_text("substituted")
    replan = page.locator(".replan").first
    expect(replan).to_contain_text("By the model")
    for part, text in (("The request to", "Cause: open(fridge)"), ("The model's reply", "coke")):
        replan.get_by_text(part).click()
        expect(replan.locator("pre:visible").last).to_contain_text(text)


def test_a_node_tells_its_arguments_and_why_it_failed(page, ui, write):
    file = write("t.json", {"version": 1, "root": achieve("at(milk, user)")})
    page.goto(ui("--tree", file, "--yes", "--replan", "off", faults=[LOCKED_FRIDGE]).url)
    expect(page.locator("#outcome")).to_contain_text("failure")
    node(page, "do open(fridge)").click()
    for text in ("containerfridge", "Written bythe engine", "it is locked"):
        expect(page.locator("#details")).to_contain_text(text)


def test_a_reload_and_a_dropped_link_lose_nothing(page, ui, write):
    file = write("t.json", {"version": 1, "root": sequence(go("table"), go("counter"))})
    page.goto(ui("--tree", file).url)
    expect(page.locator("#approval")).to_be_visible()
    page.reload()
    page.route("**/news?*", lambda route: route.abort())
    press(page, "Approve and run")
    expect(page.get_by_role("alert")).to_contain_text("No link")
    page.unroute("**/news?*")
    expect(page.locator("#outcome")).to_have_text("success")
    seen = page.locator("aside:visible").inner_text()
    page.reload()
    expect(page.locator("#outcome")).to_have_text("success")
    assert page.locator("aside:visible").inner_text() == seen and seen.count("navigate(") == 2


@pytest.mark.parametrize("how", ["Decline", "Stop", "thinking", "paused"])
def test_nothing_moves_after_a_no(page, ui, server, actions, how):
    server.replies = [server.hang if how == "thinking" else go("table")]
    page.goto(ui().url)
    instruct(page, "go")
    state(page).to_have_text("Thinking…" if how == "thinking" else "Waiting for approval")
    if how == "paused":
        press(page, "Approve and step")
        expect(node(page, "do navigate(table)")).to_have_attribute("data-status", "running")
    if how in ("Decline", "Stop"):
        expect(page.locator("#approval")).to_be_visible()
        press(page, how)
    else:
        page.keyboard.press("Escape")
    expect(page.locator("#outcome")).to_contain_text("cancelled")
    assert actions() == []


def test_a_signal_stops_the_robot_before_the_command_ends(page, ui, write, actions):
    root = sequence(go("table"), go("counter"))
    process = ui("--tree", write("t.json", {"version": 1, "root": root}))
    page.goto(process.url)
    press(page, "Approve and step")
    press(page, "Step")
    until(actions)
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 130 and len(actions()) == 2, "one began and ended, and no other"


def test_another_sites_page_moves_nothing_even_with_the_token(browser, ui, tmp_path):
    process = ui("--yes")
    address, _, token = process.url.partition("?token=")
    with browser.new_page() as other:
        other.route("http://127.0.0.1:9/", lambda route: route.fulfill(body="<p>"))
        other.goto("http://127.0.0.1:9/")
        outcomes = other.evaluate(
            """([url, token, body]) => Promise.allSettled([
                fetch(url, {method: "POST", body, headers: {"X-Token": token}}),
                fetch(`${url}?token=${token}`, {method: "POST", body}),
            ]).then((all) => all.map((each) => each.status))""",
            [f"{address}instruct", token, json.dumps({"text": "go"})],
        )
    assert outcomes == ["rejected"] * 2 and not (tmp_path / "run.jsonl").exists()


def test_saycan_shows_its_bars_and_is_approved_once(page, ui, server):
    first = {"pick up coke": 0.8, "go to table": 0.1}
    server.replies = [believing(server, each) for each in (first, "pick up coke", "done")]
    server.replies.append(achieve("holding(coke)"))
    page.goto(ui("--planner", "saycan").url)
    instruct(page, "take the coke")
    rows = page.locator("#rounds table").last.locator("tbody tr")
    expect(rows.first.get_by_role("cell")).to_have_text(["0.10", "0.95", "0.095"])
    expect(rows.last).to_have_text("pick up coke0.800.00.0")
    assert rows.last.locator("meter").evaluate_all("(all) => all.map((m) => m.value)") == [1, 0, 0]
    press(page, "Approve and run")
    expect(page.locator("#outcome")).to_contain_text("success")
    expect(page.locator("#rounds table")).to_have_count(3)


def test_pop_shows_its_remarks_as_text(page, ui, server):
    hostile = "<img src=x onerror=alert(1)>"
    rounds = [{"explanation": hostile, "actions": a} for a in (["navigate(table)"], "done")]
    findings = {"unknown": "nothing", "implied": "it is there", "wrong": "nothing"}
    server.replies = list(map(json.dumps, (rounds[0], findings, rounds[1])))
    page.goto(ui("--planner", "pop", "--yes").url)
    instruct(page, "go to the table")
    expect(page.locator("#rounds p")).to_contain_text([hostile, "it is there", hostile])
