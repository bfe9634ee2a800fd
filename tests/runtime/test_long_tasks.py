"""wait, interrupt, finally, each, choose, an endless repeat, and rules."""

import itertools
import json
import threading

import pytest
from helpers import (
    LOCKED_FRIDGE,
    LOST_MILK,
    achieve,
    check,
    do,
    fallback,
    fault,
    go,
    guard,
    seeds,
    sequence,
    steps,
    tree,
)
from random_trees import random_tree

from bt_llm import Engine, InvalidInputError, RefusedError, load_tree, save_tree
from bt_llm.planners.tree import TreePlanner
from bt_llm.testing import ScriptedModel

LAMP_ON = {"time": 5, "set": ["on(lamp)"], "seen": True}
HOME = achieve("robot_at(user)")


def each(kind, child, word="each", **keys):
    return {word: "x", "in": kind, "child": child, **keys}


def interrupt(child):
    return {"interrupt": "on(lamp)", "handler": achieve("not on(lamp)"), "child": child}


def test_the_new_nodes_are_saved_as_they_were_written(tmp_path):
    body = each(
        "things", sequence({"wait": "$seconds"}, {"wait": "at(x, user)"}), where="holding(x)"
    )
    child = {"for": 5, "child": interrupt({"child": body, "finally": HOME})}
    root = {"repeat": "forever", "until": "on(lamp)", "child": child}
    params = {"things": {"kind_of": "item"}, "seconds": {"type": "number"}}
    data = {"$schema": "tree.json", "version": 1, "params": params, "root": root}
    data["keep"] = ["not open(fridge)"]
    save_tree(load_tree(data), tmp_path / "t.json")
    assert json.loads((tmp_path / "t.json").read_text()) == data


@pytest.mark.parametrize(
    ("root", "fields", "cause"),
    [
        ({"wait": 0}, {}, "minimum"),
        ({"wait": "5"}, {}, "is no condition"),
        ({"wait": "False"}, {}, "waits for what is never true"),
        ({"repeat": "always", "child": HOME}, {}, '"forever"'),
        (
            {"repeat": "forever", "child": sequence(go("table"), do("pick", item="coke"))},
            {},
            r"pick\(coke\) needs",
        ),
        ({"interrupt": "on(lamp)", "child": HOME}, {}, "handler"),
        (each("drinks", HOME), {}, "did you mean 'drink'"),
        (each("drink", go("$x")), {}, "must be of the type place"),
        (each("drink", each("fruit", HOME)), {}, "x is a parameter or a variable already"),
        (
            fallback(check("on(lamp)"), {"finally": HOME, "child": HOME}, reactive=True),
            {},
            "clean-up",
        ),
        (go("table"), {"keep": ["not robot_at(tabel)"]}, "did you mean 'table'"),
        (go("table"), {"keep": ["not robot_at(table)"]}, "would break the rule"),
        (achieve("at(milk, user)"), {"keep": ["not open(fridge)"]}, "keeps not open"),
        (
            {"finally": go("table"), "child": HOME},
            {"keep": ["not robot_at(table)"]},
            "break the rule",
        ),
    ],
)
def test_a_mistake_is_named_before_anything_moves(kitchen, root, fields, cause):
    with pytest.raises(InvalidInputError, match=cause):
        kitchen().run(tree(root, **fields))


def test_a_wait_depends_on_the_world_and_a_pause_does_not(kitchen):
    engine = kitchen({"faults": [LAMP_ON]})
    assert engine.check(tree({"wait": "on(lamp)"})).depends_on == ("on(lamp)",)
    assert engine.check(tree({"wait": 3600})).verdict == "proved"
    assert engine.run(tree(sequence({"wait": "on(lamp)"}, {"wait": 3600})))


def test_an_interrupted_goal_goes_on_from_where_the_handler_left_the_robot(kitchen):
    root = interrupt(sequence(achieve("at(apple, table)"), achieve("at(coke, user)")))
    result = kitchen({"faults": [LAMP_ON | {"time": 31}]}).run(tree(root))
    assert result and steps(result)[4:] == [
        *("pick coke !cancelled", "navigate lamp", "switch_off lamp"),
        *("navigate table", "pick coke", "navigate user", "place coke user"),
    ]


