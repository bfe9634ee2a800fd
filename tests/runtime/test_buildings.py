"""Numbers, maps and delayed effects, in the shipped ward and in variations of it."""

import copy

import pytest
from helpers import achieve, do, go, sequence, steps, tree

from bt_llm import Engine, InvalidInputError, Outcome
from bt_llm.language.files.documents import read_document
from bt_llm.reasoning.gate.verdict import ROUTE_NOT_CHECKED
from bt_llm.robots.catalog import find_file
from bt_llm.robots.simulator import SimulatedClock

WARD = read_document(find_file("world", "ward"), default=".yaml").data
COURIER = read_document(find_file("domain", "courier"), default=".yaml").data
KEEP_OUT = ["not robot_at(isolation_room)"]
URINE = achieve("at(urine, lab)")
BLOCKED_ONCE = {
    "skill": "navigate",
    "args": {"place": "isolation_room"},
    "call": 1,
    "fail": "blocked",
}


@pytest.fixture
def ward(write):
    """Return an engine for the ward. `change` may alter the domain, and keywords the world."""

    def make(*told, change=None, robot="sim", **world):
        domain, events = copy.deepcopy(COURIER), []
        del domain["examples"]
        if change:
            change(domain)
        settings = {"robot": robot, "replan": "engine", "approve": True, "on_event": events.append}
        engine = Engine(WARD | world, domain=write("courier.json", domain), **settings)
        engine.tell(told)
        engine.events = events
        return engine

    return make


def places(result):
    return [step.split()[1] for step in steps(result) if step.startswith("navigate")]


def skills(result):
    return [action["skill"] for action in result.actions]


def test_travel_takes_the_time_and_the_charge_that_the_domain_works_out(ward):
    engine = ward()
    assert places(engine.run(tree(achieve("robot_at(upper_hall)"))))[-2:] == [
        "upper_lift",
        "upper_hall",
    ]
    assert engine.events[-1].time == (4 + 30 + 4 + 12) / 0.5 + 90
    assert engine.reading("battery()") == 20 - 5


@pytest.mark.parametrize(("charge", "charges"), [(9.9, 0), (9.7, 1)])
def test_the_robot_charges_only_if_it_must(ward, charge, charges):
    result = ward(f"battery() == {charge}").run(tree(URINE))
    assert result and skills(result).count("charge") == charges


def test_a_round_is_begun_before_the_charge_that_it_needs(ward):
    result = ward().run(tree(achieve("all(at(s, lab) for s in sample)")))
    assert result and skills(result).count("charge") == 1
    assert skills(result).index("deliver") < skills(result).index("charge")


def test_a_round_that_the_battery_cannot_last_is_refuted_by_name(ward):
    def no_charger(domain):
        del domain["skills"]["charge"], domain["invariants"]

    engine = ward("battery() == 3", change=no_charger)
    report = engine.check(tree(achieve("robot_at(room_102)")))
    assert report.verdict == "refuted"
    assert (
        "navigate(east_hall) needs battery() - 0.1 * distance(here, east_hall) >= 0"
        in report.reason
    )
    assert "battery() == 1.1" in report.reason


def test_a_battery_that_drains_faster_than_declared_is_charged_in_time(ward):
    faster = {"every": 10, "add": {"battery()": -0.3}, "when": "not robot_at(dock)"}
    result = ward(faults=[faster]).run(tree(achieve("at(urine, lab) and at(swab, lab)")))
    assert result and "charge" in skills(result)


def test_the_payload_is_kept_within_its_range(ward):
    engine = ward("battery() == 100", "at(biopsy, room_102)")
    result = engine.run(tree(achieve("at(biopsy, lab) and at(urine, lab)")))
    assert [x for x in skills(result) if x != "navigate"] == ["load", "deliver"] * 2
    assert engine.reading("payload()") == 0


def test_a_rule_binds_the_route(ward):
    assert "isolation_room" in places(ward().run(tree(URINE)))
    engine = ward()
    assert engine.check(tree(URINE, keep=KEEP_OUT)).notes == ()
    assert "could break the rule" in engine.check(tree(go("room_102"), keep=KEEP_OUT)).reason
    assert engine.check(tree(go("room_102"))).verdict == "proved"
    result = engine.run(tree(URINE, keep=KEEP_OUT))
    assert places(result)[:4] == ["west_hall", "middle_hall", "east_hall", "room_102"]


