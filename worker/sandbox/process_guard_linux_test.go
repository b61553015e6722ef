package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/muster/muster/worker/process"
)

// findProcesses returns the PIDs, as the worker sees them, of the processes that have token in their command line.
func findProcesses(token string) []int {
	var pids []int
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if commandLine, _ := os.ReadFile(file); strings.Contains(string(commandLine), token) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			pids = append(pids, pid)
		}
	}
	return pids
}

// newSleepToken returns a duration of about ten minutes that no other process has as an argument.
func newSleepToken() string { return fmt.Sprintf("600.%08d%04d", os.Getpid(), tokenCount.Add(1)) }

var tokenCount atomic.Int64

func TestGuardOtherProcessesAreInvisibleAndSafe(t *testing.T) {
	m := newTestMachine(t)
	s := m.newSandbox(Options{})
	token := newSleepToken()
	outside := exec.Command("sleep", token)
	m.requireNoError(outside.Start())
	t.Cleanup(func() {
		_ = outside.Process.Kill()
		_ = outside.Wait()
	})
	m.openJob(s, m.newGrant()).expectSuccess("sleep " + token + " &")
	waitUntil(t, "both processes run", func() bool { return len(findProcesses("sleep\x00"+token)) == 2 })

	job := m.openJob(s, m.newGrant())
	job.expectSuccess("cat /proc/self/environ /proc/cpuinfo", "sleep 600 & cat /proc/$!/cmdline; kill $!")
	// In a PID namespace these numbers may name the job's own processes, so the effect is checked, and not the exit code.
	for _, pid := range append(findProcesses("sleep\x00"+token), os.Getpid()) {
		output, _, _ := job.runScript(fmt.Sprintf("cat /proc/%[1]d/cmdline /proc/%[1]d/environ || true; kill %[1]d", pid))
		if strings.Contains(output, token) || strings.Contains(output, "-test.") {
			t.Errorf("process %d is visible: %q", pid, output)
		}
	}
	if count := len(findProcesses("sleep\x00" + token)); count != 2 {
		t.Errorf("%d of the 2 processes outside the job are left", count)
	}
	if output := job.expectSuccess("cat /proc/[0-9]*/cmdline 2>/dev/null || true"); strings.Contains(output, token) || strings.Contains(output, "-test.") {
		t.Errorf("other processes are visible: %q", output)
	}
	// One thread of the supervisor shares the command's restrictions.
	output := job.expectSuccess(`for f in /proc/$PPID/mem /proc/$PPID/task/*/mem; do (true <$f) 2>/dev/null && echo $f; done; true`)
	if output != "" {
		t.Errorf("the supervisor's memory is readable: %s", output)
	}
}

// daemons start `sleep $TOKEN` in the background.
var daemons = map[string]string{
	"background":         "sleep $TOKEN &",
	"own session":        "setsid sleep $TOKEN &",
	"double fork":        "(env -i setsid -f sleep $TOKEN &)",
	"without the marker": "ulimit -S -m unlimited; env -i setsid -f sleep $TOKEN",
	"ignoring SIGTERM":   "trap '' TERM; setsid -f sleep $TOKEN",
}

// startDaemons returns a function that counts those that run.
func (j testJob) startDaemons(scripts map[string]string) (count func() int) {
	token := newSleepToken()
	for _, script := range scripts {
		j.expectSuccess(strings.ReplaceAll(script, "$TOKEN", token))
	}
	count = func() int { return len(findProcesses("sleep\x00" + token)) }
	waitUntil(j.machine, "the daemons run", func() bool { return count() == len(scripts) })
	return count
}

func TestGuardDaemonsLiveUntilTheJobEnds(t *testing.T) {
	m := newTestMachine(t)
	s := m.newSandbox(Options{})
	job := m.openJob(s, m.newGrant())
	countOwn := job.startDaemons(daemons)
	countOthers := m.openJob(s, m.newGrant()).startDaemons(map[string]string{"": daemons["double fork"]})
	m.requireNoError(job.Close())
	if countOwn() != 0 || countOthers() != 1 || pathExists(job.grant.ProcessRecord) {
		t.Errorf("%d of the job's daemons run, and %d of another job's", countOwn(), countOthers())
	}
}

func TestGuardCloseCatchesADaemonThatIsStillForking(t *testing.T) {
	m := newTestMachine(t)
	s := m.newSandbox(Options{})
	token := newSleepToken()
	for range 20 {
		job := m.openJob(s, m.newGrant())
		job.expectSuccess("exec setsid -f setsid -f sleep " + token)
		m.requireNoError(job.Close())
		if pids := findProcesses(token); len(pids) > 0 {
			t.Fatalf("processes %v are left", pids)
		}
	}
}

func TestGuardDaemonsEndWhenTheWorkerDies(t *testing.T) {
	m := newTestMachine(t)
	job, err := m.newSandbox(Options{}).Open(m.newGrant())
	m.requireNoError(err)
	count := testJob{job, m}.startDaemons(daemons)
	job.supervisor.Shutdown() // closes the channel, as the kernel does for a dead worker
	if count() != 0 {
		t.Errorf("%d daemons outlived the worker", count())
	}
}

func TestReapEndsTheDaemonsOfAKilledSupervisor(t *testing.T) {
	m := newTestMachine(t)
	job, err := m.newSandbox(Options{Mode: "off"}).Open(m.newGrant())
	m.requireNoError(err)
	count := testJob{job, m}.startDaemons(map[string]string{"own session": daemons["own session"], "double fork": daemons["double fork"]})
	supervisorPID, err := strconv.Atoi(strings.TrimSpace(testJob{job, m}.expectSuccess("echo $PPID")))
	m.requireNoError(err)
	m.requireNoError(syscall.Kill(supervisorPID, syscall.SIGKILL))
	if err := job.Close(); err == nil || !strings.Contains(err.Error(), "supervisor process ended") || count() != 0 {
		t.Errorf("got %v, and %d daemons are left", err, count())
	}
}

func TestReapSkipsAProcessWithAReusedPID(t *testing.T) {
	token := newSleepToken()
	unrelated := exec.Command("sleep", token)
	unrelated.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := unrelated.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = unrelated.Process.Kill()
		_ = unrelated.Wait()
	})
	waitUntil(t, "the process runs", func() bool { return len(findProcesses(token)) == 1 })
	record := filepath.Join(t.TempDir(), "record")
	if err := os.WriteFile(record, fmt.Appendf(nil, "process %d other-boot+1\nmark 0\nproc", unrelated.Process.Pid), 0o600); err != nil {
		t.Fatal(err)
	}
	for range 2 { // the second time there is no record
		if err := process.ReapOrphans(record); err != nil || len(findProcesses(token)) != 1 {
			t.Errorf("%v; the unrelated process was killed", err)
		}
	}
}
