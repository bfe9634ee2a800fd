"""PDDL that others wrote: imported, run on the simulator, and judged by unified-planning.

python -m benchmarks.exchange.pddl --planbench PATH/LLMs-Planning \\
    --plansys2 PATH/ros2_planning_system_examples
"""

import argparse
import re
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

from unified_planning.engines import SequentialPlanValidator, TimeTriggeredPlanValidator
from unified_planning.io import PDDLReader
from unified_planning.model import DurativeAction
from unified_planning.plans import ActionInstance, SequentialPlan, TimeTriggeredPlan

from bt_llm import Engine, InvalidInputError, Result, load_tree
from bt_llm.exchange.pddl.importing import import_pddl

_PLANBENCH = {
    "blocks world": "plan-bench/instances/blocksworld",
    "logistics": "plan-bench/instances/logistics",
    "unsolvable": "llm_planning_analysis/instances/unsolvable_blocksworld",
}


def solve(domain: str, problem: str) -> Result:
    """Import the texts, and run the tree with no model."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "d.pddl").write_text(domain)
        (folder / "p.pddl").write_text(problem)
        for file, text in import_pddl(f"{name}/d.pddl", f"{name}/p.pddl").files.items():
            (folder / file).write_text(text)
        try:
            with Engine(folder / "world.yaml", replan="off") as engine:
                return engine.run(load_tree(folder / "tree.json"))
        except InvalidInputError as error:
            return Result(status="invalid", reason=str(error))


def is_valid(domain: str, problem: str, result: Result) -> bool:
    """Judge a run's actions against the original files. Durative ones follow one another."""
    model = PDDLReader().parse_problem_string(re.sub(r"\(:functions\s*\)", "", domain), problem)
    steps = [
        ActionInstance(model.action(each["skill"]), list(map(model.object, each["args"].values())))
        for each in result.actions
    ]
    if not any(isinstance(action, DurativeAction) for action in model.actions):
        return bool(SequentialPlanValidator().validate(model, SequentialPlan(steps)))
    timed, start = [], Fraction(0)
    for step in steps:
        timed.append(
            (start, step, seconds := Fraction(step.action.duration.lower.constant_value()))
        )
        start += seconds + 1
    return bool(TimeTriggeredPlanValidator().validate(model, TimeTriggeredPlan(timed)))


def outcome(domain: str, problem: str) -> tuple[str, float]:
    """Return how a problem ends, and the seconds that importing and running it took."""
    start = time.perf_counter()
    result = solve(domain, problem)
    seconds = time.perf_counter() - start
    if result:
        return "valid plan" if is_valid(domain, problem, result) else "INVALID PLAN", seconds
    return str(result.reason).partition(":")[0], seconds


def planbench(root: Path) -> None:
    for name, path in _PLANBENCH.items():
        domain = (root / path / "generated_domain.pddl").read_text()
        files = (root / path / "generated_basic").glob("instance-*.pddl")
        ordered = sorted(files, key=lambda file: int(file.stem.partition("-")[2]))
        chosen = ordered if name == "unsolvable" else ordered[:100]
        endings, seconds = zip(*(outcome(domain, file.read_text()) for file in chosen), strict=True)
        times = f"median {statistics.median(seconds):.1f} s, worst {max(seconds):.1f} s"
        print(f"{name}: {dict(Counter(endings))}; {times}", flush=True)


def plansys2(root: Path) -> Iterator[tuple[str, str, str]]:
    """Yield each example's name, domain and problem. PlanSys2 has commands for the last."""
    for folder in sorted(root.glob("plansys2_*")):
        if not (domains := [file.read_text() for file in sorted(folder.glob("pddl*/*.pddl"))]):
            continue
        source = next(folder.glob("src/*controller*.cpp"), folder / "launch/commands").read_text()
        instance = r'(?:set instance |Instance\{")(\w+)[ ",]+(\w+)'
        objects = dict.fromkeys(f"{name} - {kind}" for name, kind in re.findall(instance, source))
        facts = re.findall(r'(?:set predicate|Predicate\()\s*"?(\([^()]*\))', source)
        goals = re.findall(r"\((?!and)[^()]+\)", "".join(re.findall(r"\(and\s*\(.*", source)))
        problem = f"(:objects {' '.join(objects)}) (:init {' '.join(facts)})"
        problem += f" (:goal (and {' '.join(goals)}))"
        yield folder.name, _merged(domains), f"(define (problem p) (:domain d) {problem})"


def _merged(domains: list[str]) -> str:
    """Join an example's domains, as PlanSys2 does."""
    if len(domains) == 1:
        return domains[0]
    texts = [re.sub(";.*", "", text).strip() for text in domains]
    types = {x: None for text in texts for x in re.findall(r"\(:types([^)]*)", text)[0].split()}
    declared = (text.partition("(:predicates")[2].partition("(:functions")[0] for text in texts)
    predicates = {x: None for text in declared for x in re.findall(r"\([^()]+\)", text)}
    actions = "".join(text[text.index("(:durative-action") : -1] for text in texts)
    names = f"(:types {' '.join(types)}) (:predicates {' '.join(predicates)})"
    return f"(define (domain d) {names} {actions})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--planbench", type=Path)
    parser.add_argument("--plansys2", type=Path)
    options = parser.parse_args()
    if not (options.planbench or options.plansys2):
        parser.error("give --planbench, --plansys2 or both")
    for name, domain, problem in plansys2(options.plansys2) if options.plansys2 else ():
        print("{}: {}, {:.1f} s".format(name, *outcome(domain, problem)), flush=True)
    if options.planbench:
        planbench(options.planbench)


if __name__ == "__main__":
    main()
