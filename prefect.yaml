# Deploys the nightly sweep, and re-judging on demand. docs/guides/did-it-get-worse.md has the commands.
# WORTHIT_BENCHMARK and WORTHIT_HOME are read when you deploy. Both are absolute paths on the worker's machine.
name: worthit

# The flows come from the installed package, so there is no code to fetch.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: /

deployments:
  - name: nightly
    entrypoint: worthit.flows.nightly.nightly
    parameters:
      benchmark: "{{ $WORTHIT_BENCHMARK }}"
      home: "{{ $WORTHIT_HOME }}"
    schedules:
      - cron: 0 3 * * *
        timezone: UTC
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW
    work_pool:
      name: worthit

  - name: rejudge
    entrypoint: worthit.flows.nightly.rejudge
    parameters:
      home: "{{ $WORTHIT_HOME }}"
    work_pool:
      name: worthit
