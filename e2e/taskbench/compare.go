package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// command is one timed use of the CLI.
type command struct {
	args []string
	// expected is a substring of its output.
	expected string
}

var commands = []command{
	{[]string{"diff", landedTask}, "+edit 0"},
	{[]string{"diff", failedTask}, "+draft"},
	{[]string{"logs", failedTask}, "last words"},
	{[]string{"retry", failedTask}, "run again"},
	{[]string{"approve", waitingTask}, "Approved"},
	{[]string{"reject", waitingTask}, "Rejected"},
}

// samples has one value in each slice for each round.
type samples struct {
	elapsed []time.Duration
	// cpu is the user and system time, including that of child processes.
	cpu []time.Duration
}

// compareCommands alternates between the fixtures, so that a change in the machine's load affects both.
func compareCommands(ctx context.Context, small, large *fixture, roundCount int) error {
	fmt.Printf("Milliseconds, as the median of %d.\n\n", roundCount)
	fmt.Printf("| Command | %d tasks | %d tasks | Ratio | CPU, %[1]d tasks | CPU, %[2]d tasks | Ratio |\n", small.taskCount, large.taskCount)
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|")
	for _, c := range commands {
		var smallSamples samples
		var largeSamples samples
		for range roundCount {
			if err := smallSamples.measureCommand(ctx, small, c); err != nil {
				return err
			}
			if err := largeSamples.measureCommand(ctx, large, c); err != nil {
				return err
			}
		}
		fmt.Printf("| `%s` | %s | %s |\n", strings.Join(c.args, " "),
			formatComparison(smallSamples.elapsed, largeSamples.elapsed), formatComparison(smallSamples.cpu, largeSamples.cpu))
	}
	return nil
}

// measureCommand resets the mission of f, runs c, and appends its times.
func (s *samples) measureCommand(ctx context.Context, f *fixture, c command) error {
	if err := f.copyStreams(ctx, warmStreams, liveStreams); err != nil {
		return err
	}
	cmd := f.newCommand(ctx, c.args...)
	start := time.Now()
	output, err := cmd.CombinedOutput()
	elapsed := time.Since(start)
	if err != nil {
		return fmt.Errorf("%s: %w: %s", cmd, err, output)
	}
	if !strings.Contains(string(output), c.expected) {
		return fmt.Errorf("%s: the output lacks %q: %s", cmd, c.expected, output)
	}
	s.elapsed = append(s.elapsed, elapsed)
	s.cpu = append(s.cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	return nil
}

// formatComparison returns three table cells: the two medians and their ratio.
func formatComparison(small, large []time.Duration) string {
	smallMedian := computeMedianMilliseconds(small)
	largeMedian := computeMedianMilliseconds(large)
	return fmt.Sprintf("%.0f | %.0f | %.1fx", smallMedian, largeMedian, largeMedian/smallMedian)
}

func computeMedianMilliseconds(durations []time.Duration) float64 {
	sorted := slices.Sorted(slices.Values(durations))
	return sorted[len(sorted)/2].Seconds() * 1000
}
