# For the Prometheus Operator, whose resources not every cluster has: kubectl apply -f deploy/kubernetes/pod-monitor.yaml
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: muster, namespace: muster}
spec:
  selector:
    matchExpressions: [{key: app, operator: In, values: [coordinator, planner, worker]}]
  podMetricsEndpoints:
    - port: monitor
      authorization: {credentials: {name: muster, key: MUSTER_METRICS_TOKEN}}
