"""The search finds a plan if there is one, says `refuted` only with a proof, and keeps it short."""

import itertools
import json
from collections import Counter
from pathlib import Path

import pytest
from helpers import EXAMPLES, achieve, seeds, steps, tree

from benchmarks.search import problems
from benchmarks.search.rounds import hospital, seconds_of_the_run
from bt_llm import Engine, InvalidInputError, load_tree
from bt_llm.language.trees import Do
from bt_llm.reasoning.search import planner

WARD = Path(__file__).with_name("ward")


def run_ward(name, world, **keywords):
    events = []
    engine = Engine(WARD / f"{world}.yaml", replan="engine", on_event=events.append, **keywords)
    result = engine.run(load_tree(WARD / f"{name}.json"))
    assert result, result.reason
    return steps(result), events[-1].time


def count(done, skill):
    return sum(step.split()[0] == skill for step in done)


def test_long_plans_are_found():
    assert count(run_ward("seven", "ten_samples")[0], "unload") == 7
    assert len(run_ward("hop13", "corridor")[0]) == 13


def test_the_tray_is_filled():
    done, seconds = run_ward("five", "world")
    assert (seconds, count(done, "ride_lift")) == (525, 2)


def test_a_detour_leads_to_the_goal_and_not_to_the_next_waypoint():
    done, _ = run_ward("up", "blocked_edge", domain=WARD / "edge.yaml")
    assert done[1:] == [
        "move c1a c1b !blocked",
        "move_far c1a back",
        "move back c1c",
        "move c1c lift1",
    ]


def test_a_drain_that_the_domain_does_not_declare_is_learnt_in_time():
    done, _ = run_ward("five", "drain")
    assert count(done, "charge") == 1 and done.index("charge dock") > 6


def test_the_robot_fetches_while_the_analyser_runs():
    assert run_ward("analyse", "flat_world")[1] == 1968


def test_the_analyser_goes_on_while_the_robot_charges():
    done, _ = run_ward("analyse_interrupted", "drain")
    assert done[-3:] == ["analyse s1", "navigate dock", "charge dock"]


@pytest.mark.parametrize(("seed", "samples"), [(1, 4), (2, 5), (3, 6)])
def test_a_round_is_nearly_the_quickest_there_is(seed, samples):
    case = hospital(seed, samples, floors=2, halls=2)
    assert case.optimum() <= seconds_of_the_run(case.world) <= 1.1 * case.optimum()


def check(problem, write, **keywords):
    engine = Engine(problem.world(), domain=write("d.json", problem.domain.data()), **keywords)
    report = engine.check(load_tree(problem.tree()))
    return report, [(x.skill, x.args) for x in report.tree.root.walk() if isinstance(x, Do)]


@pytest.mark.parametrize("make", problems.SUITE, ids=lambda make: make.__name__)
def test_classic_problems_are_solved(make, write):
    for _, rng in seeds(2):
        problem = make({problems.blocks: 12, problems.grid: 7}.get(make, 4), rng)
        report, plan = check(problem, write)
        assert report.verdict == "proved" and problem.is_solved_by(plan)


def tower(count, *more):
    names = [f"b{index}" for index in range(count)]
    start = [("hand_empty",), *((state, x) for x in names for state in ("clear", "on_table"))]
    goal = [*(("on", *pair) for pair in itertools.pairwise(names)), *more]
    return problems.Problem(problems.BLOCKS, dict.fromkeys(names, "block"), start, goal)


def test_a_tower_is_built_from_the_bottom(write):
    assert len(check(tower(12), write)[1]) == 22


def test_a_search_that_runs_out_of_time_refutes_nothing(write):
    assert check(tower(3, ("on", "b2", "b0")), write)[0].verdict == "refuted"
    ring = tower(14, ("on", "b13", "b0"))
    report, _ = check(ring, write, planning_time=0.2)
    assert report.verdict == "undecided" and not report
    assert "its 0.2 s of planning time" in report.reason
    engine = Engine(ring.world(), domain=write("d.json", ring.domain.data()), planning_time=0.2)
    with pytest.raises(InvalidInputError, match=r"^undecided"):
        engine.run(load_tree(ring.tree()))


@pytest.mark.parametrize(
    ("world", "goal"),
    [
        ("ward", "on_tray(biopsy) and on_tray(urine)"),
        ("ward", "count(on_tray(s) for s in sample) >= 4"),
        (EXAMPLES / "depot.yaml", "carrying(bricks) and carrying(paint)"),
    ],
)
def test_parts_that_exclude_each_other_are_refuted_wherever_the_other_things_are(world, goal):
    assert Engine(world).check(tree(achieve(goal))).verdict == "refuted"


def test_a_load_that_is_too_heavy_is_named():
    (engine := Engine("ward")).tell("weight(biopsy) == 2.7")
    reason = engine.check(tree(achieve("at(biopsy, lab)"))).reason
    assert "load(biopsy) needs payload() + weight(biopsy) <= 2" in reason


