"""Plans as lists of commands, which is how a small model writes them."""

import json
from contextlib import suppress

import pytest
from helpers import EXAMPLES, LOCKED_FRIDGE, LOST_MILK, ROOT, THINGS, fault, seeds, steps
from jsonschema import Draft202012Validator

from bt_llm import Engine, PlanningError, draw_tree
from bt_llm.planners.chat import prompt
from bt_llm.planners.formats.commands.verbs import verbs
from bt_llm.planners.formats.commands.writing import as_commands
from bt_llm.planners.formats.reading import read_plan
from bt_llm.reasoning.state.formulas import literals
from bt_llm.robots.catalog import load_world

WARD = ROOT / "benchmarks/language/ward.yaml"
COMMANDS = {"planner_options": {"format": "commands"}}


def say_yes(question):
    return "yes"


@pytest.mark.parametrize(
    ("command", "goal"),
    [
        ("place(coke, user)", "at(coke, user)"),
        ("place(place='user', item=Cokes)", "at(coke, user)"),
        ("place(the coke, me)", "at(coke, user)"),
        ("place(my heated pie, onto the table)", "heated(pie) and at(pie, table)"),
        ("place(the coke and the pie, me)", "at(coke, user) and at(pie, user)"),
        ("place(the coke, where the pie is)", "at(coke, counter)"),
        ("place(the two drinks, me)", "count(at(x, user) for x in drink) >= 2"),
        ("place(all two things from the counter, me)", "all(at(x, user) for x in [apple, pie])"),
        ("place(both things lying on the counter, me)", "count(at(x, user) for x in [apple, pie])"),
        ("place(a piece of fruit, me)", "any(at(x, user) for x in fruit)"),
        ("place(7up, user)", 'at("7up", user)'),
        ("heated(pie)", "heated(pie)"),
        ("switch_on(lamp) or pick(pie)", "on(lamp) or holding(pie)"),
        ("navigate(container)", "any(robot_at(x) for x in container)"),
        ("pick(one drink except coke)", "holding(milk)"),
        (
            "pick(any item except 7up and drink)",
            "any(holding(x) for x in [apple, pie])",
        ),
        ("place(all items at counter except pie, table)", "at(apple, table)"),
        ("place(2 drink, user)", "count(at(x, user) for x in drink) >= 2"),
        ("place(any two item from table, user)", 'count(at(x, user) for x in [coke, "7up"]) >= 2'),
        ("place(2 different drinks, user)", "count(at(x, user) for x in drink) >= 2"),
        ("place(pie or 7up, user)", 'at(pie, user) or at("7up", user)'),
        ("place(one drink, all surface)", "all(any(at(x, x_) for x in drink) for x_ in surface)"),
    ],
)
def test_a_command_names_a_goal(commanded, command, goal):
    facts = ["robot_at(user)", "at(coke, table)", "at(milk, fridge)", 'at("7up", table)']
    world = {"things": {**THINGS, "7up": "item"}}
    world["facts"] = [*facts, "at(pie, counter)", "at(apple, counter)"]
    assert str(commanded([command], world=world).plan("do it").root.condition).startswith(goal)


def test_commands_run_in_their_order(commanded):
    result = commanded(["place(pie, user)", "switch_on(lamp)", "switch_off(lamp)"]).run("do it")
    assert steps(result)[3:] == [
        "place pie user",
        "navigate lamp",
        "switch_on lamp",
        "switch_off lamp",
    ]


@pytest.mark.parametrize("world", [None, LOST_MILK])
@pytest.mark.parametrize("first", [[], ["navigate(lamp)"]])
def test_a_later_command_does_not_undo_an_earlier_one_in_passing(commanded, world, first):
    plan = [*first, "close(fridge)", "place(milk, user)", "heated(milk)"]
    result = commanded(plan, world=world).run("do it")
    assert result and {"at(milk, user)", "heated(milk)"} <= set(result.facts)
    assert "open(fridge)" not in result.facts


