import json
from pathlib import Path

import pytest

from worthit import InputError, load_benchmark
from worthit.usercode.loading import load_function

MINI = "openai/gpt-5.4-mini"
TASKS = "tasks:\n  - {prompt: Hi, expected: Hello}\n"
IMPORTS = "from worthit import Task, define_benchmark\n"


def saved(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode())
    return name


def refusal(name, text):
    with pytest.raises(InputError) as error:
        load_benchmark(saved(name, text))
    return str(error.value)


def test_only_tasks_are_required(home):
    benchmark = load_benchmark(saved("nightly.yaml", TASKS))

    assert (benchmark.name, benchmark.model, benchmark.judges) == ("nightly", MINI, [MINI])
    assert (benchmark.runs, benchmark.concurrency, benchmark.max_calls, benchmark.margin) == (3, 8, 50, 0.05)
    assert (benchmark.trial_timeout_s, benchmark.max_cost_usd) == (600, None)
    assert [subject.label for subject in benchmark.all_subjects()] == ["single-generator"]


def test_yaml_json_and_python_say_the_same_with_paths_from_the_file(home):
    saved("sub/t.csv", "question,answer\nTwo and two?,4\n")
    keys = {
        "name": "007",
        "runs": 2,
        "patterns": ["supervisor", {"debate": {"rounds": 3}}],
        "tasks": {"path": "t.csv", "checks": ["number"], "tools": ["calculator"]},
    }
    yaml = """\ufeffname: 007
runs: 2
patterns: [supervisor, {debate: {rounds: 3}}]
tasks: {path: t.csv, checks: number, tools: calculator}
"""
    files = {
        "sub/b.YML": yaml.replace("\n", "\r\n"),
        "sub/b.json": json.dumps({"$schema": "benchmark.schema.json"} | keys),
        "sub/b.py": f"{IMPORTS}benchmark = define_benchmark(**{keys})",
    }

    first, *others = (load_benchmark(saved(*file)).model_dump(mode="json") for file in files.items())

    assert others == [first, first]
    assert (first["name"], first["tasks"][0]["expected"], first["tasks"][0]["tools"]) == ("007", "4", ["calculator"])


def test_baselines_come_last_and_once_for_each_model(home):
    text = f"{TASKS}model: a/small\npatterns: debate\nbaseline_models: [b/c/large, a/small, b/c/large]"

    all_subjects = load_benchmark(saved("b.yaml", text)).all_subjects()

    assert [(it.label, it.model, it.kind) for it in all_subjects] == [
        ("debate", "a/small", "pattern"),
        ("single-generator", "a/small", "baseline"),
        ("pure-large", "b/c/large", "baseline"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TASKS + "judge-model: x", 'line 3, judge-model: unknown key. Did you mean "judge_model"?'),
        (TASKS + "runs: three", 'line 3, runs: should be a whole number, not "three".'),
        (TASKS + "runs: 0", 'line 3, runs: should be greater than or equal to 1, not "0".'),
        (TASKS + "max_cost_usd: 2,50", 'line 3, max_cost_usd: should be a number, not "2,50".'),
        (TASKS + "until_clear: maybe", 'line 3, until_clear: should be true or false, not "maybe".'),
        (TASKS + "runs: 1\nruns: 2", 'line 4: "runs" is already set on line 3.'),
        (TASKS + "\truns: 1", "Indent with spaces, not tabs."),
        (TASKS + "runs:\xa02\nname: b", "A no-break space"),
        (f"```yaml\n{TASKS}```", "Remove the Markdown fence."),
        (TASKS + "system: Rule: be brief", "Put text in quotes if it contains a colon"),
        (
            TASKS + "models:\n  a/b:\n    price: {input: 1, ouput: 2}",
            "line 5, models.a/b.price.ouput: unknown key. Did",
        ),
        (TASKS + "patterns: [{debate: 3}]", 'line 3, patterns[0]: the options of "debate" should be a mapping'),
        (TASKS + "patterns:\n  - debate:\n    rounds: 3", "line 5, patterns[0].rounds: unknown key. Write a pattern"),
        (TASKS + "subjects: [{function: answer}]", 'subjects[0].function: "answer" should name a function as module:'),
        (TASKS + "subjects: [{function: 'a:b', concurency: 2}]", 'unknown key. Did you mean "concurrency"?'),
        (TASKS + "  - prompt: B\n    rubrik: [a]", 'line 4, tasks[1].rubrik: unknown key. Did you mean "rubric"?'),
        (TASKS + "  - question: B", 'line 3, tasks[1].question: unknown key. Did you mean "prompt"?'),
        (TASKS + "  - id: b", "line 3, tasks[1].prompt: is required."),
        (TASKS + "  - prompt: Hi", "line 3, tasks[1]: has the same prompt as line 2, tasks[0]"),
        (
            TASKS + "  - prompt: B\n    rubric:\n      - Says: hi",
            "line 5, tasks[1].rubric[0].Says: unknown key. In YAML",
        ),
        ("tasks:\n  path: t.csv\n  limt: 3", 'line 3, tasks.limt: unknown key. Did you mean "limit"?'),
        ("tasks: []", "line 1, tasks: is empty."),
        ("name: b", "tasks: is required."),
        ("", "should be a mapping with at least the key `tasks`"),
    ],
)
def test_a_mistake_in_yaml_is_named_with_its_place(home, text, message):
    found = refusal("b.yaml", text)

    assert found.startswith("b.yaml")
    assert message in found


