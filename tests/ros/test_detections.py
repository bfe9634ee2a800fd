"""Which thing a detection is, and which pose a grasp is sent."""

import json
import time

import pytest
from helpers import achieve, do, sequence, steps, tree
from ros_helpers import finish

ARRAY = "vision_msgs/msg/Detection3DArray"
PICK = {"pick": {"type": "bt_llm_interfaces/action/Pick"}}
LOOK = do("detect", place="table")
THINGS = {
    "table": "surface",
    "sink": "surface",
    "coke": ["item", "drink"],
    "milk": ["item", "drink"],
    "cup_1": ["item", "cup"],
    "cup_2": ["item", "cup"],
}


def seen(kind, x, track="", score=0.9):
    result = {"hypothesis": {"class_id": kind, "score": score}}
    return {"id": track, "results": [result | {"pose": {"pose": {"position": {"x": x}}}}]}


def frames(*detections, frame="camera", **script):
    message = {"header": {"frame_id": frame}, "detections": list(detections)}
    return {"detections": {"type": ARRAY, "message": message, **script}}


def was_at(thing, x):
    return f'pose({thing}) == {{"frame": "camera", "position": [{x}, 0]}}'


@pytest.fixture
def robot(connect, world):
    def robot(facts=(), **bindings):
        skills = {"place": None}
        file = world(things=THINGS, facts=["robot_at(table)", *facts])
        return connect(file, {"include": ["detections", "arm"], "skills": skills, **bindings})

    return robot


@pytest.mark.parametrize(
    ("facts", "detections", "expected"),
    [
        ([], [seen("bottle", 1, track="milk")], {"milk": 1}),
        ([], [seen("coke", 1), seen("coke", 2, score=0.1)], {"coke": 1}),
        ([], [seen("47", 1)], {"coke": 1}),
        (
            [was_at("cup_1", 2), was_at("cup_2", 1)],
            [seen("cup", 1.05), seen("cup", 2)],
            {"cup_2": 1.05, "cup_1": 2},
        ),
        (["at(cup_1, sink)"], [seen("cup", 1), seen("cup", 2)], {"cup_2": 1, "cup_3": 2}),
        (["at(milk, sink)"], [seen("drink", 1)], {"coke": 1}),
        ([], [seen("drink", 1)], {"drink_1": 1}),
        (
            [],
            [seen("Sports Ball", 1), seen("table", 2), seen("person", 2), seen("a\nb", 3)],
            {"sports_ball_1": 1},
        ),
        ([], [seen("coke", 2), seen("Coke", 1), seen("milk", 4.1)], {"coke": 1, "coke_1": 2}),
        (["holding(coke)"], [seen("coke", 0.3)], {}),
        (["holding(cup_1)", "at(cup_2, sink)"], [seen("cup", 0.3)], {}),
        (["holding(cup_1)"], [seen("cup", 0.3, "cup_1"), seen("cup", 1)], {"cup_2": 1}),
    ],
)
def test_matching(puppet, robot, facts, detections, expected):
    puppet(actions=PICK, topics=frames(*detections))
    detector = {"classes": {"47": "coke"}, "range": 4}
    engine = robot(facts, detector=detector, topics={"detections": None})
    result = engine.run(tree(sequence(LOOK, LOOK)))
    assert {f for f in result.facts if "table)" in f and f.startswith("at")} == {
        f"at({thing}, table)" for thing in expected
    }
    assert {x: engine.reading(f"pose({x})")["position"][0] for x in expected} == expected


def test_what_is_seen_across_the_room_is_not_at_the_robots_place(puppet, robot):
    puppet(actions=PICK, topics=frames(seen("coke", 10.5), seen("milk", 1), frame="map"))
    engine = robot(poses={"table": {"frame": "map", "position": [10, 0]}})
    assert engine.run(tree(LOOK)).facts == ("at(coke, table)", "robot_at(table)")
    assert engine.reading("pose(milk)") is None


def test_only_the_listed_kinds_become_new_things(puppet, robot):
    puppet(actions=PICK, topics=frames(seen("41", 1), seen("chair", 1.2)))
    engine = robot(detector={"classes": {"41": "mug"}, "new_things": ["mug"]})
    assert engine.run(tree(LOOK)).facts == ("at(mug_1, table)", "robot_at(table)")


def sent(arm):
    return [json.loads(line.split(" ", 2)[2]) for line in arm.said("asked pick")]


def test_a_grasp_is_sent_the_detections_own_frame_and_stamp(puppet, robot):
    arm = puppet(actions=PICK, topics=frames(seen("coke", 0.7)))
    engine = robot(["at(coke, table)"])
    assert steps(engine.run(tree(achieve("holding(coke)")))) == ["pick coke"]
    arm.wait_for("asked pick")
    (goal,) = sent(arm)
    assert (goal["item"], goal["pose"]["header"]["frame_id"]) == ("coke", "camera")
    assert goal["pose"]["pose"]["position"]["x"] == 0.7 and goal["pose"]["header"]["stamp"]["sec"]


def test_without_a_fresh_pose_the_robot_looks_again_before_it_grasps(puppet, robot):
    arm = puppet(actions=PICK, topics=frames(seen("coke", 0.7)))
    engine = robot(["at(coke, table)"], topics={"detections": None})
    result = engine.run(tree(achieve("holding(coke)")))
    assert steps(result) == ["pick coke !stale", "detect table", "pick coke"]
    arm.wait_for("asked pick")
    assert len(sent(arm)) == 1


@pytest.mark.parametrize(
    ("script", "code"),
    [
        (frames(), "not_found"),
        (frames(seen("coke", "nan")), "not_found"),
        (frames(seen("coke", 0)), "not_found"),
    ],
)
def test_no_grasp_is_sent_without_a_sound_pose(puppet, robot, script, code):
    arm = puppet(actions=PICK, topics=script)
    result = robot(["at(coke, table)"]).run(tree(do("pick", item="coke")))
    assert steps(result) == [f"pick coke !{code}"] and not sent(arm)


def test_a_pose_that_has_gone_stale_is_not_sent(puppet, robot):
    camera, arm = puppet(topics=frames(seen("coke", 0.7))), puppet(actions=PICK)
    engine = robot(["at(coke, table)"], timeouts={"look": 1, "discovery": 3})
    assert engine.run(tree(LOOK)) and engine.reading("pose(coke)")
    camera.popen.kill()
    time.sleep(2.1)  # the topic's stale_after, and far less than the domain's
    task = engine.behaviour(tree(do("pick", item="coke")))
    assert not finish(task) and task.feedback_message.startswith("no_data") and not sent(arm)


def test_a_look_takes_no_frame_from_before_it_began(puppet, robot):
    puppet(actions=PICK, topics=frames(seen("coke", 1), age=60))
    result = robot(topics={"detections": None}, timeouts={"look": 2}).run(tree(LOOK))
    assert result.reason.startswith("no_data") and "at(coke, table)" not in result.facts
