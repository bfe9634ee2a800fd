"""bt_llm.robot_api, as the author of a back end uses it, with no ROS."""

import json
import re

import pytest
from helpers import ROOT, achieve, go, tree, world_data

from bt_llm import Engine, InvalidInputError, Outcome, robot_api
from bt_llm.robot_api import (
    DataFile,
    ExpiringReport,
    Pose,
    RemoteRobot,
    Retraction,
    SimulatedWorld,
    UnconfirmedStop,
    WorldView,
    format_name,
    read_task,
)
from bt_llm.robots.catalog import load_world

ITEM = {"item": "item"}


class Remote(RemoteRobot):
    """A robot that is its own activity and its own clock. It reports each of `reports` once."""

    tick_period = 0

    def __init__(self):
        self.clock, self.time = self, 0
        self.reports, self.outcome = [], Outcome()

    def setup(self, beliefs, say):
        self.beliefs, self.say = beliefs, say

    def observe(self):
        reports, self.reports = self.reports, []
        return reports

    def start(self, skill, args):
        return self

    def poll(self):
        if isinstance(self.outcome, Exception):
            raise self.outcome
        return self.outcome

    def now(self):
        return self.time

    def do_nothing(self, *args):
        pass

    connect = rest = close = cancel = alarm = idle = do_nothing


@pytest.fixture
def robot():
    return Remote()


@pytest.fixture
def engine(robot):
    with Engine("kitchen", robot=robot, approve=True, replan="off") as engine:
        yield engine
        robot.outcome = Outcome("cancelled")


@pytest.fixture
def after(robot, engine):
    """Return the beliefs after some reports."""

    def after(*reports):
        robot.reports += reports
        assert engine.run(tree({"check": "True"}))
        return robot.beliefs

    return after


@pytest.fixture(scope="module")
def kitchen():
    return WorldView(load_world("kitchen"))


def test_the_docs_name_all_that_is_frozen():
    words = set(re.findall(r"\w+", (ROOT / "docs/reference/robot-api.md").read_text()))
    surface = (ROOT / "tests/compatibility/surface.txt").read_text()
    frozen = re.findall(r"^python robot_api\.(\w+)(?:\.([a-z]\w*))?", surface, re.M)
    assert {name for name, _ in frozen} == set(robot_api.__all__)
    assert {word for pair in frozen for word in pair if word} <= words


def test_beliefs_follow_the_reports(after):
    beliefs = after("at(coke, sink)", "weight(coke) == 0.3")
    assert beliefs.value("at(coke, sink)") is True and beliefs.value("at(coke, user)") is False
    assert after(Retraction.of("at(coke, sink)", True)).value("at(coke, sink)") is None
    assert beliefs.reading("weight(coke)") == 0.3 and beliefs.reading("weight(milk)") is None
    with pytest.raises(InvalidInputError, match="must be one fact or reading"):
        beliefs.value("not at(coke, sink)")


def test_an_expired_reading_is_given_only_on_request(after, robot):
    pose = Pose("map", (1.0, 2.0, 0.0))
    assert after(ExpiringReport(f"pose(coke) == {pose}", 5)).reading("pose(coke)") == pose
    robot.time = 6
    assert after().reading("pose(coke)") is None
    assert after().reading("pose(coke)", allow_stale=True) == pose


@pytest.mark.parametrize("name", ["mug", "red mug", "class", 'a "b" == c', "чашка"])
def test_a_new_thing_of_any_name_joins_the_world(after, name):
    assert name not in after().world.things
    fact = after().world.subject("at(item, sink)", ITEM).fill({"item": name})
    beliefs = after(f"{format_name(name)} in dish", fact)
    assert name in beliefs.world.members["dish"] and beliefs.value(fact) is True


def test_what_the_robot_holds_is_not_its_location(after):
    beliefs = after("robot_at(sink)", "holding(coke)")
    assert beliefs.location(["coke", "sink"]) == "sink" and beliefs.location(["coke"]) is None
    assert beliefs.is_held("at(coke, sink)") and not beliefs.is_held("at(milk, sink)")


def test_only_a_skill_that_moves_the_robot_puts_its_place_in_doubt(after):
    beliefs = after("robot_at(sink)", "holding(coke)")
    assert beliefs.location_retractions(["pick", "place"]) == []
    after(*beliefs.location_retractions(["navigate"]))
    assert beliefs.value("robot_at(sink)") is None and beliefs.value("robot_at(user)") is None
    assert beliefs.value("holding(coke)") is True


def test_what_a_call_would_change_and_sense(after):
    beliefs = after("robot_at(sink)", "at(coke, sink)")
    effects = beliefs.effects("pick", {"item": "coke"})
    assert effects["holding(coke)"] is True and effects["pose(coke)"] is None
    assert beliefs.senses("detect", {"place": "sink"})
    assert not beliefs.senses("navigate", {"place": "sink"})


