"""An action client in the manner of py_trees_ros as a skill, on real rclpy."""

import threading
import time
from functools import partial

import pytest
import rclpy
from bt_llm_interfaces.action import Skill
from helpers import go, tree
from py_trees.behaviour import Behaviour
from py_trees.common import Status
from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import MultiThreadedExecutor, SingleThreadedExecutor

from bt_llm import Engine


class FromConstant(Behaviour):
    """As in py_trees_ros, a halt cancels only an accepted goal, and waits for nothing."""

    def __init__(self, name, action_type, action_name, action_goal):
        super().__init__(name)
        self.address, self.goal = (action_type, action_name), action_goal

    def setup(self, node):
        self.action_client = ActionClient(node, *self.address)
        self.action_client.wait_for_server()

    def initialise(self):
        self.goal_handle = self.result_status = None
        self.send_goal_future = self.action_client.send_goal_async(self.goal)
        self.send_goal_future.add_done_callback(self.accepted)

    def accepted(self, future):
        self.goal_handle = future.result()
        self.goal_handle.get_result_async().add_done_callback(self.ended)

    def ended(self, future):
        self.result_status = future.result().status

    def update(self):
        return {None: Status.RUNNING, 4: Status.SUCCESS}.get(self.result_status, Status.FAILURE)

    def terminate(self, new_status):
        if (self.status, new_status) == (Status.RUNNING, Status.INVALID):
            self.send_cancel_request()

    def send_cancel_request(self):
        if self.goal_handle:
            self.goal_handle.cancel_goal_async()

    def shutdown(self):
        self.action_client.destroy()


@pytest.fixture
def spinning(namespace):
    (context := rclpy.Context()).init()
    started = []

    def spinning(name, make_executor, prepare=lambda node: None):
        node = rclpy.create_node(name, namespace=namespace, context=context)
        prepare(node)
        (executor := make_executor(context=context)).add_node(node)
        (spinner := threading.Thread(target=executor.spin)).start()
        started.append((executor, spinner, node))
        return node

    yield spinning
    for executor, spinner, node in started:
        executor.shutdown()
        spinner.join()
        node.destroy_node()
    context.shutdown()


@pytest.mark.parametrize("stop_when", ["never", "accepting", "driving"])
def test_a_run_ends_only_once_its_goal_has(spinning, stop_when):
    log = []

    def reach(stage):
        log.append(stage)
        if stage == stop_when:
            engine.cancel()
        time.sleep(0.3)

    def execute(handle):
        reach("driving")
        deadline = time.monotonic() + 15 * (stop_when != "never")
        while not handle.is_cancel_requested and time.monotonic() < deadline:
            time.sleep(0.01)
        reach("braking")
        log.append("cancelled" if handle.is_cancel_requested else "arrived")
        handle.canceled() if handle.is_cancel_requested else handle.succeed()
        return Skill.Result()

    def serve(node):
        ActionServer(
            *(node, Skill, "drive", execute),
            goal_callback=lambda goal: reach("accepting") or GoalResponse.ACCEPT,
            cancel_callback=lambda handle: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
        )

    spinning("base", partial(MultiThreadedExecutor, 4), serve)
    node = spinning("own", SingleThreadedExecutor)

    def navigate(place):
        return FromConstant("drive", Skill, "drive", Skill.Goal(skill=place))

    robot = {"navigate": navigate}
    with Engine("kitchen", robot=robot, robot_options={"node": node}, approve=True) as engine:
        status = engine.run(tree(go("table"))).status
        expected = ("success", "arrived") if stop_when == "never" else ("cancelled", "cancelled")
        assert (status, log[-1]) == expected
