"""Judged runs written straight from their outputs, and a person who labels them."""

import dataclasses

from support.scored_runs import finished, scored_run
from worthit.api import labelling
from worthit.warehouse import records

CRITERION = "Is right"


def judged_run(outputs, judge, *, is_pairwise=False, **options):
    """`outputs[subject][task][repetition]`. `judge` gives an output's vote, or with `is_pairwise` that of a pair."""

    def value(subject, task, repetition):
        mine, theirs = outputs[subject][task][repetition], outputs["base"][task][repetition]
        if is_pairwise:
            return 0.5 if mine == theirs else judge(mine, theirs)
        return judge(mine)

    scores = {
        name: [[value(name, task, n) for n in range(len(texts))] for task, texts in enumerate(tasks)]
        for name, tasks in outputs.items()
    }
    keys, kind = (["p1", "p2"], "pairwise") if is_pairwise else (["c1"], "rubric")
    found, places = [], {}
    for record in finished(scored_run(scores, **options)):
        found.append(record)
        if isinstance(record, records.JudgingRecord):
            record.kind, record.judge_models = "model", ["judge"]
        elif isinstance(record, records.EventRecord):
            record.settings = "{}"
        elif isinstance(record, records.TaskRecord):
            task = {"id": record.task_id, "prompt": f"Question {record.task_id}", "expected": "Right"}
            record.definition = records.to_json(task | {"rubric": [CRITERION]})
            ids = {"run_id": record.run_id, "judging_id": record.run_id, "task_id": record.task_id}
            found += [records.CriterionRecord(**ids, criterion=it, kind=kind, text=CRITERION, weight=1) for it in keys]
        elif isinstance(record, records.AttemptRecord):
            task, n = int(record.task_id[1:]), record.repetition - 1
            record.output = outputs[record.subject][task][n]
            places[record.trial_id] = is_pairwise and record.output == outputs["base"][task][n]
        elif isinstance(record, records.GradingRecord):
            model = None if places[record.trial_id] else "judge"
            record.votes = [records.Vote(it, model, record.score > 0.5, "Because.", value=record.score) for it in keys]
    return found


def rejudged(run, judging_id, judge_model, vote):
    """A further judging. `vote` is a function of the output."""
    outputs = {it.trial_id: it.output for it in run if isinstance(it, records.AttemptRecord)}
    found = [dataclasses.replace(it, judging_id=judging_id) for it in run if hasattr(it, "judging_id")]
    for record in found:
        if isinstance(record, records.JudgingRecord):
            record.judge_models, record.started_at = [judge_model], records.now()
        elif isinstance(record, records.GradingRecord):
            record.score = float(vote(outputs[record.trial_id]))
            record.votes = [records.Vote("c1", judge_model, bool(record.score), "Because.")]
    return found


def is_right(output):
    return output.startswith("Right")


def label(item, home=None):
    """As a person who likes what `is_right`."""
    for output in item.outputs:
        for question in output.questions:
            labelling.mark(item.run_id, item.judging_id, question.id, "yes" if is_right(output.text) else "no", home)
    for pair in item.pairs:
        choice = ["second", "tie", "first"][1 + is_right(pair.first.text) - is_right(pair.second.text)]
        labelling.mark(item.run_id, item.judging_id, pair.question.id, choice, home)
