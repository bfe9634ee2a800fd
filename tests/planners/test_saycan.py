"""The baseline SayCan, with a server that gives probabilities as vLLM does."""

import math
import re

import pytest
from helpers import FACTS, LOST_MILK, achieve, believing, fault, steps

from bt_llm import InvalidInputError, UnreachableError, draw_tree, load_log

COKE = [{"pick up coke": 0.8, "go to table": 0.1}, "pick up coke", "go to user", "put coke at user"]
FETCH = ["navigate table", "pick coke", "navigate user", "place coke user"]


@pytest.fixture
def robot(kitchen, server):
    def robot(*likely, world=None, options=None, **settings):
        goals = [achieve("at(coke, user)")] * 2 if "done" in str(likely) else []
        server.replies = [*(believing(server, each) for each in likely), *goals]
        settings = {"planner": "saycan", "planner_options": options, "replan": None, **settings}
        return kitchen(world, **settings, **server.settings)

    return robot


def test_each_step_is_the_best_by_say_times_can_and_joins_the_prompt(robot, server):
    events = []
    result = robot(*COKE, "done", on_event=events.append).run("Bring the coke.")
    assert result and steps(result) == FETCH and result.model_calls == 6
    assert server.requests[-2]["prompt"][-1].endswith(
        "Human: Bring the coke.\nRobot:\n1. go to table\n2. pick up coke\n3. go to user\n"
        "4. put coke at user\n5. done\n"
    )
    first = next(event.data["options"] for event in events if event.kind == "scores")
    assert first[0] == pytest.approx(
        {"text": "go to table", "say": 0.1, "can": 0.95, "combined": 0.095}
    )
    assert first[-1] == pytest.approx({"text": "pick up coke", "say": 0.8, "can": 0, "combined": 0})


def test_taking_an_object_away_changes_the_choice(robot):
    likely = {"pick up apple": 0.6, "pick up pie": 0.3}
    facts = ["robot_at(counter)", *FACTS[1:]]
    gone = [fact for fact in facts if "apple" not in fact]
    assert steps(robot(likely, "done", world={"facts": facts}).run("Food.")) == ["pick apple"]
    assert steps(robot(likely, "done", world={"facts": gone}).run("Food.")) == ["pick pie"]


def test_a_look_is_worth_something_only_while_it_may_teach(robot):
    likely = {"look at user": 0.9, "done": 0.05}
    assert steps(robot(likely, likely, world=LOST_MILK).run("Look.")) == ["detect user"]


def test_without_affordances_the_gate_still_stops_an_impossible_step(robot):
    result = robot(COKE[0], "done", options={"affordances": "off"}).run("Coke.")
    assert result.status == "failure" and "robot_at(table)" in result.reason and not result.actions


def test_a_failure_that_nothing_made_up_for_is_no_success(robot):
    slip = {"faults": [fault("pick", "slipped", call=1)]}
    result = robot(*COKE[:3], "done", world=slip).run("Coke.")
    assert result.status == "failure" and result.reason.startswith("slipped")
    assert robot(*COKE[:2], *COKE[1:], "done", world=slip).run("Coke.")


def test_doing_nothing_and_never_ending_are_no_success(robot):
    assert robot("done").run("Fly.").status == "refused"
    result = robot(*["go to table", "go to user"] * 11).run("Pace.")
    assert (result.status, len(result.actions)) == ("failure", 20)


def test_plan_simulates_each_step_and_moves_nothing(robot):
    engine = robot(*COKE, "done")
    assert "place(coke, user)" in draw_tree(tree := engine.plan("Coke."))
    assert steps(engine.run(tree)) == FETCH


def test_expansion_on_request(robot):
    result = robot("put coke at user", "done", options={"expand": True}).run("Coke.")
    assert steps(result) == FETCH


def test_each_step_is_approved_and_a_no_ends_the_task(robot):
    answers = iter([True, False])
    result = robot(*COKE, approve=lambda proposal: next(answers)).run("Coke.")
    assert (result.status, steps(result)) == ("cancelled", FETCH[:1])


def test_a_value_function(robot):
    def wary(calls):
        return [0.01 if args == {"place": "table"} else 1 for _, args in calls]

    likely = {"go to table": 0.8, "go to counter": 0.1}
    result = robot(likely, "done", options={"affordances": wary}).run("Go.")
    assert steps(result) == ["navigate counter"]


@pytest.mark.parametrize(
    ("function", "error"),
    [
        (lambda calls: [1], InvalidInputError),
        (lambda calls: [math.nan] * len(calls), InvalidInputError),
        (lambda calls: 1 / 0, UnreachableError),
        ("robot", InvalidInputError),
    ],
)
def test_a_broken_value_function_moves_nothing(robot, function, error):
    with pytest.raises(error, match="value function"):
        robot("go to table", options={"affordances": function}).run("Go.")


@pytest.mark.parametrize(
    "reply",
    [
        (404, {"error": {"message": "not a completion model"}}),
        (400, {"error": {"message": "echo does not go with logprobs"}}),
        (200, {"choices": [{"index": 0, "text": "2", "logprobs": None}]}),
        (200, {"choices": []}),
        (405, {}),
        (501, {}),
    ],
)
def test_a_server_without_probabilities_is_told_apart(robot, server, reply):
    engine = robot()
    server.replies = [reply]
    with pytest.raises(InvalidInputError, match="does not tell the probability"):
        engine.run("Coke.")


@pytest.mark.parametrize("probability", [1e300, float("nan")])
def test_what_is_no_probability_chooses_no_step(robot, server, probability):
    engine = robot()
    server.replies = [believing(server, {"go to table": probability})]
    with pytest.raises(InvalidInputError, match="does not tell the probability"):
        engine.run("Coke.")


def test_a_model_that_goes_away_mid_task_gives_a_result(robot, server):
    engine = robot("go to table")
    server.replies.append(None)
    result = engine.run("Coke.")
    assert (result.status, steps(result)) == ("unreachable", FETCH[:1])


def test_the_bars_in_the_terminal_the_log_and_its_replay(cli, server, tmp_path):
    server.replies = [believing(server, each) for each in [*COKE, "done"]]
    server.replies.append(achieve("at(coke, user)"))
    log = tmp_path / "run.jsonl"
    code, out, _ = cli("run", "Coke.", "--planner", "saycan", "--log", log, *server.flags)
    row = r"pick up coke +█{8} 0\.8 +·{8} 0 +·{8} 0 "
    assert code == 0 and re.search(row, out) and re.search(row, cli("replay", "--text", log)[1])
    assert [event.kind for event in load_log(log)].count("scores") == 5
