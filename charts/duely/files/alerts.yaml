# SCOPE stands for this release's targets. An alert's runbook is the heading of its name in doc/operations.md.
# Replicas agree on a gauge of stored work, so it takes max. Lag and counters are each replica's own, so they take sum.
- alert: DuelyRunsLate
  expr: histogram_quantile(0.99, sum by (le) (rate(duely_run_lateness_seconds_bucket{SCOPE}[5m]))) > 60
  for: 10m
  severity: warning
  summary: More than 1 run in 100 starts over a minute late.
- alert: DuelyScheduleOverdue
  expr: max(duely_schedule_overdue_seconds{SCOPE}) > 120
  for: 2m
  severity: critical
  summary: A schedule has waited {{ $value | humanizeDuration }} for dispatch.
- alert: DuelyOrdersMissed
  expr: max(duely_cycles_missed{SCOPE}) > 0
  for: 1m
  severity: critical
  summary: Orders fell due while no scheduler ran, and were recorded as missed in the last hour.
- alert: DuelyNotDoneInTime
  expr: max(duely_schedules_overdue{SCOPE}) > 0
  for: 1m
  severity: warning
  summary: "{{ $value }} schedules had a cycle that was not done in time, and have not succeeded since."
- alert: DuelyOutboxOld
  expr: max by (owner) (duely_outbox_age_seconds{SCOPE}) > 60
  for: 2m
  severity: critical
  summary: A message has waited {{ $value | humanizeDuration }} in the outbox of {{ $labels.owner }}.
- alert: DuelyConsumerLag
  # The comparison drops a NaN, which would hide the other replicas' lag.
  expr: sum by (owner, topic) (duely_consumer_lag{SCOPE} >= 0) > 1000
  for: 10m
  severity: warning
  summary: "{{ $labels.owner }} is {{ $value }} messages behind on {{ $labels.topic }}."
- alert: DuelyRunsWaiting
  expr: max(duely_runs_waiting{SCOPE}) > 1000
  for: 15m
  severity: warning
  summary: "{{ $value }} runs are ready and wait for a runner."
- alert: DuelyJobDown
  expr: max(duely_jobs_down{SCOPE}) > 0
  for: 5m
  severity: warning
  summary: "{{ $value }} jobs are down, and their runs wait."
- alert: DuelyRunsInReview
  expr: max(duely_runs_in_review{SCOPE}) > 0
  for: 5m
  severity: warning
  summary: "{{ $value }} runs wait for a person."
- alert: DuelyHeldAfterRestore
  expr: max by (owner) (duely_recovery_findings{SCOPE}) > 0
  for: 0m
  severity: critical
  summary: The data of {{ $labels.owner }} may have been restored or copied, so no call is made until you resume.
- alert: DuelyDeadLetters
  expr: max by (owner) (duely_dead_letters{SCOPE}) > 0
  for: 1m
  severity: critical
  summary: "{{ $labels.owner }} holds {{ $value }} dead letters."
- alert: DuelyDeliveriesFailed
  expr: sum(increase(duely_deliveries_failed_total{SCOPE}[1h])) > 0
  for: 1m
  severity: warning
  summary: Deliveries have failed for good in the last hour.
- alert: DuelyStalled
  expr: max by (owner, part) (duely_stalled_seconds{SCOPE}) > 60
  for: 0m
  severity: critical
  summary: The {{ $labels.part }} of {{ $labels.owner }} has had work, and made no progress, for {{ $value | humanizeDuration }}.
- alert: DuelyDiskFilling
  # VOLUMES stands for the bundled stores' claims. A mostly empty disk is not judged by its trend, which one large file can set.
  expr: >-
    max by (persistentvolumeclaim) (kubelet_volume_stats_available_bytes{VOLUMES} / kubelet_volume_stats_capacity_bytes{VOLUMES}) < 0.15
    or
    max by (persistentvolumeclaim) (kubelet_volume_stats_available_bytes{VOLUMES} / kubelet_volume_stats_capacity_bytes{VOLUMES}) < 0.5
    and min by (persistentvolumeclaim) (predict_linear(kubelet_volume_stats_available_bytes{VOLUMES}[1d], 4 * 86400)) < 0
  for: 10m
  severity: critical
  summary: "{{ $labels.persistentvolumeclaim }} has {{ $value | humanizePercentage }} free, and Duely stops when it is full."
- alert: DuelyLoopFailing
  expr: sum by (service, loop) (rate(duely_loop_failures_total{SCOPE}[3m])) > 0
  for: 5m
  severity: critical
  summary: The loop {{ $labels.loop }} keeps failing.
- alert: DuelyCannotMeasure
  # Only NaN differs from itself. No threshold above can see it.
  expr: count by (service) (duely_outbox_age_seconds{SCOPE} != duely_outbox_age_seconds{SCOPE})
  for: 2m
  severity: critical
  summary: "{{ $labels.service }} cannot ask Postgres, so its other alerts are blind."
- alert: DuelyNotScraped
  # EXPECTED stands for one series for each service, so that a service with no pod at all is seen too.
  expr: (EXPECTED) unless on (service) (up{SCOPE} == 1)
  for: 3m
  severity: critical
  summary: No replica of {{ $labels.service }} answers Prometheus.
