"""Recovery in which the model replaces the part of a tree that has failed."""

import threading

import pytest
from helpers import (
    LOCKED_FRIDGE,
    achieve,
    check,
    do,
    fallback,
    fault,
    fetch_by_hand,
    go,
    guard,
    sequence,
    steps,
    tree,
)

from bt_llm import Engine, draw_tree
from bt_llm.terminal.questions import describe

BRING_MILK, BRING_COKE = achieve("at(milk, user)"), achieve("at(coke, user)")
GIVE_UP = {"refuse": "Nothing will do."}
LOOKED = ("detect", "success")
LAMP_COMES_ON = {"time": 12, "set": ["on(lamp)"], "seen": True}
WHILE_DARK = guard("not on(lamp)", BRING_COKE)
CHECKED = sequence(go("counter"), go("table"), check("not on(lamp)"), BRING_COKE)


@pytest.fixture
def run(kitchen, scripted):
    def run(root, replies, *faults, hidden=(), **settings):
        scripted.replies = list(replies)
        world = {"faults": list(faults), "hidden": list(hidden)}
        engine = kitchen(world, **{"replan": "auto", "model": scripted, **settings})
        return engine.run(tree(root, instruction="a drink, please"))

    return run


def test_another_goal_is_a_substitution_and_finished_work_is_kept(run, scripted):
    root = sequence(achieve("at(apple, table)"), BRING_MILK, achieve("on(lamp)"))
    result = run(root, [BRING_COKE], LOCKED_FRIDGE)
    assert (result.status, bool(result), result.model_calls) == ("substituted", False, 1)
    assert "at(milk, user)" in result.reason
    assert {"at(apple, table)", "at(coke, user)", "on(lamp)"} <= set(result.facts)
    assert steps(result).count("pick apple") == 1
    assert [each["by"] for each in result.replans] == ["model"]
    for told in ("a drink, please", "Done: achieve at(apple, table)", "it is locked", "at table:"):
        assert told in scripted.questions[0]
    assert "Failed: achieve at(milk, user)" in scripted.questions[0]


def test_the_parts_of_a_goal_that_are_within_reach_are_kept(run):
    result = run(achieve("at(milk, user) and on(lamp)"), [BRING_COKE], LOCKED_FRIDGE)
    assert result.status == "substituted"
    assert {"at(coke, user)", "on(lamp)"} <= set(result.facts)


def test_the_same_goal_by_other_steps_is_a_success(run, scripted):
    root = fetch_by_hand("coke", "table")
    result = run(root, [achieve("holding(coke)")], hidden=["at(coke, counter)"])
    assert result and "at(coke, user)" in result.facts
    assert "Failed: do pick(coke)" in scripted.questions[0]


def test_with_no_answer_for_a_step_the_model_gets_its_parent(run, scripted):
    root = fetch_by_hand("coke", "table")
    result = run(root, [GIVE_UP, BRING_COKE], hidden=["at(coke, counter)"])
    assert result and "Failed: sequence [do pick(coke); do navigate" in scripted.questions[1]


@pytest.mark.parametrize(
    "shortcut", [achieve("holding(apple)"), achieve("at(apple, user)"), achieve("on(lamp)")]
)
def test_steps_that_were_dropped_never_count_as_done(run, shortcut):
    replies = [shortcut] * 3
    result = run(fetch_by_hand("coke", "table"), replies, fault("pick", "too_heavy", item="coke"))
    assert result.status == "substituted" and "at(coke, user)" in result.reason


def test_a_goal_above_the_replacement_must_still_be_reached(run):
    root = {**BRING_COKE, "how": fetch_by_hand("coke", "table")}
    result = run(root, [BRING_MILK] * 9, fault("pick", "too_heavy", item="coke"))
    assert result.status == "substituted" and "at(coke, user)" in result.reason


def test_a_choice_that_the_tree_had_is_no_substitution(run):
    slips_once = fault("pick", "slipped", call=1)
    assert run(fallback(BRING_COKE, BRING_MILK), [BRING_COKE], slips_once, LOCKED_FRIDGE)


