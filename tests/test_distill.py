"""The data of a distillation, with a scripted teacher, and the use of a distilled folder."""

import json
import random
import re
from itertools import count

import pytest
from helpers import EXAMPLES, achieve, seeds, world_data

from bt_llm import Engine, InvalidInputError
from bt_llm.distill.goals import Goals
from bt_llm.distill.packing import MAX_TOKENS, Tokens, packs
from bt_llm.distill.patterns import Pattern
from bt_llm.distill.trials import Stage
from bt_llm.language.domains import Example
from bt_llm.llm.choice import LazyModel
from bt_llm.planners.model import Reply
from bt_llm.robots.catalog import load_world

HOUSEHOLD = load_world("kitchen").domain
WAREHOUSE = EXAMPLES / "warehouse.yaml"


@pytest.fixture
def teacher(server, monkeypatch):
    """It words a goal by its gloss, reads that back rightly, and misreads what it has muddled."""
    plans, numbers, sample = {}, count(), Goals.sample

    def recorded(self):
        goal = sample(self)
        plans[goal.gloss] = goal.plan
        return goal

    def answer():
        question = server.questions[-1]
        if task := re.match("Task: (.*)", question):
            return json.dumps({"list": [task[1], f"{task[1]}!", f"Muddled: {task[1]}"]})
        if wanted := re.search(r"(\d+) more", question):
            return json.dumps({"list": [f"Thing {next(numbers)}q" for _ in range(int(wanted[1]))]})
        said = question.rpartition("Instruction: ")[2].rstrip("!")
        return json.dumps({"restatement": said, "plan": plans.get(said, {"refuse": "No."})})

    monkeypatch.setattr(Goals, "sample", recorded)
    server.replies = [answer] * 1000
    return server


@pytest.fixture
def distill(cli, teacher, tmp_path):
    def distill(*options, domain="household", examples=200):
        out = ["--out", tmp_path / "out", "--stage", "data", "--examples", examples]
        return cli("distill", "--domain", domain, *out, *teacher.flags, *options)

    return distill


def chats(folder):
    return [json.loads(line)["messages"] for line in (folder / "train.jsonl").open()]


@pytest.mark.parametrize(
    ("domain", "lesson"),
    [("household", "Failed: "), (WAREHOUSE, "wrapped("), ("tabletop", "key="), ("service", "low")],
)
def test_any_domain_gives_chats_with_refusals_and_none_that_was_misread(
    distill, tmp_path, domain, lesson
):
    code, _, error = distill(domain=domain)
    assert code == 0, error
    made, text = chats(tmp_path / "out"), (tmp_path / "out/train.jsonl").read_text()
    assert len(made) == 200 and lesson in text and "refuse" in text and "Muddled" not in text
    assert all([m["role"] for m in chat] == ["system", "user", "assistant"] for chat in made)
    counts = json.loads((tmp_path / "out/distilled.json").read_text())["counts"]
    assert min(counts["misread"], counts["alike"], counts["kept"]) > 0


def test_an_interrupted_run_asks_nothing_twice_and_ends_the_same(distill, teacher, tmp_path):
    answer, teacher.replies = teacher.replies[0], [*teacher.replies[:25], None]
    assert distill(domain=WAREHOUSE, examples=300)[0] == 3
    teacher.replies = [answer] * 1000
    assert distill(domain=WAREHOUSE, examples=300)[0] == 0
    asked = [json.dumps(request["messages"]) for request in teacher.requests]
    assert len(asked) == len(set(asked)) + 1
    first = chats(tmp_path / "out")
    (tmp_path / "out/distilled.json").write_text(
        re.sub(r'(?s),\s*"counts": {.*?}', "", (tmp_path / "out/distilled.json").read_text())
    )
    assert distill(domain=WAREHOUSE, examples=300)[0] == 0
    assert chats(tmp_path / "out") == first and len(teacher.requests) == len(asked)


def test_a_folder_is_never_overwritten(distill, tmp_path, write):
    assert distill(examples=20)[0] == 0
    before = chats(tmp_path / "out")
    assert "with the examples 20" in distill(examples=30)[2]
    assert "another domain" in distill(domain=WAREHOUSE, examples=20)[2]
    assert "holds other files" in distill("--out", tmp_path)[2]
    assert chats(tmp_path / "out") == before
    with pytest.raises(InvalidInputError, match="has no model yet"):
        Engine(model=tmp_path / "out")


