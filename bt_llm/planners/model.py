"""What a planner needs from a language model."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypedDict


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request:
    """A chat, in parts ordered by how seldom they change, so that a model can cache its start."""

    preamble: tuple[Message, ...]
    scene: str
    question: str
    schema: dict[str, Any]
    corrections: tuple[Message, ...] = ()

    @property
    def messages(self) -> list[Message]:
        asked = Message(role="user", content=self.scene + self.question)
        return [*self.preamble, asked, *self.corrections]


@dataclass(frozen=True)
class Reply:
    text: str
    cut_off: bool = False


class Model(Protocol):
    def reply(self, request: Request) -> Reply:
        """Answer, or raise UnreachableError or RefusedError."""
