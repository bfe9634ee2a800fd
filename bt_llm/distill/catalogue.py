"""Names for the things of made-up scenes. With many, a student learns to copy and not to recall."""

import re
from collections import Counter
from collections.abc import Iterable

from bt_llm.distill.teacher import Teacher
from bt_llm.language.domains import Domain, Things
from bt_llm.language.names import is_plain, normal

_NEW_CATEGORIES = 8
_MAX_WORDS = 3
_JOB = "You list short, everyday names for what a robot may meet."
_SHOTS = [
    (
        "A robot in a garden. 6 more of the kind plant, flower, like: rose, tulip",
        ["daisy", "sunflower", "water lily", "poppy", "orchid", "sweet pea"],
    ),
    (
        "A robot in a garden. 4 more groups that a plant may belong to, like: flower, herb",
        ["tree", "vegetable", "weed", "shrub"],
    ),
]


def terms_of(text: object) -> list[str]:
    return re.findall(r"\w+", str(text))


def spoken(name: str) -> str:
    return name.replace("_", " ")


def mention(name: str) -> re.Pattern[str]:
    """As a person writes it, also in the plural."""
    parts = map(re.escape, spoken(name).split())
    return re.compile(rf"(?<!\w){'[ _-]'.join(parts)}(?=(e?s)?(?!\w))", re.IGNORECASE)


def types_of(labels: Iterable[str], domain: Domain) -> frozenset[str]:
    return frozenset(labels).intersection(domain.types)


def fixtures(domain: Domain) -> Things:
    """The things that people mean without naming them, as "me" is the user. Each scene has them."""
    unnamed = Counter(
        name
        for task in domain.examples.tasks
        for name in set(terms_of(task.plan))
        if not mention(name).search(task.instruction)
    )
    return {name: labels for name, labels in domain.examples.things.items() if unnamed[name] > 1}


def catalogue(domain: Domain, teacher: Teacher, each: int) -> Things:
    """The examples' things, and up to so many more for each kind, old or new."""
    things = dict(domain.examples.things)
    kinds = dict.fromkeys(things.values())
    taken = {"x", *things, *domain.things, *domain.types, *domain.predicates, *domain.quantities}
    taken.update(*kinds)

    def more(question: str, like: Iterable[str], count: int) -> list[str]:
        likes = f", like: {', '.join(map(spoken, like))}" if like else ""
        asked = f"{domain.description} {count} more {question}{likes}"
        parts = (
            terms_of(normal(text).lower()) for text in teacher.listing(_JOB, _SHOTS, asked, count)
        )
        names = dict.fromkeys("_".join(words) for words in parts if len(words) <= _MAX_WORDS)
        new = [name for name in names if is_plain(name) and name not in taken]
        taken.update(new)
        return new

    for types in dict.fromkeys(tuple(sorted(types_of(labels, domain))) for labels in list(kinds)):
        alike = (labels for labels in list(kinds) if types_of(labels, domain) == set(types))
        if old := [c for labels in alike for c in labels if c not in types]:
            question = f"groups that a {' '.join(types)} may belong to"
            new = more(question, dict.fromkeys(old), min(each, _NEW_CATEGORIES))
            kinds |= dict.fromkeys([types, *((*types, category) for category in new)])
    for labels in kinds:
        like = [name for name, own in domain.examples.things.items() if own == labels]
        names = more(f"of the kind {', '.join(labels)}", like, each if like else each // 2 + 1)
        things |= dict.fromkeys(names, labels)
    return things
