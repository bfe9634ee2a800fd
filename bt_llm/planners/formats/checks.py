"""What a model's tree must pass, with errors that are worded for the model."""

from bt_llm.errors import InvalidInputError, RefusedError
from bt_llm.language.trees import Tree, has_unreachable_step
from bt_llm.planners.understanding.counting import shortages
from bt_llm.reasoning.gate.verdict import UNREACHABLE_STEP, Report
from bt_llm.reasoning.situation import Situation


def verify_or_refuse(tree: Tree, situation: Situation) -> Report:
    """Like `verify_or_raise`, but refuse a tree that asks for more things than there are."""
    try:
        return verify_or_raise(tree, situation)
    except InvalidInputError:
        for shortage in shortages(tree.root, situation.scene.vocabulary):
            raise RefusedError(shortage) from None
        raise


def verify_or_raise(tree: Tree, situation: Situation) -> Report:
    """Return the gate's report, or raise InvalidInputError."""
    if not (report := situation.check(tree, {})):
        raise InvalidInputError(report.reason)
    if has_unreachable_step(report.tree.root):
        raise InvalidInputError(UNREACHABLE_STEP)
    return report
