"""A client of `bt-llm ros-serve`, on rclpy alone."""

import json
from types import SimpleNamespace

from bt_llm_interfaces.action import ExecuteTask
from bt_llm_interfaces.srv import Approve, CancelTask, ListTasks
from rclpy.action import ActionClient
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from ros_helpers import PATIENCE, until


class Client:
    def __init__(self, namespace):
        self.context = Context()
        self.context.init()
        self.node = node = Node("client", namespace=namespace, context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(node)
        self.lists = node.create_client(ListTasks, "bt_llm/list_tasks")
        self.cancels = node.create_client(CancelTask, "bt_llm/cancel_task")
        self.tasks = ActionClient(node, ExecuteTask, "bt_llm/execute_task")
        self.approvals = node.create_client(Approve, "bt_llm/approve")
        self.feedback = []
        self.is_known = False

    def meet(self):
        """An answer is lost until the server has discovered us, so ask until one comes."""
        self.until(self.tasks.server_is_ready)
        calls = []
        while not self.is_known:
            assert len(calls) < PATIENCE, "the server never answered"
            calls.append(self.approvals.call_async(Approve.Request()))
            self.executor.spin_until_future_complete(calls[-1], 1)
            self.is_known = calls[-1].done()

    def until(self, is_so):
        return until(is_so, lambda: self.executor.spin_once(0.01))

    def get(self, future):
        self.until(future.done)
        return future.result()

    def send(self, root=None, **fields):
        self.meet()
        text = json.dumps({"version": 1, "root": root}) if root else ""
        goal = ExecuteTask.Goal(**{"tree": text, **fields})
        self.feedback.clear()
        return self.get(
            self.tasks.send_goal_async(goal, lambda m: self.feedback.append(m.feedback))
        )

    def end(self, handle):
        response = self.get(handle.get_result_async())
        return SimpleNamespace(state=response.status, **json.loads(response.result.details))

    def proposal(self, other_than=None):
        ids = ("", other_than and other_than.proposal_id)
        return self.until(lambda: [f for f in self.feedback if f.proposal_id not in ids])[-1]

    def answer(self, proposal_id, granted):
        self.until(self.approvals.service_is_ready)
        request = Approve.Request(proposal_id=proposal_id, granted=granted)
        return self.get(self.approvals.call_async(request)).was_waiting

    def list(self):
        """It asks again until an answer comes, so it can outlast a restart."""
        for _ in range(PATIENCE):
            self.executor.spin_until_future_complete(
                answer := self.lists.call_async(ListTasks.Request()), 1
            )
            if answer.done():
                return answer.result()
        raise AssertionError("the server never answered")

    def states(self):
        return {task.id: task.status or task.state for task in self.list().tasks}

    def cancel(self, task_id, **fields):
        request = CancelTask.Request(task_id=task_id, **fields)
        return self.get(self.cancels.call_async(request)).was_unfinished

    def close(self):
        self.executor.shutdown()
        self.node.destroy_node()
        self.context.shutdown()
