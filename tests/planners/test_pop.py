"""The baseline LLM-POP: rounds of actions, with an evaluator between them."""

import json
import re

import pytest
from helpers import LOST_MILK, achieve, fault, steps

from bt_llm import Engine, draw_tree

FINDINGS = json.dumps({"unknown": "a riddle", "implied": "a hint", "wrong": "a slip"})
COKE = ["navigate(table)", "pick(coke)", "navigate(user)", "place(coke, user)"]


def propose(actions):
    return json.dumps({"explanation": "Because.", "actions": actions})


@pytest.fixture
def robot(kitchen, scripted):
    def robot(*proposals, world=None, goal="at(coke, user)", **options):
        scripted.replies, scripted.goal = list(map(propose, proposals)), achieve(goal)
        settings = {"planner": "pop", "planner_options": {"evaluator": "off", **options}}
        return kitchen(world, **settings, replan=None, model=scripted)

    return robot


def test_readings_go_to_the_evaluator_and_its_findings_to_the_planner(scripted):
    weigh = ["pick(red_block)", "place(red_block, table)", "pick(blue_block)"]
    scripted.replies = [propose(weigh), FINDINGS, propose(["place(blue_block, red_block)"])]
    scripted.replies += ["Fine, in no shape.", propose("done")]
    events, scripted.goal = [], achieve("at(blue_block, red_block)")
    settings = {"robot": "tabletop", "planner": "pop", "on_event": events.append}
    result = Engine("tabletop", **settings, model=scripted).run("Heavy on light.")
    assert result and result.model_calls == 6 and "at(blue_block, red_block)" in result.facts
    line = r"pick\(blue_block\): ok, pose\(blue_block\) == \[.*\], weight\(blue_block\) == 0\.3"
    assert re.search(line, scripted.questions[1]) and re.search(line, scripted.questions[2])
    assert all(words in scripted.questions[2] for words in ("a riddle", "a hint", "a slip"))
    assert "in no shape" in scripted.questions[4] and re.search(line, scripted.requests[4].text)
    systems = [request.messages[0]["content"] for request in scripted.requests]
    assert systems[0] == systems[2] != systems[1] == systems[3]
    remarks = [event.data["by"] for event in events if event.kind == "remark"]
    assert remarks == ["planner", "evaluator"] * 2 + ["planner"]


def test_the_planner_hears_of_a_failure_and_the_engine_does_not_mend_it(robot, scripted):
    slip = {"faults": [fault("pick", "slipped", call=1)]}
    result = robot(COKE, COKE[1:], "done", world=slip).run("Coke.")
    assert result and result.model_calls == 4 and not result.replans
    assert "pick(coke): slipped" in scripted.questions[1]
    assert "Still unknown" not in str(scripted.requests)


def test_the_planner_hears_what_a_look_found(robot, scripted):
    look = ["navigate(fridge)", "open(fridge)", "detect(fridge)"]
    assert robot(look, ["pick(milk)"], "done", world=LOST_MILK, goal="holding(milk)").run("Milk.")
    assert "at(milk, fridge)" in scripted.questions[1]


@pytest.mark.parametrize(
    "wrong", [["pick(coke)"], ["fly(table)"], ["navigate(table); exit()"], [], [1], "later"]
)
def test_what_the_gate_refutes_does_not_move_the_robot(robot, scripted, wrong):
    result = robot(wrong, COKE, "done").run("Coke.")
    assert result and len(result.actions) == 4 and "did none of it" in scripted.questions[1]


@pytest.mark.parametrize(
    ("proposals", "status"),
    [
        (["done"], "refused"),
        (["give up"], "refused"),
        ([COKE[:1], "give up"], "failure"),
        ([["pick(coke)"], "done"], "failure"),
        ([["pick(coke)"]] * 2, "failure"),
        ([COKE[:1], COKE[2:3]] * 4, "failure"),
    ],
)
def test_endings_that_are_no_success(robot, proposals, status):
    assert robot(*proposals).run("Coke.").status == status


def test_odd_names_and_the_schema(robot, scripted):
    world = {"things": {"user": "person", "7up": "item"}, "facts": ["robot_at(user)"]}
    world["facts"].append('at("7up", user)')
    assert steps(
        robot(["pick(7up)"], "done", world=world, goal="holding(7up)").run("Take it.")
    ) == ["pick 7up"]
    schema = scripted.requests[0].schema
    pattern = schema["properties"]["actions"]["anyOf"][0]["items"]["pattern"]
    assert re.match(pattern, "place(7up, user)") and not re.match(pattern, "pick(user)")


def test_plan_gives_the_first_round(robot):
    assert "pick(coke)" in draw_tree(robot(COKE).plan("Coke."))