def test_a_rule_about_a_room_covers_what_is_in_it(ward):
    report = ward("robot_at(west_hall)").check(
        tree(achieve("robot_at(analyser)"), keep=["not robot_at(lab)"])
    )
    assert report.verdict == "refuted"


def test_without_a_map_the_route_is_said_to_be_unchecked():
    asked = []
    engine = Engine("office", approve=lambda proposal: asked.append(proposal.verdict))
    task = tree(achieve("robot_at(workshop)"), keep=["not robot_at(clean_room)"])
    assert engine.check(task).notes == (ROUTE_NOT_CHECKED,)
    engine.run(task)
    assert ROUTE_NOT_CHECKED in asked[0]


def test_a_robot_that_does_not_know_its_place_keeps_still(ward):
    calls = []
    engine = ward(robot={"navigate": lambda place: calls.append(place)})
    task = tree(achieve("robot_at(room_102)"), keep=KEEP_OUT)
    assert not (engine.run(task) or engine.run(tree(achieve("robot_at(room_201)"))) or calls)
    engine.tell("robot_at(middle_hall)")
    assert engine.run(task) and calls == ["east_hall", "room_102"]


def test_a_door_is_opened_on_the_way_and_stops_a_bare_skill(ward):
    assert "not locked(room_202)" in ward().check(tree(go("room_202"))).reason
    assert steps(ward().run(tree(achieve("robot_at(room_202)"))))[-2:] == [
        "unlock room_202",
        "navigate room_202",
    ]


def test_a_blocked_link_is_avoided_for_its_time_and_no_longer(ward):
    engine = ward("battery() == 100", faults=[BLOCKED_ONCE])
    there, home = achieve("robot_at(east_hall)"), achieve("robot_at(west_hall)")
    assert places(engine.run(tree(there)))[2:] == ["middle_hall", "east_hall"]
    assert places(engine.run(tree(home))) == ["middle_hall", "west_hall"]
    assert places(engine.run(tree(sequence({"wait": 600}, there)))) == [
        "isolation_room",
        "east_hall",
    ]


def test_a_lesson_lasts_for_its_time(ward):
    def teaches(domain):
        domain["skills"]["navigate"]["failures"]["blocked"]["implies"] = ["locked(place)"]

    engine = ward(change=teaches, faults=[BLOCKED_ONCE])
    assert engine.run(tree(achieve("robot_at(east_hall)")))
    locked = tree({"check": "locked(isolation_room)"})
    assert engine.check(locked)
    engine.run(tree({"wait": 600}))
    assert not engine.check(locked)


def test_a_shipped_domain_travels_and_searches_by_the_map():
    things = {"user": "person", "key": "item"} | dict.fromkeys(["far", "near", "middle"], "surface")
    poses = {"user": [0, 0], "far": [30, 0], "near": [3, 0], "middle": [10, 0]}
    world = {
        "version": 1,
        "things": things,
        "facts": ["robot_at(user)"],
        "hidden": ["at(key, far)"],
    }
    events = []
    result = Engine(world | {"map": {"speed": 1, "places": poses}}, on_event=events.append).run(
        tree(achieve("holding(key)"))
    )
    assert places(result) == ["near", "middle", "far"] and events[-1].time == 30 + 4 * 2 + 5


def test_the_robot_works_while_a_delayed_effect_is_on_its_way(ward):
    engine = ward()
    task = tree(achieve("analysed(blood_1) and at(urine, lab)"))
    assert engine.check(task).verdict == "proved"
    assert engine.run(task) and engine.events[-1].time == 8 * 4 + 8 + 4 + 8 + 4 + 600


def test_a_delayed_effect_is_not_believed_before_its_time_or_once_it_is_cut_short(ward):
    engine = ward("robot_at(analyser)", "at(swab, analyser)")
    assert (
        engine.check(
            tree(sequence(do("analyse", sample="swab"), {"wait": "analysed(swab)"}))
        ).verdict
        == "proved"
    )
    assert not engine.run(tree(sequence(do("analyse", sample="swab"), {"check": "analysed(swab)"})))
    assert engine.run(
        tree(sequence(do("load", sample="swab"), {"wait": 700}, {"check": "not analysed(swab)"}))
    )
    assert "analysed(swab)" not in engine.facts()


