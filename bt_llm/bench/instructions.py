"""Instructions, run by a real model and judged by the simulator's end state.

python -m bt_llm.bench.instructions benchmarks/held_out.yaml [--model NAME] [--base-url URL]
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import Any

from bt_llm.api import Engine, Result
from bt_llm.errors import PlanningError, RefusedError
from bt_llm.events import Event, Events
from bt_llm.language.documents import read_document
from bt_llm.language.linking import Library
from bt_llm.language.parser import parse_condition
from bt_llm.llm.choice import LazyModel
from bt_llm.planners.tree import TreePlanner
from bt_llm.reasoning.formulas import literals
from bt_llm.reasoning.situation import Situation
from bt_llm.robots.catalog import find, load_world
from bt_llm.view.text import harmless

_INCIDENTAL = ("robot_at", "open")  # these change on the way to any goal


def judge(case: dict[str, Any], start: Situation, result: Result) -> bool:
    """The goal must hold, and nothing that it does not name may have changed."""
    if "goal" not in case or result.status == "refused":
        return "goal" not in case and result.status == "refused"
    scene = start.scene
    goal = scene.formula(parse_condition(case["goal"]))
    end = scene.belief(dict(map(scene.vocabulary.literal, result.facts)))
    named = {literal.fact.args[0] for literal in literals(goal)} | set(case.get("may_change", ()))
    changed = {f.args[0] for f in start.belief.differences(end) if f.predicate not in _INCIDENTAL}
    return result.status == case.get("status", "success") and end.holds(goal) and changed <= named


def run_case(case: dict[str, Any], folder: Path, planner: TreePlanner) -> bool:
    data = read_document(find("world", case.get("world", "kitchen")), default=".yaml").data
    world = folder / "world.json"
    world.write_text(json.dumps({**data, "faults": case.get("faults", [])}), "utf-8")
    start = Situation.at_start(load_world(world), Library())
    print(case["say"])
    began = time.monotonic()
    try:
        result = Engine(world).run(planner.plan(case["say"], start))
    except PlanningError as error:
        result = Result(status="refused" if isinstance(error, RefusedError) else "failure")
    right = judge(case, start, result)
    print(f"    {'right' if right else 'WRONG'}: {result.status}, {time.monotonic() - began:.0f} s")
    return right


def _show_reply(event: Event) -> None:
    if event.kind == "model_reply":
        print(f"    {harmless(' '.join(event.data['text'].split()))}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    options = parser.parse_args()
    cases = read_document(options.cases, default=".yaml").data["cases"]
    events = Events(time.monotonic)
    events.listeners.append(_show_reply)
    planner = TreePlanner(LazyModel(options.model, options.base_url, print), events)
    with tempfile.TemporaryDirectory() as folder:
        right = sum(run_case(case, Path(folder), planner) for case in cases)
    print(f"{right} of {len(cases)} right")


if __name__ == "__main__":
    main()
