"""Holds the report's classification figures against scikit-learn's, and against published ones.

    python benchmarks/check_labels.py predictions.csv published.csv --scikit-learn /path/to/its/python

The first file has `id`, `prompt`, `expected` and a column for each classifier. The second has `subject`, `accuracy` and
`weighted_f1`. Each classifier is replayed through `worthit run`: with and without a list of labels, with some
outputs spoiled, and with two labels for each task. scikit-learn is no dependency, so it runs in a Python of its own.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

WORTHIT = Path(sys.executable).with_name("worthit")
SHAPES = ["{}", "Category: **{}**", '{{"label": "{}"}}']
SPOILED = ["", "I can't tell.", "COMPARISON or NO_NODES_DETECTED", None]
"""None makes the subject raise."""

REPLAY = """
import json, pathlib
OUTPUTS = json.loads(pathlib.Path(__file__).with_name("outputs.json").read_text())
def answer(prompt, name):
    return OUTPUTS[name][int(prompt.partition(":")[0])].strip()
"""
SCIKIT_LEARN = """
import json, sys
from sklearn import __version__, metrics, preprocessing
expected, given, is_multiple = json.load(sys.stdin)
names = sorted({label for labels in expected + given for label in labels})
if is_multiple:
    y, answers = map(preprocessing.MultiLabelBinarizer(classes=names).fit_transform, (expected, given))
    labels = range(len(names))
else:
    y, answers, labels = [it[0] for it in expected], [(it or ["?"])[0] for it in given], names
each = metrics.precision_recall_fscore_support(y, answers, labels=labels, zero_division=0)
f1 = lambda average: metrics.f1_score(y, answers, labels=labels, average=average, zero_division=0)
print(json.dumps({
    "version": __version__, "accuracy": metrics.accuracy_score(y, answers),
    "macroF1": f1("macro"), "weightedF1": f1("weighted"),
    "labels": {
        name: dict(zip(["precision", "recall", "f1", "support"], map(float, own))) for name, *own in zip(names, *each)
    },
}))
"""


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def classification(rows, expected, outputs, labels):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / "tasks.csv").open("w", encoding="utf-8", newline="") as file:
            cells = [[row["id"], f"{n}: {row['prompt']}", ", ".join(expected[n])] for n, row in enumerate(rows)]
            csv.writer(file).writerows([["id", "prompt", "expected"], *cells])
        subjects = [{"name": name, "function": "replay:answer", "options": {"name": name}} for name in outputs]
        tasks = {"path": "tasks.csv", "checks": [{"label": labels}]}
        benchmark = {"tasks": tasks, "subjects": subjects, "baseline": subjects[0]["name"], "runs": 1}
        (folder / "benchmark.json").write_text(json.dumps(benchmark))
        (folder / "outputs.json").write_text(json.dumps(outputs))
        (folder / "replay.py").write_text(REPLAY)
        command = [WORTHIT, "run", "benchmark.json", "--home", "home", "--format", "json"]
        ended = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if not ended.stdout:
        sys.exit(ended.stderr)
    return json.loads(ended.stdout)["classification"]


def largest_gap(ours, theirs):
    assert ours["labels"].keys() == theirs["labels"].keys()
    gaps = [abs(ours[key] - theirs[key]) for key in ("accuracy", "macroF1", "weightedF1")]
    return max(
        gaps + [abs(ours["labels"][name][key] - own[key]) for name, own in theirs["labels"].items() for key in own]
    )


def main(predictions, published, scikit_learn):
    rows, figures = rows_of(predictions), {row["subject"]: row for row in rows_of(published)}
    known = sorted({row[column] for row in rows for column in ["expected", *figures]})
    for case in ("as published", "labels from the file", "every seventh output spoiled", "two labels"):
        width = 2 if case == "two labels" else 1
        expected, *answers = (
            [sorted({row[column] for row in rows[n : n + width]}) for n in range(len(rows))]
            for column in ["expected", *figures]
        )
        given = dict(zip(figures, answers, strict=True))
        outputs = {name: [SHAPES[n % 3].format(", ".join(it)) for n, it in enumerate(given[name])] for name in given}
        for name in given if "spoiled" in case else ():
            for n in range(0, len(rows), 7):
                given[name][n], outputs[name][n] = [], SPOILED[n % len(SPOILED)]
        listed = None if case == "labels from the file" else known
        labels = listed or {row["expected"] for row in rows}
        print(f"{case}: {len(rows)} tasks, {len(labels)} labels")
        for name, ours in classification(rows, expected, outputs, listed).items():
            readable = [[label for label in answer if label in labels] for answer in given[name]]
            request = json.dumps([expected, readable, width > 1])
            theirs = json.loads(subprocess.check_output([scikit_learn, "-c", SCIKIT_LEARN], input=request, text=True))
            line = (
                f"  {name}: {ours['accuracy']:.4f}, macro F1 {ours['macroF1']:.4f}, weighted {ours['weightedF1']:.4f}."
            )
            line += f" From scikit-learn {theirs['version']}: {largest_gap(ours, theirs):.0e}."
            if case in ("as published", "labels from the file"):
                pairs = (
                    (ours["accuracy"], figures[name]["accuracy"]),
                    (ours["weightedF1"], figures[name]["weighted_f1"]),
                )
                line += f" From the published: {max(abs(own - float(text)) for own, text in pairs):.0e}."
            print(line, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("predictions", type=Path)
    parser.add_argument("published", type=Path)
    parser.add_argument("--scikit-learn", default=sys.executable)
    main(**vars(parser.parse_args()))
