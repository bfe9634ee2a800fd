"""What the page says at an approval, and how it tells the robot's state and the past."""

import signal

from helpers import achieve, check, go, sequence
from page_helpers import instruct, node, press, state
from playwright.sync_api import expect


def test_the_approval_shows_what_was_understood_and_what_will_come_of_it(page, ui, server):
    server.replies = [achieve("at(milk, user) and on(lamp)")]
    page.goto(ui().url)
    state(page).to_have_text("Ready")
    instruct(page, "bring me the coke")
    state(page).to_have_text("Waiting for approval")
    understood, moves, leaves, takes, gate = page.locator("#proposal dd").all_inner_texts()
    assert "the milk is at the user" in understood and gate.startswith("proved")
    assert (moves, leaves) == ("the milk, from the fridge to the user", "the lamp is switched on")
    assert page.locator("#summary").inner_text() == "bring me the coke"
    page.get_by_role("button", name="Approve and run").dblclick()
    state(page).to_have_text("Running")
    expect(page.locator("#outcome")).to_have_text("success")
    state(page).to_have_text("Stopped")
    expect(page.get_by_role("alert")).to_be_hidden()
    assert takes.startswith("About 47 s,") and page.locator("#time").inner_text() >= "47"


def test_a_yes_is_asked_for_again_if_the_robot_would_now_do_more(page, ui, write, actions):
    either = {
        "branch": check("at(apple, counter)"),
        "then": {"wait": 1},
        "else": achieve("at(pie, user)"),
    }
    page.goto(ui("--tree", write("t.json", {"version": 1, "root": either})).url)
    expect(page.locator("#proposal")).to_contain_text("Nothing but itself")
    page.evaluate("page.link.ask('set_fact', {text: 'at(apple, table)', seen: true})")
    press(page, "Approve and run")
    expect(page.locator("#proposal")).to_contain_text("Things have changed")
    expect(page.locator("#proposal")).to_contain_text("the pie, from the counter to the user")
    assert actions() == []


def test_the_next_tree_is_offered_in_full_view(page, ui, server, actions):
    server.replies = [sequence(go("table"), go("user")), sequence(go("lamp"), go("counter"))]
    page.goto(ui().url)
    instruct(page, "one")
    page.get_by_label("Search the tree").fill("table")
    page.get_by_label("Search the tree").press("Escape")
    page.get_by_label("Search the tree").fill("user")
    state(page).to_have_text("Waiting for approval")
    node(page, "sequence").locator(".fold").click()
    page.mouse.move(500, 600), page.mouse.down(), page.mouse.move(-900, 0), page.mouse.up()
    press(page, "Approve and run")
    expect(page.locator("#outcome")).to_have_text("success")
    instruct(page, "two")
    state(page).to_have_text("Waiting for approval")
    for title in ("sequence", "do navigate(lamp)", "do navigate(counter)"):
        expect(node(page, title)).to_be_in_viewport(ratio=1)
    expect(page.get_by_label("Search the tree")).to_have_value("")


def test_the_past_is_marked_and_nothing_is_approved_from_there(page, ui, write):
    page.goto(ui("--tree", write("t.json", {"version": 1, "root": go("table")})).url)
    state(page).to_have_text("Waiting for approval")
    page.get_by_label("Timeline").press("Home")
    expect(page.locator("#past")).to_contain_text("You are looking at the past")
    expect(page.locator("#approve")).to_be_disabled()
    state(page).to_have_text("Waiting for approval")
    press(page, "Back to now")
    expect(page.locator("#past")).to_be_hidden()
    press(page, "Approve and step")
    state(page).to_have_text("Paused")


def test_nothing_of_one_task_or_question_lingers_into_the_next(page, ui, server):
    asking = [{"ask": "Which?"}, {"refuse": "No."}, {"ask": "Where?"}]
    server.replies = [achieve("holding(coke)"), *asking]
    moved = {"after": 1, "set": ["at(coke, counter)"]}
    page.goto(ui("--yes", "--replan", "engine", faults=[moved]).url)
    instruct(page, "take the coke")
    expect(page.locator("#outcome")).to_have_text("success")
    expect(page.locator(".replan").first).to_be_visible()
    instruct(page, "   ")
    assert page.evaluate("page.link.ask('instruct', {text: ' '}).catch(() => 'no')") == "no"
    expect(page.locator("#outcome")).to_have_text("success")

    instruct(page, "put it away")
    state(page).to_have_text("Waiting for an answer")
    expect(page.locator(".replan")).to_have_count(0)
    page.get_by_label("Which?").fill("that one")
    press(page, "Answer")
    expect(page.locator("#outcome")).to_contain_text("refused")
    instruct(page, "put it down")
    expect(page.get_by_label("Where?")).to_have_value("")
    press(page, "Stop")
    expect(page.locator("#outcome")).to_have_text("cancelled: stopped by the user")


def test_a_lost_link_warns_of_motion_only_if_there_may_be_any(page, ui):
    page.goto((process := ui()).url)
    state(page).to_have_text("Ready")
    process.send_signal(signal.SIGINT)
    state(page).to_have_text("No link")
    expect(page.get_by_role("alert")).not_to_contain_text("moving")
    page.evaluate("page.link.controls = {busy: true, simulated: false}, page.drawSoon()")
    expect(page.get_by_role("alert")).to_contain_text("may be moving")


def test_the_map_has_the_robot_and_its_route(page, start, write):
    task = write("t.json", {"version": 1, "root": achieve("robot_at(pharmacy)")})
    page.goto(start("ui", "--world", "ward", "--tree", task).url)
    state(page).to_have_text("Waiting for approval")
    drawing = page.locator("#map")
    expect(drawing).to_have_accessible_name(
        "Map. The robot is at lab. Its route: west_hall, middle_hall, pharmacy."
    )
    assert len(drawing.locator(".route").get_attribute("points").split()) == 4
    press(page, "Approve and run")
    expect(drawing).to_have_accessible_name("Map. The robot is at pharmacy. Its route: none.")
