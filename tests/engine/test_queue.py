"""Tasks that wait, give way, and go on after the process has died."""

import json
import shutil
from itertools import count

import pytest
from helpers import ROOT, achieve, do, go, seeds, sequence, steps, tree, world_data
from jsonschema import Draft202012Validator
from robots import ScriptedRobot

from bt_llm import Engine, InvalidInputError, Outcome, load_tree
from bt_llm.robots.catalog import load_world
from bt_llm.robots.simulator import Simulator
from bt_llm.testing import ScriptedModel

NUMBER = {"params": {"n": {"type": "integer"}}, "cost": 1, "resources": ["voice"]}
COUNTING = {
    "version": 1,
    "types": {"item": None},
    "predicates": {},
    "skills": {"say": NUMBER, "fail": NUMBER, "name": {"params": {"x": "item"}, "cost": 1}},
}


class Counter(ScriptedRobot):
    def __init__(self):
        super().__init__(outcomes={"fail": Outcome("failed")})
        self.calls = []

    def start(self, skill, args):
        self.calls.append((skill, *args.values()))
        return super().start(skill, args)


class Real:
    """The simulator, as a robot that outlives its engines and shows them nothing hidden."""

    def __init__(self, world):
        self.simulator = robot = Simulator(load_world(world), 0)
        self.start, self.observe, self.clock = robot.start, robot.observe, robot.clock


class Crash(BaseException):
    pass


@pytest.fixture
def counting(write):
    things = dict.fromkeys("abc", "item")
    return write(
        "w.json", {"version": 1, "domain": str(write("d.json", COUNTING)), "things": things}
    )


def random_job(rng, numbers, depth=3):
    def child():
        return random_job(rng, numbers, depth - 1)

    if depth == 0:
        return do("say", n=next(numbers))
    return rng.choice(
        [
            lambda: sequence(child(), child(), child()),
            lambda: {"fallback": [sequence(child(), do("fail", n=next(numbers))), child()]},
            lambda: {"repeat": 2, "child": child()},
            lambda: {"invert": {"retry": 2, "child": sequence(child(), do("fail", n=0))}},
            lambda: {"child": child(), "finally": child()},
            lambda: {
                "each": f"x{depth}",
                "in": "item",
                "child": sequence(do("name", x=f"$x{depth}"), child()),
            },
            lambda: {"guard": "True", "child": child()},
        ]
    )()


def drain(engine, **settings):
    results = {}
    while len(engine.queue):
        results.update(filter(None, [engine.queue.run_next(**settings)]))
    return results


def when(is_due, action):
    """Return a `before_tick` that acts once, as soon as it is due."""
    done = []
    return lambda: done or not is_due() or done.append(action())


def crash_at(is_due, engine, state):
    """Run the queue, and put back the file as it was at that moment, as `kill -9` leaves it."""

    def die():
        shutil.copy(state, state.with_suffix(".then"))
        raise Crash

    with pytest.raises(Crash), engine:
        drain(engine, before_tick=when(is_due, die))
    state.with_suffix(".then").replace(state)


def test_tasks_run_by_priority_and_then_in_order(counting):
    engine = Engine(counting, robot=(robot := Counter()), approve=True)
    for n, priority in enumerate([0, 5, 0, -1, 5]):
        engine.queue.add(tree(do("say", n=n)), priority=priority, id=f"t{n}")
    assert engine.queue.cancel("t2") and not engine.queue.cancel("t2")
    assert [task.id for task in engine.queue.tasks()] == ["t1", "t4", "t0", "t3", "t2"]
    assert all(drain(engine).values()) and [n for _, n in robot.calls] == [1, 4, 0, 3]
    assert engine.queue.status("t2").status == "cancelled"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"id": "a"}, "already"), ({"id": "a b"}, "id is up to"), ({"priority": 0.5}, "whole number")],
)
def test_a_wrong_task_is_not_queued(settings, cause):
    queue = (engine := Engine(world_data())).queue
    queue.add("Go.", id="a")
    with pytest.raises(InvalidInputError, match=cause):
        queue.add("Go.", facts=["heated(pie)"], **settings)
    assert len(queue) == 1 and "heated(pie)" not in engine.facts()


