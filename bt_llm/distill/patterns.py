"""A checked wording, used again with the names of other scenes, since the teacher is slow."""

import random
import re
from collections.abc import Mapping

from bt_llm.distill.catalogue import fixtures, mention, spoken, terms_of, types_of
from bt_llm.distill.trials import Stage
from bt_llm.language.domains import Example, Things
from bt_llm.language.names import is_plain
from bt_llm.planners.dialogue import Plan, is_refusal
from bt_llm.reasoning.scene import Scene


class Pattern:
    def __init__(self, example: Example, stage: Stage) -> None:
        self.example = example
        self.stage = stage
        scene = stage.situation.scene
        self._things, self._domain = scene.things, scene.domain
        self._is_refusal = is_refusal(example.plan)
        categories = [kind for kind in scene.vocabulary.members if kind not in scene.domain.types]
        names = [*categories, *scene.things]
        said = [name for name in names if mention(name).search(example.instruction)]
        meant = [] if self._is_refusal else [n for n in names if n in terms_of(example.plan)]
        fixed = {*scene.domain.things, *fixtures(scene.domain)}
        # Categories come first, since a thing may have to be of one.
        self._slots = [n for n in said if (n in meant or self._is_refusal) and n not in fixed]
        unsaid = [name for name in meant if name not in said and name not in fixed]
        members = (list(scene.vocabulary.members.get(name, [name])) for name in unsaid)
        self.needed: Things = {name: scene.things[name] for each in members for name in each}
        if any(name in categories for name in unsaid):  # "I'm thirsty, but no cider"
            self.needed |= {
                name: scene.things[name] for name in self._slots if name in scene.things
            }
            self._slots = []
        # "Swap the stew and the tape" has another plan wherever they lie elsewhere.
        links = (fact.args for fact in stage.situation.belief.true if len(fact.args) > 1)
        self.is_tied = any({*said, *meant} >= {*args} and {*unsaid} & {*args} for args in links)

    @property
    def skeleton(self) -> list[str]:
        """Its words, with one sign for every name that can be exchanged."""
        text = self.example.instruction
        for name in self._slots:
            text = mention(name).sub("_", text)
        return terms_of(text.lower())

    def filled(self, scene: Scene, rng: random.Random, *, misspelt: bool = False) -> Example | None:
        names = self._names(scene, rng)
        if names is None or self._is_outdated(scene, names):
            return None
        said = dict(names)
        if misspelt and names:
            slot = rng.choice(list(names))
            said[slot] = _misspelt(names[slot], rng)
        return self._with(names, said)

    def lacking(self, scene: Scene, catalogue: Things, rng: random.Random) -> Example | None:
        """With one thing that the scene does not have, which the engine refuses."""
        slots = [name for name in self._slots if name in self._things]
        names = self._names(scene, rng)
        if not (slots and names) or self._is_refusal:
            return None
        slot, present = rng.choice(slots), set(terms_of(spoken(" ".join(scene.things))))
        alike = (name for name, labels in catalogue.items() if self._is_like(slot, labels))
        if not (absent := [n for n in alike if present.isdisjoint(terms_of(spoken(n)))]):
            return None
        names[slot] = rng.choice(absent)
        return self._with(names, names)

    def _names(self, scene: Scene, rng: random.Random) -> dict[str, str] | None:
        names: dict[str, str] = {}
        for slot in self._slots:
            if slot in self._things:
                kinds = {names[label] for label in self._things[slot] if label in names}
                alike = (n for n, own in scene.things.items() if self._is_like(slot, own))
                options = [name for name in alike if kinds <= set(scene.things[name])]
            else:
                member = next(n for n, labels in self._things.items() if slot in labels)
                alike_labels = (own for own in scene.things.values() if self._is_like(member, own))
                options = [c for own in alike_labels for c in own if c not in self._domain.types]
            taken = {*names.values(), *self.needed, *fixtures(self._domain), *self._domain.things}
            if not (options := [name for name in options if name not in taken and is_plain(name)]):
                return None
            names[slot] = rng.choice(options)
        return names

    def _is_like(self, thing: str, labels: tuple[str, ...]) -> bool:
        return types_of(self._things[thing], self._domain) == types_of(labels, self._domain)

    def _is_outdated(self, scene: Scene, names: Mapping[str, str]) -> bool:
        """A hammer that was refused for being absent may be in this scene."""
        new = (name for name in scene.things if name not in self._things)
        return self._is_refusal and any(mention(n).search(self.example.instruction) for n in new)

    def _with(self, names: Mapping[str, str], said: Mapping[str, str]) -> Example:
        example = self.example
        return Example(
            _reworded(example.instruction, {old: spoken(new) for old, new in said.items()}),
            _reworded(example.restatement, names),
            _renamed(example.plan, names),
        )


def _reworded(text: str, names: Mapping[str, str]) -> str:
    """All at once and the longest first, so that no name is replaced within another."""
    old = sorted(names, key=len, reverse=True)
    either = "|".join(f"(?P<n{index}>{mention(name).pattern})" for index, name in enumerate(old))
    pattern = re.compile(either or "(?!)", re.IGNORECASE)
    return pattern.sub(lambda match: names[old[int(str(match.lastgroup)[1:])]], text)


def _renamed(plan: Plan, names: Mapping[str, str]) -> Plan:
    if isinstance(plan, Mapping):
        return {key: _renamed(value, names) for key, value in plan.items()}
    if isinstance(plan, list):
        return [_renamed(each, names) for each in plan]
    if isinstance(plan, str):
        return re.sub(r"\w+\b(?![(=])", lambda word: names.get(word[0], word[0]), plan)
    return plan


def _misspelt(name: str, rng: random.Random) -> str:
    if len(name) < 4:
        return name
    at = rng.randrange(1, len(name) - 1)
    start, (one, other), end = name[:at], name[at : at + 2], name[at + 2 :]
    return start + rng.choice([other, other + one, one + one + other]) + end
