// Command taskbench times the CLI commands that are about one task, on a small mission and on a large one, and
// prints the ratios as a Markdown table. It exits with 1 if a command fails, but not if a ratio is high.
// It needs git, cp and sync.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
)

const smallTaskCount = 20

type options struct {
	binary           string
	fixtureDirectory string
	largeTaskCount   int
	roundCount       int
}

func main() {
	var o options
	flag.StringVar(&o.binary, "muster", "", "the binary to time (default: build it)")
	flag.StringVar(&o.fixtureDirectory, "fixtures", "", "keep the missions in this directory, and reuse those that it has")
	flag.IntVar(&o.largeTaskCount, "tasks", 10_000, "the number of tasks in the large mission")
	flag.IntVar(&o.roundCount, "rounds", 9, "the number of times that each command runs on each mission")
	flag.Parse()
	if flag.NArg() > 0 || o.largeTaskCount < 1 || o.roundCount < 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := runBenchmark(o); err != nil {
		fmt.Fprintln(os.Stderr, "taskbench:", err)
		os.Exit(1)
	}
}

func runBenchmark(o options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	temporaryDirectory, err := os.MkdirTemp("", "muster-taskbench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temporaryDirectory)
	binary, err := findBinary(ctx, o.binary, temporaryDirectory)
	if err != nil {
		return err
	}
	if o.fixtureDirectory == "" {
		o.fixtureDirectory = temporaryDirectory
	}
	small, err := prepareFixture(ctx, binary, o.fixtureDirectory, smallTaskCount)
	if err != nil {
		return err
	}
	large, err := prepareFixture(ctx, binary, o.fixtureDirectory, o.largeTaskCount)
	if err != nil {
		return err
	}
	return compareCommands(ctx, small, large, o.roundCount)
}

// findBinary returns the absolute path of the binary name. If name is empty, it builds one in outputDirectory.
func findBinary(ctx context.Context, name, outputDirectory string) (string, error) {
	if name == "" {
		binary := filepath.Join(outputDirectory, "muster")
		return binary, runProgram(ctx, "", "go", "build", "-o", binary, "github.com/muster/muster")
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("-muster: %w", err)
	}
	return filepath.Abs(path)
}

func runProgram(ctx context.Context, directory, name string, args ...string) error {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = directory
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", cmd, err, output)
	}
	return nil
}
