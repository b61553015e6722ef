package agent

import (
	"fmt"
	"path"
	"strings"

	"github.com/muster/muster/shared/toolloop"
)

// maxGuidanceBytes limits the guidance files below the root that one message contains. Further ones are only named.
const maxGuidanceBytes = 48 << 10

// guidanceReader collects the AGENTS.md or CLAUDE.md of each directory above the paths that an agent works on. It
// returns each once, and leaves out the root's, which is in the mission's prompt.
type guidanceReader struct {
	repository toolloop.Repository
	redactText func(string) string
	byteLimit  int
	isAdded    map[string]bool
	// pending lists the directories that have not been read, each after its ancestors.
	pending []string
}

func (attempt *AttemptInput) newGuidanceReader(files *workspace, byteLimit int) *guidanceReader {
	return &guidanceReader{repository: files.Repository, redactText: attempt.redactText, byteLimit: min(byteLimit, maxGuidanceBytes), isAdded: map[string]bool{".": true}}
}

// addPath adds name, which may be a directory, and its ancestors. name is relative to the repository's root.
func (g *guidanceReader) addPath(name string) {
	name = path.Clean(name)
	if g.isAdded[name] {
		return
	}
	g.isAdded[name] = true
	g.addPath(path.Dir(name))
	g.pending = append(g.pending, name)
}

// takePending returns the guidance for the paths that were added since the last call, as text for a prompt.
func (g *guidanceReader) takePending() string {
	var text strings.Builder
	for _, directory := range g.pending {
		name, content := g.repository.FindGuidance(directory)
		switch {
		case content == "":
		case text.Len()+len(content) > g.byteLimit:
			fmt.Fprintf(&text, "Before you change a file under %q, read and follow %q.\n\n", directory, name)
		default:
			fmt.Fprintf(&text, "Follow %q for the files under %q. It takes precedence over the notes of directories above.\n%s\n\n", name, directory, fenceText(g.redactText(content)))
		}
	}
	g.pending = nil
	return strings.TrimSpace(text.String())
}
