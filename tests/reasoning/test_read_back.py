"""A tree in plain sentences, before the robot moves."""

import pytest
from helpers import EXAMPLES, ROOT, achieve, check, fallback, go, guard, seeds, sequence, tree
from random_trees import random_tree

from bt_llm import Engine
from bt_llm.language.trees.shorthand import expand_shorthand
from bt_llm.reasoning.read_back import read_back
from bt_llm.reasoning.state.scene import Scene
from bt_llm.robots.catalog import load_world

COKE = achieve("at(coke, user)")


def said(root, world="kitchen", **fields):
    loaded = load_world(world)
    return read_back(tree(root, **fields), Scene(loaded.domain, loaded.things))


@pytest.mark.parametrize(
    ("goal", "text"),
    [
        ("holding(coke)", "the robot holds the coke"),
        (
            "heated(pie) and not on(lamp)",
            "the pie has been warmed up and the lamp is not switched on",
        ),
        ("not holding(coke)", "it is not so that the robot holds the coke"),
        ("all(at(x, table) for x in fruit)", "every fruit is at the table"),
        ("any(at(x, user) for x in [coke, tea])", "one of the coke and the tea is at the user"),
        (
            "count(at(x, user) for x in drink) >= 2",
            "at least 2 of the kind drink is at the user",
        ),
        (
            "on(lamp) and (open(fridge) or open(trash))",
            "the lamp is switched on and (the fridge is open or the trash is open)",
        ),
    ],
)
def test_a_goal(goal, text):
    assert said(achieve(goal)) == f"See to it that {text}."


@pytest.mark.parametrize(
    ("goal", "text"),
    [
        ("at(min(cup, key=weight), bin)", "the cup with the least weight is at the bin"),
        (
            "at(max(block, key=weight), min(block, key=weight))",
            "the block with the most weight is at the block with the least weight",
        ),
    ],
)
def test_a_superlative(goal, text):
    world = load_world("tabletop")
    root = expand_shorthand(achieve(goal), Scene(world.domain, world.things).vocabulary)["root"]
    assert said(root, "tabletop") == f"See to it that {text}."


@pytest.mark.parametrize(
    "test",
    [
        "weight(x) > weight(y) for y in block if y != x",
        "weight(x) > weight(y) for y in cup if y != x and at(y, table)",
        "weight(x) > from_left(y) for y in cup if y != x",
    ],
)
def test_another_comparison_is_no_superlative(test):
    goal = achieve(f"any(holding(x) for x in cup if all({test}))")
    assert said(goal, "tabletop").startswith("See to it that for some cup such that")


def test_order_alternatives_and_rules():
    root = sequence(go("table"), fallback(COKE, achieve("at(tea, user)")))
    assert said(root, keep=["not open(fridge)"]) == (
        "Go to the table. Then see to it that the coke is at the user, or failing that, see to it "
        "that the tea is at the user. No step may bring about that the fridge is open."
    )


def test_another_domain_speaks_its_own_words():
    bistro = ROOT / "benchmarks/language/bistro.yaml"
    assert said(achieve("clean(table_2) and robot_at(patio)"), bistro) == (
        "See to it that table 2 is clean and tidy and the robot is at the patio."
    )


@pytest.mark.parametrize("world", ["apartment", "office", "tabletop", EXAMPLES / "depot.yaml"])
def test_every_fact_names_its_things_and_differs_from_its_opposite(world):
    loaded = load_world(world)
    vocabulary = Scene(loaded.domain, loaded.things).vocabulary
    for name, params in vocabulary.predicates.items():
        things = [next(iter(vocabulary.members[kind])) for kind in params.values()]
        fact = f"{name}({', '.join(things)})"
        yes, no = said(achieve(fact), world), said(achieve(f"not {fact}"), world)
        assert yes != no and all(thing.replace("_", " ") in yes for thing in things), fact


def test_every_step_of_any_tree_is_said_in_its_order():
    places = ["table", "counter", "shelf", "sink", "fridge", "cupboard", "trash", "lamp"]
    for seed, rng in seeds(200):
        more = [lambda child: guard("not on(microwave)", child())]
        data = random_tree(rng, lambda r=rng: go(r.choice(places)), lambda: "True", 3, more)
        steps = [node.args["place"] for node in tree(data).root.walk() if hasattr(node, "skill")]
        words = said(data).replace(",", " ").replace(".", " ").replace(")", " ").split()
        assert [word for word in words if word in places] == steps, seed


def test_it_comes_before_any_action_and_is_what_approval_is_asked_for():
    events, proposals = [], []
    engine = Engine(on_event=events.append, approve=lambda it: proposals.append(it) or True)
    result = engine.run(tree(sequence(check("not on(lamp)"), COKE)))
    assert result.understood == proposals[0].understood
    assert result.understood.endswith("Then see to it that the coke is at the user.")
    kinds = [event.kind for event in events]
    assert kinds.index("understood") < kinds.index("proposal") < kinds.index("action")
