#!/bin/sh
# Prints new passwords for Compose and Kubernetes: (umask 077; deploy/env.sh > deploy/.env)
set -eu
for name in MUSTER_NATS_PASSWORD MUSTER_NATS_WORKER_PASSWORD NATS_ROUTE_PASSWORD REDIS_PASSWORD MUSTER_FLEET_TOKEN MUSTER_METRICS_TOKEN; do
  echo "$name=$(od -An -N20 -tx1 /dev/urandom | tr -d ' \n')"
done
