"""The planners and their ablations on the same episodes, judged by the robot's true end state.

python -m bt_llm.bench.planners RESULTS.jsonl [--household FILE] [--tabletop N] [--only ROW ...]

Each episode is added to the results as it ends, and one that is there already is not run again.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bt_llm.api import Engine
from bt_llm.bench import cases, tabletop
from bt_llm.events import Event
from bt_llm.language.documents import read_document
from bt_llm.result import Result

ROWS: dict[str, tuple[str, dict[str, str]]] = {
    "tree": ("tree", {}),
    "progprompt": ("progprompt", {}),
    "progprompt-no-assertions": ("progprompt", {"assertions": "off"}),
    "saycan": ("saycan", {}),
    "saycan-no-affordances": ("saycan", {"affordances": "off"}),
    "pop": ("pop", {}),
    "pop-no-evaluator": ("pop", {"evaluator": "off"}),
}

Record = dict[str, Any]


class Trial(NamedTuple):
    suite: str
    seed: int
    instruction: str
    world: Path
    is_right: Callable[[Result], bool]


def trials(options: argparse.Namespace, folder: Path) -> Iterator[Trial]:
    listed = options.household and read_document(options.household, default=".yaml").data["cases"]
    for number, case in enumerate(listed or ()):
        world, _ = cases.prepare(case, folder)
        yield Trial("household", number, case["say"], world, partial(cases.judge, case, world))
    for seed in range(options.seed, options.seed + options.tabletop):
        episode = tabletop.episode(seed)
        (world := folder / "table.json").write_text(json.dumps(episode.world), "utf-8")
        yield Trial("tabletop", seed, episode.instruction, world, partial(_is_done, episode))


def attempt(row: str, trial: Trial, options: argparse.Namespace) -> Record:
    tokens = []

    def watch(event: Event) -> None:
        cases.show_replies(event)
        if event.kind == "model_reply":
            tokens.append(event.data["tokens"])

    planner, settings = ROWS[row]
    began = time.monotonic()
    with Engine(
        trial.world,
        robot="tabletop" if trial.suite == "tabletop" else "sim",
        seed=trial.seed,
        planner=planner,
        planner_options=settings,
        model=options.model,
        base_url=options.base_url,
        on_event=watch,
    ) as engine:
        result = engine.run(trial.instruction)
    return {
        "row": row,
        "suite": trial.suite,
        "seed": trial.seed,
        "instruction": trial.instruction,
        "right": trial.is_right(result),
        "status": result.status,
        "reason": result.reason,
        "model_calls": result.model_calls,
        "tokens_read": sum(read for read, _ in tokens),
        "tokens_written": sum(written for _, written in tokens),
        "seconds": round(time.monotonic() - began, 1),
    }


def table(records: list[Record]) -> str:
    groups = defaultdict(list)
    for record in sorted(records, key=lambda each: (each["suite"], list(ROWS).index(each["row"]))):
        groups[record["suite"], record["row"]].append(record)
    lines = [
        "| Episodes | Planner | Right | False successes | Model calls | Tokens read "
        "| Tokens written | Seconds |",
        "|---" * 8 + "|",
    ]
    for (suite, row), group in groups.items():
        calls, read, written = (
            statistics.fmean(each[key] for each in group)
            for key in ("model_calls", "tokens_read", "tokens_written")
        )
        lines.append(
            f"| {suite} | {row} | {sum(each['right'] for each in group)} of {len(group)} "
            f"| {sum(each['status'] == 'success' and not each['right'] for each in group)} "
            f"| {calls:.1f} | {read:,.0f} | {written:,.0f} "
            f"| {statistics.median(each['seconds'] for each in group):.0f} |"
        )
    return "\n".join(lines)


def _is_done(episode: tabletop.Episode, result: Result) -> bool:
    return bool(result) and episode.is_done(result.facts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--household", type=Path, metavar="FILE")
    parser.add_argument("--tabletop", type=int, default=0, metavar="N")
    parser.add_argument("--seed", type=int, default=0, help="of the first tabletop episode")
    parser.add_argument("--only", nargs="+", choices=ROWS, default=list(ROWS), metavar="ROW")
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    options = parser.parse_args()
    options.results.touch()
    records = list(map(json.loads, options.results.read_text("utf-8").splitlines()))
    known = {(each["row"], each["suite"], each["seed"]): each for each in records}
    wanted = []
    with (
        tempfile.TemporaryDirectory() as folder,
        options.results.open("a", encoding="utf-8") as file,
    ):
        for row in options.only:
            for trial in trials(options, Path(folder)):
                if not (record := known.get((row, trial.suite, trial.seed))):
                    print(f"{row}: {trial.instruction}", flush=True)
                    record = attempt(row, trial, options)
                    verdict = "right" if record["right"] else "WRONG"
                    print(f"    {verdict}: {record['status']}, {record['seconds']} s", flush=True)
                    print(json.dumps(record), file=file, flush=True)
                wanted.append(record)
    print(table(wanted))


if __name__ == "__main__":
    main()
