"""Tasks from a repository's own history, and the check of any manifest's tasks."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from worthit.api.bench import DEFAULT_MANIFEST
from worthit.processes.sandbox import is_used
from worthit.readers.manifest import load_suite
from worthit.spec.agents.mining import DEFAULT_LIMIT, MiningOptions
from worthit.spec.environment import Home, home_folder
from worthit.spec.validation import validate

if TYPE_CHECKING:
    from worthit.report.agents.mining import Mined, Validation


def bench_mine(
    file: str | Path = DEFAULT_MANIFEST,
    *,
    test: str,
    setup: str | None = None,
    suite: str | bool = True,
    test_globs: Sequence[str] = (),
    limit: int = DEFAULT_LIMIT,
    since: str | None = None,
    writer: str | None = None,
    max_cost_usd: float | None = None,
    models: Mapping[str, Any] | None = None,
    sandbox: bool = True,
    allow_unsandboxed: bool = False,
    repo: str | Path = ".",
    agent: str = "claude",
    home: Home = None,
) -> "Mined":
    """Writes a manifest of tasks, one from each commit whose tests fail before it and pass after it.

    `test` and `setup` are command lines. Called again with the same ones, it continues where it stopped.
    `suite` is the command line for the other tests, which have to keep passing. True makes it from `test`.
    """
    given = {
        "test": test,
        "setup": setup,
        "suite": suite,
        "test_globs": test_globs,
        "limit": limit,
        "since": since,
        "writer": writer,
        "max_cost_usd": max_cost_usd,
        "models": models,
        "sandbox": is_used(allow_unsandboxed=allow_unsandboxed or not sandbox),
        "agent": agent,
    }
    options = validate(MiningOptions, given, "The options")
    from worthit.flows.bench.mining import Mining

    return Mining(Path(file), Path(repo).expanduser(), options, home_folder(home)).run()


def bench_validate(
    tasks: str | Path = DEFAULT_MANIFEST, *, sandbox: bool = True, allow_unsandboxed: bool = False, home: Home = None
) -> "Validation":
    """Runs each task's setup and verify with no agent: doing nothing must fail, and a solution must pass."""
    from worthit.flows.bench.validation import validate_suite

    is_sandboxed = is_used(allow_unsandboxed=allow_unsandboxed or not sandbox)
    return validate_suite(load_suite(Path(tasks)), home_folder(home), sandbox=is_sandboxed)
