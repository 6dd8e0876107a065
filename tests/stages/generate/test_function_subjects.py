import threading
from pathlib import Path

import pytest

from support.benchmarks import ranking, stat, tasks, write_benchmark
from support.cli import finish
from worthit import run_benchmark

AGENTS = """
import asyncio

from worthit import Answer


def plain(prompt):
    return f"MEETS-1 {prompt}"


async def awaited(brief, tone="flat"):
    await asyncio.sleep(0)
    return f"MEETS-1 MEETS-2 {brief.system} {brief.tools[0].function('6 * 7')} {tone} {sorted(vars(brief))}"


def priced(question: str):
    return Answer("No idea", cost_usd=0.25, input_tokens=7, output_tokens=3)


def unpriced(prompt):
    return Answer("No idea")


def raises(prompt):
    raise ValueError("lost the plot")


def forgets(prompt):
    pass


def greedy(prompt, extra):
    return prompt
"""


@pytest.fixture
def agents(home):
    Path("own_agents.py").write_text(AGENTS)


def test_functions_of_every_kind_run_beside_the_baseline(cli, provider, agents):
    subjects = [
        {"function": "own_agents:plain", "name": "mine", "cost_per_trial_usd": 0.01},
        {"function": "own_agents:awaited", "options": {"tone": "warm"}, "cost_per_trial_usd": 0},
        {"function": "own_agents:priced", "cost_per_trial_usd": 0.01},
        *({"function": f"own_agents:{name}"} for name in ("unpriced", "raises", "forgets")),
    ]
    task = tasks(1)[0] | {"tools": ["calculator"]}

    report = cli.json("run", write_benchmark(subjects=subjects, tasks=[task], system="Be brief."))

    rows = {it["subject"]: it for it in cli.sql("select * from trials join scores using (trial_id)")}
    assert {name: (it["status"], it["score"], it["cost_usd"]) for name, it in rows.items()} == {
        "mine": ("ok", 0.5, 0.01),
        "awaited": ("ok", 1, 0),
        "priced": ("ok", 0, 0.25),
        "unpriced": ("ok", 0, None),
        "raises": ("failed", 0, None),
        "forgets": ("failed", 0, None),
        "single-generator": ("ok", 0.5, pytest.approx(0.002)),
    }
    assert rows["mine"]["output"] == "MEETS-1 Question 0?"
    assert rows["awaited"]["output"].endswith(
        "Be brief. 42 warm ['history', 'images', 'logged', 'prompt', 'system', 'tools']"
    )
    assert (rows["priced"]["input_tokens"], rows["priced"]["output_tokens"]) == (7, 3)
    assert rows["mine"]["input_tokens"] is None
    assert rows["raises"]["error"].startswith("ValueError: lost the plot (own_agents.py, line ")
    assert rows["forgets"]["error"] == "It returned NoneType, not text."
    assert stat(report, "priced")["costUsd"] == 0.25
    assert report["totalCostUsd"] == pytest.approx(0.26 + 0.002 * len(provider.requests))


def test_an_answers_own_cost_counts_towards_the_ceiling(cli, agents):
    subject = {"function": "own_agents:priced", "cost_per_trial_usd": 0.01}
    checked = [{"prompt": f"Question {n}?", "checks": [{"contains": "idea"}]} for n in range(12)]

    report = cli.json("run", write_benchmark(subjects=[subject], baseline=False, tasks=checked, max_cost_usd=1), code=3)

    assert report["budgetExceeded"]
    assert report["totalCostUsd"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("subject", "problem"),
    [
        ({"function": "own_agents:plain"}, 'A cost ceiling needs `cost_per_trial_usd` for the subject "plain"'),
        ({"function": "own_agents:plane"}, 'own_agents:plane can\'t be imported: own_agents has no "plane". Did you'),
        ({"function": "own_agents:greedy"}, "should take the brief, then its options: missing a required argument"),
    ],
)
def test_a_function_that_could_not_run_is_refused_before_any_call(cli, provider, agents, subject, problem):
    assert problem in cli("run", write_benchmark(subjects=[subject], max_cost_usd=1), code=2).words
    assert provider.requests == []


