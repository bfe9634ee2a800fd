"""The whole path with a real model, from a wheel and from a git URL as well as from here."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from helpers import BT_LLM, EXAMPLES, LOCKED_FRIDGE, ROOT, THINGS, achieve, tree

from bt_llm import Engine, ModelRequest
from bt_llm.llm.embedded.encoder import Encoder
from bt_llm.llm.embedded.model import EmbeddedModel
from bt_llm.llm.embedded.store import fetch_encoder
from bt_llm.llm.served import dialects
from bt_llm.testing import ScriptedModel

pytestmark = pytest.mark.model


def run(command, *argv, **settings):
    done = subprocess.run(
        [*command, "run", *argv, "--json"], capture_output=True, text=True, **settings
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr


@pytest.fixture(scope="module")
def first_run(model, tmp_path_factory):
    """It starts with an empty cache, which later tests reuse, since the prompt is slow to read."""
    env = {**os.environ, "BT_LLM_CACHE": str(tmp_path_factory.mktemp("cache"))}
    return env, *run(BT_LLM, "Hand me the apple.", "--model", model, env=env)


def test_an_instruction_runs_and_a_second_command_reads_no_prompt_again(model, first_run):
    env, result, progress = first_run
    assert "at(apple, user)" in result["facts"]
    assert "Reading a new prompt" in progress
    assert "✓ do pick(apple)" in progress

    count = (
        "from benchmarks.speed.startup import model_seconds; import sys;"
        "print(model_seconds('Hand me the sponge.', sys.argv[1]).tokens_read)"
    )
    assert 0 < int(subprocess.check_output([sys.executable, "-c", count, model], env=env)) < 30


@pytest.mark.parametrize("world", ["kitchen", "office", "tabletop", EXAMPLES / "depot.yaml"])
def test_llama_cpp_holds_a_reply_to_the_grammar_of_commands(model, world, monkeypatch):
    monkeypatch.setattr(dialects, "REPLY_TOKENS", 25)  # with no examples, it rambles
    scripted, notices = ScriptedModel([{"refuse": "No."}]), []
    Engine(world, model=scripted, planner_options={"format": "commands"}).run("Go.")
    schema = scripted.requests[0].schema
    schema["properties"]["restatement"] = {"const": ""}
    with closing(EmbeddedModel(model, notices.append, 600)) as embedded:
        reply = embedded.reply(ModelRequest.of("Reply in JSON.", "Peel the orange.", schema))
    assert "rejects" not in str(notices)
    assert '"plan"' in reply.text and '"peel' not in reply.text.lower()


def test_the_embedded_model_tells_how_likely_its_first_word_is(model):
    request = replace(ModelRequest.of("Say yes or no.", "Is a pear a fruit?"), wants_one_word=True)
    with closing(EmbeddedModel(model, print, 600)) as embedded:
        reply = embedded.reply(request)
    assert reply.tokens[1] == 1 and 0.5 < sum(reply.first_tokens.values()) <= 1
    assert max(reply.first_tokens, key=reply.first_tokens.get) == reply.text


def test_the_encoder_agrees_with_transformers():
    import torch
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    folder = fetch_encoder(print)
    size = {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
    bert = BertModel.from_pretrained(folder, config=BertConfig(**size)).eval()
    tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
    texts = ["couch", "sofa", "something to drive nails", "水杯", "r201 (room, Mrs Lee's room)"]
    means = [bert(torch.tensor([tokenizer.encode(text)]))[0][0].mean(0) for text in texts]
    expected = [torch.cosine_similarity(means[0], each, 0).item() for each in means]
    assert Encoder(folder).similarities(texts[0], texts) == pytest.approx(expected, abs=2e-3)


def test_the_grammar_of_a_replacement_takes_odd_names(model, kitchen):
    things = {**THINGS, "7up": "item", "水杯": "item", "a.b (c)": "item", "it's": "item"}
    world, events = {"things": things, "faults": [LOCKED_FRIDGE]}, []
    with kitchen(world, model=model, replan="auto", on_event=events.append) as engine:
        engine.run(tree(achieve("at(milk, user)"), instruction="Bring me some milk."))
    replies = [json.loads(event.data["text"]) for event in events if event.kind == "model_reply"]
    assert replies and all(reply.keys() > {"purpose", "choice", "plan"} for reply in replies)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(model, first_run, tmp_path, source):
    copy, site = tmp_path / "copy", tmp_path / "site"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__", "dist"))
    pip = [sys.executable, "-m", "pip", "--quiet"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, copy], check=True)
        (package,) = tmp_path.glob("*.whl")
    else:
        git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "test"]):
            subprocess.run([*git, *command], check=True)
        package = f"git+{copy.as_uri()}"
    subprocess.run([*pip, "install", "--no-deps", "--target", site, package], check=True)
    shutil.rmtree(copy)

    env, *_ = first_run
    elsewhere = {"cwd": tmp_path, "env": {**env, "PYTHONPATH": str(site)}}
    where = "from bt_llm.language.files.schemas import shipped_folder as f;"
    where += "print(f('trees'), f('schemas'))"
    folders = subprocess.check_output([sys.executable, "-c", where], text=True, **elsewhere)
    assert folders.split() == [str(site / "bt_llm" / name) for name in ("trees", "schemas")]
    result, _ = run([site / "bin" / "bt-llm"], "Hand me the apple.", "--model", model, **elsewhere)
    assert "at(apple, user)" in result["facts"]
