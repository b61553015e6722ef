package cli

import (
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/session"
)

// release is set by the linker for a release archive. Otherwise the version is the one that go build derives from git.
var release string

// versionResult is the JSON output of muster version.
type versionResult struct {
	Version  string `json:"version"`
	Format   int    `json:"format"`
	Protocol int    `json:"protocol"`
}

func getVersion() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func (a *app) newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the versions of Muster, its stored format and its protocol", Example: "  muster version", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			result := versionResult{Version: getVersion(), Format: mission.FormatVersion, Protocol: session.GetProtocolVersion()}
			return printResult(a, result, func(w *textWriter) {
				w.writeLinef("muster %s (format %d, protocol %d)", result.Version, result.Format, result.Protocol)
			})
		},
	}
}
