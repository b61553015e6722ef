package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/coordinator/lessons"
	"github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/worker/filetree"
)

// BenchmarkLessonsAtTheCap alternates missions of instant agent tasks among three repositories, and reports the median
// overhead of the third over each of the others. The first has no lessons. The second has just enough to fill a prompt,
// so that only the search differs. The third has the maximum. With one task, that task includes the time to build the whole index.
func BenchmarkLessonsAtTheCap(b *testing.B) {
	for _, tasks := range []int{1, 20} {
		b.Run(fmt.Sprint("tasks=", tasks), func(b *testing.B) {
			server := modelserver.Start(b, touchTaskFileScript)
			generateSentence := newSentenceGenerator(b)
			var mission strings.Builder
			for n := range tasks {
				fmt.Fprintf(&mission, "- {task_id: T%d, model: anthropic/claude-sonnet-4-6, instructions: %s}\n", n, generateSentence(60))
			}
			var variants []func() (wall, cpu time.Duration)
			for _, count := range []int{0, 5, lessons.MaxLessons} {
				var playbook strings.Builder
				for range count {
					fmt.Fprintln(&playbook, generateSentence(30))
				}
				variants = append(variants, newTimedMission(b, server, mission.String(), playbook.String()))
			}
			metrics := map[string][]float64{}
			for b.Loop() {
				var wall, cpu [3]time.Duration
				for _, i := range rand.Perm(3) {
					wall[i], cpu[i] = variants[i]()
				}
				for name, t := range map[string][3]time.Duration{"wall": wall, "cpu": cpu} {
					for unit, value := range map[string]float64{
						"-ms-none": 1000 * t[0].Seconds(), "-%-over-none": 100 * (t[2].Seconds()/t[0].Seconds() - 1), "-%-over-five": 100 * (t[2].Seconds()/t[1].Seconds() - 1),
					} {
						metrics[name+unit] = append(metrics[name+unit], value)
					}
				}
			}
			for unit, values := range metrics {
				b.ReportMetric(slices.Sorted(slices.Values(values))[len(values)/2], unit)
			}
		})
	}
}

// newSentenceGenerator returns a function that samples words from the manual, weighted by frequency.
func newSentenceGenerator(b *testing.B) func(wordCount int) string {
	pages, err := filepath.Glob("../docs/*.md")
	requireNoError(b, err)
	var vocabulary []string
	for _, page := range pages {
		text, err := os.ReadFile(page)
		requireNoError(b, err)
		vocabulary = append(vocabulary, regexp.MustCompile(`[A-Za-z]+`).FindAllString(string(text), -1)...)
	}
	random := rand.New(rand.NewPCG(1, 2))
	return func(wordCount int) (sentence string) {
		for range wordCount {
			sentence += " " + vocabulary[random.IntN(len(vocabulary))]
		}
		return sentence
	}
}

// newTimedMission creates a repository with the lessons of playbook, and returns a function that times one run of mission.
func newTimedMission(b *testing.B, server *modelserver.Server, mission, playbook string) func() (wall, cpu time.Duration) {
	dir, err := os.MkdirTemp("", "muster-user-")
	requireNoError(b, err)
	b.Cleanup(func() { requireNoError(b, filetree.RemoveAll(dir)) })
	requireNoError(b, createUserDirectories(dir))
	requireNoError(b, os.WriteFile(filepath.Join(dir, "mission.yaml"), []byte(mission), 0o644))
	requireNoError(b, os.WriteFile(filepath.Join(dir, "playbook.md"), []byte(playbook), 0o644))
	runShell := func(command string) (wall, cpu time.Duration) {
		cmd := exec.Command("sh", "-c", command)
		cmd.Dir = filepath.Join(dir, "repo")
		cmd.Env = append(buildUserEnv(dir), server.Env("anthropic")...)
		startTime := time.Now()
		if output, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, output)
		}
		return time.Since(startTime), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	const run = "muster run -f ../mission.yaml"
	runShell("git init -q && git commit -q --allow-empty -m base && muster lessons import ../playbook.md && " + run)
	return func() (wall, cpu time.Duration) { return runShell(run) }
}
