"""Numbers, text and poses: in conditions, the belief, the gate and the simulator."""

import re
import time

import pytest
from helpers import FACTS, achieve, check, do, fallback, guard, seeds, sequence, steps, tree

from bt_llm import Engine, InvalidInputError, load_log
from bt_llm.language.conditions.parser import parse_condition
from bt_llm.testing import ScriptedModel

DOMAIN = {
    "version": 1,
    "types": {"box": None},
    "predicates": {"lifted": {"params": {"box": "box"}}, "pressed": {"live": True}},
    "readings": {
        "weight": {"params": {"box": "box"}, "value": "number", "stale_after": 60},
        "label": {"params": {"box": "box"}, "value": "text"},
        "pose": {"params": {"box": "box"}, "value": "pose"},
        "battery": {"value": "number", "live": True, "stale_after": 5},
    },
    "skills": {
        "weigh": {"params": {"box": "box"}, "senses": ["weight(box)", "pose(box)"]},
        "lift": {
            "params": {"box": "box"},
            "requires": ["weight(box) < 5", "battery() >= 20"],
            "effects": ["lifted(box)", "not known(pose(box))"],
            "cost": 10,
        },
        "charge": {"effects": ["battery() == 100"], "cost": 30},
        "rest": {"cost": 100},
    },
}
POSE = '{"frame": "map", "position": [1, 2], "yaw": 0}'
HIDDEN = ["weight(red) == 7", "weight(blue) == 2.5", f"pose(blue) == {POSE}", "battery() == 80"]


@pytest.fixture
def store(write):
    def store(domain=None, settings=None, **sections):
        write("domain.json", DOMAIN | (domain or {}))
        things = {"red": "box", "blue": "box"}
        world = {"version": 1, "domain": "domain.json", "things": things, "hidden": HIDDEN}
        return Engine(write("world.json", world | sections), replan="engine", **settings or {})

    return store


@pytest.mark.parametrize(
    ("text", "spelt"),
    [
        ("weight(red) > weight(blue)", None),
        ("not battery() <= -2.5", None),
        ("label(red) != 'a b'", 'label(red) != "a b"'),
        ("label(red) == fragile", 'label(red) == "fragile"'),
        ("20 > battery()", "battery() < 20"),
        ("1 < weight(red) <= 2", "weight(red) > 1 and weight(red) <= 2"),
    ],
)
def test_comparisons_are_spelt_so_that_they_read_back(text, spelt):
    assert str(parse_condition(text)) == (spelt or text)
    assert parse_condition(spelt or text) == parse_condition(text)


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("weight(red)", "is a reading, so compare it"),
        ("wieght(red) > 1", "did you mean 'weight'"),
        ("lifted(red) == 1", "is a fact, and has no value"),
        ("weight(red) > 'heavy'", "only be compared with a number"),
        ("weight(red) == label(red)", "only be compared with a number"),
        ("label(red) < 'b'", "compare it with == or !="),
        ("pose(red) == pose(blue)", "a pose cannot be compared"),
        ("weight(green) > 1", "there is no box 'green'"),
        ("weight(red) > 1e999", "is no number"),
        ("weight(red) > [1]", "is no number"),
        ("weight(red) == True", "is no number"),
    ],
)
def test_a_wrong_comparison_is_named(store, condition, cause):
    with pytest.raises(InvalidInputError, match=cause):
        store().run(tree(check(condition)))


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"facts": ["weight(red) == 1", "weight(red) == 2"]}, "two values"),
        ({"facts": ["weight(red) > 1"]}, "give a reading with =="),
        ({"facts": ["weight(red) == 1"], "unknown": ["weight(red)"]}, "cannot be unknown"),
        ({"facts": [f"weight(red) == {POSE}"]}, "is a number, and not a pose"),
        ({"facts": ['pose(red) == {"position": [1, 2]}']}, "a pose looks like"),
        ({"facts": ['pose(red) == {"frame": "map", "position": [1]}']}, "list of 3 numbers"),
    ],
)
def test_a_wrong_value_in_a_world_is_named(store, sections, cause):
    with pytest.raises(InvalidInputError, match=cause):
        store(**sections)


def test_a_household_world_may_give_a_weight(kitchen):
    engine = kitchen({"facts": [*FACTS, "weight(coke) == 0.35"], "unknown": ["weight(milk)"]})
    assert engine.check(tree(check("weight(coke) < 1"))).verdict == "proved"
    assert engine.check(tree(check("weight(coke) > 1"))).verdict == "refuted"
    assert engine.check(tree(check("weight(milk) > 1"))).depends_on[0] == "weight(milk)"
    assert engine.run(tree(check("not weight(milk) > 1"))).reason.startswith("unknown")
    assert "weight(coke) == 0.35" in engine.facts()


