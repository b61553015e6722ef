package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// runDirectories are the directories of one run: a fresh clone, and an empty scratch directory.
type runDirectories struct{ repo, scratch string }

func (directories runDirectories) getStateDirectory() string {
	return filepath.Join(directories.scratch, "home")
}

// newMusterCommand returns a command that runs binary with the run's state directory.
func (directories runDirectories) newMusterCommand(ctx context.Context, binary string, args ...string) *exec.Cmd {
	cmd := newCommand(ctx, directories.repo, binary, args...)
	cmd.Env = append(cmd.Env, "MUSTER_HOME="+directories.getStateDirectory())
	return cmd
}

// system lands a workload on the result branch.
type system func(context.Context, runDirectories, workload) (result, error)

func newSystems(binary string) map[string]system {
	return map[string]system{
		systemMuster:      newMusterSystem(binary),
		systemAllFeatures: newAllFeaturesSystem(binary),
		systemFourSlots:   newFourSlotSystem(binary),
		systemSerial:      newQueueSystem(func(workload) policy { return newSpeculativePolicy(1) }),
		systemBatched:     newQueueSystem(func(w workload) policy { return newBatchedPolicy(w.computeBatchSize()) }),
		systemSpeculative: newQueueSystem(func(w workload) policy { return newSpeculativePolicy(w.gateSlots) }),
		systemManual:      runManualWorkflow,
		systemWatched:     newSystemWithDashboard(binary, openReadingViewer),
		systemStalled:     newSystemWithDashboard(binary, openStalledViewer),
	}
}

// bench runs cases, one system at a time.
type bench struct {
	dir      string
	systems  map[string]system
	timeout  time.Duration
	progress io.Writer
}

// runCase continues after a system fails, so that the results of the others are not lost.
func (b bench) runCase(ctx context.Context, c benchCase) (o outcome, failures error) {
	o = outcome{c, results{}}
	systems := slices.DeleteFunc(slices.Clone(c.systems), func(name string) bool { return b.systems[name] == nil })
	for _, w := range c.workloads {
		// The systems alternate, so that a temporary slowdown of the machine affects them equally.
		runs := results{}
		for range c.repeats {
			systems = slices.DeleteFunc(systems, func(name string) bool {
				r, err := b.runWithProgress(ctx, c, name, w)
				runs[name] = append(runs[name], r)
				failures = errors.Join(failures, err)
				return err != nil
			})
		}
		for _, name := range systems {
			slices.SortFunc(runs[name], func(x, y result) int { return cmp.Compare(x.elapsed, y.elapsed) })
			o.results[name] = append(o.results[name], runs[name][c.repeats/2])
		}
	}
	return o, failures
}

func (b bench) runWithProgress(ctx context.Context, c benchCase, name string, w workload) (result, error) {
	if ctx.Err() != nil {
		return result{}, context.Cause(ctx)
	}
	fmt.Fprintf(b.progress, "%s, %d tasks, %s: ", c.name, len(w.tasks), name)
	r, err := b.runOnce(ctx, b.systems[name], w)
	if err != nil {
		fmt.Fprintln(b.progress, "failed")
		return r, fmt.Errorf("%s, %s: %w", c.name, name, err)
	}
	fmt.Fprintf(b.progress, "%.3f s, %.2f runs a task, %d gate runs\n", r.getSeconds(), r.runsPerTask(), r.gateRunCount)
	return r, nil
}

// runOnce leaves the files of a failed run in place.
func (b bench) runOnce(ctx context.Context, s system, w workload) (result, error) {
	directories, err := b.createRunDirectories(ctx, w.project)
	if err != nil {
		return result{}, err
	}
	if err := warmCaches(ctx, directories.repo, w); err != nil {
		return result{}, err
	}
	// Otherwise the first fsync of the run would also flush the setup's writes.
	syscall.Sync()
	timeoutCtx, cancel := context.WithTimeoutCause(ctx, b.timeout, fmt.Errorf("timed out after %v", b.timeout))
	defer cancel()
	r, err := s(timeoutCtx, directories, w)
	if err != nil {
		return r, cmp.Or(context.Cause(timeoutCtx), err)
	}
	if err := verifyBranch(ctx, directories.repo, w); err != nil {
		return r, err
	}
	r.taskCount = len(w.tasks)
	return r, os.RemoveAll(filepath.Dir(directories.repo))
}

func (b bench) createRunDirectories(ctx context.Context, p project) (runDirectories, error) {
	origin := filepath.Join(b.dir, p.name)
	if _, err := os.Stat(origin); err != nil {
		if err := p.createRepository(ctx, origin); err != nil {
			return runDirectories{}, err
		}
	}
	dir, err := os.MkdirTemp(b.dir, "run")
	if err != nil {
		return runDirectories{}, err
	}
	directories := runDirectories{repo: filepath.Join(dir, "repo"), scratch: filepath.Join(dir, "scratch")}
	_, err = runGit(ctx, dir, "clone", "-q", "-c", "user.name=Bench", "-c", "user.email=bench@localhost", origin, directories.repo)
	return directories, errors.Join(err, os.Mkdir(directories.scratch, 0o755))
}
