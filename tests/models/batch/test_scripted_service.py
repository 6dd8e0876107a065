"""The official SDKs accept what the scripted batch service says, so tests against it mean something."""

import json
import socket
from urllib.parse import urlsplit

import anthropic
import httpx
import openai
import pytest
from anthropic.types.messages import MessageBatchIndividualResponse
from openai.types.chat import ChatCompletion
from openai.types.responses import Response

from support import wire

pytestmark = pytest.mark.slow

CHAT = "/v1/chat/completions"
STRICT = {"api_key": "sk-test", "max_retries": 0, "_strict_response_validation": True}
REPLIES = {
    "bad": wire.Refuse(400, "Too long."),
    "busy": wire.Refuse(529),
    "dropped": wire.Hangup(),
    "late": wire.Expire(),
    "tool": wire.Say("Wait.", reasoning="Hm.", tool_calls=[("look", {"at": "it"})]),
    "cut": wire.Say("It is", finish="length"),
}


@pytest.fixture
def service(provider):
    provider.script = lambda request: REPLIES.get(request.text, f"Re: {request.text}")
    return provider.batches


@pytest.fixture
def gpt(provider, service):
    with openai.OpenAI(base_url=f"{provider.url}/v1", **STRICT) as client:
        yield client


@pytest.fixture
def claude(provider, service):
    with anthropic.Anthropic(base_url=provider.url, **STRICT) as client:
        yield client.messages.batches


def question(word, model="worker"):
    return {"model": model, "max_tokens": 50, "messages": [{"role": "user", "content": word}]}


def line(word, model="worker", **changes):
    return {"custom_id": word, "method": "POST", "url": CHAT, "body": question(word, model)} | changes


def items(words):
    return [{"custom_id": word, "params": question(word)} for word in words]


def upload(gpt, lines):
    content = "".join(f"{json.dumps(each)}\n" for each in lines).encode()
    return gpt.files.create(file=("requests.jsonl", content), purpose="batch")


def submit(gpt, lines, endpoint=CHAT, **more):
    return gpt.batches.create(input_file_id=upload(gpt, lines).id, endpoint=endpoint, completion_window="24h", **more)


def second_look(batches, batch):
    batches.retrieve(batch.id)
    return batches.retrieve(batch.id)


def read(gpt, file_id):
    return {each["custom_id"]: each for each in map(json.loads, gpt.files.content(file_id).content.splitlines())}


def results(claude, batch):
    lines = httpx.get(claude.retrieve(batch.id).results_url, headers={"anthropic-version": "2023-06-01"}).content
    checked = [MessageBatchIndividualResponse.model_validate(json.loads(each)) for each in lines.splitlines()]
    assert [each.custom_id for each in claude.results(batch.id)] == [each.custom_id for each in checked]
    return {each.custom_id: each.result for each in checked}


def test_an_openai_batch_is_validated_answered_out_of_order_and_cleared_away(provider, service, gpt):
    words = [*"abcdef", "é\u2028", "tool", "cut"]
    batch = submit(gpt, map(line, words), metadata={"run": "1"})
    assert (batch.status, batch.request_counts.total) == ("validating", 0)
    assert gpt.batches.retrieve(batch.id).status == "in_progress" and not provider.requests

    batch = gpt.batches.retrieve(batch.id)

    assert (batch.status, batch.metadata, batch.error_file_id) == ("completed", {"run": "1"}, None)
    lines = read(gpt, batch.output_file_id)
    assert list(lines) != words and sorted(lines) == sorted(words)
    replies = {word: ChatCompletion.model_validate(each["response"]["body"]) for word, each in lines.items()}
    assert replies["é\u2028"].choices[0].message.content == "Re: é\u2028"
    assert [(request.batch, request.path) for request in provider.requests] == [(batch.id, CHAT)] * len(words)
    assert service.all[0].requests == provider.requests and service.all[0].headers["authorization"] == "Bearer sk-test"
    assert gpt.files.delete(batch.input_file_id).deleted and gpt.files.delete(batch.output_file_id).deleted
    assert not service.files
    with pytest.raises(openai.NotFoundError):
        gpt.files.delete(batch.input_file_id)


def test_an_openai_batch_can_be_for_the_responses_api(gpt):
    words = ["a", "tool", "cut"]
    lines = [line(word, url="/v1/responses", body={"model": "worker", "input": word}) for word in words]

    answers = read(gpt, second_look(gpt.batches, submit(gpt, lines, "/v1/responses")).output_file_id)

    plain, tool, cut = (Response.model_validate(answers[word]["response"]["body"]) for word in words)
    assert (plain.output_text, plain.usage.input_tokens) == ("Re: a", 100)
    assert (tool.output[-1].name, cut.incomplete_details.reason) == ("look", "max_output_tokens")


