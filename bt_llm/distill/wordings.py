"""Instructions from the teacher, each kept only if the teacher reads it back to the same goal."""

import random
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import islice

from bt_llm.distill.catalogue import spoken
from bt_llm.distill.goals import Goal, Goals
from bt_llm.distill.patterns import Pattern
from bt_llm.distill.teacher import Teacher
from bt_llm.distill.trials import REFUSAL, Stage
from bt_llm.errors import InvalidInputError
from bt_llm.language.domains import Example
from bt_llm.planners.dialogue import json_of

_EACH = 3  # wordings of a goal
_DRAWS = 200
_TOO_ALIKE = 0.85
_WORDING = (
    "You put a task into the words that real people would say to a robot. Each wording asks for "
    "all of the task and nothing else, and keeps its names. The user is the one who speaks."
)
_WORDING_SHOTS = [
    (
        "Task: put watering can at user\nManners: terse; polite; chatty, with a reason",
        [
            "watering can, here, now",
            "Would you mind passing me the watering can?",
            "The beans are wilting, so I'll be needing the watering can over here.",
        ],
    ),
    (
        "Task: first shut gate, then start sprinkler\n"
        "Manners: with the parts in another order; as a statement; casual",
        [
            "Start the sprinkler, but not until you've shut the gate.",
            "The gate has to be shut before the sprinkler goes on.",
            "Gate shut first, yeah? After that get the sprinkler going.",
        ],
    ),
    (
        "Task: put every seedling (not fern) at greenhouse\n"
        "Manners: as a question; as a statement; in two sentences",
        [
            "Can you move all the seedlings apart from the fern into the greenhouse?",
            "The seedlings belong in the greenhouse, though the fern doesn't.",
            "Leave the fern be. The other seedlings go to the greenhouse.",
        ],
    ),
    (
        "Task: put spade at shed (say what it is needed for or what it is like, and never "
        "'spade')\nManners: polite; casual; as a wish",
        [
            "Please take the tool for digging holes to the shed.",
            "Stick the thing you dig with in the shed.",
            "I'd like to dig tomorrow, so I want what it takes waiting in the shed.",
        ],
    ),
]
_MANNERS = (
    "terse",
    "polite",
    "casual",
    "slang",
    "formal",
    "as a question",
    "as a statement",
    "as a wish",
    "chatty, with a reason",
    "in two sentences",
    "with the parts in another order",
    "with unusual verbs",
)
_PROPOSING = "You invent instructions that people give a robot. Each is new, and unlike the others."


class Wordings:
    def __init__(self, teacher: Teacher, rng: random.Random) -> None:
        self.counts: Counter[str] = Counter()
        self._teacher = teacher
        self._rng = rng
        self._seen: list[list[str]] = []

    def of_goals(self, stage: Stage, count: int) -> Iterator[Pattern]:
        """All are written and then all read, since an embedded teacher is slow to change jobs."""
        goals = list(islice(self._goals(stage), -(-count // _EACH)))
        written = [(text, goal) for goal in goals for text in self._worded(goal.gloss)]
        for text, goal in written:
            yield from self._read_back(text, set(map(stage.sense_of, goal.readings)), stage)

    def of_new_tasks(self, stage: Stage, count: int) -> Iterator[Pattern]:
        """Such a task has no goal but what the teacher reads, so a second wording must agree."""
        for text in self._proposed(stage, count, "that the robot can do"):
            self.counts["proposed"] += 1
            sense = stage.sense_read(self._teacher, text)
            if sense not in (None, REFUSAL) and (first := self._pattern(text, stage)):
                rewordings = self._worded(first.example.restatement, 1)
                if kept := [
                    p for each in rewordings for p in self._read_back(each, {sense}, stage)
                ]:
                    yield from kept
                    yield from [first] * self._is_new(first)
        for text in self._proposed(stage, count, "that need a skill which the robot lacks"):
            yield from self._read_back(text, {REFUSAL}, stage)

    def _goals(self, stage: Stage) -> Iterator[Goal]:
        goals = Goals(stage.situation, self._rng)
        for _ in range(_DRAWS):
            with suppress(IndexError):
                if stage.works((goal := goals.sample()).plan):
                    yield goal

    def _worded(self, gloss: str, count: int = _EACH) -> list[str]:
        manners = "; ".join(self._rng.sample(_MANNERS, count))
        question = f"Task: {gloss}\nManners: {manners}"
        return self._teacher.listing(_WORDING, _WORDING_SHOTS, question, count)

    def _proposed(self, stage: Stage, count: int, which: str) -> list[str]:
        scene, rng = stage.situation.scene, self._rng
        skills = ", ".join(map(spoken, scene.domain.skills))
        job = f"{_PROPOSING} {scene.domain.description} Its only skills: {skills}."
        shots = []
        for refused, kind in enumerate(["the robot can do", "need a skill which the robot lacks"]):
            tasks = [t for t in scene.domain.examples.tasks if ("refuse" in t.plan) == refused]
            if texts := [task.instruction for task in tasks[:8] if "\n" not in task.instruction]:
                things = ", ".join(map(spoken, scene.domain.examples.things))
                shots.append((f"Things: {things}\n{len(texts)} instructions that {kind}", texts))
        things = ", ".join(map(spoken, rng.sample(list(scene.things), min(14, len(scene.things)))))
        return self._teacher.listing(
            job, shots, f"Things: {things}\n{count} instructions {which}", count
        )

    def _read_back(self, text: str, senses: set[Hashable], stage: Stage) -> Iterator[Pattern]:
        self.counts["written"] += 1
        if stage.sense_read(self._teacher, text) not in senses:
            self.counts["misread"] += 1
        elif (pattern := self._pattern(text, stage)) and self._is_new(pattern):
            yield pattern

    def _pattern(self, text: str, stage: Stage) -> Pattern | None:
        """From the teacher's last reply."""
        assert self._teacher.last
        try:
            reply = json_of(self._teacher.last[1])
            example = Example(text, str(reply["restatement"]), reply["plan"])
        except (InvalidInputError, KeyError, TypeError):  # the server refused in its place
            return None
        return Pattern(example, stage) if stage.works(example.plan) else None

    def _is_new(self, pattern: Pattern) -> bool:
        words = pattern.skeleton
        if any(SequenceMatcher(None, words, old).ratio() > _TOO_ALIKE for old in self._seen):
            self.counts["alike"] += 1
            return False
        self._seen.append(words)
        return True
