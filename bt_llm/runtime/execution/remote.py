"""The further interface of a robot that is reached over a network, such as by ROS 2."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from py_trees.behaviour import Behaviour

from bt_llm.events import Events
from bt_llm.reasoning.needs import Needs
from bt_llm.runtime.belief.knowledge import Knowledge
from bt_llm.runtime.robot import Activity


class UnconfirmedStop(Exception):
    """Raised by an activity's poll: it has failed, and nobody can tell whether it has stopped.

    The run ends, and no other starts until a later poll gives an outcome.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class RemoteRobotBase(ABC):
    """A robot on a network. Its activities time their own stops, as its clock may die with it."""

    notes: Any = None  # JSON data that the state file keeps for the robot

    @abstractmethod
    def attach(self, knowledge: Knowledge, events: Events, save: Callable[[], None]) -> None:
        """Receive the engine's knowledge, which it may only read. Called once."""

    def prepare(self, needs: Needs) -> Iterator[None]:
        """Yield once a tick until what a task uses is ready, or raise UnreachableError."""
        yield from ()

    def receipt(self, skill: str, args: Mapping[str, Any]) -> Any:
        """Return the JSON data by which `recover` can find a call that is under way."""
        return None

    def recover(self, skill: str, args: Mapping[str, Any], receipt: Any) -> Activity | None:
        """Return the activity of an earlier process's call, which is then cancelled and polled."""
        return None

    @abstractmethod
    def connect(self, meanwhile: Callable[[], None]) -> None:
        """Wait for the robot to answer, or raise UnreachableError. Called before each run."""

    @abstractmethod
    def rest(self, seconds: float) -> None:
        """Serve the network for that long, or until there is news."""

    @abstractmethod
    def tick(self, root: Behaviour) -> None:
        """Tick once, where other programs can watch."""

    @abstractmethod
    def close(self) -> None:
        """Leave the network."""
