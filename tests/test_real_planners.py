"""Each published planner with a real model."""

import math

import pytest
from helpers import FACTS, steps

from bt_llm.llm.embedded import EmbeddedModel
from bt_llm.planners.model import Message, Request

pytestmark = pytest.mark.model

AT_THE_COUNTER = ["robot_at(counter)", *FACTS[1:]]


@pytest.mark.parametrize("planner", ["progprompt", "saycan", "pop"])
def test_it_finishes_a_task(model, kitchen, planner):
    with kitchen(planner=planner, model=model) as engine:
        result = engine.run("pick up the apple")
    assert result and "holding(apple)" in result.facts, result


def test_taking_an_object_away_changes_saycans_choice(model, kitchen):
    def first_step(facts):
        with kitchen({"facts": facts}, planner="saycan", model=model, approve=approve) as engine:
            return steps(engine.run("pick up the apple"))[0]

    def approve(proposal):
        return next(answers)

    answers = iter([True, False] * 2)
    assert first_step(AT_THE_COUNTER) == "pick apple"
    assert first_step([fact for fact in AT_THE_COUNTER if "apple" not in fact]) != "pick apple"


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