@pytest.mark.parametrize(
    ("code", "value"), [("no_server", 1), ("no_data", 1), ("server_lost", None)]
)
def test_a_fault_of_the_network(after, engine, robot, code, value):
    beliefs = after("robot_at(user)")
    robot.outcome = Outcome(code)
    assert engine.run(tree(go("sink"))).reason.startswith(code)
    assert beliefs.value("robot_at(user)") == value


def test_an_unconfirmed_stop_ends_the_run(engine, robot):
    robot.outcome = UnconfirmedStop("server_lost", "the base is silent")
    result = engine.run(tree(go("sink")))
    assert result.may_be_moving and "the base is silent" in result.reason


def test_templates_write_reports(kitchen):
    args, weight = {"item": "coke"}, kitchen.subject("weight(item)", ITEM)
    assert (weight.name, weight.quantity.value) == ("weight", "number")
    assert weight.report(args, 0.2) == "weight(coke) == 0.2"
    assert weight.report(args, None) == "not known(weight(coke))"
    assert kitchen.subject("holding(item)", ITEM).report(args, False) == "not holding(coke)"
    assert kitchen.statement("not at(item, sink)", ITEM).fill(args) == "not at(coke, sink)"


@pytest.mark.parametrize(
    ("text", "only", "message"),
    [
        ("holdin(item)", None, "did you mean 'holding'"),
        ("holding(sink)", None, "must be of the type item"),
        ("not holding(item)", None, "must be one fact or reading"),
        ("holding(item)", "reading", "is a fact"),
        ("weight(item)", "fact", "is a reading"),
    ],
)
def test_a_wrong_subject_is_refused(kitchen, text, only, message):
    with pytest.raises(InvalidInputError, match=message):
        kitchen.subject(text, ITEM, only=only)


def test_a_call_is_checked(kitchen):
    assert list(kitchen.arguments("place", {"place": "sink", "item": "coke"})) == ["item", "place"]
    with pytest.raises(InvalidInputError, match="did you mean 'pick'"):
        kitchen.arguments("pik", {})


def test_a_simulated_world_knows_what_the_robot_does_not(write):
    hidden = {"hidden_things": {"mug": "item"}, "hidden": ["at(mug, counter)"]}
    world = load_world(write("world.json", world_data(**hidden)))
    simulator = SimulatedWorld(world, 0)
    assert "mug" in simulator.world.things and "mug" not in WorldView(world).things
    drive = simulator.start("navigate", {"place": "counter"})
    assert drive.poll() is None and not simulator.is_true("robot_at(counter)")
    simulator.clock.idle(1000)
    assert drive.poll().code is None and simulator.is_true("robot_at(counter)")
    assert "mug" in simulator.would_find("detect", {"place": "counter"})
    assert "mug" not in simulator.would_find("detect", {"place": "table"})


def test_a_data_file_names_the_line_of_an_error(write):
    text = "poses:\n  dock: {frame: map, position: [1, 2]}\n  door: {frame: map}\n"
    file = DataFile.read(write("robot.yaml", text))
    assert file.pose("poses", "dock") == Pose("map", (1, 2, 0))
    with pytest.raises(InvalidInputError, match=r"robot.yaml:3: \$.poses.door: a pose's position"):
        file.pose("poses", "door")
    with pytest.raises(InvalidInputError, match="is a required property"):
        file.validate("bindings")


def test_a_request_holds_an_instruction_or_a_tree():
    text = json.dumps({"version": 1, "root": achieve("holding(coke)")})
    assert read_task(" Go. ", "", '{"a": 1}') == ("Go.", {"a": 1})
    assert Engine().run(*read_task("", text, ""))
    for request, message in {
        ("", " ", ""): "either an instruction or a tree",
        ("Go.", text, ""): "either an instruction or a tree",
        ("", text, "[]"): "must be a JSON object",
        ("", "{", ""): "not valid JSON",
        ("", text, " " * 2_000_000): "over the limit",
    }.items():
        with pytest.raises(InvalidInputError, match=message):
            read_task(*request)


@pytest.mark.parametrize("poll", [lambda self: True, lambda self: 1 / 0])
def test_a_remote_robot_whose_poll_is_broken_ends_the_run(monkeypatch, poll):
    monkeypatch.setattr(Remote, "poll", poll)
    ticks = iter(range(100))
    engine = Engine("kitchen", robot=Remote(), approve=True)
    result = engine.run(tree(go("sink")), before_tick=lambda: next(ticks))
    assert result.reason.startswith("error: navigate(sink) failed") and result.may_be_moving
