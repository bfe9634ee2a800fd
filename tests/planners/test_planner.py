"""The default planner: from an instruction, through the model's replies, to a verified tree."""

import re

import pytest
from helpers import (
    EXAMPLES,
    LOCKED_FRIDGE,
    LOST_MILK,
    THINGS,
    achieve,
    do,
    fallback,
    go,
    sequence,
    steps,
    tree,
)
from jsonschema import Draft202012Validator

from bt_llm import Engine, InvalidInputError, draw_tree


def test_an_instruction_becomes_actions(kitchen, scripted):
    scripted.replies = [{**achieve("holding(coke)"), "by": "person"}]
    events = []
    result = kitchen(model=scripted, on_event=events.append).run("grab the coke")
    assert (steps(result), result.model_calls) == (["navigate table", "pick coke"], 1)
    (ran,) = [event.data["tree"] for event in events if event.kind == "tree"]
    assert (ran["instruction"], ran["root"]["by"]) == ("grab the coke", "model")


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (do("pick", item="coke"), "needs robot_at(table)"),
        (achieve("at(cola, user)"), "there is no item 'cola'"),
        (achieve("__import__('os').system('true')"), "is no condition"),
        ({"teleport": "user"}, "there is no key 'teleport'"),
        (achieve("on(lamp) and on(lamp)"), "repeats on(lamp)"),
        (achieve("at(coke, table)"), "true already"),
        ("Sure! Here is the plan.", "not valid JSON"),
        ('{"plan": 1}', "the reply must be"),
    ],
)
def test_a_bad_reply_goes_back_with_the_reason(kitchen, scripted, bad, reason):
    scripted.replies = [bad, achieve("holding(coke)")]
    result = kitchen(model=scripted).run("grab the coke")
    assert (result.status, result.model_calls) == ("success", 2)
    assert reason in scripted.requests[1].messages[-1]["content"]


@pytest.mark.parametrize(("items", "calls"), [(["coke", "pie", "milk"], 3), (["pie", "pie"], 2)])
def test_the_attempts_are_bounded(kitchen, scripted, items, calls):
    scripted.replies = [do("pick", item=item) for item in items]
    result = kitchen(model=scripted).run("grab something")
    assert (result.status, result.model_calls, result.actions) == ("failure", calls, ())


@pytest.mark.parametrize(
    "reply",
    [{"refuse": "No unicorn."}, '```json\n{"plan": {"refuse": "No unicorn."}}\n```'],
)
def test_the_model_can_refuse(kitchen, scripted, reply):
    scripted.replies = [reply]
    result = kitchen(model=scripted).run("bring the unicorn")
    assert (result.status, result.reason) == ("refused", "No unicorn.")


def test_a_model_that_insists_that_nothing_is_to_be_done_is_believed(kitchen, scripted):
    scripted.replies = [achieve("not open(fridge)")] * 2
    result = kitchen(model=scripted).run("shut the fridge")
    assert (result.status, result.model_calls) == ("success", 2)
    assert [action["skill"] for action in result.actions] == ["navigate", "detect"]


def test_a_goals_filter_means_the_things_that_pass_it_now(kitchen, scripted):
    clear = achieve("all(at(x, fridge) for x in item if at(x, counter))")
    scripted.replies = [clear] * 3
    result = kitchen(model=scripted).run("move all that is on the counter to the fridge")
    assert {"at(apple, fridge)", "at(pie, fridge)", "at(coke, table)"} <= set(result.facts)
    unsure = kitchen(LOST_MILK, model=scripted).run("the same")
    assert "does not know for which things at(x, counter)" in unsure.reason
    scripted.replies = [sequence(achieve("at(coke, counter)"), clear)] * 2
    assert "name the things" in kitchen(model=scripted).run("coke first").reason


@pytest.mark.parametrize("key", [{"stop_if": "on(lamp)"}, {"guard": "not on(lamp)"}])
def test_stop_if_is_a_guard(kitchen, scripted, key):
    scripted.replies = [sequence(go("user"), {**key, "child": go("table")})]
    assert "guard not on(lamp)" in draw_tree(kitchen(model=scripted).plan("go"))


def test_a_goal_that_is_always_true_is_never_accepted(kitchen, scripted):
    scripted.replies = [achieve("all(at(coke, x) for x in place if x not in place)")] * 2
    assert "asks nothing" in kitchen(model=scripted).run("the coke").reason


def test_a_fallback_behind_an_impossible_goal_is_not_idle(kitchen, scripted):
    scripted.replies = [fallback(achieve("holding(coke) and holding(pie)"), achieve("on(lamp)"))]
    assert kitchen(model=scripted).run("juggle, or else the lamp")


def test_the_model_is_offered_the_subtrees_that_fit(kitchen, scripted):
    scripted.replies = [{"subtree": "fetch", "args": {"item": "pie"}}, achieve("wrapped(paint)")]
    assert "at(pie, user)" in kitchen(model=scripted).run("fetch the pie").facts
    assert Engine(EXAMPLES / "depot.yaml", model=scripted).run("wrap the paint")
    assert "put_away(item, container)" in str(scripted.requests[0])
    assert not re.search("put_away|fridge|gripper|at\\(item", str(scripted.requests[1]))


