# Three Kubernetes CronJobs, as Duely keeps them. doc/git.md explains each part.
#
#   export APP_URL=https://app.example APP_TOKEN=... SLACK_WEBHOOK_URL=https://hooks.slack.com/services/...
#   duely apply -f examples/cronjobs.yaml --dry-run
owner: platform-cronjobs

jobs:
  - &task
    name: export
    http:
      url: ${APP_URL}/tasks/export
      headers: &headers
        Authorization: Bearer ${APP_TOKEN}
    timeout: PT10M
    retry: {max_attempts: 4}
    on_doubt: fail

  - <<: *task
    name: clean-sessions
    http:
      url: ${APP_URL}/tasks/clean-sessions
      headers: *headers
    idempotent: true
    expires_after: PT5M

  - <<: *task
    name: invoice-report
    http:
      url: ${APP_URL}/tasks/invoice-report
      headers: *headers

schedules:
  - external_id: nightly-export
    job: export
    recurrence: {cron: "30 2 * * *"}
    timezone: Europe/Oslo
    payload: {country: NO, format: csv}
    overlap: skip
    on_missed: latest
    expect_done_within: PT1H

  - external_id: clean-sessions
    job: clean-sessions
    recurrence: {cron: "*/15 * * * *"}
    overlap: skip
    on_missed: skip

  - external_id: monthly-invoice-report
    job: invoice-report
    recurrence: {cron: "0 6 1 * *"}
    timezone: Europe/Oslo
    payload: {above: 19.90}
    expect_done_within: PT2H

subscriptions:
  - name: slack
    events: [run.failed, run.needs_review, schedule.overdue, schedule.recovered, job.paused]
    webhook:
      url: ${SLACK_WEBHOOK_URL}
      format: slack
...
