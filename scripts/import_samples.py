"""Writes tests/readers/importers/samples by running Inspect, promptfoo and lm-evaluation-harness on a scripted model.

Run: python scripts/import_samples.py INSPECT PROMPTFOO LM_EVAL, with the path of each tool's command.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).parents[1] / "tests"
SAMPLES = TESTS / "readers/importers/samples"
sys.path.insert(0, str(TESTS))

from support.provider import Provider  # noqa: E402
from support.wire import Refuse  # noqa: E402

SUMS = [{"question": f"What is {n} + {n}?", "answer": str(2 * n)} for n in range(1, 5)]
INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.scorer import includes, match
from inspect_ai.solver import generate, system_message

@task
def sums():
    data = json_dataset("sums.jsonl", FieldSpec(input="question", target="answer"))
    return Task(dataset=data, solver=[system_message("Be brief."), generate()], scorer=[match(), includes()])
"""
LM_EVAL_TASK = {
    "task": "sums",
    "dataset_path": "json",
    "dataset_kwargs": {"data_files": {"test": "sums.jsonl"}},
    "test_split": "test",
    "output_type": "generate_until",
    "doc_to_text": "{{question}}",
    "doc_to_target": "{{answer}}",
    "metric_list": [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
    "filter_list": [
        {"name": "strict", "filter": [{"function": "take_first"}]},
        {"name": "flexible", "filter": [{"function": "regex", "regex_pattern": r"(\d+)"}, {"function": "take_first"}]},
    ],
}


def script(request):
    """`small` gets the even sums wrong and is wordy on one. `flaky` is refused one question."""
    n = int(re.search(r"(\d) \+", request.text)[1])
    if request.model == "flaky" and n == 4:
        return Refuse(400, "This request is refused.")
    if request.model == "small":
        return "0" if n % 2 == 0 else f"{2 * n}" if n == 1 else f"It is {2 * n}, I think."
    return str(2 * n)


def main(inspect: str, promptfoo: str, lm_eval: str) -> None:
    provider = Provider()
    provider.script = script
    folder = Path(tempfile.mkdtemp())
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "HF_HUB_OFFLINE": "1", "OPENAI_API_KEY": "none"}
    env |= {"LOCAL_BASE_URL": provider.url, "LOCAL_API_KEY": "none"}
    env |= {f"PROMPTFOO_DISABLE_{what}": "1" for what in ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")}

    def run(*command: str) -> None:
        subprocess.run(command, cwd=folder, env=env, check=False)  # A failed test is a failed command for promptfoo.

    def keep(source: Path, name: str) -> None:
        """Without this machine's directories, which stand in tracebacks and settings."""
        (SAMPLES / name).parent.mkdir(parents=True, exist_ok=True)
        if source.suffix == ".eval":
            shutil.copy(source, SAMPLES / name)
        else:
            text = re.sub(r"/(?:root|home|tmp|usr|opt|var|Users)/[\w./-]*", "PATH", source.read_text())
            (SAMPLES / name).write_text(text)

    shutil.rmtree(SAMPLES, ignore_errors=True)
    (folder / "sums.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in SUMS))

    (folder / "sums.py").write_text(INSPECT_TASK)
    for model, format in (("small", "eval"), ("flaky", "json")):
        flags = ["--epochs", "2", "--log-format", format, "--log-dir", model, "--no-fail-on-error", "--display", "none"]
        run(inspect, "eval", "sums.py", "--model", f"openai-api/local/{model}", *flags)
        keep(next((folder / model).glob(f"*.{format}")), f"inspect-{model}.{format}")

    settings = {"apiBaseUrl": provider.url, "apiKey": "none", "cost": 0.00001}
    config = {
        "prompts": [{"raw": "{{question}}", "label": "plain"}, {"raw": "Be brief. {{question}}", "label": "brief"}],
        "providers": [{"id": f"openai:chat:{model}", "config": settings} for model in ("small", "flaky")],
        "defaultTest": {
            "assert": [
                {"type": "equals", "value": "{{answer}}", "metric": "right"},
                {"type": "regex", "value": r"^\d+$", "metric": "terse"},
            ]
        },
        "tests": [{"vars": row} for row in SUMS],
    }
    (folder / "promptfooconfig.json").write_text(json.dumps(config))
    run(promptfoo, "eval", "--repeat", "2", "--no-cache", "--no-table", "--no-share", "-o", "out.json")
    keep(folder / "out.json", "promptfoo.json")

    (folder / "sums.yaml").write_text(json.dumps(LM_EVAL_TASK))
    for model in ("small", "big"):
        arguments = f"model={model},base_url={provider.url}/chat/completions"
        flags = [
            "--include_path",
            ".",
            "--tasks",
            "sums",
            "--apply_chat_template",
            "--log_samples",
            "--output_path",
            "lm",
        ]
        run(lm_eval, "--model", "local-chat-completions", "--model_args", arguments, *flags)
        for file in (folder / "lm" / model).iterdir():
            keep(file, f"lm-eval/{model}/{file.name}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
