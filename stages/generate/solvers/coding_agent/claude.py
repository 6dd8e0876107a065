"""Claude Code: how it is started without interaction, and how its JSON is read."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from worthit.processes.commands import Ended
from worthit.spec.agents.bench import AgentSubject
from worthit.spec.agents.configuration import Configuration
from worthit.stages.generate.solvers.coding_agent.json_output import Json, mapping, number, totals
from worthit.stages.generate.solvers.coding_agent.metrics import Account, Metrics, metrics_of
from worthit.stages.generate.solvers.coding_agent.outages import is_outage

_LIMITERS = {"error_max_budget_usd": "budget", "error_max_turns": "turns"}
# Values of `api_error`. Their wording changes between versions, and older ones give only the wording.
_OUTAGE_CODES = re.compile(
    r"connection_failed|stream_idle_timeout|no_response|computer_slept|network_edge_blocked|(tls|gateway)_\w+"
    r"|\w*(credential|credits|login|auth_disabled)\w*|usage_limit_reached|claude_code_version_too_old"
)
_TOKENS = {
    "inputTokens": "input_tokens",
    "cacheReadInputTokens": "cache_read_input_tokens",
    "cacheCreationInputTokens": "cache_creation_input_tokens",
    "outputTokens": "output_tokens",
}


def command(side: AgentSubject) -> list[str]:
    # Only the stream shows that it was waiting for its provider when the time ran out.
    fixed = ["claude", "--print", "--output-format", "stream-json", "--verbose", "--permission-mode", "acceptEdits"]
    options = {"--allowedTools": "Bash", "--model": side.setup.model, "--effort": side.setup.effort}
    options["--max-budget-usd"] = side.setup.budget_text
    return [*fixed, *(word for flag, value in options.items() if value for word in (flag, value))]


def has_settings(configuration: Configuration) -> bool:
    return any(path.startswith(".claude/") for path in configuration.files)


def trust(clone: Path, home: Path) -> None:
    """Without it, a part of the project's settings is ignored. A state file that was passed in keeps what it has."""
    file, state = home / ".claude.json", {}
    with contextlib.suppress(FileNotFoundError, ValueError, RecursionError):
        state = mapping(json.loads(file.read_bytes()))
    state["projects"] = mapping(state.get("projects")) | {str(clone): {"hasTrustDialogAccepted": True}}
    file.touch(mode=0o600)
    file.write_text(json.dumps(state, indent=2), "utf-8")


def account(messages: list[Json], ended: Ended) -> Account | None:
    result = next((message for message in reversed(messages) if message.get("type") == "result"), None)
    if result is None:
        return _cut_while_retrying(messages, ended)
    # `modelUsage` includes subagents, and `usage` doesn't.
    models = {name: mapping(used) for name, used in mapping(result.get("modelUsage")).items()}
    by_model = [{name: used.get(key) for key, name in _TOKENS.items()} for used in models.values()]
    usage = {}
    if counts := totals(by_model) or totals([mapping(result.get("usage"))]):
        fresh, read, written, generated = (counts.get(name, 0) for name in _TOKENS.values())
        usage = {"input_tokens": fresh + read + written, "output_tokens": generated}
        usage |= {"cached_tokens": read, "cache_write_tokens": written}
    limiter = _LIMITERS.get(str(result.get("subtype")))
    # A small model does errands beside the main one, in some trials only.
    main_model = max(models, key=lambda name: number(models[name].get("costUSD")), default=None)
    metrics = metrics_of(usage, costUsd=result.get("total_cost_usd"), model=main_model, limiter=limiter)
    warning, output = " ".join(_warnings(result, ended)), json.dumps(result, ensure_ascii=False)
    if not result.get("is_error"):
        return Account(metrics, usage, warning=warning, output=output)
    error = str(result.get("result") or result.get("errors") or result.get("subtype"))
    has_outage_code = bool(_OUTAGE_CODES.fullmatch(str(result.get("api_error"))))
    is_down = has_outage_code or is_outage(f"{error} status {result.get('api_error_status')}")
    return Account(metrics, usage, error, is_down and not limiter, warning, output)


def _cut_while_retrying(messages: list[Json], ended: Ended) -> Account | None:
    """Its retries can outlast a task's time limit."""
    last = messages[-1] if messages else {}
    if not ended.cut_by or last.get("subtype") != "api_retry":
        return None
    cause = f"{last['error_status']}, {last.get('error')}" if last.get("error_status") else "no reply"
    return Account(Metrics(), {}, f"The time ran out while it was retrying its provider ({cause}).", is_outage=True)


def _warnings(result: Json, ended: Ended) -> Iterator[str]:
    denials = result.get("permission_denials")
    if isinstance(denials, list) and denials:
        tools = ", ".join(sorted({str(mapping(denial).get("tool_name", "a tool")) for denial in denials}))
        yield (
            f"claude was denied the use of {tools}. If that is not intended, see `permissions` in"
            " .claude/settings.json."
        )
    if "has not been trusted" in ended.stderr:
        yield "claude did not trust the clone, and ignored a part of its settings. Leave CLAUDE_CONFIG_DIR unset."
