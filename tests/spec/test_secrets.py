import base64
import json
import os
import re
from pathlib import Path

import duckdb
import psutil
import pytest

from support.benchmarks import MODEL, PRICE, tasks, write_benchmark
from support.cases import FORMATS, is_judge, write_cases
from support.cli import finish
from support.gateway import ask
from support.provider import verdict
from support.wire import Raw, Refuse, try_again
from worthit.flows.prefect.server import PrivateServer
from worthit.runtime.model_calls import secrets_of
from worthit.spec.model_settings import ModelSettings
from worthit.spec.secrets import Secrets

CONTROL_CODES = "\x1b]0;title\x07\x1b[2J\x9b31m\r\x08\u202e"
RAW_CODE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


def leaky_benchmark(provider, monkeypatch):
    """A key in each place that can hold one, and a provider that echoes all it gets. Every key holds `hush`."""
    monkeypatch.setenv("OPENAI_API_KEY", "sk-usual-hush-0123456789")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-other-hush-0123456789")
    monkeypatch.setenv("ODDLY_NAMED", 'named-"hush"-0123456789')
    params = {"extra_headers": {"X-Gate": "Bearer header-hush-0123456789"}, "extra_body": {"auth_token": "hush-" * 4}}
    models = {
        MODEL: {"api_base": provider.url.replace("//", "//me:password-hush-0123@") + "/v1", "params": params},
        "openai/path": {"api_base": f"{provider.url}/sk-path-hush-0123456789/v1", "api_key_env": "ODDLY_NAMED"},
        "openai/query": {"api_base": f"{provider.url}/v1?key=query-hush-0123456789"},
        "anthropic/other": {},
    }
    seen = set()

    def script(request):
        echo = f"{request.path} {' '.join(request.headers.values())} {request.body.get('auth_token')}"
        if "Question 2" in request.text:
            return Refuse(401, f"Bad key: {echo}")
        if request.model not in seen:
            seen.add(request.model)
            return try_again(500, echo)
        return verdict(True, False).replace("reason 1", json.dumps(echo)[1:-1]) if is_judge(request) else echo

    provider.script = script
    models = {model: settings | {"price": PRICE} for model, settings in models.items()}
    return write_benchmark(models=models, baseline_models=list(models), tasks=tasks(3), concurrency=1)


def stored_text(home):
    with duckdb.connect(home / "warehouse.duckdb", read_only=True) as connection:
        tables = connection.sql("select schema_name || '.' || table_name from duckdb_tables()").fetchall()
        return str([connection.sql(f"select t::varchar from {name} as t").fetchall() for (name,) in tables])


def files_text(folder):
    return "".join(path.read_text("latin-1") for path in Path(folder).rglob("*") if path.is_file())


def assert_no_key(text):
    assert not re.findall(".{0,60}hush.{0,20}", text)
    assert base64.b64encode(b"me:password-hush-0123").decode() not in text


def test_no_key_is_stored_or_shown(cli, provider, home, monkeypatch):
    file, journals = leaky_benchmark(provider, monkeypatch), []
    script = provider.script
    provider.script = lambda request: journals.append(files_text(home / "journals")) or script(request)
    ended = cli("run", file, code=3)

    assert len(set(re.findall(r"(\w+)\W+hush", str(provider.requests)))) >= 6
    for text in (ended.words, stored_text(home), journals[-1]):
        assert "[masked]" in text
        assert_no_key(text)
    assert "--benchmark FILE" in cli("resume", "latest", code=2).words


@pytest.mark.slow
def test_no_key_reaches_a_log_or_the_users_prefect_server(cli, provider, monkeypatch):
    server = PrivateServer()
    try:
        settings = {"PREFECT_API_URL": server.url, "PREFECT_LOGGING_LEVEL": "DEBUG", "PREFECT_HOME": "prefect"}
        file = leaky_benchmark(provider, monkeypatch)
        ended = finish(cli.start("run", file, env=os.environ | settings))
        known_to_prefect = files_text(psutil.Process(server.pid).cwd())
    finally:
        server.stop()

    assert ended.code == 3 and "worthit-sweep" in known_to_prefect
    assert_no_key(known_to_prefect + ended.words)


