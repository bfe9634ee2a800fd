"""Bindings files, checked against real message types and run against real servers."""

import json
import re

import pytest
from helpers import ROOT, THINGS, achieve, check, do, go, guard, sequence, steps, tree
from jobs import office
from ros_helpers import NAV2, POSES

from bt_llm import Engine, InvalidInputError, UnreachableError

NAVIGATE = "nav2_msgs/action/NavigateToPose"
HUMBLE = "nav2_msgs/action/HumbleNavigateToPose"
GRIPPER = "control_msgs/action/GripperCommand"
AT_THE_TABLE = {"facts": ["robot_at(table)", "at(coke, table)"]}


def navigate(**keys):
    return NAV2 | {"skills": {"navigate": keys}}


def topic(kind, *reports, **keys):
    return {"topics": {"it": {"topic": "it", "type": kind, "reports": list(reports), **keys}}}


@pytest.mark.parametrize(
    ("bindings", "cause"),
    [
        ({"version": 2}, "newer than this bt-llm"),
        ({"include": ["nav"]}, "did you mean 'nav2'"),
        ({"include": ["bindings.json"]}, "includes itself"),
        ({"include": ["nav2"]}, "`poses` lacks user, table"),
        ({"skills": {"navigat": {}}}, "did you mean 'navigate'"),
        ({"skills": {"navigate": {"type": NAVIGATE}}}, "one of action, service, publish, listen"),
        ({"poses": {"a": {"frame": "map", "position": [1, 2], "yaw": 90}}}, "radians"),
        ({"poses": {"a": {"frame": "m", "position": [1, 2], "orientation": [0] * 4}}}, "length 1"),
        ({"skills": {"open": {"service": "a", "type": "b", "shared": True}}}, "does not go with"),
        (navigate(action="go to"), r"\$.skills.navigate.action: 'go to' is no ROS name"),
        (navigate(type="nav2_msgs/action/NavigateToPos"), "did you mean 'NavigateToPose'"),
        (navigate(type="no_msgs/action/Move"), "install no_msgs"),
        (navigate(type="std_msgs/msg/Bool"), "must look like PACKAGE/action/NAME"),
        (navigate(feedback="${distance} m"), "feedback.*did you mean 'distance_remaining'"),
        (navigate(result=[{"when": {"code": 1}, "fail": "failed"}]), "there is no field 'code'"),
        (
            {"include": ["moveit"]},
            "your robot's arm_group, .* gripper_effort must be given under `constants`",
        ),
        ({"skills": {"open": {"steps": {"a": {"like": "open.a"}}}}}, "no other step 'open.a'"),
        ({"skills": {"open": {"steps": {}, "action": "a"}}}, "'action' belongs in a step"),
        (navigate(goal={"posse": "$place"}), "did you mean 'pose'"),
        (navigate(goal={"pose": "$place"}), "does not fit the type geometry_msgs/PoseStamped"),
        (navigate(goal={"pose.pose.position.x": "1"}), "'1' does not fit the type double"),
        (navigate(goal={"pose.header.stamp.sec": 2**31}), "does not fit the type int32"),
        (navigate(goal={"behavior_tree": "$plaec"}), "did you mean 'place'"),
        (navigate(goal={"pose": "$poses[dock]"}), "there is no pose 'dock'"),
        (navigate(goal={"pose": "$weight(coke)"}), "0.5 does not fit"),
        (navigate(result=[{"fail": "blokced"}]), "did you mean 'blocked'"),
        (navigate(result=[{"fail": "$error_code"}]), "is a uint16, and a text field is needed"),
        (navigate(result=[{"when": {"error_code": "208"}}]), "is a uint16"),
        (navigate(result=[{"facts": ["at(cola, place)"]}]), "there is no item 'cola'"),
        (topic("std_msgs/msg/String", {"values": {"open(fridge)": "$data"}}), "a boolean field"),
        (topic("std_msgs/msg/Bool", {"values": {"weight(coke)": "data"}}), "dollar sign"),
        (topic("std_msgs/msg/Bool", {"fail": "locked"}), "is for a skill's result"),
        ({"detector": {"classes": {"47": "aple"}}}, "did you mean 'apple'"),
        (
            {"topics": {x: topic(f"std_msgs/{x}")["topics"]["it"] for x in ("Bool", "Empty")}},
            "is bound with two types",
        ),
        (topic("std_msgs/msg/Bool", {"detections": {}}), "no field 'detections'"),
    ],
)
def test_a_mistake_is_named_as_the_file_loads(connect, world, bindings, cause):
    with pytest.raises(InvalidInputError, match=cause):
        connect(world(), bindings)


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ({}, None),
        ({"abort": True}, "blocked"),
        (
            {"abort": True, "result": {"error_code": 208, "error_msg": "no path"}},
            "blocked.*no path",
        ),
        ({"result": {"error_code": 703}}, None),
        ({"result": {"error_code": 102}}, None),
        ({"abort": True, "result": {"error_code": 203}}, "robot_fault.*outside its map.* 203"),
        ({"type": HUMBLE}, None),
        ({"type": HUMBLE, "abort": True}, "blocked"),
    ],
)
def test_nav2_old_and_new(puppet, connect, world, script, reason):
    puppet(actions={"navigate_to_pose": {"type": NAVIGATE, **script}})
    humble = navigate(type=HUMBLE)
    result = connect(world(), humble if "type" in script else NAV2, replan="off").run(
        tree(go("table"))
    )
    assert re.match(reason, result.reason) if reason else result


