"""The ways in which a person can upset the built-in simulator from the page."""

from collections.abc import Callable

from bt_llm.robots.simulator import Simulator


class Upsets:
    """Each of `commands` changes the simulator's true state, and says so."""

    commands = ("move", "fail", "set_fact")

    def __init__(
        self, simulator: Simulator, tell: Callable[[str], None], say: Callable[[str], None]
    ) -> None:
        self._simulator, self._tell, self._say = simulator, tell, say

    def move(self, thing: str, place: str) -> None:
        """Move a thing, unseen by the robot."""
        fact = self._simulator.move(thing, place)
        self._say(f"You made {fact} true, and the robot has not seen that.")

    def fail(self) -> None:
        """Make the next action fail."""
        self._simulator.fail_next()
        self._say("The next action that can fail will fail.")

    def set_fact(self, text: str, seen: bool) -> None:
        """Make a fact true, with or without the robot's knowledge."""
        self._simulator.scene.vocabulary.literal(text)
        self._tell(text) if seen else self._simulator.take_in({}, [text])
        self._say(
            f"You made {text} true, and the robot {'knows' if seen else 'has not seen'} that."
        )
