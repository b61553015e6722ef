package e2e

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

func TestZeroedPageLosesOnlyItsOwnMission(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	damaged := h.runForStatus(0, "run", "-f", h.writeMission(formatChainedTasks(6)))
	intact := h.runForStatus(0, "run", "-f", h.writeMission("{task_id: A, run: touch a}"))
	rewriteFile(t, h.getFirstBlockPath("MUSTER_LOG"), func(content []byte) []byte {
		offset := bytes.Index(content, []byte(`"task.landed"`)) + 2000
		clear(content[offset : offset+4096])
		return content
	})
	original, err := os.ReadFile(h.getFirstBlockPath("MUSTER_LOG"))
	requireNoError(t, err)

	requireNoError(t, checkContains(h.startProcess("muster", "list").waitForStderr("stored data was damaged").expectExit(0), intact.ID))
	requireNoError(t, h.runForStatus(0, "status", intact.ID).checkStates("succeeded"))
	if quarantined := h.startProcess("sh", "-c", `cat "$MUSTER_HOME"/damaged/*/1.blk`).expectExit(0); quarantined != string(original) {
		t.Errorf("the quarantined block has %d bytes that differ from the original's %d", len(quarantined), len(original))
	}
	requireNoError(t, checkContains(h.runMuster(1, "doctor", "--sandbox", "off"), "mission "+damaged.ID))
	h.startProcess("muster", "backup", "../damaged.tar.gz").waitForStderr("is damaged").expectExit(1)

	requireNoError(t, checkContains(h.runMuster(0, "doctor", "--sandbox", "off", "--repair"), "it is stopped at event"))
	requireNoError(t, checkContains(h.runForStatus(0, "status", damaged.ID).Error, "its log was damaged"))
	h.runMuster(0, "doctor", "--sandbox", "off")
	h.runMuster(0, "backup", "../repaired.tar.gz")
	h.startProcess("muster", "resume", damaged.ID).waitForExit()
	if landed := h.listLandedTasks(damaged.Branch); !slices.Equal(landed, []string{"T0", "T1", "T2", "T3", "T4", "T5"}) {
		t.Errorf("unexpected tasks on the branch: %v", landed)
	}
}

func TestTruncatedLogStopsItsMissionWithinBudget(t *testing.T) {
	t.Parallel()
	const budget = 100_000
	server := modelserver.Start(t, replyIndefinitely)
	h := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	file := h.writeMission(fmt.Sprintf("{model: anthropic/scripted, budget: {tokens: %d}, tasks: [{task_id: A, instructions: Work}]}", budget))
	before := h.runForStatus(3, "run", "-f", file)
	rewriteFile(t, h.getFirstBlockPath("MUSTER_LOG"), func(content []byte) []byte { return content[:len(content)/2] })

	requireNoError(t, checkContains(h.runMuster(0, "list"), before.ID+"  damaged"))
	h.startProcess("muster", "resume").waitForStderr("has lost its last records").expectExit(1)
	requireNoError(t, checkContains(h.runMuster(1, "doctor", "--sandbox", "off"), fmt.Sprintf("%d tokens used", before.Tokens.Used)))
	h.runMuster(0, "doctor", "--sandbox", "off", "--repair")
	after := h.runForStatus(3, "resume")
	if bill := server.Bill().Total(); bill > budget || after.Tokens.Used < bill {
		t.Errorf("the bill is %d tokens of %d, and Muster counts %d", bill, budget, after.Tokens.Used)
	}
}

func TestDamagedBasePackIsNamedAndReplaced(t *testing.T) {
	t.Parallel()
	h := newHarness(t, "obsolete", "")
	h.runShell("head -c 200000 /dev/urandom > large && git add large && git commit -qm large")
	waiting := h.runForStatus(3, "run", "-f", h.writeMission("{task_id: A, run: rm obsolete}"))
	rewriteFile(t, h.getFirstBlockPath("OBJ_MUSTER_PACKS"), func(content []byte) []byte {
		content[len(content)/2] ^= 0xff
		return content
	})
	h.runShell(`rm -r "$MUSTER_HOME/mirrors"`)
	requireNoError(t, checkContains(h.runMuster(1, "doctor", "--sandbox", "off"), "of mission "+waiting.ID+" is damaged or missing"))
	h.startProcess("muster", "approve", "A").waitForStderr("stored data is damaged").expectExit(2)

	h.runShell("git commit -q --allow-empty -m later")
	h.runMuster(0, "run", "-f", h.writeMission("{task_id: B, run: touch b}"))
	h.runMuster(0, "doctor", "--sandbox", "off", "--repair")
	h.runMuster(0, "approve", "A", "-m", waiting.ID)
	requireNoError(t, h.runForStatus(0, "resume", waiting.ID).checkStates("succeeded"))
}

func TestResumeRebuildsCorruptMirror(t *testing.T) {
	t.Parallel()
	for name, corrupt := range map[string]func(*testHarness){
		"empty objects": func(h *testHarness) {
			for _, path := range h.listMirrorObjects() {
				rewriteFile(h.t, path, func([]byte) []byte { return nil })
			}
		},
		"missing objects": func(h *testHarness) {
			for _, path := range h.listMirrorObjects() {
				requireNoError(h.t, os.Remove(path))
			}
		},
		"empty HEAD": func(h *testHarness) { h.runShell(`for f in "$MUSTER_HOME"/mirrors/*/HEAD; do : > "$f"; done`) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, run := startSlowMission(t)
			run.kill()
			corrupt(h)
			h.writeFiles("../signals/go", "")
			expectSlowMissionLanded(t, h, h.runForStatus(0, h.withSignalsWritable("resume")...))
			h.runShell("git fsck --strict")
		})
	}
}
