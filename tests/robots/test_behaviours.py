"""A user's py_trees behaviours as skills."""

import threading

import py_trees
import pytest
from helpers import do, go, sequence, tree
from py_trees.common import Status

from bt_llm import Engine, InvalidInputError, SkillError

RUNNING, SUCCESS, FAILURE = Status.RUNNING, Status.SUCCESS, Status.FAILURE


class Noted(py_trees.behaviour.Behaviour):
    """Gives the statuses of its script, the last one for ever, and notes what is called."""

    def __init__(self, log, *script, name="noted"):
        super().__init__(name)
        self.log, self.script = log, script

    def setup(self, **options):
        self.log.append(f"setup {options}")

    def initialise(self):
        self.log.append("initialise")
        self.left = list(self.script)

    def update(self):
        step = self.left.pop(0) if self.left[1:] else self.left[0]
        if isinstance(step, Exception):
            raise step
        self.feedback_message = f"{self.name} is at {step.name}"
        return step

    def terminate(self, new_status):
        self.log.append(f"terminate {new_status.name}")

    def shutdown(self):
        self.log.append("shutdown")


@pytest.fixture
def waver(write):
    skills = {"wave": {"resources": ["hand"]}, "bow": {"resources": ["back"]}}
    write("d.json", {"version": 1, "types": {"thing": None}, "predicates": {}, "skills": skills})
    world = write("w.json", {"version": 1, "domain": "d.json", "things": {"arm": "thing"}})
    return lambda robot, **more: Engine(world, robot=robot, approve=True, replan="off", **more)


def until_it_has_begun(engine, log, task, word):
    """Run a task, and cancel it once the word is in the log."""
    is_over = threading.Event()

    def cancel():
        while word not in log and not is_over.wait(0.01):
            pass
        engine.cancel()

    threading.Thread(target=cancel).start()
    try:
        return engine.run(task)
    finally:
        is_over.set()


def test_a_given_behaviour_is_set_up_once_and_shut_down_with_the_engine(waver):
    log = []
    shared = Noted(log, RUNNING, SUCCESS)
    with waver({"wave": shared, "bow": shared}, robot_options={"node": 7}) as engine:
        assert engine.run(tree({"parallel": [do("wave"), do("bow")]}))
        assert log == ["setup {'node': 7}", *["initialise", "terminate SUCCESS"] * 2]
    assert log[5:] == ["shutdown"]
    assert engine.run(tree(do("wave"))) and log[6] == "setup {'node': 7}"


def test_a_made_behaviour_gets_the_arguments_and_lives_for_one_call(kitchen):
    log = []

    def navigate(place):
        log.append(place)
        return Noted(log, SUCCESS)

    assert kitchen(robot={"navigate": navigate}).run(tree(sequence(go("counter"), go("table"))))
    life = ["setup {}", "initialise", "terminate SUCCESS", "shutdown"]
    assert log == ["counter", *life, "table", *life]


def test_a_behaviour_that_could_not_learn_the_arguments_is_refused(kitchen):
    with pytest.raises(InvalidInputError, match="'navigate' would never learn its place"):
        kitchen(robot={"navigate": Noted([], SUCCESS)})


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        (FAILURE, "second is at FAILURE"),
        (Status.INVALID, "second is at INVALID"),
        (SkillError("jammed", "a cable"), "jammed"),
        (KeyError("joint"), "KeyError"),
    ],
)
def test_a_failure_has_its_reason_and_leaves_nothing_running(waver, ending, reason):
    log = []
    children = [Noted(log, RUNNING), Noted([], ending, name="second")]
    policy = py_trees.common.ParallelPolicy.SuccessOnAll()
    root = py_trees.composites.Parallel("both", policy, children)
    given = children[1] if ending == Status.INVALID else root
    result = waver({"wave": lambda: given}).run(tree(do("wave")))
    assert result.status == "failure" and reason in result.reason
    assert given is not root or log[-2:] == ["terminate INVALID", "shutdown"]


def test_feedback_is_an_event_and_a_cancel_halts_the_behaviour(waver):
    log = []

    def note(event):
        if event.kind == "feedback":
            log.append(event.data["text"])

    engine = waver({"wave": lambda: Noted(log, RUNNING)}, on_event=note)
    until_it_has_begun(engine, log, tree(do("wave")), "noted is at RUNNING")
    assert log[-3:] == ["noted is at RUNNING", "terminate INVALID", "shutdown"]


def test_a_cancel_does_not_wait_for_a_setup_and_nothing_is_ticked_after_it(waver):
    log, is_connected, is_shut_down = [], threading.Event(), threading.Event()

    class Connecting(Noted):
        def setup(self):
            log.append("connecting")
            is_connected.wait()

        def shutdown(self):
            is_shut_down.set()

    engine = waver({"wave": lambda: Connecting(log, SUCCESS)})
    result = until_it_has_begun(engine, log, tree(do("wave")), "connecting")
    is_connected.set()
    assert is_shut_down.wait(30) and log == ["connecting"]
    assert result.status == "cancelled" and "moving" not in result.reason


def test_a_behaviour_reports_facts(kitchen):
    def detect(place):
        looking = Noted([], SUCCESS)
        looking.facts = [f"at(mug, {place})"]
        return looking

    engine = kitchen(robot={"navigate": lambda place: None, "detect": detect})
    result = engine.run(tree(sequence(go("counter"), do("detect", place="counter"))))
    assert "at(mug, counter)" in result.facts


def test_a_halt_that_raises_halts_the_rest_and_nothing_moves_after_it(waver):
    class Stuck(Noted):
        def terminate(self, new_status):
            raise OSError("the brake is gone")

    log, policy = [], py_trees.common.ParallelPolicy.SuccessOnAll()
    both = py_trees.composites.Parallel("both", policy, [Stuck([], RUNNING), Noted(log, RUNNING)])
    engine = waver({"wave": both, "bow": lambda: log.append("bow")})
    result = engine.run(tree(sequence({"for": 0.2, "child": do("wave")}, do("bow"))))
    assert (result.status, result.may_be_moving) == ("failure", True)
    assert "the brake is gone" in result.reason and log[-1] == "terminate INVALID"


def test_a_shutdown_that_raises_hides_neither_a_success_nor_a_failed_halt(waver, capsys):
    class Untidy(Noted):
        def terminate(self, new_status):
            if new_status == Status.INVALID:
                raise OSError("the brake is gone")

        def shutdown(self):
            raise OSError("the port is closed")

    engine = waver({"wave": lambda: Untidy([], SUCCESS), "bow": lambda: Untidy([], RUNNING)})
    assert engine.run(tree(do("wave"))) and "the port is closed" in capsys.readouterr().err
    result = engine.run(tree({"for": 0.2, "child": do("bow")}))
    assert result.may_be_moving and "the brake is gone" in result.reason


def test_a_behaviour_whose_first_update_raises_is_halted(waver):
    log = []
    assert not waver({"wave": Noted(log, OSError("no motor"))}).run(tree(do("wave")))
    assert log[1:] == ["initialise", "terminate INVALID"]
