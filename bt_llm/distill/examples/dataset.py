"""The training examples: the teacher's checked wordings, combined in many scenes."""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from math import ceil

from tqdm import tqdm

from bt_llm.distill.examples.chats import Chat, task_chat
from bt_llm.distill.examples.collector import WordingCollector
from bt_llm.distill.examples.generator import generate_examples
from bt_llm.distill.examples.repairs import domain_repairs, repairs
from bt_llm.distill.examples.sandbox import REFUSAL, Sandbox
from bt_llm.distill.examples.task_template import TaskTemplate
from bt_llm.distill.goals.effects import EffectGenerator
from bt_llm.distill.phrases.naming import names_in
from bt_llm.distill.phrases.phrasebook import Phrasebook
from bt_llm.distill.scenes.catalogue import catalogue
from bt_llm.distill.scenes.generator import SceneGenerator, WorldData
from bt_llm.distill.teacher import Teacher
from bt_llm.language.domains import Domain, Example
from bt_llm.planners.formats import distilled
from bt_llm.planners.formats.commands.verbs import verbs
from bt_llm.planners.formats.commands.writing import as_commands

_EXAMPLES_PER_WORDING = 40  # that the teacher is asked for
_PER_SCENE = 100  # wordings
_NEEDS, _PROPOSALS, _REPAIRS = 12, 5, 4  # in a scene with that many wordings
_MAX_NAMES = 18  # of a kind
_HELD_OUT = 8  # one wording in so many
_MAX_HELD_OUT = 80


@dataclass
class Dataset:
    """The training chats, the cases held out for scoring, and the counts for the model card."""

    chats: list[Chat]
    held_out: list[tuple[WorldData, Example]]
    counts: Counter[str]

    @property
    def warning(self) -> str | None:
        """Why the data is probably too poor to train on, if it is."""
        if not self.counts["kept"]:
            return (
                "None of the teacher's wordings was kept. Try more --examples or another --model, "
                "with another --out."
            )
        if self.counts["refusals"] > self.counts["examples"] / 2:
            return "Most examples are refusals, as few goals can be reached in the examples' scene."
        return None


def make_dataset(domain: Domain, teacher: Teacher, size: int, seed: int) -> Dataset:
    """Collect wordings and repairs from the teacher, and make `size` examples from them."""
    rng, budget = random.Random(seed), ceil(size / _EXAMPLES_PER_WORDING)
    things = catalogue(domain, teacher, min(_MAX_NAMES, 2 + budget // 4))
    scenes = SceneGenerator(domain, things, rng)
    sandboxes = [
        Sandbox(domain, scenes.sample({}, for_teacher=True)) for _ in range(0, budget, _PER_SCENE)
    ]
    collector, book = WordingCollector(teacher, rng), Phrasebook()
    kept = list(filter(None, tqdm(collector.for_forms(sandboxes, budget), "Wordings", budget)))
    held_out = kept[1::_HELD_OUT][:_MAX_HELD_OUT]
    taught = [each for each in kept if each not in held_out]
    for each in taught:
        book.wordings[each.form].append(each.text)

    tasks: list[TaskTemplate] = []
    invented: list[Chat] = []  # each used once, since their labels are the least sure
    chats = domain_repairs(domain)
    load = budget / len(sandboxes) / _PER_SCENE
    for sandbox in tqdm(sandboxes, "Whole tasks and repairs", unit=" scenes"):
        tasks += collector.for_needs(sandbox, ceil(load * _NEEDS))
        proposed = collector.for_new_tasks(sandbox, ceil(load * _PROPOSALS))
        invented += [task_chat(sandbox.situation, example) for example in proposed]
        examples = [each.example for each in taught if each.sandbox is sandbox]
        for example in rng.sample(examples, min(len(examples), ceil(load * _REPAIRS))):
            chats += repairs(example, sandbox, teacher, rng)
    del chats[size // 4 :]

    own = list(_own_templates(domain, Sandbox(domain, scenes.example_world()), rng))
    counts = collector.counts + Counter(own=len(own), repairs=len(chats))
    counts["kept"] = len(kept) + len(tasks) + len(invented)
    chats += invented
    wanted = size - len(chats)
    generated = islice(generate_examples(book, [*own, *tasks], scenes, rng), wanted)
    for chat, outcome in tqdm(generated, "Examples", wanted):
        counts["refusals"] += outcome == REFUSAL
        chats.append(chat)
    counts["examples"] = len(chats)
    return Dataset(chats, [(each.sandbox.data, each.example) for each in held_out], counts)


def _own_templates(domain: Domain, sandbox: Sandbox, rng: random.Random) -> Iterator[TaskTemplate]:
    """Yield the domain's example tasks, and those of its wordings that fit no phrase."""
    examples, effects = domain.examples, EffectGenerator(sandbox.situation, rng)
    for task in examples.tasks:
        if not distilled.has_non_latin_letters(task.instruction, sandbox.situation.scene):
            yield TaskTemplate(replace(task, plan=as_commands(task.plan, verbs(domain))), sandbox)
    for goal, texts in examples.wordings.items():
        commands = as_commands({"achieve": goal}, verbs(domain))
        things = tuple(filter(sandbox.situation.scene.things.get, names_in(goal)))
        for text in texts:
            if not any(effect.matches_wording(goal, text) for effect in effects.with_args(things)):
                yield TaskTemplate(Example(text, "; ".join(commands), commands), sandbox)
