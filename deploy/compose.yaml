# A fleet on one Docker host. See docs/operations.md.
name: muster

x-nats: &nats
  image: nats:2.15-alpine
  command: [--config, /etc/muster/server.conf]
  restart: unless-stopped
  healthcheck:
    test: [CMD, wget, -qO-, "http://127.0.0.1:8222/healthz"]
    interval: 5s
    start_period: 30s

x-nats-environment: &nats-environment
  MUSTER_NATS_PASSWORD: '"${MUSTER_NATS_PASSWORD:?make deploy/.env with deploy/env.sh}"'
  MUSTER_NATS_WORKER_PASSWORD: '"${MUSTER_NATS_WORKER_PASSWORD:?}"'
  NATS_ROUTE_PASSWORD: '"${NATS_ROUTE_PASSWORD:?}"'
  NATS_ROUTES: >-
    ["nats://route:${NATS_ROUTE_PASSWORD}@nats-1:6222",
    "nats://route:${NATS_ROUTE_PASSWORD}@nats-2:6222",
    "nats://route:${NATS_ROUTE_PASSWORD}@nats-3:6222"]

x-muster: &muster
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  # Longer than --drain and the time to report, so that a stop costs no attempt.
  stop_grace_period: 45s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  healthcheck:
    test: [CMD, curl, -fsS, "http://127.0.0.1:9464/readyz"]
    interval: 10s
    start_period: 30s
  depends_on:
    nats-1: {condition: service_healthy}
    nats-2: {condition: service_healthy}
    nats-3: {condition: service_healthy}

x-monitoring: &monitoring
  MUSTER_MONITOR: ":9464"
  MUSTER_METRICS_TOKEN: ${MUSTER_METRICS_TOKEN:-}

x-worker-environment: &worker-environment
  <<: *monitoring
  MUSTER_NATS_URL: nats://worker:${MUSTER_NATS_WORKER_PASSWORD}@nats-1,nats://worker:${MUSTER_NATS_WORKER_PASSWORD}@nats-2,nats://worker:${MUSTER_NATS_WORKER_PASSWORD}@nats-3
  ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
  OPENAI_API_KEY: ${OPENAI_API_KEY:-}

services:
  nats-1:
    <<: *nats
    environment: {<<: *nats-environment, NATS_NAME: nats-1}
    volumes: ["./nats:/etc/muster:ro", "nats-1:/data"]
    ports: ["127.0.0.1:4222:4222"]
  nats-2:
    <<: *nats
    environment: {<<: *nats-environment, NATS_NAME: nats-2}
    volumes: ["./nats:/etc/muster:ro", "nats-2:/data"]
    ports: ["127.0.0.1:4223:4222"]
  nats-3:
    <<: *nats
    environment: {<<: *nats-environment, NATS_NAME: nats-3}
    volumes: ["./nats:/etc/muster:ro", "nats-3:/data"]
    ports: ["127.0.0.1:4224:4222"]

  # It holds only leases, which workers take again, so it keeps nothing on disk.
  redis:
    image: redis:7-alpine
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?}"]
    restart: unless-stopped

  coordinator:
    <<: *muster
    command: [coordinator]
    environment:
      <<: *monitoring
      MUSTER_WEBHOOK_URL: ${MUSTER_WEBHOOK_URL:-}
      MUSTER_WEBHOOK_SECRET: ${MUSTER_WEBHOOK_SECRET:-}
      OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}
      MUSTER_NATS_URL: nats://muster:${MUSTER_NATS_PASSWORD}@nats-1,nats://muster:${MUSTER_NATS_PASSWORD}@nats-2,nats://muster:${MUSTER_NATS_PASSWORD}@nats-3
    deploy: {replicas: 2}

  # It needs a key, so it starts only with --profile planner.
  planner:
    <<: *muster
    command: [planner]
    environment: *worker-environment
    profiles: [planner]

  # Docker's default profile denies user namespaces, so the sandbox runs in its seccomp mode and needs no privilege.
  worker:
    <<: *muster
    command: [worker, --slots, "4", --job-memory, 2GiB, --job-disk, 5GiB]
    mem_limit: 9g
    environment:
      <<: *worker-environment
      MUSTER_REDIS_URL: redis://:${REDIS_PASSWORD}@redis
    deploy: {replicas: 2}

volumes:
  nats-1:
  nats-2:
  nats-3:
