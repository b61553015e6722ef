//go:build chaos

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/e2e/modelserver"
)

const (
	hubMissionBudget = 40_000
	hubMissionTasks  = 3
	// faultsPerHubMission is the number of faults in one call of hubChaos.injectFaults.
	faultsPerHubMission = 3
)

// hubChaos is a hub whose disk holds the only copy of the event log, so that some losses cannot be avoided.
type hubChaos struct {
	*testHarness
	disk   smallDisk
	random *rand.Rand
	hub    *process
	// doctorOutput accumulates the output of muster doctor.
	doctorOutput strings.Builder
}

// A hub is killed and suspended, its disk is filled, and its files are corrupted, while missions run.
func TestChaosHub(t *testing.T) {
	server := modelserver.Start(t, replyIndefinitely)
	h := newHarness(t, "README", "base")
	h.env = append(h.env, server.Env("anthropic")...)
	c := &hubChaos{testHarness: h, disk: mountSmallDisk(h, 256), random: rand.New(rand.NewPCG(*chaosSeed, 1))}
	c.hub, _ = h.startHub()
	file := h.writeMission(fmt.Sprintf("gate: 'true'\nmodel: anthropic/scripted\nbudget: {tokens: %d}\ntasks:\n%s- {task_id: endless, instructions: Work}",
		hubMissionBudget, formatChainedTasks(hubMissionTasks)))
	var missions []string
	for round := range max(3, *chaosFaults/4/faultsPerHubMission) {
		missions = append(missions, strings.TrimSpace(h.runMuster(0, "submit", "-f", file)))
		c.injectFaults(round)
	}

	var charged int64
	lostCount := 0
	listed := h.runMuster(0, "list")
	for _, id := range missions {
		if !strings.Contains(listed, id) {
			requireNoError(t, checkContains(c.doctorOutput.String(), id))
			charged += hubMissionBudget
			lostCount++
			continue
		}
		if h.runForStatus(0, "status", id).Error != "" {
			requireNoError(t, checkContains(c.doctorOutput.String(), id))
		}
		s := h.runForStatus(3, "resume", id)
		if landed := h.listLandedTasks(s.Branch); !slices.Equal(landed, []string{"T0", "T1", "T2"}) || s.Tokens.Used > hubMissionBudget {
			t.Errorf("mission %s landed %v, and used %d tokens", id, landed, s.Tokens.Used)
		}
		charged += s.Tokens.Used
	}
	if bill := server.Bill().Total(); bill > charged {
		t.Errorf("the bill is %d tokens, and Muster counts %d", bill, charged)
	}
	h.runMuster(0, "doctor", "--sandbox", "off")
	t.Logf("%d faults, %d missions, %d truncated and %d lost, all reported", faultsPerHubMission*len(missions), len(missions),
		strings.Count(c.doctorOutput.String(), "it is stopped at event"), lostCount)
}

// injectFaults fills the disk or suspends the hub, kills the hub, and corrupts a file.
func (c *hubChaos) injectFaults(round int) {
	pause := func() { time.Sleep(time.Duration(c.random.IntN(1500)) * time.Millisecond) }
	pause()
	release := func() {}
	if round%3 == 2 {
		c.hub.sendSignal(syscall.SIGSTOP)
	} else {
		release = c.disk.fillFreeSpace()
	}
	pause()
	if round%3 == 0 { // the hub is then killed while it recovers
		release()
		pause()
	}
	c.hub.kill()
	release()
	c.corruptFile(round)

	c.hub, _ = c.startHub()
	doctor := c.startProcess("muster", "doctor", "--sandbox", "off", "--repair")
	doctor.waitForExit() // doctor may report a mirror that the hub uses, until the hub rebuilds it
	c.doctorOutput.WriteString(doctor.stdout.String())
}

func (c *hubChaos) corruptFile(round int) {
	if round%5 == 4 {
		truncateRandomMirrorObjects(c.testHarness, c.random)
		return
	}
	stream := "MUSTER_LOG"
	if round%5 == 2 {
		stream = "OBJ_MUSTER_PACKS"
	}
	blocks, err := filepath.Glob(filepath.Join(filepath.Dir(c.getFirstBlockPath(stream)), "*.blk"))
	requireNoError(c.t, err)
	blocks = slices.DeleteFunc(blocks, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.Size() == 0
	})
	rewriteFile(c.t, blocks[c.random.IntN(len(blocks))], func(content []byte) []byte {
		offset := c.random.IntN(len(content))
		switch round % 5 {
		case 0:
			return content[:max(offset, len(content)-8192)]
		case 1:
			clear(content[offset:min(len(content), offset+4096)])
		default:
			content[offset] ^= 0xff
		}
		return content
	})
}

// truncateRandomMirrorObjects simulates the effect of a power loss on files that were not synced.
func truncateRandomMirrorObjects(h *testHarness, random *rand.Rand) {
	for _, path := range h.listMirrorObjects() {
		if random.IntN(4) != 0 {
			continue
		}
		// A git process of the killed member may still rename its temporary files.
		if err := os.Truncate(path, 0); !os.IsNotExist(err) {
			requireNoError(h.t, err)
		}
	}
}
