"""Which Prefect server a flow talks to: the user's, or a private one that starts while the libraries are imported."""

import contextlib
import functools
import os
import socket
import sys
import tempfile
import urllib.request
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from worthit.processes.helper_process import HelperProcess
from worthit.runtime.progress import current_progress
from worthit.spec.environment import quiet_libraries
from worthit.spec.errors import InputError
from worthit.spec.secrets import mask_urls
from worthit.stages.aggregate.validator import start_validator


class PrivateServer(HelperProcess):
    """Given a folder, it keeps its history there, schedules runs and shows its pages. Else it is a throwaway."""

    def __init__(self, folder: Path | None = None, settings: Mapping[str, str] | None = None) -> None:
        throwaway = "" if folder else tempfile.mkdtemp(prefix="worthit-prefect-")
        # The socket listens before the server is up, so a first request just waits for it.
        with socket.create_server(("127.0.0.1", 0)) as listening:
            self.url = f"http://127.0.0.1:{listening.getsockname()[1]}/api"
            _bypass_proxy(f"127.0.0.1:{listening.getsockname()[1]}")
            own = {"PREFECT_HOME": str(folder or throwaway), "PREFECT_SERVER_UI_API_URL": self.url}
            super().__init__(
                Path(__file__).with_name("private_server.py"),
                str(listening.fileno()),
                "lasting" if folder else "throwaway",
                env=own | {"PREFECT_SERVER_UI_ENABLED": str(bool(folder))} | dict(settings or {}),
                scratch=throwaway,
                cwd=own["PREFECT_HOME"],
                pass_fds=[listening.fileno()],
            )


def _bypass_proxy(address: str) -> None:
    """Prefect's client takes its proxy from the environment alone, and a company's proxy can't reach our loopback."""
    proxies = urllib.request.getproxies()
    if (exempt := proxies.pop("no", "")) != "*" and proxies:
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(filter(None, [exempt, address]))


_private_server = functools.cache(PrivateServer)


def start_early() -> None:
    """Starts the processes that a flow needs, so that they get ready while this one imports its libraries."""
    quiet_libraries()
    if not _is_in_environment() and _private_server().poll() is not None:
        _private_server.cache_clear()
        _private_server()
    start_validator()


@contextlib.contextmanager
def connected() -> Iterator[str]:
    """Flows that start inside this block have a server that answers. Yields its address."""
    start_early()
    from prefect import settings

    users_url = users_server()
    url = users_url or _private_server().url
    private: dict[Any, Any] = {
        settings.PREFECT_API_URL: url,
        settings.PREFECT_API_KEY: None,
        settings.PREFECT_LOGGING_TO_API_ENABLED: False,
        settings.PREFECT_CLIENT_CSRF_SUPPORT_ENABLED: False,
    }
    with settings.temporary_settings({} if users_url else private):
        if problem := server_problem(url):
            raise InputError(f"{problem} {_remedy(is_private=not users_url)}")
        yield url


def _remedy(*, is_private: bool) -> str:
    if is_private:
        return "Set PREFECT_API_URL to a Prefect server of your own."
    if _is_in_environment():
        return "Start it, or unset PREFECT_API_URL."
    return (
        "Its address comes from Prefect's own settings, and `prefect config view` shows which one. Start it, or"
        " run with PREFECT_API_URL set to an empty value, which gives the run a private server."
    )


def require_users_server() -> None:
    """Before anything is spent. Prefect's import is slow, so it is asked only if its settings may name a server."""
    is_worth_asking = (
        "prefect" in sys.modules or _is_in_environment() or any(map(_may_name_a_server, _settings_files()))
    )
    if is_worth_asking and (url := users_server()) and not _is_private(url):
        with connected() as url:
            if not _is_in_environment():
                current_progress().note(f"This run appears in {mask_urls(url)}, the server in your Prefect settings.")


def _is_private(url: str) -> bool:
    """With workers, the settings already name the private server."""
    return bool(_private_server.cache_info().currsize) and url == _private_server().url


def _is_in_environment() -> bool:
    return bool(os.environ.get("PREFECT_API_URL"))


def _settings_files() -> list[Path]:
    profiles = os.environ.get("PREFECT_PROFILES_PATH") or Path(
        os.environ.get("PREFECT_HOME", "~/.prefect"), "profiles.toml"
    )
    return [Path(profiles).expanduser(), Path(".env"), Path("prefect.toml"), Path("pyproject.toml")]


def _may_name_a_server(file: Path) -> bool:
    with contextlib.suppress(OSError):
        return file.is_file() and b"prefect" in os.fsencode(file.name) + file.read_bytes().lower()
    return False


def users_server() -> str | None:
    from prefect import settings

    return settings.get_current_settings().api.url


def server_problem(url: str) -> str | None:
    from prefect import get_client, settings

    with settings.temporary_settings({settings.PREFECT_API_URL: url, settings.PREFECT_CLIENT_MAX_RETRIES: 0}):
        error = get_client(sync_client=True).api_healthcheck()
    return mask_urls(f"The Prefect server at {url} doesn't answer: {error}.") if error else None