def test_a_process_from_an_earlier_task_is_waited_for_and_not_started_again(ward):
    engine = ward("robot_at(analyser)", "at(swab, analyser)")
    engine.run(tree(do("analyse", sample="swab")))
    result = engine.run(tree(achieve("analysed(swab)")))
    assert result and not result.actions and engine.events[-1].time == 604


def test_a_live_effect_that_never_comes_is_a_failure(ward):
    def live(domain):
        domain["predicates"]["analysed"]["live"] = True

    class Dud:
        def __init__(self, clock):
            self.clock = clock

        def start(self, skill, args):
            return self

        def poll(self):
            return Outcome()

        def cancel(self):
            raise AssertionError

        def observe(self):
            return ["robot_at(analyser)", "not analysed(swab)", "battery() == 50"]

    result = ward("at(swab, analyser)", change=live, robot=Dud(SimulatedClock())).run(
        tree(achieve("analysed(swab)"))
    )
    assert result.status == "failure" and "has not come about in time" in result.reason


def as_a_machine(domain):
    """The analysis is one long skill of the analyser's own."""
    domain["skills"]["analyse"] |= {
        "requires": ["at(sample, analyser)"],
        "effects": ["analysed(sample)"],
        "resources": ["analyser"],
        "cost": 600,
    }


@pytest.mark.parametrize("child", [achieve("analysed(swab)"), do("analyse", sample="swab")])
@pytest.mark.parametrize(
    ("handler", "statuses"),
    [
        (achieve("robot_at(pharmacy)"), ["success"]),
        ({"wait": 5}, ["cancelled", "success"]),
        (
            sequence(achieve("on_tray(swab)"), achieve("at(swab, analyser)")),
            ["cancelled", "success"],
        ),
    ],
    ids=["an errand", "a pause", "a clash"],
)
def test_an_interrupt_spares_a_machine_only_for_an_errand_elsewhere(ward, child, handler, statuses):
    alarm = {"time": 50, "set": ["locked(pharmacy)"], "seen": True}
    engine = ward("at(swab, analyser)", change=as_a_machine, faults=[alarm])
    result = engine.run(tree({"interrupt": "locked(pharmacy)", "handler": handler, "child": child}))
    assert result and [x["status"] for x in result.actions if x["skill"] == "analyse"] == statuses


def test_a_guard_stops_a_machine_that_was_left_running(ward):
    faults = [
        {"time": t, "set": [f"locked({x})"], "seen": True}
        for t, x in ((50, "pharmacy"), (60, "lab"))
    ]
    errand = {"interrupt": "locked(pharmacy)", "handler": achieve("robot_at(pharmacy)")}
    engine = ward("at(swab, analyser)", change=as_a_machine, faults=faults)
    result = engine.run(
        tree({"guard": "not locked(lab)", "child": errand | {"child": achieve("analysed(swab)")}})
    )
    assert result.actions[0]["status"] == "cancelled" and not result.may_be_moving


def test_a_replan_leaves_a_machine_running(ward):
    engine = ward("at(swab, analyser)", change=as_a_machine, faults=[BLOCKED_ONCE])
    result = engine.run(tree(achieve("analysed(swab) and at(urine, lab)")))
    assert result.replans and skills(result).count("analyse") == 1 and engine.events[-1].time < 601


def test_what_is_told_during_a_task_joins_it(ward):
    engine = ward("battery() == 100")
    news = [["new in blood", "at(new, room_102)", "weight(new) == 0.1"]]

    def tell():
        if news and "on_tray(blood_1)" in engine.facts():
            engine.tell(news.pop())

    result = engine.run(tree(achieve("all(at(s, lab) for s in blood)")), before_tick=tell)
    assert result and "at(new, lab)" in result.facts


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ("att(swab, lab)", "did you mean 'at'"),
        ("battery() == 140", "outside its range"),
        ("at(new, pharmacy)", "cannot both be true"),
        ("not at(swap, lab)", "did you mean 'swab'"),
        (5, "a fact is text"),
    ],
)
def test_a_wrong_fact_is_named_and_nothing_of_its_list_is_taken(ward, wrong, cause):
    engine = ward()
    before = engine.facts()
    with pytest.raises(InvalidInputError, match=cause):
        engine.tell(["at(new, lab)", wrong])
    assert engine.facts() == before and "new" in engine.check(tree(achieve("at(new, lab)"))).reason


