"""Each way in which a client of an action is known to go wrong."""

import json
import signal
import time
from contextlib import closing

import pytest
from helpers import BT_LLM, achieve, believing, do, fallback, go, seeds, sequence, steps, tree
from py_trees.common import Status
from rclpy.clock import ClockType
from rclpy.time import Time
from ros_helpers import NAV2, finish, tick_until, until

from bt_llm import InvalidInputError, UnreachableError
from bt_llm_ros.link import Link

ROS_TIME = ClockType.ROS_TIME
NAVIGATE = "nav2_msgs/action/NavigateToPose"
QUICK = {"discovery": 30, "acceptance": 1, "silence": 1, "cancel": 1}


@pytest.fixture
def base(puppet):
    return lambda **script: puppet(actions={"navigate_to_pose": {"type": NAVIGATE, **script}})


@pytest.fixture
def engine(connect, world):
    def engine(timeouts=None, **settings):
        settings = {"replan": "off", **settings}
        return connect(
            world(), NAV2 | {"timeouts": {"discovery": 30, **(timeouts or {})}}, **settings
        )

    return engine


def order(robot):
    return [line.split()[0] for line in robot.lines if line.startswith(("began", "ended"))]


def test_a_halt_before_the_goal_is_accepted_cancels_it_once_it_is(base, engine):
    robot, client = base(accept_after=0.5, takes=100), engine({"acceptance": 30})
    task = client.behaviour(tree(go("table")))
    tick_until(task, lambda: robot.said("asked"))
    task.stop(Status.INVALID)
    assert not robot.said("began")
    assert finish(client.behaviour(tree({"check": "True"})))
    robot.wait_for("ended navigate_to_pose canceled")


def test_a_leaf_that_is_halted_twice_cancels_once(base, engine):
    robot, client = base(takes=100, stops_after=0.2), engine()
    task = client.behaviour(tree(go("table")))
    tick_until(task, lambda: robot.said("began"))
    task.stop(Status.INVALID)
    task.stop(Status.INVALID)
    assert finish(client.behaviour(tree({"check": "True"})))
    assert len(robot.said("cancel requested")) == 1


def test_a_late_result_of_an_earlier_goal_does_not_end_a_leaf_that_was_entered_again(base, engine):
    events = []
    robot, client = base(takes=1, refuses_cancel=True), engine(on_event=events.append)
    task = client.behaviour(tree(go("table")))
    tick_until(task, lambda: robot.said("began"))
    task.stop(Status.INVALID)
    assert finish(task)
    robot.wait_for("ended", 2)
    assert order(robot) == ["began", "ended"] * 2
    states = [event.data["status"] for event in events if event.kind == "action"]
    assert states == ["running", "success"] * 2


def test_a_new_action_waits_for_the_confirmed_stop_of_the_old(base, engine):
    robot = base(takes=3, stops_after=0.5)
    result = engine().run(tree(fallback({"timeout": 1, "child": go("table")}, go("counter"))))
    assert steps(result) == ["navigate table !cancelled", "navigate counter"]
    robot.wait_for("ended", 2)
    assert order(robot) == ["began", "ended"] * 2


def test_a_killed_server_is_a_named_failure_and_nothing_follows_until_it_is_back(base, engine):
    robot, client = base(takes=100), engine(QUICK | {"acceptance": 30}, replan="engine")
    task = tree(fallback(achieve("robot_at(table)"), go("counter")))
    result = client.run(task, before_tick=lambda: robot.said("began") and robot.popen.kill())
    assert result.reason.startswith("server_lost: navigate(table) failed")
    assert "has not answered for 1 s. The stop is unconfirmed" in result.reason
    assert (result.status, steps(result)) == ("failure", ["navigate table !server_lost"])
    assert "robot_at(table)" not in result.facts and result.may_be_moving
    refused = client.behaviour(tree(go("counter")))
    assert not finish(refused) and "unconfirmed" in refused.feedback_message
    again = base()
    until(lambda: finish(client.behaviour(tree(go("counter")))))
    assert len(again.said("asked")) == 1


@pytest.mark.parametrize("unwatched", [0, 3], ids=["pings are lost", "no ping is lost"])
def test_a_server_that_is_restarted_in_silence_does_not_leave_the_goal_hanging(
    base, engine, unwatched
):
    robots, ticks = [base(takes=100)], []

    def restart():
        ticks.extend(robots[0].said("began"))
        if len(robots) == 1 and len(ticks) > 10:  # by when the result has been asked for
            time.sleep(0.2)
            robots[0].popen.kill()
            robots.append(base())
            time.sleep(unwatched)

    result = engine({"silence": 50}).run(tree(go("table")), before_tick=restart)
    assert result.reason.startswith("server_lost") and "no longer knows" in result.reason


def test_no_goal_is_sent_while_two_servers_would_carry_it_out(base, engine):
    robots, client = [base(), base()], engine({"discovery": 5})
    time.sleep(7)  # for discovery: a lost announcement is repeated only after seconds
    with pytest.raises(UnreachableError, match="more than one server answers"):
        client.run(tree(go("table")))
    robots[0].popen.kill()
    assert client.run(tree(go("table"))) and not robots[0].said("asked")


