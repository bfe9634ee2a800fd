"""A mobile manipulator whose servers behave as the sources of Nav2, MoveIt and ros2_controllers do.

Its names are not those of the shipped bindings. The keys of the script are those of DEFAULTS. The
second argument is a file: whatever is written there later changes the script, and is then deleted.
"""

import json
import math
import sys
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import rclpy
from control_msgs.action import GripperCommand, ParallelGripperCommand
from geometry_msgs.msg import TransformStamped
from lifecycle_msgs.srv import GetState
from moveit_msgs.action import MoveGroup
from nav2_msgs import action as nav2
from puppet import fill, say
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.executors import ExternalShutdownException
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import BatteryState
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray

DEFAULTS = {
    "parts": ["base", "camera"],  # and arm, gripper, parallel_gripper, dock
    "distribution": "kilted",  # or humble, whose NavigateToPose has no error code
    "at": [0, 0, 0],  # x, y and yaw in the map
    "speed": 50,  # metres a second
    "stops_short": 0,  # the metres from its goal at which it claims success
    "active": True,
    "localised": True,  # whether there is a transform from the map to odom
    "odometry": True,  # and from there to the base
    "tf_delay": 0,  # the seconds by which transforms come later than detections
    "nav_errors": [],  # the [code, message] with which each next goal is aborted
    "items": {},  # each class with its positions in the map
    "camera_frame": "camera",  # in which the detector publishes
    "camera_age": 0,
    "arm_errors": [],  # MoveIt's code for each next goal; 1 is success
    "drops": 0,  # how many of the next grasps slip as the arm lifts
    "dock_errors": [],
    "battery": 0.5,
}
ODOM, CAMERA, CAMERA_HEIGHT = (-7.0, 3.0, 1.0), (0.2, 0.0, 0.5), 1.0  # in the map, on the base
TICK = 0.02


def into(frame, x, y):
    """Return a point as seen from a frame that lies at x, y and yaw."""
    dx, dy, yaw = x - frame[0], y - frame[1], frame[2]
    return dx * math.cos(yaw) + dy * math.sin(yaw), dy * math.cos(yaw) - dx * math.sin(yaw)


def out_of(frame, x, y):
    yaw = frame[2]
    return frame[0] + x * math.cos(yaw) - y * math.sin(yaw), frame[1] + x * math.sin(
        yaw
    ) + y * math.cos(yaw)


