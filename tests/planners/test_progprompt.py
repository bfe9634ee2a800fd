"""The baseline ProgPrompt: a Python program of skills and assertions."""

import ast
import json

import pytest
from helpers import EXAMPLES, achieve, fault, steps

from bt_llm import Engine, InvalidInputError, PlanningError, draw_tree, load_tree, save_tree

PROGRAM = """\
    # 1: get the coke
    navigate('table')
    pick('coke')
    assert holding('coke'), pick('coke')
    # 2: hand it over
    navigate(user)
    place(item='coke', place='user')
"""
FETCH = ["navigate table", "pick coke", "navigate user", "place coke user"]
SLIP = {"faults": [fault("pick", "slipped", call=1)]}


@pytest.fixture
def robot(kitchen, scripted):
    def robot(*replies, world=None, replan=None, **options):
        scripted.replies, scripted.goal = list(replies), achieve("at(coke, user)")
        settings = {"planner": "progprompt", "planner_options": options, "replan": replan}
        return kitchen(world, **settings, model=scripted)

    return robot


def prompt(scripted):
    return "\n".join(message["content"] for message in scripted.requests[0].messages)


def test_the_prompt_is_a_python_program_that_ends_with_the_header(robot, scripted):
    assert steps(robot(PROGRAM).run("Bring me the coke!")) == FETCH
    module = ast.parse(prompt(scripted) + "\n    pass")
    functions = [node.name for node in module.body if isinstance(node, ast.FunctionDef)]
    assert len(functions) > 3 and functions[-1] == "bring_me_the_coke"
    assert "switch_on" in [alias.name for alias in module.body[0].names]
    assert scripted.requests[0].schema is None
    assert "# Known: at(coke, table)\ndef bring_me" in scripted.questions[0]


@pytest.mark.parametrize(
    ("said", "known", "shown"),
    [("Milk", "at(milk, fridge), not open(fridge)", "cocoa"), ("Coke", "at(coke, table)", "pen")],
)
def test_the_example_most_like_the_task_stands_beside_it(robot, scripted, said, known, shown):
    scripted.similarities = lambda text, others: [other == "hold the item" for other in others]
    robot(PROGRAM).plan(said)
    example, task = scripted.questions[0].split("# Known: ")[-2:]
    assert f"def hold_the_{shown}():" in example and f"pick('{shown}')" in example
    assert ("open('locker')" in example) == (said == "Milk")
    assert task == f"{known}\ndef {said.lower()}():"


def test_a_draft_in_the_thoughts_is_not_run(robot):
    draft = "Perhaps:\n```python\nnavigate('lamp')\n```\nNo.\n"
    assert steps(robot(f"{draft}</think>\n{PROGRAM}").run("Coke.")) == FETCH
    for reply in (f"<think>{draft}", f"{draft}</think>", draft + PROGRAM):
        result = robot(reply).run("Coke.")
        assert (result.status, result.actions) == ("failure", ())


def test_a_comment_is_a_subtree_and_an_assertion_a_fallback(robot, tmp_path):
    save_tree(robot(PROGRAM).plan("Coke."), tmp_path / "t.json")
    first, second = json.loads((tmp_path / "t.json").read_text())["root"]["sequence"]
    assert (first["name"], second["name"]) == ("get the coke", "hand it over")
    check, recovery = first["sequence"][-1]["fallback"]
    assert (check["check"], recovery["do"]) == ("holding(coke)", "pick")
    assert steps(robot().run(load_tree(tmp_path / "t.json"))) == FETCH


def test_an_assertion_recovers_and_without_it_nobody_does(robot, scripted):
    result = robot(PROGRAM, world=SLIP).run("Coke.")
    assert result and steps(result)[1:3] == ["pick coke !slipped", "pick coke"]
    result = robot(PROGRAM, world=SLIP, assertions="off").run("Coke.")
    assert (result.status, result.model_calls, result.replans) == ("failure", 1, ())
    assert result.reason.startswith("slipped") and "assert" not in str(scripted.requests[1])
    assert robot(PROGRAM, world=SLIP, assertions="off", replan="engine").run("Coke.")


