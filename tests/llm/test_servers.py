"""Servers that keep to the documented behaviour of OpenAI, vLLM, Ollama, Anthropic and Gemini."""

import json
import re
import socket
import threading
import time
from contextlib import closing
from dataclasses import replace
from email.utils import formatdate

import pytest
from helpers import clashes, do, go, schema_of, steps, tree
from jsonschema import Draft202012Validator

from bt_llm import InvalidInputError, UnreachableError
from bt_llm.llm.model import ModelRequest
from bt_llm.llm.served.client import ServedModel

PLAN = json.dumps({"restatement": "Go.", "plan": go("table")})
DRAFT = f"Perhaps:\n```json\n{PLAN.replace('table', 'lamp')}\n```\nNo, that is the wrong place.\n"
RUNAWAY = '{"restatement": "' + "Go. " * 350  # it has used the 700 tokens by itself


def error(status, message, headers=None, **fields):
    return status, {"error": {"message": message, **fields}}, headers


def gemini(status, message):
    return status, [{"error": {"code": status, "message": message, "status": "INVALID_ARGUMENT"}}]


def completion(text, finish_reason="stop", **fields):
    choice = {"message": {"content": text, "refusal": None}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], **fields}


@pytest.fixture
def run(kitchen, server):
    def run(*replies, **settings):
        server.replies = list(replies)
        return kitchen(**server.settings | settings).run("go to the table")

    return run


@pytest.fixture
def pauses(monkeypatch):
    pauses = []
    monkeypatch.setattr("bt_llm.llm.served.client.sleep", pauses.append)
    return pauses


def test_a_reasoning_model_keeps_a_limit_and_is_corrected_only_once(kitchen, server):
    unsupported = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    server.replies = [
        error(400, unsupported, param="max_tokens"),
        error(400, "Only the default (1) value is supported.", param="temperature"),
        go("table"),
        go("lamp"),
    ]
    engine = kitchen(**server.settings)
    assert engine.run("go") and engine.run("go on")
    last = server.requests[-1]
    assert last.keys() == {"model", "messages", "response_format", "max_completion_tokens"}


@pytest.mark.parametrize(
    "thoughts", [None, "<think>Hm", "[THINK]Hm", DRAFT, f"Hm</think>{PLAN[:9]}", PLAN[:9]]
)
def test_a_model_that_spends_the_limit_on_thinking_gets_more(run, server, thoughts):
    assert run(completion(thoughts, "length"), PLAN).model_calls == 1
    assert [request["max_tokens"] for request in server.requests] == [700, 8000]


def test_so_does_one_whose_server_keeps_the_thoughts_apart(run, server):
    message = {"content": RUNAWAY, "reasoning_content": "Hm"}
    assert run((200, {"choices": [{"message": message, "finish_reason": "length"}]}), PLAN)
    assert [request["max_tokens"] for request in server.requests] == [700, 8000]


@pytest.mark.parametrize(
    "rejection",
    [
        error(400, "Invalid schema for response_format 'reply'", param="response_format"),
        (400, {"object": "error", "message": "features not supported by xgrammar", "code": 400}),
        gemini(400, "Request contains an invalid argument."),
        error(500, "failed to parse grammar"),
    ],
)
def test_a_rejected_schema_is_left_out_and_replies_are_still_checked(run, server, rejection):
    events = []
    result = run(rejection, rejection, do("pick", item="coke"), PLAN, on_event=events.append)
    assert steps(result) == ["navigate table"]
    assert ["response_format" in each for each in server.requests] == [True, True, False, False]
    assert sum("rejects the reply schema" in str(event.data) for event in events) == 1


def test_a_rejected_schema_does_not_turn_off_the_others(kitchen, server):
    rejection = error(400, "Invalid schema")
    server.replies = [rejection, rejection, PLAN, {"append": ["navigate(the lamp)"]}]
    engine = kitchen(**server.settings)
    engine.plan("then to the lamp", amend=engine.plan("go to the table"))
    assert "response_format" in server.requests[-1]


def test_a_schema_whose_branches_clash_is_merged_for_openai(kitchen, server):
    plan = {"sequence": [go("table")], "reactive": None}

    def openai():
        schema = schema_of(server.requests[-1])
        if clashes(schema):
            return error(400, "Objects provided via 'anyOf' must not share identical first keys.")
        Draft202012Validator(schema).validate({"restatement": "", "plan": plan})
        return plan

    server.replies, events = [openai] * 3, []
    engine = kitchen(**server.settings, on_event=events.append)
    assert steps(engine.run("go to the table")) == ["navigate table"] and engine.run("again")
    assert len(server.requests) == 3 and "rejects" not in str(events)


