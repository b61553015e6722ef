package branchmerge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/shared/git/checkout"
)

// step is one of Muster's commits, with the tree that results from replaying it on the user's branch.
type step struct {
	*checkout.LogEntry
	resultTree string
}

func (s step) getMissionID() string { return s.Trailer("Muster-Mission") }

func (s step) isRevert() bool { return s.Trailer("Muster-Revert") != "" }

func (s step) getTaskID() string { return cmp.Or(s.Trailer("Muster-Task"), s.Trailer("Muster-Revert")) }

// getIdentity returns a key that does not change when a commit is replayed, signed or rebased.
func (s step) getIdentity() string {
	seconds, _, _ := strings.Cut(s.Date, " ")
	return s.getTrailerKey() + "\n" + seconds
}

// getTrailerKey returns a key that, unlike getIdentity, is also equal for two runs of one task.
func (s step) getTrailerKey() string {
	return fmt.Sprint(s.getMissionID(), "\n", s.getTaskID(), "\n", s.isRevert())
}

// formatName describes the step to a user who is merging the mission missionID.
func (s step) formatName(missionID string) string {
	name := "task " + s.getTaskID()
	if s.isRevert() {
		name = "the rollback of " + name
	}
	if s.getMissionID() != missionID {
		name += " of mission " + s.getMissionID()
	}
	return name
}

// extractSteps returns the Muster commits at the start of history, which is newest first, in oldest-first order.
// It includes those of an earlier mission, since a mission may continue another's branch.
func extractSteps(history []checkout.LogEntry) []step {
	var steps []step
	for i := range history {
		s := step{&history[i], history[i].Tree}
		if s.getMissionID() == "" || s.getTaskID() == "" {
			break
		}
		steps = append(steps, s)
	}
	slices.Reverse(steps)
	return steps
}

var revertLinePattern = regexp.MustCompile(`(?m)^This reverts commit ([0-9a-f]+)\.$`)

// dropRevertedSteps removes each pair of a step and the later step that reverts it. So after a task that conflicts
// with the branch is rolled back, the other tasks can be merged.
func dropRevertedSteps(steps []step) []step {
	dropped := map[string]bool{}
	for _, s := range steps {
		dropped[s.ID] = false
		if match := revertLinePattern.FindStringSubmatch(s.Message); match != nil && s.isRevert() {
			if _, isEarlierStep := dropped[match[1]]; isEarlierStep {
				dropped[match[1]] = true
				dropped[s.ID] = true
			}
		}
	}
	return slices.DeleteFunc(steps, func(s step) bool { return dropped[s.ID] })
}
