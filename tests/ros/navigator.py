"""A server that treats goals as Nav2's navigator does. It uses rclpy alone.

It runs one goal. A newer one aborts that, unless it names another behaviour tree: then it is
aborted itself. The script is {type, goals: [{takes, abort}], displaced, status_delay, unheard},
where `displaced` is the result of a goal that gave way, and a `status_delay` of null loses every
status. With a delay, no status is heard until `unheard` goals have ended, as after slow discovery.
"""

import json
import sys
import time
from collections import deque
from contextlib import suppress

import rclpy
from action_msgs.msg import GoalStatusArray
from puppet import fill, load, say
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import ExternalShutdownException, MultiThreadedExecutor
from rclpy.qos import qos_profile_action_status_default as status_qos

STATUS = "navigate_to_pose/_action/status"


def serve(node, script):
    kind, taken = load(script["type"]), []

    def execute(handle):
        if handle.request.behavior_tree:
            say("turned down")
            handle.abort()
            return kind.Result()
        goal = script["goals"][min(len(taken), len(script["goals"]) - 1)]
        taken.append(handle)
        while any(earlier.is_active for earlier in taken[: taken.index(handle)]):
            time.sleep(0.002)
        say("began")
        end = time.monotonic() + goal.get("takes", 0)
        while time.monotonic() < end and not handle.is_cancel_requested and rclpy.ok():
            if taken[-1] is not handle:
                say("displaced")
                handle.abort()
                return fill(kind.Result(), script.get("displaced", {}))
            time.sleep(0.002)
        if goal.get("abort"):
            handle.abort()
        else:
            handle.canceled() if handle.is_cancel_requested else handle.succeed()
        say("ended")
        return kind.Result()

    settings = {"cancel_callback": lambda _: CancelResponse.ACCEPT}
    settings["callback_group"] = ReentrantCallbackGroup()
    ActionServer(node, kind, "navigate_to_pose", execute, **settings)


def delay_status(node, seconds, unheard):
    """The server's own topic is remapped, and this passes its messages on."""
    relay = node.create_publisher(GoalStatusArray, "delayed", status_qos)
    waiting = deque()

    def keep(message):
        if sum(x.status >= x.STATUS_SUCCEEDED for x in message.status_list) >= unheard:
            waiting.append((time.monotonic() + seconds, message))

    def pass_on():
        while waiting and waiting[0][0] <= time.monotonic():
            relay.publish(waiting.popleft()[1])

    if seconds is not None:
        node.create_subscription(GoalStatusArray, "prompt", keep, 100)
        node.create_timer(0.02, pass_on)


def main():
    script = json.loads(sys.argv[1])
    is_delayed = "status_delay" in script
    remaps = ["-r", f"{STATUS}:=prompt", "-r", f"delayed:={STATUS}"] * is_delayed
    rclpy.init(args=[*sys.argv[2:], *remaps])
    node = rclpy.create_node("navigator")
    serve(node, script)
    if is_delayed:
        delay_status(node, script["status_delay"], script.get("unheard", 0))
    say("ready")
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node, MultiThreadedExecutor(6))


if __name__ == "__main__":
    main()
