apiVersion: v1
kind: Namespace
metadata: {name: muster}
---
apiVersion: v1
kind: Service
metadata: {name: nats}
spec:
  clusterIP: None
  # The servers must find each other before any of them is ready.
  publishNotReadyAddresses: true
  selector: {app: nats}
  ports: [{name: client, port: 4222}, {name: cluster, port: 6222}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: nats}
spec:
  serviceName: nats
  replicas: 3
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: nats}}
  template:
    metadata: {labels: {app: nats}}
    spec:
      automountServiceAccountToken: false
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: nats}}}
      containers:
        - name: nats
          image: nats:2.15-alpine
          args: [--config, /etc/muster/server.conf]
          env:
            - {name: NATS_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: OWNER, valueFrom: {secretKeyRef: {name: muster, key: MUSTER_NATS_PASSWORD}}}
            - {name: WORKER, valueFrom: {secretKeyRef: {name: muster, key: MUSTER_NATS_WORKER_PASSWORD}}}
            - {name: ROUTE, valueFrom: {secretKeyRef: {name: muster, key: NATS_ROUTE_PASSWORD}}}
            - {name: MUSTER_NATS_PASSWORD, value: '"$(OWNER)"'}
            - {name: MUSTER_NATS_WORKER_PASSWORD, value: '"$(WORKER)"'}
            - {name: NATS_ROUTE_PASSWORD, value: '"$(ROUTE)"'}
            - name: NATS_ROUTES
              value: >-
                ["nats://route:$(ROUTE)@nats-0.nats:6222",
                "nats://route:$(ROUTE)@nats-1.nats:6222",
                "nats://route:$(ROUTE)@nats-2.nats:6222"]
          readinessProbe:
            exec: {command: [wget, -qO-, "http://127.0.0.1:8222/healthz"]}
          resources: {requests: {cpu: 500m, memory: 1Gi}}
          volumeMounts: [{name: config, mountPath: /etc/muster}, {name: data, mountPath: /data}]
      volumes: [{name: config, configMap: {name: nats}}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: nats}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: nats}}}
---
apiVersion: v1
kind: Service
metadata: {name: redis}
spec: {selector: {app: redis}, ports: [{port: 6379}]}
---
# Redis holds only leases, which workers take again, so it keeps nothing on disk.
apiVersion: apps/v1
kind: Deployment
metadata: {name: redis}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: redis}}
  template:
    metadata: {labels: {app: redis}}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: redis
          image: redis:7-alpine
          args: [redis-server, --save, "", --requirepass, $(PASSWORD)]
          env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: muster, key: REDIS_PASSWORD}}}]
          readinessProbe: {tcpSocket: {port: 6379}}
          resources: {requests: {cpu: 100m, memory: 128Mi}}
