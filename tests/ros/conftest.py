"""Real rclpy, with the robot in another process. Each test has a namespace of its own."""

import itertools
import json
import os
import platform
import uuid
from contextlib import closing

import pytest
from helpers import BT_LLM, world_data
from ros_helpers import HERE, Process

from bt_llm import Engine

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)
os.environ.pop("ROS_STATIC_PEERS", None)

# The wheels exist for this platform alone. On it, a missing rclpy is an error.
collect_ignore_glob = (
    [] if (platform.system(), platform.machine()) == ("Linux", "x86_64") else ["*"]
)


@pytest.fixture
def namespace():
    return f"/test_{uuid.uuid4().hex[:8]}"


@pytest.fixture
def ros_args(namespace):
    return [
        "--ros-args",
        "-r",
        f"__ns:={namespace}",
        "-r",
        "/tf:=tf",
        "-r",
        "/tf_static:=tf_static",
    ]


@pytest.fixture
def spawn():
    started = []

    def spawn(*command, ready=None, **settings):
        started.append(Process(command, **settings))
        if ready:
            started[-1].wait_for(ready)
        return started[-1]

    yield spawn
    for process in started:
        process.kill()


@pytest.fixture
def world(write):
    return lambda **sections: write("world.json", world_data(**sections))


@pytest.fixture
def sim(spawn, ros_args):
    def sim(world, *flags, speed=500):
        flags = ["--world", world, "--speed", speed, "--json", *flags]
        return spawn(*BT_LLM, "ros-sim", *flags, *ros_args, ready="is ready")

    return sim


@pytest.fixture
def connect(write, ros_args):
    """An engine on ROS. `bindings` are the sections of a bindings file."""
    engines = []

    def connect(world, bindings=None, more_args=(), first_args=(), **settings):
        file = bindings and write("bindings.json", {"version": 1, **bindings})
        options = {"bindings": file, "ros_args": [*first_args, *ros_args, *more_args]}
        settings = {"replan": "engine", "approve": True, **settings}
        engines.append(Engine(world, robot="ros", robot_options=options, **settings))
        return engines[-1]

    yield connect
    for engine in engines:
        engine.close()


@pytest.fixture
def rover(spawn, ros_args, tmp_path):
    """A robot as rover.py describes it. `change(...)` alters it while it runs."""

    def rover(**script):
        file, numbers = tmp_path / "rover.json", itertools.count(1)
        command = [BT_LLM[0], HERE / "rover.py", json.dumps(script), file, *ros_args]
        process = spawn(*command, ready="ready")

        def change(**news):
            file.with_suffix(".new").write_text(json.dumps(news))
            file.with_suffix(".new").replace(file)
            process.wait_for("changed", next(numbers))

        process.change = change
        return process

    return rover


@pytest.fixture
def puppet(spawn, ros_args):
    """A robot that does as puppet.py says for each keyword."""
    command = [BT_LLM[0], HERE / "puppet.py"]
    return lambda **script: spawn(*command, json.dumps(script), *ros_args, ready="ready")


@pytest.fixture
def client(namespace):
    from task_client import Client  # only here, since other platforms have no rclpy

    with closing(Client(namespace)) as client:
        yield client


@pytest.fixture
def start(sim, spawn, world, server, ros_args):
    def start(flags=("--yes",), speed=500, **sections):
        file = world(**sections)
        robot = sim(file, speed=speed)
        flags = ["--world", file, "--json", *server.flags, *flags]
        return robot, spawn(*BT_LLM, "ros-serve", *flags, *ros_args, ready="Serving")

    return start
