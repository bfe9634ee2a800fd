"""A published planner's `success` stands only if its steps did what the words ask."""

import pytest
from helpers import achieve, fallback, sequence

FETCH = ["navigate('table')", "pick('coke')", "navigate('user')", "place('coke', 'user')"]
LIGHT = ["navigate('lamp')", "switch_on('lamp')"]
MILK = ["navigate('fridge')", "open('fridge')", "pick('milk')", "navigate('user')"]
MILK += ["place('milk', 'user')"]
COKE = achieve("at(coke, user)")


@pytest.fixture
def judged(kitchen, scripted):
    def judged(lines, goal):
        scripted.replies = ["\n".join(lines), goal, goal]
        return kitchen(model=scripted, planner="progprompt").run("Do it.")

    return judged


@pytest.mark.parametrize(
    ("lines", "goal"),
    [
        (FETCH, COKE),
        (FETCH, sequence(achieve("holding(coke)"), COKE)),
        (FETCH, fallback(achieve("at(milk, user)"), COKE)),
        (MILK, achieve("any(at(x, user) for x in drink)")),
    ],
)
def test_steps_that_reach_the_goal_succeed(judged, lines, goal):
    result = judged(lines, goal)
    assert result and "at the user" in result.understood


@pytest.mark.parametrize(
    ("lines", "goal", "reason"),
    [
        (FETCH[:3], COKE, "at(coke, user) does not hold"),
        (MILK, COKE, "at(coke, user) does not hold"),
        (FETCH + LIGHT, COKE, "nobody asked for on(lamp)"),
        (FETCH, {"refuse": "There is no cake."}, "cannot be checked against the words"),
        (FETCH, {"repeat": 2, "child": COKE}, "cannot show that a repeat was carried out"),
        (["navigate('lamp')", *FETCH], {"never": "robot_at(lamp)", "child": COKE}, "was broken"),
    ],
)
def test_any_other_ending_is_a_failure_with_its_cause(judged, lines, goal, reason):
    result = judged(lines, goal)
    assert result.status == "failure" and reason in result.reason


def test_the_goals_are_read_only_after_the_steps_have_run(kitchen, scripted):
    kinds, scripted.replies = [], ["\n".join(FETCH), COKE]
    engine = kitchen(model=scripted, planner="progprompt", on_event=lambda e: kinds.append(e.kind))
    assert engine.run("Do it.")
    assert "action" not in kinds[kinds.index("planned") :]
