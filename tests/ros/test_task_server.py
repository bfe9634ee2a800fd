"""The long-lived node, as a ROS client sees it."""

import json
import shlex
import signal
import time
from pathlib import Path

from action_msgs.msg import GoalStatus
from helpers import BT_LLM, LOCKED_FRIDGE, ROOT, achieve, commands, go, seeds, world_data
from ros_helpers import NAV2, POSES
from ruamel.yaml import YAML


def test_an_instruction_then_a_tree_with_the_belief_kept_between(start, client, server):
    start()
    server.replies.append(achieve("holding(coke)"))
    first = client.end(client.send(instruction="Pick up the coke."))
    assert (first.state, first.status, first.model_calls) == (
        GoalStatus.STATUS_SUCCEEDED,
        "success",
        1,
    )
    assert "action" in {each.event.kind for each in client.feedback}
    task = json.dumps({"version": 1, "params": {"to": "place"}, "root": achieve("at(coke, to)")})
    second = client.end(client.send(tree=task, arguments='{"to": "user"}'))
    assert [action["skill"] for action in second.actions] == ["navigate", "place"]


def test_a_question_ends_the_task_and_carries_its_options(start, client, server):
    start()
    server.replies.append({"ask": "Which?", "options": ["the coke", "the milk"]})
    end = client.end(client.send(instruction="Bring that drink."))
    assert (end.status, end.question, end.options) == (
        "refused",
        "Which?",
        ["the coke", "the milk"],
    )


def test_bad_goals_are_named_and_the_node_goes_on(start, client):
    robot, _ = start()
    for fields, cause in [
        ({}, "either an instruction or a tree"),
        ({"tree": "/etc/passwd"}, "not valid JSON"),
        ({"root": go("tabel")}, "did you mean 'table'"),
        ({"root": go("table"), "arguments": "[]"}, "JSON object"),
    ]:
        end = client.end(client.send(**fields))
        assert (end.state, end.status) == (
            GoalStatus.STATUS_ABORTED,
            "invalid",
        ) and cause in end.reason
    assert not robot.said("running")
    assert client.end(client.send(go("table"))).status == "success"


def test_a_cancel_stops_the_robot(start, client):
    robot, _ = start(speed=0.1)
    first = client.send(go("table"))
    robot.wait_for("navigate(table): running")
    client.get(first.cancel_goal_async())
    end = client.end(first)
    assert (end.state, end.actions[0]["status"]) == (GoalStatus.STATUS_CANCELED, "cancelled")
    robot.wait_for("navigate(table): cancelled")
    assert client.end(client.send({"check": "robot_at(user)"})).status == "success"


def test_facts_are_taken_before_a_task_and_during_one(start, client):
    start()
    assert (
        client.end(client.send({"check": "heated(pie)"}, facts=["heated(pie)"])).status == "success"
    )
    waiting = client.send({"wait": "heated(coke)"})
    client.until(lambda: any(each.event.kind == "tree" for each in client.feedback))
    assert client.end(client.send(facts=["hot(coke)"])).status == "invalid"
    assert client.end(client.send(facts=["heated(coke)"])).status == "success"
    assert client.end(waiting).status == "success"


def test_a_cancel_does_not_wait_for_the_model(start, client, server):
    start()
    server.replies.append(server.hang)
    handle = client.send(instruction="Think.")
    client.until(lambda: server.requests)
    client.get(handle.cancel_goal_async())
    assert client.end(handle).state == GoalStatus.STATUS_CANCELED


def test_the_tree_and_a_replacement_each_wait_for_approval(start, client, server):
    robot, _ = start([], faults=[LOCKED_FRIDGE])
    server.replies.append(achieve("at(coke, user)"))
    handle = client.send(achieve("at(milk, user)"))
    first = client.proposal()
    assert "do open(fridge)" in first.proposal
    assert not client.answer("another", True) and not robot.said("running")
    assert client.answer(first.proposal_id, True)
    second = client.proposal(other_than=first)
    assert "+ achieve at(coke, user)" in second.proposal
    assert not client.answer(first.proposal_id, True), "an old yes approves nothing new"
    assert client.answer(second.proposal_id, False)
    assert "not approved" in client.end(handle).reason and not robot.said("table")


def test_no_answer_in_time_is_a_no(start, client):
    robot, _ = start(["--approval-timeout", "0.3"])
    assert client.end(client.send(go("table"))).status == "cancelled"
    assert not robot.said("running")


