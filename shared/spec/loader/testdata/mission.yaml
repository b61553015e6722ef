version: 1
goal: Give every HTTP client a timeout
planners: [security, performance]
base: main
branch: muster/timeouts
gate: go test ./...
gate_timeout: 10m
merge_files: [go.mod, go.sum]
regenerate:
  - {files: [go.sum], run: go mod tidy}
allow: ["src/**"]
protect: []
require_approval: [deletions, critical]
atomic: true
agent: builtin
unmetered: true
model: anthropic/some-model
fallback_model: anthropic/other/model:7b
budget: {tokens: 2M, usd: $20}
max_tasks: 0
env: [GOFLAGS, CI=1]
tasks:
  - task_id: NET-001
    title: Give the API client a timeout
    priority: HIGH
    instructions: [Add a 30 s timeout, Cover it with a test]
    affected_files: [api/client.go, api/client_test.go]
    creates: [client]
    validation: {test_command: go test ./api, success_criteria: All tests pass}
    timeout: 30m
    ttl: 24h
    max_attempts: 2
    agent: claude
    model: auto
    budget: {usd: 1.5}
    allowed_tools: [Bash]
    disallowed_tools: [split_task]
    allow_empty: true
  - task_id: FMT-001
    run: |
      gofmt -r 'interface{} -> any' -w api
      go vet ./api
    uses: [client]
  - task_id: MOVE
    operations:
      - {type: rename, file: a.go, to: b.go}
      - {type: delete, file: c.go}
    depends_on: [FMT-001]
