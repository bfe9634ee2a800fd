"""PDDL in and out, judged by unified-planning's simulator and validators."""

import json
import re
from fractions import Fraction
from itertools import product

import pytest
from helpers import EXAMPLES, achieve, seeds, sequence, world_data
from unified_planning.engines import SequentialPlanValidator, TimeTriggeredPlanValidator
from unified_planning.engines.sequential_simulator import UPSequentialSimulator
from unified_planning.io import PDDLReader
from unified_planning.plans import ActionInstance, TimeTriggeredPlan

from benchmarks.exchange.pddl import is_valid, solve
from bt_llm import InvalidInputError
from bt_llm.exchange.pddl.importing import import_pddl
from bt_llm.robots.catalog import load_world
from bt_llm.robots.simulator import Simulator

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
GREENHOUSE, MORNING = (
    (EXAMPLES / f"bring/{x}.pddl").read_text() for x in ("greenhouse", "morning")
)
ROADS = """(define (domain roads) (:requirements :action-costs)
  (:predicates (in ?x) (road ?from ?to)) (:functions (total-cost) (length ?from ?to) (fuel))
  (:action drive :parameters (?from ?to)
    :precondition (and (in ?from) (road ?from ?to) (<= 2 (fuel)))
    :effect (and (not (in ?from)) (in ?to) (decrease (fuel) 2)
                 (increase (total-cost) (length ?from ?to)))))"""
TRIP = """(define (problem trip) (:domain roads) (:objects a b c-1)
  (:init (in a) (road a b) (road b c-1) (road a c-1) (= (total-cost) 0) (= (fuel) 4.5)
         (= (length a b) 1) (= (length b c-1) 1) (= (length a c-1) 50))
  (:goal (in c-1)) (:metric minimize (total-cost)))"""


def test_durative_actions_reach_the_goal_with_a_valid_plan():
    result = solve(GREENHOUSE, MORNING)
    assert result and is_valid(GREENHOUSE, MORNING, result)


@pytest.mark.parametrize(
    "problem, stops",
    [
        (TRIP, ["b", "c-1"]),
        (TRIP.replace("4.5", "3"), ["c-1"]),
        (TRIP.replace("(:metric", "(:constraints (always (not (in b)))) (:metric"), ["c-1"]),
        (TRIP.replace("4.5", "1"), []),
        (TRIP.replace("(= (length a c-1) 50)", "").replace(") 1)", ") 90)"), ["b", "c-1"]),
    ],
)
def test_costs_numbers_and_constraints_steer_the_plan(problem, stops):
    result = solve(ROADS, problem)
    assert ([each["args"]["to"] for each in result.actions], bool(result)) == (stops, bool(stops))


def random_domain(rng, is_durative):
    def atom(terms):
        name, arity = rng.choice([("p", 1), ("p", 1), ("q-r", 2), ("count", 0)])
        return f"({name} {' '.join(rng.choice(terms) for _ in range(arity))})"

    def literal(terms):
        return rng.choice(["{}", "(not {})"]).format(atom(terms))

    def test(terms, depth=2):
        if not depth or rng.random() < 0.4:
            return rng.choice(
                [literal(terms)] * 4 + [f"(= {rng.choice(terms)} {rng.choice(terms)})"]
            )
        word = rng.choice(["and", "or", "or", "imply", "exists", "forall"])
        if word in ("exists", "forall"):
            return f"({word} (?v{depth} - t) {test([*terms, f'?v{depth}'], depth - 1)})"
        return f"({word} {test(terms, depth - 1)} {test(terms, depth - 1)})"

    def effect():
        every = f"(forall (?z - t) (when {test([*own, '?z'], 1)} {literal(['?z', '?x'])}))"
        return rng.choice(
            [literal(own), literal(own), f"(when {test(own, 1)} {literal(own)})", every]
        )

    own = ["?x", "?from", "k"]
    if is_durative:
        tests = " ".join(
            f"({x} {test(own, 1)})" for x in rng.sample(["at start", "over all", "at end"], 2)
        )
        first, last = ({atom(own): None for _ in range(2)} for _ in range(2))
        signs = [
            rng.choice(["{}", "(not {})"]) for _ in range(2)
        ]  # one for each end, or they clash
        effects = [f"(at start {signs[0].format(x)})" for x in first]
        effects += [f"(at end {signs[1].format(x)})" for x in last]
        body = f":duration (= ?duration 2) :condition (and {tests})"
        body += f" :effect (and {' '.join(effects)})"
    else:
        body = f":precondition {test(own)} :effect (and {effect()} {effect()} {effect()})"
    return f"""(define (domain d) (:requirements :adl) (:types t - object u - t) (:constants k - t)
      (:predicates (p ?a - t) (q-r ?a ?b - t) (count))
      (:{"durative-" * is_durative}action act :parameters (?x - u ?from - t) {body}))"""


