"""The base class of reply formats. `dialogue.ask_until_accepted` drives one."""

from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

from bt_llm.llm.model import ModelReply, ModelRequest
from bt_llm.planners.chat.replies import PlanData, json_of

T = TypeVar("T")


class ReplyFormat(ABC, Generic[T]):
    """One way for a model to reply. An instance serves one question, with its corrections."""

    attempts = 3  # replies at most
    shows_constant_things = True  # of a narrowed scene, ahead of those that the text is about
    may_ask = False  # whether the reply may be a question to the person

    @abstractmethod
    def request(self) -> ModelRequest:
        """Return the prompt, with the schema of the reply."""

    def parse(self, reply: ModelReply) -> Any:
        """Return the reply's data, which should have a restatement and a plan."""
        return json_of(reply)

    @abstractmethod
    def read(self, plan: PlanData) -> T:
        """Return what a reply's plan stands for, or raise an InvalidInputError for the model."""

    def objection(self, accepted: T, restatement: str) -> str | None:
        """Return a reason, worded for the model, to doubt that this is what was asked for."""
        return None
