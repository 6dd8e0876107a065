"""The real Claude Code and Codex, set up to speak to nothing but the scripted provider."""

import os
import shutil
import socketserver
import sys
import threading
from pathlib import Path

import pytest

FOLDER = os.environ.get("AGENT_CLIS")
KEY = "sk-made-up-0123456789abcdef"
MCP_SERVER = Path(__file__).with_name("mcp_server.py").read_text()
_USERS_PATH = os.environ["PATH"]

CODEX_SETTINGS = """
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {{plugins = false, apps = false}}

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "CODEX_API_KEY"
request_max_retries = 0
stream_max_retries = 0
"""


def skill(name, *settings):
    return "\n".join(["---", f"name: {name}", f"description: MARK-{name}", *settings, "---", f"Do the {name} thing."])


def uses_of(report):
    """Whether each part was loaded and used in a run's one trial. None is unknown."""
    return {
        part["name"]: tuple(None if part[f"{key}Unknown"] else bool(part[key]) for key in ("loaded", "used"))
        for part in report["configurationParts"]
    }


class _Refuser(socketserver.StreamRequestHandler):
    def handle(self):
        self.server.asked.append(self.rfile.readline().decode())
        self.wfile.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")


@pytest.fixture
def dead_end():
    """A proxy that forwards nothing. The test fails if anything asks it for another host."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Refuser) as proxy:
        proxy.asked = []
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{proxy.server_address[1]}"
        variables = {"HTTP_PROXY": url, "HTTPS_PROXY": url, "ALL_PROXY": url, "NO_PROXY": "127.0.0.1,localhost"}
        yield variables | {name.lower(): value for name, value in variables.items()}
        proxy.shutdown()
    assert proxy.asked == []


@pytest.fixture
def profiles(repository, machine, provider, dead_end, monkeypatch):
    """Writes the project's profiles, each with what leads both CLIs to the provider. `mine` is the working tree."""
    if not FOLDER:
        pytest.skip("AGENT_CLIS names no folder with claude and codex. `make test-slow` installs them")
    for name in ("claude", "codex"):
        (machine / "bin" / name).symlink_to(Path(FOLDER, name).resolve(strict=True))
    for name in ("node", "bash"):
        (machine / "bin" / name).symlink_to(shutil.which(name, path=_USERS_PATH))
    (machine / "bin" / "python3").symlink_to(Path(sys.executable).resolve())
    monkeypatch.setenv("SHELL", str(machine / "bin" / "bash"))
    for name in ("ANTHROPIC_API_KEY", "CODEX_API_KEY"):
        monkeypatch.setenv(name, KEY)
    repository.write({"codex.toml": CODEX_SETTINGS.format(url=provider.url)})
    env = dead_end | {
        "ANTHROPIC_BASE_URL": provider.url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
    }

    def write(**more_env):
        bare = {"env": env | more_env, "home": {".codex/config.toml": "codex.toml"}}
        auth = {"env": ["ANTHROPIC_API_KEY", "CODEX_API_KEY"]}
        repository.project(profiles={"bare": bare, "mine": bare | {"extends": "current"}}, auth=auth)

    write()
    return write
