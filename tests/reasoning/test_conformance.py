"""What the gate predicts is what the runtime does, on seeded random trees and outcomes.

Each tree is run, and the gate's simulation is then searched for a way to the same end: the same
actions, the same belief and the same result.
"""

import math
import random
from collections import Counter
from dataclasses import replace

import pytest
from helpers import seeds, tree
from lights import executor_for, lights_tree, random_lights, situation_in, with_lights
from py_trees.common import Status
from reference import SKILLS

from bt_llm import InvalidInputError, Tree
from bt_llm.language.worlds import SkillFault
from bt_llm.reasoning.expansion.commitments import Commitments
from bt_llm.reasoning.gate.nodes import simulate
from bt_llm.reasoning.gate.tick import Hazard, Running, Scope, Simulation, Tick
from bt_llm.reasoning.gate.verdict import Unsafe, verify
from bt_llm.reasoning.state import failures
from bt_llm.robots.simulator import Simulator
from bt_llm.runtime.nodes import composites, decorators
from bt_llm.runtime.nodes.compiler import compile_node
from bt_llm.runtime.nodes.context import Context

MAX_TICKS = 60  # of a run
MAX_SIMULATED_TICKS = 3_000


class NoPrediction(Exception):
    """The gate refutes the tree as unsafe, or says that it leaves some cases out."""


def result_of(failure):
    return "success" if not failure else "unknown" if failure.unknown else "failure"


class QuietSimulator(Simulator):
    """Reports how each action has ended, but no facts, which the gate could not foresee."""

    def finish(self, *args):
        return replace(super().finish(*args), facts=None)


def run(world, root):
    """Return the actions started, the last belief and the result; or None if it never ends."""
    robot = QuietSimulator(world, 0)
    context = Context(executor_for(situation_in(world), robot))
    behaviour = compile_node(root, context)
    for _ in range(MAX_TICKS):
        context.begin_tick()
        context.executor.begin_tick()
        behaviour.tick_once()
        if behaviour.status != Status.RUNNING:
            started = Counter(call.action for call in context.calls)
            return started, context.knowledge.belief, result_of(behaviour.failure)
        if context.executor.settled and not context.has_immediate_work:
            robot.clock.idle(math.inf)
    return None


class FallibleTick(Tick):
    """Any step may fail, where the gate tries only handled ones."""

    def fails(self, scope):
        return super().fails(scope._replace(handled=True))


def is_predicted(situation, root, ending, has_faults):
    """Return whether some choices of the gate's simulation lead to this ending of a run."""
    scene, expander = situation.scene, situation.expander
    simulation = Simulation(scene, expander)
    start = None, situation.belief, frozenset()
    pending, seen = [(start, ())], {start}
    for _ in range(MAX_SIMULATED_TICKS):
        if not pending:
            break
        state, script = pending.pop()
        running, belief, started = state
        tick = FallibleTick(simulation, belief, Commitments(), script)
        try:
            outcome = simulate(root, tick, running, Scope())
        except Hazard:
            simulation.is_incomplete = True
            continue
        finally:
            pending += [(state, each) for each, fault in tick.untried if has_faults or not fault]
        started = Counter(dict(started)) + Counter(tick.started)
        if not isinstance(outcome, Running):
            if (started, tick.belief, result_of(outcome)) == ending:
                return True
        elif started <= ending[0]:
            successor = outcome, tick.belief, frozenset(started.items())
            if successor not in seen:
                seen.add(successor)
                pending.append((successor, ()))
    report = verify(Tree(root), scene, expander, situation.belief)
    if pending or simulation.is_incomplete or isinstance(report, Unsafe):
        raise NoPrediction
    return False


def compare(lights, seed):
    """Return the result of this seed's run and whether the gate predicts it, or None to skip it."""
    rng = random.Random(seed)
    world = with_lights(lights, random_lights(rng))
    calls = [(skill, call) for skill in SKILLS for call in (1, 2, 3)] if seed % 2 else []
    faults = [
        SkillFault(skill, rng.choice(["stuck", "error"]), {}, call, 1)
        for skill, call in calls
        if rng.random() < 0.3
    ]
    situation = situation_in(world)
    try:
        root = situation.link(tree(lights_tree(rng, with_jobs=seed % 4 > 1)), {}).root
        ending = run(replace(world, faults=tuple(faults)), root)
        return ending and (ending[-1], is_predicted(situation, root, ending, bool(faults)))
    except (InvalidInputError, NoPrediction):
        return None


def comparisons(lights, count):
    """Yield the seed, the run's result and whether the gate predicts it, for so many trees."""
    compared = ((seed, *found) for seed, _ in seeds(10 * count) if (found := compare(lights, seed)))
    return (each for _, each in zip(seeds(count), compared, strict=False))


def test_the_gate_predicts_every_run(lights):
    compared = list(comparisons(lights, 2_000))
    assert [seed for seed, _, agrees in compared if not agrees] == []
    results = Counter(result for _, result, _ in compared)
    assert results.total() >= 2_000 and min(results.values()) > 100 and len(results) == 3


def a_sequence_that_skips_its_first_child(self):
    self.current = 1


def a_guard_that_never_trips(self):
    return (yield from self.run(self.children[0]))


def an_invert_that_hides_errors(self):
    result = yield from self.run(self.children[0])
    if isinstance(result, failures.Failure):
        return result if result.unknown else Status.SUCCESS
    return failures.inverted(None) if result is Status.SUCCESS else result


@pytest.mark.parametrize(
    "node, method, broken",
    [
        (composites.SequenceBehaviour, "initialise", a_sequence_that_skips_its_first_child),
        (decorators.GuardBehaviour, "step", a_guard_that_never_trips),
        (decorators.InvertBehaviour, "step", an_invert_that_hides_errors),
    ],
)
def test_a_node_that_is_broken_on_purpose_is_found_out(lights, monkeypatch, node, method, broken):
    with monkeypatch.context() as patch:
        patch.setattr(node, method, broken)
        seed = next((seed for seed, _, agrees in comparisons(lights, 2_000) if not agrees), None)
    assert seed is not None
    _, agrees_without_the_break = compare(lights, seed)
    assert agrees_without_the_break
