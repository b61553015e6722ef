# Alert rules for Prometheus. See docs/operations.md.
groups:
  - name: muster
    rules:
      - alert: MusterNoCoordinator
        expr: absent(muster_log_readable == 1)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No coordinator can read the log, so no mission moves.
          description: Start a coordinator. If one runs, see whether NATS has its majority.

      - alert: MusterDisconnected
        expr: muster_nats_connected == 0
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach NATS."
          description: Its log gives the cause.

      - alert: MusterMissionStalled
        expr: max(muster_mission_stalled_seconds) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A mission has work to do, and has run no job for over 15 minutes.
          description: muster status says what it waits for.

      - alert: MusterWaitsForAPerson
        expr: max(muster_missions{state="waiting"}) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: For an hour, there has been a mission that only a person can move on.
          description: muster list --all shows which.

      - alert: MusterJobsLost
        expr: sum(increase(muster_jobs_ended_total{outcome="lost"}[15m])) > 5
        labels: {severity: warning}
        annotations:
          summary: Workers are dying, or cannot do their part of jobs.
          description: Look for restarts and lack of memory, and run muster doctor on a worker.

      - alert: MusterWorkerTakesNoJobs
        expr: muster_worker_fault == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} takes no jobs."
          description: muster fleet gives the cause, which is usually a full disk.

      - alert: MusterModelUnavailable
        expr: max(max_over_time(muster_worker_open_breakers[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Calls to a model keep being held back.
          description: muster fleet names the model and the reason.

      - alert: MusterHighSpending
        expr: sum(increase(muster_model_dollars_total[1h])) > 100
        labels: {severity: warning}
        annotations:
          summary: Models cost over 100 USD in the last hour.
          description: muster list --all shows the missions. Set this rule's limit to suit your fleet.

      - alert: MusterReplicaBehind
        expr: max by (stream) (muster_stream_replicas_behind) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A replica of {{ $labels.stream }} is not up to date.
          description: Bring that NATS server back before you restart another.

      - alert: MusterWebhookUndelivered
        expr: sum(increase(muster_webhook_undelivered_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: The webhook was not told of something that needs a person.
          description: The coordinator's log names the mission.
