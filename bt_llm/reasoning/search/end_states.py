"""A quick proof that the parts of a goal cannot be true together."""

from collections.abc import Iterator

from bt_llm.language.conditions.facts import is_plain_fact
from bt_llm.reasoning.checkpoints import checkpoint
from bt_llm.reasoning.search.achievers import Achievers
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.formulas import AtLeast, Formula, Literal

_MAX_CHOICES = 20_000  # after which it has no proof

_Quota = tuple[int, tuple[Formula, ...]]  # so many of these parts


class EndStates:
    """The sets of facts that satisfy a goal and can be true together, the nearest first."""

    def __init__(self, goal: Formula, belief: Belief, achievers: Achievers | None) -> None:
        """Without achievers, it does not matter whether any skill can bring a fact about."""
        self._goal = goal
        self._belief = belief
        self._achievers = achievers
        self._is_complete = False  # every choice has been tried
        self.obstacle = "it is never true"  # why the last set was rejected

    def __iter__(self) -> Iterator[tuple[Formula, ...]]:
        choices: list[tuple[tuple[_Quota, ...], dict[Formula, None]]] = [
            (((1, (self._goal,)),), {})
        ]
        for _ in range(_MAX_CHOICES):
            checkpoint()
            if not choices:
                self._is_complete = True
                return
            quotas, chosen = choices.pop()
            if not quotas:
                yield tuple(chosen)
                continue
            (need, parts), rest = quotas[0], quotas[1:]
            if need > len(parts):
                continue
            if need < len(parts):
                choices.append((((need, parts[1:]), *rest), chosen))
            if need > 1:
                rest = ((need - 1, parts[1:]), *rest)
            if isinstance(first := parts[0], AtLeast):
                nearest = first.parts if first.is_conjunction else self._true_first(first.parts)
                choices.append((((first.need, nearest), *rest) if first.need else rest, chosen))
            elif self._fits(first, chosen):
                choices.append((rest, {**chosen, first: None}))

    def is_impossible(self) -> bool:
        """Return whether there is provably no such set."""
        return next(iter(self), None) is None and self._is_complete

    def _true_first(self, parts: tuple[Formula, ...]) -> tuple[Formula, ...]:
        return tuple(sorted(parts, key=lambda part: not self._belief.holds(part)))

    def _fits(self, part: Formula, chosen: dict[Formula, None]) -> bool:
        if not isinstance(part, Literal):
            return True
        is_false = is_plain_fact(part.fact) and self._belief.value(part) is False
        if self._achievers and is_false and not self._achievers.exist(part):
            self.obstacle = f"no skill that the engine can choose brings about {part}"
            return False
        excluded = self._belief.excluded_by(part.fact) if part.value else ()
        for other in chosen:
            is_a_rival = isinstance(other, Literal) and other.value and other.fact in excluded
            if is_a_rival or other == part.opposite:
                self.obstacle = f"{other} and {part} cannot both be true"
                return False
        return True
