"""A question from the model, an amendment, and an instruction that refers to the last."""

import json

import pytest
from helpers import LOST_MILK, achieve, do, fallback, go, guard, seeds, sequence, tree
from jsonschema import Draft202012Validator
from random_trees import random_tree

from bt_llm import Engine, PlanningError, RefusedError, draw_tree, save_tree
from bt_llm.language.trees.tree_file import tree_data
from bt_llm.planners.formats import tree_edits

WHICH = {"ask": "Which drink?", "options": ["the coke", "the milk"]}
COKE, APPLE, SHUT = map(achieve, ("at(coke, fridge)", "at(apple, user)", "not open(fridge)"))


def by_model(node):
    return {"by": "model", **node}


def allows(request, plan):
    reply = dict.fromkeys(request.schema["required"], "") | {"plan": plan}
    return Draft202012Validator(request.schema).is_valid(reply)


@pytest.mark.parametrize("answer", [None, lambda question: None, lambda question: " \n"])
def test_a_question_that_nobody_answers_is_a_refusal_that_carries_it(kitchen, scripted, answer):
    scripted.replies = [WHICH, WHICH]
    engine = kitchen(model=scripted, answer=answer)
    result = engine.run("Bring the drink.")
    assert (result.status, result.question, result.actions) == ("refused", "Which drink?", ())
    with pytest.raises(RefusedError, match="Which drink"):
        engine.plan("Bring the drink.")


def test_the_answer_joins_the_instruction_and_there_is_no_second_question(kitchen, scripted):
    scripted.replies, asked = [WHICH, WHICH, achieve("at(coke, user)")], []
    engine = kitchen(model=scripted, answer=lambda text: asked.append(text) or "the coke")
    planned = engine.plan("Bring the drink.")
    assert asked == ["Which drink?"]
    assert planned.instruction == "Bring the drink.\nQuestion: Which drink?\nAnswer: the coke"
    assert scripted.questions[1].endswith(planned.instruction)
    assert [allows(request, WHICH) for request in scripted.requests] == [True, False, False]


def test_the_model_hears_where_a_thing_was_really_taken_from(kitchen, scripted):
    scripted.replies = [achieve("at(milk, user)"), {"refuse": "No."}, go("table"), go("user")]
    engine = kitchen(LOST_MILK, model=scripted)
    for instruction in ("Bring milk.", "Fly.", "Go to the table.", "Go back."):
        engine.run(instruction)
    assert "Just done" not in scripted.questions[0]
    recap = scripted.questions[2].partition("Just done: ")[2].splitlines()
    assert recap[:2] == ["Bring milk.", "Before that: at(milk, fridge)"]
    assert "Now: at(milk, user)" in recap and "robot_at" not in str(recap)
    assert "Before that: robot_at(user)\nNow: robot_at(table)" in scripted.questions[3]


@pytest.mark.parametrize(
    "plan",
    [
        {"wait": 5},
        {"wait": "on(lamp)"},
        {"repeat": "forever", "child": COKE},
        {"for": 60, "child": {"repeat": "forever", "child": sequence(COKE, APPLE)}},
        {"interrupt": "on(lamp)", "handler": achieve("not on(lamp)"), "child": COKE},
        {"finally": SHUT, "child": COKE},
        {"each": "x", "in": "drink", "where": "at(x, table)", "child": achieve("at(x, user)")},
        {"choose": "x", "in": "drink", "child": achieve("holding(x)")},
        {"never": "robot_at(counter)", "child": COKE},
    ],
)
def test_a_reply_may_have_every_node_for_long_jobs(kitchen, scripted, plan):
    scripted.replies = [plan]
    drawing = draw_tree(kitchen(model=scripted).plan("Work."))
    key = next(iter(plan))
    assert {"never": "keep: not robot_at(counter)"}.get(key, key) in drawing
    assert allows(scripted.requests[0], plan)


def test_a_step_that_would_never_be_reached_goes_back_to_the_model(kitchen, scripted):
    scripted.replies = [sequence({"repeat": "forever", "child": COKE}, APPLE), COKE]
    kitchen(model=scripted).plan("Work.")
    assert "for ever can have no step after it" in scripted.questions[1]


def test_the_office_offers_its_jobs_and_its_examples_fit(scripted):
    scripted.replies = [{"subtree": "patrol", "args": {"places": "room", "low": 30}}]
    assert "battery() < 30" in draw_tree(Engine("office", model=scripted).plan("Patrol."))
    scene = scripted.requests[0].scene
    assert all(f"\n{job}(" in scene for job in ("patrol", "gather", "deliver", "tidy"))


@pytest.mark.parametrize(
    "plan",
    [
        achieve("all(at(x, sink) for x in cup)"),
        {"each": "x", "in": "cup", "child": achieve("at(x, sink)")},
    ],
)
def test_a_model_may_name_a_kind_that_nobody_has_seen(scripted, plan):
    scripted.replies = [plan]
    assert "at(cup_3, sink)" in Engine("office", model=scripted).run("Cups to the sink.").facts
    assert allows(scripted.requests[0], plan) and "cup: none seen yet" in scripted.questions[0]