@pytest.mark.parametrize(("vendor", "path"), [("openai", "/v1"), ("anthropic", "")])
def test_a_login_in_the_address_is_sent_as_basic_authentication(provider, monkeypatch, vendor, path):
    address = provider.url.replace("//", "//me:a%2Fhush@") + path
    assert ask(f"{vendor}/worker", api_base=address)[0].answer
    assert provider.requests[0].headers["authorization"] == f"Basic {base64.b64encode(b'me:a/hush').decode()}"

    # litellm reads its own variables itself, and fails on a login there: that is no outage to wait out.
    monkeypatch.setenv(f"{vendor.upper()}_API_BASE", address)
    failure, [_] = ask(f"{vendor}/worker")
    assert_no_key(str(failure))


@pytest.mark.parametrize("vendor", FORMATS)
def test_a_key_is_masked_before_a_long_error_is_cut(provider, vendor):
    key = os.environ[f"{vendor.upper()}_API_KEY"]
    provider.script = lambda request: Raw(f"{'x' * 570} {key}", 401)
    assert key[:8] not in str(ask(f"{vendor}/worker")[0])


@pytest.mark.parametrize(
    "key", ['with"quote\\0123456789', "/starts/with/a/slash/0123", "01234567890123456789", "a+b/c=" * 3]
)
def test_a_key_of_any_shape_is_masked_in_stored_json(monkeypatch, key):
    monkeypatch.setenv("SOME_SECRET", f"{key}\n")
    assert Secrets().mask(json.dumps([key, json.dumps(key)])) == json.dumps(["[masked]", '"[masked]"'])


def test_ordinary_words_are_not_masked_in_an_answer(monkeypatch):
    monkeypatch.setenv("API_KEY_HEADER", "Authorization")
    monkeypatch.setenv("OLLAMA_API_KEY", "ollama")
    params = {"extra_headers": {"HTTP-Referer": "https://example.com"}, "thinking_token_budget": 1024}
    settings = ModelSettings(params=params)
    answer = "Send an Authorization header to ollama at https://example.com."

    assert secrets_of({MODEL: settings}).mask(answer) == answer
    assert settings.masked() == settings


@pytest.mark.parametrize(
    "settings",
    [
        {"api_key": "sk-hush"},
        {"params": {"api_key": "sk-hush"}},
        {"api_key_env": "sk-hush"},
        {"api_key_env": "gsk_hushAbCdEf0123456789abcdef"},
        {"api_base": "me:hush@127.0.0.1"},
        {"api_base": "http://me:hush/more@127.0.0.1"},
    ],
)
def test_a_key_put_in_the_wrong_place_is_refused_and_not_shown(cli, provider, settings):
    assert_no_key(cli("run", write_benchmark(models={MODEL: settings}), code=2).words)


@pytest.mark.slow
def test_control_codes_in_a_models_text_never_reach_the_terminal(cli, provider):
    answers = {"odd": [f"Answer{CONTROL_CODES}"]} | {f"plain-{n}": ["An answer."] for n in range(3)}
    answers["last"] = [*[try_again(500, CONTROL_CODES)] * 4, Refuse(401, CONTROL_CODES)]
    verdicts = {"odd": [verdict(True, True).replace("reason 1", json.dumps(CONTROL_CODES)[1:-1])]}
    shown = [cli("run", write_cases(provider, "openai", answers, verdicts), code=3)]
    for format in ("table", "markdown", "json"):
        shown.append(cli("show", "latest", "--task", "odd", "--format", format))
        shown.append(cli("sql", "select response, error from calls", "--format", format))

    for ended in shown:
        assert "0;title" in ended.words
        assert not RAW_CODE.findall(ended.out + ended.err)
