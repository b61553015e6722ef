//go:build chaos

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/worker/lock"
)

var (
	chaosFaults = flag.Int("chaos.faults", 19, "how many faults to inject")
	chaosTasks  = flag.Int("chaos.tasks", 10, "how many tasks to add for each fault")
	chaosSeed   = flag.Uint64("chaos.seed", 1, "the seed of the tasks and the faults")
)

const maxOverlappingFaults = 3

// While a mission runs, real processes are killed, suspended and partitioned, their disks are filled and their mirrors corrupted, several at once.
func TestChaos(t *testing.T) {
	random := rand.New(rand.NewPCG(*chaosSeed, 0))
	server := modelserver.Start(t, replyForChaos)
	c := newCluster(t, server.Env("anthropic"))
	h := newHarness(t, "obsolete", "")
	h.env = append(h.env, formatNATSVariable(c.natsAddresses))
	// The deletion waits for approval, which keeps the mission open for more tasks.
	id := strings.TrimSpace(h.runMuster(0, "submit", "-f", h.writeMission(`
goal: Add notes
gate: "! grep -rq BROKEN --exclude-dir=.git ."
model: anthropic/scripted
budget: {tokens: 20M}
tasks: [{task_id: keeper, run: rm obsolete}]`)))

	expected := []string{"keeper"}
	for i := range plannedTaskCount {
		expected = append(expected, fmt.Sprint("P", i))
	}
	tasksPerFault := *chaosTasks
	faults := listClusterFaults(random)
	var active []activeFault
	overlapCount := 0
	for n := range *chaosFaults {
		if n%len(faults) == 0 {
			t.Logf("%s: %d faults injected", time.Now().Format(time.TimeOnly), n)
			random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
		}
		f := faults[n%len(faults)]
		if len(active) == maxOverlappingFaults || len(c.listFaultTargets(f.kind, active)) == 0 || random.IntN(4) == 0 {
			recoverFaults(active, random)
			active = nil
		}
		if len(active) == 0 {
			expected = addChaosTasks(h, id, random, expected, 1+plannedTaskCount+(n+1)*tasksPerFault)
		} else {
			overlapCount++
		}
		targets := c.listFaultTargets(f.kind, active)
		target := targets[random.IntN(len(targets))]
		time.Sleep(time.Duration(random.IntN(400)) * time.Millisecond)
		active = append(active, activeFault{target, f.inject(target)})
	}
	recoverFaults(active, random)
	expected = addChaosTasks(h, id, random, expected, 1+plannedTaskCount+*chaosFaults*tasksPerFault)

	c.waitUntilQuiescent(h, id)
	h.runMuster(0, "approve", "keeper")
	s := h.runForStatus(0, "resume")
	expectChaosBranch(h, s, expected)
	if bill := server.Bill().Total(); bill > s.Tokens.Used || s.Tokens.Used > s.Tokens.Budget || s.Tokens.Reserved != 0 {
		t.Errorf("the bill is %d tokens, and Muster counts %+v", bill, s.Tokens)
	}
	c.expectNoLeaks(id)
	attempts := 0
	for _, task := range s.Tasks {
		attempts += task.Attempts
	}
	t.Logf("%d faults, %d of them overlapping another, %d tasks, %d attempts, %d owners", *chaosFaults, overlapCount, len(s.Tasks), attempts, strings.Count(h.runMuster(0, "events"), string(mission.EventOwnerChanged)))
}

type clusterFault struct {
	kind   string
	inject func(*member) (heal func())
}

type activeFault struct {
	target  *member
	recover func()
}

func listClusterFaults(random *rand.Rand) []clusterFault {
	simulatePowerLoss := func(m *member) func() {
		restart := killMember(m)
		truncateRandomMirrorObjects(m.harness, random)
		return restart
	}
	faults := []clusterFault{{"nats", fillDisk}, {"worker", drainMember}}
	for _, kind := range []string{"nats", "redis", "coordinator", "planner", "worker"} {
		faults = append(faults, clusterFault{kind, killMember}, clusterFault{kind, suspendMember})
	}
	for _, kind := range []string{"coordinator", "worker"} {
		faults = append(faults, clusterFault{kind, partitionMember}, clusterFault{kind, fillDisk}, clusterFault{kind, simulatePowerLoss})
	}
	return append(faults, clusterFault{"planner", partitionMember})
}

// listFaultTargets returns the members of a kind that have no active fault.
func (c *cluster) listFaultTargets(kind string, active []activeFault) []*member {
	return slices.DeleteFunc(slices.Clone(c.members), func(m *member) bool {
		return m.kind != kind || slices.ContainsFunc(active, func(f activeFault) bool { return f.target == m })
	})
}

