"""Writes tests/readers/importers/samples by running Inspect, promptfoo and lm-evaluation-harness on a scripted model.

Run: python scripts/import_samples.py INSPECT PROMPTFOO LM_EVAL, with the path of each tool's command. The two that are
written in Python need their environment's `python` beside them.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

TESTS = Path(__file__).parents[1] / "tests"
SAMPLES = TESTS / "readers/importers/samples"
sys.path.insert(0, str(TESTS))

from support.provider import Provider  # noqa: E402
from support.wire import Refuse, Say, Usage  # noqa: E402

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

# Each sample is named for what its solver does. The grader is the model under test.
INSPECT_CASES = """
import glob

from inspect_ai import Task, eval, eval_retry, task
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.log import ProvenanceData, invalidate_samples, read_eval_log, write_eval_log
from inspect_ai.model import ModelCost, ModelInfo, get_model, set_model_info
from inspect_ai.scorer import match, model_graded_qa
from inspect_ai.solver import solver

@solver
def by_id():
    async def solve(state, generate):
        if state.sample_id in ("helped", "unpriced"):
            await get_model(f"openai-api/local/{'big' if state.sample_id == 'helped' else 'free'}").generate("1 + 1")
        if state.sample_id == "cached":
            await get_model().generate(state.messages, cache=True)
        state = await generate(state, cache=state.sample_id == "cached")
        if state.sample_id == "edited":
            state.output.completion = "The edited answer is 2."
        if state.sample_id == "broken":
            raise ValueError("The solver broke after its first draft.")
        return state
    return solve

@task
def cases(ids="plain helped unpriced cached edited invalid"):
    data = [Sample(id=id, input=f"What is 1 + 1? ({id})", target="2") for id in ids.split()]
    return Task(dataset=data, solver=by_id(), scorer=model_graded_qa(template="Grade: {answer}"))

@task
def quiz(topic):
    return Task(dataset=json_dataset(f"{topic}/test.jsonl"), scorer=match())

if __name__ == "__main__":
    for name, usd in (("small", 10), ("big", 5000)):
        price = ModelCost(input=usd, output=0, input_cache_write=0, input_cache_read=0)
        set_model_info(f"openai-api/local/{name}", ModelInfo(cost=price))
    options = {"model": "openai-api/local/small", "display": "none", "max_samples": 1}
    [log] = eval("cases.py@cases", log_dir="cases", **options)
    log = read_eval_log(log.location)
    why = ProvenanceData(author="tester", reason="The answer had leaked.")
    write_eval_log(invalidate_samples(log, [it.uuid for it in log.samples if it.id == "invalid"], why))
    eval_retry(glob.glob("cases/*.eval"), log_dir="retried", display="none")
    eval(cases("plain broken"), log_dir="broken", log_format="json", fail_on_error=False, **options)
    for model in ("small", "big"):
        for topic in ("low", "high"):
            eval(quiz(topic), log_dir=f"{topic}-{model}", **options | {"model": f"openai-api/local/{model}"})
"""
# `good` finds the texts in LIKELY likelier than the others and gives the right sums. `bad` does the opposite.
LM_EVAL_MODEL = """
from lm_eval.__main__ import cli_evaluate
from lm_eval.api.model import LM
from lm_eval.api.registry import register_model

LIKELY = ("box was large", "key was small", "butter", "night", "a long-haired cat")

@register_model("scripted")
class Scripted(LM):
    def __init__(self, model, **settings):
        super().__init__()
        self.is_good = model == "good"

    def loglikelihood(self, requests):
        texts = [context + ending for context, ending in (request.args for request in requests)]
        likely = [any(words in text for words in LIKELY) == self.is_good for text in texts]
        return [(-len(it.args[1]) * (1 if is_likely else 2), is_likely) for it, is_likely in zip(requests, likely)]

    def generate_until(self, requests):
        return [request.doc["answer"] if self.is_good else "0" for request in requests]

    def loglikelihood_rolling(self, requests):
        raise NotImplementedError

cli_evaluate()
"""
LM_EVAL_FUNCTIONS = """
def error_rate(doc, results):
    return {"error_rate": float(results[0] != doc["answer"])}

def right_option(doc):
    return doc["right"]

def ending(doc):
    return doc["text"].partition("_")[2].strip()

def beginnings(doc):
    return [doc["text"].partition("_")[0] + option for option in doc["options"]]