def test_mistakes_are_named_together_up_to_a_limit(home):
    assert refusal("b.yaml", TASKS + "run: 3\npatern: debate").splitlines() == [
        'b.yaml, line 3, run: unknown key. Did you mean "runs"?',
        'b.yaml, line 4, patern: unknown key. Did you mean "patterns"?',
    ]
    assert refusal("b.yaml", "tasks:\n" + "  - {id: a}\n" * 50).splitlines()[5:] == ["And 45 more."]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"tasks": [{"prompt": "a", "rubric": [{"txt": "a"}]}]}', "b.json, tasks[0].rubric[0].txt: unknown key. Did"),
        ('{"tasks": [{"prompt": "a"}],\n"runs" 3}', "b.json, line 2: not valid JSON"),
    ],
)
def test_a_mistake_in_json_is_named_with_its_place(home, text, message):
    assert refusal("b.json", text).startswith(message)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("mine = 1", "b.py: should set `benchmark = define_benchmark(...)`."),
        ("import no_such_library", "b.py: ModuleNotFoundError: No module named 'no_such_library' (b.py, line 2)"),
        ("def (", "b.py: SyntaxError: invalid syntax (b.py, line 2)"),
        ("raise SystemExit(0)", "b.py: SystemExit: 0 (b.py, line 2)"),
        ("define_benchmark(tasks=[], run=3)", 'b.py, run: unknown key. Did you mean "runs"?'),
        ("Task(prompt='a', rubrik=['b'])", 'Task (b.py, line 2), rubrik: unknown key. Did you mean "rubric"?'),
    ],
)
def test_a_mistake_in_python_is_named_with_its_place(home, code, message):
    assert refusal("b.py", IMPORTS + code) == message


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("b.yaml", TASKS + "rnus: 2", 'b.yaml, line 3, rnus: unknown key. Did you mean "runs"?'),
        ("b.yaml", TASKS + "  - prompt: Bare", "b.yaml, line 3, tasks[1]: the task has nothing to grade it by."),
        ("b.yaml", "tasks: gone.csv", "gone.csv: can't be read"),
        ("b.yaml", "tasks: builtin:coordinaton", 'is not a built-in suite. Did you mean "coordination"?'),
        ("t.csv", "prompt\nHi", "t.csv: the name of a benchmark file must end in .yaml, .json or .py."),
    ],
)
def test_run_exits_with_2_before_any_call(cli, provider, name, text, message):
    ended = cli("run", saved(name, text), code=2)

    assert message in ended.words
    assert (ended.out, provider.requests, "Traceback" in ended.err) == ("", [], False)


@pytest.mark.parametrize("module", ["twin", "twins.agent"])
def test_each_benchmark_gets_the_module_that_stands_beside_it(home, module):
    for folder in ("first", "second", "first"):
        saved(f"{folder}/b.yaml", f"{TASKS}subjects: [{{function: '{module}:answer'}}]")
        saved(f"{folder}/{module.replace('.', '/')}.py", f"def answer(prompt): return '{folder}'")

        assert load_function(load_benchmark(f"{folder}/b.yaml").subjects[0].function)("Hi") == folder
