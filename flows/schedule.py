"""Serves the deployed flows from this process, on the user's Prefect server or on one that lives in the home."""

import contextlib
import secrets
import zoneinfo
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from prefect import serve, settings
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from worthit.flows.nightly import nightly, nightly_benchmark, rejudge
from worthit.flows.prefect.server import PrivateServer, connected, users_server
from worthit.flows.readiness import require_ready
from worthit.flows.sweep import plan_sweep
from worthit.runtime.progress import current_progress
from worthit.spec.digest import digest
from worthit.spec.errors import InputError, suggest
from worthit.spec.secrets import mask_urls
from worthit.warehouse.journal import claim

_NO_OVERLAP = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)
_START_S = 300


def serve_nightly(
    file: Path, cron: str, timezone: str, max_cost_usd: float | None, home: Path, allow_unsandboxed: bool
) -> None:
    """Checks now all that would otherwise fail in the night, and returns when it is interrupted."""
    schedule = _schedule(cron, timezone)
    benchmark = nightly_benchmark(file, max_cost_usd)
    require_ready(plan_sweep(benchmark, allow_unsandboxed=allow_unsandboxed))
    key = f"schedule-{digest(benchmark.name)}"
    with claim(home, benchmark.name, "The schedule of", key=key), _server(home / "prefect" / key) as where:
        name = "".join(letter if letter.isalnum() else "-" for letter in benchmark.name)
        shared = {"home": str(home), "allow_unsandboxed": allow_unsandboxed}
        parameters = shared | {"benchmark": str(file), "max_cost_usd": max_cost_usd}
        module = EntrypointType.MODULE_PATH
        deployments: list[Any] = [
            nightly.to_deployment(
                name, schedule=schedule, parameters=parameters, concurrency_limit=_NO_OVERLAP, entrypoint_type=module
            ),
            rejudge.to_deployment(name, parameters=shared, entrypoint_type=module),
        ]
        current_progress().note(
            f'"{benchmark.name}" runs at "{cron}" ({timezone}), for at most ${benchmark.max_cost_usd:g} each time,'
            f" while this command runs.\n{where}"
        )
        serve(*deployments, print_starting_message=False)


def _schedule(cron: str, timezone: str) -> Any:
    if timezone not in (zones := zoneinfo.available_timezones() | {"UTC"}):
        raise InputError(f'--timezone: there is no time zone "{timezone}". {suggest(timezone, zones)}')
    try:
        return Cron(cron, timezone=timezone)
    except ValueError:
        raise InputError(
            f"--cron: \"{cron}\" should be minute, hour, day, month and weekday, as in '0 3 * * *'."
        ) from None


@contextlib.contextmanager
def _server(folder: Path) -> Iterator[str]:
    """Yields where to see the runs. Whoever can reach a server can start them, so our own asks for a password."""
    if users_server():
        with connected() as url:
            yield f"Its runs appear in your Prefect server, {mask_urls(url)}."
        return
    folder.mkdir(parents=True, exist_ok=True)
    login = f"worthit:{secrets.token_urlsafe(12)}"
    server = PrivateServer(folder, {"PREFECT_SERVER_API_AUTH_STRING": login})
    own: dict[Any, Any] = {settings.PREFECT_API_URL: server.url, settings.PREFECT_API_AUTH_STRING: login}
    try:
        with settings.temporary_settings(own):
            with settings.temporary_settings({settings.PREFECT_API_REQUEST_TIMEOUT: _START_S}), connected():
                pass
            yield f"Prefect shows its runs at {server.url.removesuffix('/api')} (log in with {login})."
    finally:
        server.stop()
