"""Finding out in the page why a run failed, and steering one."""

import threading
import time
from contextlib import closing
from functools import partial

import pytest
from helpers import LOCKED_FRIDGE, achieve, do, go, sequence, tree
from page_helpers import node, place, press, state, tab
from playwright.sync_api import expect

from bt_llm import Engine, PlanningError
from bt_llm.language.trees.library import Library
from bt_llm.reasoning.situation import Situation
from bt_llm.robots.catalog import load_world
from bt_llm.web import backlog, pacing
from bt_llm.web.controller import Controller
from bt_llm.web.document import page_html
from bt_llm.web.server import PageServer


@pytest.fixture
def running(page, ui, write):
    def running(root, *flags, **world):
        page.goto(ui("--tree", write("t.json", {"version": 1, "root": root}), *flags, **world).url)

    return running


def test_one_click_on_the_outcome_shows_the_node_the_moment_and_the_reason(page, running):
    running(achieve("at(milk, user)"), "--yes", "--replan", "engine", faults=[LOCKED_FRIDGE])
    page.locator("#outcome").click()
    failed = node(page, "do open(fridge)")
    expect(failed).to_have_attribute("aria-selected", "true")
    expect(failed).to_be_in_viewport(ratio=1)
    expect(page.locator("#details .why")).to_contain_text("it is locked")
    expect(page.locator("#past")).to_contain_text("13.0 s")


def test_a_failure_outlasts_the_attempt_that_mends_it(page, running):
    slip = {"skill": "pick", "call": 1, "fail": "slipped"}
    running(
        sequence(go("table"), {"retry": 2, "child": do("pick", item="coke")}),
        "--yes",
        faults=[slip],
    )
    expect(page.locator("#outcome")).to_have_text("success")
    node(page, "do pick(coke)").click()
    expect(page.locator("#attempts")).to_contain_text("it slipped")
    page.locator("#marks [data-status=failure]").click()
    expect(node(page, "do pick(coke)")).to_have_attribute("data-status", "failure")
    expect(page.locator("#details .why")).to_contain_text("it slipped")

    tab(page, "Log")
    page.get_by_label("Filter the log").fill("pick")
    expect(page.locator("#log li")).to_contain_text(["success", "running", "failure", "running"])
    page.get_by_label("Filter the log").fill("")
    page.get_by_label("Status to list").select_option("success")
    page.locator("#log").get_by_text("navigate").click()
    expect(page.locator("#time")).to_have_text("10.0 s")
    expect(node(page, "do navigate(table)")).to_have_attribute("aria-selected", "true")


def test_a_breakpoint_holds_the_action_and_a_result_can_be_forced(page, running, actions):
    running(sequence(go("table"), go("lamp"), go("counter")), "--replan", "off")
    node(page, "do navigate(lamp)").press("Enter")
    page.keyboard.press("b")
    expect(page.locator(".node.breakpoint")).to_have_count(1)
    press(page, "Approve and run")
    state(page).to_have_text("Paused at a breakpoint")
    assert actions() == ["navigate running", "navigate success"]
    press(page, "Force failure")
    press(page, "Continue")
    expect(page.locator("#outcome")).to_have_text(
        "failure: forced: you made do navigate(lamp) fail"
    )

    press(page, "Run again")
    press(page, "Approve and run")
    state(page).to_have_text("Paused at a breakpoint")
    press(page, "Force success")
    press(page, "Continue")
    expect(page.locator("#outcome")).to_contain_text("partial")
    expect(page.locator("#aftermath")).to_contain_text("you made it succeed")


def test_a_fact_is_set_with_or_without_the_robots_knowledge(page, running):
    running({"wait": "on(lamp)"}, "--yes")
    tab(page, "Simulator")
    for fact in ("at(coke, lamp)", "on(lamb)"):
        expect(page.get_by_label("Fact to set")).to_have_value("")
        page.get_by_label("Fact to set").fill(fact)
        press(page, "Set")
    expect(page.get_by_role("alert")).to_contain_text("did you mean 'lamp'")
    page.get_by_label("The robot sees it").check()
    page.get_by_label("Fact to set").fill("on(lamp)")
    press(page, "Set")
    expect(page.locator("#outcome")).to_have_text("success")
    expect(place(page, "table")).to_contain_text("coke")


def test_a_stop_ends_thinking_that_still_waits_for_the_engine():
    start = Situation.at_start(load_world("kitchen"), Library())
    controller = Controller(partial(Engine, "kitchen"), start, None, is_simulated=True)

    def stop_once_it_waits(engine):
        while not controller._is_busy:
            time.sleep(0.01)
        controller.handle("stop", {})

    with closing(controller), pytest.raises(PlanningError, match="stopped by the user"):
        controller.between_tasks(stop_once_it_waits)
        controller.think(Engine.belief)


def test_a_long_patrol_keeps_only_its_latest_events_and_a_reload_shows_the_same(page, monkeypatch):
    monkeypatch.setattr(backlog, "MAX_EVENTS", 1_000)
    monkeypatch.setattr(pacing, "_SECONDS_PER_ACTION", 0)
    start = Situation.at_start(load_world("kitchen"), Library())
    engine = partial(Engine, "kitchen")
    controller = Controller(lambda approve, **more: engine(**more), start, None, is_simulated=True)
    lap = {"each": "x", "in": "surface", "child": achieve("at(coke, x)")}
    patrol = sequence(achieve("on(lamp)"), {"repeat": 25, "child": lap}, {"wait": "heated(pie)"})
    with closing(controller), PageServer(0, page_html(), controller) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.goto(server.url)
        page.evaluate("page.link.mostRecords = 1000")
        controller.begin(tree(patrol, instruction="patrol"), {})
        views = []
        for _ in range(2):
            expect(node(page, "wait heated(pie)")).to_have_attribute("data-status", "running")
            page.get_by_role("button", name="All steps").click()
            views.append([page.locator(x).text_content() for x in ("#summary", "#nodes", "#world")])
            first, end = page.evaluate("[page.history.first, page.history.end]")
            assert end > 2_000 and end - first <= 1_500
            page.reload()
        assert views[0] == views[1] and len(controller.news(0, "")["records"]) <= 1_000
        server.shutdown()
