"""What a planner needs from a language model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, TypedDict, runtime_checkable

from bt_llm.errors import InvalidInputError

CONTEXT_TOKENS = 16_384  # where we may choose
REPLY_TOKENS = 700
MAX_THINGS_SERVED = 1_000  # that a served model is shown; among more, embeddings choose
TOKENS_LISTED = 5  # with their probabilities; the most that Azure allows

# A served model is taken to be large, unless its server says otherwise. The others are all small.
ModelKind = Literal["served", "small_served", "embedded", "distilled"]


class Message(TypedDict):
    """One turn of a chat, as OpenAI's API spells it."""

    role: Literal["system", "user", "assistant"]
    content: str


class Progress(NamedTuple):
    """How far a model has got: with the tokens that it must read, and then with its reply."""

    read: int = 0
    total: int = 0
    seconds_left: float = 0
    text: str = ""


@dataclass(frozen=True)
class ModelRequest:
    """A chat to answer. A model needs only its `messages`, and may use its `schema`.

    The parts are ordered by how seldom they change, so that a model can cache the start.
    """

    preamble: tuple[Message, ...]
    scene: str
    question: str
    schema: dict[str, Any] | None = None  # the reply's JSON Schema, unless the reply is free text
    later_turns: tuple[Message, ...] = ()
    wants_one_word: bool = False  # and, if the model can tell it, how likely each first token is
    pattern: str | None = None  # a regular expression for a reply that is no JSON
    report: Callable[[Progress], None] = field(default=lambda _: None, compare=False, repr=False)

    @classmethod
    def of(cls, system: str, user: str, schema: dict[str, Any] | None = None) -> "ModelRequest":
        """Return a chat of one system message and one from the user."""
        return cls((Message(role="system", content=system),), "", user, schema)

    @property
    def messages(self) -> list[Message]:
        """The whole chat."""
        asked = Message(role="user", content=self.scene + self.question)
        return [*self.preamble, asked, *self.later_turns]

    @property
    def text(self) -> str:
        """The whole chat as one document, for the model to continue."""
        return "".join(message["content"] for message in self.messages)


@dataclass(frozen=True)
class ModelReply:
    """What a model has written."""

    text: str
    cut_off: bool = False  # it ran out of tokens
    tokens: tuple[int, int] = (0, 0)  # in the prompt and in the reply, if they are known
    has_hidden_thoughts: bool = False  # the server kept them apart from the text
    first_tokens: Mapping[str, float] = field(default_factory=dict)  # each with its probability

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise TypeError(f"a ModelReply's text is a string, not {self.text!r:.80}")
        if not (isinstance(self.tokens, tuple | list) and len(self.tokens) == 2):
            raise TypeError(f"a ModelReply's tokens are two numbers, not {self.tokens!r:.80}")


@dataclass(frozen=True)
class Scores:
    """How likely each of some texts is to come next."""

    log_probabilities: Mapping[str, float]
    tokens: tuple[int, int]  # in the prompt, and those that were scored


class NoProbabilities(InvalidInputError):
    """The model's server does not give the probability of a text."""

    def __init__(self) -> None:
        super().__init__(
            "the model's server does not tell the probability of a given text, which this "
            "planner needs. The embedded model, llama.cpp and vLLM do"
        )


@runtime_checkable
class Model(Protocol):
    """A language model."""

    def reply(self, request: ModelRequest) -> ModelReply:
        """Answer the chat, or raise UnreachableError. It may block, and any thread may call it."""


@runtime_checkable
class ScoringModel(Model, Protocol):
    """A model that can also tell probabilities, which SayCan needs."""

    def score(self, request: ModelRequest, weights: Mapping[str, float]) -> Scores:
        """Return how likely some of the weighted texts are to come next.

        Among them is the likeliest, and the one whose probability times its weight is greatest.
        """


@runtime_checkable
class _Embeds(Protocol):
    def similarities(self, text: str, others: Sequence[str]) -> Sequence[float] | None: ...


def similarities(model: Model | None, text: str, others: Sequence[str]) -> Sequence[float] | None:
    """Return how like a text each of the others is, up to 1, if the model comes with embeddings."""
    return model.similarities(text, others) if isinstance(model, _Embeds) and others else None


@runtime_checkable
class _HasKind(Protocol):
    model_kind: ModelKind


def kind_of(model: Model) -> ModelKind:
    """Return the kind that decides how a model is prompted. A user's own counts as served.

    This may ask the model's server, and so raise UnreachableError.
    """
    return model.model_kind if isinstance(model, _HasKind) else "served"


def is_distilled(model: Model) -> bool:
    """Tell whether `bt-llm distill` made the model. No server is asked."""
    return getattr(model, "distilled_for", None) is not None
