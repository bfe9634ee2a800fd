"""Skills of several steps: MoveIt with a gripper, and docking."""

import re

import pytest
from helpers import achieve, do, go, steps, tree
from ros_helpers import ARM, ROVER, ROVER_THINGS

COKE = {"coke": [[10.6, 0.2, 0.8]]}


def with_arm(include):
    names = {"open": {"action": "hand/gripper_cmd"}, "approach": {"action": "arm/move_action"}}
    skills = ROVER["skills"] | {"pick": {"steps": names}}
    return ROVER | {"include": [*ROVER["include"], include], "constants": ARM, "skills": skills}


@pytest.fixture
def arm(rover, connect, world):
    def arm(gripper="parallel_gripper", include="moveit", replan="off", **script):
        robot = rover(parts=["base", "camera", "arm", gripper], items=COKE, at=[10, 0, 0], **script)
        file = world(things=ROVER_THINGS, facts=["at(coke, table)"])
        return robot, connect(file, with_arm(include), replan=replan)

    return arm


def moves(robot):
    return [line for line in robot.lines if line.startswith(("arm", "gripper", "let go"))]


@pytest.mark.parametrize(
    "kinds", [("parallel_gripper", "moveit"), ("gripper", "moveit_gripper_command")]
)
def test_a_fetch_approaches_grasps_checks_and_retreats(arm, kinds):
    robot, engine = arm(*kinds)
    *first, pick, trip, place = steps(engine.run(tree(achieve("at(coke, sink)"))))
    assert first in ([], ["navigate table"])  # if its pose is yet to be heard, it goes to be sure
    assert [pick, trip, place] == ["pick coke", "navigate sink", "place coke sink"]
    robot.wait_for("arm", 8)
    assert moves(robot) == [
        "gripper opened None",
        "arm [0.6, 0.2, 0.9] 1",
        "arm [0.6, 0.2, 0.8] 1",
        "gripper closed on coke",
        "arm [0.6, 0.2, 0.9] 1",
        "gripper closed on coke",
        "arm [0.2, 0.0, 0.6] 1",
        "arm [0.5, 0.0, 0.9] 1",
        "arm [0.5, 0.0, 0.8] 1",
        "let go of coke [0.0, 5.5, 0.8]",
        "gripper opened None",
        "arm [0.5, 0.0, 0.9] 1",
        "arm [0.2, 0.0, 0.6] 1",
    ]


def test_each_failure_is_named_and_the_arm_comes_back_unless_it_is_at_fault(arm):
    robot, engine = arm()
    for script, reason, last_move in [
        (
            {"arm_errors": [-31]},
            "failed: .* approach: MoveIt finds no way, error -31",
            "[0.6, 0.2, 0.9] -31",
        ),
        (
            {"arm_errors": [1, -1]},
            "failed: .* reach: MoveIt finds no way, error -1",
            "[0.2, 0.0, 0.6] 1",
        ),
        ({"arm_errors": [1, -4]}, "robot_fault: .* reach: MoveIt's error -4", "[0.6, 0.2, 0.8] -4"),
        ({"drops": 1}, "slipped: .* check: the gripper closed on nothing", "[0.2, 0.0, 0.6] 1"),
    ]:
        robot.change(**script)
        engine.tell("at(coke, table)")
        result = engine.run(tree(do("pick", item="coke")))
        robot.change()  # so that all it has said is read
        assert re.match(reason, result.reason) and moves(robot)[-1] == f"arm {last_move}"
        assert engine.check(tree({"check": "not holding(coke)"})).verdict == "proved"


def test_after_a_crash_in_mid_grasp_the_arm_comes_back_before_the_robot_drives(
    rover, connect, world, tmp_path
):
    robot = rover(parts=["base", "camera", "arm", "parallel_gripper"], items=COKE, at=[10, 0, 0])
    settings = world(things=ROVER_THINGS, facts=["at(coke, table)"]), with_arm("moveit")
    with connect(*settings, state=tmp_path / "state.json") as engine:
        halt = lambda: robot.said("arm") and engine.cancel()  # noqa: E731
        assert engine.run(tree(do("pick", item="coke")), before_tick=halt).status == "cancelled"
    assert connect(*settings, state=tmp_path / "state.json").run(tree(go("sink")))
    robot.wait_for("arrived")
    assert robot.lines[-3] == "arm [0.2, 0.0, 0.6] 1" and robot.lines[-2].startswith("navigate")


def test_a_parallel_gripper_alone(rover, connect, world):
    robot = rover(parts=["parallel_gripper"], items={"coke": [[0.5, 0, 0.6]]})
    skills = {name: {"action": "hand/gripper_cmd"} for name in ("pick", "place")}
    engine = connect(
        world(facts=["robot_at(table)", "at(coke, table)"]),
        {"include": ["parallel_gripper"], "skills": skills},
        replan="off",
    )
    assert engine.run(tree(do("pick", item="coke"))) and engine.run(
        tree(do("place", item="coke", place="table"))
    )
    robot.change(items={})
    assert engine.run(tree(do("pick", item="coke"))).reason.startswith("slipped")


def test_charging_docks_waits_and_leaves_the_dock(rover, connect, world):
    robot = rover(parts=["base", "dock"], dock_errors=[904], battery=0.8)
    names = {
        "dock": {"action": "base/dock"},
        "wait": {"listen": "power"},
        "undock": {"action": "base/undock"},
    }
    bindings = {
        "include": ["nav2", "battery", "nav2_docking"],
        "poses": {
            "home_dock": {"frame": "map", "position": [0, 0]},
            "hall": {"frame": "map", "position": [5, 0]},
        },
        "skills": {"navigate": {"action": "base/go_to"}, "charge": {"steps": names}},
        "topics": {"battery": {"topic": "power"}},
    }
    engine = connect(
        world(domain="service", things={"home_dock": "charger", "hall": "room"}, facts=[]),
        bindings,
        replan="off",
    )
    charge = tree(do("charge", charger="home_dock"))
    assert engine.run(charge).reason.endswith("dock: Nav2's error 904") and not robot.said("dock")
    assert engine.run(charge) and engine.reading("battery()") > 96
    robot.wait_for("left the dock at 0.99")

    robot.change(battery=0.01)
    engine.queue.add(tree({"sequence": [go("home_dock"), do("charge", charger="home_dock")]}))
    urgent = []

    def overtake():
        if len(robot.said("docked")) == 2 and not urgent:
            urgent.append(engine.queue.add(tree(go("hall")), priority=1))

    assert engine.queue.run_next(before_tick=overtake) is None and engine.queue.run_next()[1]
    robot.change(battery=0.98)
    assert engine.queue.run_next()[1]
    robot.wait_for("left the dock", 3)
    after = [
        line.split()[0] for line in robot.lines if line.startswith(("navigate", "docked", "left"))
    ]
    assert after[-6:] == ["docked", "left", "navigate", "navigate", "docked", "left"]
