"""Finding the answer in a reply that also has thoughts, drafts or Markdown."""

import json

import pytest
from helpers import go, steps

PLAN = json.dumps({"restatement": "Go.", "plan": go("table")})
DRAFT = f"Perhaps:\n```json\n{PLAN.replace('table', 'lamp')}\n```\nNo, that is the wrong place.\n"


@pytest.mark.parametrize(
    "text",
    [
        f"Here is the plan:\n\n```json\n{PLAN}\n```\n\nI chose the table.",
        f"<think>\n```json\n{{}}\n```\n</think>\n\n{PLAN}",
        f"```\r\n{PLAN}\r\n```\r\n",
        f"```json {PLAN}```",
        f"Sure! Here is the plan for {{you}}: {PLAN}",
        f"{PLAN}\n\nThis takes the robot to the table [as asked].",
        f"Plan:\n`{PLAN}`, as you wished.",
        f"The lamp? No, wait. It is the table: {PLAN}",
    ],
)
def test_a_model_whose_schema_is_ignored_may_talk_around_its_reply(run, text):
    assert steps(run(text)) == ["navigate table"]


@pytest.mark.parametrize(
    "form",
    [
        "{draft}</think>\n\n{answer}",
        "{draft}</think>```json\n{answer}\n```",
        "<think>I end with </think>.\n{draft}</think>{answer}",
        "{draft}The tags are <think> and </think>{answer}",
        "<think>Hm</think>\n<think>{draft}</think>{answer}",
        "<Thought>{draft}</Thought>{answer}",
        "{draft}</seed:think>{answer}",
        "[THINK]{draft}[/THINK]{answer}",
        "◁think▷{draft}◁/think▷{answer}",
        "<|channel>thought\n{draft}<channel|>{answer}",
        "<|channel|>analysis<|message|>{draft}<|end|><|channel|>final<|message|>{answer}<|return|>",
        "analysis{draft}assistantfinal{answer}",
        "{draft}<|END_THINKING|><|START_RESPONSE|>{answer}<|END_RESPONSE|>",
        "{draft}</think>\n<answer>\n{answer}\n</answer>",
        "{draft}[BEGIN FINAL RESPONSE]\n{answer}\n[END FINAL RESPONSE]<|end|>",
        "Here is my thought process: {draft}Here is my response: {answer}",
    ],
)
def test_the_answer_is_run_and_not_a_draft_in_the_thoughts(run, form):
    assert steps(run(form.format(draft=DRAFT, answer=PLAN))) == ["navigate table"]


@pytest.mark.parametrize(
    "text",
    [
        f"<think>{DRAFT}",
        f"Let me see. [THINK]{DRAFT}",
        f"{DRAFT}</think>\n",
        f"{DRAFT}</think>I cannot do that.",
        f"<think>Hm</think><think>{DRAFT}",
        f"<think>I could write <answer>{PLAN}</answer>",
        f"{DRAFT}{PLAN}",
        f"{DRAFT}</pondering>{PLAN}",
        f"Perhaps {PLAN.replace('table', 'lamp')} No: {PLAN}",
        f'Here: {{"drafts": [{PLAN}',
        f'{PLAN}, "and then"]}}',
        DRAFT,
        f"First idea: {PLAN} No, wait, the user said the lamp.",
        f"I refuse. A plan such as {PLAN} would be unsafe.",
        f"I won't run this: {PLAN}",
        f"{PLAN} 不对。应该去台灯。",
    ],
)
def test_a_draft_with_no_clear_answer_after_it_is_sent_back(run, text):
    result = run(text, PLAN)
    assert (steps(result), result.model_calls) == (["navigate table"], 2)


@pytest.mark.parametrize("thoughts", ["", f"{DRAFT}</think>"])
def test_an_answer_may_quote_the_tags(run, thoughts):
    answer = {"restatement": "Read </think> and <think> on the sign.", "plan": go("table")}
    assert steps(run(thoughts + json.dumps(answer))) == ["navigate table"]


def test_the_steps_planner_runs_no_draft(run):
    assert steps(run(f"{DRAFT}</think>{PLAN}", planner="steps")) == ["navigate table"]


def test_llm_pop_runs_no_draft_and_passes_on_none_of_its_evaluator(run, scripted):
    def thinking(draft, answer):
        draft, answer = (json.dumps({"explanation": "", "actions": x}) for x in (draft, answer))
        return f"```json\n{draft}\n```\n</think>{answer}"

    first, last = thinking(["navigate(lamp)"], ["navigate(table)"]), thinking("give up", "done")
    scripted.goal = {"achieve": "robot_at(table)"}
    result = run(first, "Fly next? No.</think>It went well.", last, planner="pop")
    assert result and steps(result) == ["navigate table"]
    assert "It went well." in scripted.questions[-1] and "Fly" not in scripted.questions[-1]


def test_two_plans_in_one_reply_are_not_chosen_between(run):
    result = run(*[f"```json\n{PLAN}\n```\nOr:\n```json\n{PLAN}\n```"] * 2)
    assert not result.actions and "several blocks" in result.reason


def test_an_empty_reply_is_not_sent_back_empty(run, scripted):
    assert run("", PLAN)
    assert all(message["content"] for message in scripted.requests[1].messages)