def test_the_model_may_give_up(run):
    result = run(BRING_MILK, [GIVE_UP], LOCKED_FRIDGE)
    assert (result.status, result.replans) == ("failure", ())
    assert result.reason.startswith("locked") and "the model gave up: Nothing" in result.reason


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        (do("pick", item="coke"), "needs robot_at(table)"),
        (do("open", container="fridge"), "will not be tried again"),
        (BRING_MILK, "at(milk, user)"),
        (achieve("at(coke, table)"), "true already"),
        (achieve("at(beer, user)"), "beer"),
        ("no JSON", "the reply"),
    ],
)
def test_a_replacement_passes_the_gate_or_nothing_moves(run, scripted, reply, complaint):
    result = run(BRING_MILK, [reply, GIVE_UP], LOCKED_FRIDGE)
    assert steps(result) == ["navigate fridge", "open fridge !locked"]
    assert scripted.questions[1].startswith("That plan was rejected")
    assert complaint in scripted.questions[1]


def test_a_replacement_that_was_tried_is_not_tried_again(run, scripted):
    once_more = sequence(go("user"), go("table"))
    blocks = [fault("navigate", "blocked", call=call) for call in (1, 2)]
    result = run(go("table"), [once_more, GIVE_UP, once_more, GIVE_UP], *blocks)
    assert (result.status, len(result.actions)) == ("failure", 2)
    assert "Tried in vain" in scripted.questions[1]
    assert "that was tried" in scripted.questions[3]


def test_a_model_that_never_runs_out_of_ideas_has_a_budget(run):
    replies = [sequence(*[go(place)] * n) for place in ("table", "lamp") for n in (1, 2)]
    replies += [go("counter"), go("microwave"), go("user")]
    result = run(go("fridge"), replies, fault("navigate", "blocked"))
    assert (result.status, len(result.replans)) == ("failure", 6)
    assert "has had its 6 turns" in result.reason


def test_replan_model_skips_the_engines_step(run):
    result = run(BRING_COKE, [BRING_COKE], hidden=["at(coke, counter)"], replan="model")
    assert result and [each["by"] for each in result.replans] == ["model"]


@pytest.mark.parametrize("replan", ["auto", "model", "engine"])
@pytest.mark.parametrize(
    "root",
    [
        WHILE_DARK,
        sequence(WHILE_DARK, go("counter")),
        {"achieve": "at(coke, user)", "how": WHILE_DARK},
        {"repeat": 2, "child": WHILE_DARK},
    ],
)
def test_a_tripped_guard_stops_the_robot_whatever_the_model_would_say(run, root, replan):
    result = run(root, [achieve("not on(lamp)")] * 9, LAMP_COMES_ON, replan=replan)
    assert steps(result) == ["navigate table", "pick coke !cancelled"]
    assert (result.status, result.reason.split(":")[0]) == ("failure", "guard")
    assert result.model_calls == 0


def test_a_guard_that_is_false_when_its_turn_comes_is_not_made_true(run):
    root = sequence(go("counter"), go("table"), WHILE_DARK)
    result = run(root, [achieve("not on(lamp)")], LAMP_COMES_ON)
    assert (result.status, steps(result)) == ("failure", ["navigate counter", "navigate table"])


def test_an_interrupt_mends_the_condition_and_goes_on(run):
    root = {"interrupt": "on(lamp)", "handler": achieve("not on(lamp)"), "child": BRING_COKE}
    result = run(root, [], LAMP_COMES_ON)
    assert result and "switch_off lamp" in steps(result)


def test_a_failed_check_is_made_true_again(run):
    result = run(CHECKED, [achieve("not on(lamp)")], LAMP_COMES_ON)
    assert result and steps(result)[2:4] == ["navigate lamp", "switch_off lamp"]


