"""An operator who takes the robot keeps it."""

import json
from contextlib import closing

import pytest
from action_msgs.srv import CancelGoal
from helpers import BT_LLM, achieve, check, go, steps, tree
from rclpy.action import ActionClient
from ros_helpers import HERE, NAV2, finish, until

from bt_llm_ros.link import Link
from bt_llm_ros.messages.types import interface

NAVIGATE = "nav2_msgs/action/NavigateToPose"
HUMBLE = "nav2_msgs/action/HumbleNavigateToPose"
LONG = {"takes": 20}


class Operator:
    """Another client of the navigator, such as RViz."""

    def __init__(self, link, kind):
        self._link, self._kind = link, interface(kind, "action")
        self._goals = ActionClient(link.node, self._kind, "navigate_to_pose")
        self._cancels = link.node.create_client(CancelGoal, "navigate_to_pose/_action/cancel_goal")
        until(lambda: self._goals.server_is_ready() and self._cancels.service_is_ready())

    def send(self, **fields):
        self._wait_for(self._goals.send_goal_async(self._kind.Goal(**fields)))

    def cancel_all(self):
        self._wait_for(self._cancels.call_async(CancelGoal.Request()))

    def _wait_for(self, future):
        until(future.done, lambda: self._link.spin(0.01))


@pytest.fixture
def navigator(spawn, ros_args):
    def navigator(*goals, **script):
        script = json.dumps({"type": NAVIGATE, "goals": goals, **script})
        return spawn(BT_LLM[0], HERE / "navigator.py", script, *ros_args, ready="ready")

    return navigator


@pytest.fixture
def operator(ros_args):
    with closing(Link("operator", ros_args)) as link:
        yield lambda kind=NAVIGATE: Operator(link, kind)


@pytest.fixture
def engine(connect, world):
    def engine(kind=NAVIGATE, replan="off", **keys):
        bindings = {"include": ["nav2" if kind == NAVIGATE else "nav2_humble"]}
        bindings |= {"skills": {"navigate": {"type": kind, **keys}}, "timeouts": {"discovery": 30}}
        return connect(world(), NAV2 | bindings, replan=replan)

    return engine


def drive(client, robot, meddle, root=None):
    """Go to the table or run `root`, and call `meddle` once the robot is on its way."""
    earlier, pending = len(robot.said("began")), [meddle]

    def before_tick():
        if pending and len(robot.said("began")) > earlier:
            pending.pop()()

    return client.run(tree(root or go("table")), before_tick=before_tick)


@pytest.mark.parametrize(
    ("kind", "script"),
    [
        (NAVIGATE, {}),
        (HUMBLE, {"status_delay": 0.3}),
        (NAVIGATE, {"displaced": {"error_code": 703}}),
    ],
)
def test_an_operators_goal_preempts_ours(navigator, operator, engine, kind, script):
    robot = navigator(LONG, type=kind, **script)
    result = drive(engine(kind), robot, operator(kind).send)
    assert result.reason.startswith("preempted") and "somebody else sent" in result.reason
    assert steps(result) == ["navigate table !preempted"]
    assert not any(fact.startswith("robot_at") for fact in result.facts)
    robot.wait_for("began", 2)
    assert len(robot.said("began")) == 2 and not robot.said("ended"), "the operator's goal goes on"


def test_an_operators_goal_that_is_over_at_once_has_still_preempted_ours(
    navigator, operator, engine
):
    robot = navigator(LONG, {})
    assert drive(engine(), robot, operator().send).reason.startswith("preempted")


def test_the_engine_does_not_take_the_robot_back(navigator, operator, engine):
    robot = navigator(LONG, {})  # the server is free again at once
    either = achieve("robot_at(table) or robot_at(counter)")
    result = drive(engine(replan="engine"), robot, operator().send, either)
    assert result.status == "failure" and result.reason.startswith("preempted")
    assert len(steps(result)) == 1


@pytest.mark.parametrize("script", [{}, {"status_delay": 0, "unheard": 2}])
def test_where_the_robot_is_becomes_unknown_when_an_operator_moves_it(
    navigator, operator, engine, script
):
    navigator({}, **script)
    client, there = engine(), tree(achieve("robot_at(table)"))
    assert steps(client.run(there)) == ["navigate table"]
    operator().send()
    until(lambda: "robot_at(table)" not in client.run(tree(check("True"))).facts)
    assert client.run(tree(check("not known(robot_at(table)) and not known(robot_at(user))")))
    assert steps(client.run(there)) == ["navigate table"]
    assert "robot_at(table)" in client.run(tree(check("True"))).facts


@pytest.mark.parametrize("aborts", [False, True])
def test_a_goal_that_somebody_else_cancels_is_preempted(navigator, operator, engine, aborts):
    robot = navigator(LONG | {"abort": aborts}, **({"status_delay": 0.1} if aborts else {}))
    result = drive(engine(), robot, operator().cancel_all)
    assert result.reason.startswith("preempted") and "somebody else cancelled" in result.reason


def test_an_abort_is_blocked_whatever_goals_have_ended_before_it(navigator, operator, engine):
    robot = navigator({}, {}, {"takes": 1, "abort": True})
    client, person = engine(), operator()
    person.send()
    robot.wait_for("ended")
    assert client.run(tree(go("counter")))
    result = drive(client, robot, lambda: person.send(behavior_tree="other.xml"))
    assert result.reason.startswith("blocked") and robot.said("turned down")


def test_no_goal_is_sent_while_an_operators_is_under_way(navigator, operator, engine):
    robot, client = navigator({"abort": True}, LONG), engine()
    assert client.run(tree(go("counter"))).reason.startswith("blocked")
    operator().send()
    robot.wait_for("began", 2)
    result = client.run(tree(go("table")))
    assert result.reason.startswith("preempted") and "busy" in result.reason
    assert len(robot.said("began")) == 2

    robot.popen.kill()  # its last status still shows the operator's goal
    again = navigator({})
    until(lambda: finish(client.behaviour(tree(go("table")))))
    assert len(again.said("began")) == 1


def test_a_shared_server_runs_our_goal_beside_anothers(puppet, operator, engine):
    robot = puppet(actions={"navigate_to_pose": {"type": NAVIGATE, "takes": 0.5, "abort": True}})
    assert drive(engine(shared=True), robot, operator().send).reason.startswith("blocked")


def test_an_abort_that_no_status_explains_is_not_taken_for_blocked(navigator, engine):
    navigator({"abort": True}, status_delay=None)
    result = engine(timeouts={"look": 0.3}).run(tree(go("table")))
    assert result.reason.startswith("server_lost") and "_action/status" in result.reason
