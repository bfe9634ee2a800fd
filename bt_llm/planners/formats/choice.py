"""Which reply formats each kind of model is asked for."""

from collections.abc import Mapping
from typing import NamedTuple

from bt_llm.llm.model import MAX_THINGS_SERVED, Model, ModelKind, kind_of
from bt_llm.planners.formats.commands.format import Commands
from bt_llm.planners.formats.commands.plain import PlainCommands
from bt_llm.planners.formats.distilled import DistilledCommands, DistilledReplacement
from bt_llm.planners.formats.replacement import Replacement
from bt_llm.planners.formats.task import TaskFormat
from bt_llm.planners.formats.whole_tree import WholeTree


class Formats(NamedTuple):
    """The formats that one kind of model can write."""

    tasks: Mapping[str, type[TaskFormat]]  # by name, with the default first
    replacement: type[Replacement]
    max_things_shown: int  # of a larger scene, the model is shown only a part


_FEW_THINGS = 120
_FORMATS: dict[ModelKind, Formats] = {
    "served": Formats({"whole": WholeTree, "commands": Commands}, Replacement, MAX_THINGS_SERVED),
    "small_served": Formats({"commands": Commands, "whole": WholeTree}, Replacement, _FEW_THINGS),
    "embedded": Formats({"commands": PlainCommands, "whole": WholeTree}, Replacement, _FEW_THINGS),
    "distilled": Formats({"commands": DistilledCommands}, DistilledReplacement, _FEW_THINGS),
}
TASK_FORMATS = sorted({name for each in _FORMATS.values() for name in each.tasks})


def formats_for(model: Model) -> Formats:
    """Return the formats that suit this model."""
    return _FORMATS[kind_of(model)]
