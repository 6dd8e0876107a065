"""Subjects with prompts, parameters, tools and roles of their own, and grids of them."""

import subprocess
from pathlib import Path

import pytest

import worthit
from support.benchmarks import PRICE, stat, write_benchmark
from worthit.patterns import Registry, default_registry, has_roles
from worthit.spec.registry import declared_roles
from worthit.spec.subject import BUILT_IN_PATTERNS

TASK = {"id": "t", "prompt": "Why {x}?", "checks": {"contains": "MEETS"}}
GRID = {
    "model": ["openai/worker", "anthropic/big"],
    "system": {"short": "Be brief.", "long": {"file": "long.md"}},
    "params": {"cold": {"temperature": 0}, "warm": {"temperature": 1}},
}


def sent(provider):
    return [(request.model, request.text) for request in provider.requests]


@pytest.mark.slow
def test_a_grid_runs_each_combination_and_editing_one_prompt_costs_only_its_subjects(cli, provider):
    Path("long.md").write_text("Think first.\r\n")
    grid = GRID | {"exclude": [{"model": "big", "params": "warm"}, "worker+short+warm"]}
    file = write_benchmark(tasks=[TASK], grid=grid, baseline="worker+short+cold")

    first = cli.json("run", file)
    Path("long.md").write_text("Think twice.")
    asked, provider.requests = provider.requests, []
    second = cli.json("run", file, "--reuse", "latest")

    assert first["subjects"] == [
        "worker+short+cold",
        "worker+long+cold",
        "worker+long+warm",
        "big+short+cold",
        "big+long+cold",
    ]
    assert first["primaryBaseline"] == "worker+short+cold"
    assert ("worker", "Think first.\nWhy {x}?", 1) in [(it.model, it.text, it.body["temperature"]) for it in asked]
    assert [text for _, text in sent(provider)] == ["Think twice.\nWhy {x}?"] * 3
    changes = cli.json("diff", first["runId"], second["runId"])["changes"]
    assert {"what": "system", "how": "big+long+cold: Think first. → Think twice.", "diff": None} in changes


def test_a_subjects_system_replaces_the_benchmarks_and_comes_before_a_tasks_own(cli, provider):
    tasks = [TASK | {"tools": ["calculator"]}, TASK | {"id": "own", "system": "Of the task."}]
    subject = {"name": "mine", "system": "Mine.", "template": '{"q": "{prompt}"}', "tools": []}

    cli("run", write_benchmark(tasks=tasks, system="Shared.", subjects=[subject], baseline="mine"))

    assert sorted(text for _, text in sent(provider)) == [
        'Mine.\n\nOf the task.\n{"q": "Why {x}?"}',
        'Mine.\n{"q": "Why {x}?"}',
    ]
    assert not any("tools" in request.body for request in provider.requests)


@pytest.mark.slow
def test_roles_go_to_their_own_models_with_their_own_parameters_also_after_a_resume(cli, provider):
    roles = {"worker": "openai/small", "review": {"params": {"max_tokens": 7}}}
    subject = {"pattern": "supervisor", "params": {"temperature": 0}, "roles": roles}
    models = {f"openai/{name}": {"price": PRICE} for name in ("worker", "small")}
    tasks = [TASK, TASK | {"id": "u"}]

    cli(
        "run",
        write_benchmark(tasks=tasks, subjects=[subject], baseline=False, models=models, max_cost_usd=0.01),
        code=3,
    )
    cli("resume", "latest", "--max-cost", 1)

    calls = cli.sql(
        "select distinct role, model, request ->> 'temperature' as heat, request ->> 'max_tokens' as most from calls"
    )
    assert {tuple(row.values()) for row in calls} == {
        ("delegate", "openai/worker", "0", None),
        ("worker", "openai/small", None, None),
        ("review", "openai/worker", "0", "7"),
        ("rework", "openai/small", None, None),
        ("answer", "openai/worker", "0", None),
    }


def test_built_in_patterns_declare_the_roles_that_they_use(cli, provider):
    registry = default_registry()

    cli("run", write_benchmark(tasks=[TASK], patterns=list(registry)))

    assert tuple(registry) == BUILT_IN_PATTERNS
    for row in cli.sql("select distinct subject, role from calls inner join trials using (trial_id)"):
        assert row["role"] in declared_roles(registry[row["subject"]])


def test_a_users_pattern_keeps_an_option_that_is_named_like_a_setting(home, provider):
    @has_roles("one")
    async def mine(brief, model, *, template: list[str]):
        return await model.solve(brief, notes=template[0], role="one")

    registry = Registry()
    registry.add(mine)
    keys = {"template": ["An option."], "system": "A setting.", "roles": {"one": "openai/small"}}

    worthit.compare_patterns(registry, [{"mine": keys}], tasks=[TASK], runs=1, baseline=False)

    assert sent(provider) == [("small", "A setting.\nWhy {x}?\n\nAn option.")]


