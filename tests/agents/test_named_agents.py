"""The claude and codex adapters, against stand-ins that print what those programs do."""

import json
import shlex

import pytest

from support.agents import install, sh, task
from worthit.processes.commands import Ended
from worthit.stages.generate.solvers.coding_agent.adapters import account_of


def tokens(fresh, read, written, output, cost):
    keys = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens", "costUSD")
    return dict(zip(keys, (fresh, read, written, output, cost), strict=True))


def result(**keys):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 200, "cache_creation_input_tokens": 30, "output_tokens": 4}
    usual = {"type": "result", "subtype": "success", "is_error": False, "total_cost_usd": 0.31, "usage": usage}
    return json.dumps(usual | {"result": "I added the rate limit and /login."} | keys)


def api_error(message):
    return result(is_error=True, result=f"API Error: {message}", api_error_status=None)


def events(*lines):
    return "\n".join(map(json.dumps, [{"type": "thread.started", "thread_id": "t"}, {"type": "turn.started"}, *lines]))


def failed_turn(message):
    return events({"type": "error", "message": message}, {"type": "turn.failed", "error": {"message": message}})


DONE = {"type": "turn.completed", "usage": {"input_tokens": 500, "cached_input_tokens": 300, "output_tokens": 20}}
SETTINGS = ["--model", "big", "--effort", "high", "--budget", "0.5"]


def run_stand_in(cli, repository, machine, agent, output):
    install(machine, agent, f"printf '%s\\n' \"$@\" >&2; cat; touch done; printf %s {shlex.quote(output)}")
    manifest = repository.manifest({"id": "a", "prompt": "--do it", "verify": sh("test -f done")}, agent=agent)
    report = cli.json("bench", "run", "--tasks", manifest, "--yes", *SETTINGS)
    [call] = cli.sql("select model, input_tokens, cached_tokens, output_tokens, cost_usd from calls")
    return report["sides"][0], list(call.values()), cli.json("show")[0]["details"]["stderr"].splitlines()


@pytest.mark.slow
def test_claude_gets_the_settings_and_its_usage_is_read(cli, repository, machine):
    models = {"small": tokens(5, 0, 0, 1, 0.01), "big-1": tokens(10, 200, 30, 4, 0.3)}
    side, call, arguments = run_stand_in(cli, repository, machine, "claude", result(modelUsage=models))

    assert " ".join(arguments[:-1]) == (
        "--print --output-format stream-json --verbose --permission-mode acceptEdits --allowedTools Bash"
        " --model big --effort high --max-budget-usd 0.5 --"
    )
    assert arguments[-1] == "--do it"
    assert call == ["big-1", 245, 200, 5, 0.31]
    assert (side["verified"], side["tokensPerTrial"]) == (1, 250)


@pytest.mark.slow
def test_codex_gets_the_settings_and_its_cost_stays_unknown(cli, repository, machine):
    retried = events({"type": "error", "message": "Reconnecting... 1/5 (stream disconnected)"}, DONE)
    side, call, arguments = run_stand_in(cli, repository, machine, "codex", retried)

    trust = arguments.pop(5)
    assert trust.startswith(f'projects={{"{machine}/tmp/') and trust.endswith('/clone"={trust_level="trusted"}}')
    assert " ".join(arguments) == (
        'exec --json --sandbox workspace-write --config --model big --config model_reasoning_effort="high" -- --do it'
    )
    assert call == [None, 500, 300, 20, None]
    assert (side["verified"], side["tokensPerTrial"], side["costPerTrialUsd"]) == (1, 520, None)


