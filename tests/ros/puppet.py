"""A ROS robot that behaves, or misbehaves, to a script. It uses rclpy alone.

actions:  {name: {type, accept_after, reject, takes, stops_after, refuses_cancel, abort, result}}
services: {name: {type, takes, response}}
topics:   {name: {type, message, age, latched, after}}
hears:    {name: type}
echoes:   {name: type}, each on NAME_again
"""

import json
import sys
import threading
import time
from importlib import import_module

import rclpy
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.duration import Duration
from rclpy.executors import ExternalShutdownException, MultiThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data

PRINTING = threading.Lock()


def say(*words):
    with PRINTING:
        print(*words, file=sys.stderr, flush=True)


def load(name):
    package, *_, last = name.split("/")
    return getattr(import_module(f"{package}.{name.split('/')[1] if _ else 'msg'}"), last)


def fill(message, fields):
    for name, value in fields.items():
        kind = message.get_fields_and_field_types()[name]
        if isinstance(value, dict):
            fill(getattr(message, name), value)
        elif kind.startswith("sequence<") and "/" in kind:
            setattr(message, name, [fill(load(kind[9:-1])(), each) for each in value])
        else:
            setattr(message, name, float(value) if kind in ("float", "double") else value)
    return message


def plain(message):
    if not hasattr(message, "get_fields_and_field_types"):
        return message
    return {name: plain(getattr(message, name)) for name in message.get_fields_and_field_types()}


def serve_action(node, name, script):
    kind = load(script["type"])

    def admit(goal):
        say("asked", name, json.dumps(plain(goal)))
        time.sleep(script.get("accept_after", 0))
        return GoalResponse.REJECT if script.get("reject") else GoalResponse.ACCEPT

    def cancel(handle):
        say("cancel requested", name)
        return CancelResponse.REJECT if script.get("refuses_cancel") else CancelResponse.ACCEPT

    def execute(handle):
        say("began", name)
        end = time.monotonic() + script.get("takes", 0)
        while time.monotonic() < end and not handle.is_cancel_requested and rclpy.ok():
            time.sleep(0.002)
        if handle.is_cancel_requested:
            time.sleep(script.get("stops_after", 0))
            say("ended", name, "canceled")
            handle.canceled()
        else:
            say("ended", name, "by itself")
            handle.abort() if script.get("abort") else handle.succeed()
        return fill(kind.Result(), script.get("result", {}))

    callbacks = {"goal_callback": admit, "cancel_callback": cancel}
    ActionServer(node, kind, name, execute, callback_group=ReentrantCallbackGroup(), **callbacks)


def serve_service(node, name, script):
    def answer(request, response):
        say("asked", name, json.dumps(plain(request)))
        time.sleep(script.get("takes", 0))
        say("ended", name)
        return fill(response, script.get("response", {}))

    node.create_service(load(script["type"]), name, answer, callback_group=ReentrantCallbackGroup())


def publish(node, name, script):
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    qos = latched if script.get("latched") else qos_profile_sensor_data
    publisher = node.create_publisher(load(script["type"]), name, qos)
    message = fill(load(script["type"])(), script["message"])

    start = time.monotonic() + script.get("after", 0)

    def send():
        if time.monotonic() < start:
            return
        if hasattr(message, "header"):
            then = node.get_clock().now() - Duration(seconds=script.get("age", 0))
            message.header.stamp = then.to_msg()
        publisher.publish(message)

    send() if script.get("latched") else node.create_timer(0.03, send)


def hear(node, name, kind):
    node.create_subscription(load(kind), name, lambda m: say("heard", json.dumps(plain(m))), 10)


def echo(node, name, kind):
    publisher = node.create_publisher(load(kind), f"{name}_again", 10)
    node.create_subscription(load(kind), name, publisher.publish, 10)


def main():
    rclpy.init(args=sys.argv[2:])
    node = rclpy.create_node("puppet")
    makers = {
        "actions": serve_action,
        "services": serve_service,
        "topics": publish,
        "hears": hear,
        "echoes": echo,
    }
    for section, entries in json.loads(sys.argv[1]).items():
        for name, script in entries.items():
            makers[section](node, name, script)
    say("ready")
    try:
        rclpy.spin(node, MultiThreadedExecutor(6))
    except (KeyboardInterrupt, ExternalShutdownException):
        say("stopped")


if __name__ == "__main__":
    main()