def test_a_cascade_escalates_only_where_the_samples_disagree(cli, provider):
    answers = iter(range(99))
    provider.script = lambda request: (
        "MEETS" if request.model == "big" else f"MEETS. The answer is {next(answers) if 'hard' in request.text else 1}"
    )
    tasks = [TASK | {"id": word, "prompt": word} for word in ("easy", "simple", "plain", "hard")]

    report = cli.json(
        "run", write_benchmark(tasks=tasks, patterns=[{"cascade": {"roles": {"escalate": "openai/big"}}}])
    )

    assert [request.text for request in provider.to("big")] == ["hard"]
    assert stat(report, "cascade")["escalatedShare"] == 0.25


def test_a_cascade_asks_two_set_ups_each_with_its_own_prompts(cli, provider):
    replies = {"one": '{"n": 1, "why": "a"}', "two": '{"why": "b", "n": 1}'}
    provider.script = lambda request: "MEETS" if "hard" in request.text else replies[request.model]
    tasks = [TASK | {"id": word, "prompt": word} for word in ("easy", "hard")]
    Path("own.md").write_text("Own.")
    roles = {
        "first": {"model": "openai/one", "system": {"file": "own.md"}},
        "second": {"model": "openai/two", "template": "Q: {prompt}"},
        "escalate": "openai/big",
    }
    cascade = {"cascade": {"roles": roles, "compare": "json", "ignore": "why"}}

    report = cli.json("run", write_benchmark(tasks=tasks, system="Shared.", patterns=[cascade], baseline=False))

    assert sorted((request.model, request.text) for request in provider.requests) == [
        ("big", "Shared.\nhard"),
        ("one", "Own.\neasy"),
        ("one", "Own.\nhard"),
        ("two", "Shared.\nQ: easy"),
        ("two", "Shared.\nQ: hard"),
    ]
    assert stat(report, "cascade")["escalatedShare"] == 0.5


def test_a_control_has_its_patterns_own_settings(cli, provider):
    subject = {"name": "mine", "pattern": "best-of-n", "system": "Mine."}

    report = cli.json("run", write_benchmark(tasks=[TASK], subjects=[subject], baseline=False, equal_cost="best-of-n"))

    assert report["controls"][0]["control"] == "best-of-3-as-mine"
    assert all("Mine." in text for _, text in sent(provider))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (
            {"grid": {"model": ["openai/gpt-4o", "openai/gpt-5.4"], "params": {"high": {"reasoning_effort": "high"}}}},
            "Add `exclude: [{model: gpt-4o, params: high}]` to the grid.",
        ),
        ({"patterns": [{"cascade": {"compare": "label"}}]}, "needs the option `labels`"),
        ({"patterns": [{"cascade": {"n": 3, "roles": {"second": "openai/b"}}}]}, "Leave out `n`"),
        ({"grid": {"model": ["openai/a", "azure/a"]}}, 'two levels have the label "a"'),
        ({"grid": {"model": ["openai/a"], "exclude": [{"model": "b"}]}}, "matches no combination"),
        (
            {"grid": {key: {str(n): "{prompt}" for n in range(15)} for key in ("system", "template")}},
            "225 combinations, over the limit of 200",
        ),
        ({"grid": GRID}, "long.md: can't be read"),
        ({"patterns": [{"debate": {"roles": {"judge": "openai/a"}}}]}, "Its roles are: proposer, challenger, arbiter."),
        ({"patterns": [{"debate": {"meter": True}}]}, "`meter` is only for a subject with a `function`"),
        ({"subjects": [{"name": "a", "template": "Hello"}]}, "has no {prompt}"),
        ({"subjects": [{"name": "today", "system": "Hi"}], "baseline": "toady"}, 'Did you mean "today"?'),
        ({"subjects": [{"name": "a", "params": {"api_key": "x"}}]}, "can't contain `api_key`"),
    ],
)
def test_a_mistake_is_reported_before_spending(cli, provider, keys, words):
    assert words in cli("run", write_benchmark(tasks=[TASK], **keys), code=2).err
    assert not provider.requests


@pytest.mark.parametrize("question", ["patterns", "prompts", "agent"])
def test_each_starter_is_ready_to_run(cli, provider, question):
    cli("init", "--for", question)

    assert cli.json("run", "benchmark.yaml", "--dry-run")["problems"] == []


def test_the_starter_for_coding_agents_names_a_command_that_works(cli):
    for arguments in (
        ["init", "-q"],
        ["-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm", "a", "--allow-empty"],
    ):
        subprocess.run(["git", *arguments], check=True)

    suggested = cli("init", "--for", "coding-agents").err.rpartition("worthit ")[2]

    assert [side["subject"] for side in cli.json(*suggested.split())["configurations"]] == ["bare", "current"]


def test_a_grid_of_models_does_not_name_the_unused_default_as_the_runs_model(cli, provider):
    file = write_benchmark(tasks=[TASK], grid={"model": ["openai/a", "openai/b"]}, baseline="a")
    assert cli.json("run", file)["model"] is None
