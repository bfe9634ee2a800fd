"""What passes between a person and a planner: an instruction, a question, and the last task."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count

from bt_llm.errors import InvalidInputError, RefusedError
from bt_llm.events import Events
from bt_llm.language.names import normalize_name, words_of
from bt_llm.language.trees import Tree
from bt_llm.planners.interface import Doubt, PastTask, PlanRequest
from bt_llm.planners.understanding.questions import Questions
from bt_llm.reasoning.situation import Situation

MAX_INSTRUCTION_CHARACTERS = 2_000
MAX_QUESTIONS = 3  # about one instruction

_YES = {"yes", "y", "yeah", "yep", "ok", "okay", "sure"}
_NO = {"no", "n", "nope", "none", "neither", "cancel", "stop"}
_POLITE = {"the", "one", "please", "thanks", "thank", "you"}


@dataclass
class Conversation:
    """Puts instructions to a planner, and remembers the engine's last task for the next one."""

    events: Events
    situation: Callable[[], Situation]  # gives what the robot knows by now
    answer: Callable[[str], str | None] | None  # puts a planner's question to the person
    previous: PastTask | None = None

    def plan(self, instruction: str, planner: Callable[[PlanRequest], Tree]) -> Tree:
        """Return the planner's tree, once the person has answered its questions."""
        task = PlanRequest(instruction.strip(), self.situation(), self.previous)
        said = task.instruction  # with every question and answer
        has_objected = False
        for number in count(1):
            try:
                tree = planner(task)
                if has_objected:  # a model that is told no may well write the same plan again
                    Questions(task.situation, task.choices).confirm(tree)
            except RefusedError as refusal:
                if number > MAX_QUESTIONS or not (answer := self._ask(refusal)):
                    raise
                option = _option_meant(answer, refusal)
                has_objected |= not option and _is_objection(answer, refusal)
                said += f"\nQuestion: {refusal.question}\nAnswer: {option or answer}"
                task = replace(_answered(task, refusal, answer, option), situation=self.situation())
            else:
                break
        return replace(tree, instruction=said) if tree.instruction == task.instruction else tree

    def _ask(self, refusal: RefusedError) -> str | None:
        if not refusal.question:
            return None
        self.events.emit("question", text=refusal.question, options=list(refusal.options))
        if answer := ((self.answer and self.answer(refusal.question)) or "").strip():
            check_instruction(answer)
            self.events.emit("answer", text=answer)
        return answer


def _answered(
    task: PlanRequest, refusal: RefusedError, answer: str, option: str | None
) -> PlanRequest:
    """Return the request with the answer in it, or refuse for good if the person said no."""
    question = str(refusal.question)
    if isinstance(refusal, Doubt):
        if option:
            return replace(task, choices={**task.choices, question: option})
        if (said := _essence(answer)) and _NO.issuperset(said):
            raise RefusedError(str(refusal))
        # Shown the things that were offered, a model takes one whatever the person has said.
        question = f'What do you mean by "{refusal.words or "that"}"?'
        task = replace(task, rules=(*task.rules, *refusal.rules))
    words = f"{task.instruction}\nQuestion: {question}\nAnswer: {option or answer}"
    return replace(task, instruction=words, may_ask=False)


def _option_meant(answer: str, refusal: RefusedError) -> str | None:
    """Return the option that an answer gives by its number, by yes, or by words of it alone."""
    options, said = refusal.options, _essence(answer)
    numbered = {str(number): option for number, option in enumerate(options, 1)}
    if option := numbered.get(normalize_name(answer).strip(".)")):
        return option
    if len(options) == 1 and said and _YES.issuperset(said):
        return options[0]
    fitting = [option for option in options if said == _essence(option)]
    # Only for things: a plan that says "nothing is done about the saw" has "the saw" in it too.
    if said and not fitting and isinstance(refusal, Doubt) and refusal.words:
        part = f" {' '.join(said)} "
        fitting = [option for option in options if part in f" {' '.join(_essence(option))} "]
    return fitting[0] if len(fitting) == 1 else None


def _is_objection(answer: str, refusal: RefusedError) -> bool:
    """Tell whether an answer that takes no option says no, or corrects a whole plan."""
    is_about_a_plan = isinstance(refusal, Doubt) and not refusal.words
    return is_about_a_plan or not _NO.isdisjoint(_essence(answer)[:1])


def _essence(text: str) -> list[str]:
    return [word for word in words_of(text) if word not in _POLITE]


def check_instruction(instruction: str) -> None:
    """Refuse an instruction that is empty, too long or not text."""
    if not instruction.strip():
        raise InvalidInputError("the instruction is empty")
    if len(instruction) > MAX_INSTRUCTION_CHARACTERS:
        raise InvalidInputError(
            f"the instruction is over the limit of {MAX_INSTRUCTION_CHARACTERS:,} characters"
        )
    try:
        instruction.encode()
    except UnicodeEncodeError:
        raise InvalidInputError("the instruction is not UTF-8 text") from None