@pytest.mark.parametrize(
    ("world_map", "cause"),
    [
        ({"links": [["lab", "west_hal"]]}, "did you mean 'west_hall'"),
        ({"links": [["lab", "west_hall"]]}, "needs a length, since lab has no pose"),
        ({"links": [["lab"]]}, "a link joins two places"),
        ({"places": {"swab": [0, 0]}}, "must be of the type place"),
        ({"places": {"lab": [0]}}, r"a pose is \[x, y\]"),
        ({"places": {"dock": {"room": "lab"}}, "links": [["dock", "pharmacy"]]}, "link that room"),
        (
            {"links": [{"between": ["lab", "dock"], "length": 1, "door": "shut(lab)"}]},
            "no predicate",
        ),
        ({"links": [{"between": ["lab", "dock"], "lenght": 1}]}, "did you mean 'length'"),
    ],
)
def test_a_wrong_map_is_named(ward, world_map, cause):
    with pytest.raises(InvalidInputError, match=cause):
        ward(map=world_map)


def test_a_domain_that_measures_distances_needs_a_map():
    with pytest.raises(InvalidInputError, match="so the world needs a map"):
        Engine({key: value for key, value in WARD.items() if key != "map"})


def test_a_bare_skill_takes_only_the_route_that_it_is_charged_for(ward):
    def with_link(**more):
        shortcut = {"between": ["lab", "east_hall"], "length": 1, **more}
        return WARD["map"] | {"links": [*WARD["map"]["links"], shortcut]}

    def can_ride(domain):
        domain["skills"]["ride"] = {"params": {"to": "place"}, "effects": ["robot_at(to)"]}

    assert (
        "locked(lab)" in ward(map=with_link(door="locked(lab)")).check(tree(go("east_hall"))).reason
    )
    engine = ward(map=with_link(skill="ride"), change=can_ride)
    assert "only ride can" in engine.check(tree(go("east_hall"))).reason
    assert steps(engine.run(tree(achieve("robot_at(east_hall)")))) == ["ride east_hall"]


def test_two_changes_of_one_reading_stay_within_its_range_together(ward):
    def heavy(domain):
        domain["skills"]["unlock"]["effects"] += ["payload() += 1.5", "payload() += 1.5"]

    assert "payload() <= 2" in ward(change=heavy).check(tree(do("unlock", room="lab"))).reason


def test_an_effect_that_turns_on_the_battery_does_not_refute_a_goal(ward):
    def jams(domain):
        domain["skills"]["load"]["effects"].append({"when": "battery() < 5", "then": "locked(lab)"})

    assert ward(change=jams).run(tree(achieve("on_tray(blood_1) and not locked(lab)")))


def test_an_unwanted_delayed_effect_is_waited_out_but_never_raced(ward):
    def relocks(domain):
        domain["skills"]["unlock"]["effects"].append({"after": 60, "then": "locked(room)"})

    report = ward(
        "battery() == 100", change=relocks, facts=["robot_at(upper_hall)", "locked(room_202)"]
    ).check(tree(achieve("robot_at(room_202)")))
    assert report.verdict == "undecided" and "no race" in report.reason

    def latches(domain):
        domain["skills"]["analyse"]["effects"].append({"after": 700, "then": "locked(lab)"})

    engine = ward("at(swab, analyser)", change=latches)
    assert skills(engine.run(tree(achieve("analysed(swab) and not locked(lab)"))))[-1] == "unlock"
    assert engine.events[-1].time > 700


def test_a_missing_reading_is_named(ward):
    result = ward("not known(weight(urine))").run(tree(URINE))
    assert result.reason.endswith("does not know weight(urine)") and not result.actions


def test_after_an_interrupt_the_robot_does_not_return_to_its_old_route(ward):
    engine = ward(faults=[{"time": 70, "set": ["locked(pharmacy)"], "seen": True}])
    errand = {"interrupt": "locked(pharmacy)", "handler": achieve("robot_at(middle_hall)")}
    result = engine.run(tree(errand | {"child": achieve("at(blood_1, room_102)")}))
    assert places(result)[-3:] == ["middle_hall", "east_hall", "room_102"]
