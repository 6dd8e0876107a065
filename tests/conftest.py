"""Each test gets a folder, a home and a scripted provider of its own, and sees no provider's variables."""

import os
import re
import signal

import pytest

from support.cli import Cli
from support.provider import Provider
from worthit.runtime.garbage import collect_seldom
from worthit.spec.environment import quiet_libraries

_PROVIDER_VARIABLE = re.compile(r"(API_KEY|_TOKEN|_BASE_URL|_API_BASE)$|^(PREFECT|OPENAI|ANTHROPIC|AZURE|AWS|WORTHIT)_")

for _name in list(filter(_PROVIDER_VARIABLE.search, os.environ)):
    del os.environ[_name]
quiet_libraries()
collect_seldom()
# Under `&` or nohup these are ignored, here and in every child, and the tests that send them would wait forever.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WORTHIT_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def provider(monkeypatch):
    """Every openai/, anthropic/ and openrouter/ model is answered by it."""
    server = Provider()
    for vendor, path in (("OPENAI", "/v1"), ("ANTHROPIC", ""), ("OPENROUTER", "/v1")):
        monkeypatch.setenv(f"{vendor}_API_BASE", server.url + path)
        monkeypatch.setenv(f"{vendor}_API_KEY", f"sk-{vendor.lower()}-0123456789abcdef")
    yield server
    server.close()


@pytest.fixture
def cli(home, capsys):
    runner = Cli(capsys)
    yield runner
    runner.kill_all()
