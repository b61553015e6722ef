package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/e2e/modelserver"
)

// The benchmark has its own types for the mission file and the report, so that it sees Muster only as users do.
type (
	missionFile struct {
		Version         int           `json:"version"`
		Branch          string        `json:"branch,omitempty"`
		Gate            string        `json:"gate"`
		Setup           string        `json:"setup,omitempty"`
		Model           string        `json:"model,omitempty"`
		Review          string        `json:"review,omitempty"`
		RequireApproval []string      `json:"require_approval,omitzero"`
		Protect         []string      `json:"protect,omitzero"`
		MergeFiles      []string      `json:"merge_files,omitempty"`
		Tasks           []missionTask `json:"tasks"`
	}
	missionTask struct {
		ID            string   `json:"task_id"`
		Run           string   `json:"run,omitempty"`
		Instructions  string   `json:"instructions,omitempty"`
		AffectedFiles []string `json:"affected_files,omitempty"`
		DependsOn     []string `json:"depends_on,omitempty"`
		MaxAttempts   int      `json:"max_attempts,omitempty"`
	}
	missionReport struct {
		GateRunCount int `json:"gate_runs"`
		Tasks        []struct {
			Attempts int `json:"attempts"`
		} `json:"tasks"`
	}
)

func (w workload) toMissionFile() missionFile {
	m := missionFile{Version: 1, Branch: resultBranch, Gate: cmp.Or(w.gate, "none"), Setup: w.setup, MergeFiles: w.mergeFiles}
	if w.callDuration > 0 {
		m.Model = modelserver.Messages.Model()
	}
	if w.disablesReviews {
		m.Review = "none"
	}
	isReplay := w.patchDirectory != ""
	if isReplay { // real commits delete files, and change CI
		m.RequireApproval = []string{}
		m.Protect = []string{}
	}
	for _, t := range w.tasks {
		spec := missionTask{ID: t.id, Run: w.buildScript(t)}
		if w.callDuration > 0 {
			spec = missionTask{ID: t.id, Instructions: formatInstructions(t)}
		}
		if isReplay { // as in the baselines, a commit may fail until one that changes other files has landed
			spec.MaxAttempts = len(w.tasks) + 1
		}
		for _, e := range t.edits {
			spec.AffectedFiles = append(spec.AffectedFiles, e.file)
		}
		for _, dependency := range t.dependsOn {
			spec.DependsOn = append(spec.DependsOn, w.tasks[dependency].id)
		}
		m.Tasks = append(m.Tasks, spec)
	}
	return m
}

func (m missionFile) write(name string) error {
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(name, text, 0o644)
}

func (w workload) getWorkerFlags() (flags []string) {
	if w.patchDirectory != "" {
		flags = []string{"--sandbox-read", w.patchDirectory}
	}
	if w.usesDefaultFlags {
		return flags
	}
	return append(flags, "--slots", strconv.Itoa(w.slots), "--gate-slots", strconv.Itoa(w.gateSlots))
}

// newFourSlotSystem returns Muster with the defaults of version 0.3.0: 4 slots, and no reviews.
func newFourSlotSystem(binary string) system {
	return func(ctx context.Context, directories runDirectories, w workload) (result, error) {
		w.usesDefaultFlags = false
		w.slots = 4
		w.disablesReviews = true
		return newMusterSystem(binary)(ctx, directories, w)
	}
}

// newMusterSystem returns the system that runs binary. Its time runs from the start of the process to its exit, with a new
// state directory, and so includes creating its workspaces.
func newMusterSystem(binary string) system {
	return func(ctx context.Context, directories runDirectories, w workload) (r result, err error) {
		file := filepath.Join(directories.scratch, "mission.json")
		if err := w.toMissionFile().write(file); err != nil {
			return r, err
		}
		var variables []string
		if w.callDuration > 0 {
			model := startScriptedModel(w)
			defer func() { err = errors.Join(err, model.stop()) }()
			variables = model.listVariables()
		}
		var report missionReport
		invoke := func(args ...string) (measurement, error) {
			cmd := directories.newMusterCommand(ctx, binary, append(args, "--json")...)
			cmd.Env = append(cmd.Env, variables...)
			out, m, err := measureCommand(cmd)
			if err == nil && (json.Unmarshal([]byte(out), &report) != nil || len(report.Tasks) != len(w.tasks)) {
				err = fmt.Errorf("muster %s does not report the %d tasks: %.500s", args[0], len(w.tasks), out)
			}
			return m, err
		}
		run, err := invoke(append([]string{"run", "-f", file}, w.getWorkerFlags()...)...)
		if err != nil {
			return r, err
		}
		status, err := invoke("status")
		r = result{elapsed: run.elapsed, peakMemory: run.peakMemory, statusElapsed: status.elapsed, gateRunCount: report.GateRunCount}
		for _, t := range report.Tasks {
			r.runCount += t.Attempts
		}
		return r, err
	}
}

type measurement struct {
	elapsed    time.Duration
	peakMemory int
}

func measureCommand(cmd *exec.Cmd) (out string, m measurement, err error) {
	startTime := time.Now()
	finish, err := startCommand(cmd)
	if err != nil {
		return "", m, err
	}
	exited := make(chan struct{})
	peak := make(chan int)
	go func() { peak <- trackPeakMemory(cmd.Process.Pid, exited) }()
	out, err = finish()
	m.elapsed = time.Since(startTime)
	close(exited)
	m.peakMemory = <-peak
	return out, m, err
}

// trackPeakMemory polls a process until it exits. The rusage from wait would include the process's children.
func trackPeakMemory(pid int, exited <-chan struct{}) (peak int) {
	for tick := time.Tick(20 * time.Millisecond); ; {
		select {
		case <-exited:
			return peak
		case <-tick:
			peak = max(peak, readPeakMemory(pid))
		}
	}
}

// readPeakMemory returns a process's peak resident memory in bytes, or zero if there is no /proc.
func readPeakMemory(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes * 1024
}