def test_openais_failed_and_expired_requests_are_in_the_error_file(gpt):
    batch = second_look(gpt.batches, submit(gpt, map(line, ["a", "bad", "dropped", "late"])))

    assert (batch.status, batch.request_counts.completed, batch.request_counts.failed) == ("expired", 1, 3)
    assert list(read(gpt, batch.output_file_id)) == ["a"]
    errors = read(gpt, batch.error_file_id)
    assert errors["bad"]["error"] is None and errors["bad"]["response"]["body"]["error"]["message"] == "Too long."
    assert [errors[word]["response"]["status_code"] for word in ("bad", "dropped")] == [400, 500]
    assert (errors["late"]["response"], errors["late"]["error"]["code"]) == (None, "batch_expired")


@pytest.mark.parametrize(
    ("lines", "code", "number"),
    [
        ([line("a"), line("a")], "duplicate_custom_id", 2),
        ([line("a"), line("b", "other")], "mismatched_model", 2),
        ([line("a", url="/chat/completions")], "invalid_url", 1),
        ([line("a", "live-only")], "model_not_found", 1),
        ([line("a", body=None)], "missing_required_parameter", 1),
        (["words"], "invalid_json_line", 1),
        ([], "empty_file", None),
    ],
)
def test_openai_takes_a_wrong_batch_and_fails_it_later(provider, service, gpt, lines, code, number):
    service.unsupported_models.add("live-only")
    batch = submit(gpt, lines)
    assert (batch.status, batch.errors) == ("validating", None)

    batch = second_look(gpt.batches, batch)

    assert (batch.status, [(error.code, error.line) for error in batch.errors.data]) == ("failed", [(code, number)])
    assert not provider.requests and list(service.files) == [batch.input_file_id]


def test_openai_refuses_a_wrong_file_name_endpoint_or_metadata_at_once(service, gpt):
    with pytest.raises(openai.BadRequestError, match="jsonl"):
        gpt.files.create(file=("requests.txt", b"{}"), purpose="batch")
    with pytest.raises(openai.BadRequestError, match="endpoint"):
        submit(gpt, [line("a")], "/chat/completions")
    with pytest.raises(openai.BadRequestError, match="metadata"):
        submit(gpt, [line("a")], metadata={"round": 1})
    assert not service.all


def test_openais_queue_has_room_for_each_model_and_frees_it_when_a_batch_ends(service, gpt):
    service.queue_limit, service.holds = 100, True
    foreign = service.add_foreign("openai", 99, model="worker")

    [error] = second_look(gpt.batches, submit(gpt, map(line, "ab"))).errors.data

    assert error.code == "token_limit_exceeded"
    assert f"Limit: {25 * len(json.dumps(question('a'))):,} enqueued tokens" in error.message
    assert second_look(gpt.batches, submit(gpt, [line(word, "other") for word in "ab"])).status == "in_progress"
    service.finish(foreign)
    assert second_look(gpt.batches, submit(gpt, map(line, "ab"))).status == "in_progress"


def test_a_cancelled_openai_batch_keeps_what_was_answered(provider, service, gpt):
    service.holds = True
    batch = submit(gpt, map(line, "abc"))
    service.work_on(service.all[0], 2)
    assert second_look(gpt.batches, batch).request_counts.completed == 2

    assert gpt.batches.cancel(batch.id).status == "cancelling"

    batch = gpt.batches.retrieve(batch.id)
    assert (batch.status, sorted(read(gpt, batch.output_file_id))) == ("cancelled", ["a", "b"])
    assert read(gpt, batch.error_file_id)["c"]["error"]["code"] == "batch_cancelled" and len(provider.requests) == 2
    with pytest.raises(openai.ConflictError):
        gpt.batches.cancel(batch.id)


def test_lists_are_newest_first_and_in_pages(service, gpt, claude):
    service.page_size = 2
    of_openai = [submit(gpt, [line("a")]) for _ in range(5)][::-1]
    of_anthropic = [claude.create(requests=items("a")).id for _ in range(5)][::-1]

    assert len(gpt.batches.list(limit=100).data) == 2 and len(claude.list(limit=1).data) == 1
    assert [batch.id for batch in gpt.batches.list()] == [batch.id for batch in of_openai]
    assert [file.id for file in gpt.files.list(purpose="batch")] == [batch.input_file_id for batch in of_openai]
    assert [batch.id for batch in claude.list()] == of_anthropic
    assert [batch.id for batch in claude.list(before_id=of_anthropic[3]).data] == of_anthropic[1:3]
    assert {batch.status for batch in gpt.batches.list()} == {"completed"}
    with pytest.raises(openai.BadRequestError):
        gpt.batches.list(limit=101)


