package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"
)

// result is the measurement of one system on one workload.
type result struct {
	taskCount, runCount, gateRunCount int
	elapsed                           time.Duration
	// peakMemory and statusElapsed are measured only for Muster.
	peakMemory    int
	statusElapsed time.Duration
}

func (r result) getSeconds() float64        { return r.elapsed.Seconds() }
func (r result) getSecondsPerTask() float64 { return r.getSeconds() / float64(r.taskCount) }
func (r result) runsPerTask() float64       { return float64(r.runCount) / float64(r.taskCount) }
func (r result) getGateRunCount() float64   { return float64(r.gateRunCount) }
func (r result) getMegabytes() float64      { return float64(r.peakMemory) / 1e6 }
func (r result) statusSeconds() float64     { return r.statusElapsed.Seconds() }

type outcome struct {
	benchCase
	results results
}

const legend = "(a) is a serial merge queue, (b) a batching queue with bisection, and (c) a speculative queue. " +
	"Four is Muster with 4 slots and no reviews. " +
	"All is Muster as a hub with every feature on. Watched is Muster with its dashboard open, and stalled with a reader that takes nothing."

// writeReport writes two Markdown tables: the targets, if there are any, and the individual runs.
func writeReport(out io.Writer, outcomes []outcome) {
	if slices.ContainsFunc(outcomes, func(o outcome) bool { return len(o.targets) > 0 }) {
		writeTargets(out, outcomes)
	}
	writeRuns(out, outcomes)
}

func writeTargets(out io.Writer, outcomes []outcome) {
	writeHeader(out, "Case", "Figure", "Target", "Measured", "Verdict", "With every feature", "Verdict")
	for _, o := range outcomes {
		for _, t := range o.targets {
			value := t.computeMetric(o.results)
			bound := "at most"
			if t.isLowerBound {
				bound = "at least"
			}
			cells := []string{o.name, t.description, fmt.Sprint(bound, " ", t.bound), formatCell("%.2f", value), t.formatResult(value), "", ""}
			if slices.Contains(o.systems, systemAllFeatures) {
				value = t.computeMetric(o.results.withSubject(systemAllFeatures))
				cells[5] = formatCell("%.2f", value)
				cells[6] = t.formatResult(value)
			}
			writeRow(out, cells...)
		}
	}
	fmt.Fprintln(out)
}

func writeRuns(out io.Writer, outcomes []outcome) {
	fmt.Fprintf(out, "%s\n\n", legend)
	writeHeader(out, "Case", "Tasks", "System", "Time", "Times Muster's", "Lower bound", "In file order", "Runs a task", "Gate runs", "Peak memory", "`status`")
	for _, o := range outcomes {
		for _, system := range o.systems {
			for i, r := range o.results[system] {
				writeRow(out, o.name, fmt.Sprint(r.taskCount), system, formatCell("%.3f s", r.getSeconds()),
					formatCell("%.2fx", r.getSeconds()/o.results.getMetric(systemMuster, i, result.getSeconds)),
					formatCell("%.1f s", o.workloads[i].computeLowerBound().Seconds()), formatCell("%.1f s", o.workloads[i].computeOrderedBound().Seconds()),
					formatCell("%.2f", r.runsPerTask()), formatCell("%.0f", r.getGateRunCount()),
					formatCell("%.0f MB", r.getMegabytes()), formatCell("%.3f s", r.statusSeconds()))
			}
		}
	}
}

func (t target) formatResult(value float64) string {
	switch {
	case math.IsNaN(value):
		return "not measured"
	case t.isLowerBound && value >= t.bound, !t.isLowerBound && value <= t.bound:
		return "met"
	}
	return "**missed**"
}

// formatCell returns an empty string for a value that was not measured.
func formatCell(format string, value float64) string {
	if value > 0 {
		return fmt.Sprintf(format, value)
	}
	return ""
}

func writeHeader(out io.Writer, titles ...string) {
	writeRow(out, titles...)
	fmt.Fprintln(out, strings.Repeat("|---", len(titles))+"|")
}

func writeRow(out io.Writer, cells ...string) {
	fmt.Fprintln(out, "|", strings.Join(cells, " | "), "|")
}
