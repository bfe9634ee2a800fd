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
from bt_llm.events import Event
from bt_llm.language.documents import read_document
from bt_llm.language.parser import parse_condition
from bt_llm.reasoning.formulas import literals
from bt_llm.reasoning.scene import Scene
from bt_llm.robots.catalog import find, load_world

_INCIDENTAL = ("robot_at", "open")  # these change on the way to any goal


def judge(case: dict[str, Any], world: Path, result: Result) -> bool:
    """The goal must hold, and nothing that it does not name may have changed."""
    if "goal" not in case:
        return result.status == "refused" and not result.actions
    loaded = load_world(world)
    scene = Scene(loaded.domain, loaded.things)
    goal = scene.formula(parse_condition(case["goal"]))
    start = scene.belief(loaded.facts)
    end = scene.belief(dict(map(scene.vocabulary.literal, result.facts)))
    named = {literal.fact.args[0] for literal in literals(goal)} | set(case.get("may_change", ()))
    changed = {f.args[0] for f in start.differences(end) if f.predicate not in _INCIDENTAL}
    return result.status == case.get("status", "success") and end.holds(goal) and changed <= named


def run_case(case: dict[str, Any], folder: Path, model: str | None, base_url: str | None) -> bool:
    data = read_document(find("world", case.get("world", "kitchen")), default=".yaml").data
    world = folder / "world.json"
    world.write_text(json.dumps({**data, "faults": case.get("faults", [])}), "utf-8")
    events: list[Event] = []
    start = time.monotonic()
    with Engine(world, model=model, base_url=base_url, on_event=events.append) as engine:
        result = engine.run(case["say"])
    right = judge(case, world, result)
    print(f"{'right' if right else 'WRONG'}  {time.monotonic() - start:5.1f} s  {case['say']}")
    for event in events:
        if event.kind == "model_reply":
            print(f"    {' '.join(event.data['text'].split())}", flush=True)
    return right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    options = parser.parse_args()
    cases = read_document(options.cases, default=".yaml").data["cases"]
    with tempfile.TemporaryDirectory() as folder:
        right = sum(run_case(case, Path(folder), options.model, options.base_url) for case in cases)
    print(f"{right} of {len(cases)} right")


if __name__ == "__main__":
    main()
