"""The resolver: which things some words may mean, each with a probability.

Names that are spelt out need no model. For other words, the things are ranked by their embeddings,
and the model is asked about one at a time. Offered several at once, it takes one that does not fit.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from difflib import SequenceMatcher
from functools import lru_cache

from bt_llm.events import Events
from bt_llm.language.names import spoken, words_of
from bt_llm.llm.model import Message, Model, ModelReply, ModelRequest, similarities
from bt_llm.llm.thoughts import answer_in
from bt_llm.planners.chat.replies import ask
from bt_llm.planners.understanding.spellings import TYPO, Spellings, unnumbered
from bt_llm.reasoning.state.scene import Scene

# docs/benchmarks.md says how these were set.
SURE = 0.5  # a thing at least so likely is taken
DOUBTFUL = 0.05  # and one at least so likely is offered in a question

_CLEAR_LEAD = 8  # a thing is passed over if the best is so many times less likely to be wrong
_MISSES_AFTER_A_MATCH = 3  # in a row, after which the rest of the ranking is not asked about
_MISSES_FOR_A_NAME = 8
_MISSES_FOR_A_NEED = 24  # embeddings rank poorly for "something to tie plants up with"
_MISSES_UNRANKED = 60  # with no embeddings, any thing may be the one
_SHARED_NAME = 10  # the factor on the odds if one name is a part of the other, as in "red cloth"
_ALIKE = 0.5  # of embeddings; where nothing fits, a thing so alike is still offered
_DENIAL = re.compile(
    r"\bnon?\W+(\w+)|(?:\b(?:not|without|other than|instead of|different from)|n\Wt)\b(.*)"
)
_VOWELS = tuple("aeiou")
_JOB = """\
Answer yes or no. People name things loosely, but a thing that is only related is not the same."""
_EXAMPLES = (
    ("cooker", "stove", "yes"),
    ("violin", "guitar", "no"),
    ("pet", "hamster", "yes"),
    ("wardrobe", "closet", "yes"),
    ("lemon tart", "lemon", "no"),
    ("something to sit on", "stool", "yes"),
    ("bike helmet", "bike", "no"),
    ("small green suitcase", "suitcase", "yes"),
    ("somewhere warm", "pantry", "no"),
    ("jar of honey", "honey", "yes"),
    ("Fanta", "cola", "no"),
    ("chocolate", "snickers", "yes"),
    ("something to write with", "eraser", "no"),
    ("laundry basket", "laundry", "yes"),
    ("garage", "cellar", "no"),
    ("envelop", "envelope", "yes"),
    ("toy", "kite", "yes"),
    ("hot drink", "iced coffee", "no"),
    ("round red fruit with a stone", "kiwi", "no"),
    ("something that keeps the rain off", "raincoat", "yes"),
    ("desk", "printer", "no"),
    ("brush", "paint brush", "yes"),
)

spellings_of = lru_cache(maxsize=8)(Spellings)


class Resolver:
    """Finds what words mean, and remembers the model's answers. With no model, only names count."""

    def __init__(self, model: Model | None, events: Events) -> None:
        self._model = model
        self._events = events
        self._answers: dict[tuple[str, str], float] = {}

    def meanings(
        self, words: str, among: Collection[str], scene: Scene, *, wants_all: bool = False
    ) -> dict[str, float]:
        """Return the probability of each thing that was considered, with the likeliest first."""
        odds: dict[str, float] = {}
        (likeness, is_ranked), described = self._ranking(words, among, scene), set()
        misses, has_match = 0, False
        patience = _MISSES_FOR_A_NEED if words.startswith("some") else _MISSES_FOR_A_NAME
        for thing in likeness:
            is_new = (description := _description(thing, words, scene)) not in described
            limit = _MISSES_FOR_A_NAME if wants_all else _MISSES_AFTER_A_MATCH
            limit = (limit if has_match else patience) if is_ranked else _MISSES_UNRANKED
            if is_new and misses >= limit:
                break
            described.add(description)
            odds[thing] = self.probability(words, thing, scene)
            has_match = has_match or odds[thing] >= SURE
            misses = 0 if odds[thing] >= SURE else misses + is_new
        if self._model and max(odds.values(), default=0) < DOUBTFUL:
            near = (t for t in odds if likeness[t] >= _ALIKE and not _is_ruled_out(t, words))
            odds |= dict.fromkeys(near, DOUBTFUL)
        return dict(sorted(odds.items(), key=lambda each: -each[1] if each[1] >= DOUBTFUL else 0))

    def likest(self, words: str, among: Iterable[str], scene: Scene) -> list[str]:
        """Return the things, with those most like the words first. No model replies."""
        return list(self._ranking(words, among, scene)[0])

    def _ranking(
        self, words: str, among: Iterable[str], scene: Scene
    ) -> tuple[dict[str, float], bool]:
        """Return how like the words each thing is, in order, and whether embeddings told."""
        texts = {thing: _description(thing, words, scene) for thing in among}
        alike = similarities(self._model, words, list(texts.values()))
        scores = {}
        for thing, meaning in zip(texts, alike or [0.0] * len(texts), strict=True):
            spelt = SequenceMatcher(None, words.casefold(), spoken(thing).casefold()).ratio()
            scores[thing] = meaning + (spelt if spelt >= TYPO else spelt / 100)
        return dict(sorted(scores.items(), key=lambda each: -each[1])), alike is not None

    def probability(self, words: str, thing: str, scene: Scene) -> float:
        """Return how likely it is that the words mean this thing."""
        if _is_ruled_out(thing, words):
            return 0
        chance = self.chance(words, description := _description(thing, words, scene))
        said, name = set(words_of(words)), set(words_of(unnumbered(thing)))
        is_shared = name <= said or said <= set(words_of(description))
        weight = chance * (_SHARED_NAME if is_shared else 1)
        return weight / (weight + 1 - chance)

    def chance(self, words: str, description: str) -> float:
        """Return how likely the model is to say that what is described fits the words."""
        if self._model and (pair := (words, description)) not in self._answers:
            self._answers[pair] = _chance_of_yes(ask(self._model, self._events, _request(*pair)))
        return self._answers.get((words, description), 0)


