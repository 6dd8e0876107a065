"""Writes tests/readers/logs/samples by running real clients and loggers against a scripted provider.

Run: python scripts/log_samples.py CURRENT OTEL OLD PHOENIX, with the path of `python` in four environments. The last
has arize-phoenix and opentelemetry-sdk<1.42. The others have openai, opentelemetry-sdk and
opentelemetry-exporter-otlp-proto-http, and:

    CURRENT  anthropic, langfuse, opentelemetry-instrumentation-{openai,anthropic} (which are OpenLLMetry's),
             openinference-instrumentation-{openai,anthropic}
    OTEL     opentelemetry-instrumentation-openai-v2, opentelemetry-util-genai==0.4b0, httpx
    OLD      openai<2, anthropic<0.60, wrapt<2, opentelemetry-instrumentation-{openai,anthropic}==0.40.14

Every sample has the same six calls. The script runs itself in those environments, once for each sample. Batch
files, fine-tuning files and Langfuse's exports need a vendor's server, so they follow the published schemas.
"""

import base64
import contextlib
import csv
import importlib
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

TESTS = Path(__file__).parents[1] / "tests"
SAMPLES = TESTS / "readers/logs/samples"
sys.path.insert(0, str(TESTS))

from support.provider import Provider  # noqa: E402
from support.wire import Raw, Refuse, Say, Usage  # noqa: E402

SPAN_IDS = ("traceId", "spanId", "parentSpanId")
KEY = "sk-made-up-0a1b2c3d4e5f6a7b8c9d"
GPT, CLAUDE = "gpt-4.1-mini", "claude-sonnet-4-5"
SYSTEM = "Sort the ticket."
TICKET, FOLLOW_UP = "I was charged twice, 12 € each.", "And the app crashes."
INVOICE, ORDER, FAILING = "Invoice 7 is for 12 euros.", "Where is order 7?", "This one fails."
TOTAL = {
    "type": "object",
    "properties": {"total": {"type": "number"}},
    "required": ["total"],
    "additionalProperties": False,
}
FIND_ORDER = {"name": "find_order", "description": "Looks up an order."}
ORDER_ID = {"type": "object", "properties": {"order": {"type": "integer"}}, "required": ["order"]}
ARGUMENTS, RESULT = {"order": 7}, "shipped"


def user(content):
    return {"role": "user", "content": content}


SECOND_TURN = [user(TICKET), {"role": "assistant", "content": "billing"}, user(FOLLOW_UP)]


def chat_requests():
    system = {"role": "system", "content": SYSTEM}
    tools = [{"type": "function", "function": FIND_ORDER | {"parameters": ORDER_ID}}]
    call = {"id": "call_0", "type": "function", "function": {"name": "find_order", "arguments": json.dumps(ARGUMENTS)}}
    used = [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_0", "content": RESULT},
    ]
    structured = {"type": "json_schema", "json_schema": {"name": "invoice", "schema": TOTAL, "strict": True}}
    requests = [
        {"messages": [system, user(TICKET)], "temperature": 0.2, "max_tokens": 50},
        {"messages": [system, *SECOND_TURN]},
        {"messages": [user(INVOICE)], "response_format": structured},
        {"messages": [user(ORDER)], "tools": tools, "tool_choice": "required"},
        {"messages": [user(ORDER), *used], "tools": tools},
        {"messages": [user(FAILING)]},
    ]
    return [{"model": GPT} | request for request in requests]


def responses_requests():
    tools = [{"type": "function", **FIND_ORDER, "parameters": ORDER_ID}]
    used = [
        {"type": "function_call", "call_id": "call_0", "name": "find_order", "arguments": json.dumps(ARGUMENTS)},
        {"type": "function_call_output", "call_id": "call_0", "output": RESULT},
    ]
    structured = {"type": "json_schema", "name": "invoice", "schema": TOTAL, "strict": True}
    requests = [
        {"instructions": SYSTEM, "input": TICKET, "temperature": 0.2, "max_output_tokens": 50},
        {"instructions": SYSTEM, "input": SECOND_TURN},
        {"input": INVOICE, "text": {"format": structured}},
        {"input": ORDER, "tools": tools, "tool_choice": "required"},
        {"input": [user(ORDER), *used], "tools": tools},
        {"input": FAILING},
    ]
    return [{"model": GPT} | request for request in requests]