def test_geminis_list_is_read(run):
    with pytest.raises(UnreachableError, match=r"answered 400: API key not valid\.$"):
        run(*[gemini(400, "API key not valid.")] * 3)


@pytest.mark.parametrize("end", ["model_length", "max_tokens", "insufficient_system_resource"])
def test_untagged_thoughts_that_were_cut_off_are_not_run(run, end):
    assert steps(run(completion(DRAFT, end), PLAN)) == ["navigate table"]


def test_nor_those_that_ollama_left_unfinished(run, server):
    server.pages = {"/api/version": {"version": "0.24.0"}}
    replies = [(200, {"message": {"content": t}, "done": t == PLAN}) for t in (DRAFT, PLAN)]
    assert steps(run(*replies)) == ["navigate table"]


def test_a_filtered_reply_is_a_refusal(run):
    result = run(completion(PLAN, "content_filter"))
    assert (result.status, result.actions) == ("refused", ())


@pytest.mark.parametrize("end", ["length", "abort", "error"])
def test_a_whole_plan_that_was_cut_off_is_not_run(run, end):
    result = run(*[completion(PLAN, end)] * 3)
    assert not result.actions and "cut off" in result.reason


def test_a_context_with_no_room_to_think_is_not_blamed_on_the_prompt(run):
    assert run(completion("", "length"), error(400, "maximum context length is 8192"), PLAN)


def message(**fields):
    return 200, {"choices": [{"message": fields, "finish_reason": "stop"}]}


@pytest.mark.parametrize(
    "fields",
    [
        {"content": [{"type": "thinking"}, {"type": "text", "text": PLAN}]},
        {"content": json.loads(PLAN)},
        {"content": "", "reasoning_content": PLAN},
        {"content": None, "reasoning": f"\n{PLAN}", "reasoning_content": f"\n{PLAN}"},
        {
            "content": None,
            "reasoning": "Hm, so.",
            "tool_calls": [{"function": {"arguments": PLAN}}],
        },
        {"content": PLAN, "reasoning": PLAN.replace("table", "lamp")},
    ],
)
def test_the_answer_is_found_wherever_the_server_puts_it(run, fields):
    assert steps(run(message(**fields))) == ["navigate table"]


def test_ollama_may_take_the_answer_for_thoughts_too(run, server):
    server.pages = {"/api/version": {"version": "0.24.0"}}
    assert run((200, {"message": {"content": "", "thinking": PLAN}, "done": True}))


@pytest.mark.parametrize(
    "fields",
    [
        {"reasoning_content": DRAFT},
        {"reasoning": f"I could write {PLAN}"},
        {"tool_calls": [{"function": {"arguments": PLAN.replace("Go", x)}} for x in "ab"]},
    ],
)
def test_other_fields_count_only_if_they_are_one_answer_and_nothing_else(run, fields):
    assert run(message(content="", **fields), PLAN).model_calls == 2


@pytest.mark.parametrize(
    "failure",
    [
        error(500, "The server had an error while processing your request."),
        error(500, "No more information"),
        (502, b"<html><title>502 Bad Gateway</title></html>"),
        (504, b"upstream request timeout"),
        (200, {"error": {"code": 502, "message": "Provider returned error"}}),
    ],
)
def test_a_failure_that_passes_does_not_end_the_run(run, server, pauses, failure):
    assert run(failure, PLAN).model_calls == 1
    assert pauses == [1] and server.requests[0] == server.requests[1]


@pytest.mark.parametrize(
    ("path", "header"),
    [
        ("/openai/deployments/d/chat/completions?api-version=2024-10-21", "api-key"),
        ("/openai/deployments/d?api-version=2024-10-21", "api-key"),
        ("/openai/v1/?api-version=preview", "Authorization"),
    ],
)
def test_azures_addresses(run, server, monkeypatch, path, header):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key")
    assert run(PLAN, base_url=server.url.removesuffix("/v1") + path)
    folder, query = path.replace("/chat/completions", "").split("?")
    assert server.paths == [f"{folder.rstrip('/')}/chat/completions?{query}"]
    assert server.headers[header].endswith("a-key")


def test_a_date_that_no_calendar_has(run, pauses):
    assert run(error(429, "Busy", {"Retry-After": f"1 Jan {10**20} 00:00:00 GMT"}), PLAN)


