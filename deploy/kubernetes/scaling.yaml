# Workers scale on the ready and running jobs that the log shows. The depth of the work queue would not
# do: a mission keeps only a few offers there, however many of its tasks are ready.
apiVersion: apps/v1
kind: Deployment
metadata: {name: fleet}
spec:
  selector: {matchLabels: {app: fleet}}
  template:
    metadata: {labels: {app: fleet}}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 45
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: fleet
          image: muster
          args: [fleet, --listen, ":8080"]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          env:
            - {name: NATS_PASSWORD, valueFrom: {secretKeyRef: {name: muster, key: MUSTER_NATS_PASSWORD}}}
            - {name: MUSTER_NATS_URL, value: "nats://muster:$(NATS_PASSWORD)@nats"}
            - {name: MUSTER_FLEET_TOKEN, valueFrom: {secretKeyRef: {name: muster, key: MUSTER_FLEET_TOKEN}}}
          livenessProbe: {httpGet: {path: /healthz, port: 8080}, timeoutSeconds: 5, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /readyz, port: 8080}, timeoutSeconds: 5}
          resources: {requests: {cpu: 100m, memory: 256Mi}}
---
apiVersion: v1
kind: Service
metadata: {name: fleet}
spec: {selector: {app: fleet}, ports: [{port: 8080}]}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {name: fleet}
spec:
  secretTargetRef: [{parameter: token, name: muster, key: MUSTER_FLEET_TOKEN}]
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: worker}
spec:
  scaleTargetRef: {name: worker}
  minReplicaCount: 0
  maxReplicaCount: 16
  pollingInterval: 15
  triggers:
    - type: metrics-api
      authenticationRef: {name: fleet}
      metadata:
        url: http://fleet.muster.svc:8080/
        valueLocation: demand
        # A worker's --slots.
        targetValue: "4"
        authMode: bearer