def test_a_step_that_a_handler_has_made_impossible_fails_by_name(kitchen):
    root = interrupt(sequence(go("table"), do("pick", item="coke")))
    result = kitchen({"faults": [LAMP_ON | {"time": 12}]}).run(tree(root))
    assert result.reason.startswith("precondition: pick(coke)")


@pytest.mark.parametrize(
    ("wrap", "code"),
    [
        (lambda node: node, "locked"),
        (lambda node: guard("not on(lamp)", node), "guard"),
        (lambda node: {"timeout": 5, "child": node}, "timeout"),
    ],
)
def test_a_clean_up_runs_however_its_child_ends(kitchen, wrap, code):
    root = wrap({"finally": go("counter"), "child": achieve("at(milk, user)")})
    result = kitchen({"faults": [LAMP_ON, LOCKED_FRIDGE]}).run(tree(root))
    assert result.reason.startswith(code) and steps(result)[-1] == "navigate counter"


def test_only_a_cancel_skips_a_clean_up(kitchen):
    engine = kitchen(on_event=lambda event: event.kind == "action" and engine.cancel())
    result = engine.run(tree({"finally": go("counter"), "child": go("table")}))
    assert result.status == "cancelled" and len(result.actions) == 1


def test_a_clean_up_that_fails_is_retried_and_then_reported(kitchen):
    engine = kitchen({"faults": [fault("navigate", "blocked", place="user")]}, replan="engine")
    result = engine.run(tree(fallback({"finally": HOME, "child": go("table")}, HOME)))
    assert result.status == "partial" and steps(result).count("navigate user !blocked") == 3
    assert [(x["what"], x["code"]) for x in result.undone] == [
        ("achieve robot_at(user)", "blocked")
    ]


def test_each_does_not_take_an_unknown_filter_for_false(kitchen):
    root = each("drink", achieve("at(x, user)"), where="not at(x, counter)")
    result = kitchen(LOST_MILK).run(tree(root))
    assert result.reason == "unknown: the robot does not know whether not at(milk, counter)"
    assert "at(coke, user)" in result.facts


def test_choose_tries_things_until_one_works(kitchen):
    engine = kitchen({"faults": [fault("pick", "too_heavy", item="coke")]}, replan="engine")
    result = engine.run(tree(each("drink", {"subtree": "fetch", "args": {"item": "$x"}}, "choose")))
    assert result and result.replans == () and "at(milk, user)" in result.facts


def test_a_substitution_in_an_early_turn_is_not_forgotten(kitchen):
    model = ScriptedModel([achieve("at(apple, user)")])
    world = {"faults": [fault("pick", "too_heavy", item="coke")]}
    result = kitchen(world, replan="auto", model=model).run(
        tree(each("drink", achieve("at(x, user)")))
    )
    assert result.status == "substituted" and "at(milk, user)" in result.facts


def test_a_replacement_never_takes_the_place_of_a_wait_or_a_clean_up(kitchen):
    model = ScriptedModel([{"refuse": "No."}] * 5)
    root = sequence(achieve("at(milk, user)"), {"wait": 5}, {"finally": HOME, "child": go("table")})
    kitchen({"faults": [LOCKED_FRIDGE]}, replan="auto", model=model).run(tree(root))
    assert len(model.requests) == 1


def test_an_endless_loop_with_nothing_to_do_lets_time_pass(kitchen):
    endless = {"repeat": "forever", "child": HOME}
    assert kitchen().run(tree({"for": 60, "child": endless}))
    assert kitchen().check(tree({"timeout": 60, "child": endless})).verdict == "refuted"