def anthropic_requests(is_old=False):
    tools = [FIND_ORDER | {"input_schema": ORDER_ID}]
    used = [
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "call_0", "name": "find_order", "input": ARGUMENTS}],
        },
        user([{"type": "tool_result", "tool_use_id": "call_0", "content": RESULT}]),
    ]
    blocks = [{"type": "text", "text": SYSTEM, "cache_control": {"type": "ephemeral"}}]
    structured = {"output_config": {"format": {"type": "json_schema", "schema": TOTAL}}}
    # Each client takes only the parameters of its time by name.
    warm = {"temperature": 0.2} if is_old else {"extra_body": {"temperature": 0.2}}
    requests = [
        {"system": blocks, "messages": [user(TICKET)], **warm},
        {"system": SYSTEM, "messages": SECOND_TURN},
        {"messages": [user(INVOICE)], **({"extra_body": structured} if is_old else structured)},
        {"messages": [user(ORDER)], "tools": tools, "tool_choice": {"type": "any"}},
        {"messages": [user(ORDER), *used], "tools": tools},
        {"messages": [user(FAILING)]},
    ]
    return [{"model": CLAUDE, "max_tokens": 50} | request for request in requests]


def script(request):
    sent = json.dumps(request.body)
    if FAILING in sent:
        return Refuse(400, "The request was refused.", "invalid_request_error")
    texts = {RESULT: "It has shipped.", ORDER: None, INVOICE: '{"total": 12}', FOLLOW_UP: "bug", "": "billing"}
    number, text = next((n, text) for n, (word, text) in enumerate(texts.items()) if word in sent)
    usage = Usage(100, 20, cache_read=30, cache_write=10 if request.is_anthropic else 0)
    say = Say(text, usage=usage, tool_calls=[] if text else [("find_order", ARGUMENTS)])
    body = responses_body(request, text) if request.path.endswith("/responses") else say.render(request)[2]
    return Raw(body | {"id": f"reply-{5 - number}"}, delay=0.05)


def responses_body(request, text):
    call = {"type": "function_call", "call_id": "call_0", "name": "find_order", "arguments": json.dumps(ARGUMENTS)}
    parts = [{"type": "output_text", "text": text, "annotations": []}]
    item = {"type": "message", "role": "assistant", "content": parts} if text else call
    usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
    details = {"input_tokens_details": {"cached_tokens": 30}, "output_tokens_details": {"reasoning_tokens": 0}}
    return {
        "object": "response",
        "created_at": 1,
        "status": "completed",
        "model": request.model,
        "output": [item | {"id": "item", "status": "completed"}],
        "usage": usage | details,
        "instructions": request.body.get("instructions"),
        "tools": request.body.get("tools", []),
        "tool_choice": request.body.get("tool_choice", "auto"),
        "parallel_tool_calls": True,
    }


def client(api, url):
    """The function that sends a request, and the requests."""
    if api == "anthropic":
        import anthropic

        send = anthropic.Anthropic(base_url=url, api_key=KEY).messages.create
        return send, anthropic_requests(is_old=anthropic.__version__.startswith("0."))
    import openai

    own = openai.OpenAI(base_url=f"{url}/v1", api_key=KEY)
    if api == "responses":
        return own.responses.create, responses_requests()
    return own.chat.completions.create, chat_requests()


def pairs(api, url):
    send, requests = client(api, url)
    for number, request in enumerate(requests, 1):
        started = time.monotonic()
        try:
            raw, status = send(**request).to_dict(), 200
        except Exception as error:
            raw, status = error.response.json(), error.status_code
        request |= request.pop("extra_body", {})
        yield {
            "id": f"call-{number}",
            "session_id": "chat-1",
            "latency_ms": round((time.monotonic() - started) * 1000),
            "metadata": {"plan": "pro"},
            "request": request,
            "response": raw,
            "status_code": status,
        }