def test_a_robot_with_a_server_missing_does_not_roam_in_search_of_another_way(base, connect, world):
    robot = base()
    bindings = NAV2 | {"include": ["nav2", "gripper"]}
    bindings["skills"] = {"pick": {"timeouts": {"discovery": 0.3}}}
    task = connect(world(), bindings).behaviour(tree(achieve("holding(coke) or holding(apple)")))
    assert not finish(task) and task.feedback_message.startswith("no_server")
    assert len(robot.said("asked")) == 1


def test_a_long_action_of_a_quiet_server_is_not_taken_for_dead(base, engine):
    base(takes=4)
    assert engine({"silence": 2}).run(tree(go("table")))


def test_a_goal_is_not_sent_to_a_server_that_died_but_is_still_listed(base, engine):
    robot, client = base(), engine({"discovery": 4})
    until(lambda: finish(client.behaviour(tree(go("table")))))
    robot.popen.kill()
    time.sleep(1.1)
    task = client.behaviour(tree(go("counter")))
    assert not finish(task) and task.feedback_message.startswith("no_server")
    assert "robot_at(table)" in client.facts(), "nothing was sent, so nothing is in doubt"


def test_a_server_that_was_never_there_is_named(engine):
    client = engine({"discovery": 0.3})
    task = client.behaviour(tree(go("table")))
    assert not finish(task) and task.feedback_message.startswith("no_server")
    with pytest.raises(UnreachableError, match=r"nobody answers at /test_\w+/navigate_to_pose"):
        client.run(tree(go("table")))


def test_a_goal_that_is_accepted_too_late_is_cancelled(base, engine):
    robot = base(accept_after=1, takes=100)
    result = engine({"acceptance": 0.3}).run(tree(go("table")))
    assert result.reason.startswith("not_accepted")
    robot.wait_for("ended navigate_to_pose canceled")


def test_a_rejected_goal_changes_nothing(base, connect, world):
    base(reject=True)
    client = connect(world(), NAV2 | {"skills": {"navigate": {"result": []}}}, replan="off")
    client.tell("robot_at(user)")
    result = client.run(tree(go("table")))
    assert result.reason.startswith("rejected") and "robot_at(user)" in result.facts


def test_a_cancel_that_is_refused_ends_the_run_as_unconfirmed(base, engine):
    base(takes=100, refuses_cancel=True)
    task = fallback({"timeout": 1, "child": go("table")}, go("counter"))
    result = engine({"cancel": 0.5}).run(tree(task))
    assert result.reason.startswith("not_stopped") and "unconfirmed" in result.reason
    assert len(result.actions) == 1


def test_a_result_that_never_comes_is_cancelled_at_the_deadline(base, connect, write):
    domain = {"version": 1, "types": {}, "predicates": {}, "skills": {"roam": {"deadline": 2}}}
    write("domain.json", domain)
    world = write("w.json", {"version": 1, "domain": "domain.json", "things": {}})
    robot = base(takes=100)
    skills = {"roam": {"action": "navigate_to_pose", "type": NAVIGATE}}
    assert connect(world, {"skills": skills}).run(tree(do("roam"))).reason.startswith("deadline")
    robot.wait_for("ended navigate_to_pose canceled")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_command_after_the_server_has_confirmed_the_cancel(
    base, spawn, world, write, ros_args, how
):
    robot = base(takes=100, stops_after=0.7)
    files = ["--world", world(), "--bindings", write("b.json", {"version": 1, **NAV2})]
    task = write("t.json", {"version": 1, "root": go("table")})
    flags = ["--robot", "ros", "--yes", "--json", "--tree", task]
    command = spawn(*BT_LLM, "run", *flags, *files, *ros_args)
    robot.wait_for("began")
    code, result = command.stop(how)
    assert (code, result["reason"]) == (130, "stopped by the user")
    assert [action["status"] for action in result["actions"]] == ["cancelled"]
    assert robot.said("ended navigate_to_pose canceled")


@pytest.mark.parametrize(
    ("root", "cause"),
    [
        (sequence(go("table"), go("counter"), reactive=True), "can go round for ever"),
        (do("place", item="coke", place="table"), r"needs holding\(coke\)"),
    ],
)
def test_a_tree_that_would_loop_is_refuted_before_any_goal(sim, connect, world, root, cause):
    robot = sim(world())
    with pytest.raises(InvalidInputError, match=cause):
        connect(world()).run(tree(root))
    assert robot.stop()[0] == 0 and not robot.said("running")


def test_a_precondition_that_turns_out_unmet_fails_by_name(sim, connect, world):
    file = world(hidden=["at(coke, counter)"])
    sim(file)
    task = sequence(go("table"), do("detect", place="table"), do("pick", item="coke"))
    assert "precondition: pick(coke) needs" in connect(file).run(tree(task)).reason