def test_in_any_order_every_goal_that_no_command_undoes_holds_at_the_end(commanded):
    ends = {"place(pie, user)": "at(pie, user)", "heated(pie)": "heated(pie)"}
    ends |= {"pick(apple)": "holding(apple)", "place(coke, fridge)": "at(coke, fridge)"}
    ends |= {"open(microwave)": "open(microwave)", "switch_on(lamp)": "on(lamp)"}
    for seed, rng in seeds(12):
        plan = rng.sample(sorted(ends), rng.randint(2, 4))
        result = commanded(plan).run("do it")
        assert result and set(map(ends.get, plan)) <= set(result.facts), seed


def test_what_goes_around_commands(commanded):
    plan = ["switch_on(lamp); place(milk, user)", "failing that: place(coke, user)"]
    plan.append({"if": "open(microwave)", "then": ["pick(pie)"]})
    result = commanded(plan, world={"faults": [LOCKED_FRIDGE]}).run("do it")
    assert result and "at(coke, user)" in result.facts and "pick pie" not in steps(result)
    ruled = ["place(one drink, user)", "never navigate(table)", "stop if on(lamp)"]
    assert "at(milk, user)" in commanded(ruled).run("do it").facts
    lit = {"faults": [{"after": 1, "set": ["on(lamp)"], "seen": True}]}
    result = commanded(ruled, world=lit, replan="off").run("do it")
    assert result.status == "failure" and "at(milk, fridge)" in result.facts


@pytest.mark.parametrize(
    "plan", [["navigate(all surface)"], {"achieve": "all(robot_at(x) for x in surface)"}]
)
def test_all_places_are_visited_in_turn(commanded, scripted, plan):
    engine = commanded()
    scripted.replies = [json.dumps({"restatement": "Go to all surfaces.", "plan": plan})]
    result = engine.run("do it")
    assert steps(result) == ["navigate table", "navigate counter"]


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("open(lamp)", "These take it: navigate, switch_on, switch_off"),
        ("place(the coke, close the fridge)", "Give it as a command of its own"),
        ("wait until robot_at(the table)", "cannot wait for itself"),
        ("pick_pie, user", "is no command"),
        ("peel(the apple)", "there is no command 'peel'"),
    ],
)
def test_the_model_hears_what_it_may_have_meant(commanded, scripted, command, advice):
    assert commanded([command], ["pick(pie)"], answer=say_yes).run("do it")
    assert advice in scripted.questions[1]


def test_a_corrected_plan_is_put_to_the_person(commanded):
    result = commanded(["open(the lamp)"], ["switch_on(the lamp)"]).run("do it")
    assert (result.status, result.actions) == ("refused", ())
    assert result.question == "Is this what you mean? See to it that the lamp is switched on."


@pytest.mark.parametrize(
    ("said", "restatement", "objection"),
    [
        ("do it", "Pick up the pie, but not the milk.", "restatement speaks of the milk"),
        ("do it", "No command peels. Pick up the pie.", "a wish is left out"),
        ("get the pipee", "", '"pipee" is more like pipe'),
    ],
)
def test_a_plan_at_odds_with_the_words_goes_back_once(
    commanded, scripted, said, restatement, objection
):
    reply = {"restatement": restatement, "plan": ["pick(the pie)"]}
    result = commanded(reply, reply, world={"things": {**THINGS, "pipe": "item"}}).run(said)
    assert result.question.startswith("Is this what you mean?") and not result.actions
    assert objection in scripted.questions[1]


def test_an_if_about_a_try_is_a_fallback(commanded):
    plan = ["if not pick(the pie): place(the apple, me)", "else: place(the pie, me)"]
    assert "at(pie, user)" in commanded(plan).run("do it").facts
    heavy = {"faults": [fault("pick", "too_heavy", item="pie")]}
    assert "at(apple, user)" in commanded(plan, world=heavy).run("do it").facts


def test_a_subtree_and_a_step_with_a_value(commanded, scripted):
    call = {"subtree": "serve_hot", "args": {"item": "pie", "person": "user"}}
    assert "heated(pie)" in commanded(["switch_on(lamp)", call]).run("do it").facts
    scripted.replies = [json.dumps({"plan": ["drive(a1, speed=0.5)", "lift(paint)"]})]
    result = Engine(EXAMPLES / "depot.yaml", model=scripted, **COMMANDS).run("do it")
    assert result.actions[0]["args"] == {"bay": "a1", "speed": 0.5}
    assert "carrying(paint)" in result.facts


