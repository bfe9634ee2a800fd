"""The steps that a halted skill still owes, such as bringing the arm back or leaving the dock."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from bt_llm_ros.bindings.file import Bindings, SkillBinding, Step


class Debt(NamedTuple):
    """One such step."""

    skill: SkillBinding
    args: Mapping[str, Any]
    step: Step


class OwedSteps:
    """Each is noted before the step that it follows is sent, and stays until it has succeeded."""

    def __init__(self) -> None:
        self._debts: dict[Step, Debt] = {}

    def incur(self, skill: SkillBinding, args: Mapping[str, Any], begun: Step) -> list[Step]:
        """Note and return the steps that are owed from now on.

        One that needs a reading is left out, since that would be stale by then.
        """
        owed = (x for x in skill.steps if x.owed_after == begun.label and not x.goal.reading_names)
        new = {step: Debt(skill, args, step) for step in owed if step not in self._debts}
        self._debts |= new
        return list(new)

    def settle(self, *steps: Step) -> None:
        """Forget these steps."""
        for step in steps:
            self._debts.pop(step, None)

    def due(self) -> list[Debt]:
        """Return the steps, in the order that their skills have them."""
        return sorted(
            self._debts.values(), key=lambda x: (x.skill.name, x.skill.steps.index(x.step))
        )

    def data(self) -> list[dict[str, Any]]:
        """Return them as JSON data."""
        return [{"skill": x.skill.name, "args": x.args, "step": x.step.label} for x in self.due()]

    def restore(self, data: Any, bindings: Bindings) -> None:
        """Take up those of an earlier process, as far as the bindings still have them."""
        for entry in data if isinstance(data, list) else ():
            if found := bindings.find_step(entry):
                self._debts[found[1]] = Debt(found[0], entry["args"], found[1])