def spans(library, api, url):
    """As the Collector's file exporter writes them."""
    from google.protobuf.json_format import MessageToDict
    from opentelemetry import trace
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    exporter, tracing = InMemorySpanExporter(), TracerProvider(resource=Resource({"service.name": "support"}))
    tracing.add_span_processor(SimpleSpanProcessor(exporter))
    trace.set_tracer_provider(tracing)
    with instrumented(library, api, url):
        send, requests = client(api, url)
        with tracing.get_tracer("support").start_as_current_span("handle ticket"):
            for request in requests:
                with contextlib.suppress(Exception):
                    send(**request)
    document = MessageToDict(encode_spans(exporter.get_finished_spans()), use_integers_for_enums=True)
    for span in spans_in(document):
        # OTLP departs from protobuf's JSON here.
        span |= {key: base64.b64decode(span[key]).hex() for key in SPAN_IDS if key in span}
        for event in span.get("events", ()):  # A stack trace has this machine's paths.
            event["attributes"] = [pair for pair in event["attributes"] if pair["key"] != "exception.stacktrace"]
    yield document


def instrumented(library, api, url):
    if library == "own":  # Anthropic's client writes spans by itself.
        return contextlib.nullcontext()
    if library == "langfuse":
        import langfuse.openai
        from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

        langfuse.Langfuse(public_key="pk", secret_key="sk", base_url=url, span_exporter=InMemorySpanExporter())
        return langfuse.propagate_attributes(session_id="chat-1", metadata={"plan": "pro"})
    vendor, name = ("anthropic", "Anthropic") if api == "anthropic" else ("openai", "OpenAI")
    module = {
        "otel": f"opentelemetry.instrumentation.{vendor}_v2",
        "openllmetry": f"opentelemetry.instrumentation.{vendor}",
        "openinference": f"openinference.instrumentation.{vendor}",
    }[library]
    getattr(importlib.import_module(module), f"{name}Instrumentor")().instrument()
    if library == "openinference":
        from openinference.instrumentation import using_attributes

        return using_attributes(session_id="chat-1", metadata={"plan": "pro"})
    return contextlib.nullcontext()


def litellm_payloads(api, url, setting=None):
    import asyncio

    import litellm
    from litellm.integrations.custom_logger import CustomLogger

    payloads = []

    class Logger(CustomLogger):
        async def async_log_success_event(self, kwargs, response_obj, start_time, end_time):
            payloads.append(kwargs["standard_logging_object"])

        async_log_failure_event = async_log_success_event

    litellm.callbacks, litellm.suppress_debug_info = [Logger()], True
    litellm.turn_off_message_logging = setting == "redacted"
    send, requests, own = {
        "chat": (litellm.acompletion, chat_requests(), {"api_base": f"{url}/v1"}),
        "claude": (litellm.acompletion, chat_requests(), {"api_base": url, "model": f"anthropic/{CLAUDE}"}),
        "responses": (litellm.aresponses, responses_requests(), {"api_base": f"{url}/v1"}),
        "anthropic": (litellm.anthropic.messages.acreate, anthropic_requests(is_old=True), {"api_base": url}),
    }[api]
    if setting == "cached":
        litellm.cache, requests = litellm.Cache(), requests[:1] * 2

    async def call():
        for request in requests[:1] if setting == "redacted" else requests:
            request = request | request.get("extra_body", {}) | own
            request.pop("extra_body", None)
            with contextlib.suppress(Exception):
                await send(**request, api_key=KEY, litellm_session_id="chat-1")
            await asyncio.sleep(0.3)  # It logs in the background.

    asyncio.run(call())
    for payload in payloads:
        payload["error_information"]["traceback"] = ""  # It has this machine's paths.
        payload["model_map_information"]["model_map_value"] = None  # It is most of the payload.
        yield payload


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def phoenix_exports():
    """Sends OpenInference's sample to a Phoenix server, and exports it in both ways."""
    import httpx
    from google.protobuf.json_format import ParseDict
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
    from phoenix.client import Client

    (document,) = read_lines("openinference-chat.jsonl")
    for span in spans_in(document):
        span |= {key: base64.b64encode(bytes.fromhex(span[key])).decode() for key in SPAN_IDS if key in span}
    port = free_port()
    variables = {"PHOENIX_HOST": "127.0.0.1", "PHOENIX_PORT": str(port), "PHOENIX_GRPC_PORT": str(free_port())}
    variables |= {"PHOENIX_TELEMETRY_ENABLED": "false", "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false"}
    command = [sys.executable, "-m", "phoenix.server.main", "serve"]
    server = subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.DEVNULL)
    url, body = f"http://127.0.0.1:{port}", ParseDict(document, ExportTraceServiceRequest()).SerializeToString()
    try:
        while server.poll() is None:
            with contextlib.suppress(httpx.TransportError):
                httpx.post(f"{url}/v1/traces", content=body, headers={"content-type": "application/x-protobuf"})
                break
            time.sleep(1)
        time.sleep(5)  # It stores them in the background.
        own = Client(base_url=url).spans
        listed = sorted(own.get_spans(project_identifier="default"), key=lambda span: span["start_time"])
        write_document("phoenix-api.json", listed)
        frame = own.get_spans_dataframe(project_identifier="default").sort_values("start_time")
        return map(json.loads, frame.to_json(orient="records", lines=True).splitlines())
    finally:
        server.terminate()
        server.wait()


