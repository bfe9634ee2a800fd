"""The page, attached to a node that is running."""

from helpers import BT_LLM, achieve, go
from playwright.sync_api import expect
from ros_helpers import ROVER, ROVER_THINGS, until

from benchmarks.browser import chromium

expect.set_options(timeout=60_000)


def test_joining_late_to_approve_watch_and_stop(rover, spawn, world, write, ros_args, client):
    robot, bindings = rover(speed=0.2), write("b.json", {"version": 1, **ROVER})
    flags = ["--world", world(things=ROVER_THINGS, facts=[]), "--bindings", bindings, "--json"]
    spawn(*BT_LLM, "ros-serve", *flags, *ros_args, ready="Serving")
    client.send(achieve("robot_at(table)"), task_id="first")
    client.send(go("sink"), task_id="second")
    client.send(go("user"), task_id="third")
    until(lambda: client.list().proposal_id)
    ui = spawn(*BT_LLM, "ui", "--attach", "--json", *ros_args, ready="The page is at")
    with chromium() as browser:
        page = browser.new_page()
        page.goto(ui.said("The page is at")[0].split()[-1])
        expect(page.locator("#proposal")).to_contain_text("table")
        page.get_by_role("button", name="Cancel do navigate(user)").click()
        page.locator("#approve").click()
        expect(page.locator("#feedback")).to_contain_text("m left")
        page.locator("#stop").click()
        robot.wait_for("canceled")
        expect(page.locator("#proposal")).to_contain_text("the queue with it")
    assert client.states() == {"second": "held", "first": "cancelled", "third": "cancelled"}
    assert ui.stop()[0] == 0 and len(robot.said("navigate")) == 1
