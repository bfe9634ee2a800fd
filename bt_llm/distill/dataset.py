"""The training examples: the teacher's checked wordings, spread over many scenes."""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

from tqdm import tqdm

from bt_llm.distill.catalogue import catalogue
from bt_llm.distill.patterns import Pattern
from bt_llm.distill.repairs import repairs
from bt_llm.distill.scenes import Scenes, WorldData
from bt_llm.distill.teacher import Teacher
from bt_llm.distill.trials import REFUSAL, Stage
from bt_llm.distill.wordings import Wordings
from bt_llm.errors import PlanningError
from bt_llm.language.domains import Domain, Example
from bt_llm.language.schemas import VERSION
from bt_llm.planners import prompt
from bt_llm.planners.commands.examples import as_commands
from bt_llm.planners.commands.verbs import verbs
from bt_llm.planners.model import Message, Request
from bt_llm.planners.tree import BRIEF_JOB
from bt_llm.planners.unseen import advice

_USES = 16  # examples for each wording that the teacher is asked for
_ROUND = 48  # wordings in one of the teacher's scenes
_PER_SCENE = 14  # examples
_MAX_NAMES = 24  # of a kind
_HELD_OUT = 10  # one wording in so many
_MAX_HELD_OUT = 80
_LACKING, _MISSPELT = 0.14, 0.1  # shares of the examples
_PATIENCE = 20  # scenes in a row without an example


@dataclass
class Dataset:
    chats: list[list[Message]]
    held_out: list[tuple[WorldData, Example]]
    counts: Counter[str]


def make_dataset(domain: Domain, teacher: Teacher, size: int, seed: int) -> Dataset:
    rng, budget = random.Random(seed), -(-size // _USES)
    scenes = Scenes(domain, catalogue(domain, teacher, min(_MAX_NAMES, 2 + budget // 8)), rng)
    wordings = Wordings(teacher, rng)
    patterns: list[Pattern] = []
    mended: list[list[Message]] = []
    with tqdm(total=budget, desc="Wordings") as progress:
        for done in range(0, budget, _ROUND):
            count, stage = min(_ROUND, budget - done), Stage(domain, scenes.sample({}))
            new = []
            proposed = wordings.of_new_tasks(stage, count // 12) if count >= 12 else ()
            for pattern in chain(wordings.of_goals(stage, count - count // 4), proposed):
                new.append(pattern)
                progress.update(min(1, done + count - progress.n))
            failing = rng.sample(new, len(new))
            found = (chat for pattern in failing for chat in repairs(pattern, teacher, rng))
            mended += islice(found, -(-count // 12))
            patterns += new
            progress.update(done + count - progress.n)
    held_out = patterns[::_HELD_OUT][:_MAX_HELD_OUT]
    own = list(_own_patterns(domain))
    taught = [*own, *(each for each in patterns if each not in held_out)]
    chats = mended[: size // 2]
    counts = wordings.counts + Counter(kept=len(patterns), own=len(own), repairs=len(chats))
    examples = chain(
        ((p.stage, p.example) for p in taught if p.is_tied), _spread(taught, scenes, rng)
    )
    wanted = size - len(chats)
    for stage, example in tqdm(islice(examples, wanted), total=wanted, desc="Examples"):
        counts["refusals"] += stage.sense_of(example.plan) == REFUSAL
        chats.append(_chat(stage, example))
    counts["examples"] = len(chats)
    return Dataset(chats, [(each.stage.data, each.example) for each in held_out], counts)


def _own_patterns(domain: Domain) -> Iterator[Pattern]:
    examples = domain.examples
    things = {name: list(labels) for name, labels in examples.things.items()}
    stage = Stage(domain, {"version": VERSION, "things": things, "facts": list(examples.facts)})
    return (
        Pattern(replace(task, plan=as_commands(task.plan, verbs(domain))), stage)
        for task in examples.tasks
    )


def _spread(
    patterns: list[Pattern], scenes: Scenes, rng: random.Random
) -> Iterator[tuple[Stage, Example]]:
    """The examples of one scene come together, so that training reads it only once."""
    free, barren = [each for each in patterns if not each.is_tied], 0
    while free and barren < _PATIENCE:
        chosen = rng.choices(free, k=_PER_SCENE)
        needed = {name: labels for each in chosen for name, labels in each.needed.items()}
        stage, barren = Stage(scenes.domain, scenes.sample(needed)), barren + 1
        scene, said = stage.situation.scene, set()
        for pattern in chosen:
            if rng.random() < _LACKING:
                example = pattern.lacking(scene, scenes.catalogue, rng)
            else:
                example = pattern.filled(scene, rng, misspelt=rng.random() < _MISSPELT)
            if example and example.instruction not in said and stage.works(example.plan):
                said.add(example.instruction)
                barren = 0
                yield stage, example
    raise PlanningError(
        "no wording of the teacher's, and no example of the domain's, could be used"
    )


def _chat(stage: Stage, example: Example) -> list[Message]:
    scene = prompt.scene_text(stage.situation.scene, stage.situation.belief) + advice(
        stage.situation
    )
    request = Request(prompt.brief(BRIEF_JOB), scene, prompt.question(example.instruction))
    return [*request.messages, prompt.said(prompt.answer(example))]
