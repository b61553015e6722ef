# Run by promtool test rules. A healthy fleet loses one coordinator, and then the other's log.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'muster_log_readable{instance="a"}', values: 1x10 stale}
      - {series: 'muster_log_readable{instance="b"}', values: 1x30 0x30}
      - {series: 'muster_nats_connected{instance="b"}', values: 1x30 0x30}
      - {series: 'muster_jobs_ended_total{kind="attempt",outcome="failed"}', values: 0+10x60}
      - {series: 'muster_jobs_ended_total{kind="attempt",outcome="lost"}', values: 0x30 1+1x30}
      - {series: 'muster_missions{state="waiting"}', values: 1x25 0x35}
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 30m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="MusterNoCoordinator"}', value: 1}
          - {labels: '{alertname="MusterDisconnected"}', value: 1}
          - {labels: '{alertname="MusterJobsLost"}', value: 1}