def test_two_machines_work_side_by_side(write):
    put = {
        "params": {"loaf": "loaf", "oven": "oven"},
        "requires": ["not any(inside(x, oven) for x in loaf)"],
        "effects": [
            "inside(loaf, oven)",
            {"after": 600, "when": "inside(loaf, oven)", "then": "baked(loaf)"},
        ],
    }
    take = {
        "params": put["params"],
        "requires": ["inside(loaf, oven)"],
        "effects": ["not inside(loaf, oven)"],
    }
    domain = {
        "version": 1,
        "types": {"loaf": None, "oven": None},
        "predicates": {"inside": {"params": put["params"]}, "baked": {"params": {"loaf": "loaf"}}},
        "exclusive": ["inside(loaf, _)"],
        "skills": {"put": put, "take": take},
    }
    things, events = dict.fromkeys("abcd", "loaf") | dict.fromkeys("xy", "oven"), []
    engine = Engine(
        {"version": 1, "things": things}, domain=write("d.json", domain), on_event=events.append
    )
    assert engine.run(tree(achieve("all(baked(x) for x in loaf)"))) and events[-1].time < 1250


def test_a_refutation_names_what_nothing_brings_about(write):
    needs = {"a": "b()", "b": "c()"}
    skills = {f"make_{x}": {"requires": [y], "effects": [f"{x}()"]} for x, y in needs.items()}
    skills["spoil"] = {"effects": ["not c()"]}
    domain = {
        "version": 1,
        "types": {"x": None},
        "predicates": {x: {} for x in "abc"},
        "skills": skills,
    }
    engine = Engine({"version": 1, "things": {}}, domain=write("d.json", domain))
    assert engine.check(tree(achieve("a()"))).reason.endswith("brings about c()")


def test_a_skill_with_four_parameters_is_not_grounded_whole(write):
    params = dict.fromkeys("abcd", "part")
    skills = {
        "fetch": {"params": {"a": "part"}, "effects": ["have(a)"]},
        "join": {
            "params": params,
            "requires": [*(f"have({x})" for x in params), "a != b", "b != c", "c != d", "good(d)"],
            "effects": ["joined(a)"],
        },
    }
    predicates = {name: {"params": {"a": "part"}} for name in ("have", "joined", "good")}
    data = {"version": 1, "types": {"part": None}, "predicates": predicates, "skills": skills}
    world = {"version": 1, "things": {f"p{index}": "part" for index in range(100)}}
    engine = Engine(world, domain=write("d.json", data))
    assert engine.check(tree(achieve("joined(p0)"))).verdict == "refuted"
    engine.tell("good(p77)")
    assert len(engine.run(tree(achieve("joined(p0)"))).actions) <= 4


# Small random domains, judged by a search through every state in which Python reads the conditions.

THINGS = ("x", "y", "z")
FACTS = [f"{name}({thing})" for name in "pqr" for thing in THINGS]


def random_literal(rng, terms):
    return f"{'not ' * (rng.random() < 0.3)}{rng.choice('ppqqr')}({rng.choice(terms)})"


def random_condition(rng, terms):
    roll = rng.random()
    if roll < 0.15:
        return f"({random_literal(rng, terms)} or {random_literal(rng, terms)})"
    if roll < 0.25:
        return f"count({rng.choice('pq')}(t) for t in thing) {rng.choice(['<= 1', '>= 2', '== 1'])}"
    if roll < 0.35:
        return f"n() {rng.choice(['<', '>=', '=='])} {rng.randint(0, 3)}"
    return random_literal(rng, terms)


def random_skill(rng):
    params = ["a", "b"][: rng.randint(1, 2)]
    effects = [{"then": random_literal(rng, params)} for _ in range(rng.randint(1, 2))]
    if rng.random() < 0.25:
        effects[0]["when"] = random_condition(rng, params)
    if rng.random() < 0.3:
        effects.append({"then": rng.choice(["n() += 1", "n() -= 1", "n() == 2"])})
    requires = [random_condition(rng, params) for _ in range(rng.randint(0, 2))]
    return {"params": dict.fromkeys(params, "thing"), "requires": requires, "effects": effects}


def random_domain(rng):
    return {
        "version": 1,
        "types": {"thing": None},
        "things": dict.fromkeys(THINGS, "thing"),
        "predicates": {name: {"params": {"t": "thing"}} for name in "pqr"},
        "readings": {"n": {"value": "number", "range": [0, 3]}},
        "exclusive": rng.choice([[], ["p(_)"], ["p(t), q(t)"], ["p(_)", "q(t), r(t)"]]),
        "invariants": [random_condition(rng, THINGS)] if rng.random() < 0.4 else [],
        "skills": {f"s{index}": random_skill(rng) for index in range(rng.randint(2, 4))},
    }