def test_two_engines_in_one_process_share_nothing(spawn, connect, world, namespace):
    tasks, robots = [], []
    for name, place in (("a", "table"), ("b", "counter")):
        remap = ["-r", f"bt_llm:__ns:={namespace}/{name}"]
        flags = ["--world", world(), "--json", "--ros-args", "-r", f"__ns:={namespace}/{name}"]
        robots.append(spawn(*BT_LLM, "ros-sim", *flags, ready="is ready"))
        client = connect(world(), first_args=remap)
        assert client.run(tree({"check": "True"}))
        tasks.append((client, client.behaviour(tree(achieve(f"robot_at({place})"))), place))
    while any(task.status != Status.SUCCESS for _, task, _ in tasks):
        for _, task, _ in tasks:
            assert task.status != Status.FAILURE
            task.tick_once()
    for (client, _, place), robot in zip(tasks, robots, strict=True):
        assert f"robot_at({place})" in set(client.facts()) & set(robot.stop()[1]["facts"])
        assert len(robot.said("running")) == 1


def test_a_timeout_goes_by_simulated_time(sim, connect, world):
    sim(world(), speed=5)  # the way takes 10 simulated seconds, and 2 by the wall
    result = connect(world()).run(tree({"timeout": 4, "child": go("table")}))
    assert result.reason.startswith("timeout") and steps(result) == ["navigate table !cancelled"]


def test_simulated_time_that_nobody_publishes_is_named(base, engine):
    base()
    client = engine({"discovery": 1}, more_args=["-p", "use_sim_time:=true"])
    with pytest.raises(UnreachableError, match="use_sim_time is set, and /clock gives no time"):
        client.run(tree(go("table")))


def test_the_clock_starts_at_zero_and_survives_a_simulators_reset(ros_args):
    with closing(Link("clock", [*ros_args, "-p", "use_sim_time:=true"])) as link:
        readings = [link.clock.has_time]
        for seconds in (500, 503, 0, 2):
            link.node.get_clock().set_ros_time_override(Time(seconds=seconds, clock_type=ROS_TIME))
            readings.append(link.clock.now())
        assert readings == [False, 0, 3, 3, 5] and link.clock.time_of((1, 0)) == 4


def test_a_clock_that_stands_still_is_named(sim, connect, world):
    robot, events = sim(world()), []
    client = connect(world(), on_event=events.append)

    def freeze():
        robot.popen.send_signal(signal.SIGSTOP)
        if any("stands still" in event.data.get("text", "") for event in events):
            client.cancel()

    assert client.run(tree({"wait": 30}), before_tick=freeze).status == "cancelled"


def test_an_action_is_remapped_by_its_name(puppet, engine):
    robot = puppet(actions={"base/go": {"type": NAVIGATE}})
    assert engine(more_args=["-r", "navigate_to_pose:=base/go"]).run(tree(go("table")))
    robot.wait_for("asked")
    pose = json.loads(robot.said("asked")[0].split(" ", 2)[2])["pose"]
    assert (pose["header"]["frame_id"], pose["pose"]["position"]["x"]) == ("map", 2)


def test_200_halts_at_random_moments_leave_no_goal_running(base, engine):
    robot, client = base(accept_after=0.005, takes=0.02, stops_after=0.005), engine()
    events = []
    assert client.run(tree(go("user")))
    task = client.behaviour(tree(sequence(go("table"), go("counter"))))
    for _, rng in seeds(200):
        asked = len(robot.said("asked"))
        task.tick_once()
        tick_until(task, lambda asked=asked: len(robot.said("asked")) > asked)
        moment = time.monotonic() + rng.uniform(0, 0.05)
        tick_until(task, lambda m=moment: time.monotonic() > m or task.status != Status.RUNNING)
        events.append(task.status)
        task.stop(Status.INVALID)
    assert client.run(tree({"check": "True"}))
    robot.wait_for("ended", len(robot.said("asked")))
    assert order(robot) == ["began", "ended"] * len(robot.said("asked"))
    assert Status.FAILURE not in events and len(robot.said("canceled")) > 20


def test_saycan_asks_a_ros_service_for_its_affordances(sim, puppet, connect, world, server):
    settings = {"planner": "saycan", "planner_options": {"affordances": "robot"}}
    impatient = connect(
        world(), NAV2 | {"timeouts": {"discovery": 1}}, **settings, **server.settings
    )
    with pytest.raises(UnreachableError, match="gave no affordances in 1 s"):
        impatient.plan("Go.")

    two_places = world(things={"user": "person", "table": "surface"}, facts=["robot_at(user)"])
    sim(two_places)
    answer = {
        "type": "bt_llm_interfaces/srv/Affordances",
        "response": {"values": [0.0, 0.5, 1.0, 0.0]},
    }
    valuer = puppet(services={"affordances": answer})
    likely = {"go to user": 0.8, "go to table": 0.1}
    goal = achieve("robot_at(table)")  # by which its ending is judged
    server.replies = [believing(server, likely), believing(server, "done"), goal]
    result = connect(two_places, **settings, **server.settings).run("Go.")
    assert result and steps(result) == ["navigate table"]
    valuer.wait_for('"skills": ["navigate", "navigate", "detect", "detect"]')
