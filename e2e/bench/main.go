// Command bench compares Muster with three kinds of merge queue, on workloads generated from a seed or replayed from a
// repository's history, and verifies every result branch. It prints Markdown tables. It exits with code 1 if a run fails or a branch is incorrect, but not for a missed
// target. With -commands it times single commands on small and large inputs instead. It needs git and GNU sed.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

type options struct {
	generator
	replay                          replayOptions
	cases, systems, binary, browser string
	commands, fixtures              string
	timeout                         time.Duration
}

// defaultSystems omits the serial queue, which takes minutes for each case, and Muster with every feature.
const defaultSystems = "muster,b,c,four,hand,watched,stalled"

func main() {
	o := options{generator: generator{brokenFraction: 0.05}}
	flag.StringVar(&o.cases, "cases", strings.Join(listCaseNames(listQueueCases), ","),
		"the cases to run. The others are "+strings.Join(listCaseNames(listOverheadCases), ","))
	flag.StringVar(&o.systems, "systems", defaultSystems, "the systems to run, where a case has them. The others are a and all.\n"+legend)
	flag.Uint64Var(&o.seed, "seed", 1, "the seed of the workloads")
	flag.IntVar(&o.tasks, "tasks", 200, "the tasks of a workload; scale runs 5 and 50 times as many")
	flag.DurationVar(&o.unit, "unit", 2*time.Second, "the time of a simulated gate run, and of a median task")
	flag.StringVar(&o.replay.repository, "replay", "", "land the commits of this local `repository` as tasks, instead of the cases")
	flag.StringVar(&o.replay.commitRange, "range", "", "the commits to replay, such as main~20..main. Each first-parent commit is a task")
	flag.StringVar(&o.replay.gate, "gate", "", "the test `command` of the replayed project")
	flag.StringVar(&o.replay.setup, "setup", "", "the `command` that installs the replayed project's dependencies")
	flag.IntVar(&o.replay.brokenCount, "broken", 0, "the number of replayed commits that get a syntax error on their first attempt")
	flag.DurationVar(&o.replay.taskDuration, "sleep", 0, "the median time that a replayed task takes")
	flag.StringVar(&o.binary, "muster", "", "the binary to time (default: build it)")
	flag.StringVar(&o.browser, "browser", "", "show the watched dashboard in this Chromium (default: only read its stream)")
	flag.StringVar(&o.commands, "commands", "", "time these commands, or all, through the CLI, the API and MCP, instead of the cases")
	flag.StringVar(&o.fixtures, "fixtures", "", "keep the inputs of -commands in this directory, and use those that are there. Each run adds a dozen missions to them")
	flag.DurationVar(&o.timeout, "timeout", 30*time.Minute, "the limit for one run")
	flag.Parse()
	if err := o.validate(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	if err := runBenchmark(o); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func listCaseNames(list func(generator) []benchCase) (names []string) {
	for _, c := range list(generator{}) {
		names = append(names, c.name)
	}
	return names
}

func listSystemNames() []string { return slices.Sorted(maps.Keys(newSystems(""))) }

func (o options) validate(args []string) (err error) {
	if len(args) > 0 {
		err = fmt.Errorf("unexpected argument %q", args[0])
	}
	// The scale case has 50 times this many tasks, and a mission may have at most 50,000.
	if o.tasks < 1 || o.tasks > 1000 {
		err = errors.Join(err, fmt.Errorf("-tasks %d: use 1 to 1000", o.tasks))
	}
	if o.unit <= 0 {
		err = errors.Join(err, fmt.Errorf("-unit %v: use a positive duration", o.unit))
	}
	return errors.Join(err, o.replay.validate(), validateNames("-cases", o.cases, listCaseNames(listCases)), validateNames("-systems", o.systems, listSystemNames()))
}

func validateNames(option, list string, known []string) error {
	for name := range strings.SplitSeq(list, ",") {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s: %q is not one of %s", option, name, strings.Join(known, ", "))
		}
	}
	return nil
}

func isListed(list, name string) bool { return slices.Contains(strings.Split(list, ","), name) }

func runBenchmark(o options) (failures error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "muster-bench-")
	if err != nil {
		return err
	}
	cases, err := o.selectCases(ctx, dir)
	if err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	binary, err := o.findBinary(ctx, dir)
	if err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	if o.commands != "" {
		fixtureDirectory, err := filepath.Abs(cmp.Or(o.fixtures, dir))
		if err == nil {
			err = timeCommands(ctx, binary, fixtureDirectory, o.commands, os.Stdout)
		}
		return errors.Join(err, os.RemoveAll(dir))
	}
	b := bench{dir: dir, systems: newSystems(binary), timeout: o.timeout, progress: os.Stderr}
	if o.browser != "" {
		b.systems[systemWatched] = newSystemWithDashboard(binary, newBrowserViewer(o.browser))
	}
	maps.DeleteFunc(b.systems, func(name string, _ system) bool { return !isListed(o.systems, name) })
	var outcomes []outcome
	for _, c := range cases {
		caseOutcome, err := b.runCase(ctx, c)
		outcomes = append(outcomes, caseOutcome)
		failures = errors.Join(failures, err)
	}
	fmt.Printf("Seed %d, on %d cores, %s/%s.\n\n", o.seed, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	writeReport(os.Stdout, outcomes)
	if failures != nil && ctx.Err() == nil {
		return fmt.Errorf("%w\nthe files of the failed runs are in %s", failures, dir)
	}
	return errors.Join(context.Cause(ctx), os.RemoveAll(dir))
}

// selectCases returns the replay, whose patches it writes below dir, or else the cases that are listed.
func (o options) selectCases(ctx context.Context, dir string) ([]benchCase, error) {
	if o.replay.repository == "" {
		return slices.DeleteFunc(listCases(o.generator), func(c benchCase) bool { return !isListed(o.cases, c.name) }), nil
	}
	w, err := loadReplayWorkload(ctx, o.replay, o.seed, filepath.Join(dir, "patches"))
	return []benchCase{newCase("replay", w, []string{systemMuster, systemSerial, systemBatched, systemSpeculative})}, err
}

// findBinary returns the absolute path of the binary to time. If none was named, it builds one in dir.
func (o options) findBinary(ctx context.Context, dir string) (string, error) {
	if o.binary != "" {
		found, err := exec.LookPath(o.binary)
		if err != nil {
			return "", fmt.Errorf("-muster: %w", err)
		}
		return filepath.Abs(found)
	}
	if !slices.ContainsFunc([]string{systemMuster, systemAllFeatures, systemFourSlots, systemWatched, systemStalled}, func(name string) bool { return isListed(o.systems, name) }) {
		return "", nil
	}
	binary := filepath.Join(dir, "muster")
	_, err := runCommand(newCommand(ctx, "", "go", "build", "-o", binary, "github.com/muster/muster"))
	return binary, err
}
