# The comments on the public relations. docs/reference/warehouse.md is generated from them.

shared columns:
  method: fixed, or sequential for a run that stops when the answer is clear.
  run_id: The run.
  judging_id: The judging, which is one scoring of a run's trials.
  trial_id: The trial. Derived from run, subject, task and repetition.
  task_id: The task, within its run.
  subject: The subject's name, within its run.
  criterion: The criterion, within its task. c1, c2, … go to the judge; k1, k2, … are checks; p1 and p2 are the two orders of a pair, and r1 and r2 those of the gate's pair.
  category: The task's category.
  bucket: A category, or overall.
  repetition: Which repetition of the task, from 1.
  position: Its place in the benchmark, from 0.
  name: The run's name.
  suite_hash: A fingerprint of the run's tasks and of how they are graded.
  judge_model: The judge, or a panel's judges separated by commas. NULL when no model judged.
  is_default: Whether this is the run's default judging.
  started_at: When it started.
  recorded_at: When it was recorded.
  stop_reason: Why it stopped early (budget, provider, judge, waiting for batches, interrupt, storage or error). Otherwise NULL.
  max_cost_usd: The ceiling that it last ran under.
  is_cost_partial: Whether some cost is unknown, so that cost_usd is only a lower bound.
  limiter: "What cut the trial short: cut_off (at the token limit), too_large (the output of a command or a service), filtered, empty, timeout, calls, budget or turns, or rejected if a provider kept rejecting it. Otherwise NULL."
  score: From 0 to 1. A failed trial has 0. NULL when the judge gave no valid verdict.
  mean: The mean of the scored trials.
  stddev: The sample standard deviation of the scored trials.
  scored_trials: How many trials have a score.
  repetitions: How many repetitions have a score.
  delta_vs_baseline: The mean minus the primary baseline's. NULL without a baseline.
  credible: A quick, rough test. True if both sides have 2 repetitions or more, and the delta exceeds two standard errors.
  cost_usd: What the trials cost at ordinary prices, without judging. NULL when unknown.
  saved_usd: What batches saved against ordinary prices. NULL without batches.
  input_tokens: Input tokens, cached ones included. NULL when unknown.
  output_tokens: Output tokens, reasoning included. NULL when unknown.
  ci_low: The lower end of the 95% interval.
  ci_high: The upper end of the 95% interval.

