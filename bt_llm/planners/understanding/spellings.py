"""Which things and kinds some words name outright, whatever their case, spacing or number."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from bt_llm.language.names import words_of
from bt_llm.reasoning.state.scene import Scene

_COUNTING = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
NUMBERS = {word: number for number, word in enumerate(_COUNTING, 1)}
TYPO = 0.75  # a spelling at least so alike may be a slip of the finger

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_PLURALS = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "fe"), ("ves", "f"))
_AFTER_THE_HEAD = re.compile(
    r"(?= (?:the|an?|my|of|that|to|with|for|from|on|in|by|near|beside|under|behind|than|not) )"
)
_LONGEST_NAME = 6  # words
_SPEAKER = "user"


class Spellings:
    """The names, aliases and kinds of one scene. "battery" also names battery_2, and
    "room 201" the room r201."""

    def __init__(self, scene: Scene) -> None:
        self._kinds = {_key(words_of(kind)): kind for kind in scene.vocabulary.members}
        self._things: dict[str, dict[str, None]] = defaultdict(dict)
        for thing in scene.things:
            aliases = scene.namings[thing].aliases if thing in scene.namings else ()
            pronouns = ["me"] if thing == _SPEAKER else []
            for name in (thing, unnumbered(thing), *aliases, *pronouns):
                self._things[_key(words_of(name))][thing] = None
        own_names = set(self._things)
        for thing, kinds in scene.things.items():
            if code := re.fullmatch(r"[^\W\d]_?(\d+)", thing):
                for key in {_key([*words_of(kind), code[1]]) for kind in kinds} - own_names:
                    self._things[key][thing] = None

    def things(self, text: str) -> list[str]:
        """Return the things that go by this name."""
        return next((list(self._things[k]) for k in _keys(text) if k in self._things), [])

    def kind(self, text: str) -> str | None:
        """Return the type or category that goes by this name."""
        return next((self._kinds[key] for key in _keys(text) if key in self._kinds), None)

    def is_name(self, text: str) -> bool:
        """Tell whether the text names a thing or a kind."""
        return bool(self.things(text) or self.kind(text))

    def is_plural(self, text: str) -> bool:
        """Tell whether the text ends in the plural of a name, as "green bottles" may."""
        words = words_of(text if self.is_name(text) else _AFTER_THE_HEAD.split(text)[0])
        for ending in (words[start:] for start in range(len(words))):
            if self.is_name(" ".join(ending)):
                return _key(ending) not in self._things and _key(ending) not in self._kinds
        return False

    def within(self, text: str) -> Iterator[str]:
        """Yield the things and the kinds that are named somewhere in a text."""
        words = words_of(text)
        for start in range(len(words)):
            for end in range(start + 1, min(start + _LONGEST_NAME, len(words)) + 1):
                yield from self.things(part := " ".join(words[start:end]))
                yield from filter(None, [self.kind(part)])

    def misspelt_within(self, text: str) -> Iterator[str]:
        """Yield the things whose name is the nearest to a word that names nothing."""
        for word in words_of(text):
            if not self.is_name(word):
                for key in get_close_matches(word, self._things, n=1, cutoff=TYPO):
                    yield from self._things[key]


def unnumbered(name: str) -> str:
    """Return a name without the number at its end, unless no word would be left, as of r201."""
    return re.sub(r"(?<=[^\W\d_]{2})[ _-]?\d+$", "", name)


def singular(noun: str) -> str:
    """Return what a plural most likely stands for one of: "sets of keys" gives "set of keys"."""
    head, *rest = _AFTER_THE_HEAD.split(noun, maxsplit=1)
    head = re.sub(r"ies$", "y", head)
    return re.sub(r"(?:(?<=ch|sh|ss)|(?<=x))es$|(?<!s)s$", "", head) + "".join(rest)


def _keys(text: str) -> list[str]:
    """Return the key of a text as it is, and then those of its possible singulars."""
    key = _key(words_of(text))
    singulars = (key.removesuffix(end) + stem for end, stem in _PLURALS if key.endswith(end))
    return [key, *singulars] if key else []


def _key(words: Sequence[str]) -> str:
    """Spaces count only around numbers, since box_11_2 is not box_1_12."""
    if words[1:] and words[0] in _ORDINALS:  # the second table is table 2
        words = [*words[1:], str(_ORDINALS.index(words[0]) + 1)]
    figures = (str(NUMBERS.get(word, word)) for word in words)
    return "".join(f" {word} " if word.isdigit() else word for word in figures)