// recoverFaults ends the active faults after a random duration. Servers recover first, since roles need them to start.
func recoverFaults(active []activeFault, random *rand.Rand) {
	// Most faults are short. Some exceed the heartbeat timeout, after which a process is considered lost.
	duration := time.Duration(100+random.IntN(1500)) * time.Millisecond
	if random.IntN(12) == 0 {
		duration = job.HeartbeatTimeout + 3*time.Second
	}
	time.Sleep(duration)
	for _, recoverServers := range []bool{true, false} {
		for _, f := range active {
			if isServer := f.target.kind == "nats" || f.target.kind == "redis"; isServer == recoverServers {
				f.recover()
			}
		}
	}
}

func killMember(m *member) func() {
	m.kill()
	return func() {
		// A server without storage restarts empty. A role that starts while a server is down exits, and is restarted as under systemd.
		requireNoError(m.t, waitUntil(func() error {
			m.startProcess()
			return m.waitUntilReady()
		}))
	}
}

func (m *member) waitUntilReady() error {
	for {
		if strings.Contains(strings.ToLower(m.stdout.String()+m.stderr.String()), "ready") {
			return nil
		}
		select {
		case <-m.done:
			return fmt.Errorf("the process exited before it was ready: %s", m.process)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func drainMember(m *member) func() {
	m.sendSignal(syscall.SIGTERM)
	m.expectExit(0)
	return killMember(m)
}

func suspendMember(m *member) func() {
	m.sendSignal(syscall.SIGSTOP)
	return func() { m.sendSignal(syscall.SIGCONT) }
}

func partitionMember(m *member) func() {
	set := func(isPartitioned bool) {
		for _, link := range m.proxies {
			link.setPartitioned(isPartitioned)
		}
	}
	set(true)
	return func() { set(false) }
}

func fillDisk(m *member) func() {
	release := m.disk.fillFreeSpace()
	return func() {
		release()
		if m.kind == "nats" { // a NATS server refuses writes from its first write error until it is restarted
			killMember(m)()
		}
	}
}

const plannedTaskCount = 8

func replyForChaos(r modelserver.Request) modelserver.Reply {
	reply := modelserver.ReplyText("Done.")
	switch {
	case r.HasTool("emit_task") && r.Turn < plannedTaskCount:
		reply = modelserver.CallTool("emit_task", toolArgs{"task_id": fmt.Sprint("P", r.Turn), "instructions": "Add a note"})
	case !r.HasTool("emit_task") && r.Turn == 0:
		reply = modelserver.CallTool("bash", toolArgs{"command": `sleep 0.3; echo "$MUSTER_TASK_ID" > "note-$MUSTER_TASK_ID.txt"`})
	}
	reply.EventInterval = 30 * time.Millisecond
	return reply
}

// addChaosTasks submits tasks until the mission has totalCount, and returns the ids of all.
func addChaosTasks(h *testHarness, id string, random *rand.Rand, ids []string, totalCount int) []string {
	if len(ids) >= totalCount {
		return ids
	}
	var file strings.Builder
	for len(ids) < totalCount {
		task := fmt.Sprint("T", len(ids))
		fmt.Fprintf(&file, "- task_id: %s\n", task)
		if len(ids) > plannedTaskCount+5 && random.IntN(4) == 0 {
			fmt.Fprintf(&file, "  depends_on: %s\n", ids[len(ids)-1-random.IntN(4)])
		}
		switch list := fmt.Sprintf("list-%d.txt", random.IntN(60)); random.IntN(20) {
		case 0, 1:
			file.WriteString("  instructions: Add a note\n")
		case 2:
			fmt.Fprintf(&file, "  run: echo %s > own-%[1]s.txt && { grep -q gate $MUSTER_FEEDBACK || echo BROKEN >> own-%[1]s.txt; }\n", task)
		case 3, 4, 5: // the command ignores a failed write
			fmt.Fprintf(&file, "  run: sleep 0.%d; echo %s > own-%[2]s.txt; true\n", random.IntN(10), task)
		default:
			fmt.Fprintf(&file, "  affected_files: %s\n  run: sleep 0.%d && echo %s >> %[1]s\n", list, random.IntN(10), task)
		}
		ids = append(ids, task)
	}
	// After a fault, the command may fail although the tasks were added.
	requireNoError(h.t, waitUntil(func() error {
		p := h.startProcess("muster", "submit", "--to", id, "-f", h.writeMission(file.String()))
		if p.waitForExit() == 0 || strings.Contains(p.stderr.String(), "already") {
			return nil
		}
		return fmt.Errorf("%s", p)
	}))
	return ids
}

// waitUntilQuiescent waits until only the approval is pending. The timeout restarts whenever a task lands.
func (c *cluster) waitUntilQuiescent(h *testHarness, id string) {
	for lastPendingCount := -1; ; {
		s := h.waitForStatus(func(s missionStatus) error {
			if pendingCount := len(slices.DeleteFunc(s.Tasks, func(t taskStatus) bool { return t.State == "landed" })); s.State != "running" || pendingCount != lastPendingCount {
				lastPendingCount = pendingCount
				return nil
			}
			return fmt.Errorf("mission %s makes no progress: %.3000s", id, fmt.Sprintf("%+v", s))
		})
		if s.State != "running" {
			return
		}
		time.Sleep(time.Second)
	}
}

// logMissingEdits logs the commit and the job output of each task in taskIDs that edits lacks, and any commit that removed its line.
func logMissingEdits(h *testHarness, s missionStatus, taskIDs, edits []string) {
	for _, taskID := range taskIDs {
		if slices.Contains(edits, taskID) {
			continue
		}
		commits := h.runShell(fmt.Sprintf("git log -p --grep '^Muster-Task: %s$' %s && git log -p -G '^%[1]s$' %[2]s", taskID, s.Branch))
		h.t.Logf("the edit of task %s is missing:\n%s\n%s", taskID, commits, h.runMuster(0, "logs", taskID))
	}
}

func expectChaosBranch(h *testHarness, s missionStatus, expected []string) {
	t := h.t
	slices.Sort(expected)
	if actual := slices.Sorted(slices.Values(h.listLandedTasks(s.Branch))); !slices.Equal(actual, expected) {
		t.Errorf("the branch has %d commits for %d tasks", len(actual), len(expected))
	}
	edits := strings.Fields(h.runShell("git grep -h . " + s.Branch + " -- '*.txt'"))
	slices.Sort(edits)
	if !slices.Equal(edits, expected[:len(expected)-1]) { // all but the task "keeper"
		t.Errorf("the branch has %d edits for %d tasks", len(edits), len(expected)-1)
		logMissingEdits(h, s, expected[:len(expected)-1], edits)
	}
	if broken := h.runShell("git log --format=%h -SBROKEN " + s.Branch); broken != "" {
		t.Errorf("broken commits landed: %s", broken)
	}

	expectOnlyTestedTrees(h, s.Branch)
}

// expectOnlyTestedTrees checks that each head of branch has a tree on which a gate run had passed. The run's own commit
// can differ, if it had the same changes in another order.
func expectOnlyTestedTrees(h *testHarness, branch string) {
	t := h.t
	landedTrees := map[string]string{}
	for line := range strings.Lines(h.runShell("git log --format='%H %T' " + branch)) {
		commit, tree, _ := strings.Cut(strings.TrimSpace(line), " ")
		landedTrees[commit] = tree
	}
	mergedTrees := maps.Clone(landedTrees)
	tested := map[job.ID]string{}
	passed := map[string]bool{}
	head := ""
	for line := range strings.Lines(h.runMuster(0, "events", "--json")) {
		var e mission.StoredEvent
		requireNoError(t, json.Unmarshal([]byte(line), &e))
		switch {
		case e.TaskState == mission.TaskLanded:
			head = e.Commit
			continue
		case head != "" && !passed[landedTrees[head]]:
			t.Fatalf("the branch pointed to %s, whose tree had not passed a gate", head)
		case e.Type == mission.EventChangeMerged:
			mergedTrees[e.Commit] = e.Tree
		case e.Type == mission.EventJobStarted && e.Job.Kind == job.KindGate:
			tested[e.JobID] = mergedTrees[e.Commit]
		case e.Type == mission.EventJobEnded && e.Failure == nil && tested[e.JobID] != "":
			passed[tested[e.JobID]] = true
		}
	}
}

func (c *cluster) expectNoLeaks(id string) {
	locks, err := lock.OpenRedis(c.t.Context(), "redis://:"+clusterPassword+"@"+c.redisAddress)
	requireNoError(c.t, err)
	defer locks.Close()
	requireNoError(c.t, waitUntil(func() error {
		if n, err := locks.Count(c.t.Context()); n > 0 || err != nil {
			return fmt.Errorf("%d locks were not released (%w)", n, err)
		}
		environments, _ := filepath.Glob("/proc/[0-9]*/environ")
		for _, name := range environments {
			if env, _ := os.ReadFile(name); strings.Contains(string(env), "MUSTER_MISSION_ID="+id) {
				return fmt.Errorf("a job's process is still running: %s", name)
			}
		}
		return nil
	}))
	for _, m := range c.members {
		select {
		case <-m.done:
			c.t.Errorf("a %s exited unexpectedly: %s", m.kind, m.process)
		default:
		}
	}
}
