# A Prometheus configuration for the Compose network, where a service's name resolves to all of its containers.
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: muster
    scrape_interval: 15s
    # This file, beside this one, holds MUSTER_METRICS_TOKEN.
    authorization: {credentials_file: metrics-token}
    dns_sd_configs:
      - {names: [coordinator, planner, worker], type: A, port: 9464}
