import json
import shutil
from dataclasses import replace
from datetime import UTC, datetime

import pytest

import worthit
from support.agents import (
    holding,
    machine as machine,
    reporting,
    repository as repository,
    signals as signals,
    task,
    unsandboxed as unsandboxed,
)
from support.benchmarks import JUDGE, MODEL, PRICE
from support.judges import pair_in
from support.provider import answering
from support.scored_runs import scored_run
from support.web import HOSTILE, record, serving
from worthit.warehouse.records import AcceptanceRecord, ConclusionRecord, TaskRecord, to_json
from worthit.warehouse.transfer import append


@pytest.fixture
def web(home):
    with serving(home) as found:
        yield found


def _script(request):
    """Refining meets a second criterion, but loses both on the task "trap". The strict judge passes nothing."""
    if request.schema:
        met = {key: f"MEETS-{key[1:]}" in request.text and request.model != "strict" for key in ("c1", "c2")}
        return json.dumps({key: {"reason": f"Seen: {it}. {HOSTILE}", "met": it} for key, it in met.items()})
    if "A draft" not in request.text:
        return f"A draft MEETS-1 {HOSTILE}"
    return "Refined away" if "Question trap" in request.text else "Refined MEETS-1 MEETS-2"


@pytest.fixture(scope="package")
def swept(tmp_path_factory):
    """The app over one real sweep, judged twice, with markup wherever a user or a model can put text. Only read it."""
    home = tmp_path_factory.mktemp("swept")
    tasks = [
        {"id": id, "category": category, "prompt": f"Question {id} {HOSTILE}", "rubric": [HOSTILE, "Is thorough"]}
        for id, category in [("easy", "plain"), ("trap", "plain"), (f"../{HOSTILE}?#", HOSTILE), ("last", HOSTILE)]
    ]
    with answering(_script):
        models = {id: {"price": PRICE} for id in (MODEL, JUDGE, "openai/strict")}
        patterns = [{"self-refine": {"rounds": 1}}, {"self-refine": {"rounds": 1, "name": HOSTILE}}]
        keys = {"name": HOSTILE, "tags": [HOSTILE], "model": MODEL, "judge_model": JUDGE, "runs": 2}
        report = worthit.run_benchmark(home=home, tasks=tasks, patterns=patterns, models=models, **keys)
        worthit.rejudge(report.run_id, judge_model="openai/strict", home=home)
    with serving(home) as web:
        web.home, web.report = home, report
        yield web


ANSWERS = {
    "won": ("Take the 09:40 ferry. It is a good bet, since it arrives at 10:15.", f"Swim. {HOSTILE}"),
    "lost": ("There may be a ferry.", "The good ferry leaves at 09:40.\n\nIt takes 35 minutes."),
    "same": ("At nine.", "At nine."),
    "close": ("At 09:40.", "At twenty to ten."),
}
"""By task, the output of `pure-new` and the baseline's."""


@pytest.fixture(scope="package")
def paired_home(tmp_path_factory):
    """One run in pairs. Its judge prefers a "good" answer, and otherwise the first."""
    home = tmp_path_factory.mktemp("paired")

    def script(request):
        if not request.schema:
            return ANSWERS[request.text.split()[1]][request.model != "new"]
        winner = "B" if "good" in pair_in(request)[1] else "A"
        return json.dumps({"reason": f"{winner} reads better. {HOSTILE}", "winner": winner})

    tasks = [{"id": id, "prompt": f"Question {id} - when is the ferry?", "context": "Ferry: 09:40"} for id in ANSWERS]
    with answering(script):
        models = {id: {"price": PRICE} for id in (MODEL, JUDGE, "openai/new")}
        keys = {"model": MODEL, "judge_model": JUDGE, "baseline_models": ["openai/new"], "runs": 1}
        worthit.run_benchmark(home=home, name="ferry", tasks=tasks, pairwise=True, models=models, **keys)
    return home


@pytest.fixture
def paired(paired_home, home):
    """The app over a copy of that run, which a test may label."""
    shutil.copytree(paired_home, home)
    with serving(home) as web:
        yield web


@pytest.fixture
def to_label(swept, home):
    """The app over a copy of the sweep."""
    shutil.copytree(swept.home, home)
    with serving(home) as web:
        yield web


@pytest.fixture
def nights(home):
    """Four nights. The model changes on the second, the judge and the suite on the fourth; the third regresses."""
    for day, (score, model, judge, suite) in enumerate(
        [(0.9, "old", "j1", "a"), (0.9, "new", "j1", "a"), (0.2, "new", "j1", "a"), (0.8, "new", "j2", "b")], 1
    ):
        scores = {"base": [[0.5, 0.5]] * 8, "mine": [[score, score - n / 100] for n in range(8)]}
        run = scored_run(scores, run=f"night{day}", categories=("x", "y"), costs={"base": 0.01, "mine": 0.01 * day})
        run = [replace(it, expected=suite) if isinstance(it, TaskRecord) and not it.position else it for it in run]
        started_at = datetime(2026, 3, day, 12, tzinfo=UTC)
        record(home, run, judges=[judge], name="nightly", model=model, suite_hash=suite, started_at=started_at)


@pytest.fixture
def gated_nights(home, nights):
    """The second is accepted in the place of the first, the next two fail, and a fifth stops. A trial run stops too."""

    def gate(run, outcome, headline, reference="night2", judging=None):
        rows = to_json([{"reference_run_id": reference, "outcome": outcome, "headline": headline}])
        return ConclusionRecord(run_id=run, judging_id=judging or run, kind="gate", rows=rows)

    for day, tags in ((5, ["nightly"]), (6, [])):
        run = scored_run({"base": [[1]], "mine": [[1]]}, run=f"night{day}")
        record(home, run, "stopped", name="nightly", tags=tags, started_at=datetime(2026, 3, day, 12, tzinfo=UTC))
    append(home, "night1", [AcceptanceRecord(run_id="night1", is_automatic=True)])
    not_default = gate("night2", "regression", "Worse.", judging="other")
    append(
        home, "night2", [gate("night2", "passed", "Fine.", "night1"), not_default, AcceptanceRecord(run_id="night2")]
    )
    append(home, "night3", [gate("night3", "regression", "A regression: mine got worse.")])
    append(home, "night4", [gate("night4", "incomparable", HOSTILE, "deleted")])


@pytest.fixture
def manifest(repository, signals):
    """Only the profile "full" solves its task. Each trial waits while the signal `hold` exists."""
    repository.write({"lean.md": "Be brief.\n", "full.md": "Write answer.txt.\n"})
    profiles = {name: {"files": {"AGENTS.md": f"{name}.md"}} for name in ("lean", "full")}
    repository.project(profiles=profiles, sandbox={"read": [str(signals)]})
    agent = (
        f"{holding(signals)};"
        f" echo '<b>working</b>'; grep -q answer AGENTS.md && echo '<i>42</i>' > answer.txt;"
        f" {reporting(costUsd=0.25, tokens=900)}"
    )
    return repository.manifest(task("answer", agent, "cat answer.txt"))