def test_a_repeat_fails_if_its_laps_run_out_before_its_condition(kitchen):
    laps = {"repeat": 2, "until": "on(lamp)", "child": {"wait": 2}}
    engine = kitchen({"faults": [LAMP_ON]}, replan="engine")
    assert engine.run(tree(laps)).reason.startswith("not_reached") and engine.run(tree(laps))


def test_each_passes_over_a_forbidden_thing_whatever_wraps_its_goal(kitchen):
    root = each("drink", {"finally": HOME, "child": achieve("at(x, counter)")})
    result = kitchen().run(tree(root, keep=["not open(fridge)"]))
    assert result.status == "partial"
    assert [entry["what"] for entry in result.undone] == ["at(milk, counter)"]


@pytest.mark.parametrize(
    ("root", "rules", "note"),
    [
        ({"wait": 1}, ["battery() > 50"], "the world can break the rule"),
        ({"wait": 1}, ["not robot_at(lobby)"], "is broken already"),
        (sequence({"repeat": "forever", "child": {"wait": 1}}, go("dock")), [], "no step after"),
    ],
)
def test_the_gate_warns_of_what_does_less_than_it_seems_to(root, rules, note):
    warning = Engine("office").check(tree(root, keep=rules)).notes[0]
    assert note in warning


def test_no_fault_and_no_hostile_replacement_breaks_a_rule(kitchen, monkeypatch):
    rules = {"not robot_at(counter)": "navigate counter", "not open(fridge)": "open fridge"}
    rules["not holding(pie)"] = "pick pie"
    goals = [
        f"at({item}, {place})" for item in ("coke", "milk", "pie") for place in ("user", "table")
    ]

    def leaf():
        wild = [go("counter"), do("open", container="fridge"), achieve("holding(pie)")]
        return rng.choice([achieve(rng.choice(goals))] * 6 + [go("table"), rng.choice(wild)])

    def node(depth):
        more = [
            lambda child: {"finally": child(), "child": child()},
            lambda child: {"interrupt": "on(lamp)", "handler": child(), "child": child()},
            lambda child: each("item", achieve("at(x, user)"), rng.choice(["each", "choose"])),
        ]
        return random_tree(rng, leaf, lambda: rng.choice(["not on(lamp)", *goals]), depth, more)

    def replan(self, request):
        """Unlike the real planner, it does not ask the gate first."""
        if rng.random() < 0.2:
            raise RefusedError("no idea")
        return tree(node(rng.randint(0, 1))).root

    monkeypatch.setattr(TreePlanner, "replan", replan)
    runs = replaced = 0
    for seed, rng in seeds(60):
        rule = rng.choice(list(rules))
        faults = [
            fault(skill, "blocked") | {"chance": 0.15} for skill in ("navigate", "pick", "open")
        ]
        moved = f"at({rng.choice(['coke', 'milk'])}, {rng.choice(['counter', 'fridge'])})"
        faults += [LAMP_ON | {"time": rng.randint(5, 60)}, {"after": 1, "set": [moved]}]
        engine = kitchen({"faults": faults}, replan=rng.choice(["auto", "model"]), seed=seed)
        task, ticks = tree(node(rng.randint(0, 2)), keep=[rule]), itertools.count()
        if engine.check(task):
            result = engine.run(
                task, before_tick=lambda t=ticks, s=seed: next(t) < 5000 or pytest.fail(str(s))
            )
            assert not [step for step in steps(result) if step.startswith(rules[rule])], seed
            runs += 1
            replaced += any(replan["by"] == "model" for replan in result.replans)
    assert runs > 25 and replaced > 5, (runs, replaced)


def test_a_time_that_ends_while_the_robot_is_stuck_is_no_success(kitchen):
    is_over = threading.Event()
    model = ScriptedModel([lambda request: is_over.wait(60) and {"refuse": "Too late."}])
    stuck = {"faults": [fault("navigate", "locked")]}
    result = kitchen(stuck, replan="model", model=model).run(
        tree({"for": 10.2, "child": {"repeat": "forever", "child": go("table")}})
    )
    is_over.set()
    assert result.status == "failure" and "navigate(table) failed" in result.reason
