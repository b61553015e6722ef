package checkout

import (
	"net/url"
	"strings"

	"github.com/muster/muster/shared/git"
)

// GetGitDir returns the repository's git directory, which its linked worktrees share.
func (c *Checkout) GetGitDir() string { return c.commonDir }

// GetPathID returns the ID that the repository has while it has no origin URL.
func (c *Checkout) GetPathID() string { return computeRepoID("", c.commonDir) }

func computeRepoID(origin, gitDir string) string {
	if u, err := url.Parse(origin); err == nil && u.Host != "" {
		origin = u.Hostname() + u.Path
	} else if _, address, ok := strings.Cut(origin, "@"); ok { // as in git@host:owner/name
		origin = strings.Replace(address, ":", "/", 1)
	} else {
		origin = gitDir
	}
	return git.ComputeDigest(strings.TrimSuffix(strings.TrimSuffix(origin, "/"), ".git"))
}
