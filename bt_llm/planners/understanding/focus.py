"""What a prompt needs of a large scene and of the last task, for a model that reads slowly.

Only the prompt is narrowed: a goal may still name any thing, and ranges over all of a kind.
"""

import re
from collections import Counter
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from bt_llm.language.names import words_of
from bt_llm.planners.chat import prompt
from bt_llm.planners.understanding.resolver import Resolver, spellings_of
from bt_llm.planners.understanding.spellings import unnumbered
from bt_llm.reasoning.situation import Situation
from bt_llm.reasoning.state.scene import Scene

_MAX_FOUND = 40
_NEAREST = 10
_MAX_CONSTANT = 100
_POINTS_BACK = re.compile(
    r"^(and|or|no|(what|how) about)\b"
    r"|\b(its?|that|this|the(m|y|se|re)|those|him|her|ones?|(an)?others?|same|rest|again|back|undo"
    r"|instead|too|also|just|last|earlier|previous|was|were)\b"
)
_FEW = 3  # a type with no more things is always shown, as people are


def stands_alone(instruction: str, scene: Scene) -> bool:
    """Tell whether an instruction names a thing, and has no word that may point to the last task.

    Shown that task needlessly, a small model takes seconds to read it, and mixes it into its plan.
    """
    words = " ".join(word for word in words_of(instruction) if word != "me")
    return not _POINTS_BACK.search(words) and any(spellings_of(scene).within(words))


class Part(NamedTuple):
    """The part of a large scene that a model is shown."""

    things: set[str]
    constant_text: str  # the same for every question, so that it is read only once
    varying_text: str


def part_for(text: str, situation: Situation, resolver: Resolver, *, has_constant: bool) -> Part:
    """Return the things that the text is about, after the constant things if those are wanted."""
    scene, belief, found = situation.scene, situation.belief, _about(text, situation, resolver)
    if not has_constant:
        return Part(found, "", prompt.scene_text(scene, belief, found))
    constant = _constant_things(scene)
    more = prompt.more_things_text(scene, belief, found - constant)
    return Part(found | constant, prompt.scene_text(scene, belief, constant), more)


@lru_cache(maxsize=4)
def _constant_things(scene: Scene) -> frozenset[str]:
    """Return the things to show for any text: one of each sort, then a second of each, and so on.

    Things of a sort have the same kinds and the same last word. Rare kinds and short names lead.
    """
    how_common = Counter(map(frozenset, scene.things.values()))
    dealt, turns = Counter[object](), {}
    for thing in sorted(scene.things, key=len):
        kinds = frozenset(scene.things[thing])
        dealt[sort := (kinds, *words_of(unnumbered(thing))[-1:])] += 1
        turns[thing] = dealt[sort], how_common[kinds]
    return frozenset(sorted(turns, key=turns.__getitem__)[:_MAX_CONSTANT])


def _about(text: str, situation: Situation, resolver: Resolver) -> set[str]:
    """Return the things that the text names or resembles, those at them, and all their places."""
    scene, belief, spellings = situation.scene, situation.belief, spellings_of(situation.scene)
    members = scene.vocabulary.members
    named = [*spellings.within(text), *spellings.misspelt_within(text)]
    kinds = (name for name in named if name in members and name not in scene.domain.types)
    pairs = sorted(fact.args for fact in belief.true if len(fact.args) == 2)
    found = chain(
        (name for name in named if name in scene.things),
        islice(resolver.likest(text, scene.things, scene), _NEAREST),
        chain.from_iterable(members[kind] for kind in kinds),
        (thing for thing, place in pairs if place in named),
    )
    shown = set(islice(dict.fromkeys(found), _MAX_FOUND))
    shown.update(*(members[kind] for kind in scene.domain.types if len(members[kind]) <= _FEW))
    shown.update(*(fact.args for fact in belief.true if scene.exclusion.is_about_the_robot(fact)))
    return shown.union(place for thing, place in pairs if thing in shown)