THINGS = ["k", "m", "n"]
FACTS = [
    "(count)",
    *(f"(p {x})" for x in THINGS),
    *(f"(q-r {x} {y})" for x, y in product(THINGS, THINGS)),
]


def problem_with(facts, goal="(and)"):
    start = "(define (problem p) (:domain d) (:objects m n - u)"
    return f"{start} (:init {' '.join(facts)}) (:goal {goal}))"


def after_our_action(write, domain, facts, args):
    """Return the facts, in PDDL, after the imported skill; or None if it cannot run."""
    files = import_pddl(write("d.pddl", domain), write("p.pddl", problem_with(facts))).files
    write("domain.yaml", files["domain.yaml"])
    robot = Simulator(load_world(write("world.yaml", files["world.yaml"])), 0)
    if robot.finish(
        robot.scene.action("act", dict(zip(["x", "from_"], args, strict=True))), None
    ).code:
        return None
    names = {"p": "p", "q_r": "q-r", "count_": "count"}
    return {f"({' '.join([names[x.predicate], *x.args])})" for x in robot.truth.true}


def test_an_imported_action_does_what_it_does_in_pddl(write):
    ran = 0
    for seed, rng in seeds(40):
        domain, facts = random_domain(rng, False), rng.sample(FACTS, 6)
        args = rng.choice("mn"), rng.choice(THINGS)
        model = PDDLReader().parse_problem_string(domain, problem_with(facts))
        simulator = UPSequentialSimulator(model)
        step = simulator.get_initial_state(), model.action("act"), map_objects(model, args)
        state = simulator.apply(*step) if simulator.is_applicable(*step) else None
        true = state and {x for x in model.initial_values if state.get_value(x).is_true()}
        theirs = state and {f"({' '.join([x.fluent().name, *map(str, x.args)])})" for x in true}
        assert after_our_action(write, domain, facts, args) == theirs, seed
        ran += state is not None
    assert ran > 15


def map_objects(model, names):
    return [model.object(name) for name in names]


def test_an_imported_durative_action_has_the_same_net_result(write):
    ran = 0
    for seed, rng in seeds(25):
        domain, facts = random_domain(rng, True), rng.sample(FACTS, 6)
        args = rng.choice("mn"), rng.choice(THINGS)
        ours = after_our_action(write, domain, facts, args)
        end = "".join(x if x in ours else f"(not {x})" for x in FACTS) if ours is not None else ""
        model = PDDLReader().parse_problem_string(domain, problem_with(facts, f"(and {end})"))
        step = (
            Fraction(1),
            ActionInstance(model.action("act"), map_objects(model, args)),
            Fraction(2),
        )
        verdict = TimeTriggeredPlanValidator().validate(model, TimeTriggeredPlan([step]))
        assert bool(verdict) == (ours is not None), seed
        ran += bool(verdict)
    assert ran > 3


RESET = """(define (domain d) (:functions (x)) (:durative-action a :duration (= ?duration 1)
  :effect (and (at start (assign (x) 0)) (at end (increase (x) 4)))))"""
MATCH = """(define (domain d) (:predicates (light) (done))
  (:durative-action burn :duration (= ?duration 5)
    :effect (and (at start (light)) (at end (not (light)))))
  (:durative-action mend :duration (= ?duration 1)
    :condition (over all (light)) :effect (at end (done))))"""


