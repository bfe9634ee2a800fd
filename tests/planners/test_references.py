"""Which things a phrase means, and the questions that the robot asks when it cannot tell."""

import json
import math

import pytest
from helpers import FACTS, THINGS, seeds, steps

from bt_llm import Engine, ModelReply, RefusedError
from bt_llm.events import Events
from bt_llm.planners.understanding.resolver import Resolver
from bt_llm.planners.understanding.spellings import singular
from bt_llm.testing import ScriptedModel

ITEMS = ("red_mug", "blue_mug", "hammer", "wrench", "battery", "battery_2", "box_1_12", "USBCable")
GARAGE = {
    "things": {
        **dict.fromkeys(ITEMS, "item"),
        "user": "person",
        "bench": "surface",
        "shelf": "surface",
        "r201": {"type": "surface", "aliases": ["Mrs Lee's room"]},
        "x9": {"type": "item", "description": "a spirit level"},
    },
    "facts": ["robot_at(user)", "at(x9, shelf)"]
    + [f"at({item}, {'shelf' if item == 'blue_mug' else 'bench'})" for item in ITEMS],
}
MUGS = {"a red mug a mug": 0.99, "a blue mug a mug": 0.98}
TOOLS = {"a hammer a tool": 0.99, "a wrench a tool": 0.97}


@pytest.fixture
def garage(commanded, scripted):
    def garage(*plans, believes=None, answers=(), **settings):
        scripted.believes, answers = believes or {}, iter(answers)
        engine = commanded(*plans, world=GARAGE, answer=lambda _: next(answers, None), **settings)
        return engine.run("do it")

    return garage


def delivered(result):
    return sorted(step.split()[1] for step in steps(result) if step.startswith("place"))


@pytest.mark.parametrize(
    ("command", "fact"),
    [
        ("place(the Hammer, mrs lee’s room)", "at(hammer, r201)"),  # noqa: RUF001
        ("place(the hammer, surface 201)", "at(hammer, r201)"),
        ("place(the hammer, on top of the shelf by the door)", "at(hammer, shelf)"),
        ("place(the usb cable, me)", "at(USBCable, user)"),
        ("place(the second battery, me)", "at(battery_2, user)"),
        ("place(battery two, me)", "at(battery_2, user)"),
        ("place(2 batteries, me)", "at(battery_2, user)"),
    ],
)
def test_a_name_that_is_spelt_out_needs_no_model(garage, scripted, command, fact):
    assert fact in garage([command]).facts and not scripted.looked_up


@pytest.mark.parametrize(
    ("phrase", "believes", "things"),
    [
        ("2 tools", TOOLS, ["hammer", "wrench"]),
        ("all tools", TOOLS, ["hammer", "wrench"]),
        ("a tool except the hammer", TOOLS, ["wrench"]),
        ("the mug on the shelf", MUGS, ["blue_mug"]),
        ("a mug", MUGS, ["red_mug"]),
        ("the spanner", {"a wrench a spanner": 0.9, "a hammer a spanner": 0.3}, ["wrench"]),
        ("the non-slip hammer", {"a hammer a non-slip hammer": 0.9}, ["hammer"]),
        ("the old batteries", {"a battery an old battery": 0.9}, ["battery", "battery_2"]),
        ("the big hammer", {"a hammer a big hammer": 0.3}, ["hammer"]),
    ],
)
def test_other_words_are_resolved_without_categories(garage, phrase, believes, things):
    result = garage([f"place({phrase}, me)"], believes=believes)
    assert delivered(result) == things and f'"{phrase}" is taken to mean' in result.understood


@pytest.mark.parametrize(
    "noun",
    [
        "mug that isn't the red mug",
        "non-red mug",
        "mug other than the red one",
        "mug different from the red mug",
    ],
)
def test_a_thing_that_the_words_deny_is_not_taken_whatever_the_model_says(garage, noun):
    believes = {f"a red mug a {noun}": 0.999, f"a blue mug a {noun}": 0.6}
    assert delivered(garage([f"place(a {noun}, me)"], believes=believes)) == ["blue_mug"]


@pytest.mark.parametrize("noun", ["mug of batteries", "mug holding the batteries"])
def test_a_plural_after_the_noun_does_not_make_it_several(garage, noun):
    believes = {f"a red mug a {noun}": 0.9, f"a blue mug a {noun}": 0.9}
    assert garage([f"place(the {noun}, me)"], believes=believes).options[0] == "the red mug"


