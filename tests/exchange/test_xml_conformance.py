"""Random trees of built-in nodes do the same here as in BehaviorTree.CPP, imported and exported.

Both engines drive one scripted world. They tick until they have settled, and then its time goes
one step on. A call that is halted in the step in which it starts is left out, as we never start it.
"""

import random
from collections import Counter
from xml.etree.ElementTree import Element, tostring

import pytest
from helpers import seeds
from lights import executor_for
from py_trees.common import Status

from bt_llm import InvalidInputError, Outcome
from bt_llm.exchange.groot import as_xml
from bt_llm.language.trees.library import Library
from bt_llm.language.trees.xml.built_ins import BUILT_INS
from bt_llm.language.trees.xml.xml_file import read_xml
from bt_llm.reasoning.situation import Situation
from bt_llm.robots.catalog import load_world
from bt_llm.runtime.nodes.compiler import compile_node
from bt_llm.runtime.nodes.context import Context

cpp = pytest.importorskip("behaviortreepy")

ACTIONS = [f"Act{x}" for x in "ABCDE"] + ["Sure"]
TESTS = ["IsP", "IsQ", "IsR"]
STEPS, TICKS_IN_A_STEP = 14, 40
# The first is newer than the bindings' library, the second older, and the others need a real clock.
NOT_TRIED = {"TryCatch", "SequenceStar", "Delay"}


