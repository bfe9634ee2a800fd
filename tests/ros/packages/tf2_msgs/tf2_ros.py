"""A stand-in with the calls of tf2_ros that bt-llm makes, and with tf2's rules for time.

A look-up never extrapolates. Time zero means the latest that all links of the chain have, and
the answer has that stamp. Ten seconds are kept.
"""

import bisect

import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

KEPT_NANOSECONDS = 10**10


class TransformException(Exception):
    pass


class TransformListener:
    def __init__(self, buffer, node):
        latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_subscription(TFMessage, "/tf", lambda m: buffer.add(m, False), 100)
        node.create_subscription(TFMessage, "/tf_static", lambda m: buffer.add(m, True), latched)


class Buffer:
    def __init__(self, node=None):
        self.parents, self.samples, self.static = {}, {}, set()

    def add(self, message, is_static):
        for each in message.transforms:
            child, stamp = each.child_frame_id.lstrip("/"), each.header.stamp
            move, turn = each.transform.translation, each.transform.rotation
            numbers = np.array([move.x, move.y, move.z, turn.x, turn.y, turn.z, turn.w])
            self.parents[child] = each.header.frame_id.lstrip("/")
            samples = [] if is_static else self.samples.get(child, [])
            bisect.insort(samples, (stamp.sec * 10**9 + stamp.nanosec, numbers), key=_time)
            self.samples[child] = [x for x in samples if x[0] >= samples[-1][0] - KEPT_NANOSECONDS]
            self.static |= {child} if is_static else set()

    def all_frames_as_string(self):
        return "".join(f"Frame {x} exists with parent {y}.\n" for x, y in self.parents.items())

    def lookup_transform(self, target_frame, source_frame, time):
        for frame in (target_frame, source_frame):
            if frame not in (*self.parents, *self.parents.values()):
                raise TransformException(f'"{frame}" passed to lookupTransform does not exist. ')
        up, down = self._ancestry(source_frame), self._ancestry(target_frame)
        if up[-1] != down[-1]:
            raise TransformException("they are not part of the same tree.")
        up, down = [x for x in up if x not in down], [x for x in down if x not in up]
        ends = [self.samples[x][-1][0] for x in (*up, *down) if x not in self.static]
        when = time.nanoseconds or min(ends, default=0)
        move, turn = self._chained(up, when)
        back, unturn = self._chained(down, when)
        unturn = unturn * [-1, -1, -1, 1]
        found = TransformStamped(child_frame_id=source_frame)
        header, vector, rotation = (
            found.header,
            found.transform.translation,
            found.transform.rotation,
        )
        header.frame_id = target_frame
        header.stamp.sec, header.stamp.nanosec = divmod(when, 10**9)
        vector.x, vector.y, vector.z = map(float, _rotated(move - back, unturn))
        rotation.x, rotation.y, rotation.z, rotation.w = map(float, _after(turn, unturn))
        return found

    def _ancestry(self, frame):
        return [frame, *self._ancestry(self.parents[frame])] if frame in self.parents else [frame]

    def _chained(self, frames, when):
        move, turn = np.zeros(3), np.array([0, 0, 0, 1.0])
        for numbers in (self._at(frame, when) for frame in frames):
            link = numbers[3:] / np.linalg.norm(numbers[3:])
            move, turn = _rotated(move, link) + numbers[:3], _after(turn, link)
        return move, turn

    def _at(self, frame, when):
        samples = self.samples[frame]
        if frame in self.static:
            return samples[0][1]
        if not samples[0][0] <= when <= samples[-1][0]:
            side = "past" if when < samples[0][0] else "future"
            raise TransformException(f"Lookup would require extrapolation into the {side}.")
        index = bisect.bisect_left(samples, when, key=_time)
        (start, first), (end, second) = samples[max(index - 1, 0)], samples[index]
        if first[3:] @ second[3:] < 0:
            second = second * [1, 1, 1, -1, -1, -1, -1]
        return first + (second - first) * ((when - start) / (end - start) if end > start else 1)


def _time(sample):
    return sample[0]


def _rotated(vector, turn):
    return vector + 2 * np.cross(turn[:3], np.cross(turn[:3], vector) + turn[3] * vector)


def _after(first, second):
    axis = second[3] * first[:3] + first[3] * second[:3] + np.cross(second[:3], first[:3])
    return np.append(axis, second[3] * first[3] - second[:3] @ first[:3])
