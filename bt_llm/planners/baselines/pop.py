"""LLM-POP (Sun et al., arXiv 2312.06876): plan, act, evaluate, and plan again from the history."""

from dataclasses import replace

from bt_llm.errors import InvalidInputError, PlanningError, RefusedError
from bt_llm.events import Events
from bt_llm.language.trees import Node, Tree
from bt_llm.llm.model import Model, ModelReply, ModelRequest
from bt_llm.llm.thoughts import answer_in
from bt_llm.planners.baselines import pop_prompts
from bt_llm.planners.baselines.base import BaselinePlanner
from bt_llm.planners.baselines.demonstrations import facts_for, nearest_demonstration
from bt_llm.planners.chat import prompt
from bt_llm.planners.chat.calls import parse_step
from bt_llm.planners.chat.replies import ask, json_of
from bt_llm.planners.chat.spelling import quoter
from bt_llm.planners.formats.checks import verify_or_raise
from bt_llm.planners.interface import PlanRequest
from bt_llm.planners.options import is_on
from bt_llm.planners.rounds import Rounds
from bt_llm.reasoning.situation import Situation

MAX_ROUNDS = 6

_SHAPE = 'the reply must be {"explanation": TEXT, "actions": [ACTION, ...] or "done" or "give up"}'


class Pop(BaselinePlanner):
    """The planner `pop`. The model proposes actions, hears their results, and proposes more."""

    def __init__(
        self, model: Model, events: Events, evaluator: object = True, expand: object = False
    ) -> None:
        super().__init__(model, events, expand)
        self._has_evaluator = is_on("evaluator", evaluator)

    def plan(self, task: PlanRequest) -> Tree:
        """Return the first round's tree alone, since the next depends on what that finds."""
        return next(self._rounds(task.instruction, task.situation))

    def _rounds(self, instruction: str, situation: Situation) -> Rounds:
        task = pop_prompts.task_text(instruction, facts_for(instruction, situation))
        scene = prompt.scene_text(situation.scene, situation.belief)
        preambles = pop_prompts.preambles(situation.scene, has_evaluator=self._has_evaluator)
        planning, evaluating = (ModelRequest(preamble, scene, task) for preamble in preambles)
        near = nearest_demonstration(instruction, situation, self._model)
        planning = replace(planning, question=pop_prompts.example_text(near) + task)
        evaluation: ModelReply | None = None
        problem: str | None = None  # with the last round
        has_acted, last_rejection = False, None
        for number in range(MAX_ROUNDS + 1):
            planning = replace(planning, schema=pop_prompts.planner_schema(situation.scene))
            reply = ask(self._model, self._events, planning)
            try:
                proposal = self._read(reply, instruction, situation)
            except InvalidInputError as error:
                self._events.emit("rejected", reason=str(error))
                if (problem := str(error)) == last_rejection:
                    raise PlanningError(f"the model keeps to a refuted plan: {error}") from None
                last_rejection, results = problem, pop_prompts.rejection_text(problem)
            else:
                if not isinstance(proposal, Tree):
                    return _end(*proposal, problem, has_acted)
                if number == MAX_ROUNDS:
                    break
                feedback = yield proposal
                before, situation = situation.belief, feedback.situation
                results = pop_prompts.results_text(feedback.attempts, before, situation.belief)
                has_acted, last_rejection = has_acted or bool(feedback.attempts), None
                problem = feedback.failure and str(feedback.failure)
                if problem and not any(attempt.failure for attempt in feedback.attempts):
                    results += f"It stopped there: {problem}\n"
            if self._has_evaluator and number < MAX_ROUNDS:
                evaluating = _continued(evaluating, evaluation, results)
                evaluation, findings = self._evaluate(evaluating)
                results += findings
            planning = _continued(planning, reply, results)
        raise PlanningError(f"the task was not done after {MAX_ROUNDS} rounds")

    def _read(
        self, reply: ModelReply, instruction: str, situation: Situation
    ) -> Tree | tuple[str, str]:
        """Return the actions as a verified tree, or "done" or "give up" with its explanation."""
        match json_of(reply):
            case {"explanation": str(explanation), "actions": actions}:
                self._events.emit("remark", by="planner", text=explanation)
            case _:
                raise InvalidInputError(_SHAPE)
        if actions in ("done", "give up"):
            return actions, explanation
        if not (actions and isinstance(actions, list) and all(isinstance(a, str) for a in actions)):
            raise InvalidInputError(_SHAPE)
        with_quotes, skills = quoter(situation.scene.things), situation.scene.domain.skills
        steps: list[Node] = [parse_step(with_quotes(text), skills) for text in actions]
        return verify_or_raise(self._tree(steps, instruction, situation), situation).tree

    def _evaluate(self, request: ModelRequest) -> tuple[ModelReply, str]:
        """Return the evaluator's reply and its findings. They are advice, so any shape will do."""
        request = replace(request, schema=pop_prompts.EVALUATION_SCHEMA)
        reply = ask(self._model, self._events, request)
        try:
            findings = pop_prompts.findings_text(json_of(reply))
        except (InvalidInputError, KeyError, TypeError):
            findings = f"{answer_in(reply.text) or ''}\n"
        self._events.emit("remark", by="evaluator", text="; ".join(findings.splitlines()))
        return reply, findings


def _continued(request: ModelRequest, reply: ModelReply | None, news: str) -> ModelRequest:
    """Return the chat with its last reply, if it has had one, and what has happened since."""
    if reply is None:
        return replace(request, question=request.question + news)
    return replace(request, later_turns=(*request.later_turns, *prompt.turn(reply.text, news)))


def _end(word: str, explanation: str, problem: str | None, has_acted: bool) -> None:
    """Raise the task's failure, unless the model says "done" after a round that went well."""
    if not has_acted and not problem:
        raise RefusedError(f"the model said {word} before any action: {explanation}")
    if problem:
        raise PlanningError(f"{problem}; the model then said {word}: {explanation}")
    if word != "done":
        raise PlanningError(f"the model gave up: {explanation}")