class Rover:
    """One thread runs it all. Each goal is a generator that is advanced once a tick."""

    def __init__(self, node, script, file):
        self.node, self.file, self.s = node, file, SimpleNamespace(**DEFAULTS | script)
        self.goals, self.delayed = [], deque()
        self.tool, self.held, self.is_docked = (0.2, 0, 0.6), None, False
        makers = {
            "base": self.add_base,
            "camera": self.add_camera,
            "arm": lambda: self.serve(MoveGroup, "arm/move_action", self.move_arm),
            "gripper": lambda: self.serve(GripperCommand, "hand/gripper_cmd", self.grip),
            "parallel_gripper": lambda: self.serve(
                ParallelGripperCommand, "hand/gripper_cmd", self.grip, self.has_one_joint
            ),
            "dock": self.add_dock,
        }
        self.publishers = []
        for part in self.s.parts:
            makers[part]()
        node.create_timer(TICK, self.tick)

    def serve(self, kind, name, work, admits=lambda goal: True):
        def begin(handle):
            self.goals.append((handle, work(handle, kind)))

        ActionServer(
            self.node,
            kind,
            name,
            lambda handle: None,
            goal_callback=lambda goal: GoalResponse.ACCEPT if admits(goal) else GoalResponse.REJECT,
            handle_accepted_callback=begin,
            cancel_callback=lambda handle: CancelResponse.ACCEPT,
        )

    def tick(self):
        if self.file.exists():
            vars(self.s).update(json.loads(self.file.read_text()))
            self.file.unlink()
            say("changed")
        for handle, work in list(self.goals):
            try:
                next(work)
            except StopIteration as end:
                self.goals.remove((handle, work))
                status, result = end.value
                handle.execute(
                    lambda h, status=status, result=result: getattr(h, status)() or result
                )
        stamp = self.node.get_clock().now()
        for publish in self.publishers:
            publish(stamp)

    def add_base(self):
        kind = nav2.HumbleNavigateToPose if self.s.distribution == "humble" else nav2.NavigateToPose
        self.serve(kind, "base/go_to", self.navigate, self.is_active)
        self.node.create_service(GetState, "~/get_state", self.give_state)
        self.tf = self.node.create_publisher(TFMessage, "/tf", 100)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.tf_static = self.node.create_publisher(TFMessage, "/tf_static", latched)
        mount = self.link("base_link", "camera", CAMERA, self.node.get_clock().now(), CAMERA_HEIGHT)
        self.tf_static.publish(TFMessage(transforms=[mount]))
        self.publishers.append(self.publish_tf)

    def is_active(self, goal):
        if not self.s.active:
            say("rejected")
        return self.s.active

    def give_state(self, request, response):
        response.current_state.label = "active" if self.s.active else "inactive"
        return response

    def link(self, parent, child, pose, stamp, z=0):
        turn = {"z": math.sin(pose[2] / 2), "w": math.cos(pose[2] / 2)}
        fields = {"translation": {"x": pose[0], "y": pose[1], "z": z}, "rotation": turn}
        link = fill(TransformStamped(child_frame_id=child), {"transform": fields})
        link.header.frame_id, link.header.stamp = parent, stamp.to_msg()
        return link

    def publish_tf(self, stamp):
        x, y, yaw = self.s.at
        links = [self.link("map", "odom", ODOM, stamp)] * self.s.localised
        links += [
            self.link("odom", "base_link", (*into(ODOM, x, y), yaw - ODOM[2]), stamp)
        ] * self.s.odometry
        self.delayed.append((time.monotonic() + self.s.tf_delay, TFMessage(transforms=links)))
        while self.delayed and self.delayed[0][0] <= time.monotonic():
            self.tf.publish(self.delayed.popleft()[1])

    def navigate(self, handle, kind):
        goal, has_codes = handle.request.pose.pose, self.s.distribution != "humble"
        say(
            "navigate",
            json.dumps([goal.position.x, goal.position.y, goal.orientation.z, goal.orientation.w]),
        )
        if self.s.nav_errors:
            code, text = self.s.nav_errors.pop(0)
            return "abort", kind.Result(
                error_code=code, error_msg=text
            ) if has_codes else kind.Result()
        while not handle.is_cancel_requested:
            if not self.s.localised:  # with no code, as on Humble and at a goal's start on Jazzy
                return "abort", kind.Result()
            x, y, _ = self.s.at
            left = math.hypot(goal.position.x - x, goal.position.y - y)
            handle.publish_feedback(kind.Feedback(distance_remaining=left))
            step = min(self.s.speed * TICK, left - self.s.stops_short) / (left or 1)
            yaw = 2 * math.atan2(goal.orientation.z, goal.orientation.w)
            self.s.at = [x + (goal.position.x - x) * step, y + (goal.position.y - y) * step, yaw]
            yield
            if left - self.s.stops_short <= self.s.speed * TICK:
                say("arrived")
                return "succeed", kind.Result()
        say("canceled")
        return "canceled", kind.Result()

    def add_camera(self):
        publisher = self.node.create_publisher(
            Detection3DArray, "eyes/objects", qos_profile_sensor_data
        )
        self.publishers.append(lambda stamp: publisher.publish(self.frame(stamp)))

    def frame(self, stamp):
        camera = (*out_of(self.s.at, *CAMERA[:2]), self.s.at[2] + CAMERA[2])
        origin, height = (ODOM, 0) if self.s.camera_frame == "odom" else (camera, CAMERA_HEIGHT)
        detections = []
        for label, positions in self.s.items.items():
            for x, y, z in positions:
                position = dict(zip("xyz", [*into(origin, x, y), z - height], strict=True))
                result = {
                    "hypothesis": {"class_id": label, "score": 0.9},
                    "pose": {"pose": {"position": position}},
                }
                detections += [{"results": [result]}] * (math.dist(self.s.at[:2], (x, y)) < 4)
        message = fill(
            Detection3DArray(),
            {"header": {"frame_id": self.s.camera_frame}, "detections": detections},
        )
        message.header.stamp = (stamp - rclpy.duration.Duration(seconds=self.s.camera_age)).to_msg()
        return message

    def move_arm(self, handle, kind):
        """The tool points down, so an offset along its z axis puts it above the goal."""
        request = handle.request.request
        (constraints,) = request.goal_constraints
        (position,), (orientation,) = (
            constraints.position_constraints,
            constraints.orientation_constraints,
        )
        point = position.constraint_region.primitive_poses[0].position
        handle.publish_feedback(kind.Feedback(state="PLANNING"))
        yield
        code = self.s.arm_errors.pop(0) if self.s.arm_errors else 1
        code = code if request.group_name == "arm" else -15
        code = code if position.link_name == orientation.link_name == "tcp" else -18
        code = (
            code if position.header.frame_id == orientation.header.frame_id == "base_link" else -21
        )
        target = point.x, point.y, point.z + position.target_point_offset.z
        if code == 1 and (math.hypot(*target[:2]) > 1 or abs(orientation.orientation.x) < 0.99):
            code = -31
        if handle.is_cancel_requested:
            return "canceled", fill(kind.Result(), {"error_code": {"val": -7}})
        if code == 1:
            if self.held and self.s.drops:
                self.s.drops -= 1
                self.let_go()
            self.tool = target
        say("arm", json.dumps([round(each, 2) + 0 for each in target]), code)
        return "succeed" if code == 1 else "abort", fill(
            kind.Result(), {"error_code": {"val": code}}
        )

    def has_one_joint(self, goal):
        return len(goal.command.position) == 1

    def grip(self, handle, kind):
        """Without `allow_stalling`, a controller aborts when its fingers meet a thing."""
        command = handle.request.command
        is_closing = (command.position if kind is GripperCommand else command.position[0]) < 0.01
        yield
        tool = (*out_of(self.s.at, *self.tool[:2]), self.tool[2])
        reach = 0.02 if "arm" in self.s.parts else 1
        if not is_closing:
            self.let_go()
        for label, positions in self.s.items.items():
            for position in positions if is_closing and not self.held else ():
                if math.dist(position, tool) < reach and not self.held:
                    self.held = label
                    positions.remove(position)
        say("gripper", "closed on" if is_closing else "opened", self.held)
        return "abort" if self.held else "succeed", kind.Result(
            stalled=bool(self.held), reached_goal=not self.held
        )

    def let_go(self):
        if self.held:
            position = [*out_of(self.s.at, *self.tool[:2]), self.tool[2]]
            self.s.items[self.held].append(position)
            say("let go of", self.held, json.dumps([round(each, 2) + 0 for each in position]))
        self.held = None

    def add_dock(self):
        self.serve(nav2.DockRobot, "base/dock", self.dock, self.is_active)
        self.serve(nav2.UndockRobot, "base/undock", self.undock, self.is_active)
        publisher = self.node.create_publisher(BatteryState, "power", qos_profile_sensor_data)

        def publish(stamp):
            self.s.battery += 0.01 * (self.is_docked and self.s.battery < 0.99)
            publisher.publish(BatteryState(percentage=float(self.s.battery)))

        self.publishers.append(publish)

    def dock(self, handle, kind):
        yield
        known = handle.request.use_dock_id and handle.request.dock_id == "home_dock"
        if code := self.s.dock_errors.pop(0) if self.s.dock_errors else 0 if known else 901:
            return "abort", kind.Result(success=False, error_code=code)
        self.is_docked = True
        say("docked")
        return "succeed", kind.Result()

    def undock(self, handle, kind):
        yield
        if not self.is_docked:
            return "abort", kind.Result()
        self.is_docked = False
        say("left the dock at", round(self.s.battery, 2))
        return "succeed", kind.Result()


def main():
    rclpy.init(args=sys.argv[3:])
    node = rclpy.create_node("rover")
    Rover(node, json.loads(sys.argv[1]), Path(sys.argv[2]))
    say("ready")
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)


if __name__ == "__main__":
    main()
