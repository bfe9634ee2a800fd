"""How fast live readings fall while the robot works, beyond what the domain says."""

from bt_llm.language.conditions.facts import Comparison, Reading
from bt_llm.language.domains import Domain
from bt_llm.reasoning.state.actions import Action
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.trends import Trends

_MEMORY_SECONDS = 3600  # of work; what is older counts for less and less
_MARGIN = 0.15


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
        self._falls: dict[Reading, tuple[float, float]] = {}  # in all, over so many seconds
        self._rates: dict[Reading, float] = {}

    @property
    def trends(self) -> Trends:
        """Each reading that has been falling, with the fall in a second that plans allow for."""
        return tuple((reading, rate) for reading, rate in self._rates.items() if rate > 0)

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
                self._add(reading, round(value - now, 6), seconds)

    def _add(self, reading: Reading, fall: float, seconds: float) -> None:
        earlier_fall, earlier_seconds = self._falls.get(reading, (0, 0))
        weight = min(1, _MEMORY_SECONDS / earlier_seconds) if earlier_seconds else 0
        fall, seconds = fall + weight * earlier_fall, seconds + weight * earlier_seconds
        self._falls[reading] = fall, seconds
        # Each new rate outdates the plans that are cached, so one is kept while it is near enough.
        rate = fall / seconds
        if not rate * (1 + _MARGIN / 3) <= self._rates.get(reading, 0) <= rate * (1 + 2 * _MARGIN):
            self._rates[reading] = rate * (1 + _MARGIN)
