"""`bt-llm eval` on files of cases: judging, counting and resuming."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import BT_LLM, LOST_MILK, ROOT, achieve, fallback, fault, go, sequence, world_data

from bt_llm import load_log
from bt_llm.evaluation.report import wilson
from bt_llm.evaluation.suites import household
from bt_llm.evaluation.suites.case import Selection
from bt_llm.llm.choice import LazyModel
from bt_llm.llm.model import ModelReply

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


def test_the_person_answers_one_question(evaluate, server, tmp_path):
    which = {"ask": "Which?", "options": ["the milk", "the coke"]}
    cases = [COKE | {"ambiguous": True, "answer": "The fizzy one."}, COKE, {"say": "Fly."}]
    right = achieve("at(coke, user)")
    assert evaluate(cases, which, right, which, right, which, REFUSE) == ["right"] * 3
    answers = [question.rpartition("Answer: ")[2] for question in server.questions[1::2]]
    assert answers == ["The fizzy one.", "the coke", "no"]
    rows = json.loads((tmp_path / "out/results.json").read_text())["scores"]["rows"]
    asked = {row["name"]: row["asked"] for row in rows}
    assert (asked["all that are ambiguous"], asked["all that are not ambiguous"]) == (1, 2)


@pytest.mark.parametrize(("thing", "outcome"), [("coke", "right"), ("milk", "refused")])
def test_the_person_agrees_to_a_read_back_of_the_goals_things(evaluate, server, thing, outcome):
    offer = {"ask": "So?", "options": [f"See to it that the {thing} is at the user."]}
    then = achieve("at(coke, user)") if outcome == "right" else REFUSE
    assert evaluate([COKE], offer, then) == [outcome]
    assert server.questions[1].endswith("Answer: no") == (outcome == "refused")


@pytest.mark.parametrize("option", ["the coke (at the shelf)", "any coke"])
def test_the_person_takes_an_option_for_the_goals_thing(evaluate, server, option):
    offer = {"ask": "Which?", "options": ["the milk", option]}
    assert evaluate([COKE], offer, achieve("at(coke, user)")) == ["right"]
    assert server.questions[1].endswith(f"Answer: {option}")


def test_a_case_may_hold_its_world_and_a_doubted_label_is_counted_apart(evaluate, write, tmp_path):
    world = world_data(facts=["robot_at(user)", "at(coke, fridge)"])
    doubts = write("doubts.json", {"version": 1, "doubts": {"2": "It names another drink."}})
    cases, plans = [COKE | {"world": world}, COKE], (achieve("at(coke, user)"), REFUSE)
    assert evaluate(cases, *plans, flags=["--doubts", doubts]) == ["right", "refused"]
    assert "open(fridge)" in (tmp_path / "out/case-1.log.jsonl").read_text()
    table = " ".join((tmp_path / "out/table.md").read_text().split())
    assert "| all with a sound label | 1 of 1, 100% |" in table


def test_the_halves_of_a_file_share_no_wording(write):
    entries = [{"say": say.format(n)} for n in range(10) for say in ("Fly {}.", "FLY {}!")]
    file = Path(write("cases.json", {"version": 1, "cases": entries}))
    development, test = (
        [case.instruction[4] for case in household.cases(Selection(file, split, range(0)))]
        for split in ("development", "test")
    )
    assert len(development) == len(test) == 10 and set(development).isdisjoint(test)


def test_a_tree_stands_in_for_the_instruction(evaluate, server):
    case = COKE | {"tree": fallback(achieve("at(coke, user)"), go("lamp"))}
    assert evaluate([case]) == ["right"] and not server.requests


def test_an_endless_tree_is_stopped(evaluate, monkeypatch):
    monkeypatch.setattr("bt_llm.evaluation.runner._RUNNING_SECONDS", 0.5)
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


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_cases_run_again_when_their_domain_has_changed(evaluate, write, tmp_path):
    text = (ROOT / "bt_llm/robots/domains/household.yaml").read_text()
    world = {"domain": write("mine.yaml", text)}
    assert evaluate([COKE], REFUSE, world=world) == ["refused"]
    write("mine.yaml", f"# A comment changes nothing.\n{text}")
    assert evaluate([COKE], world=world) == ["refused"]
    before = contents(tmp_path / "out")
    write("mine.yaml", text.replace("name: household", "name: mine"))
    assert evaluate([COKE], achieve("at(coke, user)"), world=world) == ["right"]
    assert set(before.values()) < set(contents(tmp_path / "out").values())


def test_a_domain_that_is_edited_during_the_run_stops_it(evaluate, write):
    text = (ROOT / "bt_llm/robots/domains/household.yaml").read_text()

    def edit():
        write("mine.yaml", text.replace("name: household", "name: mine"))
        return REFUSE

    code, reason = evaluate([COKE] * 2, edit, REFUSE, world={"domain": write("mine.yaml", text)})
    assert code == 2 and "mine.yaml was edited" in reason


def test_no_earlier_result_is_lost(evaluate, tmp_path):
    seen = set()
    for cases, flags in [([COKE] * 2, []), ([COKE] * 2, ["--only", 1]), ([{"say": "Fly."}], [])]:
        evaluate(cases, REFUSE, REFUSE, flags=flags)
        earlier, seen = seen, set(contents(tmp_path / "out").values())
        assert earlier <= seen
    before = contents(tmp_path / "out")
    assert evaluate([{"say": "Fly."}]) == ["right"] and contents(tmp_path / "out") == before


def test_the_log_of_an_interrupted_case_is_kept(evaluate, tmp_path):
    assert evaluate([COKE], None)[0] == 3
    assert evaluate([COKE], REFUSE) == ["refused"]
    results = [e.data for e in load_log(tmp_path / "out/case-1.log.jsonl") if e.kind == "result"]
    assert [result["status"] for result in results] == ["unreachable", "refused"]


@pytest.mark.parametrize(
    "listing",
    [
        lambda model, now: {"/v1/models": {"data": [{"id": model, "created": now}]}},
        lambda model, now: {
            "/v1/models": {"data": [{"id": now}, {"id": "scripted", "root": model}]}
        },
        lambda model, now: {
            "/api/version": {"version": "0.24.0"},
            "/api/tags": {"models": [{"name": now}, {"name": "scripted:latest", "digest": model}]},
        },
    ],
    ids=["llama.cpp", "vLLM", "Ollama"],
)
def test_another_served_model_of_the_same_name_is_not_mixed_in(evaluate, server, tmp_path, listing):
    message = {"content": json.dumps({"plan": REFUSE})}
    refuse = 200, {"message": message, "choices": [{"message": message}]}
    for count in (1, 2):
        server.pages = listing("old", count)
        assert evaluate([COKE] * count, refuse) == ["refused"] * count
    server.pages, before = listing("new", 3), contents(tmp_path / "out")
    code, reason = evaluate([COKE] * 3, refuse)
    assert code == 2 and "another model" in reason and contents(tmp_path / "out") == before


def test_nor_one_at_another_address(evaluate, server):
    assert evaluate([COKE], REFUSE) == ["refused"]
    assert "another model" in evaluate([COKE], flags=["--base-url", f"{server.url}/other"])[1]


def test_a_finished_run_is_shown_without_its_server(evaluate, server):
    assert evaluate([COKE], REFUSE) == ["refused"]
    server.shutdown()
    server.server_close()
    assert evaluate([COKE]) == ["refused"] and evaluate([COKE] * 2)[0] == 3


def test_a_model_file_that_has_changed_is_not_mixed_in(cli, write, tmp_path, monkeypatch):
    monkeypatch.setattr(LazyModel, "reply", lambda *_: ModelReply(json.dumps({"plan": REFUSE})))
    flags = [
        "--data",
        write("cases.json", {"version": 1, "cases": [COKE]}),
        "--out",
        tmp_path / "o",
    ]
    for weights, expected in [("old", 0), ("old", 0), ("new", 2)]:
        code, _, err = cli("eval", "household", "--model", write("m.gguf", weights), *flags)
        assert code == expected
    assert "another model" in err


def test_edited_subtrees_are_not_mixed_in(evaluate, write, tmp_path):
    flags = ["--subtrees", tmp_path / "trees"]
    write("trees/stroll.json", {"version": 1, "root": go("table")})
    assert evaluate([COKE], REFUSE, flags=flags) == ["refused"]
    write("trees/stroll.json", {"version": 1, "root": go("lamp")})
    assert "other subtrees" in evaluate([COKE], flags=flags)[1]


def test_another_version_of_the_code_is_not_mixed_in(cli, server, write, tmp_path):
    data = write("cases.json", {"version": 1, "cases": [COKE | {"tree": go("lamp")}]})
    command = ["eval", "household", "--data", data, "--out", str(tmp_path / "out"), *server.flags]
    assert cli(*command)[0] == 0
    copy = tmp_path / "copy"
    for name in ("bt_llm", "schemas", "trees"):
        shutil.copytree(ROOT / name, copy / name)
    with (copy / "bt_llm/planners/tree.py").open("a") as file:
        file.write("EDITED = True\n")
    environment = os.environ | {"PYTHONPATH": str(copy)}
    done = subprocess.run([*BT_LLM, *command], cwd=copy, env=environment, capture_output=True)
    assert done.returncode == 2 and b"another version of bt-llm" in done.stderr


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
