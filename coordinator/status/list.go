package status

import "github.com/muster/muster/coordinator/mission"

// Ownership specifies whether a process runs a mission. The zero value means that one does.
type Ownership struct {
	// RequiredCommand is the command that a user must run, if the mission has work and no process runs it.
	RequiredCommand string `json:"waits_for_command,omitempty"`
	IsQuiescent     bool   `json:"at_rest"`
}

// ListItem is a mission in the list of all missions.
type ListItem struct {
	mission.Summary
	// RequiredCommand is Ownership.RequiredCommand.
	RequiredCommand string `json:"waits_for_command,omitempty"`
	// InInbox is true if the mission has pending actions that are still relevant. Those of a failed mission
	// are relevant until a newer mission starts in its repository.
	InInbox bool `json:"in_inbox,omitempty"`
}

// DescribeList converts summaries, which must be sorted newest first.
func DescribeList(summaries []mission.Summary, getOwnership func(mission.Summary) Ownership) []ListItem {
	items := make([]ListItem, len(summaries))
	hasNewerMission := map[string]bool{}
	for i, summary := range summaries {
		isMergeCheck := summary.CheckedMissionID != ""
		isLatestFailure := summary.State == mission.StateFailed && !hasNewerMission[summary.Repo] && !isMergeCheck
		isRelevant := !summary.State.IsTerminal() || isLatestFailure
		items[i] = ListItem{
			Summary:         summary,
			RequiredCommand: getOwnership(summary).RequiredCommand,
			InInbox:         isRelevant && summary.PendingActionCount > 0,
		}
		if !isMergeCheck {
			hasNewerMission[summary.Repo] = true
		}
	}
	return items
}