@pytest.mark.parametrize(
    ("script", "step"),
    [
        ({"result": {"stalled": True}}, "pick coke"),
        ({"result": {"stalled": True}, "abort": True}, "pick coke"),
        ({"result": {"reached_goal": True}}, "pick coke !slipped"),
        ({}, "pick coke !failed"),
    ],
)
def test_a_gripper_holds_something_only_if_it_stalled(puppet, connect, world, script, step):
    robot = puppet(actions={"gripper_controller/gripper_cmd": {"type": GRIPPER, **script}})
    engine = connect(world(**AT_THE_TABLE), {"include": ["gripper"]}, replan="off")
    assert steps(engine.run(tree(do("pick", item="coke")))) == [step]
    robot.wait_for('{"command": {"position": 0.0, "max_effort": 20.0}}')


def test_one_field_of_an_included_goal_is_changed_and_the_others_stay(puppet, connect, world):
    robot = puppet(actions={"gripper_controller/gripper_cmd": {"type": GRIPPER}})
    gentle = {"place": {"goal": {"command": {"max_effort": 5}}}}
    file = world(facts=["robot_at(table)", "holding(coke)"])
    engine = connect(file, {"include": ["gripper"], "skills": gentle})
    engine.run(tree(do("place", item="coke", place="table")))
    robot.wait_for('{"command": {"position": 0.08, "max_effort": 5.0}}')


def test_a_skill_without_a_binding_is_never_planned(puppet, connect, world):
    puppet(actions={"navigate_to_pose": {"type": NAVIGATE}})
    engine = connect(world(), NAV2)
    assert engine.check(tree(achieve("on(lamp)"))).verdict == "refuted"
    report = engine.check(tree(sequence(go("lamp"), do("switch_on", device="lamp"))))
    assert "this robot lacks the skill switch_on" in report.reason


@pytest.mark.parametrize("works", [True, False])
def test_a_service(puppet, connect, world, works):
    response = {"success": works, "message": "0.4 kg"}
    robot = puppet(services={"door": {"type": "std_srvs/srv/SetBool", "response": response}})
    binding = {"service": "door", "type": "std_srvs/srv/SetBool", "goal": {"data": True}}
    binding["result"] = [
        {"when": {"success": False}, "fail": "locked", "message": "$message"},
        {"when": {"success": True}, "facts": ["at(pie, container)"]},
    ]
    engine = connect(world(facts=["robot_at(fridge)"]), {"skills": {"open": binding}})
    result = engine.run(tree(do("open", container="fridge")))
    robot.wait_for('{"data": true}')
    assert ({"open(fridge)", "at(pie, fridge)"} <= set(result.facts)) == works
    assert works or result.reason == "locked: open(fridge) failed: 0.4 kg"