@pytest.mark.parametrize("answers", [[], ['{"is_true": true}']])
def test_an_assertion_that_holds_anyway_hides_no_failure(robot, answers):
    program = "navigate('table')\npick('coke')\nassert robot_at('table'), pick('coke')"
    by = "model" if answers else "belief"
    assert robot(program, *answers, world=SLIP, assertions=by).run("Coke.").status == "failure"


def test_a_wrong_answer_to_the_last_assertion_hides_no_failure(robot):
    program = PROGRAM.partition("# 2")[0]
    result = robot(program, '{"is_true": true}', world=SLIP, assertions="model").run("Coke.")
    assert result.reason.startswith("slipped")


def test_a_retry_makes_up_for_a_step_however_its_arguments_are_ordered(robot):
    program = PROGRAM.partition("# 2")[0] + "navigate(user)\nplace(place='user', item='coke')\n"
    program += "assert at('coke', 'user'), place('coke', 'user')"
    answers = '{"is_true": true}', '{"is_true": false}'
    world = {"faults": [fault("place", "blocked", call=1)]}
    result = robot(program, *answers, world=world, assertions="model").run("Coke.")
    assert result and steps(result)[-2:] == ["place coke user !blocked", "place coke user"]


def test_comments_can_be_switched_off(robot, scripted):
    assert "hand it over" not in draw_tree(robot(PROGRAM, comments=False).plan("Coke."))
    assert "# 1:" not in prompt(scripted)


@pytest.mark.parametrize(("answer", "status"), [("false", "success"), ("true", "failure")])
def test_the_model_answers_assertions_from_the_state(robot, scripted, answer, status):
    engine = robot(PROGRAM, f'{{"is_true": {answer}}}', world=SLIP, assertions="model")
    result = engine.run("Coke.")
    assert result.status == status and not scripted.replies
    assert "at table: coke" in scripted.questions[1] and "holding(coke)" in scripted.questions[1]


def test_the_engine_adds_no_step_unless_it_is_asked_to(robot):
    hasty = "pick('coke')\nplace('coke', 'user')"
    result = robot(hasty).run("Coke.")
    assert result.status == "failure" and "robot_at(table)" in result.reason and not result.actions
    assert steps(robot(hasty, expand="on").run("Coke.")) == FETCH


@pytest.mark.parametrize(
    "reply",
    [
        PROGRAM.lstrip(),
        PROGRAM.replace("'coke')\n", "'Coke')\n").replace("'table'", "'Tables'"),
        PROGRAM.replace("\n", "\r\n").replace("    ", "\t"),
        f"```python\ndef coke():\n{PROGRAM}```",
        f"from actions import pick\ndef coke():\n    '''Fetch.'''\n{PROGRAM}    return\n",
        f"{PROGRAM}    return\n    navigate('lamp')",
        f"{PROGRAM}\ndef next_task():\n    navigate('lamp')",
    ],
)
def test_a_reply_as_models_really_write_it(robot, reply):
    assert steps(robot(reply).run("Coke.")) == FETCH


@pytest.mark.parametrize(
    "line",
    [
        "__import__('pathlib').Path('ran').touch()",
        "navigate(open('ran', 'w'))",
        "assert open('ran', 'w')",
        "import os",
        "while True: navigate('table')",
        "navigate('table', 'user')",
        "navigate('table', place='user')",
        "navigate(**{'place': 'table'})",
        "navigate('attic')",
        "navigate({1, 2})",
        "fly('table')",
        "navigate('table'",
        "navigate(" + "-" * 5000 + "1)",
        "navigate('\0')",
        "navigate(0x" + "f" * 5000 + ")",
        "def another_task():\n    navigate('table')",
        "# only words",
        "assert robot_at('user')",
    ],
    ids=lambda line: ascii(line[:30]),
)
def test_what_is_no_program_of_skills_is_never_run(robot, tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(PlanningError):
        robot(line).plan("Coke.")
    assert not (tmp_path / "ran").exists()


def test_another_domain(scripted):
    scripted.replies = ["pass"]
    Engine(EXAMPLES / "depot.yaml", planner="progprompt", model=scripted).run("Work.")
    assert "pallet" in prompt(scripted) and "coke" not in prompt(scripted)


@pytest.mark.parametrize("options", [{"comments": "no"}, {"evaluator": "off"}, {"model": "x"}])
def test_a_wrong_option_is_named(robot, options):
    with pytest.raises(InvalidInputError, match=next(iter(options))):
        robot(**options)
