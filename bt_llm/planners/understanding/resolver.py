"""The resolver: which things some words may mean, each with a probability.

Names that are spelt out need no model. For other words, the things are ranked by their embeddings,
and the model is asked about one at a time. Offered several at once, it takes one that does not fit.
"""

import re
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher
from functools import lru_cache

from bt_llm.events import Events
from bt_llm.language.names import spoken, words_of
from bt_llm.llm.model import EmbeddingModel, Message, Model, ModelReply, ModelRequest
from bt_llm.llm.thoughts import answer_in
from bt_llm.planners.chat.replies import ask
from bt_llm.planners.understanding.spellings import Spellings, unnumbered
from bt_llm.reasoning.state.scene import Scene

# docs/benchmarks.md says how these were set.
SURE = 0.5  # a thing at least so likely is taken
DOUBTFUL = 0.05  # and one at least so likely is offered in a question

_MISSES_AFTER_A_MATCH = 3  # in a row, after which the rest of the ranking is not asked about
_MISSES_AT_MOST = 8
_TYPO = 0.75  # a spelling at least so alike may be a slip of the finger
_JOB = """\
Someone asks a robot for something. Say whether the thing fits. Answer yes if it is that under \
another name, or is an example of it, or meets the need that they describe. Answer no if it is \
only similar or related."""
_EXAMPLES = (
    ("cooker", "stove", "yes"),
    ("violin", "guitar", "no"),
    ("pet", "hamster", "yes"),
    ("lemon tart", "lemon", "no"),
    ("something to sit on", "stool", "yes"),
    ("bike helmet", "bike", "no"),
    ("small green suitcase", "suitcase", "yes"),
    ("sour fruit", "melon", "no"),
    ("jar of honey", "honey", "yes"),
    ("Fanta", "cola", "no"),
    ("brush", "paint brush", "yes"),
    ("something to write with", "eraser", "no"),
    ("top of the piano", "piano", "yes"),
    ("garage", "cellar", "no"),
    ("envelops", "envelope", "yes"),
    ("hot drink", "iced coffee", "no"),
    ("something that keeps the rain off", "raincoat", "yes"),
    ("instrument", "music stand", "no"),
    ("rubbish", "waste basket", "yes"),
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
        misses, has_match = 0, False
        for thing in self.ranked(words, among, scene):
            is_new = _description(thing, words, scene) not in (
                _description(other, words, scene) for other in odds
            )
            limit = _MISSES_AFTER_A_MATCH if has_match and not wants_all else _MISSES_AT_MOST
            if is_new and misses >= limit:
                break
            odds[thing] = self.probability(words, thing, scene)
            has_match = has_match or odds[thing] >= SURE
            misses = 0 if odds[thing] >= SURE else misses + is_new
        return dict(sorted(odds.items(), key=lambda entry: -entry[1]))

    def ranked(self, words: str, among: Iterable[str], scene: Scene) -> list[str]:
        """Return the things, with those first that are most like the words. No model replies."""
        texts = {thing: _description(thing, words, scene) for thing in among}
        alike = [0.0] * len(texts)
        if isinstance(self._model, EmbeddingModel) and len(texts) > 1:
            alike = list(self._model.similarities(words, list(texts.values())))
        scores = {}
        for thing, likeness in zip(texts, alike, strict=True):
            spelt = SequenceMatcher(None, words.casefold(), spoken(thing).casefold()).ratio()
            scores[thing] = likeness + (spelt if spelt >= _TYPO or not any(alike) else 0)
        return sorted(scores, key=lambda thing: -scores[thing])

    def probability(self, words: str, thing: str, scene: Scene) -> float:
        """Return how likely it is that the words mean this thing."""
        asked, own = (set(re.findall(r"\d+", text)) for text in (words, thing))
        if asked and own and asked.isdisjoint(own):
            return 0  # a small model takes booth 3 for booth 5
        return self.chance(words, _description(thing, words, scene))

    def chance(self, words: str, description: str) -> float:
        """Return how likely the model is to say that what is described fits the words."""
        if self._model and (pair := (words, description)) not in self._answers:
            self._answers[pair] = _chance_of_yes(ask(self._model, self._events, _request(*pair)))
        return self._answers.get((words, description), 0)


def _description(thing: str, words: str, scene: Scene) -> str:
    """Describe a thing to the model. Numbered things read alike, so one answer serves them all."""
    name = spoken(thing if re.search(r"\d", words) else unnumbered(thing))
    is_a_code = all(len(word) < 3 or word.isdigit() for word in words_of(thing))
    kinds = map(spoken, scene.things[thing] if is_a_code else scene.categories(thing))
    naming = scene.namings.get(thing)
    more = [*kinds, *((*naming.aliases, naming.description) if naming else ())]
    extras = ", ".join(each for each in more if each and each != name)
    return f"{name} ({extras})" if extras else name


def _request(words: str, thing: str) -> ModelRequest:
    question = "Asked for: {}\nThing: {}".format
    preamble = [Message(role="system", content=_JOB)]
    for *pair, answer in _EXAMPLES:
        preamble.append(Message(role="user", content=question(*pair)))
        preamble.append(Message(role="assistant", content=answer))
    return ModelRequest(tuple(preamble), "", question(words, thing), wants_one_word=True)


def _chance_of_yes(reply: ModelReply) -> float:
    """Go by the first token's probabilities if they are about the answer, or else by the text."""
    yes, no = (
        sum(p for token, p in reply.first_tokens.items() if words_of(token) == [word])
        for word in ("yes", "no")
    )
    if yes + no > 0.5:
        return yes / (yes + no)
    first = words_of(answer_in(reply.text) or "")[:1]
    return {"yes": 1.0, "no": 0.0}.get("".join(first), DOUBTFUL)
