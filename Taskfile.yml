version: "3"

tasks:
  build:
    desc: Build ./muster
    cmd: go build -o muster .

  test:
    desc: Run the tests, the end-to-end ones too
    cmd: go test ./...

  cover:
    desc: Measure statement coverage, counting the scenarios, into cover.out
    cmd: .ci/cover

  race:
    desc: Run the tests 10 times under the race detector; it takes about an hour on two cores
    cmd: go test -race -count 10 -timeout 3h ./...

  lint:
    desc: Run golangci-lint and the style checker
    cmds:
      - golangci-lint run ./...
      - go run ./e2e/stylecheck

  e2e:
    desc: Run the scenarios against the built binary
    cmd: go test ./e2e {{.CLI_ARGS}}

  bench:
    desc: Time Muster beside conventional merge queues, on generated workloads or a repository's history; it takes about half an hour
    cmd: go run ./e2e/bench {{.CLI_ARGS}}

  taskbench:
    desc: Time the commands about one task, with 20 tasks and with 10,000
    cmd: go run ./e2e/taskbench {{.CLI_ARGS}}

  integritybench:
    desc: Count the commits of a repository that the test integrity check would make wait
    cmd: go run ./e2e/integritybench {{.CLI_ARGS}}

  simulate:
    desc: Run the core against a simulated fleet of up to 1,000 slots
    cmd: go test ./coordinator/mission -run '^$' -bench Fleet -benchtime 1x

  chaos:
    desc: Cause 200 faults in a real cluster while 2,000 tasks land, and 48 in a hub; it needs Linux with user namespaces, and redis-server
    cmd: go test -exec 'unshare -Urm' -tags chaos ./e2e -run Chaos -v -timeout 90m -chaos.faults 200 {{.CLI_ARGS}}

  release:
    desc: Build the archives for Linux and macOS into dist/, and publish nothing; it needs GoReleaser
    cmd: goreleaser release --snapshot --clean

  ci:
    desc: Run all that CI does
    cmd: .ci/run
