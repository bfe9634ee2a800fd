"""Finding what the robot has lost, or never knew of."""

import pytest
from helpers import FACTS, LOCKED_FRIDGE, LOST_MILK, THINGS, achieve, steps, tree

BRING_MILK = tree(achieve("at(milk, user)"))


def looks(result):
    return [step.split()[1] for step in steps(result) if step.startswith("detect")]


@pytest.mark.parametrize("place", ["table", "counter", "fridge", "microwave", "lamp"])
def test_an_unplaced_item_is_found_with_no_place_searched_twice(kitchen, place):
    result = kitchen({**LOST_MILK, "hidden": [f"at(milk, {place})"]}).run(BRING_MILK)
    assert result and "at(milk, user)" in result.facts
    assert looks(result)[-1] == place
    assert len(set(looks(result))) == len(looks(result))


def test_a_thing_is_looked_for_among_its_own_kind_before_empty_places(kitchen):
    facts = ["robot_at(user)", "at(coke, fridge)", "at(apple, counter)", "at(pie, counter)"]
    order = looks(kitchen({"facts": facts, "hidden": ["at(milk, microwave)"]}).run(BRING_MILK))
    assert order.index("fridge") < order.index("counter") < order.index("table")


def test_a_thing_that_is_nowhere_gets_two_rounds_and_an_honest_failure(kitchen):
    engine = kitchen({**LOST_MILK, "hidden": []})
    result = engine.run(BRING_MILK)
    places = ["counter", "fridge", "lamp", "microwave", "table", "user"]
    assert (sorted(looks(result)[:6]), sorted(looks(result)[6:])) == (places, places)
    assert result.reason.startswith("not_found")
    assert looks(engine.run(BRING_MILK)), "by the next task it may have turned up"


def test_a_thing_that_moves_behind_the_search_is_found_in_the_second_round(kitchen):
    moves = {"after": 4, "set": ["at(milk, table)"]}
    result = kitchen({**LOST_MILK, "faults": [moves]}).run(BRING_MILK)
    assert result and looks(result).count("table") == 2


def test_a_search_goes_on_past_a_locked_door(kitchen):
    world = {**LOST_MILK, "hidden": ["at(milk, microwave)"], "faults": [LOCKED_FRIDGE]}
    result = kitchen(world, replan="engine").run(BRING_MILK)
    assert result and steps(result).count("open fridge !locked") == 1


def test_without_a_model_a_thing_said_to_be_out_of_reach_is_looked_for_elsewhere(kitchen):
    world = {"hidden": ["at(milk, counter)"], "faults": [LOCKED_FRIDGE]}
    result = kitchen(world, replan="engine").run(BRING_MILK)
    assert result and "at(milk, user)" in result.facts


def test_that_search_is_one_round_and_leaves_the_cause_and_the_belief_as_they_were(kitchen):
    engine = kitchen({"faults": [LOCKED_FRIDGE]}, replan="engine")
    result = engine.run(BRING_MILK)
    assert sorted(looks(result)) == ["counter", "lamp", "microwave", "table", "user"]
    assert result.reason.startswith("locked: open(fridge)")
    assert engine.run(tree({"check": "at(milk, fridge)"}))


def test_a_thing_within_reach_is_not_doubted_when_its_goal_is_locked(kitchen):
    result = kitchen({"faults": [LOCKED_FRIDGE]}, replan="engine").run(
        tree(achieve("at(coke, fridge)"))
    )
    assert result.reason.startswith("locked") and looks(result) == []


def test_perception_adds_things_and_a_goal_ranges_over_them(kitchen):
    world = {
        "things": {name: kinds for name, kinds in THINGS.items() if name != "coke"},
        "facts": [fact for fact in FACTS if "coke" not in fact and "milk" not in fact],
        "hidden_things": {"juice": ["item", "drink"]},
        "hidden": ["at(milk, fridge)", "at(juice, fridge)"],
    }
    events = []
    engine = kitchen(world, on_event=events.append)
    result = engine.run(tree(achieve("all(at(x, table) for x in drink)")))
    assert result and {"at(milk, table)", "at(juice, table)"} <= set(result.facts)
    added = [event.data["things"] for event in events if event.kind == "things"]
    assert [(list(things), set(things["juice"])) for things in added] == [
        (["juice"], {"item", "drink"})
    ]
    assert engine.run(tree(achieve("at(juice, user)")))