relations:
  runs:
    about: One row for each run.
    kind: sweep, import, bench, arena or study.
    status: running, complete, stopped or crashed.
    model: The run's own model. NULL if a grid gives every subject another one.
    git_sha: The commit of the benchmark's repository, if it has one. For agents, the pinned commit.
    tags: The run's tags. A scheduled run has the tag nightly.
    repetitions: How many repetitions were asked for.
    cost_usd: All that worthit spent on the run, every judging, audit and explanation included. NULL when unknown, and for an import that it never judged.
    settings: The run's settings, without credentials.
  tasks:
    about: One row for each run and task.
    prompt: The prompt, with any options in their written order.
    system: The system text that subjects got.
    expected: The reference answer that the run began with. A judging may have another in changed_tasks. Several alternatives or labels are a JSON list, and an object is JSON too.
    metadata: The other columns of the task file.
    brief_hash: A fingerprint of all that a subject sees of the task.
    definition: The whole task.
    group_name: Shared by related tasks, which count as one observation. Null in runs of version 0.2.0 and earlier.
  images:
    about: One row for each run and image. Tasks and stored requests name an image by its sha256.
    sha256: The SHA-256 of the file.
    media_type: Such as image/png.
    base64: The file's bytes, which from_base64() gives back.
  subjects:
    about: One row for each run and subject.
    kind: baseline, variant (a plain call with settings of its own), pattern, function, command, url, control, resample (a second sample of a candidate, in a search), agent or imported.
    model: The subject's model.
    options: The options that it ran with, defaults included. For an agent, its configuration, digest and settings.
    is_baseline: Whether it is a baseline.
    is_primary_baseline: Whether it is the reference for deltas.
    definition: The whole subject.
  controls:
    about: One row for each run and pattern that has an equal-cost control.
    control: The subject that is its control.
    samples: How many samples the control draws.
    matched_on: cost, or tokens for a free or unpriced model.
  trials:
    about: One row for each trial, which is one subject on one task, once.
    status: ok, failed (the subject's fault) or incomplete (not the subject's fault).
    output: The final answer.
    error: Why it failed or is incomplete.
    duration_ms: Its latency, without time spent queueing, backing off and on failed requests.
    cost_usd: What the counted attempt cost, without judging. NULL when unknown.
    details: For an agent, its command, exit_code, verify_exit_code, verify_output, stderr, diff and reported metrics, and for a coding agent also its events, setup_output, broken_tests, suite_output and the parts of its configuration that it used. For any trial, its conversation and tool_uses.
    attempt_id: The attempt that counts, which is the first to finish.
    reused_from: The run that paid for it, if it was reused.
  calls:
    about: One row for each request to a model, a tool, a function subject or an agent, failed ones included.
    call_id: The call.
    attempt_id: The attempt that made the call, or whose output was judged.
    judging_id: The judging, for a judge, audit or explain call.
    kind: subject, tool, user (a simulated one), judge, audit, explain, or writer (of a mined task's prompt, which belongs to no run).
    role: Its part in the pattern, the tool's name, the audit's probe, or else what made the call, such as judge, function or agent.
    model: The model that was asked.
    request: The messages, tools and parameters that were sent, or a tool's arguments.
    response: The reply's text, with any reasoning in a think block before it.
    tool_calls: The tools that the reply asked for.
    cached_tokens: Input tokens read from the provider's cache.
    cache_write_tokens: Input tokens written to the provider's cache.
    reasoning_tokens: Output tokens spent on reasoning.
    cost_usd: Its cost, at the batch price if it went in a batch. 0 for tools, local models and refused requests. NULL when unknown.
    estimated_cost_usd: The estimate that was counted against the ceiling, if the cost is unknown.
    finish_reason: Why the reply ended, such as stop, length, content_filter or tool_calls.
    error: Why the call failed.
    duration_ms: How long the request took. NULL if it went in a batch.
    batch_id: The batch that it went in. Otherwise NULL.
    replay: What worthit needs to replay the call in a later round of batches. Its content may change between releases.
  batches:
    about: One row for each batch of requests at a provider.
    batch_id: The batch.
    model: The model that it asks.
    status: open until its results are stored. Then completed, expired, cancelled, failed, queue_full, unsupported (the model has no batch API), unsent (it never reached the provider) or lost (the provider no longer has it).
    provider_batch_id: The provider's own id for it.
    requests: How many requests it has.
    reserved_usd: What was reserved for it before it was submitted. 0 if the model has no price.
    cost_usd: What its calls cost.
    error: Why the provider refused it.
    ended_at: When its results were stored. NULL while it is open.
  spend:
    about: One row for each run, judging and kind of call.
    judging_id: The judging. NULL for generation.
    kind: subject, tool, user (a simulated one), judge, audit, explain, or writer (of a mined task's prompt, which belongs to no run).
    calls: How many calls there were.
    unpriced_calls: How many have a cost that is unknown, or known only in part.
    cost_usd: The sum of the known costs.
    estimated_cost_usd: The estimate that was counted against the ceiling for calls of unknown cost.
  judgings:
    about: One row for each judging, which is one scoring of a run's trials.
    kind: model, checks, verify or import.
    judge_models: The judges, as a list.
    judge_instructions: The user's own guidance for the judges.
    is_pairwise: Whether it judges some tasks in pairs.
    status: running, complete, stopped or crashed.
    budget_exceeded: Whether the ceiling stopped it, or its last block exceeded the ceiling.
    stop_message: What stopped it, and what to do.
  changed_tasks:
    about: One row for each judging and each task that it grades differently from its run, as after rejudge --benchmark.
    expected: The judging's own reference answer, in the place of the one in tasks.
    definition: The whole task as this judging grades it, with its rubric and checks.
  criteria:
    about: One row for each judging, task and criterion.
    kind: rubric, pairwise, reference-pair, verify, or the kind of check.
    text: What it asks.
    weight: Its weight. A negative one marks something to avoid.
    is_agreement: Whether it compares the output with a logged answer, because no right answer is known.
    field: For a criterion of a fields check, the field, such as items[].price. NULL for the one that counts invented fields.
    expected_labels: For a label check, the labels that the task has.
  criterion_votes:
    about: One row for each judging, trial, criterion and judge.
    judge_model: The judge. NULL when code decided.
    met: Whether the judge found the criterion met. A Python check that gives a number is met at 1.
    reason: The judge's reason. Local judges give none.
    is_readable: Whether the check found an answer to grade. NULL for a judge, and for a check that looks for none.
    value: What the vote counts in the score, from 0 to 1.
    answer: What the check read, cut at 1,000 characters. Several labels are a JSON list, and a field's value is JSON. NULL if it read none, or the trial holds a credential. In a pair it is win, tie or loss.
  criterion_scores:
    about: One row for each judging, trial and criterion.
    met: The mean of the votes' values, from 0 to 1.
  scores:
    about: One row for each judging and trial that it tried to score.
    error: Why the score is NULL.
    is_reused: Whether the score was carried over from another run.
  pairs:
    about: One row for each judging and trial that it compared with the baseline's trial of the same task and repetition.
    baseline_trial_id: The baseline's trial.
    score: 1 for a win, 0.5 for a tie and 0 for a loss, averaged over both orders and all judges. NULL when no judge gave a valid verdict.
    outcome: win for a score over 0.5, loss for one under it, and otherwise tie.
    orders_disagree: Whether some judge's vote changed with the order.
    characters: The length of the output, with the earlier replies of a conversation. NULL if the trial failed.
    baseline_characters: The same for the baseline's trial.
  reference_outputs:
    about: One row for each trial that the gate compares in a pair. It is a copy of the same subject's trial in the reference run.
    reference_repetition: Which repetition of the reference run it is.
    status: ok or failed.
    output: The output in the reference run.
    details: The rest of that trial, such as its conversation.
  set_apart_tasks:
    about: One row for each judging and task that the rankings leave out. It is graded by agreement with its logged answer, in a category that also has labelled tasks, or `optimize` set it aside for its search.
  ranked_trials:
    about: One row for each judging and trial that reports use. At a fixed size, those are in blocks that all subjects finished.
    status: ok or failed.
    duration_ms: The trial's latency.
    tokens: Its input and output tokens.
  bucket_stats:
    about: One row for each judging, bucket and subject. In a sequential run, subjects have seen different tasks.
    repetition_stddev: The sample standard deviation of the repetitions' own means.
    pass_rate: The share of scored trials with 0.5 or more.
    trials: How many trials there are in complete blocks.
    successful_trials: How many have the status ok.
    mean_latency_ms: The trials' mean latency.
  comparisons:
    about: One row for each judging, bucket, subject and reference. Each subject is paired with every subject, including itself. A sequential run has only the overall rows against its baseline, and each mean is the baseline's plus the paired difference.
    reference: The subject that it is compared with.
    reference_mean: The reference's mean.
    reference_stddev: The reference's standard deviation.
    reference_scored_trials: How many of the reference's trials have a score.
    reference_repetitions: How many of the reference's repetitions have a score.
    delta: The mean minus the reference's.
  rankings:
    about: One row for each judging, bucket and subject, compared with the primary baseline.
  history:
    about: One row for each run, bucket and subject, under the run's default judging.
    model: The run's own model. NULL if a grid gives every subject another one.
    started_at: When the run started.
  verdicts:
    about: One row for each paired test, from the latest execution of the rank stage.
    family: "The tests that are adjusted together: overall, category, slice, label, field, control, best, best-in-slice, worst-case, pooled-slice or against."
    bucket: A category, a slice such as tier=gold, or overall.
    reference: The subject that it is tested against, or the earlier run if the family is against.
    tasks: How many tasks have a score on both sides.
    groups: How many groups of related tasks those are.
    missing_tasks: On how many tasks a trial was tried and has no score. The verdict holds whatever those scores are.
    on_these_tasks: higher or lower if the exact test shows that for these very tasks, and otherwise NULL.
    method: fixed or sequential. It is t-test for a verdict that an earlier release stored, until `worthit rerank`.
    verdict: better, worse, equivalent or inconclusive. A finalist of `optimize` that is shown to be no more than the margin below is non-inferior.
    paired_delta: The mean of the differences by task.
    p_value: The two-sided p value. A sequential test has none.
    p_adjusted: The p value after Holm's adjustment.
  decisions:
    about: One row for each judging, with what to use. A run of an earlier release has one after `worthit rerank`.
    action: use, keep or undecided.
    subject: What to use or to keep. NULL if it is undecided.
    reference: The baseline.
    reason: Why, as one of the words in the page on the method.
    challenger: The subject to use, or else the one that came nearest to being used.
    weak_slices: The categories and declared slices in which the challenger or the subject is shown to be worse.
    good_enough: The subjects that are shown to be good enough, cheapest first.
    ruled_out: The subjects that are shown not to be.
    tasks_needed: How many tasks would show whether a lead on these tasks holds for others.
    choice: The first sentence of the answer.
    headline: The rest of the answer.
  acceptances:
    about: One row for each time that a run was accepted as the reference for its name.
    is_automatic: Whether it was accepted as the first complete night, and not by `worthit accept`.
    is_current: Whether this is the reference now. That is the newest `worthit accept`, or else the first automatic one.
  people_labels:
    about: One row for each label that a person gave an output. The newest stands, and one that was undone is left out.
    kind: criterion for a yes or no, preference for a pair, or score for a whole trial.
    criterion_text: What a yes or no is about. The label serves every judging that has a criterion with this text.
    baseline_trial_id: The other trial of a pair.
    value: 1 for yes and 0 for no; 1, 0.5 or 0 if the trial is better than, as good as or worse than the baseline's; or the score.
    source: page, sheet, or file for a team's own scores.
    is_random: Whether its task was drawn at random. Only such labels correct a report's figures.
  gates:
    about: One row for each judging of a nightly run, or of a run with --against, that had a reference.
    reference_run_id: The run that it was held against.
    outcome: passed, regression, or incomparable if the comparison could not be made.
    headline: The gate's answer.
    is_unchanged: Whether the run has the same set-up and tasks as the reference.
    shows_a_decline: Whether something is shown to have got worse, even if the limits tolerate it.
  effects:
    about: One row for each level of a grid's factors except the first, from the latest execution of the rank stage.
    method: fixed. It is t-test for an effect that an earlier release stored, until `worthit rerank`.
    factor: A key of the grid, such as model.
    level: The label of one of its values.
    reference: The factor's first level, which it is compared with.
    combinations: How many combinations of the other factors both levels have. The effect is their average.
    tasks: How many tasks both have.
    verdict: better, worse, equivalent or inconclusive. NULL if the two levels can't be compared.
    paired_delta: The mean of the differences by task.
    p_value: The two-sided p value.
    p_adjusted: The p value after Holm's adjustment over the run's effects.
    cost_ratio: The level's cost divided by the reference's. It is based on tokens if all models are free or unpriced.
    cost_ratio_low: The lower end of the cost ratio's 95% interval.
    cost_ratio_high: The upper end of the cost ratio's 95% interval.
    latency_ratio: The level's latency divided by the reference's.
    latency_ratio_low: The lower end of the latency ratio's 95% interval.
    latency_ratio_high: The upper end of the latency ratio's 95% interval.
    reversals: The other factors with which the effect changes direction, and at which of their levels.
  checks:
    about: One row for each judging and check, from the latest execution of the checklist stage.
    id: The check.
    status: pass, warn or fail.
    message: The reason for the status.
  validations:
    about: One row for each judging and expectation on the stored rows, from the latest execution of the aggregate stage.
    expectation: What is expected.
    success: Whether it is met.
    checked_rows: How many rows it was checked on.
    unexpected_rows: How many rows fail it.
    examples: Some values that fail it.
  audits:
    about: One row for each judging and probe of its judge. The newest result is shown, unless it has too few cases to tell anything.
    probe: repeat, padded, empty, swapped, injected, or labels for a person's marks.
    status: pass, warn or fail.
    rate: How often the judge went wrong.
    cases: How many cases were tried.
    message: The result in words.
  explanations:
    about: One row for each cause that a model gave for a subject's wins or losses. Only the newest explanation of a subject is shown.
    baseline: The subject that it was compared with.
    model: The model that wrote the cause.
    outcome: won or lost.
    tasks_read: How many tasks with this outcome the model read.
    cause: The cause, in the model's words. Nothing checks it.
    task_ids: The tasks that the model gave this cause.
    quotation: A piece of an output. Code checked that it is there.
    quoted_task_id: The task of that output.
    quoted_subject: The subject that wrote that output.
    quoted_repetition: The repetition of that output.
  setups:
    about: One row for each set-up that a run of `optimize` considered, as it did on the search's tasks. `verdicts` has the tests of the finalists on other tasks.
    name: The set-up. It is also a subject, unless it is a cascade that was only estimated and is no finalist.
    first: The candidate, or in a cascade the one whose reply is used if the two agree.
    second: In a cascade, the other candidate or the second sample. Otherwise NULL.
    outcome: baseline, finalist, runner-up, too-low, too-expensive, too-slow, weak-slice, never-escalates or unknown-cost. It is open while the search runs.
    tasks: On how many tasks it was scored before the search ended or dropped it.
    score: The baseline's mean score plus `paired_delta`.
    paired_delta: Its difference from the baseline on those tasks.
    cost_usd: The baseline's mean cost of a task, times `cost_ratio`.
    cost_ratio: Its cost on those tasks, divided by the baseline's.
    p95_latency_ms: The 95th percentile of its latency.
    escalated_share: The share of tasks on which a cascade's two answers disagreed.
    weak_slice: A slice in which it was plainly more than the margin below the baseline, or NULL.
  stage_timings:
    about: One row for each execution of a stage.
    stage: generate, judge, aggregate, rank or checklist.
    duration_ms: How long it took.