@pytest.mark.parametrize(
    ("agent", "stdout", "stderr", "is_outage"),
    [
        ("claude", result(is_error=True, result="Not logged in · Please run /login"), "", True),
        ("claude", result(is_error=True, result="You've hit your limit · resets 3pm"), "", True),
        ("claude", result(is_error=True, result="Credit balance is too low"), "", True),
        ("claude", result(is_error=True, result="API Error", api_error_status=529), "", True),
        ("claude", result(is_error=True, result=None, errors=["OAuth token has expired."]), "", True),
        ("claude", "Invalid API key · Please run /login", "", True),
        ("claude", api_error("Stream idle timeout - partial response received"), "", True),
        ("claude", api_error("Connection closed mid-response. The response above may be incomplete."), "", True),
        ("claude", api_error("The socket connection was closed unexpectedly."), "", True),
        ("claude", result(is_error=True, result="New words.", api_error="tls_untrusted_ca"), "", True),
        ("claude", api_error("Claude's response exceeded the 32000 output token maximum."), "", False),
        ("claude", result(is_error=True, result="Prompt is too long", api_error_status=400), "", False),
        ("claude", result(), "", False),
        ("claude", "", "Segmentation fault", False),
        ("codex", failed_turn("You've hit your usage limit. Try again later."), "", True),
        ("codex", failed_turn("unexpected status 401 Unauthorized: Missing bearer"), "", True),
        ("codex", events({"type": "error", "message": "Quota exceeded."}), "", True),
        ("codex", "", "Not logged in", True),
        ("codex", failed_turn('{"detail":"The \'x\' model is not supported when using Codex."}'), "", True),
        ("codex", failed_turn('{"detail":"The \'x\' model requires a newer version of Codex."}'), "", True),
        ("codex", failed_turn("To use Codex with your ChatGPT plan, upgrade to Plus."), "", True),
        ("codex", failed_turn("Your input exceeds the context window of this model."), "", False),
        ("codex", events({"type": "item.completed", "item": {"text": "401 Unauthorized"}}), "", False),
        (None, "Not logged in", "rate limit", False),
    ],
)
def test_only_a_named_agents_own_login_or_limit_error_is_an_outage(agent, stdout, stderr, is_outage):
    assert account_of(agent, Ended(1, stdout, stderr)).is_outage == is_outage


@pytest.mark.parametrize(("subtype", "limiter"), [("error_max_turns", "turns"), ("error_max_budget_usd", "budget")])
def test_claudes_own_limits_are_limiters(subtype, limiter):
    account = account_of("claude", Ended(1, result(subtype=subtype, is_error=True, result=None)))
    assert (account.metrics.limiter, account.metrics.cost_usd, account.is_outage) == (limiter, 0.31, False)


@pytest.mark.parametrize("output", [f'[{{"type": "system"}}, {result()}]', f"An update is ready.\n{result()}\n"])
def test_claudes_result_is_found_among_other_output(output):
    assert account_of("claude", Ended(0, output)).metrics.tokens == 244


@pytest.mark.parametrize("output", ["Done.", "[" * 100_000, result(usage=[1], modelUsage=3, total_cost_usd="free")])
def test_output_of_another_shape_leaves_usage_unknown(output):
    metrics = account_of("claude", Ended(0, output)).metrics
    assert (metrics.tokens, metrics.cost_usd) == (None, None)


@pytest.mark.slow
def test_a_command_reports_an_outage_with_75_and_a_verifier_cannot(cli, repository, signals):
    repository.project(sandbox={"read": [str(signals)]})
    down = f"test -e {signals}/up || {{ echo the gateway is down >&2; exit 75; }}"
    late = task("late", "trap 'exit 75' TERM; sleep 60 & wait", timeoutMs=300)
    manifest = repository.manifest(task("wrong", verify="exit 75"), late, task("down", down))

    stopped = cli.json("bench", "run", "--tasks", manifest, "--yes", code=3)

    statuses = {row["task_id"]: row["status"] for row in cli.sql("select task_id, status from trials")}
    assert statuses == {"wrong": "ok", "late": "failed", "down": "incomplete"}
    assert "the gateway is down" in stopped["warnings"][0] and "`auth`" not in stopped["warnings"][0]
    (signals / "up").touch()
    assert cli.json("resume", "latest")["sides"][0]["verified"] == 1


@pytest.mark.slow
def test_the_clone_is_trusted_for_a_wrapper_too_and_a_given_state_is_kept(cli, repository):
    repository.write({".claude/settings.json": "{}", "state.json": '{"mcpServers": {"docs": {}}}'})
    repository.project(profiles={"p": {"extends": "current", "home": {".claude.json": "state.json"}}})
    manifest = repository.manifest(task("a", "pwd; cat ~/.claude.json"))

    cli("bench", "run", "--tasks", manifest, "--config", "p", "--yes")

    clone, state = cli.json("show")[0]["output"].split("\n", 1)
    assert json.loads(state) == {"mcpServers": {"docs": {}}, "projects": {clone: {"hasTrustDialogAccepted": True}}}


def command_event(output, code):
    item = {"type": "command_execution", "command": "ls", "aggregated_output": output, "exit_code": code}
    return {"type": "item.completed", "item": item | {"status": "failed" if code else "completed"}}


REFUSED = command_event("bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted\n", 1)


@pytest.mark.parametrize(
    "commands",
    [[], [REFUSED, command_event("a.txt", 0)], [command_event("ls: no such file", 2)], [command_event("bwrap: x", 0)]],
)
def test_codexs_sandbox_is_not_blamed_unless_it_failed_every_command(commands):
    assert account_of("codex", Ended(0, events(*commands, DONE))).setup_fault is None