@pytest.mark.parametrize(
    "domain, problem, cause",
    [
        (
            ROADS.replace("(:action", "(:derived (in ?x) (road ?x ?x)) (:action"),
            None,
            "d.pddl:3: a derived",
        ),
        (GREENHOUSE.replace("?b - bed)", "?b - (either bed spot))"), None, "`either` type"),
        (
            GREENHOUSE.replace("(= ?duration 8)", "(and (>= ?duration 1) (<= ?duration 8))"),
            None,
            "drive: a duration",
        ),
        (MATCH, None, "mend needs light, which holds only while burn runs"),
        (GREENHOUSE, MORNING.replace("(tap-at shed)", "(at 9 (tap-at shed))"), "timed initial"),
        (ROADS, TRIP.replace("minimize (total-cost)", "maximize (fuel)"), "a metric other"),
        (ROADS, TRIP.replace("(:metric", "(:constraints (sometime (in b))) (:metric"), "sometime"),
        (
            GREENHOUSE,
            MORNING.replace("(:goal", "(:goal (and)) (:constraints (always (tank-full rover)))\n;")
            + ")",
            "water changes at its start",
        ),
        (
            ROADS.replace(
                "(increase (total-cost) (length ?from ?to))",
                "(when (in ?to) (increase (total-cost) 1))",
            ),
            None,
            "a cost under when",
        ),
        (ROADS.replace("(<= 2 (fuel))", "(< (total-cost) 9)"), None, "any use of total-cost"),
        (RESET, None, "x is assigned at one end"),
        (
            RESET.replace("(assign (x) 0)", "(increase (x) ?duration)"),
            None,
            "duration in a condition or an effect",
        ),
        (GREENHOUSE, MORNING.replace("- robot", "- lorry"), "no type 'lorry'"),
        (MORNING, None, "a PDDL domain starts with"),
        (GREENHOUSE, MORNING.replace("tap-at", "tap"), "p.pddl: not valid PDDL"),
        (GREENHOUSE[:-3], None, "never closed"),
        (ROADS + "(" * 5000, None, "deeper than the limit of 64"),
        (ROADS + " a" * 100_000, None, "limit of 100,000 values"),
    ],
    ids=range(18),
)
def test_what_cannot_be_carried_over_is_refused_by_name(write, domain, problem, cause):
    with pytest.raises(InvalidInputError, match=cause):
        import_pddl(write("d.pddl", domain), problem and write("p.pddl", problem))


def test_a_file_reads_alike_however_it_was_saved(write):
    typed = GREENHOUSE.upper().replace("  ", "\t").replace("\n", " ; café (\r\n")
    typed = typed.replace("(:DURATIVE-ACTION DRIVE", "(:functions\n) (:DURATIVE-ACTION DRIVE")
    assert import_pddl(write("d.pddl", typed.encode("utf-8-sig"))) == import_pddl(
        write("e.pddl", GREENHOUSE)
    )


def test_a_validator_accepts_our_plan_and_no_part_of_it(cli, write):
    root = sequence(
        achieve("robot_at(table)"),
        achieve("heated(pie) and at(milk, user)"),
        achieve("robot_at(lamp)"),
    )
    task = write(
        "t.json",
        {"version": 1, "keep": ["not robot_at(counter) or not holding(milk)"], "root": root},
    )
    code, out, _ = cli(
        "show", task, "--format", "pddl", "--world", write("w.json", world_data()), "--json"
    )
    domain, problem, plan = json.loads(out)["texts"].values()
    reader = PDDLReader()
    model, steps = reader.parse_problem_string(domain, problem), plan.splitlines()

    def accepts(lines):
        return bool(
            SequentialPlanValidator().validate(
                model, reader.parse_plan_string(model, "\n".join(lines))
            )
        )

    assert code == 0 and accepts(steps)
    for verb in ("(navigate microwave", "(pick", "(switch_on"):
        index = next(i for i, step in enumerate(steps) if step.startswith(verb))
        assert not accepts(steps[:index] + steps[index + 1 :])
    opening = next(step for step in steps if re.fullmatch(r"\(open\S* fridge\)", step))
    assert accepts(["(navigate fridge)", opening, "(navigate user)", *steps])
    assert not accepts(["(navigate fridge)", "(navigate user)", opening, *steps])


def test_an_export_says_what_it_cannot_hold(cli, write, tmp_path):
    waiting = write("t.json", {"version": 1, "root": {"wait": 3}})
    assert "wait cannot be exported" in cli("show", waiting, "--format", "pddl")[2]
    hopeless = write(
        "u.json", {"version": 1, "root": achieve("robot_at(table) and robot_at(user)")}
    )
    assert cli("show", hopeless, "--format", "pddl", "-o", tmp_path / "out")[0] == 1
    assert {x.name for x in (tmp_path / "out").iterdir()} == {"domain.pddl", "problem.pddl"}
