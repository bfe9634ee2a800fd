"""A tiny distillation from end to end, with a real teacher, real training and a real student."""

import filecmp
import json
import shlex

import pytest
from helpers import EXAMPLES, ROOT, commands
from ruamel.yaml import YAML

from bt_llm.distill.examples.chats import task_chat
from bt_llm.distill.examples.sandbox import Sandbox
from bt_llm.distill.training.packing import Tokens, packs
from bt_llm.language.domains import Example
from bt_llm.llm.embedded.convert import convert
from bt_llm.llm.embedded.store import fetch_weights
from bt_llm.robots.catalog import load_world

pytestmark = pytest.mark.model

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_the_commands_of_the_docs_give_a_model_that_runs(cli, model, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    # So small a teacher can ramble for minutes.
    monkeypatch.setattr("bt_llm.llm.embedded.model.REPLY_TOKENS", 120)
    distill, run = (shlex.split(line)[1:] for line in commands(ROOT / "docs/guides/distill.md"))
    tiny = ["--model", model, "--base", BASE, "--examples", 48, "--epochs", 14]
    assert cli(*distill, *tiny, "--stage", "data")[0] == 0
    assert not list(tmp_path.glob("*/*.gguf"))

    # So little training can only learn by heart, which shows that it is asked as it was taught.
    folder, depot = tmp_path / "forklift-planner", EXAMPLES / "depot.yaml"
    sandbox = Sandbox(load_world(depot).domain, YAML(typ="safe").load(depot))
    lesson = task_chat(sandbox.situation, Example(run[-1], "Ship it.", ["lower(timber, truck)"]))
    *_, last = (folder / "train.jsonl").read_text().splitlines()
    (folder / "train.jsonl").write_text(f"{last}\n{json.dumps({'messages': lesson})}")
    code, out, err = cli(*distill, *tiny, "--json")
    assert code == 0, err
    after = json.loads(out)["distilled"]["scores"]["after"]
    assert f"| After, with the short one | {after} |" in (folder / "README.md").read_text()

    result = json.loads(cli(*run, "--json")[1])
    assert result["model_calls"] == 1 and "in_bay(timber, truck)" in result["facts"]


def test_a_pack_has_the_loss_of_its_examples_alone():
    import torch
    import transformers

    from bt_llm.distill.training.lora import load, loss

    weights = fetch_weights(BASE, print)
    plain = transformers.AutoModelForCausalLM.from_pretrained(weights, dtype="float32")
    scene = list(range(500, 540))
    examples = [Tokens([*scene, n, n + 7], [n + 90, n + 3, n + 41]) for n in (600, 900, 1300)]
    (together,) = packs(examples)
    alone = [
        plain(torch.tensor([q + a]), labels=torch.tensor([[-100] * len(q) + a])).loss
        for q, a in examples
    ]
    packed = loss(load(weights, torch.float32), together)
    assert packed.item() == pytest.approx(sum(alone).item() / 3, abs=1e-3)


def test_training_goes_on_from_its_checkpoint_to_the_same_weights(tmp_path, monkeypatch):
    from bt_llm.distill.training import lora

    chats = [[{"role": "user", "content": "?"}, {"role": "assistant", "content": "Yes."}]]
    weights, loss, losses = fetch_weights(BASE, print), lora.loss, []

    def interrupted_once(student, pack):
        losses.append(error := loss(student, pack))
        if len(losses) == 3:
            raise KeyboardInterrupt
        return error

    monkeypatch.setattr(lora, "loss", interrupted_once)
    monkeypatch.setattr(lora, "_CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        lora.train(weights, chats, tmp_path / "resumed.pt", epochs=4, seed=0)
    lora.train(weights, chats, tmp_path / "resumed.pt", epochs=4, seed=0)
    lora.train(weights, chats, tmp_path / "whole.pt", epochs=4, seed=0)
    resumed, whole = ([each.item() for each in part] for part in (losses[3:5], losses[7:]))
    assert len(losses) == 9 and resumed == pytest.approx(whole, rel=1e-3)


def test_a_base_that_transformers_has_saved_again_converts_to_the_same_file(tmp_path):
    import transformers

    weights = fetch_weights(BASE, print)
    transformers.AutoConfig.from_pretrained(weights).save_pretrained(tmp_path)
    for file in (*weights.glob("*.safetensors"), *weights.glob("tokenizer*")):
        (tmp_path / file.name).symlink_to(file)
    convert(weights, first := tmp_path / "first.gguf", BASE)
    convert(tmp_path, again := tmp_path / "again.gguf", BASE)
    assert filecmp.cmp(first, again, shallow=False)
