# Does retrieving three passages give better answers than retrieving one, and do both keep to what they retrieved?
name: help-desk
model: openai/gpt-5.4-mini
judge_model: anthropic/claude-haiku-4-5
subjects:
  - {name: top-1, function: help_desk:answer, meter: true, options: {top: 1}}
  - {name: top-3, function: help_desk:answer, meter: true, options: {top: 3}}
baseline: top-1
max_cost_usd: 0.5
tasks:
  path: questions.csv
  rubric:
    - Says only what the context supports
    - Agrees with the reference answer
