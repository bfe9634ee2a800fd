"""The engine beside Fast Downward's first LAMA plan, in six classic domains.

python -m benchmarks.search.classic --downward PATH/fast-downward.py

Fast Downward is under the GPL, so install it apart from the project.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from benchmarks.search.problems import suite
from benchmarks.search.strips import Problem
from bt_llm import Engine, load_tree
from bt_llm.language.trees import Do

_SECONDS = 10
_DOWNWARD_SECONDS = 60


class Attempt(NamedTuple):
    """One planner on one problem."""

    seconds: float
    length: int | None  # None if it found no plan in time
    is_refuted: bool = False


def by_the_engine(problem: Problem, folder: Path) -> Attempt:
    """Time the whole way from the files' data to the gate's verdict, and run the plan."""
    (domain := folder / "domain.json").write_text(json.dumps(problem.domain.data()))
    start = time.perf_counter()
    report = Engine(problem.world(), domain=domain).check(load_tree(problem.tree()))
    seconds = time.perf_counter() - start
    plan = [(node.skill, node.args) for node in report.tree.root.walk() if isinstance(node, Do)]
    if report and not problem.is_solved_by(plan):
        raise SystemExit(f"a wrong plan for {problem.pddl()}")
    is_solved = report and seconds <= _SECONDS
    return Attempt(seconds, len(plan) if is_solved else None, report.verdict == "refuted")


def by_downward(problem: Problem, folder: Path, script: Path) -> Attempt:
    """Time its whole command, with the translation."""
    (folder / "domain.pddl").write_text(problem.domain.pddl())
    (folder / "problem.pddl").write_text(problem.pddl())
    (plan := folder / "sas_plan").unlink(missing_ok=True)
    limit = ["--overall-time-limit", f"{_DOWNWARD_SECONDS}s"]
    command = [str(script), *limit, "--alias", "lama-first", "domain.pddl", "problem.pddl"]
    start = time.perf_counter()
    subprocess.run([_python_of(script), *command], cwd=folder, capture_output=True, check=False)
    seconds = time.perf_counter() - start
    return Attempt(seconds, plan.read_text().count("\n") - 1 if plan.exists() else None)


def _python_of(script: Path) -> str:
    """Return the Python of the virtual environment that the script is in, or else this one."""
    pythons = (
        folder / "bin/python" for folder in script.parents if (folder / "pyvenv.cfg").exists()
    )
    return str(next(pythons, sys.executable))


def _row(name: str, pairs: list[tuple[Attempt, Attempt]]) -> str:
    ratios = [
        ours.length / theirs.length for ours, theirs in pairs if ours.length and theirs.length
    ]
    cells = [name, str(sum(ours.is_refuted for ours, _ in pairs))]
    for attempts in zip(*pairs, strict=True):
        solved = sum(x.length is not None and x.seconds <= _SECONDS for x in attempts)
        times = [each.seconds for each in attempts]
        cells += [f"{solved} of {len(pairs)}", f"{statistics.median(times):.2f}, {max(times):.2f}"]
    return f"| {' | '.join(cells)} | {statistics.fmean(ratios):.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--downward", type=Path, required=True, help="its fast-downward.py")
    parser.add_argument("--seed", type=int, default=0)
    options, results = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as name:
        for size, problem in suite(options.seed):
            ours = by_the_engine(problem, Path(name))
            theirs = by_downward(problem, Path(name), options.downward.absolute())
            print(problem.domain.name, size, ours, theirs, file=sys.stderr)
            results.append((problem.domain.name, (ours, theirs)))
    print("| Domain | Refuted | Solved | Median and worst s | LAMA solved | LAMA's s | Length |")
    for domain, rows in groupby(results, key=lambda row: row[0]):
        print(_row(domain, [pair for _, pair in rows]))
    print(_row("All", [pair for _, pair in results]))


if __name__ == "__main__":
    main()