@pytest.mark.parametrize("status", [429, 503, 529])
def test_a_busy_server_is_waited_for_as_long_as_it_asks(run, pauses, status):
    date = formatdate(time.time() + 200, usegmt=True)
    busy = [error(status, "Busy", {"Retry-After": after}) for after in ("7", "soon", date)]
    assert run(*busy, PLAN).model_calls == 1
    assert pauses[:2] == [7, 2] and 100 < pauses[2] <= 200


@pytest.mark.parametrize(
    ("reply", "tries", "cause"),
    [
        (error(429, "Slow down"), 6, "answered 429: Slow down"),
        (error(429, "Slow down", {"Retry-After": "3600"}), 1, "a wait of 3,600 s"),
        (error(429, "No credit", code="insufficient_quota"), 1, "No credit"),
    ],
)
def test_waiting_has_an_end(run, server, pauses, reply, tries, cause):
    with pytest.raises(UnreachableError, match=cause):
        run(*[reply] * 9)
    assert len(server.requests) == tries


@pytest.mark.parametrize(
    "reply",
    [
        error(400, "Too long", code="context_length_exceeded"),
        error(400, "Too long", type="exceed_context_size_error"),
        error(400, "'max_tokens' is too large. This model's maximum context length is 2048"),
        error(400, "prompt is too long: 3000 tokens > 2000 maximum"),
        gemini(400, "The input token count exceeds the maximum number of tokens allowed"),
    ],
)
def test_a_prompt_that_is_too_long(run, reply):
    with pytest.raises(InvalidInputError, match="too long for scripted"):
        run(reply)


def test_a_prompt_that_was_cut_in_silence_moves_nothing(run):
    with pytest.raises(InvalidInputError, match="cut the prompt to 1,024 tokens"):
        run(completion(PLAN, usage={"prompt_tokens": 1024, "completion_tokens": 20}))
    assert run(completion(PLAN, usage={"prompt_tokens": 3000, "completion_tokens": 20}))


def test_ollama_is_asked_for_a_context_that_fits(run, server):
    server.pages = {"/api/version": {"version": "0.24.0"}}
    assert run((200, {"message": {"content": PLAN}, "done_reason": "stop"}))
    (request,) = server.requests
    assert server.paths == ["/api/chat"] and request["format"]["type"] == "object"
    assert (request["options"]["num_ctx"], request["truncate"]) == (16384, False)


def llama_cpp_lists(count):
    return {"/v1/models": {"data": [{"id": "any.gguf", "meta": {"n_params": count}}]}}


def ollama_lists(size):
    models = [{"name": "scripted:latest", "details": {"parameter_size": size}}]
    models += [{"name": "other:latest", "details": {"parameter_size": "1B"}}]
    return {"/api/version": {"version": "0.24.0"}, "/api/tags": {"models": models}}


@pytest.mark.parametrize(
    ("pages", "is_small"),
    [
        (llama_cpp_lists(3_075_098_624), True),
        (llama_cpp_lists(70_000_000_000), False),
        (llama_cpp_lists(None), False),
        (ollama_lists("3.1B"), True),
        (ollama_lists("361.82M"), True),
        (ollama_lists("32.8B"), False),
        (ollama_lists(""), False),
        ({"/v1/models": b"<html>"}, False),
    ],
)
def test_a_model_that_is_listed_as_small_writes_commands_unthinking(run, server, pages, is_small):
    server.pages = pages
    answer = {"message": {"content": PLAN}}
    assert run((200, answer if "/api/tags" in pages else {"choices": [answer]}))
    (request,) = server.requests
    thinks = request.get("think", request.get("chat_template_kwargs", {}).get("enable_thinking"))
    assert ("Commands:" in request["messages"][0]["content"]) == is_small
    assert thinks is (False if is_small else None)


def test_a_small_model_gets_few_tokens_for_one_word(server):
    server.pages, server.replies = llama_cpp_lists(1000), ["no"]
    with closing(ServedModel("m", server.url, "none", 60, print)) as model:
        model.reply(replace(ModelRequest.of("Answer.", "Is it?"), wants_one_word=True))
    assert server.requests[0]["max_tokens"] == 8


def test_a_switch_for_thinking_that_is_rejected_is_left_out(run, server):
    server.pages = llama_cpp_lists(1000)
    assert run(error(400, "Unknown field: chat_template_kwargs"), PLAN)
    assert ["chat_template_kwargs" in each for each in server.requests] == [True, False]


@pytest.mark.parametrize("page", [(500, {}), (429, {}), None, "hang"])
def test_a_list_of_models_that_fails_holds_nothing_up(run, server, pauses, monkeypatch, page):
    monkeypatch.setattr("bt_llm.llm.served.client.CONNECT_SECONDS", 1)
    server.pages = {"/v1/models": server.hang if page == "hang" else lambda: page}
    assert run(PLAN) and not pauses


