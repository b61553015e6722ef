package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var (
	// commandPattern matches muster and its arguments, up to a shell operator or a comment.
	commandPattern = regexp.MustCompile(`(?:^|[\s(])muster((?: +(?:"[^"]*"|\S*\$\([^)]*\)\S*|[^\s"'|&>#)]+))+)`)
	wordPattern    = regexp.MustCompile(`"[^"]*"|\S*\$\([^)]*\)\S*|\S+`)
)

func newRootCommand() *cobra.Command { return new(app).newRootCommand() }

// listCommands returns cmd and all of its descendants.
func listCommands(cmd *cobra.Command) []*cobra.Command {
	commands := []*cobra.Command{cmd}
	for _, subcommand := range cmd.Commands() {
		commands = append(commands, listCommands(subcommand)...)
	}
	return commands
}

func TestEveryCommandHasValidExample(t *testing.T) {
	for _, cmd := range listCommands(newRootCommand()) {
		hasOwnExample := false
		for _, match := range commandPattern.FindAllStringSubmatch(strings.TrimPrefix(cmd.Example, "  claude mcp add muster"), -1) {
			invoked, args, err := newRootCommand().Find(wordPattern.FindAllString(match[1], -1))
			if err == nil {
				err = invoked.ParseFlags(args)
			}
			if err == nil {
				err = invoked.ValidateArgs(invoked.Flags().Args())
			}
			if err != nil || !invoked.Runnable() {
				t.Errorf("%s has the invalid example %q: %v", cmd.CommandPath(), match[0], err)
			}
			hasOwnExample = hasOwnExample || strings.HasPrefix(invoked.CommandPath(), cmd.CommandPath())
		}
		if !hasOwnExample {
			t.Errorf("%s has no example that invokes it", cmd.CommandPath())
		}
	}
}
