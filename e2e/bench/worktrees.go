package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
)

// worktreePool holds the worktrees that a baseline reuses. They keep their untracked files, such as build output.
type worktreePool struct {
	mu sync.Mutex
	// idle is a stack, since the worktree that was used last has the most current caches.
	idle []string
}

// createWorktrees adds worktrees of the base branch until the pool has count, and passes each new one to prepare.
func (p *worktreePool) createWorktrees(ctx context.Context, directories runDirectories, name string, count int, prepare func(dir string) error) error {
	for len(p.idle) < count {
		dir := filepath.Join(directories.scratch, fmt.Sprint(name, len(p.idle)))
		if _, err := runGit(ctx, directories.repo, "worktree", "add", "-q", "--detach", dir, baseBranch); err != nil {
			return err
		}
		if err := prepare(dir); err != nil {
			return err
		}
		p.idle = slices.Insert(p.idle, 0, dir)
	}
	return nil
}

// runInWorktree calls use with a worktree in which commit is checked out. The pool must have an idle worktree.
func (p *worktreePool) runInWorktree(ctx context.Context, commit string, use func(dir string) error) error {
	p.mu.Lock()
	dir := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.idle = append(p.idle, dir)
	}()
	if _, err := runGit(ctx, dir, "checkout", "-q", "--force", "--detach", commit); err != nil {
		return err
	}
	return use(dir)
}

// warmCaches runs the setup and the gate of a workload that has real tests, on the base commit in dir.
func warmCaches(ctx context.Context, dir string, w workload) error {
	if !w.hasRealTests {
		return nil
	}
	for _, command := range []string{w.setup, w.gate} {
		if out, err := runCommand(newCommand(ctx, dir, "sh", "-c", command)); err != nil {
			return fmt.Errorf("the base commit must pass: %w\n%s", err, out[max(0, len(out)-2000):])
		}
	}
	return nil
}
