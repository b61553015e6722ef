package maintenance

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git"
)

// Level is the severity of a Finding.
type Level string

// The levels. Only LevelFault prevents Muster from working.
const (
	LevelOK       Level = "ok"
	LevelNote     Level = "note"
	LevelFault    Level = "fault"
	LevelRepaired Level = "repaired"
)

// Finding is the outcome of one check.
type Finding struct {
	Check  string `json:"check"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// NewFinding returns a finding with level and fix if err is set, and otherwise one with LevelOK and successDetail.
func NewFinding(check, successDetail string, err error, level Level, fix string) Finding {
	if err != nil {
		return Finding{check, level, err.Error(), fix}
	}
	return Finding{Check: check, Level: LevelOK, Detail: successDetail}
}

// RepairFix is the Finding.Fix for data that can be rebuilt.
const RepairFix = "run muster doctor --repair"

// CheckGit checks that git is installed in a supported version.
func CheckGit(ctx context.Context) Finding {
	version, err := git.GetVersion(ctx)
	return NewFinding("git", version, err, LevelFault, "install git 2.38 or later")
}

// CheckRedis connects to the fleet's Redis, if there is one.
func CheckRedis(ctx context.Context, countLeases LeaseCounter) Finding {
	if countLeases == nil {
		return Finding{Check: "redis", Level: LevelOK, Detail: "none is set, and only a fleet's workers need one"}
	}
	n, err := countLeases(ctx)
	return NewFinding("redis", fmt.Sprintf("it answers; leases held: %d", n), err, LevelFault, "start Redis, or correct MUSTER_REDIS_URL")
}

// CheckFileModes reports state files that other users can read or write. With repair, it makes them private.
func CheckFileModes(stateDirectory, credentials string, repair bool) []Finding {
	paths := []string{stateDirectory}
	for _, name := range []string{"jetstream", "damaged", "mirrors", "work", "cache", "setup", "network", "trash", "server.json", "hub.json"} {
		paths = append(paths, filepath.Join(stateDirectory, name))
	}
	var findings []Finding
	for _, path := range append(paths, credentials) {
		info, err := os.Stat(path)
		if err != nil || info.Mode()&0o077 == 0 {
			continue
		}
		private := info.Mode().Perm() &^ 0o077
		f := Finding{"file modes", LevelFault, fmt.Sprintf("%s is open to other users (%#o)", path, info.Mode().Perm()), RepairFix}
		if path == stateDirectory && info.Mode()&0o022 == 0 { // other users can only list its entries
			f.Level = LevelNote
		}
		if repair {
			f.Fix = fmt.Sprintf("have its owner run chmod %o on it", private)
			if os.Chmod(path, private) == nil {
				f.Level = LevelRepaired
				f.Fix = ""
			}
		}
		findings = append(findings, f)
	}
	if findings == nil {
		return []Finding{{Check: "file modes", Level: LevelOK, Detail: stateDirectory + " is private"}}
	}
	return findings
}

// CheckBus checks JetStream, the coordinator of a fleet, and the stored data.
func CheckBus(ctx context.Context, data DataCheck) []Finding {
	b := data.Bus
	usage, err := b.GetUsage(ctx)
	findings := []Finding{NewFinding("nats", "JetStream answers", err, LevelFault,
		"switch JetStream on and start a majority of its servers; use the credentials of the user muster, not a worker's")}
	for _, s := range usage.Streams {
		if len(s.Behind) > 0 {
			findings = append(findings, Finding{"nats", LevelNote, s.Name + " is behind on " + strings.Join(s.Behind, ", "), "check that those servers run"})
		}
	}
	if err != nil {
		return findings
	}
	if b.Pool == bus.FleetPool && !b.Ping(ctx, b.CoordinatorAddress()) {
		findings = append(findings, Finding{"nats", LevelFault, "no coordinator answers", "start one with muster coordinator"})
	}
	return append(findings, data.Run(ctx)...)
}