def write_batch_and_fine_tuning():
    pairs = read_lines("pairs-chat.jsonl")
    request = {"method": "POST", "url": "/v1/chat/completions"}
    write_lines("batch-input.jsonl", [{"custom_id": pair["id"], **request, "body": pair["request"]} for pair in pairs])
    results = [
        {
            "id": f"batch_req_{number}",
            "custom_id": pair["id"],
            "response": {"status_code": pair["status_code"], "request_id": f"req_{number}", "body": pair["response"]},
            "error": None,
        }
        for number, pair in enumerate(pairs, 1)
    ]
    write_lines("batch-output.jsonl", reversed(results))
    examples = [
        {"messages": [*pair["request"]["messages"], pair["response"]["choices"][0]["message"]]}
        | {name: value for name, value in pair["request"].items() if name == "tools"}
        for pair in pairs[:-1]
    ]
    write_lines("fine-tuning.jsonl", examples)


def langfuse_observation(span):
    """What Langfuse's server makes of a span of its SDK."""
    sent = {pair["key"].removeprefix("langfuse.observation."): pair["value"] for pair in span["attributes"]}
    sent = {name: value.get("stringValue") for name, value in sent.items()}
    start, end = (datetime.fromtimestamp(int(span[f"{at}TimeUnixNano"]) / 1e9, UTC) for at in ("start", "end"))
    is_answered = "output" in sent
    format = json.loads(sent.get("metadata.response_format", "null"))
    return {
        "id": span["spanId"],
        "traceId": span["traceId"],
        "parentObservationId": span["parentSpanId"],
        "sessionId": sent["session.id"],
        "type": "GENERATION",
        "name": span["name"],
        "startTime": start.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "endTime": end.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "latency": round((end - start).total_seconds(), 3),
        "level": sent.get("level", "DEFAULT"),
        "statusMessage": sent.get("status_message"),
        "model": sent.get("model.name", GPT),
        "modelParameters": json.loads(sent["model.parameters"]),
        "input": json.loads(sent["input"]),
        "output": json.loads(sent.get("output", "null")),
        "metadata": {"plan": "pro"} | ({"response_format": format} if format else {}),
        "usageDetails": {"input": 70, "input_cached_tokens": 30, "output": 20, "total": 120} if is_answered else {},
        "costDetails": {"total": 0.000063} if is_answered else {},
    }