def test_concurrency_bounds_each_function_on_its_own(home):
    lock, busy, peaks = threading.Lock(), {"one": 0, "three": 0}, {"one": 0, "three": 0}
    three_met = threading.Event()

    def agent(prompt, lane):
        with lock:
            busy[lane] += 1
            peaks[lane] = max(peaks[lane], busy[lane])
        if busy["three"] == 3:
            three_met.set()
        three_met.wait(0.3)
        threading.Event().wait(0.02)
        with lock:
            busy[lane] -= 1
        return "Done"

    subjects = [
        {"function": agent, "name": lane, "options": {"lane": lane}, "concurrency": width}
        for lane, width in (("one", 1), ("three", 3))
    ]
    run_benchmark(subjects=subjects, tasks=[{"prompt": "Go", "checks": [{"exact": "Done"}]}], runs=12)

    assert peaks == {"one": 1, "three": 3}


FLAKY = """
from pathlib import Path

from worthit import Incomplete


class RateLimited(Exception):
    status_code = 429


def flaky(prompt, error):
    if Path("down").exists():
        raise globals()[error]("The index is down.")
    return "Done"
"""


@pytest.mark.slow
@pytest.mark.parametrize("error", ["Incomplete", "RateLimited"])
def test_a_fault_of_the_agents_provider_gives_no_score_and_can_be_resumed(cli, error):
    Path("flaky_agent.py").write_text(FLAKY)
    subject = {"function": "flaky_agent:flaky", "options": {"error": error}}
    file = write_benchmark(subjects=[subject], baseline=False, tasks=[{"prompt": "Go", "checks": [{"exact": "Done"}]}])
    Path("down").touch()

    assert "The index is down." in cli("run", file, code=3).words
    assert cli.value("select status from trials") == "incomplete"
    assert cli.value("select count(score) from scores") == 0

    Path("down").unlink()
    assert stat(cli.json("resume", "latest"), "flaky")["mean"] == 1


PYTHON_FILE = """
from pathlib import Path

from worthit import Incomplete, Task, define_benchmark


def today(prompt):
    return "1"


def tomorrow(prompt):
    if Path("outage").exists():
        raise Incomplete("Down.")
    return "2"


benchmark = define_benchmark(
    subjects=[tomorrow, {"function": today, "is_baseline": True}],
    baseline=False,
    runs=1,
    tasks=[Task(prompt="One and one?", expected=2, checks=["number"])],
)
"""


@pytest.mark.slow
def test_a_new_process_resumes_the_functions_of_a_python_file(cli):
    Path("agents.py").write_text(PYTHON_FILE)
    Path("outage").touch()
    cli("run", "agents.py", code=3)
    Path("outage").unlink()

    ended = finish(cli.start("resume", "latest", "--format", "json"), timeout=600)

    assert ended.code == 0, ended.err
    assert ended.json["primaryBaseline"] == "today"
    assert ranking(ended.json, "tomorrow")["deltaVsBaseline"] == 1


FAILS_ON_ONE_TASK = """
class Refused(Exception):
    pass

def answer(prompt, status):
    if prompt == "5":
        Refused.status_code = status
        raise Refused("There is no such order.")
    return "Done"
"""


def write_one_bad_task(status, **own):
    Path("orders.py").write_text(FAILS_ON_ONE_TASK)
    subject = {"function": "orders:answer", "options": {"status": status}, "concurrency": 1} | own
    numbered = [{"id": f"t{n}", "prompt": f"{n}", "checks": [{"exact": "Done"}]} for n in range(30)]
    return write_benchmark(subjects=[subject], baseline=False, tasks=numbered)


@pytest.mark.parametrize("own", [{}, pytest.param({"meter": True}, marks=pytest.mark.slow)])
def test_a_404_on_one_task_leaves_that_task_out(cli, own):
    report = cli.json("run", write_one_bad_task(404, **own))

    assert (report["status"], stat(report, "answer")["trials"]) == ("complete", 29)
    assert any("On t5, A subject's own client got HTTP 404" in warning for warning in report["warnings"])


@pytest.mark.slow
def test_a_resume_gets_past_a_task_that_always_stops_the_run(cli):
    cli("run", write_one_bad_task(401), code=3)

    assert stat(cli.json("resume", "latest", code=3), "answer")["trials"] == 29
