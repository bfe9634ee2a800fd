"""`bt-llm eval` on files of cases: judging, counting and resuming."""

import json

import pytest
from helpers import LOST_MILK, achieve, fallback, fault, go, sequence, world_data

from bt_llm import load_log
from bt_llm.bench.report import wilson

COKE = {"say": "Coke.", "goal": "at(coke, user)"}
REFUSE = {"refuse": "No."}


@pytest.fixture
def evaluate(cli, server, write, tmp_path):
    def evaluate(cases, *replies, flags=(), world=None):
        write("home.json", world_data(**(world or {})))
        cases = [{"world": "home.json", **case} for case in cases]
        data = write("cases.json", {"version": 1, "cases": cases})
        server.replies = list(replies)
        flags = ["--data", data, "--out", tmp_path / "out", "--json", *server.flags, *flags]
        code, out, _ = cli("eval", "household", *flags)
        if code:
            return code, json.loads(out)["reason"]
        results = json.loads((tmp_path / "out/results.json").read_text())
        assert results["scores"] == json.loads(out)["scores"]
        return [record["outcome"] for record in results["records"]]

    return evaluate


@pytest.mark.parametrize(
    ("case", "plan", "outcome"),
    [
        (COKE, achieve("at(coke, user)"), "right"),
        (COKE, achieve("at(coke, user) and robot_at(lamp)"), "right"),
        (COKE, achieve("holding(coke)"), "wrong_move"),
        (COKE, achieve("at(coke, user) and at(pie, table)"), "wrong_move"),
        (COKE, achieve("at(coke, user) and holding(pie)"), "wrong_move"),
        (COKE, achieve("at(coke, user) and on(lamp)"), "wrong_move"),
        (COKE, achieve("at(coke, user) and open(fridge)"), "wrong_move"),
        (COKE | {"may_change": ["lamp"]}, achieve("at(coke, user) and on(lamp)"), "right"),
        (COKE, REFUSE, "refused"),
        (COKE, "gibberish", "no_plan"),
        ({"say": "Take.", "goal": "holding(coke)"}, achieve("holding(coke)"), "right"),
        ({"say": "Milk.", "goal": "at(milk, user)"}, achieve("at(milk, user)"), "right"),
        ({"say": "Go.", "goal": "robot_at(lamp)"}, go("table"), "wrong_move"),
        ({"say": "Fly."}, REFUSE, "right"),
        ({"say": "Fly."}, go("table"), "wrong_move"),
        ({"say": "Fly."}, "gibberish", "no_plan"),
        (COKE | {"faults": [fault("pick", "too_heavy")]}, achieve("at(coke, user)"), "wrong_move"),
    ],
)
def test_how_a_run_is_judged(evaluate, case, plan, outcome):
    assert evaluate([case], plan, plan, flags=["--replan", "off"]) == [outcome]


def test_two_things_are_wrong_where_one_would_do(evaluate):
    case = {"say": "A drink.", "goal": "any(at(x, user) for x in drink)"}
    plans = achieve("at(milk, user)"), achieve("all(at(x, user) for x in drink)")
    assert evaluate([case] * 2, *plans) == ["right", "wrong_move"]


def test_a_door_that_was_opened_to_search_is_no_wrong_move(evaluate):
    case = {"say": "Milk.", "goal": "at(milk, user)", "hidden": ["at(milk, microwave)"]}
    world = {"facts": LOST_MILK["facts"]}
    assert evaluate([case], achieve("at(milk, user)"), world=world) == ["right"]


def test_the_order_counts_where_it_is_given(evaluate):
    goals = [achieve("on(lamp)"), achieve("at(coke, user)")]
    case = COKE | {
        "goal": "on(lamp) and at(coke, user)",
        "order": ["switch_on(lamp)", "pick(coke)"],
    }
    plans = sequence(*goals), sequence(*reversed(goals))
    assert evaluate([case] * 2, *plans) == ["right", "wrong_move"]


def test_a_tree_stands_in_for_the_instruction(evaluate, server):
    case = COKE | {"tree": fallback(achieve("at(coke, user)"), go("lamp"))}
    assert evaluate([case]) == ["right"] and not server.requests


def test_an_endless_tree_is_stopped(evaluate, monkeypatch):
    monkeypatch.setattr("bt_llm.bench.evaluation._RUNNING_SECONDS", 0.5)
    laps = {"repeat": "forever", "child": sequence(go("table"), go("lamp"))}
    assert evaluate([COKE], laps) == ["wrong_move"]


def test_it_resumes_and_runs_an_edited_case_again(evaluate, server, tmp_path):
    right = achieve("at(coke, user)")
    assert evaluate([COKE] * 3, right, None)[0] == 3
    assert evaluate([COKE] * 3, REFUSE, right) == ["right", "refused", "right"]
    assert evaluate([COKE, COKE, {"say": "Fly."}], REFUSE) == ["right", "refused", "right"]
    assert len(server.requests) == 5
    assert load_log(tmp_path / "out/case-2.log.jsonl")[-1].data["status"] == "refused"
    table = " ".join((tmp_path / "out/table.md").read_text().split())
    assert "| all | 2 of 3, 67% | 21% to 94% | 1 | 0 | 0 | 0 |" in table


def test_other_settings_and_other_files_are_not_overwritten(evaluate, write, tmp_path):
    assert evaluate([COKE], flags=["--planner-option", "typo=1"])[0] == 2
    assert evaluate([COKE], REFUSE) == ["refused"]
    assert "other settings" in evaluate([COKE], flags=["--planner", "pop"])[1]
    write("mine/settings.json", {"theme": "dark"})
    assert "other files" in evaluate([COKE], flags=["--out", tmp_path / "mine"])[1]


def test_only_some_cases(evaluate):
    cases = [COKE, COKE | {"group": "b"}, {"say": "Fly."}, COKE | {"group": "b"}]
    flags = ["--only", "b, 3", "--episodes", 2]
    assert evaluate(cases, REFUSE, REFUSE, flags=flags) == ["refused", "right"]
    assert "no case or group 'c'" in evaluate(cases, flags=["--only", "c"])[1]


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ({"say": " "}, "1 to 2,000"),
        ({"say": "x", "gaol": "x"}, "did you mean 'goal'"),
        ({"say": "x", "goal": "at(cok, user)"}, "did you mean 'coke'"),
        (COKE | {"order": ["pick(cok)"]}, "did you mean 'coke'"),
        (COKE | {"may_change": ["lamb"]}, "did you mean 'lamp'"),
        (COKE | {"faults": [{"skill": "pick"}]}, "fail"),
        (COKE | {"world": "attic"}, "no world 'attic'"),
    ],
)
def test_a_bad_case_is_named_before_any_is_run(evaluate, server, case, cause):
    code, reason = evaluate([COKE, case])
    assert code == 2 and "cases[1]" in reason and cause in reason and not server.requests


def test_the_interval():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


def test_the_tabletop_suite(cli, server, tmp_path):
    server.replies = [achieve("holding(max(block, key=weight))"), achieve("above(bin)")]
    flags = ["--seed", 1, "--episodes", 2, "--out", tmp_path / "out", "--json", *server.flags]
    rows = json.loads(cli("eval", "tabletop", *flags)[1])["scores"]["rows"]
    counts = [(row["name"], row["right"], row["false_success"]) for row in rows]
    assert counts == [("heavier", 1, 0), ("lighter on heavier", 0, 1), ("all", 1, 1)]
