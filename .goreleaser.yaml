# `task release` builds the archives into dist/ and publishes nothing. On a tag, `goreleaser release` publishes them.
version: 2
project_name: muster

before:
  hooks:
    - mkdir -p completions
    - env CGO_ENABLED=0 go build -trimpath -o completions/muster .
    - sh -ec 'cd completions; ./muster completion bash > muster.bash; ./muster completion zsh > _muster; ./muster completion fish > muster.fish; rm muster'

builds:
  - goos: [linux, darwin]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/muster/muster/coordinator/cli.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "muster_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: muster
    files: [LICENSE, README.md, CHANGELOG.md, completions/*, docs/*, deploy/*.sh, deploy/*.yaml, deploy/github/*, deploy/kubernetes/*, deploy/monitoring/*, deploy/nats/*, deploy/systemd/*]

checksum:
  name_template: checksums.txt

changelog:
  disable: true
