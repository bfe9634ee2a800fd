"""Every type of field, and topics and servers that are late or not needed."""

import math

import pytest
from helpers import check, do, go, guard, tree
from rclpy.serialization import deserialize_message, serialize_message
from ros_helpers import NAV2, until

from bt_llm import InvalidInputError, UnreachableError
from bt_llm.robot_api import Pose
from bt_llm_ros.messages.reading import value_at
from bt_llm_ros.messages.types import POSE_FIELDS, interface
from bt_llm_ros.messages.writing import build

EVERY = "tf2_msgs/msg/EveryField"
NAVIGATE = {"navigate_to_pose": {"type": "nav2_msgs/action/NavigateToPose"}}
SENT = {
    "flag": True,
    "octet": 200,
    "letter": 65,
    "tiny": -128,
    "huge": 2**64 - 1,
    "signed_huge": -(2**63),
    "single": 0.5,
    "real": 1e-9,
    "text": "grüß",
    "brief": "four",
    "wide": "宽",
    "octets.1": 7,
    "blob.0": 255,
    "image.0": 3,
    "triple.2": 2.5,
    "few.0": -2,
    "flags.0": True,
    "pair.1": "b",
    "when": 12.25,
    "span": -1.5,
    "ends.1.y": 4.0,
    "turns.0.z": 0.6,
    "turns.0.w": 0.8,
}


def test_every_field_goes_out_to_another_process_and_comes_back(puppet, connect, write):
    kinds = {bool: "boolean", str: "text", int: "number", float: "number"}
    names = {path: f"r{index}" for index, path in enumerate(SENT)}
    facts = {path for path, value in SENT.items() if kinds[type(value)] == "boolean"}
    domain = {
        "version": 1,
        "types": {"thing": None},
        "predicates": {names[path]: {} for path in facts},
        "readings": {
            names[x]: {"value": kinds[type(v)]} for x, v in SENT.items() if x not in facts
        },
        "skills": {"send": {}},
    }
    values = {f"{name}()": f"${path}" for path, name in names.items()}
    bindings = {
        "skills": {"send": {"publish": "out", "type": EVERY, "goal": SENT}},
        "topics": {"back": {"topic": "out_again", "type": EVERY, "reports": [{"values": values}]}},
        "timeouts": {"look": 0.1},
    }
    puppet(echoes={"out": EVERY})
    engine = connect({"version": 1, "domain": str(write("d.json", domain)), "things": {}}, bindings)
    until(lambda: engine.run(tree(do("send"))) and "r0()" in engine.facts())
    heard = {
        x: f"{name}()" in engine.facts() if x in facts else engine.reading(f"{name}()")
        for x, name in names.items()
    }
    assert heard == SENT


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"octet": 256}, "does not fit the type octet"),
        ({"brief": "ääa"}, "does not fit"),
        ({"few": [1, 2, 3]}, "does not fit"),
        ({"triple": [1]}, "does not fit"),
        ({"triple.3": 1}, "does not fit"),
        ({"few.1": 1}, "has no element '1'"),
        ({"turns": [[0, 0, 1, 1]]}, "quaternion of length 1"),
        ({"flag": 1}, "does not fit"),
        ({"real": "high"}, "does not fit"),
    ],
)
def test_a_misfit_is_refused(fields, cause):
    with pytest.raises(InvalidInputError, match=cause):
        build(interface(EVERY, "msg"), fields)


def test_whole_lists_and_special_numbers():
    kind = interface(EVERY, "msg")
    fields = {
        "blob": [1, 2],
        "image": [9],
        "triple": ["nan", "inf", 1],
        "ends": [[1, 2, 3], {"x": 4}],
    }
    message = deserialize_message(serialize_message(build(kind, fields)), kind)
    paths = ["blob.1", "image.0", "triple.1", "ends.0.z", "ends.1.x"]
    assert [value_at(message, path) for path in paths] == [2, 9, math.inf, 3, 4]


@pytest.mark.parametrize("name", [x for x in POSE_FIELDS if x.endswith(("Stamped", "Odometry"))])
def test_a_pose_reads_back_from_each_type(name):
    from bt_llm_ros.messages.writing import _convert

    pose = Pose("map", (1.0, 2.0, 3.0), (0.0, 0.0, 0.0, 1.0), (4, 5))
    assert value_at(_convert(pose, name), "") == pose


def door(**more):
    report = {"values": {"open(fridge)": "$data"}}
    return {"door": {"topic": "door", "type": "std_msgs/msg/Bool", "reports": [report], **more}}


@pytest.mark.parametrize("more", [{}, {"stale_after": 5}])
def test_a_guard_waits_for_a_topic_that_starts_late(puppet, connect, world, more):
    base, engine = puppet(actions=NAVIGATE), connect(world(), NAV2 | {"topics": door(**more)})
    script = {"type": "std_msgs/msg/Bool", "message": {"data": True}, "after": 2.5}
    puppet(topics={"door": script})
    assert engine.run(tree(check("open(fridge)")))
    assert not engine.check(tree(guard("not open(fridge)", go("table")))) and not base.said("asked")


def test_a_task_needs_only_what_it_uses(puppet, connect, world):
    puppet(actions=NAVIGATE)
    speaker = {"service": "speaker", "type": "std_srvs/srv/Trigger"}
    bindings = NAV2 | {"skills": {"switch_on": speaker}, "topics": door(stale_after=1)}
    engine = connect(world(), bindings | {"timeouts": {"discovery": 2}})
    assert engine.run(tree(go("table")))
    for root, missing in [({"achieve": "on(lamp)"}, "speaker"), (check("open(fridge)"), "door")]:
        with pytest.raises(UnreachableError, match=f"{missing}") as error:
            engine.run(tree(root))
        assert ";" not in str(error.value)
