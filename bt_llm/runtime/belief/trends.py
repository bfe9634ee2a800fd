"""How fast live readings fall while the robot works, beyond what the domain says."""

from collections import defaultdict, deque

from bt_llm.language.conditions.facts import Comparison, Reading
from bt_llm.language.domains import Domain
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.trends import Trends

_ACTIONS_KEPT = 50
_MARGIN = 1.15


class TrendWatch:
    """Compares each live number after an action with what the action should have left it at."""

    def __init__(self, domain: Domain) -> None:
        needed = {x.predicate for skill in domain.skills.values() for x in skill.atoms()}
        self._names = {  # only those that a plan could do something about
            name
            for name, quantity in domain.quantities.items()
            if quantity.is_live and name in needed and name not in domain.fixed
        }
        self._expected: dict[Reading, tuple[float, float]] = {}  # a value, after so many seconds
        self._falls: dict[Reading, deque[tuple[float, float]]] = defaultdict(
            lambda: deque(maxlen=_ACTIONS_KEPT)
        )

    @property
    def trends(self) -> Trends:
        """Each reading that has been falling, with its fall in a second."""
        rates = (
            (reading, sum(fall for fall, _ in falls) / sum(seconds for _, seconds in falls))
            for reading, falls in self._falls.items()
        )
        return tuple((each, float(f"{_MARGIN * rate:.2g}")) for each, rate in rates if rate > 0)

    def succeeded(self, action: Action, at_start: Belief, seconds: float) -> None:
        """Note what the next report should say."""
        if not (self._names and seconds > 0):
            return
        effects = (fact for fact, _ in action.outcomes if isinstance(fact, Comparison))
        reset = {effect.left for effect in effects if effect.given is not None}
        for reading, value in action.changed(at_start).readings.items():
            if (
                reading.predicate in self._names
                and reading not in reset
                and isinstance(value, int | float)
            ):
                self._expected[reading] = value, seconds

    def observed(self, belief: Belief) -> None:
        """Take the sensors' values, on the tick after an action has ended."""
        expected, self._expected = self._expected, {}
        for reading, (value, seconds) in expected.items():
            if isinstance(now := belief.readings.get(reading), int | float):
                self._falls[reading].append((round(value - now, 6), seconds))
