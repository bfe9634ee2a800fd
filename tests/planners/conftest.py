"""The scripted model that the planners' tests share."""

import re
import threading

import pytest

from bt_llm import ModelReply, UnreachableError
from bt_llm.testing import ScriptedModel


class Scripted(ScriptedModel):
    """A scripted model that lists what it was asked, and can keep a caller waiting.

    It answers the resolver apart from its replies: no, unless it `believes` that, say, "a pie a
    tart" has some probability.
    """

    def __init__(self):
        super().__init__()
        self.test_is_over = threading.Event()
        self.believes, self.looked_up = {}, []
        self.goal = None  # what the default planner reads from the words, to judge another by

    def reply(self, request):
        if self.goal and request.question.startswith("Instruction:"):
            return ScriptedModel([self.goal]).reply(request)
        if not request.wants_one_word:
            return super().reply(request)
        self.looked_up.append(pair := re.sub(r"^Is | \(.*\)|\?$", "", request.question))
        yes = self.believes.get(pair, 0)
        return ModelReply("yes" if yes > 0.5 else "no", first_tokens={"Yes": yes, " no": 1 - yes})

    @property
    def questions(self):
        return [request.messages[-1]["content"] for request in self.requests]

    def hang(self, request):
        self.test_is_over.wait()
        raise UnreachableError("the test is over")


@pytest.fixture
def scripted():
    model = Scripted()
    yield model
    model.test_is_over.set()


@pytest.fixture
def run(kitchen, scripted):
    """Runs one instruction on a model that gives these replies."""

    def run(*replies, **settings):
        scripted.replies = list(replies)
        return kitchen(model=scripted, **settings).run("go to the table")

    return run


@pytest.fixture
def commanded(kitchen, scripted):
    """An engine whose model gives these lists of commands."""

    def commanded(*plans, world=None, **settings):
        scripted.replies = list(plans)
        return kitchen(world, model=scripted, planner_options={"format": "commands"}, **settings)

    return commanded
