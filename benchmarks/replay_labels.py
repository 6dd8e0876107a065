"""Replays a model's and people's labels on the same outputs, to see whether corrected intervals hold people's figure.

    python benchmarks/replay_labels.py judge_and_people/scores.csv pairs_and_people/pairs.jsonl [--draws 20]

The first file has `subject`, `task_id`, `score` and `people_score`, and is imported. The second has two subjects'
outputs, three people's preferences and a judge's. Its outputs are imported and judged in pairs, by a server on loopback
that gives the recorded preferences. A data set stands for all tasks of its kind: each draw is a run on as many tasks,
taken from it with replacement. It labels 50 of those with `audit --labels --random-sample`, and reads the report. The
script prints the figures of measurements.md.
"""

import argparse
import itertools
import json
import os
import re
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats
from simulated import markdown_row, print_header

import worthit
from worthit.stats.fixed import fixed_test
from worthit.stats.sample import Sample

LABELLED_TASKS = 50
SECOND_WINS = {1: 0.0, 2: 1.0, 0: 0.5, None: 0.5}
"""By recorded preference. A judge's reply that was unreadable counts as a tie."""


def measured(table, baselines, store_run, draws, rng):
    """For each draw and comparison: the people's difference on the whole data set, and the interval of each method.

    `table` has the people's `score`. `store_run` takes such a table and a folder, and stores its run in the home there.
    """
    whole = table.pivot("subject", index="task_id", values="score")
    subjects = whole.columns[1:]
    for _ in range(draws):
        copies = pl.DataFrame({"task_id": rng.choice(whole["task_id"], whole.height)}).with_row_index("copy")
        run = table.join(copies, on="task_id", maintain_order="left").with_columns(task_id=pl.format("t{}", "copy"))
        labels = run.filter(pl.col("copy") < LABELLED_TASKS).select("subject", "task_id", "score")
        wide = labels.pivot("subject", index="task_id", values="score")
        with tempfile.TemporaryDirectory() as name:
            folder, home = Path(name), Path(name) / "home"
            store_run(run, folder)
            labels.write_csv(folder / "labels.csv")
            worthit.audit(labels=folder / "labels.csv", random_sample=True, home=home)
            for baseline in baselines:
                rows = {it.subject: it for it in worthit.load_report(baseline=baseline, home=home).rankings["overall"]}
                for subject in subjects[subjects.index(baseline) + 1 :]:
                    both, row = wide.select(subject, baseline).drop_nulls(), rows[subject]
                    intervals = {
                        "The judge alone": (row.ci_low, row.ci_high),
                        **from_labels_alone(both[subject].to_numpy(), both[baseline].to_numpy()),
                        "Corrected": (row.people_ci_low, row.people_ci_high),
                    }
                    yield (whole[subject] - whole[baseline]).mean(), intervals


def from_labels_alone(mine, theirs):
    sample = Sample.of_scores(mine[:, None].astype(float), theirs[:, None].astype(float))
    if (theirs == 0.5).all():
        sample = Sample(sample.mine, sample.theirs.even_in(theirs == 0.5), sample.groups)
    [own] = fixed_test([sample], 0)
    plain = stats.ttest_rel(mine, theirs).confidence_interval()
    return {"The labels alone, by worthit's test": (own.ci_low, own.ci_high), "The labels alone, by a t test": plain}


def replay_scores(file, draws, rng):
    table = pl.read_csv(file).select("subject", "task_id", judged="score", score="people_score")
    subjects = table["subject"].unique(maintain_order=True).to_list()

    def store_run(run, folder):
        run.select("subject", "task_id", score="judged").write_csv(folder / "judged.csv")
        worthit.import_run(folder / "judged.csv", baseline=subjects[0], home=folder / "home")

    yield from measured(table, subjects[:-1], store_run, draws, rng)


class RecordedJudge(BaseHTTPRequestHandler):
    """Each output begins with its pair's number and side, so the same preference can be given in both orders."""

    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        number, side = map(int, re.search(r"\[pair (\d+), side (\d)\]", request).groups())
        preferred = self.server.pairs[number]["judge"]
        verdict = {"reason": "As recorded.", "winner": "tie" if not preferred else "A" if preferred == side else "B"}
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": json.dumps(verdict)}}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        body = json.dumps({"id": "reply", "model": "recorded", "choices": [choice], "usage": usage}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def replay_pairs(file, draws, rng):
    pairs = [json.loads(line) | {"number": n} for n, line in enumerate(file.read_text("utf-8").splitlines())]

    def models(pair):
        return pair["subject_1"], pair["subject_2"]

    with ThreadingHTTPServer(("127.0.0.1", 0), RecordedJudge) as server:
        server.pairs = pairs
        threading.Thread(target=server.serve_forever, daemon=True).start()
        judge = {"openai/recorded": {"api_base": f"http://127.0.0.1:{server.server_port}/v1"}}

        def store_run(run, folder):
            # Copies of one task would otherwise be taken for related tasks.
            outputs = run.select(
                "subject", "task_id", "output", prompt=pl.format("{}: {}", "task_id", "prompt"), score=0
            )
            outputs.write_csv(folder / "outputs.csv")
            home = folder / "home"
            worthit.import_run(folder / "outputs.csv", baseline=run["subject"][0], home=home)
            worthit.rejudge(judge_model="openai/recorded", pairwise=True, models=judge, promote=True, home=home)

        for (first, _), own in itertools.groupby(sorted(pairs, key=models), models):
            table = pl.DataFrame([output_row(pair, side) for pair in own for side in (1, 2)])
            yield from measured(table, [first], store_run, draws, rng)
        server.shutdown()


def output_row(pair, side):
    """With the people's score: for the second subject, the mean of their three preferences."""
    return {
        "subject": pair[f"subject_{side}"],
        "task_id": f"p{pair['number']}",
        "prompt": pair["prompt"],
        "output": f"[pair {pair['number']}, side {side}] {pair[f'output_{side}']}",
        "score": 0.5 if side == 1 else float(np.mean([SECOND_WINS[choice] for choice in pair["people"]])),
    }


def print_rows(name, found):
    truths = np.array([truth for truth, _ in found])
    for method in found[0][1]:
        lows, highs = np.array([intervals[method] for _, intervals in found]).T
        held = np.mean((lows <= truths) & (truths <= highs))
        print(
            markdown_row([name, method, f"{len(found):,}", f"{held:.1%}", f"{np.mean(highs - lows):.3f}"]), flush=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("scores", type=Path)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    os.environ.pop("WORTHIT_REMOTE", None)  # These runs are not for a team's history.
    print_header(["Data", "Interval", "Intervals", "Contain the people's difference", "Mean width"])
    for name, replay, file in (("Answers", replay_scores, options.scores), ("Pairs", replay_pairs, options.pairs)):
        print_rows(name, list(replay(file, options.draws, np.random.default_rng(options.seed))))


if __name__ == "__main__":
    main()
