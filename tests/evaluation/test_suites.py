"""The public suites, on small files in their publishers' formats, and the shipped cases."""

import json
from collections import Counter
from itertools import islice

import pytest
from helpers import achieve, saycan_row, sequence, write_cafe

from bt_llm.evaluation.suites import household, virtualhome
from bt_llm.evaluation.suites.case import Selection
from bt_llm.result import Result

ANY_SODA = "(:goal (exists (?s - soda) (and (at ?s user) (not (is-caffeinated ?s)))))"


@pytest.fixture
def evaluate(cli, server, tmp_path):
    def evaluate(suite, *flags):
        code, out, _ = cli("eval", suite, "--out", tmp_path / "out", "--json", *flags)
        if code:
            return json.loads(out)["reason"]
        return json.loads((tmp_path / "out/results.json").read_text())

    return evaluate


@pytest.mark.parametrize(
    ("goals", "plan", "outcome"),
    [
        (ANY_SODA, achieve("at(lime_soda, user)"), "right"),
        (ANY_SODA, achieve("at(coke, user)"), "wrong_move"),
        (ANY_SODA, achieve("at(lime_soda, user) and at(seven_up, user)"), "wrong_move"),
        ("(:goal (at tea user)) #### (:goal (inventory me tea))", achieve("holding(tea)"), "right"),
        ("(:goal (at rice-chips bowl))", achieve("at(rice_chips, bowl)"), "right"),
        ("(:goal (and (visited table) (visited bowl)))", achieve("robot_at(bowl)"), "wrong_move"),
        (
            "(:goal (and (visited table) (visited bowl)))",
            sequence(achieve("robot_at(table)"), achieve("robot_at(bowl)")),
            "right",
        ),
    ],
)
def test_how_saycan_is_judged(evaluate, server, write, goals, plan, outcome):
    server.replies = [plan]
    results = evaluate("saycan", "--data", write("dev.jsonl", saycan_row(1, goals)), *server.flags)
    assert [record["outcome"] for record in results["records"]] == [outcome]


def test_a_goal_that_fits_no_scene_is_listed_and_counted_apart(evaluate, server, write):
    rows = [saycan_row(1, "(:goal (at tea user))"), saycan_row(2, "(:goal (at unicorn user))")]
    server.replies = [achieve("at(tea, user)")] * 2
    results = evaluate("saycan", "--data", write("dev.jsonl", "\r\n".join(rows)), *server.flags)
    counts = {row["name"]: (row["right"], row["cases"]) for row in results["scores"]["rows"]}
    assert counts == {"all with a sound label": (1, 1), "all": (1, 2)}


@pytest.mark.parametrize("row", ["[]", "null", "{", '{"id": "../up"}', '""'])
def test_a_bad_row_is_named(evaluate, write, row):
    assert "dev.jsonl:2" in evaluate("saycan", "--data", write("dev.jsonl", f"\n{row}\n"))


@pytest.mark.parametrize(
    ("label", "goal", "outcome"),
    [
        ("On_Coffee_Bar", "at(Coffee, Bar)", "right"),
        ("On_Coffee_Bar", "made(Coffee)", "wrong_move"),
        ("IsClean_Table1 & ~Active_AC", "clean(Table1) and not on(AC)", "right"),
        ("IsClean_Table1 & ~Active_AC", "clean(Table1)", "wrong_move"),
        ("On_Bun_Bar | Active_Lamp", "on(Lamp)", "right"),
        ("On_Bun_Bar | Active_Lamp", "on(Lamp) and at(Bun, Bar)", "wrong_move"),
    ],
)
def test_how_obtea_is_judged(evaluate, server, write, tmp_path, label, goal, outcome):
    write_cafe(write, "cafe", label)
    server.replies = [achieve(goal)]
    results = evaluate("obtea", "--data", tmp_path / "cafe", "--only", "easy", *server.flags)
    assert [record["outcome"] for record in results["records"]] == [outcome]


def test_the_cafes_guest_answers_a_question_by_the_goal(evaluate, server, write, tmp_path):
    write_cafe(write, "cafe", "On_Bun_Table1")
    server.replies = [{"ask": "Where?", "options": ["Bar", "Table1"]}, achieve("at(Bun, Table1)")]
    evaluate("obtea", "--data", tmp_path / "cafe", "--only", "easy", *server.flags)
    assert server.questions[1].endswith("Answer: Table1")


def test_virtualhomes_executor_runs_and_judges_our_tree(evaluate, monkeypatch):
    cases = virtualhome.cases  # each loads a whole scene, so make only a few
    monkeypatch.setattr(virtualhome, "cases", lambda selection: islice(cases(selection), 2))
    results = evaluate("virtualhome", "--episodes", 1)
    assert [record["outcome"] for record in results["records"]] == ["right"]
    assert results["scores"]["measures"] == {"Exec": 1, "GCR": 1}
    case = next(virtualhome.cases(Selection(None, None, range(0))))
    impossible = {"skill": "wakeup", "args": {}, "status": "success"}
    claimed = Result(status="success", actions=(impossible,))
    assert not case.is_right(claimed) and case.measures(claimed)["Exec"] == 0


@pytest.mark.parametrize("split", ["development", "test"])
def test_the_shipped_cases_load_and_doing_nothing_is_never_right(split):
    cases = list(household.cases(Selection(None, split, range(0))))
    assert sorted(Counter(case.group for case in cases).values()) == [12] * 8 + [20]
    for case in cases:
        idle = Result(status="success", facts=tuple(case.world["facts"]))
        assert not case.is_right(idle), case.name
