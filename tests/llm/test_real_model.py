"""The whole path with a real model, from a wheel and from a git URL as well as from here."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from helpers import BT_LLM, EXAMPLES, LOCKED_FRIDGE, ROOT, THINGS, achieve, tree

from bt_llm import Engine, InvalidInputError, ModelRequest, UnreachableError
from bt_llm.llm.embedded.encoder import Encoder
from bt_llm.llm.embedded.model import EmbeddedModel
from bt_llm.llm.embedded.prompts import Prompts
from bt_llm.llm.embedded.server import Server
from bt_llm.llm.embedded.store import fetch_encoder
from bt_llm.planners.chat.reply_schema import enum, record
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


def test_an_instruction_runs_and_another_world_reads_no_prompt_again(model, first_run, monkeypatch):
    env, result, progress = first_run
    assert "at(apple, user)" in result["facts"]
    assert "Reading a new prompt" in progress
    assert "✓ do pick(apple)" in progress

    assert "The model reads" in progress and "s left" in progress

    monkeypatch.setenv("BT_LLM_CACHE", env["BT_LLM_CACHE"])
    with closing(EmbeddedModel(model, print, 600)) as embedded:
        embedded.reply(replace(first_request("apartment"), wants_one_word=True))
    assert 0 < embedded.tokens_read < 100


def first_request(world):
    scripted = ScriptedModel([{"refuse": "No."}])
    scripted.model_kind = "embedded"
    Engine(world, model=scripted).run("Go.")
    return scripted.requests[0]


@pytest.fixture
def embedded(model, tmp_path, monkeypatch):
    monkeypatch.setenv("BT_LLM_CACHE", str(tmp_path))
    with closing(EmbeddedModel(model, print, 600)) as embedded:
        yield embedded


def about(topic, question="Say one word.", repeats=20):
    request = ModelRequest.of(f"You know all about {topic}. " * repeats, question)
    return replace(request, wants_one_word=True)


def test_two_prompts_take_turns_in_memory_and_a_third_comes_from_disk(embedded, tmp_path):
    def tokens_read(topic):
        embedded.reply(about(topic))
        return embedded.tokens_read

    assert min(map(tokens_read, ["pears", "ships", "rocks"])) > 100
    assert tokens_read("pears") < 10
    shutil.rmtree(tmp_path / "prefixes")
    assert max(map(tokens_read, ["rocks", "pears", "rocks"])) < 10


def test_a_prompt_that_cannot_be_saved_is_answered_and_reported_once(embedded, tmp_path, capsys):
    shutil.rmtree(tmp_path / "prefixes")
    assert all(embedded.reply(about("pears", repeats=1)).text for _ in range(2))
    assert capsys.readouterr().out.count("could not be saved") == 1


def test_a_reply_is_reported_as_it_is_written_and_can_be_given_up(embedded):
    request, texts = ModelRequest.of("Count.", "Count to 500: 1, 2,"), []
    short = replace(request, pattern="[0-9, ]{12}", report=lambda now: texts.append(now.text))
    reply = embedded.reply(short)
    assert len(set(texts)) > 3 and texts[-1] == reply.text.strip()

    def give_up(progress):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        embedded.reply(replace(request, report=give_up))
    assert embedded.reply(short).text == reply.text


def test_a_long_prompt_gets_room_and_one_too_long_is_refused_at_once(model, monkeypatch):
    monkeypatch.setattr("bt_llm.llm.embedded.model._FIRST_CONTEXT", 256)
    with closing(EmbeddedModel(model, print, 600)) as embedded:
        assert embedded.reply(about("pears", repeats=45)).tokens[0] > 256
        with pytest.raises(InvalidInputError, match="too long"):
            embedded.reply(about("pears", repeats=4000))


def test_a_model_that_has_died_or_is_late_is_unreachable(model):
    with closing(EmbeddedModel(model, print, 0.3)) as embedded:
        with pytest.raises(UnreachableError, match=r"within 0\.3 s"):
            embedded.reply(about("clocks", repeats=500))
        embedded.close()
        with pytest.raises(UnreachableError, match="has stopped"):
            embedded.reply(about("clocks"))


@pytest.mark.parametrize("world", ["kitchen", "office", "tabletop", EXAMPLES / "depot.yaml"])
def test_llama_cpp_holds_a_reply_to_the_grammar_of_commands(embedded, world, monkeypatch):
    monkeypatch.setattr("bt_llm.llm.embedded.model.REPLY_TOKENS", 12)  # it has no examples
    pattern = "So[.]" + first_request(world).pattern.partition("299}")[2]
    request = replace(ModelRequest.of("Obey.", "Peel it."), pattern=pattern)
    assert re.match(r"So\.\n(?!peel)[a-z(]", embedded.reply(request).text)


def test_llama_cpp_holds_a_reply_to_a_schema(embedded):
    reply = embedded.reply(ModelRequest.of("Talk.", "Hello!", record(tool=enum(["a/b", "水杯"]))))
    assert json.loads(reply.text)["tool"] in ("a/b", "水杯") and not reply.cut_off


TURNS = "{% for m in messages %}<{{ m.role }}>{{ m.content }}</end>{% endfor %}"
OPENS = "{% if add_generation_prompt %}<assistant>"


@pytest.mark.parametrize(
    ("template", "end"),
    [
        (OPENS, "<assistant>"),
        (OPENS + "<think>\n", "<assistant>"),
        (OPENS + "{{ '' if enable_thinking else '<think>\n\n</think>\n' }}", "</think>\n"),
    ],
    ids=["it never thinks", "it always thinks", "it has a switch"],
)
def test_the_prompt_ends_outside_the_thoughts_of_any_template(model, tmp_path, template, end):
    file = tmp_path / "other.gguf"
    new = [sys.executable, "-m", "gguf.scripts.gguf_new_metadata", model, file]
    subprocess.run([*new, "--chat-template", TURNS + template + "{% endif %}"], check=True)
    with closing(Server(file, tmp_path, 256, 1, 60)) as server:
        tokens = Prompts(server, "").tokens(ModelRequest.of("Be brief.", "Hello."))
        prompt = server.post("/detokenize", tokens=tokens)["content"]
    assert prompt.startswith("<system>Be brief.</end><user>Hello.</end>") and prompt.endswith(end)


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
