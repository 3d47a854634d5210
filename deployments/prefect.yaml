# The two deployments for a work pool of your own. Copy this file, set the values under
# `definitions`, and run `prefect deploy --all --prefect-file prefect.yaml`.
# The workers need banksom installed, and must see the settings, extracts and workspace.
name: banksom

definitions:
  paths: &paths
    config: /srv/banksom/banksom.toml
    workspace: /srv/banksom/workspace
  work_pool: &work_pool
    name: banksom
    job_variables:
      env:  # Prefect reads these before banksom is imported
        DO_NOT_TRACK: "1"
        PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"
        PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS: "false"
  schedule: &schedule
    cron: "0 6 2 * *"
    timezone: UTC  # the same as schedule.timezone or source.timezone in banksom.toml

# There is no code to fetch: the flows come from the installed package.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: /

deployments:
  - name: monthly
    entrypoint: banksom.flows.monthly.run_monthly
    parameters: *paths
    work_pool: *work_pool
    schedules:
      - *schedule
  - name: backfill
    entrypoint: banksom.flows.monthly.run_backfill
    parameters: *paths
    work_pool: *work_pool
