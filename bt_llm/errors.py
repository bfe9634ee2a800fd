"""The exceptions that bt-llm raises. All derive from `Error`."""

from collections.abc import Iterable
from importlib.util import find_spec


class Error(Exception):
    """The base of every error that bt-llm raises on purpose."""


class InvalidInputError(Error):
    """A file, name or option is wrong, or a tree is refuted. The robot has not moved."""


class UnreachableError(Error):
    """The model or the robot does not answer."""


class PlanningError(Error):
    """The model wrote no acceptable tree."""


class RefusedError(PlanningError):
    """The planner declined the instruction. The message is its reason."""

    question: str | None  # what it asked, if nobody answered
    options: tuple[str, ...]  # the answers that it offered

    def __init__(
        self, message: str, question: str | None = None, options: Iterable[str] = ()
    ) -> None:
        super().__init__(message)
        self.question = question
        self.options = tuple(options)


class SkillError(Error):
    """Raised by a skill's function, to fail with one of the domain's failure codes."""

    def __init__(self, code: str, message: str = "") -> None:
        super().__init__(f"{code}: {message}" if message else code)
        self.code = code
        self.message = message


def require_extra(extra: str, module: str, what: str) -> None:
    """Raise unless the module is installed, with the extra that brings it."""
    if not find_spec(module):
        raise InvalidInputError(f"{what} needs an extra: pip install 'bt-llm[{extra}]'")


def describe_error(error: BaseException) -> str:
    """Return an exception's type and message."""
    return f"{type(error).__name__}: {error}"