def test_the_model_reads_a_things_description(garage, scripted):
    asked, reply = [], scripted.reply
    scripted.reply = lambda request: asked.append(request.question) or reply(request)
    garage(["pick(the level)"])
    assert "Is a x9 (item, a spirit level) a level?" in asked


@pytest.mark.parametrize("phrase", ["that mug", "the mug"])
def test_a_particular_thing_among_several_is_a_question_that_names_them(garage, phrase):
    result = garage([f"place({phrase}, me)"], believes=MUGS)
    assert (result.status, result.actions) == ("refused", ())
    assert result.options == ("the red mug", "the blue mug")
    assert result.question == f'What do you mean by "{phrase}": the red mug or the blue mug?'


@pytest.mark.parametrize("answer", ["2", " 2. ", "blue", "The blue one, please.", "the blue mug"])
def test_an_option_is_taken_by_its_number_or_its_words_with_no_new_reply(garage, scripted, answer):
    events = []
    result = garage(
        ["place(that mug, me)"], believes=MUGS, answers=[answer], on_event=events.append
    )
    assert delivered(result) == ["blue_mug"] and len(scripted.requests) == 1
    (question,) = (event.data for event in events if event.kind == "question")
    assert question["options"] == ["the red mug", "the blue mug"]
    assert len(scripted.looked_up) == len(set(scripted.looked_up))


@pytest.mark.parametrize("answer", ["not the blue one", "the hammer", "mug", "3", "yes", "the one"])
def test_any_other_answer_is_parsed_with_the_instruction(garage, scripted, answer):
    plans = ["place(that mug, me)"], ["place(the wrench, me)"], ["place(the wrench, me)"]
    assert delivered(garage(*plans, believes=MUGS, answers=[answer])) == ["wrench"]
    assert scripted.questions[1].endswith(f'mean by "that mug"?\nAnswer: {answer}')


@pytest.mark.parametrize(
    ("answer", "things"), [("Yes!", ["hammer"]), ("1", ["hammer"]), ("no", []), ("No thanks", [])]
)
def test_a_doubtful_match_is_offered(garage, answer, things):
    believes = {"a hammer a mallet": 0.3}
    assert garage(["pick(a mallet)"], believes=believes).question == (
        'Did you mean the hammer by "a mallet"?'
    )
    result = garage(["place(a mallet, me)"], believes=believes, answers=[answer])
    assert (delivered(result), bool(result.actions)) == (things, bool(things))


@pytest.mark.parametrize(
    ("phrase", "reason"),
    [
        ("the hammock", 'Nothing here is known as "the hammock". The nearest is the hammer.'),
        ("box 11 2", 'Nothing here is known as "box 11 2".'),
        ("3 batteries", "That takes 3, and the robot knows of only the battery and battery 2."),
    ],
)
def test_a_refusal_says_what_is_missing_and_what_is_nearest(garage, phrase, reason):
    result = garage([f"place({phrase}, me)"])
    assert result.reason.startswith(reason) and not result.actions and not result.question


def test_an_unknown_destination_is_a_question(garage):
    result = garage(["place(the hammer, the shed)"])
    assert (result.options[0], len(result.options), result.actions) == ("the shelf", 3, ())


def test_a_thing_is_not_taken_from_another_place_than_was_said(garage):
    result = garage(["place(the hammer from the shelf, me)"])
    assert (result.options, result.actions) == (("the hammer",), ())


def test_a_thing_that_is_named_as_a_place_is_a_question(garage):
    plan = ["place(the hammer, the blue mug)"]
    assert garage(plan).options == ("the shelf",)
    assert "at(hammer, shelf)" in garage(plan, answers=["yes"]).facts


def test_a_rule_is_about_every_thing_that_fits_and_is_never_dropped(garage):
    plan = ["place(a tool or the red mug, me)", "never pick(a tool)"]
    assert delivered(garage(plan, believes=TOOLS)) == ["red_mug"]
    result = garage(["place(the hammer, me)", "never navigate(the attic)"])
    assert (result.status, result.actions) == ("refused", ())


def test_another_word_for_a_state_is_not_dropped(commanded, scripted):
    scripted.believes = {"a heated pie a cooked pie": 0.9, "a pie a cooked pie": 0.2}
    assert "heated(pie)" in commanded(["place(the cooked pie, me)"]).run("do it").facts


def test_a_thing_that_is_spoken_of_twice_is_the_same_one(commanded):
    result = commanded(["heated(a drink)", "place(it, me)"]).run("do it")
    heated = [fact[7:-1] for fact in result.facts if fact.startswith("heated")]
    assert len(heated) == 1 and f"at({heated[0]}, user)" in result.facts