DOOR = {"service": "door", "type": "std_srvs/srv/Trigger"}


@pytest.mark.parametrize(
    ("success", "is_open", "reason"),
    [
        (True, True, None),
        (True, False, r"no_effect.*claimed success, but /\w+/it says not open\(fridge\)"),
        (False, False, "failed.*jammed"),
    ],
)
def test_neither_a_refusal_nor_a_sensor_is_overlooked(
    puppet, connect, world, success, is_open, reason
):
    door = {"type": DOOR["type"], "response": {"success": success, "message": "jammed"}}
    sensor = {"type": "std_msgs/msg/Bool", "message": {"data": is_open}, "latched": True}
    puppet(services={"door": door}, topics={"it": sensor})
    reports = {"values": {"open(fridge)": "$data"}}
    bindings = topic(sensor["type"], reports, qos={"durability": "transient_local"})
    bindings |= {"skills": {"open": DOOR}, "timeouts": {"look": 0.3}}
    engine = connect(world(facts=["robot_at(fridge)"]), bindings)
    result = engine.run(tree(do("open", container="fridge")))
    assert re.match(reason, result.reason) if reason else result
    assert ("open(fridge)" in result.facts) == is_open


def test_a_measured_charge_beats_the_declared_one(puppet, connect, write):
    dock = {"type": DOOR["type"], "response": {"success": True}}
    battery = {"type": BATTERY, "message": {"percentage": 0.25}, "latched": True}
    puppet(services={"door": dock}, topics={"battery_state": battery})
    latched = {"battery": {"qos": {"durability": "transient_local"}}}
    bindings = {"include": ["battery"], "skills": {"charge": DOOR}, "topics": latched}
    engine = connect(write("w.json", office(facts=["robot_at(dock)"])), bindings)
    assert not engine.run(tree(achieve("battery() >= 95"))) and engine.reading("battery()") == 25


@pytest.mark.parametrize(
    ("kind", "pose"),
    [
        ("PoseStamped", {"position": {"x": 2}}),
        ("PoseWithCovarianceStamped", {"pose": {"position": {"x": 2}}}),
    ],
)
def test_a_whole_message_is_a_pose(puppet, connect, world, kind, pose):
    kind, message = f"geometry_msgs/msg/{kind}", {"header": {"frame_id": "map"}, "pose": pose}
    puppet(topics={"it": {"type": kind, "message": message}})
    engine = connect(world(), topic(kind, {"values": {"pose(coke)": "$"}}, stale_after=20))
    assert engine.run(tree(check("True"))) and engine.reading("pose(coke)")["position"][0] == 2


def test_a_halt_waits_for_a_service(puppet, connect, world):
    robot = puppet(
        services={"door": {"type": DOOR["type"], "takes": 2, "response": {"success": True}}}
    )
    engine = connect(world(facts=["robot_at(fridge)"]), {"skills": {"open": DOOR}})
    result = engine.run(tree({"timeout": 1, "child": do("open", container="fridge")}))
    assert result.reason.startswith("timeout") and "open(fridge)" in result.facts
    robot.wait_for("ended door")


def test_a_published_skill_keeps_text_as_text(puppet, connect, world):
    name = "$lamp {0} '); import os #"
    robot = puppet(hears={"switch": "std_msgs/msg/String"})
    binding = {"publish": "switch", "type": "std_msgs/String", "goal": {"data": "$device"}}
    file = world(things={name: "device"}, facts=[f"robot_at({json.dumps(name)})"])
    assert connect(file, {"skills": {"switch_on": binding}}).run(
        tree(do("switch_on", device="$" + name))
    )
    robot.wait_for(json.dumps({"data": name}))


