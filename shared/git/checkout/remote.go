package checkout

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/shared/git"
)

// Remote is one of the user's remotes. Its methods add objects, and update no local ref except the remote-tracking ref
// of a pushed branch.
type Remote struct {
	checkout *Checkout
	Name     string
	// URLs has the resolved push URL, followed by the URL in the configuration.
	URLs []string
}

// remoteTimeout limits a network command that runs without a terminal.
const remoteTimeout = 15 * time.Minute

// FindRemote returns the remote with the given name.
func (c *Checkout) FindRemote(ctx context.Context, name string) (*Remote, error) {
	resolved, err := c.runner.ReadOutput(ctx, "remote", "get-url", "--push", "--", name)
	if git.GetExitCode(err) > 0 {
		return nil, fmt.Errorf("this repository has no remote %q: add it with git remote add, or name another", name)
	}
	configured, _ := c.runner.ReadOutput(ctx, "config", "--get", "remote."+name+".url") // it may have only a push URL
	return &Remote{c, name, []string{resolved, configured}}, err
}

// TransientError is a network or server error after which a retry may succeed.
type TransientError struct{ error }

var (
	transientErrorPattern = regexp.MustCompile(`(?i)could not resolve host|timed out|connection (reset|refused|closed)|(failed|couldn't) (to )?connect|` +
		`network is unreachable|remote end hung up|early EOF|unexpected disconnect|empty reply|RPC failed|` +
		`(error:|HTTP) (5\d\d|429)\b|internal server error|(cannot|failed to) lock`)
	permanentErrorPattern = regexp.MustCompile(`(?i)authentication|permission|denied|declined|(error:|HTTP) 4[01]\d\b|certificate`)
)

func (r *Remote) runNetworkCommand(ctx context.Context, commandRunner git.Runner, args ...string) (string, error) {
	out, err := runInteractive(ctx, commandRunner, remoteTimeout, "", args...)
	if exit, ok := errors.AsType[*git.ExitError](err); ok {
		for line := range strings.Lines(out) {
			if fields := strings.Split(strings.TrimSpace(line), "\t"); fields[0] == "!" && len(fields) == 3 {
				exit.Stderr = fields[2] + "\n" + exit.Stderr
			}
		}
		if transientErrorPattern.MatchString(exit.Stderr) && !permanentErrorPattern.MatchString(exit.Stderr) {
			err = &TransientError{err}
		}
	}
	return out, err
}

// ListBranches queries the remote, and maps its branch names to commit IDs.
func (r *Remote) ListBranches(ctx context.Context) (map[string]string, error) {
	out, err := r.runNetworkCommand(ctx, r.checkout.runner, "ls-remote", "--heads", "--", r.Name)
	branches := map[string]string{}
	for line := range strings.Lines(out) {
		if commit, name, found := strings.Cut(strings.TrimSpace(line), "\trefs/heads/"); found {
			branches[name] = commit
		}
	}
	return branches, err
}

// FetchBranch fetches the objects of branch, unless the commit tip is already present.
func (r *Remote) FetchBranch(ctx context.Context, branch, tip string) error {
	if known, err := r.checkout.ResolveCommit(ctx, tip); err != nil || known != "" {
		return err
	}
	_, err := r.runNetworkCommand(ctx, r.checkout.runner, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules",
		"--no-auto-maintenance", "--refmap=", "--", r.Name, "refs/heads/"+branch)
	return err
}

// Push fast-forwards branch on the remote to commit. The user's pre-push hook runs.
func (r *Remote) Push(ctx context.Context, commit, branch string) error {
	_, err := r.runPush(ctx, commit, branch)
	return err
}

// CheckPushAccess does a dry run of a push, and returns an error if the user has no push access.
func (r *Remote) CheckPushAccess(ctx context.Context, commit, branch string) error {
	out, err := r.runPush(ctx, commit, branch, "--dry-run", "--no-verify")
	if strings.Contains(out, "\t[rejected]") { // git rejects a ref locally, after the remote has granted access
		return nil
	}
	return err
}

func (r *Remote) runPush(ctx context.Context, commit, branch string, options ...string) (string, error) {
	withHooks := r.checkout.runner
	withHooks.Options = []string{"-c", "remote." + r.Name + ".mirror=false", "-c", "advice.pushUpdateRejected=false"}
	args := append([]string{"push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no"}, options...)
	return r.runNetworkCommand(ctx, withHooks, append(args, "--", r.Name, commit+":refs/heads/"+branch)...)
}

// ListBranchesContaining lists the remote's branches that contained commit at the last fetch.
func (r *Remote) ListBranchesContaining(ctx context.Context, commit string) ([]string, error) {
	prefix := "refs/remotes/" + r.Name + "/"
	out, err := r.checkout.runner.ReadOutput(ctx, "for-each-ref", "--format=%(refname)", "--contains", commit, prefix)
	return strings.Fields(strings.ReplaceAll(out, prefix, "")), err
}

// GetPushBranch returns the remote branch to which the checked-out branch is pushed, or "" if HEAD is detached.
func (r *Remote) GetPushBranch(ctx context.Context) (string, error) {
	branch, err := r.checkout.CurrentBranch(ctx)
	if err != nil || branch == "" {
		return "", err
	}
	upstream, err := r.checkout.runner.ReadOutput(ctx, "for-each-ref", "--format=%(push)", "refs/heads/"+branch)
	if name, found := strings.CutPrefix(upstream, "refs/remotes/"+r.Name+"/"); found {
		return name, err
	}
	return branch, err
}

// CountUnpushedCommits counts the commits that are reachable from commit, but from neither tip nor a remote-tracking
// branch.
func (r *Remote) CountUnpushedCommits(ctx context.Context, commit, tip string) (int, error) {
	count, err := r.checkout.runner.ReadOutput(ctx, "rev-list", "--count", "--ignore-missing", commit, "--not", tip, "--remotes="+r.Name, "--")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}
