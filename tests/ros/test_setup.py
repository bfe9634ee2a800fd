"""From a running robot to a fetch: ros-init, ros-teach and the live check."""

import json
import re
from pathlib import Path

import pytest
from helpers import achieve
from ros_helpers import ARM, NAV2, ROVER, ROVER_THINGS

FILES = ["--robot", "ros", "--world", "world.yaml", "--bindings", "bindings.yaml"]
BOOL = "std_msgs/msg/Bool"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def edit(name, pattern, replacement):
    text, count = re.subn(pattern, replacement, Path(name).read_text(), flags=re.M)
    assert count, pattern
    Path(name).write_text(text)


def test_from_nothing_to_a_fetch(rover, puppet, cli, write, ros_args):
    parts = ["base", "camera", "arm", "parallel_gripper", "dock"]
    robot = rover(parts=parts, items={"Coffee Cup": [[2.6, 1.2, 0.8]]})
    others = puppet(
        services={"horn/sound": {"type": "std_srvs/srv/SetBool", "response": {"success": True}}},
        topics={"bumper": {"type": BOOL, "message": {"data": False}}},
    )
    code, out, _ = cli("ros-init", *ros_args)
    assert code == 0 and "navigate: base/go_to" in out
    assert "would be overwritten" in cli("ros-init", *ros_args)[2]
    assert "must be given under `constants`" in cli("check", "--live", *FILES, *ros_args)[2]
    for name, value in ARM.items():
        edit("bindings.yaml", f"^  {name}:", f"  {name}: {json.dumps(value)}")
    edit("world.yaml", "# (coffee_cup: item)", r"\1")
    for file in ("domain.yaml", "bindings.yaml"):
        edit(file, r"^  # ((?:sound|bumper):|  )", r"  \1")

    robot.change(at=[2, 1, 0])
    assert cli("ros-teach", "kitchen table", *ros_args)[0] == 0
    robot.change(at=[5, 5, 1])
    code, out, _ = cli("check", "--live", *FILES, *ros_args)
    assert code == 0 and "works  topic bumper" in out and not robot.said("navigate")

    horn = {"do": "sound", "args": {"data": True}}
    root = {
        "guard": "not bumper()",
        "child": {"sequence": [achieve("at(coffee_cup, start)"), horn]},
    }
    code, _, err = cli(
        "run", "--yes", "--tree", write("t.json", {"version": 1, "root": root}), *FILES, *ros_args
    )
    assert code == 0, err
    robot.wait_for("let go of Coffee Cup [0.5, 0.0, 0.8]")
    others.wait_for("asked horn/sound")


def test_the_live_check_names_each_cause(rover, puppet, cli, write, world, ros_args):
    robot = rover(active=False, camera_frame="lens")
    old = {"type": "sensor_msgs/msg/Range", "message": {}, "age": 60}
    puppet(
        services={"door": {"type": "std_srvs/srv/Trigger"}},
        topics={x: {"type": BOOL, "message": {}} for x in ("fast", "fine", "other")} | {"old": old},
    )

    def topic(name, kind=BOOL, **more):
        return {"topic": name, "type": kind, "reports": [{"facts": ["open(fridge)"]}], **more}

    topics = {
        "fast": topic("fast", qos={"reliability": "reliable"}),
        "fine": topic("fine"),
        "other": topic("other", "std_msgs/msg/Empty"),
        "old": topic("old", old["type"], stale_after=2),
        "gone": topic("gone", "std_msgs/msg/String"),
    }
    skills = {
        "open": {"service": "door", "type": "std_srvs/srv/SetBool"},
        "close": {"action": "nav", "type": "nav2_msgs/action/NavigateToPose"},
    }
    bindings = ROVER | {"timeouts": {"discovery": 4}, "version": 1}
    bindings |= {"topics": ROVER["topics"] | topics, "skills": ROVER["skills"] | skills}
    bindings["poses"] = ROVER["poses"] | {"fridge": NAV2["poses"]["fridge"]}
    write("bindings.yaml", bindings)
    file = world(things=ROVER_THINGS | {"fridge": "container"}, facts=[])
    code, out, _ = cli("check", "--live", "--json", *FILES, "--world", file, *ros_args)
    problems = {each["binding"]: each["problem"] for each in json.loads(out)["bindings"]}
    expected = {
        "skill navigate": "state is inactive",
        "skill detect": "no transform from lens to map",
        "skill open": "has the type std_srvs/srv/Trigger",
        "skill close": r"nobody answers at .*/nav \(.*/base/go_to has that type",
        "topic detections": "no transform from lens to map",
        "topic fast": "set qos.reliability to best_effort",
        "topic other": f"has the type {BOOL}",
        "topic old": r"stamps are 60\.\d s old",
        "topic gone": "has no publisher",
    }
    assert code == 3 and {name for name, x in problems.items() if not x} == {
        "the robot's pose",
        "topic fine",
    }
    assert [name for name, x in expected.items() if not re.search(x, problems[name])] == [], (
        problems
    )
    assert not robot.said("rejected")