def holds(text, state, args=()):
    facts, number = state
    names = (
        {x: x for x in THINGS} | dict(args) | {"thing": THINGS, "count": sum, "n": lambda: number}
    )
    return eval(text, names | {p: lambda t, p=p: f"{p}({t})" in facts for p in "pqr"})


def with_true(facts, fact, domain):
    name, thing = fact[0], fact[2]
    for group in domain["exclusive"]:
        if group == f"{name}(_)":
            facts = {each for each in facts if each[0] != name}
        elif f"{name}(t)" in group:
            facts = {each for each in facts if each[2] != thing or f"{each[0]}(t)" not in group}
    return facts | {fact}


def successor(domain, skill, args, state):
    if not all(holds(text, state, args) for text in skill["requires"]):
        return None
    facts, number = set(state[0]), state[1]
    effects = [x["then"] for x in skill["effects"] if holds(x.get("when", "True"), state, args)]
    for text in sorted(effects, key=lambda text: not text.startswith("not ")):
        if text.startswith("n()"):
            number = {"+": number + 1, "-": number - 1, "=": 2}[text[4]]
            continue
        fact = f"{text[-4]}({args[text[-2]]})"
        facts = facts - {fact} if text.startswith("not ") else with_true(facts, fact, domain)
    after = frozenset(facts), number
    rules = [part for rule in domain["invariants"] for part in parts_of(rule)]
    is_allowed = all(holds(rule, after) for rule in rules if holds(rule, state))
    return after if is_allowed and 0 <= number <= 3 else None


def parts_of(rule):
    """A rule that is broken in one part still binds in the other."""
    return [rule.replace("==", sign) for sign in ("<=", ">=")] if "thing) ==" in rule else [rule]


def reachable(domain, start):
    found = [start]
    for state in found:
        for skill in domain["skills"].values():
            for things in itertools.product(THINGS, repeat=len(skill["params"])):
                after = successor(
                    domain, skill, dict(zip(skill["params"], things, strict=True)), state
                )
                if after and after not in found:
                    found.append(after)
    return found


@pytest.mark.parametrize("is_cramped", [False, True])
def test_refuted_agrees_with_a_search_through_every_state(tmp_path, monkeypatch, is_cramped):
    if is_cramped:  # so that these small domains need the later rounds, as large ones do
        for name, value in (("_FIRST_WIDTH", 1), ("_FIRST_STATES", 1), ("_MANY", 0)):
            monkeypatch.setattr(planner, name, value)
    verdicts = Counter()
    for seed, rng in seeds(25):
        domain, facts = random_domain(rng), set()
        for fact in rng.sample(FACTS, 3):
            facts = with_true(facts, fact, domain)
        states = reachable(domain, (frozenset(facts), 1))
        (file := tmp_path / f"{seed}.json").write_text(json.dumps(domain))
        engine = Engine({"version": 1, "things": {}, "facts": [*facts, "n() == 1"]}, domain=file)
        for _ in range(8):
            goal = " and ".join(random_condition(rng, THINGS) for _ in range(rng.randint(1, 4)))
            expected = "proved" if any(holds(goal, state) for state in states) else "refuted"
            assert engine.check(tree(achieve(goal))).verdict == expected, (seed, goal)
            verdicts[expected] += 1
    assert min(verdicts.values()) > 50


def test_plans_hold_up_with_unknown_facts_sensing_fuel_and_delays(tmp_path):
    """The search has its own copy of what an action does. A plan that relies on a slip fails."""
    outcomes = Counter()
    for seed, rng in seeds(12):
        domain = random_domain(rng)
        first = domain["skills"]["s0"]
        first["effects"].append({"after": 30, "then": random_literal(rng, ["a"])})
        domain["skills"]["look"] = {"params": {"a": "thing"}, "senses": [f"{rng.choice('pqr')}(a)"]}
        domain["skills"]["go"] = {"params": {"a": "thing"}, "effects": ["p(a)", "n() -= 1"]}
        (file := tmp_path / f"{seed}.json").write_text(json.dumps(domain))
        world = {"version": 1, "things": {}, "facts": ["n() == 3"], "unknown": rng.sample(FACTS, 2)}
        for _ in range(4):
            parts = [random_condition(rng, THINGS) for _ in range(rng.randint(1, 2))]
            goal = " and ".join(parts + [f"known({rng.choice(FACTS)})"] * (rng.random() < 0.3))
            engine = Engine(world, domain=file, replan="off", planning_time=0.2)
            report = engine.check(tree(achieve(goal)))
            assert "fails a check" not in str(report), (seed, goal)
            assert report.verdict != "proved" or engine.run(report.tree), (seed, goal)
            outcomes[report.verdict] += 1
    assert outcomes["proved"] > 8
