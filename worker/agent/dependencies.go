package agent

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// describeDirectories lists the attempt's directories for an external agent, whose tools take absolute paths.
func (attempt *AttemptInput) describeDirectories() string {
	descriptions := []string{attempt.Sandbox.getVisiblePath(attempt.Dir)}
	for _, name := range slices.Sorted(maps.Keys(attempt.DependencyDirectories)) {
		descriptions = append(descriptions, fmt.Sprintf("(%s/%s is at %s)", reposVariable, name, attempt.Sandbox.getVisiblePath(attempt.DependencyDirectories[name])))
	}
	return strings.Join(descriptions, " ")
}

func (attempt *AttemptInput) formatRelocationNotice() string {
	return fmt.Sprintf("The repository has moved to %s, with your edits. Use that path from now on.", attempt.describeDirectories())
}
