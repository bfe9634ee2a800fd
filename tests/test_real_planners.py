"""Each published planner with a real model."""

import math

import pytest
from helpers import steps

from bt_llm.llm.embedded import EmbeddedModel
from bt_llm.planners.model import Message, Request

pytestmark = pytest.mark.model

ROOM = {"user": "person", "bench": "surface", "desk": "surface", "apple": "item"}


@pytest.mark.parametrize(
    ("planner", "start", "instruction", "end"),
    [
        ("progprompt", "holding(apple)", "Put the apple on the desk.", "at(apple, desk)"),
        ("saycan", "at(apple, bench)", "Hand me the apple.", "at(apple, user)"),
        ("pop", "holding(apple)", "Put the apple on the desk.", "at(apple, desk)"),
    ],
)
def test_it_finishes_a_task(model, kitchen, planner, start, instruction, end):
    """Each is one that the small model of these tests can do in that way."""
    world = {"things": ROOM, "facts": ["robot_at(user)", start]}
    with kitchen(world, planner=planner, model=model) as engine:
        result = engine.run(instruction)
    assert result and end in result.facts, result


def test_taking_an_object_away_changes_saycans_choice(model, kitchen):
    def first_step(*facts):
        world = {"things": ROOM, "facts": ["robot_at(bench)", *facts]}
        answers = iter([True, False])
        with kitchen(world, planner="saycan", model=model, approve=lambda _: next(answers)) as it:
            return steps(it.run("Hand me the apple."))[0]

    assert first_step("at(apple, bench)") == "pick apple"
    assert first_step("at(apple, desk)") == "navigate desk"


def test_the_fast_search_finds_the_winner_of_scoring_every_candidate(model):
    lead = Message(role="user", content="Human: I am thirsty.\nRobot:\n1. go to fridge\n")
    request = Request((lead,), "", "2.")
    things = ("milk", "7up", "the bread", "水杯")
    texts = [f" {verb} {thing}\n" for verb in ("pick up", "pour", "go to") for thing in things]
    embedded = EmbeddedModel(model, print, 600)
    try:
        each = {t: embedded.score(request, {t: 1}).log_probabilities[t] for t in texts}
        for favoured in (None, " go to 7up\n", " pour the bread\n"):
            weights = {text: 1 if text == favoured else 1e-6 for text in texts}
            scores = embedded.score(request, weights)
            found = scores.log_probabilities
            best, winner = (
                max(s, key=lambda t, s=s: s[t] + math.log(weights[t])) for s in (each, found)
            )
            assert winner == best and found[best] == pytest.approx(each[best], abs=0.3)
    finally:
        embedded.close()
