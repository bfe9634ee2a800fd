"""A robot made of plain functions or py_trees behaviours, one for each skill."""

import inspect
import threading
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from py_trees.behaviour import Behaviour

from bt_llm.errors import InvalidInputError, SkillError, describe_error
from bt_llm.language.domains import Domain
from bt_llm.language.names import unknown_name
from bt_llm.robots.functions.behaviours import BehaviourSkill, Progress
from bt_llm.runtime.execution.remote import UnconfirmedStop
from bt_llm.runtime.robot import Outcome

Functions = Mapping[str, Callable[..., object] | Behaviour]


class FunctionRobot:
    """Runs each call of a skill in a thread of its own, so that the user's code may block."""

    def __init__(
        self, functions: Functions, domain: Domain, setup_options: Mapping[str, Any] | None = None
    ) -> None:
        self._setup_options = dict(setup_options or {})
        self._functions: dict[str, Callable[..., object]] = {}
        self._behaviours: dict[str, BehaviourSkill] = {}
        shared: dict[Behaviour, BehaviourSkill] = {}  # one behaviour may serve several skills
        for name, given in functions.items():
            if name not in domain.skills:
                raise InvalidInputError(unknown_name("skill", name, domain.skills))
            params = domain.skills[name].params
            if not isinstance(given, Behaviour):
                _check_signature(name, given, params)
                self._functions[name] = given
            elif params:
                raise InvalidInputError(
                    f"the behaviour for {name!r} would never learn its {', '.join(params)}. "
                    "Give a function that makes the behaviour from the arguments"
                )
            else:
                skill = BehaviourSkill(given, self._setup_options)
                self._behaviours[name] = shared.setdefault(given, skill)
        self.requires = {name: "False" for name in domain.skills if name not in functions}

    def start(self, skill: str, args: Mapping[str, Any]) -> "_Call":
        if skill in self._behaviours:
            return _Call(self._behaviours[skill].run)
        return _Call(partial(self._call, self._functions[skill], args))

    def observe(self) -> Iterable[str]:
        return ()

    def close(self) -> None:
        """Shut down the behaviours that have been set up."""
        for behaviour in self._behaviours.values():
            behaviour.shut_down()

    def _call(
        self, function: Callable[..., object], args: Mapping[str, Any], progress: Progress
    ) -> Outcome:
        extras = _extras(function, progress.cancelled)
        returned = function(**args, **extras)
        if isinstance(returned, Behaviour):
            behaviour = BehaviourSkill(returned, self._setup_options)
            try:
                return behaviour.run(progress)
            finally:
                behaviour.shut_down()
        outcome = _outcome(returned)
        # A function that can be cancelled may have returned early, with its work not done.
        if extras and progress.cancelled.is_set():
            return Outcome("cancelled", facts=outcome.facts)
        return outcome


def _check_signature(name: str, function: Callable[..., object], params: Iterable[str]) -> None:
    kinds = (inspect.iscoroutinefunction, inspect.isasyncgenfunction)
    if not callable(function) or any(is_async(function) for is_async in kinds):
        raise InvalidInputError(f"the skill {name!r} needs a plain function or a behaviour")
    try:
        inspect.signature(function).bind(**dict.fromkeys(params), **_extras(function, None))
    except (TypeError, ValueError) as error:
        call = f"{name}({', '.join(f'{param}=...' for param in params)})"
        raise InvalidInputError(f"the function cannot be called as {call}: {error}") from None


def _extras(function: Callable[..., object], cancelled: object) -> dict[str, object]:
    """Return the keyword argument `cancelled`, if the function takes it."""
    return {"cancelled": cancelled} if "cancelled" in inspect.signature(function).parameters else {}


class _Call:
    def __init__(self, work: Callable[[Progress], Outcome]) -> None:
        self._progress = Progress()
        self._outcome: Outcome | UnconfirmedStop | None = None
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    @property
    def feedback(self) -> str:
        return self._progress.feedback

    def poll(self) -> Outcome | None:
        # A setup may wait for its server without end.
        if self._progress.cancelled.is_set() and self._progress.is_setting_up:
            return Outcome("cancelled")
        if isinstance(self._outcome, UnconfirmedStop):
            raise self._outcome.with_traceback(None)
        return self._outcome

    def cancel(self) -> None:
        self._progress.cancelled.set()

    def _run(self, work: Callable[[Progress], Outcome]) -> None:
        outcome: Outcome | UnconfirmedStop
        try:
            outcome = work(self._progress)
        except UnconfirmedStop as error:
            outcome = error
        except SkillError as error:
            outcome = Outcome(error.code, error.message)
        except BaseException as error:  # sys.exit() in a skill must not leave it running for ever
            outcome = Outcome("error", describe_error(error))
        self._outcome = outcome


def _outcome(returned: object) -> Outcome:
    """Convert what a skill's function returned to an Outcome."""
    if isinstance(returned, Outcome):
        return returned
    if returned is None or returned is True:
        return Outcome()
    if returned is False:
        return Outcome("failed", "its function returned False")
    if isinstance(returned, Iterable) and not isinstance(returned, Mapping):
        return Outcome(facts=[returned] if isinstance(returned, str) else list(returned))
    kinds = "None, a bool, facts, an Outcome or a behaviour, such as a BehaviourTree's root"
    raise TypeError(f"a skill returns {kinds}, not {returned!r:.80}")
