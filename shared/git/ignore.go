package git

import (
	"context"
	"strings"
)

// MatchIgnoreRules returns the set of paths that match an ignore rule, whether or not they are tracked.
func (r Runner) MatchIgnoreRules(ctx context.Context, paths []string) (map[string]bool, error) {
	// The prefix "./" prevents git from parsing a leading colon as pathspec magic.
	out, err := r.RunWithInput(ctx, "./"+strings.Join(paths, "\x00./"), "--no-literal-pathspecs", "check-ignore", "--no-index", "-z", "--stdin")
	if err != nil && GetExitCode(err) != 1 {
		return nil, err
	}
	ignored := map[string]bool{}
	for name := range strings.SplitSeq(out, "\x00") {
		ignored[strings.TrimPrefix(name, "./")] = true
	}
	return ignored, nil
}