def test_the_model_is_not_told_what_is_hidden(kitchen, scripted):
    scripted.replies = [go("table")] * 2
    faults = [{"skill": "open", "fail": "locked"}]
    for world in (LOST_MILK, {**LOST_MILK, "hidden": ["at(milk, table)"], "faults": faults}):
        kitchen(world, model=scripted).plan("go to the table")
    assert scripted.requests[0] == scripted.requests[1]
    assert "at(milk, ?)" in scripted.requests[0].messages[-1]["content"]


def test_the_schema_of_a_replacement_allows_this_scene_and_no_other(kitchen, scripted):
    scripted.replies = [{"refuse": "No."}]
    things = {**THINGS, "7up": "item", "水杯": "item", "a.b (c)": "item"}
    engine = kitchen({"things": things, "faults": [LOCKED_FRIDGE]}, model=scripted, replan="model")
    engine.run(tree(achieve("at(milk, user)")))
    schema = scripted.requests[0].schema
    allowed = Draft202012Validator(
        {**schema["properties"]["plan"], "$defs": schema["$defs"]}
    ).is_valid

    look = do("detect", place="table")
    assert allowed(achieve("at(7up, user)"))
    assert allowed(achieve("at('7up', user) and not at(水杯, table) and holding('a.b (c)')"))
    assert allowed(achieve("count(at(x, user) for x in drink if x != coke) >= 2"))
    assert allowed(fallback({"stop_if": "on(lamp)", "child": sequence(look, look)}, look))
    assert not allowed(achieve("at(unicorn, user)"))
    assert not allowed(achieve("open(table)"))
    assert not allowed(achieve("all(at(x, user) for x in container)"))
    assert not allowed(achieve("holding('aXb c')"))
    assert not allowed(do("detect", place="coke"))
    assert not allowed(sequence(sequence(sequence(sequence(look)))))


def test_the_model_may_leave_odd_names_unquoted(kitchen, scripted):
    odd = {"7up": "item", "2": "item", "coffee mug": "item", "mug": "item"}
    goal = (
        "not holding(7up) or at(coffee mug, user) or count(holding(x) for x in item if x != 2) >= 2"
    )
    scripted.replies = [sequence(achieve(goal), go("table"))]
    planned = kitchen({"things": THINGS | odd}, model=scripted).plan("anything")
    assert str(planned.root.children[0].condition) == (
        'not holding("7up") or at("coffee mug", user) or '
        'count(holding(x) for x in item if x != "2") >= 2'
    )


@pytest.mark.parametrize(
    "instruction", [" ", "go " * 1000, "\udcff"], ids=["empty", "long", "bytes"]
)
def test_a_bad_instruction_reaches_no_model(kitchen, scripted, instruction):
    with pytest.raises(InvalidInputError):
        kitchen(model=scripted).run(instruction)
    assert not scripted.requests


@pytest.mark.parametrize(
    ("condition", "world", "end"),
    [
        ("at(coke, table)", {}, "holding(pie)"),
        ("on(lamp)", {}, "open(fridge)"),
        ("at(milk, fridge)", LOST_MILK, "holding(pie)"),
        ("at(milk, table)", LOST_MILK, "open(microwave)"),
    ],
)
def test_an_if_takes_one_branch_and_looks_first_if_it_must(
    kitchen, scripted, condition, world, end
):
    otherwise = achieve("open(microwave)" if world else "open(fridge)")
    scripted.replies = [{"if": condition, "then": achieve("holding(pie)"), "else": otherwise}]
    result = kitchen(world, model=scripted).run("it depends")
    assert result and end in result.facts
    assert ("holding(pie)" in result.facts) != (otherwise["achieve"] in result.facts)


def test_an_if_that_does_not_apply_is_not_sent_back_as_idle(kitchen, scripted):
    scripted.replies = [{"if": "on(lamp)", "then": achieve("holding(pie)")}]
    result = kitchen(model=scripted).run("if the lamp is on, the pie")
    assert (result.status, result.actions) == ("success", ())


def test_a_slip_within_an_if_is_mended(kitchen, scripted):
    scripted.replies = [{"if": "not on(lamp)", "then": achieve("holding(pie)"), "else": go("lamp")}]
    slip = {"faults": [{"skill": "pick", "fail": "slipped", "call": 1}]}
    assert "holding(pie)" in kitchen(slip, model=scripted, replan="engine").run("pie").facts


@pytest.mark.parametrize(("among", "known"), [("pie", "pie"), ("drink", "coke, milk")])
def test_more_than_there_are_is_refused_and_not_bargained_down(kitchen, scripted, among, known):
    three = achieve(f"on(lamp) and count(at(x, user) for x in {among}) >= 3")
    scripted.replies = [three, fallback(three, go("table"))]
    engine = kitchen(model=scripted)
    assert engine.run("three").reason == f"That takes 3, and the robot knows of only {known}."
    assert steps(engine.run("three, or else go")) == ["navigate table"]