def test_two_readings_are_offered_by_their_read_backs(garage):
    readings = {"readings": [["place(the hammer, me)"], ["pick(the hammer)"]]}
    assert garage(readings).options == (
        "See to it that the hammer is at the user.",
        "See to it that the robot holds the hammer.",
    )
    assert "holding(hammer)" in garage(readings, answers=["2"]).facts


def test_the_questions_about_one_instruction_are_bounded(garage):
    asked = iter(["that one"] * 9)
    result = garage(*[["pick(that mug)"]] * 9, believes=MUGS, answers=asked)
    assert result.status == "refused" and len(list(asked)) == 6


def test_nothing_is_moved_that_the_model_doubts_and_nobody_confirmed(garage):
    names = {"hammer": "hammer", "wrench": "wrench", "red_mug": "red mug"}
    moved = 0
    for seed, rng in seeds(60):
        odds = {thing: rng.choice([0, 0.02, 0.1, 0.4, 0.6, 0.99]) for thing in names}
        believes = {f"a {names[thing]} a gizmo": chance for thing, chance in odds.items()}
        phrase = rng.choice(["a gizmo", "the gizmo", "that gizmo", "2 gizmos", "all gizmos"])
        things = delivered(garage([f"place({phrase}, me)"], believes=believes, answers=["no"]))
        assert all(odds[thing] > 0.5 for thing in things), seed
        moved += len(things)
    assert moved > 10


def test_a_scene_format_may_not_swap_in_a_thing_that_nobody_named(kitchen, scripted):
    reply = json.dumps({"restatement": "Bring a steak.", "plan": {"achieve": "at(pie, user)"}})
    scripted.replies = [reply]
    with pytest.raises(RefusedError) as refusal:
        kitchen(model=scripted).plan("Bring a steak.")
    assert refusal.value.options == ("the pie",)


@pytest.mark.parametrize(
    ("reply", "chance"),
    [
        (ModelReply("no", first_tokens={"yes": 0.2, "Yes": 0.1, " No": 0.6, "The": 0.1}), 0.333),
        (ModelReply("<think>no</think> Yes.", first_tokens={"<think>": 1.0}), 1),
        (ModelReply("No, it is not."), 0),
        (ModelReply("Perhaps."), 0.05),
    ],
)
def test_the_chance_is_by_the_first_token_or_else_the_plain_answer(reply, chance):
    assert Resolver(ScriptedModel([reply]), Events(float)).chance("tart", "pie") == chance


def openai_answer(steps):
    choice = {"message": {"content": "no"}, "logprobs": {"content": steps}}
    return 200, {"choices": [{**choice, "finish_reason": "stop"}]}


def ollama_answer(steps):
    return 200, {"message": {"content": "no"}, "done": True, "logprobs": steps}


@pytest.fixture
def served(write, server):
    things = {name: THINGS[name] for name in ("user", "counter", "pie")}
    world = {"version": 1, "domain": "household", "things": things, "facts": [FACTS[0], FACTS[-1]]}
    return Engine(write("w.json", world), planner_options={"format": "commands"}, **server.settings)


@pytest.mark.parametrize("answer", [openai_answer, ollama_answer])
def test_a_servers_probabilities_are_used(served, server, answer):
    top = [{"token": "no", "logprob": math.log(0.7)}, {"token": "yes", "logprob": math.log(0.3)}]
    plan = json.dumps({"plan": ["pick(the tart)"]})
    if answer is ollama_answer:
        server.pages["/api/version"] = {"version": "0.13.0"}
        plan = 200, {"message": {"content": plan}, "done": True}
    server.replies = [plan, answer([{**top[0], "top_logprobs": top}])]
    assert served.run("do it").options == ("the pie",)
    assert [request.get("top_logprobs") for request in server.requests] == [None, 5]


def test_a_server_that_rejects_probabilities_gives_the_plain_answer(served, server):
    rejection = 400, {"error": {"message": "logprobs are not supported with reasoning models."}}
    server.replies = [json.dumps({"plan": ["pick(the tart)"]}), rejection, "Yes."]
    assert "holding(pie)" in served.run("do it").facts
    assert "logprobs" not in server.requests[-1]


@pytest.mark.parametrize(
    ("plural", "one"),
    [("sets of keys", "set of keys"), ("boxes", "box"), ("berries", "berry"), ("glass", "glass")],
)
def test_singulars(plural, one):
    assert singular(plural) == one
