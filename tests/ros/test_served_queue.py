"""The node's queue, its diagnostics, and what a restart keeps."""

import pytest
from action_msgs.msg import GoalStatus
from diagnostic_msgs.msg import DiagnosticArray
from helpers import BT_LLM, achieve, go, sequence
from ros_helpers import NAV2, until


def test_an_urgent_task_halts_a_trip_which_then_goes_on(start, client):
    robot, _ = start(speed=30)
    slow = client.send(achieve("at(coke, user)"), task_id="slow")
    later = [client.send(go(place), task_id=place) for place in ("counter", "fridge", "microwave")]
    robot.wait_for("navigate(user): running")
    urgent = client.send(go("lamp"), priority=5)
    results = [each.get_result_async() for each in (urgent, slow, *later)]
    client.get(later[0].cancel_goal_async())
    assert client.cancel("fridge") and not client.cancel("nothing")
    ends = list(map(client.get, results))
    assert [end.result.status for end in ends] == ["success"] * 2 + ["cancelled"] * 2 + ["success"]
    assert ends[2].status == GoalStatus.STATUS_CANCELED and ends[1].result.task_id == "slow"
    robot.wait_for("navigate(microwave): success")
    assert [line for line in robot.lines if line.endswith(("success", "cancelled"))] == [
        "navigate(table): success",
        "pick(coke): success",
        "navigate(user): cancelled",
        "navigate(lamp): success",
        "navigate(user): success",
        "place(coke, user): success",
        "navigate(microwave): success",
    ]
    assert client.end(client.send(task_id="slow")).status == "success"
    assert "already" in client.end(client.send(go("table"), task_id="slow")).reason


def test_the_state_is_on_diagnostics_and_a_stop_can_hold_the_queue(start, client, namespace):
    robot, _ = start(speed=0.1)
    heard = {}

    def keep(message):
        heard.update({x.name: x for x in message.status if x.hardware_id == namespace})

    client.node.create_subscription(DiagnosticArray, "/diagnostics", keep, 10)
    client.send(go("table"), task_id="first"), client.send(go("lamp"), task_id="second")
    client.until(
        lambda: (
            heard
            and heard["bt_llm: tasks"].message == "running"
            and heard["bt_llm: robot"].message == "every binding works"
        )
    )
    assert client.cancel("", hold_the_rest=True)
    client.until(lambda: heard["bt_llm: tasks"].message == "waiting for approval")
    assert client.states() == {"second": "held", "first": "cancelled"} and not robot.said("lamp")


@pytest.fixture
def serve(spawn, world, ros_args):
    def serve(*flags):
        return spawn(
            *BT_LLM,
            "ros-serve",
            "--world",
            world(),
            "--yes",
            "--json",
            *flags,
            *ros_args,
            ready="Serving",
        )

    return serve


def approve(client):
    listing = until(lambda: (x := client.list()).proposal_id and x)
    assert client.answer(listing.proposal_id, True)
    return listing.proposal


@pytest.fixture
def base(puppet, write):
    def base(**script):
        robot = puppet(
            actions={"navigate_to_pose": {"type": "nav2_msgs/action/NavigateToPose", **script}}
        )
        return robot, ["--bindings", write("b.json", {"version": 1, **NAV2})]

    return base


def test_after_kill_9_its_goal_is_cancelled_and_nothing_moves_until_approved(base, serve, client):
    robot, flags = base(takes=99)
    node = serve(*flags)
    client.send(go("table"), task_id="a", facts=["holding(pie)"])
    client.send({"check": "holding(pie)"}, task_id="b")
    robot.wait_for("began")
    node.popen.kill()
    serve(*flags)
    robot.wait_for("ended navigate_to_pose canceled")
    until(lambda: client.list().proposal_id)
    assert client.states() == {"a": "held", "b": "held"} and len(robot.said("asked")) == 1
    assert "navigate(table) was under way" in approve(client)
    robot.wait_for("began", 2)
    assert client.cancel("a")
    approve(client)
    until(lambda: client.states() == {"a": "cancelled", "b": "success"})


def test_a_step_that_ended_while_the_node_was_down_is_not_repeated(base, serve, client):
    robot, flags = base(takes=0.5)
    node = serve(*flags)
    client.send(sequence(go("table"), go("lamp")), task_id="a")
    robot.wait_for("began")
    node.popen.kill()
    robot.wait_for("by itself")
    serve(*flags)
    assert "navigate(table)" not in approve(client)
    until(lambda: client.states() == {"a": "success"})
    assert len(robot.said("asked")) == 2


def test_a_single_command_keeps_a_state_until_it_ends_cleanly(
    base, spawn, world, write, ros_args, tmp_path
):
    robot, flags = base(takes=99)

    def run(root):
        file = write("t.json", {"version": 1, "root": root})
        return spawn(
            *BT_LLM,
            "run",
            "--robot",
            "ros",
            "--world",
            world(),
            "--tree",
            file,
            "--yes",
            "--json",
            *flags,
            *ros_args,
        )

    first = run(go("table"))
    robot.wait_for("began")
    first.popen.kill()
    assert list(tmp_path.glob("state/bt-llm/*.json"))
    second = run({"check": "True"})
    assert second.result()[0] == 0 and second.said("is not resumed: do navigate(table)")
    robot.wait_for("canceled")
    assert len(robot.said("asked")) == 1 and not list(tmp_path.glob("state/bt-llm/*.json"))