def test_a_signal_stops_the_robot_and_tells_the_client(start, client):
    robot, node = start(speed=0.1)
    result = client.send(go("table")).get_result_async()
    robot.wait_for("running")
    assert node.stop(signal.SIGTERM)[0] == 0
    assert client.get(result).result.status == "cancelled"
    robot.wait_for("navigate(table): cancelled")


def test_an_idle_node_goes_on_cancelling_a_goal_whose_stop_is_unconfirmed(
    puppet, spawn, world, write, ros_args, client
):
    script = {"type": "nav2_msgs/action/NavigateToPose", "takes": 99}
    robot = puppet(actions={"navigate_to_pose": script})
    bindings = write("b.json", {"version": 1, **NAV2, "timeouts": {"silence": 1, "discovery": 5}})
    flags = ["--world", world(), "--bindings", bindings, "--yes", "--json"]
    node = spawn(*BT_LLM, "ros-serve", *flags, *ros_args, ready="Serving")
    handle = client.send(go("table"))
    robot.wait_for("began")
    robot.popen.send_signal(signal.SIGSTOP)
    assert client.get(handle.get_result_async()).result.may_be_moving
    refused = client.end(client.send(go("counter")))
    assert (refused.status, refused.may_be_moving) == ("unreachable", True)
    assert "the stop of navigate(table) is still unconfirmed" in refused.reason
    robot.popen.send_signal(signal.SIGCONT)
    node.wait_for("The stop of navigate(table) is now confirmed")
    robot.wait_for("ended navigate_to_pose canceled")
    assert len(robot.said("asked")) == 1
    assert not client.end(client.send({"check": "True"})).may_be_moving


def usage(process):
    folder = Path(f"/proc/{process.popen.pid}")
    status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
    handles = len(list((folder / "fd").iterdir()))
    return int(status["Threads"]), handles, int(status["RssAnon"].split()[0])


def test_many_tasks_leak_no_threads_handles_or_memory(start, client):
    _, node = start(speed=10_000)

    def run(count):
        for index in range(count):
            goal = achieve(f"robot_at({('table', 'counter')[index % 2]})")
            end = client.end(client.send(goal))
            assert (end.status, len(end.actions)) == ("success", 1), end
        return usage(node)

    (threads, handles, kilobytes), after = run(100), run(100)
    assert after[0] <= threads and after[1] <= handles
    assert after[2] - kilobytes < 2_000, "that would be 20 kB a task"


def test_ctrl_c_at_any_moment_ends_the_node_and_the_simulator_cleanly(start):
    for _, rng in seeds(2):
        robot, node = start()
        time.sleep(rng.uniform(0, 0.3))
        assert (node.stop()[0], robot.stop()[0]) == (0, 0)


def test_the_commands_of_the_docs(sim, spawn, client, server, write, ros_args, tmp_path):
    """These wheels have no `ros2`, so a client sends what its two commands would."""
    run, serve, send, approve = map(shlex.split, commands(ROOT / "docs/guides/ros.md")[-4:])
    write("bindings.yaml", {"version": 1, "include": ["nav2", "detections", "arm"], "poses": POSES})
    home = write("world.yaml", world_data())
    ros_args += ["-r", "/clock:=clock"]
    more = [*server.flags, "--json", *ros_args, "-p", "use_sim_time:=true"]
    server.replies = [achieve("at(coke, user)")] * 2

    robot = sim(home, "--bindings", tmp_path / "bindings.yaml")
    code, result = spawn(*BT_LLM, *run[1:], "--yes", *more, cwd=tmp_path).result()
    assert code == 0, result
    robot.stop()

    sim(home, "--bindings", tmp_path / "bindings.yaml")
    spawn(*BT_LLM, *serve[1:], *more, cwd=tmp_path, ready="Serving")
    assert send[-3:-1] == ["/bt_llm/execute_task", "bt_llm_interfaces/action/ExecuteTask"]
    assert approve[-3:-1] == ["/bt_llm/approve", "bt_llm_interfaces/srv/Approve"]
    handle = client.send(**YAML().load(send[-1]))
    assert client.answer(
        **YAML().load(approve[-1].replace("ID", f"'{client.proposal().proposal_id}'"))
    )
    assert client.end(handle).status == "success"