@pytest.mark.parametrize(
    "sly",
    [
        sequence(achieve("holding(coke)"), achieve("not on(lamp)")),
        achieve("at(coke, user) and not on(lamp)"),
        {"achieve": "not on(lamp)", "how": sequence(BRING_COKE, achieve("not on(lamp)"))},
    ],
)
def test_what_mends_a_condition_does_nothing_else(run, scripted, sly):
    result = run(CHECKED, [sly, GIVE_UP], LAMP_COMES_ON)
    assert result.status == "failure" and "only achieve not on(lamp)" in scripted.questions[1]


def test_a_mend_that_fails_is_not_replaced(run):
    replies, stuck = [achieve("not on(lamp)"), BRING_COKE], fault("switch_off", "locked")
    result = run(CHECKED, replies, LAMP_COMES_ON, stuck)
    assert (result.status, result.model_calls) == ("failure", 1)


def test_a_reactive_node_does_not_mend_for_ever(run):
    root = sequence(check("not on(lamp)"), {"invert": achieve("on(lamp)")}, reactive=True)
    result = run(root, [achieve("not on(lamp)")] * 20)
    assert result.status == "failure" and len(result.actions) < 20


def test_no_wider_replacement_drops_a_check(run):
    root = sequence(go("table"), go("fridge"), check("not on(lamp)"), achieve("open(fridge)"))
    blocked = fault("navigate", "blocked", call=2)
    result = run(root, [achieve("open(fridge)")] * 9, blocked, LAMP_COMES_ON)
    assert result.status == "failure" and "open(fridge)" not in result.facts


@pytest.mark.parametrize(
    "then", [go("counter"), {"achieve": "robot_at(counter)", "how": go("counter")}]
)
@pytest.mark.parametrize(
    ("done", "undo"), [("at(coke, user)", "at(coke, table)"), ("not on(lamp)", "on(lamp)")]
)
def test_undoing_finished_work_is_no_success(run, then, done, undo):
    blocked = fault("navigate", "blocked", call=1, place="counter")
    reply = sequence(achieve(undo), achieve("robot_at(counter)"))
    result = run(sequence(achieve(done), then), [reply], blocked)
    assert result.status == "substituted" and done in result.reason


def test_an_action_without_effects_is_not_done_again(write, scripted):
    skills = {name: {"failures": {"stuck": {}}} for name in ("dose", "rinse", "dry")}
    domain = {"types": {}, "predicates": {}, "skills": skills}
    write("d.json", {"version": 1, **domain})
    faults = [fault("rinse", "stuck"), fault("dry", "stuck")]
    world = write("w.json", {"version": 1, "domain": "d.json", "things": {}, "faults": faults})
    scripted.replies = [GIVE_UP, do("dry"), do("dose"), GIVE_UP]
    result = Engine(world, model=scripted).run(tree(sequence(do("dose"), do("rinse"), do("dry"))))
    assert steps(result) == ["dose", "rinse !stuck", "dry !stuck"]
    assert "dose() is done already" in scripted.questions[3]


def test_a_failed_check_is_never_skipped(run):
    root = sequence(achieve("robot_at(counter)"), go("table"), check("not on(lamp)"), BRING_COKE)
    result = run(root, [BRING_COKE] * 3, LAMP_COMES_ON)
    assert (result.status, len(result.actions)) == ("failure", 2)


def test_a_wider_replacement_stays_under_the_guards_that_it_covers(run):
    root = sequence(guard("not on(lamp)", fetch_by_hand("coke", "table")), go("counter"))
    heavy, late = fault("pick", "too_heavy", item="coke"), {**LAMP_COMES_ON, "time": 20}
    result = run(root, [GIVE_UP, BRING_MILK], heavy, late)
    assert result.reason.startswith("guard") and "at(milk, user)" not in result.facts


def test_guards_go_on_while_the_model_thinks(run, scripted):
    soon = {**LAMP_COMES_ON, "time": 13.3}
    result = run(guard("not on(lamp)", BRING_MILK), [scripted.hang], LOCKED_FRIDGE, soon)
    assert result.reason.startswith("guard")


