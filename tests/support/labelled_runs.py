"""Runs of a `label` check, written straight from their answers."""

from support.scored_runs import finished, scored_run
from worthit.warehouse import records


def labelled_run(expected, answers, *, is_agreement=False, **keys):
    """`answers[subject][task]` is a label, or None if none was read."""
    scores = {
        name: [[given == right] for given, right in zip(own, expected, strict=True)] for name, own in answers.items()
    }
    run = scored_run(scores, **keys)
    id = run[0].run_id
    given = {
        records.trial_id_of(id, name, f"t{n}", 1): answer
        for name, own in answers.items()
        for n, answer in enumerate(own)
    }
    for record in run:
        if isinstance(record, records.GradingRecord):
            answer = given[record.trial_id]
            record.votes = [records.Vote("k1", None, record.score == 1, "", answer is not None, record.score, answer)]
    about = {"criterion": "k1", "kind": "label", "text": "The label", "weight": 1, "is_agreement": is_agreement}
    criteria = [
        records.CriterionRecord(run_id=id, judging_id=id, task_id=f"t{n}", expected_labels=[label], **about)
        for n, label in enumerate(expected)
    ]
    return finished([*run, *criteria])
