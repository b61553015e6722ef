# No role needs a volume: all that one keeps on disk is rebuilt from the bus.
apiVersion: apps/v1
kind: Deployment
metadata: {name: coordinator}
spec:
  replicas: 2
  selector: {matchLabels: {app: coordinator}}
  template:
    metadata: {labels: {app: coordinator}}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 45
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: coordinator
          image: muster
          args: [coordinator]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          ports: [{name: monitor, containerPort: 9464}]
          livenessProbe: {httpGet: {path: /healthz, port: monitor}, timeoutSeconds: 5, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /readyz, port: monitor}, timeoutSeconds: 5}
          env:
            - {name: MUSTER_MONITOR, value: ":9464"}
            - {name: MUSTER_METRICS_TOKEN, valueFrom: {secretKeyRef: {name: muster, key: MUSTER_METRICS_TOKEN, optional: true}}}
            - {name: NATS_PASSWORD, valueFrom: {secretKeyRef: {name: muster, key: MUSTER_NATS_PASSWORD}}}
            - {name: MUSTER_NATS_URL, value: "nats://muster:$(NATS_PASSWORD)@nats"}
            - {name: MUSTER_WEBHOOK_URL, valueFrom: {secretKeyRef: {name: muster, key: MUSTER_WEBHOOK_URL, optional: true}}}
            - {name: MUSTER_WEBHOOK_SECRET, valueFrom: {secretKeyRef: {name: muster, key: MUSTER_WEBHOOK_SECRET, optional: true}}}
            - {name: OTEL_EXPORTER_OTLP_ENDPOINT, valueFrom: {secretKeyRef: {name: muster, key: OTEL_EXPORTER_OTLP_ENDPOINT, optional: true}}}
          resources: {requests: {cpu: 500m, memory: 512Mi}}
---
# It needs a key. With none, set its replicas to 0.
apiVersion: apps/v1
kind: Deployment
metadata: {name: planner}
spec:
  replicas: 1
  selector: {matchLabels: {app: planner}}
  template:
    metadata: {labels: {app: planner}}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 45
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: planner
          image: muster
          args: [planner]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          ports: [{name: monitor, containerPort: 9464}]
          livenessProbe: {httpGet: {path: /healthz, port: monitor}, timeoutSeconds: 5, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /readyz, port: monitor}, timeoutSeconds: 5}
          env:
            - {name: MUSTER_MONITOR, value: ":9464"}
            - {name: MUSTER_METRICS_TOKEN, valueFrom: {secretKeyRef: {name: muster, key: MUSTER_METRICS_TOKEN, optional: true}}}
            - {name: NATS_PASSWORD, valueFrom: {secretKeyRef: {name: muster, key: MUSTER_NATS_WORKER_PASSWORD}}}
            - {name: MUSTER_NATS_URL, value: "nats://worker:$(NATS_PASSWORD)@nats"}
            - {name: ANTHROPIC_API_KEY, valueFrom: {secretKeyRef: {name: muster, key: ANTHROPIC_API_KEY, optional: true}}}
            - {name: OPENAI_API_KEY, valueFrom: {secretKeyRef: {name: muster, key: OPENAI_API_KEY, optional: true}}}
          resources: {requests: {cpu: 100m, memory: 256Mi}}
---
# KEDA sets its replicas. Scaling down may pick a busy pod, hence the long drain.
# The RuntimeDefault profile denies user namespaces, so the sandbox runs in its seccomp mode. The job limits fit the requests.
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 330
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: worker
          image: muster
          args: [worker, --slots, "4", --drain, 5m, --job-memory, 2GiB, --job-disk, 4GiB]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          ports: [{name: monitor, containerPort: 9464}]
          livenessProbe: {httpGet: {path: /healthz, port: monitor}, timeoutSeconds: 5, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /readyz, port: monitor}, timeoutSeconds: 5}
          env:
            - {name: MUSTER_MONITOR, value: ":9464"}
            - {name: MUSTER_METRICS_TOKEN, valueFrom: {secretKeyRef: {name: muster, key: MUSTER_METRICS_TOKEN, optional: true}}}
            - {name: NATS_PASSWORD, valueFrom: {secretKeyRef: {name: muster, key: MUSTER_NATS_WORKER_PASSWORD}}}
            - {name: MUSTER_NATS_URL, value: "nats://worker:$(NATS_PASSWORD)@nats"}
            - {name: REDIS_PASSWORD, valueFrom: {secretKeyRef: {name: muster, key: REDIS_PASSWORD}}}
            - {name: MUSTER_REDIS_URL, value: "redis://:$(REDIS_PASSWORD)@redis"}
            - {name: ANTHROPIC_API_KEY, valueFrom: {secretKeyRef: {name: muster, key: ANTHROPIC_API_KEY, optional: true}}}
            - {name: OPENAI_API_KEY, valueFrom: {secretKeyRef: {name: muster, key: OPENAI_API_KEY, optional: true}}}
          resources: {requests: {cpu: "4", memory: 9Gi, ephemeral-storage: 20Gi}}