def test_a_broken_sandbox_that_the_probe_missed_is_found_in_the_trial(cli, repository, machine):
    install(machine, "codex", f'[ "$1" = exec ] || exit 2; printf %s {shlex.quote(events(REFUSED, REFUSED, DONE))}')
    manifest = repository.manifest({"id": "a", "prompt": "x", "verify": sh("false")}, agent="codex")

    stopped = cli.json("bench", "run", "--tasks", manifest, "--yes", code=3)

    assert (stopped["stopReason"], cli.value("select status from trials")) == ("error", "incomplete")
    assert "sandbox can't start here" in stopped["warnings"][0] and "RTM_NEWADDR" in stopped["warnings"][0]


@pytest.mark.slow
def test_codex_runs_in_worthits_sandbox_alone_where_its_own_cannot_start(cli, repository, machine):
    refusal = "echo 'bwrap: setting up uid map: Operation not permitted' >&2; exit 1"
    install(
        machine, "codex", f'[ $1 != sandbox ] || {{ {refusal}; }}; echo "$@" > said; echo {shlex.quote(events(DONE))}'
    )
    verify = sh("grep -e '--sandbox danger-full-access' said")
    manifest = repository.manifest({"id": "a", "prompt": "x", "verify": verify}, agent="codex")

    report = cli.json("bench", "run", "--tasks", manifest, "--yes")

    assert report["sides"][0]["verified"] == 1 and "ran in worthit's alone" in " ".join(report["warnings"])


def test_claude_out_of_time_is_an_outage_only_while_it_retries():
    retry = json.dumps({"type": "system", "subtype": "api_retry", "error_status": 529, "error": "overloaded"})
    working = f'{retry}\n{{"type": "assistant"}}'

    assert account_of("claude", Ended(143, retry, cut_by="timeout")).is_outage
    assert not account_of("claude", Ended(143, working, cut_by="timeout")).is_outage


def test_claude_saying_that_it_ignored_settings_is_a_warning():
    said = "Ignoring 1 permissions.allow entry from .claude/settings.json: this workspace has not been trusted."
    assert "did not trust the clone" in account_of("claude", Ended(0, result(), said)).warning


@pytest.mark.parametrize(
    ("where", "settings", "flags"),
    [
        ("files", "not toml", {"--sandbox"}),
        ("files", "[[hooks.Stop]]", {"--sandbox", "--dangerously-bypass-hook-trust"}),
        ("home", 'sandbox_mode = "read-only"', set()),
        ("files", 'default_permissions = "mine"', set()),
    ],
)
def test_codex_gets_the_flags_that_its_settings_need(cli, repository, where, settings, flags):
    repository.write({"settings.toml": settings})
    repository.project(profiles={"p": {where: {".codex/config.toml": "settings.toml"}}})
    manifest = repository.manifest({"id": "a", "prompt": "x", "verify": sh("true")}, agent="codex")

    command = cli.json("bench", "run", "--tasks", manifest, "--config", "p", "--dry-run")["tasks"][0]["commands"]["p"]

    assert {word for word in command if word.startswith("--")} == {"--json", "--config", "--", *flags}


@pytest.mark.slow
def test_a_login_error_stops_the_run_and_resume_takes_the_mended_auth(cli, repository, machine, monkeypatch):
    refusal = shlex.quote(result(is_error=True, result="Not logged in · Please run /login", total_cost_usd=0))
    install(machine, "claude", f'[ "$LOGIN" ] || {{ echo {refusal}; exit 1; }}; echo {shlex.quote(result())}')
    manifest = repository.manifest(*({"id": id, "prompt": "x", "verify": sh("true")} for id in "ab"), agent="claude")

    stopped = cli.json("bench", "run", "--tasks", manifest, "--yes", code=3)

    assert (stopped["stopReason"], stopped["sides"][0]["trials"]) == ("provider", 0)
    assert "Not logged in" in stopped["warnings"][0] and "`auth`" in stopped["warnings"][0]
    assert cli.sql("select task_id, status from trials") == [{"task_id": "a", "status": "incomplete"}]

    monkeypatch.setenv("LOGIN", "a-long-login")
    repository.project(auth={"env": "LOGIN"})
    resumed = cli.json("resume", "latest")
    assert (resumed["status"], resumed["sides"][0]["verified"], resumed["totalCostUsd"]) == ("complete", 2, 0.62)
