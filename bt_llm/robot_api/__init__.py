"""What a robot back end may use besides `bt_llm`. docs/reference/robot-api.md has each name.

Facts and readings cross this interface as text, such as "at(cup, table)". The submodules are
private.
"""

from bt_llm.engine.queue import QueueView, TaskQueue
from bt_llm.engine.recap import Recap
from bt_llm.engine.tasks import TaskStatus
from bt_llm.language.conditions.readings import Pose, Quantity, is_number, unit_quaternion
from bt_llm.language.names import format_name, normalize_name, short_list, unknown_name
from bt_llm.language.trees.labels import call_text
from bt_llm.reasoning.needs import Needs
from bt_llm.result import result_of_error
from bt_llm.robot_api.inputs import DataFile, read_task
from bt_llm.robot_api.remote import Beliefs, RemoteRobot
from bt_llm.robot_api.world import SimulatedWorld, Template, WorldView
from bt_llm.runtime.belief.freshness import ExpiringReport, Retraction
from bt_llm.runtime.execution.remote import UnconfirmedStop
from bt_llm.runtime.execution.signals import signals_deferred
from bt_llm.runtime.history.failed_actions import ROBOT_FAULTS
from bt_llm.runtime.robot import Clock, HasAffordances, HasRequirements, HasTrueFacts, Simulated
from bt_llm.terminal.questions import describe as describe_proposal

__all__ = [
    "ROBOT_FAULTS",
    "Beliefs",
    "Clock",
    "DataFile",
    "ExpiringReport",
    "HasAffordances",
    "HasRequirements",
    "HasTrueFacts",
    "Needs",
    "Pose",
    "Quantity",
    "QueueView",
    "Recap",
    "RemoteRobot",
    "Retraction",
    "Simulated",
    "SimulatedWorld",
    "TaskQueue",
    "TaskStatus",
    "Template",
    "UnconfirmedStop",
    "WorldView",
    "call_text",
    "describe_proposal",
    "format_name",
    "is_number",
    "normalize_name",
    "read_task",
    "result_of_error",
    "short_list",
    "signals_deferred",
    "unit_quaternion",
    "unknown_name",
]
