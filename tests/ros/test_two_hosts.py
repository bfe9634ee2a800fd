"""The engine and the robot in two network namespaces, which reach nothing but each other."""

import os
import subprocess

import pytest
from helpers import BT_LLM, achieve
from ros_helpers import until

# Without root, a user namespace gives the right to make the others.
UNSHARE = ["unshare", "--net", *(["--user", "--map-root-user"] if os.geteuid() else [])]
# Shared memory would carry the messages past the cut.
NETWORK = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}


class Host:
    def __init__(self, spawn, prefix):
        self._spawn = spawn
        holder = spawn(*prefix, "sh", "-c", "echo ready >&2; exec sleep 600", ready="ready")
        self.pid = holder.popen.pid
        assert os.readlink(f"/proc/{self.pid}/ns/net") != os.readlink("/proc/self/ns/net")
        user = ["--user", "--preserve-credentials"] if os.geteuid() else []
        self.enter = ["nsenter", "--target", str(self.pid), "--net", *user]

    def ip(self, words):
        subprocess.run([*self.enter, "ip", *words.split()], check=True)

    def start(self, *argv, **settings):
        return self._spawn(
            *self.enter, *BT_LLM, *argv, "--json", env=os.environ | NETWORK, **settings
        )


@pytest.fixture
def hosts(spawn):
    laptop = Host(spawn, UNSHARE)
    robot = Host(spawn, [*laptop.enter, "unshare", "--net"])
    laptop.ip(f"link add wire type veth peer name wire netns {robot.pid}")
    for number, host in enumerate((laptop, robot), 1):
        host.ip(f"address add 192.0.2.{number}/24 dev wire")
        host.ip("link set lo up")
        host.ip("link set wire up")
        host.ip("route add default dev wire")
    for host in (laptop, robot):
        show = [*host.enter, "ip", "link", "show", "wire"]
        until(lambda show=show: b"state UP" in subprocess.check_output(show))
    return laptop, robot


@pytest.fixture
def errand(hosts, world, write):
    def errand(speed):
        laptop, robot = hosts
        sim = robot.start("ros-sim", "--world", world(), "--speed", speed, ready="is ready")
        task = write("t.json", {"version": 1, "root": achieve("at(milk, user)")})
        return sim, laptop.start(
            "run", "--robot", "ros", "--world", world(), "--yes", "--tree", task
        )

    return errand


def test_a_task_finishes_across_the_wire(errand):
    sim, command = errand(100)
    assert command.result()[0] == 0
    assert "at(milk, user)" in sim.stop()[1]["facts"]


def test_a_cut_wire_is_a_named_failure_with_the_stop_unconfirmed(errand, hosts):
    sim, command = errand(0.1)
    sim.wait_for("navigate(fridge): running")
    hosts[1].ip("link set wire down")
    code, result = command.result()
    assert code == 1 and result["reason"].startswith("server_lost: navigate(fridge)")
    assert "The stop is unconfirmed" in result["reason"]
    assert not sim.said("cancelled"), "the robot is indeed still driving"