BATTERY = "sensor_msgs/msg/BatteryState"
WEIGHT = {"values": {"weight(coke)": {"field": "$percentage", "scale": 100}}}


def test_a_topic_gives_a_reading_that_goes_stale_and_trips_a_guard(puppet, connect, world):
    sensor = puppet(topics={"it": {"type": BATTERY, "message": {"percentage": 0.5}}})
    robot = puppet(actions={"navigate_to_pose": {"type": NAVIGATE, "takes": 100}})
    engine = connect(world(), NAV2 | topic(BATTERY, WEIGHT, stale_after=2))
    task = tree(guard("weight(coke) == 50", go("table")))
    result = engine.run(task, before_tick=lambda: robot.said("began") and sensor.popen.kill())
    assert result.reason == "guard: the guard weight(coke) == 50 is unknown"
    assert steps(result) == ["navigate table !cancelled"]


def test_nan_is_unknown(puppet, connect, world):
    puppet(topics={"it": {"type": BATTERY, "message": {"percentage": "nan"}}})
    engine = connect(world(facts=["weight(coke) == 1"]), topic(BATTERY, WEIGHT, stale_after=5))
    assert engine.run(tree(check("not known(weight(coke))")))


def test_a_sensor_whose_stamps_are_old_is_named(puppet, connect, world):
    puppet(topics={"it": {"type": BATTERY, "message": {}, "age": 60}})
    bindings = topic(BATTERY, WEIGHT, stale_after=5) | {"timeouts": {"discovery": 5}}
    with pytest.raises(UnreachableError, match="only stale messages"):
        connect(world(), bindings).run(tree(check("True")))


def test_a_latched_topic_gives_a_fact_before_the_first_tick(puppet, connect, world):
    puppet(topics={"it": {"type": "std_msgs/msg/Bool", "message": {"data": True}, "latched": True}})
    reports = {"values": {"open(fridge)": "$data"}}
    bindings = topic("std_msgs/msg/Bool", reports, qos={"durability": "transient_local"})
    assert connect(world(), bindings).run(tree(check("open(fridge)")))


def test_the_shipped_bindings_drive_the_simulator_at_the_users_own_poses(
    sim, connect, world, write
):
    bindings = {"include": ["nav2", "detections", "arm"], "poses": POSES}
    file = world(hidden=["at(coke, counter)"])
    robot = sim(file, "--bindings", write("b.json", {"version": 1, **bindings}))
    clock = ["-p", "use_sim_time:=true", "-r", "/clock:=clock"]
    result = connect(file, bindings, clock).run(tree(achieve("at(coke, user)")))
    assert result and steps(result)[:2] == ["navigate table", "pick coke !not_found"]
    assert "at(coke, user)" in robot.stop()[1]["facts"]


def test_the_examples_load(write, ros_args):
    page = (ROOT / "docs/reference/ros-bindings.md").read_text()
    first = re.findall(r"^```yaml\n(.*?)^```", page, re.S | re.M)[0]
    things = {name: THINGS[name] for name in ("user", "table", "fridge", "coke")}
    small = write("w.json", {"version": 1, "things": things, "facts": ["robot_at(user)"]})
    options = {"bindings": write("b.yaml", first), "ros_args": ros_args}
    with Engine(small, robot="ros", robot_options=options) as engine:
        assert engine.check(tree(achieve("open(fridge)"))).verdict == "proved"


def test_the_bindings_of_the_first_release_load(world, ros_args):
    options = {"bindings": ROOT / "tests/compatibility/v1/bindings.yaml", "ros_args": ros_args}
    with Engine(world(), robot="ros", robot_options=options) as engine:
        assert engine.check(tree(achieve("at(milk, user) and on(lamp)"))).verdict == "proved"
