"""Commands as plain lines, which is how an embedded model writes them."""

import re

import pytest
from helpers import EXAMPLES, steps

from bt_llm import Engine, ModelReply


@pytest.fixture(autouse=True)
def embedded(scripted):
    scripted.model_kind = "embedded"


def test_each_line_after_the_restatement_is_a_command(run):
    events = []
    result = run("Go twice.\nnavigate(the table)\nnavigate(the lamp)", on_event=events.append)
    assert steps(result) == ["navigate table", "navigate lamp"]
    assert [e.data["restatement"] for e in events if e.kind == "planned"] == ["Go twice."]


def test_two_readings_bring_a_question(run):
    result = run("Unclear.\nnavigate(the table)\nOr it means:\nnavigate(the lamp)")
    assert result.status == "refused" and len(result.options) == 2 and not result.actions


@pytest.mark.parametrize(
    "reply", ["navigate(the lamp)", "", ModelReply("Go.\nnavigate(the lamp)", cut_off=True)]
)
def test_an_incomplete_reply_is_sent_back(run, scripted, reply):
    assert steps(run(reply, "Go.\nnavigate(the table)", answer=lambda _: "yes")) == [
        "navigate table"
    ]
    assert scripted.questions[1].startswith("That plan was rejected: the reply")


@pytest.mark.parametrize("world", ["kitchen", "office", "tabletop", EXAMPLES / "depot.yaml"])
def test_every_example_fits_the_pattern(scripted, world):
    scripted.replies = [{"refuse": "No."}]
    Engine(world, model=scripted).run("Go.")
    (request,) = scripted.requests
    replies = [turn["content"] for turn in request.preamble if turn["role"] == "assistant"]
    assert [text for text in replies if not re.fullmatch(request.pattern, text)] == []
    assert len(replies) > 10


@pytest.mark.parametrize("offered", ["commands", "whole"])
def test_worlds_of_one_domain_share_the_whole_preamble(scripted, kitchen, offered):
    scripted.replies = [{"refuse": "No."}] * 3
    settings = {"model": scripted, "planner_options": {"format": offered}}
    bare = {"things": {"user": "person", "pen": "item"}, "facts": []}
    for engine in (Engine("apartment", **settings), kitchen(**settings), kitchen(bare, **settings)):
        engine.run("Go.")
    assert all(request.preamble == scripted.requests[0].preamble for request in scripted.requests)


def test_an_amendment_goes_on_from_the_same_examples(scripted, kitchen):
    scripted.replies = ["Go.\nnavigate(the table)", {"append": ["navigate(the lamp)"]}]
    engine = kitchen(model=scripted)
    amended = engine.plan("then the lamp", amend=engine.plan("go"))
    assert steps(engine.run(amended)) == ["navigate table", "navigate lamp"]
    first, second = scripted.requests
    assert second.preamble[: len(first.preamble)] == first.preamble and not second.pattern


@pytest.mark.parametrize(
    ("words", "is_shown"),
    [
        ("Bring me the apple.", False),
        ("Undo that.", True),
        ("Now put it in the fridge.", True),
        ("The same with the apple.", True),
        ("Give me more.", True),
        ("Remets-le.", True),
    ],
)
def test_the_last_task_is_shown_unless_the_words_stand_alone(scripted, kitchen, words, is_shown):
    scripted.replies = ["Go.\nplace(the coke, me)", {"refuse": "No."}]
    engine = kitchen(model=scripted)
    engine.run("Bring the coke.")
    engine.run(words)
    assert scripted.questions[1].startswith("Just done: Bring the coke.") == is_shown
