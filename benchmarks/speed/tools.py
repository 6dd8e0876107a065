"""The same work for each tool: one answer and one judge call a trial, with as many requests in flight."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from provider import INPUT_TOKENS, OUTPUT_TOKENS, Work

INSPECT, OPENAI, PROMPTFOO = "inspect-ai==0.3.298", "openai", "promptfoo@0.126.0"
RELEASE = "68e1633"
"""Version 0.2.0."""
PEERS = Path.home() / ".cache" / "worthit-bench"
BIN = Path(sys.executable).parent
CRITERION = "Answers the question"
USD_PER_MILLION = {"input": 1, "output": 5}

_INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import model_graded_qa
from inspect_ai.solver import generate

@task
def work():
    return Task(json_dataset("tasks.jsonl"), solver=generate(), scorer=model_graded_qa(model="openai-api/local/judge"))
"""


@dataclass(frozen=True)
class Command:
    arguments: list[str | Path]
    env: dict[str, str] = field(default_factory=dict)


Tool = Callable[[Path, str, Work], Command]
"""Writes its files for the work into the folder, given the provider's address."""


def install_peers() -> None:
    """Apart from the project. promptfoo needs Node.js 22.22 or newer."""
    if not (PEERS / "inspect/bin/inspect").exists():
        _install(PEERS / "inspect", INSPECT, OPENAI)
    if not (PEERS / "node_modules/.bin/promptfoo").exists():
        subprocess.run(
            ["npm", "install", "--silent", "--no-audit", "--no-fund", "--prefix", PEERS, PROMPTFOO], check=True
        )


def install_release() -> Path:
    """With its own pins. Returns its program."""
    source, environment = PEERS / f"source-{RELEASE}", PEERS / RELEASE
    if not (environment / "bin/worthit").exists():
        shutil.rmtree(source, ignore_errors=True)
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", Path(__file__).parents[2], source], check=True)
        subprocess.run(["git", "-C", source, "checkout", "--quiet", RELEASE], check=True)
        _install(environment, "-r", source / "requirements.txt", source)
    return environment / "bin/worthit"


def _install(environment: Path, *requirements: str | Path) -> None:
    subprocess.run([BIN / "uv", "venv", "--quiet", "--clear", "--python", sys.executable, environment], check=True)
    install = [BIN / "uv", "pip", "install", "--quiet", "--no-config", "--compile-bytecode", *requirements]
    subprocess.run([*install, "--python", environment / "bin/python"], check=True)


def cost_usd(work: Work) -> float:
    return work.calls * (INPUT_TOKENS * USD_PER_MILLION["input"] + OUTPUT_TOKENS * USD_PER_MILLION["output"]) / 1e6


def worthit(*flags: str) -> Tool:
    def command(folder: Path, url: str, work: Work) -> Command:
        _write_tasks(folder, work.tasks, lambda prompt: {"prompt": prompt, "rubric": [CRITERION]})
        model = {"api_base": f"{url}/worthit", "price": USD_PER_MILLION}
        benchmark = {"model": "openai/worker", "judge_model": "openai/judge", "tasks": "tasks.jsonl", "runs": work.runs}
        # This limit holds for each of the two models, where the other tools' holds for both together.
        benchmark |= {"concurrency": work.in_flight // 2, "models": {"openai/worker": model, "openai/judge": model}}
        (folder / "benchmark.json").write_text(json.dumps(benchmark))
        return Command([BIN / "worthit", "run", "benchmark.json", *flags])

    return command


def inspect_ai(folder: Path, url: str, work: Work) -> Command:
    _write_tasks(folder, work.tasks, lambda prompt: {"input": prompt, "target": CRITERION})
    (folder / "work.py").write_text(_INSPECT_TASK)
    flags = ["--model", "openai-api/local/worker", "--display", "none", "--epochs", str(work.runs)]
    flags += ["--max-connections", str(work.in_flight), "--max-samples", str(work.in_flight)]
    env = {"LOCAL_BASE_URL": f"{url}/inspect", "LOCAL_API_KEY": "none"}
    return Command([PEERS / "inspect/bin/inspect", "eval", "work.py", *flags], env)


def promptfoo(folder: Path, url: str, work: Work) -> Command:
    _write_tasks(folder, work.tasks, lambda prompt: {"vars": {"question": prompt}})
    worker, judge = (
        {"id": f"openai:chat:{model}", "config": {"apiBaseUrl": f"{url}/promptfoo", "apiKey": "none"}}
        for model in ("worker", "judge")
    )
    grading = {"options": {"provider": judge}, "assert": [{"type": "llm-rubric", "value": CRITERION}]}
    config = {"prompts": ["{{question}}"], "providers": [worker], "defaultTest": grading, "tests": "file://tasks.jsonl"}
    (folder / "promptfooconfig.json").write_text(json.dumps(config))
    flags = ["--max-concurrency", str(work.in_flight), "--repeat", str(work.runs)]
    flags += ["--no-cache", "--no-table", "--no-progress-bar", "--no-share"]
    env = {f"PROMPTFOO_DISABLE_{what}": "1" for what in ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")}
    return Command([PEERS / "node_modules/.bin/promptfoo", "eval", *flags], env)


def _write_tasks(folder: Path, count: int, task: Callable[[str], dict[str, object]]) -> None:
    (folder / "tasks.jsonl").write_text("".join(f"{json.dumps(task(f'Question {n}?'))}\n" for n in range(count)))