def test_a_sibling_goes_on_while_the_model_thinks(run):
    looks = threading.Semaphore(0)

    def after_three_looks(request):
        assert all(looks.acquire(timeout=10) for _ in range(3))
        return GIVE_UP

    def note(event):
        if event.kind == "action" and (event.data["skill"], event.data["status"]) == LOOKED:
            looks.release()

    looking = {"repeat": 3, "child": do("detect", place="table")}
    root = sequence(go("table"), {"parallel": [do("pick", item="coke"), looking]})
    result = run(root, [after_three_looks, GIVE_UP], fault("pick", "too_heavy"), on_event=note)
    assert (result.status, steps(result).count("detect table")) == ("failure", 3)


def test_an_answer_that_the_world_has_overtaken_is_dropped(run, scripted):
    door_opens = {"time": 13.2, "set": ["open(fridge)"], "seen": True}
    result = run(BRING_MILK, [scripted.hang], LOCKED_FRIDGE, door_opens)
    assert result and [each["by"] for each in result.replans] == ["engine"]


def test_an_answer_is_judged_by_the_belief_when_it_arrives(run):
    has_moved = threading.Event()

    def late(request):
        assert has_moved.wait(30)
        return fetch_by_hand("coke", "table")

    def note(event):
        if event.kind == "belief" and event.data["facts"].get("at(coke, counter)"):
            has_moved.set()

    moves = {"time": 13.2, "set": ["at(coke, counter)"], "seen": True}
    result = run(BRING_MILK, [late, BRING_COKE], LOCKED_FRIDGE, moves, on_event=note)
    assert (result.status, result.model_calls) == ("substituted", 2)
    assert "navigate table" not in steps(result)


def test_a_replacement_lasts_for_one_lap(run):
    lap = sequence(achieve("holding(milk)"), achieve("not any(holding(x) for x in item)"))
    once = {**LOCKED_FRIDGE, "call": 1}
    result = run({"repeat": 2, "child": lap}, [achieve("holding(coke)")], once)
    assert result.status == "substituted"
    assert [step for step in steps(result) if step.startswith("pick")] == ["pick coke", "pick milk"]


@pytest.mark.parametrize(("answer", "status"), [(True, "substituted"), (False, "failure")])
def test_each_replacement_by_the_model_is_approved(run, answer, status):
    asked = []

    def approve(proposal):
        asked.append(proposal)
        return proposal.replaces is None or answer

    result = run(BRING_MILK, [BRING_COKE], LOCKED_FRIDGE, approve=approve)
    first, second = asked
    assert (result.status, len(result.actions) > 2) == (status, answer)
    assert "do open(fridge)" in draw_tree(first.tree)
    assert "do pick(coke)" in draw_tree(second.tree)
    assert "at(milk, user)" in draw_tree(second.replaces) and "locked" in second.cause


def test_the_terminal_shows_the_difference(run):
    shown = []
    run(BRING_MILK, [BRING_COKE], LOCKED_FRIDGE, approve=lambda p: not shown.append(describe(p)))
    lines = shown[1].splitlines()
    assert lines[0].startswith("After locked")
    assert lines[1].startswith("- achieve at(milk, user)")
    assert lines[2].startswith("+ achieve at(coke, user)")


def test_what_was_trusted_for_its_skills_gains_no_others(run):
    trusted = ["navigate", "pick", "place", "detect"]
    settings = {"approve": False, "trusted_skills": trusted, "replan": "engine"}
    result = run(BRING_COKE, [], hidden=["at(coke, fridge)"], **settings)
    assert result.status == "failure"
    assert {action["skill"] for action in result.actions} == {"navigate", "pick", "detect"}


@pytest.mark.parametrize("death", ["hangs", "hangs up", "fails"])
def test_a_model_that_dies_ends_the_run(run, server, death):
    reply = {"hangs": server.hang, "hangs up": None, "fails": (500, {})}[death]
    server.replies = [reply]
    result = run(BRING_MILK, [], LOCKED_FRIDGE, **server.settings, model_timeout=0.5)
    assert result.status == "unreachable" and "locked" in result.reason
    assert len(result.actions) == 2
