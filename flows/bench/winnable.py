"""Refuses a new arena whose checklist is sure to fail. One that is stored may still be resumed."""

from collections.abc import Iterator

from worthit.spec.agents.bench import AgentBench, AgentSetup
from worthit.spec.command_line import command_line
from worthit.stages.checklist.arena import FEWEST_REPETITIONS, setup_differences

_FLAGS = {"model": "--model", "effort": "--effort", "budget_usd": "--budget"}


def why_no_winner(bench: AgentBench) -> Iterator[str]:
    if bench.kind != "arena":
        return
    settings = bench.settings
    if differences := setup_differences(*(side.setup.model_dump() for side in bench.subjects)):
        yield (
            f"This arena can have no winner, since its sides differ in more than their files: {'; '.join(differences)}."
            f" A study can compare them: `{_as_a_study(bench)}`"
        )
    if settings.runs < min(FEWEST_REPETITIONS, settings.min_runs):
        yield (
            "This arena can have no winner, since 1 repetition fails the check `repetitions`."
            f" Use --runs {settings.min_runs}, or accept one repetition with --min-runs 1."
        )


def _as_a_study(bench: AgentBench) -> str:
    settings = bench.settings
    words = ["--tasks", str(bench.suite.file.absolute())]
    words += [word for side in bench.subjects for word in ("--config", side.configuration.name)]
    options: dict[str, object] = {"--runs": max(settings.runs, settings.min_runs), "--max-cost": settings.max_cost_usd}
    options["--judge-instructions"] = settings.judge_instructions
    for side in bench.subjects:  # What a profile did not bring came from the command line.
        own = AgentSetup().under(side.configuration)
        options |= {_FLAGS[key]: value for key, value in side.setup if value != getattr(own, key)}
    words += [word for flag, value in options.items() if value is not None for word in (flag, str(value))]
    words += [word for model in settings.judge_model for word in ("--judge-model", model)]
    switches = {"--meter": settings.meter, "--allow-unsandboxed": not settings.sandbox}
    words += [flag for flag, is_on in switches.items() if is_on]
    return command_line("bench", "run", *words)