def test_a_choice_by_measurement_depends_on_it_and_goes_by_it(store):
    lighter = fallback(
        sequence(check("weight(red) < weight(blue)"), achieve("lifted(red)")),
        achieve("lifted(blue)"),
    )
    task = tree(sequence(achieve("known(weight(red) < weight(blue))"), lighter))
    engine = store()
    assert "weight(red) < weight(blue)" in engine.check(task).depends_on
    *weighings, last = steps(engine.run(task))
    assert (set(weighings), last) == ({"weigh red", "weigh blue"}, "lift blue")


def test_the_engine_measures_what_a_goal_turns_on(store):
    result = store().run(tree(achieve("any(lifted(x) for x in box)")))
    assert result and steps(result) == ["weigh red", "weigh blue", "lift blue"]
    refused = store().run(tree(achieve("lifted(red)")))
    assert (refused.status, steps(refused)) == ("failure", ["weigh red"])


def test_a_skill_that_sets_a_reading_is_used_for_a_comparison(store):
    engine = store(facts=["weight(blue) == 2.5"], hidden=["battery() == 10"])
    assert steps(engine.run(tree(achieve("lifted(blue)")))) == ["charge", "lift blue"]
    assert engine.reading("battery()") == 100


def test_a_stale_reading_is_measured_again_and_a_live_one_never_goes_stale(store):
    task = sequence(do("weigh", box="blue"), do("rest"), achieve("lifted(blue)"))
    result = store().run(tree(guard("battery() > 20", task)))
    assert result and steps(result) == ["weigh blue", "rest", "weigh blue", "lift blue"]


@pytest.mark.parametrize(
    ("condition", "change"), [("battery() > 20", "battery() == 5"), ("not pressed()", "pressed()")]
)
def test_a_timed_change_to_what_is_live_trips_a_guard(store, condition, change):
    result = store(faults=[{"time": 42, "set": [change]}]).run(tree(guard(condition, do("rest"))))
    assert result.reason.startswith("guard") and steps(result) == ["rest !cancelled"]


def test_a_pose_is_sensed_logged_and_outdated(store, tmp_path):
    engine = store(settings={"log": tmp_path / "log"})
    engine.run(tree(do("weigh", box="blue")))
    pose = engine.reading("pose(blue)")
    assert (pose["frame"], pose["position"]) == ("map", [1, 2, 0])
    assert any(
        event.data.get("readings", {}).get("pose(blue)") == pose
        for event in load_log(tmp_path / "log")
    )
    assert engine.run(tree(achieve("lifted(blue)")))
    assert engine.reading("pose(blue)") is None


def test_a_tree_compares_with_its_parameter(store):
    task = tree(check("battery() > least"), params={"least": {"type": "number"}})
    assert [store().check(task, {"least": n}).verdict for n in (79, 81)] == ["proved", "refuted"]


def test_an_invariant_binds_a_reading(store):
    report = store({"invariants": ["battery() <= 90"]}).check(tree(do("charge")))
    assert "would break the rule battery() <= 90" in report.reason


def test_the_model_hears_of_numbers_and_may_compare_them(store):
    lines = ["lift(the blue)", "stop if battery() < 20"]
    model = ScriptedModel([{"stop_if": "battery() < 20", "child": achieve("lifted(blue)")}, lines])
    for name in ("whole", "commands"):
        engine = store(settings={"model": model, "planner_options": {"format": name}})
        assert engine.run("Lift the blue box unless the battery is low.")
    question = model.requests[0].messages[-1]["content"]
    assert "battery() == 80" in question and "pose" not in question
    assert re.match(model.requests[1].schema["$defs"]["lines"]["items"]["pattern"], lines[1])


def test_random_comparisons_agree_with_python_and_a_verdict_is_never_wrong(store):
    for seed, rng in seeds(60):
        weights = {"red": rng.randint(0, 3), "blue": rng.randint(0, 3)}
        sides = ["weight(red)", "weight(blue)", "1", "2"]
        terms = [
            f"{rng.choice(['', 'not '])}{rng.choice(sides[:2])} "
            f"{rng.choice(['<', '<=', '==', '!=', '>', '>='])} {rng.choice(sides)}"
            for _ in range(3)
        ]
        text = f"{terms[0]} {rng.choice(['and', 'or'])} {terms[1]} or {terms[2]}"
        engine = store(hidden=[f"weight({box}) == {kg}" for box, kg in weights.items()])
        task = tree(sequence(do("weigh", box="red"), do("weigh", box="blue"), check(text)))
        is_true = eval(text, {"weight": weights.get, "red": "red", "blue": "blue"})
        verdict = engine.check(task).verdict
        assert verdict != ("refuted" if is_true else "proved"), seed
        assert verdict == "refuted" or bool(engine.run(task)) == is_true, seed


def test_a_live_reading_leaves_no_trail_of_alarms():
    """It is renewed on each tick, also on the many that pass while a person approves."""
    ticks, moved = [], []
    engine = Engine(
        "office", approve=lambda proposal: time.sleep(0.3) or not moved.append(len(ticks))
    )
    assert engine.run(tree({"wait": 40}), before_tick=lambda: ticks.append(1))
    assert len(ticks) - moved[0] < 10