def at_least(least: float, odds: Mapping[str, float]) -> list[str]:
    """Return the things that are so likely."""
    return [thing for thing, chance in odds.items() if chance >= least]


def favourites(odds: Mapping[str, float]) -> list[str]:
    """Return the things that are likely enough, and not far behind the best."""
    doubt = max(1 - max(odds.values(), default=0), 0.02)
    return [thing for thing in at_least(SURE, odds) if 1 - odds[thing] <= _CLEAR_LEAD * doubt]


def _is_ruled_out(thing: str, words: str) -> bool:
    """Tell whether the words give another number than the thing's, or its name after a "not".

    A small model takes booth 3 for booth 5, and the chips for "a snack that isn't chips".
    """
    asked, own = (set(re.findall(r"\d+", text)) for text in (words, thing))
    name, wanted = set(words_of(unnumbered(thing))), set(words_of(_DENIAL.sub("", words)))
    denied = {word for found in _DENIAL.findall(words) for word in words_of(" ".join(found))}
    is_denied = name <= wanted | denied and name & (denied - wanted)
    return bool(is_denied or (asked and own and asked.isdisjoint(own)))


def _description(thing: str, words: str, scene: Scene) -> str:
    """Describe a thing to the model. Numbered things read alike, so one answer serves them all."""
    name = spoken(thing if re.search(r"\d", words) else unnumbered(thing))
    is_a_code = all(len(word) < 2 or word.isdigit() for word in words_of(thing))
    kinds = map(spoken, scene.things[thing] if is_a_code else scene.categories(thing))
    naming = scene.namings.get(thing)
    more = [*kinds, *((*naming.aliases, naming.description) if naming else ())]
    extras = ", ".join(each for each in more if each and each != name)
    return f"{name} ({extras})" if extras else name


def _request(words: str, thing: str) -> ModelRequest:
    preamble = [Message(role="system", content=_JOB)]
    for *pair, answer in _EXAMPLES:
        preamble.append(Message(role="user", content=_question(*pair)))
        preamble.append(Message(role="assistant", content=answer))
    return ModelRequest(tuple(preamble), "", _question(words, thing), wants_one_word=True)


def _question(words: str, thing: str) -> str:
    """Asked whether the words can refer to the thing, a model takes a novel for something warm."""

    def a(noun: str) -> str:
        return (
            noun
            if noun.startswith("some")
            else f"{'an' if noun.startswith(_VOWELS) else 'a'} {noun}"
        )

    return f"Is {a(thing)} {a(words)}?"


def _chance_of_yes(reply: ModelReply) -> float:
    """Go by the first token's probabilities if they are about the answer, or else by the text."""
    yes, no = (
        sum(p for token, p in reply.first_tokens.items() if words_of(token) == [word])
        for word in ("yes", "no")
    )
    if yes + no > 0.5:
        return round(yes / (yes + no), 3)
    first = words_of(answer_in(reply.text) or "")[:1]
    return {"yes": 1.0, "no": 0.0}.get("".join(first), DOUBTFUL)
