"""Instructions and failures, given to a real model and judged by the simulator's end state.

python -m bt_llm.bench.cases FILE [--model NAME] [--base-url URL]
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from bt_llm.api import Engine
from bt_llm.events import Event
from bt_llm.language.documents import read_document
from bt_llm.language.linking import Library
from bt_llm.language.parser import parse_condition
from bt_llm.language.tree_file import load_tree
from bt_llm.language.trees import Tree
from bt_llm.reasoning.formulas import literals
from bt_llm.reasoning.situation import Situation
from bt_llm.result import Result
from bt_llm.robots.catalog import find, load_world
from bt_llm.robots.simulator import true_state
from bt_llm.view.text import harmless

_INCIDENTAL = ("robot_at", "open")  # these change on the way to any goal

Case = dict[str, Any]


def judge(case: Case, world: Path, result: Result) -> bool:
    """The goal must hold, and nothing that it does not name may have changed."""
    if "goal" not in case:
        return result.status == ("failure" if "tree" in case else "refused")
    loaded = load_world(world)
    scene = Situation.at_start(loaded, Library()).scene
    goal = scene.formula(parse_condition(case["goal"]))
    end = scene.belief(dict(map(scene.vocabulary.literal, result.facts)))
    named = {literal.fact.args[0] for literal in literals(goal)} | set(case.get("may_change", ()))
    changes = true_state(scene, loaded).true ^ end.true
    changed = {fact.args[0] for fact in changes if fact.predicate not in _INCIDENTAL}
    return result.status == case.get("status", "success") and end.holds(goal) and changed <= named


def prepare(case: Case, folder: Path) -> tuple[Path, str | Tree]:
    """A case with a tree tests a repair, so the engine alone must fail at it."""
    data = read_document(find("world", case.get("world", "kitchen")), default=".yaml").data
    world = folder / "world.json"
    mishaps = {key: case.get(key, []) for key in ("faults", "hidden")}
    world.write_text(json.dumps(data | mishaps), "utf-8")
    if "tree" not in case:
        return world, case["say"]
    tree = load_tree({"version": 1, "instruction": case["say"], "root": case["tree"]})
    if Engine(world, replan="engine").run(tree).status != "failure":
        raise SystemExit(f"this case needs no model: {case['say']}")
    return world, tree


def show_replies(event: Event) -> None:
    if event.kind in ("model_reply", "rejected"):
        text = event.data.get("text") or event.data.get("reason", "")
        print(f"    {harmless(' '.join(text.split()))}", flush=True)


def parse_options(description: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    return parser.parse_args()


def main() -> None:
    options = parse_options(__doc__)
    verdicts: Counter[tuple[bool, bool]] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for case in read_document(options.cases, default=".yaml").data["cases"]:
            world, task = prepare(case, Path(folder))
            print(case["say"])
            began = time.monotonic()
            with Engine(
                world, model=options.model, base_url=options.base_url, on_event=show_replies
            ) as engine:
                result = engine.run(task)
            is_right, seconds = judge(case, world, result), time.monotonic() - began
            print(f"    {'right' if is_right else 'WRONG'}: {result.status}, {seconds:.0f} s")
            verdicts["goal" in case, is_right] += 1
    for has_goal, what in ((True, "reached their goal"), (False, "were rightly given up")):
        right, wrong = verdicts[has_goal, True], verdicts[has_goal, False]
        print(f"{right} of {right + wrong} {what}")


if __name__ == "__main__":
    main()
