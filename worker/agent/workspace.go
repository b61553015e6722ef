package agent

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/muster/muster/shared/pathset"
	"github.com/muster/muster/shared/toolloop"
)

// workspace gives the file tools access to a checkout. They run outside the sandbox, on files that sandboxed commands
// control, so every access goes through os.Root and none can block.
type workspace struct {
	toolloop.Repository
	root *os.Root
	// realDir is Dir with its symlinks resolved.
	realDir string
	// installed, if set, holds the files that setup installed and that are missing from root.
	installed *os.Root
	// prefix is how the model refers to a directory other than its checkout. The tools do not write if isReadOnly is true.
	prefix     string
	isReadOnly bool
}

// openOwnWorkspace opens the job's checkout with the path and the installed files that its commands see.
func (attempt *AttemptInput) openOwnWorkspace() (*workspace, error) {
	ws, err := openWorkspace(attempt.Dir)
	if err != nil {
		return nil, err
	}
	ws.Dir = attempt.Sandbox.getVisiblePath(attempt.Dir)
	if attempt.Sandbox.InstalledFiles == "" {
		return ws, nil
	}
	ws.installed, err = os.OpenRoot(attempt.Sandbox.InstalledFiles)
	if err != nil {
		return nil, errors.Join(err, ws.Close())
	}
	return ws, nil
}

func openWorkspace(dir string) (*workspace, error) {
	realDir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(realDir)
	if err != nil {
		return nil, err
	}
	if err := checkRootIdentity(root, dir); err != nil {
		return nil, errors.Join(err, root.Close())
	}
	ws := &workspace{root: root, realDir: realDir}
	ws.Repository = toolloop.Repository{Files: ws, Dir: dir}
	return ws, nil
}

// checkRootIdentity fails unless root is dir itself. Without mounts, a command can replace its directory with a symlink.
// The check follows the opening of root, so that a concurrent replacement cannot pass it.
func checkRootIdentity(root *os.Root, dir string) error {
	opened, openedErr := root.Stat(".")
	named, namedErr := os.Lstat(dir)
	if err := errors.Join(openedErr, namedErr); err != nil {
		return err
	}
	if !os.SameFile(opened, named) {
		return fmt.Errorf("%q has been replaced, and is no longer the job's directory", dir)
	}
	return nil
}

func (ws *workspace) Close() error {
	if ws.installed != nil {
		defer ws.installed.Close()
	}
	return ws.root.Close()
}

// Open implements fs.FS.
func (ws *workspace) Open(name string) (fs.File, error) {
	if err := ws.checkLinks(name); err != nil {
		return nil, err
	}
	root := ws.root
	if ws.isMounted(name) {
		root = ws.installed
	}
	return root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// isMounted reports whether name is at or under an empty directory on which commands see installed files.
func (ws *workspace) isMounted(name string) bool {
	if ws.installed == nil {
		return false
	}
	for ; name != "."; name = path.Dir(name) {
		directory, err := ws.root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return false
		}
		defer directory.Close()
		entries, _ := directory.Readdirnames(1) // an empty directory gives io.EOF
		installed, _ := fs.ReadDir(ws.installed.FS(), name)
		return len(entries) == 0 && len(installed) > 0
	}
	return false
}

// checkLinks rejects a name that a symlink resolves into .git, which os.Root allows. It also rejects a dangling
// symlink, because a write would create its target.
func (ws *workspace) checkLinks(name string) error {
	existing := name
	for ; existing != "."; existing = path.Dir(existing) {
		if _, err := ws.root.Lstat(existing); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	target, err := filepath.EvalSymlinks(filepath.Join(ws.realDir, existing))
	if err != nil {
		return fmt.Errorf("cannot follow the path %q: %w", name, err)
	}
	inside, err := filepath.Rel(ws.realDir, target)
	if err == nil && inside != "." && pathset.CheckPath(inside) != nil {
		return fmt.Errorf("path %q goes through a link that leaves the repository or enters .git", name)
	}
	return err
}

// writeFile overwrites a file in place, which preserves its mode. A new file gets newFileMode.
func (ws *workspace) writeFile(name, content string, newFileMode fs.FileMode) (err error) {
	if err := ws.checkLinks(name); err != nil {
		return err
	}
	if ws.isMounted(name) {
		return fmt.Errorf("%s is among the files that setup installed, which are no part of a change", name)
	}
	if err := ws.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := ws.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|syscall.O_NONBLOCK, newFileMode)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", name)
	}
	_, err = file.WriteString(content)
	return err
}
