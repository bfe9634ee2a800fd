"""Each part of a reply and of a person's answer is used, or else the robot asks or refuses."""

import pytest
from helpers import achieve, steps

from bt_llm import Engine, draw_tree

MUGS = dict.fromkeys(("red_mug", "blue_mug", "green_mug"), ("item", "mug"))
WORLD = {
    "things": {
        **{name: list(kinds) for name, kinds in MUGS.items()},
        **dict.fromkeys(("hammer", "saw", "bolt_1", "bolt_3"), "item"),
        **dict.fromkeys(("bench_1", "bench_2", "shelf"), "surface"),
        "user": "person",
        "k9": {"type": "item", "aliases": ["master key"]},
    },
    "facts": [
        "robot_at(user)",
        *(f"at({item}, shelf)" for item in ("red_mug", "hammer", "k9")),
        *(f"at({item}, bench_1)" for item in ("blue_mug", "green_mug", "bolt_3")),
        *(f"at({item}, bench_2)" for item in ("saw", "bolt_1")),
        "heated(green_mug)",
    ],
}
SAW = ["place(the saw, me)"]


@pytest.fixture
def shop(commanded):
    def shop(*plans, say="do it", answers=()):
        answers = iter(answers)
        return commanded(*plans, world=WORLD, answer=lambda _: next(answers, None)).run(say)

    return shop


def with_the_user(result):
    facts = (fact for fact in result.facts if fact.startswith("at(") and fact.endswith(" user)"))
    return sorted(fact[3:].partition(",")[0] for fact in facts)


@pytest.mark.parametrize("answer", ["the hammer", "nothing", "no, that is wrong", "the saw"])
def test_a_correction_of_a_plan_is_no_consent_to_it(shop, answer):
    unsure = {"restatement": "Bring the hammer.", "plan": SAW}
    result = shop(unsure, unsure, SAW, say="bring me the hammer", answers=[answer])
    assert (result.status, result.actions) == ("refused", ())
    assert result.question.startswith("Is this what you mean? See to it that the saw")


@pytest.mark.parametrize(("then", "things"), [("yes", ["saw"]), ("no", []), (None, [])])
def test_after_a_no_with_more_words_the_next_plan_needs_a_yes(shop, then, things):
    result = shop([*SAW, "cannot(sing)"], SAW, answers=["no, do nothing", then])
    assert with_the_user(result) == things


def test_a_no_to_the_models_own_question_moves_nothing_unasked(kitchen, scripted):
    scripted.replies = [{"ask": "Shall I bring the coke?"}, achieve("at(coke, user)")]
    result = kitchen(model=scripted, answer=lambda _: "no").run("tidy up")
    assert (result.status, result.actions) == ("refused", ())


@pytest.mark.parametrize(
    ("answer", "things"), [("bench 2", ["bolt_1"]), ("bolt 3", ["bolt_3"]), ("bolt 2", [])]
)
def test_an_answers_words_must_stand_together_in_the_option(shop, answer, things):
    plan = ["place(that bolt, me)"]
    assert with_the_user(shop(plan, plan, answers=[answer])) == things


def test_a_rule_and_an_omission_outlast_an_answer_in_other_words(shop):
    first = ["place(that mug, me)", "never navigate(bench 2)"]
    say = "bring that mug and the hammer, and never go to bench 2"
    result = shop(first, ["place(the blue mug, me)"], say=say, answers=["the bluish"])
    assert result.understood.endswith("the robot is at bench 2. Nothing is done about the hammer.")


def test_a_kind_that_the_plan_leaves_out_is_said(shop):
    result = shop(SAW, say="bring the saw and two mugs")
    assert result.understood.endswith("user. Nothing is done about the mug.")


@pytest.mark.parametrize(
    ("plan", "things"),
    [
        (["pick(a mug)", "place(the mug, me)"], ["red_mug"]),
        (["heated(a mug)", "place(3 mugs, me)"], sorted(MUGS)),
        (["place(the hammer and the saw, bench 1)", "place(them, me)"], ["hammer", "saw"]),
        (["place(the hammer, bench 1 or bench 2)", "place(it, me)"], ["hammer"]),
        (["place(all mugs except the ones on bench 1, me)"], ["red_mug"]),
        (["place(2 of the hammer or the saw, me)"], ["hammer", "saw"]),
        (["place(the hammer, me)", "stop if heated(all mugs)"], ["hammer"]),
        (["place(the hammer, me)", "stop if heated(the saw and the green mug)"], ["hammer"]),
    ],
)
def test_a_phrase_keeps_its_number_and_its_exceptions(shop, plan, things):
    assert with_the_user(shop(plan)) == things