class Scripted:
    """How long a call takes, how it ends, and what holds, all depend on the time alone."""

    tick_period = 0

    def __init__(self, seed):
        self.seed, self.time, self.calls, self.clock = seed, 0, [], self
        self.rolls = {}

    def roll(self, name, time):
        if (key := f"{self.seed} {name.lower().replace('_', '')} {time}") not in self.rolls:
            self.rolls[key] = random.Random(key).random()
        return self.rolls[key]

    def holds(self, test):
        return self.roll(test, self.time // 3) < 0.65

    def now(self):
        return self.time

    alarm = idle = lambda self, time: None

    def observe(self):
        return [f"{'' if self.holds(x) else 'not '}is_{x[-1].lower()}()" for x in TESTS]

    def start(self, skill, args):
        return Call(self, skill)


class Call:
    def __init__(self, world, skill):
        self.world, self.outcome, roll = world, None, world.roll(skill, world.time)
        self.end, self.works = world.time + 1 + int(roll * 100) % 3, roll < 0.65 or "ure" in skill
        world.calls.append(record := [skill[-1].lower(), world.time, STEPS])
        self.record = record

    def poll(self):
        if not self.outcome and self.world.time >= self.end:
            self.outcome, self.record[2] = Outcome(None if self.works else "failed"), self.end
        return self.outcome

    def cancel(self):
        if not self.outcome:
            self.outcome, self.record[2] = Outcome("cancelled"), self.world.time


def trace(world, settle):
    """Return the status at each step, and each call with the times of its start and its end."""
    statuses = []
    for world.time in range(STEPS):
        statuses.append(settle())
        if statuses[-1] != "RUNNING":
            break
    return statuses, sorted(call for call in world.calls if call[1] < call[2])


def in_the_library(xml, seed):
    world, factory, calls = Scripted(seed), cpp.BehaviorTreeFactory(), {}
    status = {True: cpp.NodeStatus.SUCCESS, False: cpp.NodeStatus.FAILURE}

    def start(node, name):
        calls[node.uid()] = world.start(name, {})
        return cpp.NodeStatus.RUNNING

    def poll(node):
        outcome = calls[node.uid()].poll()
        return status[outcome.code is None] if outcome else cpp.NodeStatus.RUNNING

    for name in ACTIONS:
        for spelling in (name, f"act_{name[-1].lower()}" if name != "Sure" else "sure"):
            factory.register_simple_stateful_action(
                spelling,
                lambda x, name=name: start(x, name),
                poll,
                lambda x: calls[x.uid()].cancel(),
            )
    for name in TESTS:
        for spelling in (name, f"is_{name[-1].lower()}"):
            factory.register_simple_condition(
                spelling, lambda _, name=name: status[world.holds(name)]
            )
    tree = factory.create_tree_from_text(xml)

    def settle():
        ticks = (tree.tick_exactly_once().name for _ in range(TICKS_IN_A_STEP))
        return next((each for each in ticks if each != "RUNNING"), "RUNNING")

    statuses, made = trace(world, settle)
    return statuses, [list(call) for call in made]


def here(situation, tree, seed):
    """Tick the tree without the gate, which would turn away every one that is bound to fail."""
    world = Scripted(seed)
    context = Context(executor_for(situation, world))
    root = compile_node(situation.link(tree, {}).root, context)

    def settle():
        for _ in range(TICKS_IN_A_STEP):
            context.begin_tick()
            context.executor.begin_tick()
            root.tick_once()
            is_quiet = context.executor.settled and not context.has_immediate_work
            if root.status != Status.RUNNING or is_quiet:
                break
        return root.status.name

    return trace(world, settle)


def random_xml(rng, depth=3):
    def node(tag, *children, **ports):
        element = Element(tag, {port: str(value) for port, value in ports.items()})
        element.extend(children)
        return element

    def test():
        leaf = node(rng.choice(TESTS))
        pair = node(rng.choice(["Sequence", "Fallback"]), leaf, node(rng.choice(TESTS)))
        return rng.choice([leaf, leaf, node("Inverter", leaf), pair])

    def tree(depth):
        if depth == 0 or rng.random() < 0.1:
            constants = [node("AlwaysSuccess"), node("AlwaysFailure"), node("Sleep", msec=0)]
            actions = [node(rng.choice(ACTIONS)) for _ in range(14)]
            return rng.choice([*constants, *(test() for _ in range(3)), *actions])
        tag = rng.choice(sorted(x for x in BUILT_INS.keys() - NOT_TRIED if BUILT_INS[x].most))
        count = 1 if BUILT_INS[tag].most == 1 else rng.randint(2, 3)
        children = [tree(depth - 1) for _ in range(count)]
        if tag == "WhileDoElse":
            children[0] = test()
        elif tag.startswith("Reactive"):  # an earlier child acts only if a condition calls for it
            guard = "Sequence" if tag == "ReactiveFallback" else "Fallback"
            children[:-1] = (
                rng.choice([test(), test(), node(guard, test(), node("Sure"))])
                for _ in range(count - 1)
            )
        counts, laps = [-1, *range(1, count + 1)], [-1, 0, 1, 2, 2, 3, 3]
        choices = {
            "num_cycles": laps,
            "num_attempts": laps,
            "msec": [0, 600_000],
            "then_skip": ["true"],
        }
        ports = {x: rng.choice(choices.get(x, counts)) for x in BUILT_INS[tag].ports}
        return node(tag, *children, **ports)

    root = node("root", node("BehaviorTree", tree(depth), ID="Main"), BTCPP_format=4)
    return tostring(root, "unicode")


def with_plain_conditions(xml):
    """The bindings' leaves can have no ports, so each Check becomes the leaf that it tests."""
    for name in ("True", "False", *(f"is_{x[-1].lower()}()" for x in TESTS)):
        leaf = {"True": "AlwaysSuccess", "False": "AlwaysFailure"}.get(name, name[:-2])
        for tag in ('Condition ID="Check"', "Check"):
            xml = xml.replace(f'<{tag} condition="{name}"', f"<{leaf}")
    return xml


def test_a_thousand_random_trees_do_what_they_do_in_the_library(write):
    skills = {f"act_{x[-1].lower()}" if x != "Sure" else "sure": {"resources": []} for x in ACTIONS}
    predicates = {f"is_{x[-1].lower()}": {"live": True} for x in TESTS}
    write("d.json", {"version": 1, "types": {}, "predicates": predicates, "skills": skills})
    world = load_world(write("w.json", {"version": 1, "domain": "d.json", "things": {}}))
    situation = Situation.at_start(world, library := Library((), world.domain))
    endings, differing = Counter(), []
    for seed, rng in seeds(1_000):
        while True:
            try:
                tree = library.converted(read_xml(xml := random_xml(rng), "tree.xml"))
                break
            except InvalidInputError as error:
                assert "where a node above starts it again" in str(error)
        ours = here(situation, tree, seed)
        exported, _ = as_xml(tree, library)
        again = library.converted(read_xml(exported, "export.xml"))
        theirs = in_the_library(xml, seed), in_the_library(with_plain_conditions(exported), seed)
        if any(each != ours for each in (*theirs, here(situation, again, seed))):
            differing.append((seed, xml, ours, *theirs))
        endings[ours[0][-1]] += bool(ours[1])
    # On a larger scale, a rare race within one step goes by the engines' own counts of ticks.
    assert len(differing) <= seed // 5_000, differing[0]
    assert min(endings[x] for x in ("SUCCESS", "FAILURE", "RUNNING")) > 30, endings
