"""A world of three lights, with random trees for it."""

from dataclasses import replace

from helpers import check, do
from random_trees import random_tree
from reference import SKILLS

from bt_llm.events import Events
from bt_llm.language.conditions.facts import Fact
from bt_llm.language.trees.library import Library
from bt_llm.reasoning.situation import Situation
from bt_llm.runtime.belief.knowledge import Knowledge
from bt_llm.runtime.execution.executor import Executor

LIGHTS = "abc"


def lights_tree(rng, with_jobs=False):
    names = list(LIGHTS)

    def condition():
        return f"{rng.choice(['', 'not '])}lit({rng.choice(names).lstrip('$')})"

    def leaf():
        if with_jobs and rng.random() < 0.1:
            return {"wait": rng.choice([condition(), 1, 3])}
        skill = rng.choice(list(SKILLS))
        return check(condition()) if rng.random() < 0.3 else do(skill, light=rng.choice(names))

    def over(child):
        variable = f"v{len(names)}"
        names.append(f"${variable}")
        where = f"{rng.choice(['', 'not '])}lit({variable})"
        node = {rng.choice(["each", "choose"]): variable, "in": "light", "where": where}
        node["child"] = child()
        names.pop()
        return node

    more = [
        over,
        lambda child: {"interrupt": condition(), "handler": child(), "child": child()},
        lambda child: {"finally": child(), "child": child()},
        lambda child: {
            rng.choice(["timeout", "for"]): 12,
            "child": {"repeat": "forever", "child": child()},
        },
        lambda child: {
            "branch": rng.choice([check(condition()), child()]),
            "then": child(),
            "else": child(),
            "reactive": rng.random() < 0.4,
        },
        lambda child: {
            "parallel": [child(), child()],
            "need": 1,
            **rng.choice([{"tolerate": 0}, {"finish": True}]),
        },
        lambda child: {"repeat": 2, "until": condition(), "child": child()},
    ]
    return random_tree(rng, leaf, condition, more=more if with_jobs else ())


def random_lights(rng):
    return {light: rng.choice([True, True, False, False, None]) for light in LIGHTS}


def with_lights(world, values):
    facts = {Fact("lit", (light,)): value for light, value in values.items()}
    known = {fact: value for fact, value in facts.items() if value is not None}
    return replace(world, facts=known, unknown=frozenset(facts) - set(known))


def situation_in(world):
    return Situation.at_start(world, Library())


def executor_for(situation, robot):
    events = Events(robot.clock.now)
    return Executor(Knowledge(situation, events, robot.clock), robot, robot.clock, events)