def test_an_anthropic_batch_gives_each_kind_of_result_and_can_then_be_deleted(provider, service, claude):
    words = ["a", *REPLIES]
    batch = claude.create(requests=items(words))
    assert (batch.processing_status, batch.request_counts.processing, batch.results_url) == ("in_progress", 7, None)
    with pytest.raises(anthropic.BadRequestError):
        claude.delete(batch.id)

    counts = second_look(claude, batch).request_counts

    assert (counts.processing, counts.succeeded, counts.errored, counts.expired) == (0, 3, 3, 1)
    found = results(claude, batch)
    assert list(found) != words and found["late"].type == "expired"
    assert (found["a"].message.content[0].text, found["a"].message.usage.service_tier) == ("Re: a", "batch")
    errors = [found[word].error.error.type for word in ("bad", "busy", "dropped")]
    assert errors == ["invalid_request_error", "overloaded_error", "api_error"]
    assert {(request.batch, request.path) for request in provider.requests} == {(batch.id, "/v1/messages")}
    assert claude.delete(batch.id).message_batch_id == batch.id
    assert service.all[0].is_deleted and not claude.list().data
    with pytest.raises(anthropic.NotFoundError):
        claude.retrieve(batch.id)


def test_a_cancelled_anthropic_batch_keeps_what_was_answered(service, claude):
    service.holds = True
    batch = claude.create(requests=items("ab"))
    service.work_on(service.all[0], 1)
    assert second_look(claude, batch).request_counts.processing == 2

    assert claude.cancel(batch.id).processing_status == "canceling"

    assert {word: result.type for word, result in results(claude, batch).items()} == {"a": "succeeded", "b": "canceled"}
    with pytest.raises(anthropic.BadRequestError):
        claude.cancel(batch.id)


@pytest.mark.parametrize(
    ("words", "more"), [(["a:1"], {}), (["a" * 65], {}), (["a", "a"], {}), ([], {}), (["a"], {"metadata": {}})]
)
def test_anthropic_refuses_wrong_ids_and_metadata_at_once(service, claude, words, more):
    with pytest.raises(anthropic.BadRequestError):
        claude.create(requests=items(words), extra_body=more)
    assert not service.all


def test_anthropic_finds_a_wrong_parameter_only_when_it_works_on_the_request(provider, claude):
    batch = claude.create(requests=[{"custom_id": "a", "params": question("a") | {"stream": True}}])
    claude.retrieve(batch.id)

    assert results(claude, batch)["a"].error.error.type == "invalid_request_error" and not provider.requests


def test_anthropic_refuses_a_batch_while_its_queue_is_full(provider, service, claude):
    service.queue_limit = 3
    foreign = service.add_foreign("anthropic", 2)
    with pytest.raises(anthropic.RateLimitError):
        claude.create(requests=items("ab"))

    service.finish()

    assert claude.create(requests=items("ab")).processing_status == "in_progress"
    assert len(results(claude, foreign)) == 2 and not provider.requests


def test_a_server_with_no_batch_api_still_answers_ordinary_requests(provider, service, gpt, claude):
    service.is_offered = False

    with pytest.raises(openai.NotFoundError):
        upload(gpt, [line("a")])
    with pytest.raises(anthropic.NotFoundError):
        claude.list()
    assert gpt.chat.completions.create(**question("a")).choices[0].message.content == "Re: a"
    assert [request.batch for request in provider.requests] == [None]


def test_the_hook_sees_both_moments_of_each_step(service, gpt):
    seen = []
    service.on_step = lambda step, moment: seen.append((step, moment))

    batch = submit(gpt, [line("a")])
    gpt.batches.list()
    gpt.batches.cancel(batch.id)
    read(gpt, gpt.batches.retrieve(batch.id).error_file_id)
    gpt.files.delete(batch.input_file_id)

    steps = ["upload", "create", "list", "cancel", "retrieve", "results", "delete"]
    assert seen == [(step, moment) for step in steps for moment in ("before", "after")]


@pytest.mark.parametrize(("when", "created"), [("before", 0), ("after", 1)])
@pytest.mark.parametrize(
    ("reply", "error"), [(wire.Hangup(), anthropic.APIConnectionError), (wire.Refuse(429), anthropic.RateLimitError)]
)
def test_the_hook_replaces_a_reply_before_or_after_the_change(service, claude, when, created, reply, error):
    service.on_step = lambda step, moment: moment == when and reply

    with pytest.raises(error):
        claude.create(requests=items("a"))
    assert len(service.all) == created


def test_a_body_may_come_in_chunks(provider, service):
    whole = httpx.Request(
        "POST", f"{provider.url}/v1/files", data={"purpose": "batch"}, files={"file": ("a.jsonl", b"{}\r\n")}
    )
    content = whole.read()

    reply = httpx.post(
        whole.url, content=iter([content[:70], content[70:]]), headers={"Content-Type": whole.headers["Content-Type"]}
    )

    assert reply.request.headers["Transfer-Encoding"] == "chunked"
    assert service.files[reply.json()["id"]].content == b"{}\r\n"


@pytest.mark.parametrize("rest", [b"Content-Length: 9\r\n\r\nhalf", b"Transfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n"])
def test_a_body_that_is_cut_short_is_no_step(provider, service, rest):
    seen = []
    service.on_step = lambda step, moment: seen.append(step)

    with socket.create_connection(("127.0.0.1", urlsplit(provider.url).port), timeout=5) as connection:
        connection.sendall(b"POST /v1/files HTTP/1.1\r\n" + rest)
        connection.shutdown(socket.SHUT_WR)
        assert connection.recv(1) == b""
    assert not seen