def without_steps(node):
    """The engine's, for a node that is new."""
    if node.get("by") == "model":
        return {key: value for key, value in node.items() if key != "how"}
    lists = {key: list(map(without_steps, node[key])) for key in node.keys() & {"sequence"}}
    return node | lists


CALL = {"name": "mine", "subtree": "fetch", "args": {"item": "pie"}}


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"append": ["close(the fridge)"]}, [COKE, CALL, by_model(SHUT)]),
        ({"insert": ["close(the fridge)"], "before": 3}, [COKE, by_model(SHUT), CALL]),
        ({"replace": 2, "with": ["place(the apple, me)"]}, [by_model(APPLE), CALL]),
        ({"remove": 2}, [CALL]),
        ({"never": "switch_on(the lamp)"}, [COKE, CALL]),
    ],
)
def test_an_amendment_is_one_edit(kitchen, scripted, edit, expected):
    scripted.replies = [edit]
    old = tree(sequence(COKE, CALL), keep=["not heated(pie)"])
    data = tree_data(kitchen(model=scripted).plan("Change it.", amend=old))
    assert without_steps(data["root"]) == sequence(*expected)
    assert data["keep"] == ["not heated(pie)", *["not on(lamp)"] * ("never" in edit)]
    assert allows(scripted.requests[0], edit)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"remove": 1}, "nothing would be left"),
        ({"remove": 9}, "from 1 to 1"),
        ({"replace": 1, "with": COKE}, "the same step"),
        ({"never": "open(fridge)"}, "no way is left"),
        ({"append": go("table")}, "would break the rule"),
        ({"append": "shut it"}, "expected a mapping"),
        (SHUT, "one of append"),
    ],
)
def test_a_bad_edit_goes_back_to_the_model(kitchen, scripted, edit, cause):
    scripted.replies = [edit, edit]
    world = {"facts": ["robot_at(user)", "at(coke, counter)"]}
    with pytest.raises(PlanningError, match=cause):
        old = tree(COKE, keep=["not robot_at(table)"])
        kitchen(world, model=scripted).plan("Change it.", amend=old)


@pytest.mark.parametrize(
    ("edit", "goal"),
    [
        ({"replace": 2, "with": achieve("at(pie, user)")}, "at(coke, fridge) and at(pie, user)"),
        ({"remove": 1}, "at(apple, user)"),
    ],
)
def test_each_part_of_a_goal_is_a_step_of_its_own(kitchen, scripted, edit, goal):
    scripted.replies, engine = [edit], kitchen(model=scripted)
    old = engine.check(tree(achieve("at(coke, fridge) and at(apple, user)"))).tree
    root = tree_data(engine.plan("Change it.", amend=old))["root"]
    assert root["achieve"] == goal and root["how"]["by"] == "engine"


def test_a_step_with_its_arguments_in_another_order_is_the_same_step(kitchen, scripted):
    scripted.replies = [{"replace": 1, "with": do("place", place="user", item="coke")}] * 2
    with pytest.raises(PlanningError, match="the same step"):
        old = tree(do("place", item="coke", place="user"))
        kitchen(model=scripted).plan("Change it.", amend=old)


def test_edits_keep_every_other_step_in_its_order():
    def goals(root):
        return [node.name for node in root.walk() if node.name] if root else []

    for seed, rng in seeds(200):
        names = (f"n{number}" for number in range(1000))

        def leaf(names=names):
            return {"name": next(names), **COKE}

        more = [lambda child: guard("True", fallback(child(), child()))]
        root = tree(random_tree(rng, leaf, lambda: "True", 3, more)).root
        new = tree({"name": "new", **SHUT}).root
        chosen = rng.choice([node for node in root.walk() if node.name])
        before, at = goals(root), goals(root).index(chosen.name)
        results = [
            (tree_edits.appended(root, new), [*before, "new"]),
            (tree_edits.inserted(root, new, chosen), [*before[:at], "new", *before[at:]]),
            (root.with_swapped(chosen, new), [*before[:at], "new", *before[at + 1 :]]),
            (tree_edits.removed(root, chosen), [*before[:at], *before[at + 1 :]]),
        ]
        assert all(goals(edited) == expected for edited, expected in results), seed


def test_the_command_line_without_a_terminal_prints_the_question(cli, server):
    server.replies = [WHICH]
    code, out, _ = cli("run", "Bring the drink.", "--json", *server.flags)
    assert (code, json.loads(out)["question"]) == (1, "Which drink?")
    assert json.loads(out)["options"] == WHICH["options"]


def test_amend_shows_the_difference_and_keeps_the_file(cli, server, tmp_path):
    old, new = tmp_path / "old.json", tmp_path / "new.json"
    save_tree(Engine().check(tree(COKE)).tree, old)
    text, server.replies = old.read_text(), [{"append": SHUT}]
    code, _, err = cli("plan", "--amend", old, "also shut the fridge", "-o", new, *server.flags)
    marked = [line for line in err.splitlines() if line[0] in "+-"]
    assert code == 0 and old.read_text() == text
    assert {line[0] for line in marked} == {"+"} and "not open(fridge)" in marked[-1]
    assert not [line for line in marked if "coke" in line]
    assert json.loads(new.read_text())["root"]["sequence"][0] == json.loads(text)["root"]
