"""Seeded random trees that are failed, spliced and halted at random ticks."""

import itertools
from collections import Counter

import pytest
from helpers import check, do, seeds, tree
from py_trees.common import Status

from bt_llm import Engine, InvalidInputError, Outcome, RefusedError
from bt_llm.planners.tree import TreePlanner
from bt_llm.runtime.execution.background import Background

RESOURCES = {"drive": {"base"}, "wave": {"arm"}, "lift": {"base", "arm"}, "look": {"camera"}}
SIGNALS = ["a", "b"]


@pytest.fixture
def world(write):
    """Each `do` has a tag of its own, so the robot can tell when one is run again."""
    failures = {"slipped": {"retry": "now"}, "stuck": {"retry": "later"}}
    skills = {
        name: {
            "params": {"tag": {"type": "integer"}},
            "resources": sorted(resources),
            "failures": failures,
        }
        for name, resources in RESOURCES.items()
    }
    skills["reset"] = {
        "params": {"signal": "signal"},
        "effects": ["green(signal)"],
        "resources": ["arm"],
    }
    predicates = {"green": {"params": {"signal": "signal"}}}
    domain = {"types": {"signal": None}, "predicates": predicates, "skills": skills}
    write("d.json", {"version": 1, **domain})
    things, facts = dict.fromkeys(SIGNALS, "signal"), [f"green({each})" for each in SIGNALS]
    return write("w.json", {"version": 1, "domain": "d.json", "things": things, "facts": facts})


def random_tree(rng, tags, depth):
    """No loops and nothing reactive, since those are meant to run an action again."""

    def children():
        return [random_tree(rng, tags, depth - 1) for _ in range(rng.randint(2, 3))]

    green = f"green({rng.choice(SIGNALS)})"
    if depth == 0 or rng.random() < 0.15:
        step = do(rng.choice(list(RESOURCES)), tag=next(tags))
        return rng.choices([step, check(green), {"achieve": green}], [8, 1, 1])[0]
    makers = [
        lambda: {"sequence": children()},
        lambda: {"fallback": children()},
        lambda: {"parallel": children(), "need": rng.randint(1, 2)},
        lambda: {"parallel": [children()[0], do("look", tag=next(tags))]},
        lambda: {"guard": green, "child": children()[0]},
        lambda: {"timeout": rng.randint(5, 60), "child": children()[0]},
    ]
    return rng.choices(makers, [6, 1, 1, 2, 3, 1])[0]()


class Job:
    """It takes a while to stop, and may finish its work in that time."""

    def __init__(self, robot, resources, tag):
        self.robot, self.resources, self.tag = robot, resources, tag
        self.end = robot.time + robot.rng.randint(0, 4)
        self.code = robot.rng.choices([None, "slipped", "stuck"], [7, 1, 2])[0]

    def poll(self):
        if self.robot.time < self.end:
            return None
        self.robot.jobs.remove(self)
        if self.tag is not None and not self.code:
            self.robot.finished.add(self.tag)
        return Outcome(self.code)

    def cancel(self):
        if (stop := self.robot.time + self.robot.rng.randint(0, 3)) < self.end:
            self.end, self.code = stop, "cancelled"


class Robot:
    """It notes each offence, because the engine would catch an exception."""

    tick_period = 0

    def __init__(self, rng):
        self.rng, self.clock, self.time = rng, self, 0
        self.jobs, self.finished, self.offences = [], set(), []

    def now(self):
        return self.time

    def alarm(self, time):
        pass

    idle = alarm

    def observe(self):
        if self.time == 0 or self.rng.random() > 0.1:
            return []
        return [f"{self.rng.choice(['', 'not '])}green({self.rng.choice(SIGNALS)})"]

    def start(self, skill, args):
        job = Job(self, RESOURCES.get(skill, {"arm"}), args.get("tag"))
        if job.tag in self.finished:
            self.offences.append(f"{job.tag} ran twice")
        if any(job.resources & other.resources for other in self.jobs):
            self.offences.append(f"{job.tag} took a resource that is in use")
        self.jobs.append(job)
        return job


def test_no_action_runs_twice_shares_a_resource_or_is_left_running(world, monkeypatch):
    def after_some_ticks(self, work, seconds=None):
        yield from [None] * rng.randint(0, 6)
        return work()

    def replan(self, request):
        fresh = tree(random_tree(rng, tags, rng.randint(0, 2))).root
        resets = tree({"achieve": "green(a) and green(b)"}).root
        for node in rng.sample([fresh, resets, request.failed], 2):
            try:
                request.admit(node)
            except InvalidInputError:
                continue
            return node
        raise RefusedError("no idea")

    monkeypatch.setattr(Background, "run", after_some_ticks)
    monkeypatch.setattr(TreePlanner, "replan", replan)
    seen = Counter()
    for seed, rng in seeds(200):
        robot, tags = Robot(rng), itertools.count()
        engine = Engine(world, robot=robot, approve=True, on_event=lambda e: seen.update([e.kind]))
        task = engine.behaviour(tree(random_tree(rng, tags, 3)))
        halt_at = rng.choice([rng.randint(1, 30), None, None])
        for robot.time in range(1000):
            task.tick_once()
            if task.status != Status.RUNNING or robot.time == halt_at:
                break
        ending = task.status
        if ending == Status.RUNNING:
            assert robot.time == halt_at, (seed, "the run does not end")
            seen["halted a job"] += bool(robot.jobs)
            task.stop(Status.INVALID)
            robot.time += 3
            engine.check(tree(check("True")))  # any use of the engine polls what is stopping
        assert (robot.offences, robot.jobs) == ([], []), seed
        seen[ending] += 1
    assert min(seen[key] for key in (Status.SUCCESS, Status.FAILURE, "halted a job")) > 7, seen
    assert seen["replaced"] > 40, seen