def test_giving_way_or_dying_at_any_moment_neither_skips_nor_repeats_a_step(counting, tmp_path):
    for seed, rng in seeds(15):
        job, whole = tree(random_job(rng, count(1))), Counter()
        settings = {"approve": True, "replan": "off"}
        assert Engine(counting, robot=whole, **settings).run(job)
        moment = rng.uniform(0.3, whole.now() - 0.3)

        robot = Counter()
        engine = Engine(counting, robot=robot, **settings)
        engine.queue.add(job)
        urgent = when(
            lambda r=robot, t=moment: r.now() > t,
            lambda e=engine: e.queue.add(tree(do("say", n=-1)), priority=1),
        )
        assert all(drain(engine, before_tick=urgent).values())
        assert [call for call in robot.calls if call != ("say", -1)] == whole.calls, seed

        robot, state = Counter(), tmp_path / f"{seed}.json"
        engine = Engine(counting, robot=robot, state=state, **settings)
        engine.queue.add(job)
        crash_at(lambda r=robot, t=moment: r.now() > t, engine, state)
        if json.loads(state.read_text())["actions"]:
            robot.calls.pop()  # it was cut short
        with Engine(counting, robot=robot, state=state, **settings) as engine:
            assert all(drain(engine, ask=lambda proposal: True).values())
        assert robot.calls == whole.calls, seed


def test_a_trip_is_halted_for_an_urgent_task_but_a_grasp_is_finished():
    for skill, expected in [("navigate", "navigate table !cancelled"), ("pick", "pick coke")]:
        events, asked = [], []
        engine = Engine(
            world_data(),
            robot=ScriptedRobot(),
            on_event=events.append,
            approve=lambda p, asked=asked: not asked.append(p),
        )
        engine.queue.add(tree(achieve("at(coke, user)")), id="slow")

        def is_due(events=events, skill=skill):
            return any(each.kind == "action" and each.data["skill"] == skill for each in events)

        urgent = when(
            is_due, lambda e=engine: e.queue.add(tree(go("lamp")), priority=1, id="urgent")
        )
        results = drain(engine, before_tick=urgent)
        assert list(results) == ["urgent", "slow"] and all(results.values())
        assert expected in steps(results["slow"]) and "at(coke, user)" in results["slow"].facts
        assert len(asked) == 2, "each was approved once"


def test_a_step_is_taken_where_the_task_had_gone_for_it():
    engine = Engine(world_data(), robot=ScriptedRobot(), approve=True)
    engine.queue.add(tree(sequence(go("table"), {"wait": 5}, do("pick", item="coke"))), id="slow")
    urgent = when(
        lambda: "robot_at(table)" in engine.facts(),
        lambda: engine.queue.add(tree(go("lamp")), priority=1),
    )
    assert steps(drain(engine, before_tick=urgent)["slow"]) == [
        "navigate table",
        "navigate table",
        "pick coke",
    ]


def test_a_goal_that_the_urgent_task_has_undone_is_no_success():
    engine = Engine(world_data())
    engine.queue.add(tree(sequence(achieve("at(coke, user)"), achieve("on(lamp)"))), id="slow")
    back = tree(achieve("at(coke, table)"))
    urgent = when(
        lambda: "at(coke, user)" in engine.facts(), lambda: engine.queue.add(back, priority=1)
    )
    result = drain(engine, before_tick=urgent)["slow"]
    assert result.status == "partial" and "at(coke, user)" in result.reason


def test_a_failure_is_not_lost_in_its_clean_up(counting, tmp_path):
    robot, state = Counter(), tmp_path / "state.json"
    engine = Engine(counting, robot=robot, state=state, approve=True, replan="off")
    engine.queue.add(tree({"child": do("fail", n=1), "finally": do("say", n=2)}), id="a")
    crash_at(lambda: ("say", 2) in robot.calls, engine, state)
    with Engine(counting, robot=robot, state=state, replan="off") as engine:
        assert drain(engine, ask=lambda proposal: True)["a"].status == "failure"


def test_a_substitution_is_not_lost(tmp_path):
    world = world_data(faults=[{"skill": "pick", "args": {"item": "coke"}, "fail": "too_heavy"}])
    robot, state = Real(world), tmp_path / "state.json"
    model = ScriptedModel([{"restatement": "", "plan": achieve("at(milk, user)")}])
    engine = Engine(world, robot=robot, state=state, approve=True, model=model)
    engine.queue.add(tree(achieve("at(coke, user)")), id="a")
    crash_at(lambda: "holding(milk)" in engine.facts(), engine, state)
    with Engine(world, robot=robot, state=state, replan="engine") as engine:
        result = drain(engine, ask=lambda proposal: True)["a"]
    assert result.status == "substituted" and "at(coke, user)" in result.reason
    assert "open(fridge)" not in robot.simulator.true_facts(), "it still closes what it had opened"


