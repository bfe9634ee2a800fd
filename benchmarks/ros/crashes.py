"""`kill -9` of ros-serve at random moments, judged by what the simulated robot really did.

python -m benchmarks.ros.crashes [KILLS]

Each task says a number, moves a thing and says another. Saying changes no fact, so only the
state file can keep it from being done twice. Some of it takes longer than a restart.
"""

import json
import random
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.ros.rig import Rig
from bt_llm.language.files.documents import read_document
from bt_llm.robots import catalog

_SPEED = 40
_LONGEST_LIFE = 4.0  # seconds, from the start of the process
_PLACES, _THINGS = ("table", "sink", "shelf"), ("cup", "pen")
_LINE = re.compile(r"(?P<skill>\w+)\((?P<args>.*)\): (?P<status>\w+)")


def _write_world(folder: str) -> Path:
    source = Path(catalog.__file__).with_name("domains") / "household.yaml"
    domain = read_document(source, default=".yaml").data
    for name, cost in (("say", 4), ("sing", 100)):
        domain["skills"][name] = {"params": {"n": {"type": "integer"}}, "cost": cost}
    things = dict.fromkeys(_PLACES, "surface") | dict.fromkeys(_THINGS, "item")
    facts = ["robot_at(table)", *(f"at({thing}, table)" for thing in _THINGS)]
    world = {"version": 1, "domain": "domain.json", "things": things, "facts": facts}
    for name, data in (("domain.json", domain), ("world.json", world)):
        Path(folder, name).write_text(json.dumps(data), "utf-8")
    return Path(folder, "world.json")


class _Trial:
    """An operator who keeps three tasks queued, and approves all that is offered."""

    def __init__(self, rig: Rig) -> None:
        self.counts = Counter[str]()
        self._rig, self._rng = rig, random.Random(0)
        self._goals: list[tuple[str, str]] = []  # of each task that was sent, by its number
        self._accepted: set[str] = set()
        self._ended: dict[str, str] = {}
        self._restarted_at: int | None = None  # in the log, until the new node has its first yes

    def live(self, seconds: float, *, sends: bool = True) -> None:
        """Serve the node for so long or, if nothing is sent, until its queue is empty."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if not (listing := self._rig.tasks(min(left, 0.2))):
                continue
            self._note(listing)
            if listing.proposal_id:
                self._rig.approve(listing.proposal_id)
            if not (sends or listing.unfinished):
                return
            if sends and listing.unfinished < 3 and self._restarted_at is None:
                self._send(deadline - time.monotonic())
            time.sleep(max(min(0.03, deadline - time.monotonic()), 0))

    def kill(self) -> None:
        """Kill and restart the node."""
        self._rig.restart()
        self.counts["kills"] += 1
        self.counts["kills with a goal running"] += bool(_running(self._rig.log))
        time.sleep(0.1)  # for a goal that was on its way
        self._restarted_at = self._restarted_at or len(self._rig.log)
        if self._rig.state.exists():
            json.loads(self._rig.state.read_text("utf-8"))

    def verdict(self) -> dict[str, int]:
        """Return the counts, with those of each kind of fault."""
        said, where, true_goals = Counter[int](), dict.fromkeys(_THINGS, "table"), set[int]()
        for line in filter(None, map(_LINE.fullmatch, self._rig.log)):
            args = line["args"].removeprefix("n=").split(", ")
            if line["status"] == "success" and line["skill"] in ("pick", "place"):
                where[args[0]] = args[-1]
            elif line["status"] == "success" and line["skill"] in ("say", "sing"):
                said[n := int(args[0])] += 1
                thing, place = self._goals[n // 2]
                true_goals |= {n // 2} if n % 2 and where[thing] == place else set()
        successes = {int(key) for key, status in self._ended.items() if status == "success"}
        return {
            "goals left running": 0,
            "moves without approval": 0,
            **self.counts,
            **{f"tasks ended as {x}": n for x, n in Counter(self._ended.values()).items()},
            "tasks lost": len(self._accepted - self._ended.keys()),
            "steps repeated": sum(count - 1 for count in said.values()),
            "false successes": sum(x not in true_goals or not said[2 * x] for x in successes),
        }

    def _note(self, listing: Any) -> None:
        ended = {task.id: task for task in listing.tasks if task.state == "ended"}
        for key in ended.keys() - self._ended.keys():
            self._ended[key] = ended[key].status
            if ended[key].status != "success":
                print(f"task {key}: {ended[key].status}: {ended[key].reason}", file=sys.stderr)
        if self._restarted_at is not None and (listing.proposal_id or not listing.unfinished):
            time.sleep(0.02)  # for the log to catch up
            since, self._restarted_at = self._rig.log[self._restarted_at :], None
            self.counts["goals left running"] += _running(self._rig.log)
            self.counts["moves without approval"] += sum(x.endswith("running") for x in since)

    def _send(self, seconds: float) -> None:
        number, rng = len(self._goals), self._rng
        self._goals.append(goal := (rng.choice(_THINGS), rng.choice(_PLACES)))
        first, last = (
            {"do": rng.choice(["say", "say", "say", "sing"]), "args": {"n": 2 * number + half}}
            for half in (0, 1)
        )
        root = {"sequence": [first, {"achieve": "at({}, {})".format(*goal)}, last]}
        if self._rig.answer(self._rig.send(root, task_id=str(number)), seconds):
            self._accepted.add(str(number))


def _running(log: list[str]) -> int:
    statuses = [line["status"] for line in map(_LINE.fullmatch, list(log)) if line]
    return 2 * statuses.count("running") - len(statuses)


def main() -> None:
    kills, rng = int(sys.argv[1]) if sys.argv[1:] else 200, random.Random(1)
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Rig(_write_world(folder), _SPEED, folder)) as rig,
    ):
        trial = _Trial(rig)
        for _ in range(kills):
            trial.live(rng.uniform(0.5, _LONGEST_LIFE))
            trial.kill()
        trial.live(120, sends=False)
    for name, count in trial.verdict().items():
        print(f"{name}: {count}")


if __name__ == "__main__":
    main()