def write_langfuse_exports():
    (document,) = read_lines("langfuse-spans-chat.jsonl")
    observations = [langfuse_observation(span) for span in spans_in(document) if "parentSpanId" in span]
    write_document("langfuse-api.json", {"data": observations, "meta": {"page": 1, "totalPages": 1}})
    with (SAMPLES / "langfuse-app.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, observations[0], quoting=csv.QUOTE_ALL, lineterminator="\n")
        table.writeheader()
        for row in observations:
            table.writerow(
                {name: json.dumps(cell) if type(cell) in (dict, list) else cell for name, cell in row.items()}
            )
    for row in observations:
        row["providedModelName"] = row.pop("model")
        row |= {name: json.dumps(row[name]) if row[name] else "" for name in ("input", "output", "modelParameters")}
        row |= {name: row[name].replace("T", " ").replace("Z", "000") for name in ("startTime", "endTime")}
    snake = [{re.sub("[A-Z]", r"_\g<0>", name).lower(): cell for name, cell in row.items()} for row in observations]
    write_lines("langfuse-blob.jsonl", snake)


def spans_in(document):
    return [span for own in document["resourceSpans"] for scope in own["scopeSpans"] for span in scope["spans"]]


def read_lines(name):
    return [json.loads(line) for line in (SAMPLES / name).read_text(encoding="utf-8").splitlines()]


def write_document(name, document):
    (SAMPLES / name).write_text(json.dumps(document, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")


def write_lines(name, records):
    text = "".join(json.dumps(record, ensure_ascii=False, default=str) + "\n" for record in records)
    (SAMPLES / name).write_text(re.sub(r"127\.0\.0\.1:\d+", "127.0.0.1:8000", text), encoding="utf-8")


def record(name, kind, *arguments):
    kinds = {"pairs": pairs, "spans": spans, "litellm": litellm_payloads, "phoenix": phoenix_exports}
    write_lines(name, kinds[kind](*arguments))


def main(current, otel, old, phoenix):
    provider = Provider()
    provider.script = script
    url = provider.url

    def run(python, name, *arguments, **variables):
        with tempfile.TemporaryDirectory() as home:
            variables |= {
                "HOME": home,
                "LITELLM_LOCAL_MODEL_COST_MAP": "True",
                "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
            }
            command = [python, __file__, "--record", f"{name}.jsonl", *arguments]
            subprocess.run(command, env=variables, cwd=home, check=True)

    for api in ("chat", "responses", "anthropic"):
        run(current, f"pairs-{api}", "pairs", api, url)
        run(current, f"openllmetry-{api}", "spans", "openllmetry", api, url)
        run(current, f"openinference-{api}", "spans", "openinference", api, url)
        if api != "responses":
            run(old, f"openllmetry-indexed-{api}", "spans", "openllmetry", api, url)
        run(sys.executable, f"litellm-{api}", "litellm", api, url)
    latest = {"OTEL_SEMCONV_STABILITY_OPT_IN": "gen_ai_latest_experimental"}
    content = {"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "SPAN_ONLY"}
    run(otel, "otel-chat", "spans", "otel", "chat", url, **latest, **content)
    run(
        current,
        "otel-anthropic",
        "spans",
        "own",
        "anthropic",
        url,
        ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE="content",
    )
    for api in ("chat", "responses"):
        run(current, f"langfuse-spans-{api}", "spans", "langfuse", api, url)
    run(sys.executable, "litellm-claude", "litellm", "claude", url)
    run(sys.executable, "litellm-cached", "litellm", "chat", url, "cached")

    run(otel, "hidden-otel", "spans", "otel", "chat", url)
    run(current, "hidden-openllmetry", "spans", "openllmetry", "chat", url, TRACELOOP_TRACE_CONTENT="false")
    run(current, "hidden-openinference", "spans", "openinference", "chat", url, OPENINFERENCE_HIDE_INPUTS="true")
    run(sys.executable, "hidden-litellm", "litellm", "chat", url, "redacted")
    run(current, "hidden-anthropic", "spans", "own", "anthropic", url)
    provider.close()

    run(phoenix, "phoenix-frame", "phoenix")
    write_batch_and_fine_tuning()
    write_langfuse_exports()


if __name__ == "__main__":
    record(*sys.argv[2:]) if sys.argv[1] == "--record" else main(*sys.argv[1:])
