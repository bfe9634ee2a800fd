"""What a model that reads the scene is shown of a large one."""

import re

import pytest
from helpers import THINGS, achieve, seeds, world_data

from benchmarks.speed.large_scenes import apartment
from bt_llm import Engine


@pytest.fixture
def plan(scripted, write):
    """It gives the result, and the scene that the model saw."""
    file = write("world.json", apartment(300))

    def plan(instruction, reply):
        scripted.replies = [reply]
        result = Engine(file, planner_options={"scene": "narrow"}, model=scripted).run(instruction)
        return result, scripted.questions[-1].rpartition("Instruction:")[0]

    return plan


def test_the_benchmarks_worlds_have_their_sizes():
    assert [len(apartment(size)["things"]) for size in (30, 3000)] == [30, 3000]


def test_the_named_things_come_with_their_places_and_the_people(plan):
    result, scene = plan("The Old Yellow Drill, please.", achieve("at(old_yellow_drill, user)"))
    assert "at(old_yellow_drill, user)" in result.facts and result.model_calls == 1
    usual, found = scene.split("Also in this scene:")
    assert "old_yellow_drill: item, tool" in found
    assert re.search(r"at \w+: .*old_yellow_drill", found)
    assert "person: user, guest" in usual and "old_pink_marble" not in scene


def test_what_is_always_shown_comes_first_and_stays_the_same(plan, scripted):
    for instruction in ("Bring the old red drill.", "把啤酒拿来"):
        plan(instruction, {"refuse": "No."})
    first, second = scripted.requests
    assert first.scene == second.scene and "beer" in first.scene


def test_a_misspelt_name_brings_its_thing(plan):
    _, scene = plan("The oldpinkmarbel, please.", {"refuse": "No."})
    assert "old_pink_marble: item, toy" in scene


def test_one_of_each_sort_is_shown_whatever_is_asked(scripted, write):
    wares = {f"{n}_{noun}": "item" for noun in ("bolt", "nut") for n in range(200)}
    world = world_data(things=THINGS | wares | {"the_only_hammer": "item"})
    scripted.replies = [{"refuse": "No."}]
    settings = {"planner_options": {"scene": "narrow"}, "model": scripted}
    Engine(write("world.json", world), **settings).run("给我一把锤子")
    assert all(noun in scripted.requests[0].scene for noun in ("_bolt", "_nut", "_hammer"))


def test_a_kind_brings_its_things(plan):
    _, scene = plan("All stationery.", {"refuse": "No."})
    assert len(set(re.findall(r"old_\w+_(?:folder|pencil|stapler|marker|ruler)", scene))) > 25


def test_a_goal_ranges_over_the_things_that_were_left_out_too(plan):
    goal = "any(at(x, trash) for x in toy if x == old_pink_marble)"
    result, scene = plan("Throw one away.", achieve(goal))
    assert "old_pink_marble" not in scene and "at(old_pink_marble, trash)" in result.facts


def test_a_served_model_is_shown_a_part_of_10000_things(scripted, write):
    scripted.replies = [achieve("at(banana, user)")]
    assert Engine(write("world.json", apartment(10_000)), model=scripted).run("The banana.")
    assert len(scripted.questions[0]) < 10_000


def test_a_refusal_says_that_the_model_saw_a_part(plan):
    result, _ = plan("Bring the unicorn.", {"refuse": "No."})
    assert re.fullmatch(r"No\. \(The model was shown \d+ of the 300 things\.\)", result.reason)


def test_any_thing_that_is_named_is_shown_and_the_scene_stays_small(plan):
    things = list(apartment(300)["things"])
    for seed, rng in seeds(5):
        named = rng.sample(things, 4)
        _, scene = plan(", ".join(name.replace("_", " ") for name in named), {"refuse": "No."})
        shown = set(re.findall(r"\w+", scene)) & set(things)
        assert set(named) <= shown and len(shown) <= 140, seed
