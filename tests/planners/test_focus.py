"""What a model that reads the scene is shown of a large one."""

import re

import pytest
from helpers import achieve, seeds

from benchmarks.speed.large_scenes import world
from bt_llm import Engine


@pytest.fixture
def plan(scripted, write):
    """It gives the result, and the scene that the model saw."""
    file = write("world.json", world(300))

    def plan(instruction, reply):
        scripted.replies = [reply]
        result = Engine(file, planner_options={"scene": "narrow"}, model=scripted).run(instruction)
        return result, scripted.questions[-1].rpartition("Instruction:")[0]

    return plan


def test_the_benchmarks_worlds_have_their_sizes():
    assert [len(world(size)["things"]) for size in (30, 300)] == [30, 300]


def test_the_named_things_come_with_their_places_and_the_people(plan):
    result, scene = plan("The Aspirin, please.", achieve("at(aspirin, user)"))
    assert "at(aspirin, user)" in result.facts and result.model_calls == 1
    assert "at medicine_cabinet: aspirin" in scene and "person: user, guest" in scene
    assert "medicine: aspirin and 1 more" in scene and "hammer" not in scene


def test_a_kind_brings_its_things_and_a_place_what_is_there(plan):
    _, scene = plan("fruits, and all in the closet", {"refuse": "No."})
    assert {"apple", "banana", "orange", "grapes", "umbrella"} <= set(re.findall(r"\w+", scene))


def test_a_goal_ranges_over_the_things_that_were_left_out_too(plan):
    result, scene = plan("The coke and its like.", achieve("all(at(x, trash) for x in soda)"))
    assert "pepsi" not in scene and "at(pepsi, trash)" in result.facts


def test_a_refusal_says_that_the_model_saw_a_part(plan):
    result, _ = plan("Bring the unicorn.", {"refuse": "No."})
    assert re.fullmatch(r"No\. \(The model was shown \d+ of the 300 things\.\)", result.reason)


def test_any_thing_that_is_named_is_shown_and_the_scene_stays_small(plan):
    things = list(world(300)["things"])
    for seed, rng in seeds(5):
        named = rng.sample(things, 4)
        _, scene = plan(", ".join(name.replace("_", " ") for name in named), {"refuse": "No."})
        shown = set(re.findall(r"\w+", scene)) & set(things)
        assert set(named) <= shown and len(shown) < 90, seed
