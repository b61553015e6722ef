#!/bin/sh
# Checks the deployment files without running them.
# It needs actionlint, docker-compose, nats-server, promtool and systemd-analyze on PATH, and uses kubectl if that is there too.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$(dirname "$0")" "$work/deploy"
cd "$work/deploy"
./env.sh > .env

echo "Compose"
docker-compose --profile planner config --quiet

echo "NATS, with the environment that Compose gives it"
docker-compose config --format json nats-1 > "$work/nats.json"
(
  for name in NATS_NAME NATS_ROUTES NATS_ROUTE_PASSWORD MUSTER_NATS_PASSWORD MUSTER_NATS_WORKER_PASSWORD; do
    export "$name=$(sed -n "s/^ *\"$name\": \"\(.*\)\",\{0,1\}\$/\1/p" "$work/nats.json" | head -n 1 | tr -d '\\')"
  done
  nats-server -t -c nats/server.conf
)

echo "systemd"
# It wants the program to exist, and reports an unknown key without failing.
sed -i 's|/usr/local/bin/muster|/bin/true|' systemd/*.service
complaints=$(systemd-analyze verify systemd/muster@.service systemd/muster-backup.* 2>&1) && [ -z "$complaints" ] || {
  echo "$complaints" >&2
  exit 1
}

echo "Prometheus, with the dashboard's queries as recording rules"
touch monitoring/metrics-token
promtool check config monitoring/prometheus.yaml
promtool test rules monitoring/alerts_test.yaml
{
  echo '{"groups": [{"name": "dashboard", "rules": ['
  sed -En 's/\$__[a-z_]+/5m/g; s/.*("expr": "([^"\\]|\\.)*").*/{"record": "panel", \1},/p' monitoring/grafana.json
  echo ']}]}'
} > "$work/queries.yaml"
promtool check rules --lint=none "$work/queries.yaml"

echo "GitHub Actions"
actionlint github/muster.yml

if command -v kubectl > /dev/null; then
  echo "Kubernetes"
  kubectl kustomize . > /dev/null
fi