@pytest.mark.parametrize(
    "plan",
    [
        [],
        [1],
        ["place(coke)"],
        ["place(coke, user, item=pie)"],
        ["failing that: pick(pie)"],
        ["never robot_at(table)"],
        ["pick(pie) # or not"],
        ["pick(**{'item': 'pie'})"],
        ["pick(open('ran', 'w'))"],
        ["pick(one())"],
        ["open(lamp)"],
        ["not " * 3000 + "on(lamp)"],
        ["pick(" * 150 + ")" * 150],
        {"if": "locked(fridge)", "then": ["pick(pie)"]},
        {"try": ["pick(pie)"]},
    ],
    ids=lambda plan: str(plan)[:30],
)
def test_what_is_no_command_is_never_run(commanded, tmp_path, monkeypatch, plan):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(PlanningError):
        commanded(plan, plan).plan("do it")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("world", ["kitchen", "office", "tabletop", EXAMPLES / "depot.yaml", WARD])
def test_the_examples_fit_the_schema_and_mean_what_the_domain_wrote(scripted, world):
    scripted.replies = [{"refuse": "No."}]
    Engine(world, model=scripted, **COMMANDS).run("do it")
    (request,) = scripted.requests
    assert len(request.messages) > 30
    for message in request.messages[2::2]:
        Draft202012Validator(request.schema).validate(json.loads(message["content"]))

    domain = load_world(world).domain
    situation = prompt.example_situation(domain)

    def leaves(plan):
        tree, scene = read_plan(plan, situation), situation.scene
        conditions = [*tree.keep, *(node.condition for node in tree.root.walk() if node.condition)]
        calls = [(node.tree, node.args) for node in tree.root.walk() if hasattr(node, "tree")]
        return {each for c in conditions for each in literals(scene.formula(c))}, calls

    for task in (t for t in domain.examples.tasks if not t.plan.keys() & {"refuse", "ask"}):
        if "count(at(x, nurse) for x in pen)" not in str(task.plan):  # of which there is one
            assert leaves(as_commands(task.plan, verbs(domain))) == leaves(task.plan)


def test_the_model_is_shown_no_scene_so_one_prompt_serves_every_world(commanded, scripted):
    for world in (None, {"things": {**THINGS, "gizmo": "item"}}):
        commanded(["pick(the pie)"], world=world).plan("do it")
    assert scripted.requests[0] == scripted.requests[1]


def in_the_office(scripted, *plans):
    scripted.replies = list(plans)
    return Engine("office", model=scripted, **COMMANDS).run("do it")


def test_a_command_about_an_unseen_kind_looks_for_it(scripted):
    result = in_the_office(scripted, ["place(all cups, the sink)"])
    assert "at(cup_3, sink)" in result.facts


def test_a_thing_that_is_picked_and_then_placed_is_not_held_at_the_end(commanded):
    result = commanded(["pick(one drink)", "place(one drink, user)"]).run("do it")
    assert steps(result) == ["navigate table", "pick coke", "navigate user", "place coke user"]


def test_nor_is_one_that_has_yet_to_be_measured(scripted):
    plan = ["pick(min(cup, key=weight))", "place(min(cup, key=weight), bin)"]
    scripted.replies = [plan]
    engine = Engine("tabletop", robot="tabletop", replan="engine", model=scripted, **COMMANDS)
    assert engine.run("do it")


def test_a_correction_cannot_drop_a_rule(commanded):
    forbidden = ["place(milk, user)", "never robot_at(fridge)"]
    result = commanded(forbidden, forbidden[:1], forbidden[:1]).run("do it")
    assert result.status == "failure" and "robot_at(fridge)" in result.reason and not result.actions


def test_nor_that_of_a_subtree(scripted):
    plan = ["place(screwdriver, sink)", "tidy(cup, sink, clean_room)"]
    assert not in_the_office(scripted, plan, plan[:1], plan[:1]).actions