def test_a_model_that_is_still_loading_is_asked_for_its_size_again(run, server, pauses):
    pages = [error(503, "Loading model"), (200, llama_cpp_lists(1000)["/v1/models"])]
    server.pages = {"/v1/models": lambda: pages.pop(0)}
    assert run(PLAN) and "chat_template_kwargs" in server.requests[0]


@pytest.mark.parametrize("lead", range(270, 350, 20))
def test_no_part_of_a_key_is_quoted(run, server, monkeypatch, lead):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-" + "7" * 48)
    with pytest.raises(UnreachableError) as raised:
        run(
            error(401, f"?key=8888%2F88888 {'x' * lead} {key}"),
            base_url=f"{server.url}?key=8888/88888",
        )
    assert not re.search("777|888", str(raised.value).partition("answered")[2])


def test_a_ready_tree_needs_no_server(kitchen):
    engine = kitchen(model="any", base_url="http://127.0.0.1:1/v1", replan="auto")
    assert engine.run(tree(go("table")))


def test_a_server_that_hangs(run, server):
    with pytest.raises(UnreachableError, match="does not answer"):
        run(server.hang, model_timeout=0.3)
    assert len(server.requests) <= 1


def test_a_server_that_sends_blank_lines_for_ever(kitchen):
    def dribble():
        with listener.accept()[0] as connection, pytest.raises(OSError):
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n")
            while True:
                connection.sendall(b"\n")
                time.sleep(0.02)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=dribble, daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        with pytest.raises(UnreachableError, match="timed out"):
            kitchen(model="any", base_url=url, model_timeout=0.3).run("go")


@pytest.mark.parametrize("name", ["typo.gguf", "./typo", "~/typo", "/typo"])
def test_the_environments_server_hears_nothing_meant_for_a_file(cli, server, monkeypatch, name):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    code, _, error = cli("plan", "bring the coke", "--model", name)
    assert code == 2 and "no such model file" in error and not server.requests
    server.replies = [{"achieve": "at(coke, user)"}]
    assert cli("plan", "bring the coke", "--model", "served/name")[0] == 0


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, {"error": {"message": "bad key sk-0123456789"}}), r"answered 401: bad key \[key\]"),
        ((502, b"\n<html><h1>nginx"), r"answered 502: Bad Gateway \(a web page\)$"),
        ((200, b"<html>"), "no JSON"),
        ((200, b"[" * 100_000), "no JSON"),
        ((200, {"error": {"code": "bad_key", "message": "No such key"}}), "No such key"),
        ((200, {"choices": []}), "no chat completion"),
    ],
)
def test_a_server_that_is_no_model(kitchen, server, monkeypatch, pauses, reply, message):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
    server.replies = [reply] * 6
    with pytest.raises(UnreachableError, match=message):
        kitchen(**server.settings).run("go")


@pytest.mark.parametrize("hangs", [False, True])
def test_a_server_that_does_not_answer(kitchen, monkeypatch, hangs):
    monkeypatch.setattr("bt_llm.llm.served.client.CONNECT_SECONDS", 0.3)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if hangs:
            port.listen()
        url = f"http://127.0.0.1:{port.getsockname()[1]}/v1"
        with pytest.raises(UnreachableError, match="does not answer"):
            kitchen(model="any", base_url=url).run("go")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "missing.gguf"}, "no such model file"),
        ({"model": "llama3"}, "give --base-url"),
        ({"model": "m", "base_url": "127.0.0.1:1"}, "must look like"),
        ({"model": "m", "base_url": "http://127.0.0.1:99999"}, "must look like"),
        ({"base_url": "http://127.0.0.1:1/v1"}, "needs the name"),
        ({"model": __file__}, "cannot load it"),
    ],
)
def test_a_model_that_is_named_wrongly(kitchen, settings, message):
    with pytest.raises(InvalidInputError, match=message):
        kitchen(**settings).run("go")


def test_a_refusal_by_the_server_is_the_models(run):
    result = run((200, {"choices": [{"message": {"refusal": "No unicorn."}}]}))
    assert (result.status, result.reason) == ("refused", "No unicorn.")


def test_a_reply_that_was_cut_off_goes_back_with_the_reason(run, server):
    result = run(completion(RUNAWAY, "length"), PLAN)
    assert (result.status, result.model_calls) == ("success", 2)
    assert "cut off" in server.questions[1]