@pytest.mark.parametrize(
    ("answer", "things"), [(None, []), ("1", ["green_mug"]), ("2", ["green_mug", "red_mug"])]
)
def test_a_place_after_an_exception_may_be_meant_for_all(shop, answer, things):
    plan = ["place(all mugs except the blue mug from bench 1, me)"]
    assert with_the_user(shop(plan, answers=[answer])) == things


@pytest.mark.parametrize(
    ("plan", "doubt"),
    [
        (["place(all mugs except the crimson one, me)"], "Shall nothing be left out"),
        (["place(all mugs, bench 2)", "place(them except the red mug, me)"], '"them except'),
        (["if heated(any mug): place(it, me)"], '"it"'),
        (["if at(a mug, bench 1): place(the mug, me)"], '"the mug"'),
        (["pick(the hammer) or pick(the saw)", "place(it, me)"], '"it"'),
        (["if heated(that mug) or heated(the saw): pick(the saw)"], '"that mug"'),
        (["place(the hammer, bench 1)", "place(the saw, where the hammer is)"], "are now?"),
        (["place(the hammer, bench 2)", "place(everything from bench 2, me)"], "are now?"),
        (["place(those mugs, me)"], "the red mug, the blue mug and the green mug"),
        (["place(both mugs, me)"], '"both mugs"'),
    ],
)
def test_what_cannot_be_told_is_asked_before_anything_moves(shop, plan, doubt):
    result = shop(plan)
    assert doubt in result.question and not result.actions


@pytest.mark.parametrize(
    "plan",
    [
        ["if heated(the saw): pick(the saw)", "else: pick(the hammer)", "else: pick(the red mug)"],
        [*SAW, "navigate(the shelf)", "if slipped(the saw): pick(the hammer)"],
        [*SAW, "if not pick(the saw): pick(the hammer)", "else: navigate(the shelf)"],
    ],
)
def test_a_branch_that_belongs_to_no_clear_step_is_sent_back(shop, scripted, plan):
    result = shop(plan, plan)
    assert (result.status, steps(result), len(scripted.requests)) == ("failure", [], 2)


def test_a_things_place_within_its_own_command_needs_no_question(scripted):
    args = "to=reception, button=the button, seconds=120, back_to=where the parcel is"
    scripted.replies = [[f"deliver(item=the parcel, {args})"]]
    with Engine("office", model=scripted, planner_options={"format": "commands"}) as engine:
        assert "mail_desk" in draw_tree(engine.plan("Deliver the parcel, or put it back."))


def test_a_rule_that_no_fact_can_state_is_refused(shop):
    result = shop([*SAW, "never detect(the shelf)"])
    assert (result.status, result.reason) == (
        "refused",
        "The robot cannot keep a rule against detect.",
    )


@pytest.mark.parametrize(
    ("phrase", "done"),
    [("a clean mug", ["photograph mug_2"]), ("the clean jug", ["wash jug", "photograph jug"])],
)
def test_a_step_gets_a_thing_in_the_state_that_was_asked_for(scripted, write, phrase, done):
    item = {"params": {"item": "item"}}
    skills = {"wash": {**item, "effects": ["clean(item)"]}, "photograph": item}
    studio = {"types": {"item": None}, "predicates": {"clean": item}, "skills": skills}
    world = {"things": dict.fromkeys(("mug_1", "mug_2", "jug"), "item"), "facts": ["clean(mug_2)"]}
    domain = write("studio.json", {"version": 1, **studio})
    file = write("world.json", {"version": 1, "domain": str(domain), **world})
    scripted.replies = [[f"photograph({phrase})"]]
    with Engine(file, model=scripted, planner_options={"format": "commands"}) as engine:
        assert steps(engine.run("do it")) == done


def test_the_read_back_gives_a_things_alias(shop):
    result = shop(["place(the master key, me)"])
    assert result.understood == "See to it that k9 (master key) is at the user."


def test_a_room_to_avoid_is_not_taken_as_covered_because_the_route_passes_it(scripted):
    said = "Get the urine to the lab without going through the isolation room."
    scripted.model_kind = "embedded"
    scripted.replies = [{"restatement": said, "plan": ["deliver(urine, lab)"]}] * 3
    result = Engine("ward", model=scripted).run(said)
    assert (result.status, result.actions) == ("refused", ())