@pytest.mark.parametrize("steps", [["place(one drink)"], []])
def test_a_rule_outlasts_a_reply_that_could_not_be_read(commanded, steps):
    first = [*steps, "never holding(coke)"]
    result = commanded(first, ["place(one drink, user)"], answer=say_yes).run("do it")
    assert "at(milk, user)" in result.facts


def test_a_rule_against_what_is_so_already_goes_back(commanded, scripted):
    lit = {"facts": ["robot_at(user)", "on(lamp)"]}
    first, second = ["navigate(table)", "never switch_on(lamp)"], ["switch_off(the lamp)"]
    result = commanded(first, second, world=lit, answer=say_yes).run("do it")
    assert "changes nothing that is so already" in scripted.questions[1]
    assert result and "on(lamp)" not in result.facts


def test_a_named_thing_that_the_plan_leaves_out_is_said(commanded):
    said, plan = "The coke from the table to me, and the pie too.", ["place(the coke, me)"]
    result = commanded(plan).run(said)
    assert result.understood.endswith("at the user. Nothing is done about the pie.")
    assert "Nothing" not in commanded([*plan, "place(the pie, me)"]).run(said).understood


@pytest.mark.parametrize(
    ("answer", "status"), [(None, "refused"), ("no", "refused"), ("y", "success")]
)
def test_what_no_command_can_do_is_left_out_only_if_the_person_agrees(commanded, answer, status):
    plan = ["pick(the apple)", "cannot(peel the apple)"]
    result = commanded(plan, answer=lambda _: answer).run("do it")
    assert (result.status, bool(result.actions)) == (status, status == "success")
    assert "cannot" in (result.understood or result.reason)
    assert commanded(plan[1:]).run("do it").reason == "The robot cannot peel the apple."


@pytest.mark.parametrize(
    ("lines", "drawn"),
    [
        (["repeat 2 times: navigate(the table); navigate(me)"], "repeat 2"),
        (["within 90 seconds: place(the coke, me)"], "timeout 90"),
        (["wait 5 seconds", "pick(the pie)"], "wait 5"),
        (["wait until on(the lamp)", "pick(the pie)"], "wait on(lamp)"),
        (["place(the coke, me)", "finally: navigate(the table)"], "finally"),
        (["place(the coke, me)", "whenever on(the lamp): switch_off(the lamp)"], "interrupt"),
    ],
)
def test_lines_about_time(commanded, scripted, lines, drawn):
    assert drawn in draw_tree(commanded(lines).plan("do it"))
    Draft202012Validator(scripted.requests[0].schema).validate({"restatement": "", "plan": lines})


def test_whatever_the_grammar_allows_ends_in_a_tree_a_question_or_a_refusal(commanded):
    phrases = [
        "the coke",
        "a drink",
        "2 drinks",
        "all things",
        "me",
        "it",
        "that",
        "the fridge",
    ] * 3
    phrases += ["0 pies", "except", "any", "a heated pie", "where it is", "  ", "the pie or", "水"]
    phrases += ["all fruit from the table except", "something", "the", "' or '", "a a", "-1", "."]
    forms = ["place({}, {})", "pick({})", "never pick({})", "never at({}, {})", "open({})"]
    forms += ["if on({}): pick({})", "else: pick({})", "failing that: navigate({})", "cannot({})"]
    forms += ["pick({}) or close({})", "stop if holding({})", "finally: pick({})", "detect({})"]
    trees = 0
    for _, rng in seeds(120):
        lines = [
            rng.choice(forms).format(*rng.choices(phrases, k=2)) for _ in range(rng.randint(1, 2))
        ]
        with suppress(PlanningError):
            trees += bool(commanded(lines, lines).plan("do it"))
    assert trees > 5


@pytest.mark.parametrize(
    "plan", [["pick(the pie) or open(the fridge)"], ["pick(the pie)", "failing that: open(fridge)"]]
)
@pytest.mark.parametrize(("joint", "calls"), [("and", 2), ("or", 1)])
def test_a_choice_that_the_restatement_lacks_goes_back(commanded, scripted, plan, joint, calls):
    reply = {"restatement": f"Pick up the pie {joint} open the fridge.", "plan": plan}
    commanded(reply, reply, answer=say_yes).plan("do it")
    assert len(scripted.requests) == calls