def pattern(instruction, plan):
    return Pattern(Example(instruction, instruction, plan), Stage(HOUSEHOLD, world_data()))


def other_scene():
    things = {"user": "person", "oak_desk": "surface", "key": ["item", "tool"]}
    return Stage(HOUSEHOLD, {"things": things}).situation.scene


def test_a_wording_gets_other_names_only_where_it_says_them():
    rng, scene = random.Random(0), other_scene()
    moved = pattern("The Coke goes on the counter.", ["place(coke, counter)"])
    assert moved.filled(scene, rng) == Example(
        "The key goes on the oak desk.",
        "The key goes on the oak_desk.",
        ["place(key, oak_desk)"],
    )
    lacking = moved.lacking(scene, {"saw": ("item",), "sill": ("surface",)}, rng)
    assert lacking.plan in (["place(saw, oak_desk)"], ["place(key, sill)"])
    hinted = pattern("Something white for my coffee.", ["place(milk, user)"])
    assert list(hinted.needed) == ["milk"] and hinted.filled(scene, rng).plan == hinted.example.plan
    assert pattern("Swap coke and pie.", ["place(coke, counter)", "place(pie, table)"]).is_tied
    assert pattern("Get the key.", {"refuse": "No key."}).filled(scene, rng) is None


def test_a_plan_must_pass_the_gate_and_do_something():
    stage = Stage(HOUSEHOLD, world_data())
    assert stage.works(achieve("heated(pie) and at(pie, user)"))
    assert not stage.works(achieve("holding(pie) and holding(coke)"))
    assert not stage.works(achieve("at(coke, table)"))
    assert not Stage(HOUSEHOLD, world_data(facts=[])).works(achieve("holding(coke)"))
    same = ("all(at(x, user) for x in drink)", "at(milk, user) and at(coke, user)")
    senses = [stage.sense_of(achieve(goal)) for goal in (*same, "any(at(x, user) for x in drink)")]
    assert senses[0] == senses[1] != senses[2]


def test_each_example_can_be_read_out_of_its_pack():
    for seed, rng in seeds(10):
        examples = []
        for _ in range(rng.randint(1, 4)):
            scene = rng.choices(range(9), k=rng.randint(1, 600))
            for _ in range(rng.randint(1, 20)):
                asked, reply = (rng.choices(range(9), k=rng.randint(1, 60)) for _ in range(2))
                examples.append(Tokens(scene + asked, reply))
        found = []
        for pack in packs(examples):
            assert len(pack.tokens) <= MAX_TOKENS
            for number in range(1, max(pack.owners) + 1):
                seen = [i for i, owner in enumerate(pack.owners) if owner in (0, number)]
                assert [pack.positions[i] for i in seen] == list(range(len(seen)))
                parts = ([pack.tokens[i] for i in seen if (i in pack.learnt) == x] for x in (0, 1))
                found.append(Tokens(*parts))
        assert found == examples, seed


@pytest.mark.parametrize("is_changed", [False, True])
def test_a_distilled_model_gets_a_brief_prompt_and_names_a_changed_domain(
    write, monkeypatch, is_changed
):
    digest = load_world(EXAMPLES / "depot.yaml").domain.digest
    data = {"teacher": "t", "examples": 1, "seed": 0}
    manifest = {"distilled_for": {"domain": "warehouse", "digest": digest}, "data": data}
    write("small/distilled.json", {"version": 1, **manifest, "model": "m.gguf"})
    folder = write("small/m.gguf", "").removesuffix("m.gguf")
    text = WAREHOUSE.read_text().replace("cost: 45", "cost: 46" if is_changed else "cost:  45 # s")
    reply = Reply(json.dumps({"restatement": "", "plan": ["wrap(paint)"]}))
    monkeypatch.setattr(LazyModel, "reply", lambda self, request: reply)
    events = []
    settings = {"domain": write("d.yaml", text), "model": folder, "on_event": events.append}
    engine = Engine(EXAMPLES / "depot.yaml", **settings)
    planned = engine.plan("Wrap the paint.")
    (request,) = (event.data for event in events if event.kind == "model_request")
    assert request["messages"][0]["content"] == "Plan for the robot."
    assert any("Distill it again" in str(event.data) for event in events) == is_changed
    with pytest.raises(InvalidInputError, match="not learnt to amend"):
        engine.plan("And the bricks.", amend=planned)
