package agent

import (
	"maps"
	"slices"

	"github.com/muster/muster/shared/conflictmarker"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/toolloop"
)

// repairData is the input of the template repair.md.
type repairData struct {
	job.RebaseReport
	Failure *job.Failure
	// WasIncomplete is true if the agent itself had stopped before the task was done.
	WasIncomplete bool
	Person, Hint  string
}

// startRepair returns the message that continues a conversation that had ended, and records the conflicts to resolve.
func (attempt *AttemptInput) startRepair() (string, error) {
	state := &attempt.MessageState.state
	state.Conclusion.Status = ""
	for _, conflict := range attempt.Rebase.Conflicts {
		if !conflict.HasMarkers {
			continue
		}
		if state.MarkerLikeLineCounts == nil {
			state.MarkerLikeLineCounts = map[string]int{}
		}
		// A file that conflicts again may still have markers from the previous conflict, which are not content.
		if _, isUnresolved := state.MarkerLikeLineCounts[conflict.Path]; !isUnresolved {
			state.MarkerLikeLineCounts[conflict.Path] = conflict.MarkerLikeLineCount
		}
	}
	data := repairData{RebaseReport: attempt.Rebase, Failure: attempt.Repair.Failure, WasIncomplete: attempt.Repair.WasIncomplete(), Person: toolloop.UserMarker}
	if attempt.Repair.Hint != "" {
		data.Hint = toolloop.QuoteLines(attempt.Repair.Hint)
	}
	prompt, err := renderTemplate("repair.md", data)
	return attempt.redactText(prompt), err
}

// checkConflictsResolved returns a failure if a file that had conflict markers still has any.
func (attempt *AttemptInput) checkConflictsResolved() (*job.Failure, error) {
	attempt.MessageState.mu.Lock()
	defer attempt.MessageState.mu.Unlock()
	counts := attempt.MessageState.state.MarkerLikeLineCounts
	if len(counts) == 0 {
		return nil, nil
	}
	files, err := openWorkspace(attempt.Dir)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	maps.DeleteFunc(counts, func(path string, allowedCount int) bool {
		// Deleting the file is a resolution. The coordinator finds markers that were moved to another file.
		text, err := files.ReadText(path, git.MaxChangeBytes)
		return err != nil || conflictmarker.CountAll([]byte(text)) <= allowedCount
	})
	if len(counts) == 0 {
		return nil, nil
	}
	return job.Failf(job.CauseTaskFailed, "conflict markers remain in %s", job.SummarizeNames(slices.Sorted(maps.Keys(counts)))), nil
}
