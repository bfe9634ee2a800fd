"""Transforms, the robot's place from its pose, and Nav2 as it behaves."""

import json
import math
import re
import threading

import pytest
from helpers import achieve, check, do, go, sequence, steps, tree
from ros_helpers import ROVER, ROVER_THINGS, until

HUMBLE = "nav2_msgs/action/HumbleNavigateToPose"
CUPS = {"cup": [[10.6, 0.2, 0.8], [10.6, -0.3, 0.8]]}
LOOK = do("detect", place="table")


@pytest.fixture
def engine(connect, world):
    def engine(more=(), **settings):
        return connect(world(things=ROVER_THINGS, facts=[]), ROVER | dict(more), **settings)

    return engine


def place_of(engine):
    engine.check(tree(check("True")))  # which reads the sensors
    return [fact for fact in engine.facts() if fact.startswith("robot_at")]


@pytest.mark.parametrize("script", [{"camera_frame": "odom"}, {"tf_delay": 0.3}])
def test_cups_far_from_the_start_are_seen_where_they_are_and_stay_two(rover, engine, script):
    robot, client = rover(items=CUPS, **script), engine()
    assert client.run(tree(sequence(go("table"), LOOK)))
    robot.change(at=[9.7, 0.2, 0.6])
    result = client.run(tree(sequence(LOOK, LOOK)))
    assert [x for x in result.facts if "cup" in x] == ["at(cup_1, table)", "at(cup_2, table)"]
    poses = [client.reading(f"pose(cup_{n})") for n in (1, 2)]
    assert {pose["frame"] for pose in poses} == {"map"}
    assert [pose["position"] for pose in poses] == [pytest.approx(x, abs=1e-3) for x in CUPS["cup"]]


def test_a_missing_or_old_transform_is_named_and_nothing_is_planned_around_it(rover, engine):
    robot = rover(items=CUPS, at=[10, 0, 0], camera_frame="lens")
    client = engine({"timeouts": {"look": 0.5, "discovery": 3}, "frames": {"max_age": 0.5}})
    result = client.run(tree(achieve("known(at(coke, table))")))
    assert steps(result) == ["detect table !no_transform"] and "from lens to map" in result.reason
    robot.change(odometry=False, camera_frame="camera")
    until(lambda: client._robot.transforms.why_not_localised(), lambda: client._robot.rest(0.05))
    reason = client.run(tree(go("sink"))).reason
    assert re.match(r"no_transform.*not localised.*base_link to map.* s old", reason)
    assert not robot.said("navigate")


def test_the_robot_knows_where_it_was_started_and_that_it_was_pushed(rover, engine):
    robot, client = rover(at=[10, 0.1, 0]), engine()
    result = client.run(tree(achieve("robot_at(table)")))
    assert result and not result.actions
    robot.change(at=[0, 5, math.pi / 2])
    until(lambda: place_of(client) == ["robot_at(sink)"])
    robot.change(at=[10, 0, math.pi])  # there, but facing away
    until(lambda: place_of(client) == [])
    assert not client.check(tree(check("robot_at(user)")))
    assert steps(client.run(tree(achieve("robot_at(table)")))) == ["navigate table"]


def test_a_success_far_from_the_goal_is_none(rover, engine):
    rover(stops_short=2)
    result = engine({"timeouts": {"look": 0.3}}, replan="off").run(tree(go("table")))
    assert result.reason == "no_effect: navigate(table) failed: it claimed success 2.0 m from table"


@pytest.mark.parametrize(
    ("script", "sign"),
    [({"active": False}, "rejected"), ({"localised": False}, None)],
)
def test_it_waits_for_nav2_to_come_up(rover, engine, script, sign):
    robot = rover(**script)

    def come_up():
        robot.wait_for(sign) if sign else None
        robot.change(active=True, localised=True)

    def on_event(event):
        if event.kind == "action" and event.data["status"] == "running":
            threading.Timer(0.2, come_up).start()

    assert steps(engine(on_event=on_event).run(tree(go("table")))) == ["navigate table"]


def test_faults_of_the_robot_pass_or_are_reported_and_never_go_to_the_model(rover, engine, server):
    robot = rover(nav_errors=[[9002, "Initial robot pose is not available."]])
    client = engine(replan="auto", **server.settings)
    assert steps(client.run(tree(achieve("robot_at(table)")))) == ["navigate table"]
    robot.change(nav_errors=[[203, "Start was outside bounds"]])
    result = client.run(tree(achieve("robot_at(sink)")))
    assert re.fullmatch(
        "robot_fault.*outside its map.* 203: Start was outside bounds", result.reason
    )
    assert len(result.actions) == 1 and not server.requests


def test_on_humble_a_lost_pose_is_no_blocked_way(rover, engine):
    robot = rover(distribution="humble", speed=0.1)
    skills = ROVER["skills"] | {"navigate": {"action": "base/go_to", "type": HUMBLE}}
    client = engine({"skills": skills, "frames": {"max_age": 0.5}})
    threading.Thread(
        target=lambda: (robot.wait_for("navigate"), robot.change(odometry=False))
    ).start()

    def abort_once_it_is_old():
        if client._robot.transforms.why_not_localised() and len(robot.said("changed")) == 1:
            robot.change(localised=False)

    result = client.run(tree(achieve("robot_at(table)")), before_tick=abort_once_it_is_old)
    assert steps(result) == ["navigate table !no_transform"]


def test_feedback_reaches_the_terminal(rover, write, world, cli, ros_args):
    rover(speed=10)
    files = [
        "--world",
        world(things=ROVER_THINGS, facts=[]),
        "--bindings",
        write("b.json", {"version": 1, **ROVER}),
    ]
    file = write("t.json", {"version": 1, "root": go("table")})
    code, out, _ = cli("run", "--robot", "ros", "--yes", "--tree", file, *files, *ros_args)
    assert code == 0 and re.search(r"navigate\(table\): [\d.]+ m left", out)


def test_a_pose_typed_with_few_digits_is_sent_as_a_unit_quaternion(rover, engine):
    robot = rover()
    table = {"frame": "map", "position": [10, 0], "orientation": [0, 0, 0.7, 0.7]}
    assert engine({"poses": ROVER["poses"] | {"table": table}}).run(tree(go("table")))
    turn = json.loads(robot.said("navigate")[0].partition(" ")[2])[2:]
    assert math.hypot(*turn) == pytest.approx(1, abs=1e-9)


def test_a_success_that_a_restart_finds_is_checked_too(rover, engine, tmp_path, monkeypatch):
    robot, state = rover(stops_short=2, speed=20), tmp_path / "state.json"
    saved = []
    with engine({"timeouts": {"look": 0.3}}, state=state, replan="off") as first:
        first.run(
            tree(go("table")),
            before_tick=lambda: robot.said("navigate") and saved.append(state.read_text()),
        )
    state.write_text(saved[0])
    # As if no transform had come by the time that the result did.
    monkeypatch.setattr("bt_llm_ros.client.transforms.Transforms.parents", lambda self: {})
    second = engine({"timeouts": {"look": 0.3}}, state=state, replan="off")
    asked = []
    assert not second.queue.run_next(ask=lambda proposal: not asked.append(proposal.cause))[1]
    assert "navigate(table) was under way" in asked[0] and len(robot.said("navigate")) == 2


def test_a_place_with_no_pose_is_no_fault_of_the_robot(rover, engine):
    rover()
    (client := engine()).tell("attic in surface")
    assert client.run(tree({"fallback": [go("attic"), go("table")]}))
