package supervisor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	// minLandlockABI is the first version that permits a rename between directories.
	minLandlockABI = 2

	readRights = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
	// A device file of its own would give root the disk.
	writeRights = ^uint64(ll.AccessFSMakeChar | ll.AccessFSMakeBlock)
	// fileRights are those that apply to something other than a directory.
	fileRights = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate |
		ll.AccessFSIoctlDev | ll.AccessFSResolveUnix
)

// getLandlockABI returns 0 without Landlock.
func getLandlockABI(maxABI int) int {
	abi, err := ll.LandlockGetABIVersion()
	switch {
	case err != nil:
		return 0
	case maxABI > 0:
		return min(abi, maxABI)
	}
	return abi
}

// listRestrictions returns all that a version of Landlock can restrict, apart from the network.
func listRestrictions(abi int) ll.RulesetAttr {
	attr := ll.RulesetAttr{HandledAccessFS: ll.AccessFSRefer - 1}
	for firstABI, right := range map[int]uint64{
		2: ll.AccessFSRefer, 3: ll.AccessFSTruncate, 5: ll.AccessFSIoctlDev, 9: ll.AccessFSResolveUnix,
	} {
		if abi >= firstABI {
			attr.HandledAccessFS |= right
		}
	}
	if abi >= 6 {
		attr.Scoped = ll.ScopeSignal | ll.ScopeAbstractUnixSocket
	}
	return attr
}

type ruleset struct {
	fd            int
	handledRights uint64
}

// applyLandlock restricts the calling thread to the rules, of which none may be Hidden.
func applyLandlock(abi int, rules []Rule) error {
	attr := listRestrictions(abi)
	fd, err := ll.LandlockCreateRuleset(&attr, 0)
	if err != nil {
		return fmt.Errorf("create a Landlock ruleset: %w", err)
	}
	defer unix.Close(fd)
	set := ruleset{fd, attr.HandledAccessFS}
	rights := map[Access]uint64{
		Listable: ll.AccessFSReadDir, Readable: readRights, Writable: writeRights, Unlistable: writeRights &^ ll.AccessFSReadDir,
	}
	for _, rule := range rules {
		if err := set.allowRule(rule.Path, rights[rule.Access]); err != nil {
			return err
		}
	}
	if err := ll.LandlockRestrictSelf(fd, 0); err != nil {
		return fmt.Errorf("apply the Landlock ruleset: %w", err)
	}
	return nil
}

// subtractHidden returns equivalent rules of which none is Hidden. Landlock can only allow, so a directory above a hidden
// path gets no rule, and each of its other entries gets one. Such a directory cannot be listed or given new entries.
func subtractHidden(rules []Rule) []Rule {
	var allowed []Rule
	exceptions := SelectPaths(rules, Hidden)
	for _, rule := range rules {
		switch rule.Access {
		case Hidden:
		case Readable, Writable:
			allowed = appendExcept(allowed, rule, exceptions)
		default:
			allowed = append(allowed, rule)
		}
	}
	return allowed
}

func appendExcept(rules []Rule, rule Rule, exceptions []string) []Rule {
	exceptions = slices.DeleteFunc(slices.Clone(exceptions), func(exception string) bool { return !IsBelow(exception, rule.Path) })
	if len(exceptions) == 0 {
		return append(rules, rule)
	}
	entries, _ := os.ReadDir(rule.Path) // what the worker cannot list stays denied
	for _, entry := range entries {
		if child := filepath.Join(rule.Path, entry.Name()); !slices.Contains(exceptions, child) {
			rules = appendExcept(rules, Rule{child, rule.Access}, exceptions)
		}
	}
	return rules
}

// allowRule does not follow a symlink: its target has a rule of its own, or is hidden.
func (s ruleset) allowRule(path string, rights uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err == nil {
		defer unix.Close(fd)
		attr := ll.PathBeneathAttr{ParentFd: fd, AllowedAccess: rights & s.handledRights}
		err = ll.LandlockAddPathBeneathRule(s.fd, &attr, 0)
		if errors.Is(err, unix.EINVAL) {
			attr.AllowedAccess &= fileRights
			err = ll.LandlockAddPathBeneathRule(s.fd, &attr, 0)
		}
	}
	if err != nil && !isUnreachable(err) {
		return fmt.Errorf("allow %q in the sandbox: %w", path, err)
	}
	return nil
}

// isUnreachable reports that the worker cannot use a path either, as when it was just deleted or its mount is dead.
func isUnreachable(err error) bool {
	errno, _ := errors.AsType[unix.Errno](err)
	return slices.Contains([]unix.Errno{unix.ENOENT, unix.ENOTDIR, unix.EACCES, unix.ESTALE, unix.ENOTCONN, unix.EBADFD}, errno)
}
