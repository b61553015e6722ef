version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - misspell
    - modernize
    - nilerr
    - revive
    - unconvert
    - unparam
  settings:
    gocognit:
      min-complexity: 30
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    depguard:
      rules:
        shared:
          files: ["**/shared/**"]
          deny:
            - {pkg: github.com/muster/muster/coordinator, desc: shared imports no role}
            - {pkg: github.com/muster/muster/planner, desc: shared imports no role}
            - {pkg: github.com/muster/muster/worker, desc: shared imports no role}
        coordinator:
          files: ["**/coordinator/**"]
          deny:
            - {pkg: github.com/muster/muster/planner, desc: roles meet only on the bus}
            - {pkg: github.com/muster/muster/worker, desc: roles meet only on the bus}
        planner:
          files: ["**/planner/**"]
          deny:
            - {pkg: github.com/muster/muster/coordinator, desc: roles meet only on the bus}
            - {pkg: github.com/muster/muster/worker, desc: roles meet only on the bus}
        worker:
          files: ["**/worker/**"]
          deny:
            - {pkg: github.com/muster/muster/coordinator, desc: roles meet only on the bus}
            - {pkg: github.com/muster/muster/planner, desc: roles meet only on the bus}
        core:
          files: ["**/coordinator/mission/*.go", "!$test"]
          deny:
            - {pkg: os, desc: the core does no I/O}
            - {pkg: net, desc: the core does no I/O}
            - {pkg: github.com/muster/muster/shared/bus, desc: the core does no I/O}
            - {pkg: github.com/muster/muster/shared/git, desc: the core does no I/O}
        leaves:
          files: ["**/coordinator/mission/*/*.go", "!$test"]
          deny:
            - {pkg: os, desc: the core does no I/O}
            - {pkg: github.com/muster/muster/coordinator, desc: "a leaf knows task ids, and neither the lifecycle nor another leaf"}
            - {pkg: github.com/muster/muster/shared/bus, desc: the core does no I/O}
            - {pkg: github.com/muster/muster/shared/git, desc: the core does no I/O}
        frontends:
          files: ["**/coordinator/cli/**", "**/coordinator/web/**", "**/coordinator/mcp/**", "!$test"]
          deny:
            - {pkg: github.com/muster/muster/shared/bus, desc: "a front end calls client, session or submission"}
            - {pkg: github.com/muster/muster/shared/mirror, desc: "a front end calls client, session or submission"}
        nats:
          files: ["!**/shared/bus/**", "!**/e2e/**", "!$test"]
          deny:
            - {pkg: github.com/nats-io, desc: NATS types stay in shared/bus}
        product:
          files: ["!**/e2e/**", "!$test"]
          deny:
            - {pkg: github.com/muster/muster/e2e, desc: test servers stay out of the product}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
run:
  build-tags: [agents, browser, chaos, llamacpp, toolchains]
  allow-parallel-runners: true