def test_after_a_crash_it_knows_its_load_and_moves_only_once_a_person_agrees(tmp_path):
    robot, state = Real("ward"), tmp_path / "state.json"
    engine = Engine("ward", robot=robot, state=state, approve=True)
    engine.tell(["robot_at(lab)", "s7 in sample", "at(s7, lab)"])
    engine.queue.add(tree(achieve("at(blood_1, lab)")), id="a")
    engine.queue.add(
        load_tree({"version": 1, "params": {"p": "place"}, "root": achieve("robot_at(p)")}),
        {"p": "dock"},
        id="b",
    )
    crash_at(lambda: "on_tray(blood_1)" in engine.facts(), engine, state)
    schema = json.loads((ROOT / "schemas/state.schema.json").read_text())
    Draft202012Validator(schema).validate(json.loads(state.read_text()))

    proposals = []
    with Engine("ward", robot=robot, state=state, approve=True) as engine:
        assert {"on_tray(blood_1)", "payload() == 0.2", "at(s7, lab)"} <= set(engine.facts())
        assert [task.state for task in engine.queue.tasks()] == ["held", "held"]
        results = drain(
            engine, ask=lambda proposal: proposals.append(proposal) or len(proposals) == 1
        )
    assert steps(results["a"]) == ["navigate west_hall", "navigate lab", "deliver blood_1 lab"]
    assert (results["b"].status, results["b"].actions) == ("cancelled", ())
    assert "unfinished when bt-llm last stopped" in proposals[0].cause


def test_a_machine_that_was_running_is_still_waited_for(tmp_path):
    robot, state = Real("ward"), tmp_path / "state.json"
    engine = Engine("ward", robot=robot, state=state, approve=True)
    engine.tell("robot_at(lab)")
    engine.queue.add(tree(achieve("analysed(blood_1)")), id="a")
    crash_at(lambda: json.loads(state.read_text())["belief"]["processes"], engine, state)
    with Engine("ward", robot=robot, state=state) as engine:
        result = drain(engine, ask=lambda proposal: True)["a"]
    assert result and not result.actions and "analysed(blood_1)" in robot.simulator.true_facts()


def test_a_held_task_that_nobody_answers_is_kept_and_lets_others_pass(counting):
    engine = Engine(counting, robot=Counter(), approve=True, approval_timeout=0.05)
    engine.queue.add(tree(do("say", n=1)), id="held", priority=5)
    engine.queue.hold("Why not?")
    engine.queue.add(tree(do("say", n=2)), id="new")
    assert engine.queue.run_next(ask=lambda proposal: proposal.withdrawn.wait()) is None
    assert engine.queue.run_next()[0] == "new" and engine.queue.status("held").state == "held"


def test_a_fault_of_the_robot_holds_the_tasks_behind_it(counting):
    engine = Engine(
        counting, robot=ScriptedRobot(outcomes={"fail": Outcome("preempted")}), approve=True
    )
    engine.queue.add(tree(do("fail", n=1)))
    engine.queue.add(tree(do("say", n=2)), id="next")
    engine.queue.run_next()
    assert engine.queue.status("next").state == "held"


def test_a_change_to_the_world_file_counts_beside_the_state(tmp_path):
    world, state, notices = world_data(), tmp_path / "state.json", []
    with Engine(world, robot=Real(world), state=state, approve=True) as engine:
        assert engine.run(tree(achieve("at(coke, user) and at(pie, table)")))
    things = {name: kinds for name, kinds in world["things"].items() if name != "pie"}
    edited = world_data(things=things, facts=["at(coke, table)", "at(apple, fridge)"])
    with Engine(edited, robot=Real(edited), state=state, on_event=notices.append) as engine:
        assert engine.facts() == ("at(apple, fridge)", "at(coke, user)")
    assert any("no longer has" in each.data.get("text", "") for each in notices)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:40], "no state file"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer than this bt-llm"),
        (lambda text: text.replace("household", "other"), "of the domain other"),
        (lambda text: json.dumps(world_data()), "looks like a world"),
    ],
)
def test_a_wrong_file_is_refused_and_left_as_it_is(tmp_path, change, cause):
    state = tmp_path / "state.json"
    with (
        Engine(world_data(), robot=ScriptedRobot(), state=state),
        pytest.raises(InvalidInputError, match="another bt-llm is running"),
    ):
        Engine(world_data(), robot=ScriptedRobot(), state=state)
    state.write_text(text := change(state.read_text()))
    with pytest.raises(InvalidInputError, match=cause):
        Engine(world_data(), robot=ScriptedRobot(), state=state)
    assert state.read_text() == text


def test_nothing_starts_that_could_not_be_written_down(counting, tmp_path):
    robot, state = Counter(), tmp_path / "folder" / "state.json"
    state.parent.mkdir()
    with Engine(counting, robot=robot, state=state, approve=True) as engine:
        shutil.rmtree(state.parent)
        assert "cannot write" in engine.run(tree(do("say", n=1))).reason and not robot.calls