"""
LM_EVAL_HEAD = "task: {0}\ndataset_path: json\ndataset_kwargs: {{data_files: {{test: {0}.jsonl}}}}\ntest_split: test\n"
LM_EVAL_KINDS = {
    "plain": (
        SUMS[:2],
        """
        output_type: generate_until
        doc_to_text: question
        doc_to_target: answer
        metric_list: [{metric: exact_match, aggregation: mean, higher_is_better: true}]
        """,
    ),
    "errors": (
        SUMS[:2],
        """
        output_type: generate_until
        doc_to_text: question
        doc_to_target: answer
        process_results: !function functions.error_rate
        metric_list: [{metric: error_rate, aggregation: mean, higher_is_better: false}]
        """,
    ),
    "blank": (  # Built like winogrande.
        [
            {"text": "The key fit in the box because the _ was large.", "options": ["key", "box"], "right": 1},
            {"text": "The key fit in the tin because the _ was small.", "options": ["key", "tin"], "right": 0},
        ],
        """
        output_type: multiple_choice
        doc_to_text: !function functions.right_option
        doc_to_target: !function functions.ending
        doc_to_choice: !function functions.beginnings
        metric_list: [{metric: acc}]
        """,
    ),
    "word": (  # Built like lambada.
        [{"text": "Bread and", "word": " butter"}, {"text": "Day and", "word": " night"}],
        """
        output_type: loglikelihood
        doc_to_text: text
        doc_to_target: word
        metric_list: [{metric: perplexity}, {metric: acc}]
        """,
    ),
    "choice": (
        [{"text": "Which one purrs?", "options": ["a dog", "a long-haired cat"], "right": 1}],
        """
        output_type: multiple_choice
        doc_to_text: text
        doc_to_target: right
        doc_to_choice: options
        metric_list: [{metric: acc}, {metric: acc_norm}, {metric: acc_mutual_info}]
        """,
    ),
}


def script(request):
    """`small` gets the even sums wrong and is wordy on one. `flaky` is refused one question, and `down` all."""
    if request.model == "down":
        return Refuse(400, "The grader is down.")
    if request.text.startswith("Grade:"):
        return Say("GRADE: C", usage=Usage(input=5000), delay=2)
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
    env |= {"DO_NOT_TRACK": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "OPENAI_BASE_URL": provider.url}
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

    def write_rows(name: str, rows: list[dict]) -> None:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("".join(f"{json.dumps(row)}\n" for row in rows))

    shutil.rmtree(SAMPLES, ignore_errors=True)
    write_rows("sums.jsonl", SUMS)

    (folder / "sums.py").write_text(INSPECT_TASK)
    for model, format in (("small", "eval"), ("flaky", "json")):
        flags = ["--epochs", "2", "--log-format", format, "--log-dir", model, "--no-fail-on-error", "--display", "none"]
        run(inspect, "eval", "sums.py", "--model", f"openai-api/local/{model}", *flags)
        keep(next((folder / model).glob(f"*.{format}")), f"inspect-{model}.{format}")

    for topic, rows in (("low", SUMS[:2]), ("high", SUMS[2:])):
        write_rows(f"{topic}/test.jsonl", [{"input": row["question"], "target": row["answer"]} for row in rows])
    (folder / "cases.py").write_text(INSPECT_CASES)
    run(str(Path(inspect).with_name("python")), "cases.py")
    for name in ("cases", "retried", "broken", "low-small", "high-small", "low-big", "high-big"):
        log = next((folder / name).glob("2*"))
        keep(log, f"inspect/{name}{log.suffix}")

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

    down = {"id": "openai:chat:down", "config": settings}
    rubric = {"type": "llm-rubric", "value": "Is polite", "provider": down}
    assertions = {
        "rubric": [rubric | {"metric": "polite"}],
        "set": [{"type": "assert-set", "metric": "polite", "assert": [rubric]}],
        "similar": [{"type": "similar", "value": "2", "provider": down | {"id": "openai:embedding:down"}}],
        "failed": [{"type": "contains", "value": "please", "metric": "polite"}],
    }
    right = {"type": "equals", "value": "2", "metric": "right"}
    config = {
        "prompts": ["What is 1 + 1? ({{case}})"],
        "providers": config["providers"][:1],
        "tests": [{"vars": {"case": case}, "assert": [right, *more]} for case, more in assertions.items()],
    }
    (folder / "promptfooconfig.json").write_text(json.dumps(config))
    run(promptfoo, "eval", "--no-cache", "--no-table", "--no-share", "-o", "out.json")
    keep(folder / "out.json", "promptfoo-outage.json")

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

    (folder / "scripted.py").write_text(LM_EVAL_MODEL)
    (folder / "functions.py").write_text(LM_EVAL_FUNCTIONS)
    for name, (rows, keys) in LM_EVAL_KINDS.items():
        write_rows(f"{name}.jsonl", rows)
        (folder / f"{name}.yaml").write_text(LM_EVAL_HEAD.format(name) + textwrap.dedent(keys))
    for model in ("good", "bad"):
        flags = ["--include_path", ".", "--tasks", ",".join(["sums", *LM_EVAL_KINDS]), "--log_samples"]
        flags += ["--model", "scripted", "--model_args", f"model={model}", "--output_path", "lm"]
        run(str(Path(lm_eval).with_name("python")), "scripted.py", *flags)
        for file in (folder / "lm" / model).iterdir():
            keep(file, f"lm-eval-kinds/{model}/{file.name}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
