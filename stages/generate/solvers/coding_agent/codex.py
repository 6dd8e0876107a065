"""Codex: how it is started without interaction, and how its JSON is read."""

import contextlib
import json
import re
import tomllib

from worthit.processes.commands import Ended
from worthit.spec.agents.bench import AgentSubject
from worthit.spec.agents.configuration import Configuration
from worthit.stages.generate.solvers.coding_agent.json_output import Json, mapping, totals
from worthit.stages.generate.solvers.coding_agent.metrics import Account, metrics_of
from worthit.stages.generate.solvers.coding_agent.outages import is_outage

NO_OWN_SANDBOX = "Codex's own sandbox can't start inside worthit's on this machine, so it ran in worthit's alone."

_SETTINGS_FILE = ".codex/config.toml"
_USUAL_SANDBOX = "workspace-write"
_SANDBOX_FAULT = re.compile(
    r"^(bwrap: |sandbox-exec: |bubblewrap is unavailable|error (running|applying) .{0,30}(landlock|sandbox)).*",
    re.IGNORECASE | re.MULTILINE,
)
_SANDBOX_ADVICE = (
    "Codex's own sandbox can't start here, so every command fails: {said}. Allow user namespaces, or start a new run"
    ' with sandbox_mode = "danger-full-access" in each configuration\'s .codex/config.toml.'
)
_CHARACTERS_QUOTED = 300


def command(side: AgentSubject, clone: str, proxy: str | None) -> list[str]:
    words = ["codex", "exec", "--json"]
    # The flag would overrule the configuration's own choice.
    if not chooses_sandbox(side.configuration):
        words += ["--sandbox", _USUAL_SANDBOX]
    # Codex reads a project's .codex/ only if it is trusted, and an empty home trusts nothing.
    words += ["--config", f'projects={{{json.dumps(clone, ensure_ascii=False)}={{trust_level="trusted"}}}}']
    # Hooks are skipped in silence until someone reviews them, which nobody can do in a new home.
    if _has_hooks(side.configuration):
        words.append("--dangerously-bypass-hook-trust")
    if proxy:
        provider = f'{{name="worthit",base_url="{proxy}/v1",env_key="OPENAI_API_KEY"}}'
        words += ["--config", 'model_provider="worthit"', "--config", f"model_providers.worthit={provider}"]
    if side.setup.model:
        words += ["--model", side.setup.model]
    if side.setup.effort:
        words += ["--config", f"model_reasoning_effort={json.dumps(side.setup.effort)}"]
    return words


def without_own_sandbox(words: list[str]) -> list[str]:
    place = words.index("--sandbox") + 1
    return [*words[:place], "danger-full-access", *words[place + 1 :]]


def sandbox_probe(configuration: Configuration) -> list[str] | None:
    """Runs `true` in a sandbox, if the trials are sure to use one. It finds a broken one before anything is spent."""
    settings = _settings(configuration)
    if settings.get("sandbox_mode") == "danger-full-access" or "default_permissions" in settings:
        return None
    return ["codex", "sandbox", "--config", f'sandbox_mode="{_USUAL_SANDBOX}"', "--", "true"]


def probe_fault(probed: Ended) -> str | None:
    """Any other failure of the probe is left to the trial: older versions don't know this form of the command."""
    return None if probed.is_success else _sandbox_fault(probed.stderr)


def account(events: list[Json], ended: Ended) -> Account | None:
    counts = totals([mapping(event.get("usage")) for event in events if event.get("type") == "turn.completed"])
    names = {"cached_input_tokens": "cached_tokens", "reasoning_output_tokens": "reasoning_tokens"}
    names |= {"input_tokens": "input_tokens", "output_tokens": "output_tokens"}
    usage = {column: counts[key] for key, column in names.items() if key in counts}
    last = events[-1] if events else {}
    errors = [mapping(event.get("error")).get("message") for event in events if event.get("type") == "turn.failed"]
    # An `error` event is also how Codex says that it will try again, so it counts only as the last word.
    if not errors and last.get("type") == "error" and not ended.is_success:
        errors = [last.get("message")]
    if errors:
        return Account(metrics_of(usage), usage, str(errors[-1]), is_outage(str(errors[-1])))
    fault = _fault_of_every_command(events)
    items = [mapping(event.get("item")) for event in events]
    said = next((str(item.get("text")) for item in reversed(items) if item.get("type") == "agent_message"), None)
    return Account(metrics_of(usage), usage, output=said, setup_fault=fault) if usage or fault else None


def _fault_of_every_command(events: list[Json]) -> str | None:
    items = [mapping(event.get("item")) for event in events if event.get("type") == "item.completed"]
    faults = [
        _sandbox_fault(str(item.get("aggregated_output"))) if item.get("exit_code") else None
        for item in items
        if item.get("type") == "command_execution"
    ]
    return faults[0] if faults and all(faults) else None


def _sandbox_fault(output: str) -> str | None:
    found = _SANDBOX_FAULT.search(output)
    return _SANDBOX_ADVICE.format(said=found[0][:_CHARACTERS_QUOTED].rstrip(".")) if found else None


def chooses_sandbox(configuration: Configuration) -> bool:
    return not _settings(configuration).keys().isdisjoint({"sandbox_mode", "default_permissions"})


def _has_hooks(configuration: Configuration) -> bool:
    paths = [*configuration.files, *configuration.home]
    has_file = any(path.startswith(".codex/") and path.endswith("/hooks.json") for path in paths)
    return has_file or "hooks" in _settings(configuration)


def _settings(configuration: Configuration) -> Json:
    """The project's over the home's. Codex itself reports a file that is malformed."""
    settings: Json = {}
    for files in (configuration.home, configuration.files):
        with contextlib.suppress(KeyError, ValueError, RecursionError):
            settings |= tomllib.loads(files[_SETTINGS_FILE].content.decode("utf-8-sig"))
    return settings
