package checkout

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/muster/muster/shared/git"
)

//go:embed merge_finish.sh
var mergeFinishScript string

var switchTreeArgs = []string{"read-tree", "-m", "-u", "--no-recurse-submodules"}

// AdvanceBranch moves the checked-out branch from one commit to another, and updates the index and the working tree. It
// holds git's locks on the branch and the index, and ignores the cancellation of ctx once it has started.
//
// Git writes working tree files in place, so a full disk or a kill can leave some of them updated, missing or
// truncated. AdvanceBranch therefore writes a journal first. After an error it rolls the working tree back, and after a
// kill [Checkout.RecoverMerge] does.
func (c *Checkout) AdvanceBranch(ctx context.Context, branch, from, to, reason string) error {
	paths, err := c.getMergePaths(ctx)
	if err != nil {
		return err
	}
	journal, err := lockMergeJournal(ctx, paths, os.O_CREATE)
	if err != nil {
		return err
	}
	defer journal.file.Close()
	_, interrupted, err := journal.readRecord()
	if err != nil {
		return err
	}
	if interrupted {
		return errors.New("a concurrent merge was interrupted: run muster merge again")
	}

	ctx = context.WithoutCancel(ctx)
	record := mergeRecord{Branch: branch, From: from, To: to}
	started, err := c.switchBranch(ctx, journal, record, reason)
	if err == nil {
		return nil
	}
	if !started {
		return errors.Join(err, journal.remove())
	}
	if rollbackErr := c.rollBackMerge(ctx, journal, record); rollbackErr != nil {
		return errors.Join(err, rollbackErr)
	}
	return fmt.Errorf("the merge failed and was rolled back: %w", err)
}

// switchBranch reports in started whether the working tree may have been written.
func (c *Checkout) switchBranch(ctx context.Context, journal *mergeJournal, record mergeRecord, reason string) (started bool, err error) {
	if err := journal.writeRecord(record); err != nil {
		return false, err
	}
	if err := journal.lockIndex(); err != nil {
		return false, err
	}
	r, err := withIndexCopy(journal.attach(c.getRootRunner()), journal.paths.index, journal.paths.stagedIndex)
	if err != nil {
		return false, err
	}
	if err := refreshIndex(ctx, r); err != nil {
		return false, err
	}
	transaction, err := prepareHeadUpdate(ctx, r, record, reason)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, transaction.close()) }()
	current, err := c.CurrentBranch(ctx)
	if err != nil {
		return false, err
	}
	if current != record.Branch {
		return false, fmt.Errorf("%s is no longer checked out", record.Branch)
	}
	return true, runFinishScript(ctx, r, journal.paths, record, transaction)
}

func runFinishScript(ctx context.Context, r git.Runner, paths mergePaths, record mergeRecord, transaction *refTransaction) error {
	cmd, err := r.NewCommand(ctx, slices.Concat(switchTreeArgs, []string{record.From, record.To})...)
	if err != nil {
		return err
	}
	cmd.Path, err = exec.LookPath("sh")
	if err != nil {
		return err
	}
	var stderr strings.Builder
	cmd.Args = slices.Concat([]string{"sh", "-c", mergeFinishScript, "sh", paths.stagedIndex, paths.index, paths.journal}, cmd.Args)
	cmd.ExtraFiles = append(slices.Clip(cmd.ExtraFiles), transaction.input)
	cmd.Stdin = transaction.output
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		// Git prints one line for each file that it cannot write.
		firstLine, _, _ := strings.Cut(stderr.String(), "\n")
		return fmt.Errorf("update the working tree: %s (%w)", firstLine, err)
	}
	return nil
}

// refTransaction is a git update-ref process that holds the lock on the branch. It aborts when its input closes.
type refTransaction struct {
	input, output *os.File
	exited        chan error
}

func prepareHeadUpdate(ctx context.Context, r git.Runner, record mergeRecord, reason string) (*refTransaction, error) {
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	output, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close(), input.Close())
	}
	transaction := &refTransaction{input: input, output: output, exited: make(chan error, 1)}
	go func() {
		defer stdin.Close()
		defer stdout.Close()
		transaction.exited <- r.RunStreaming(ctx, stdin, stdout, "update-ref", "-m", reason, "--stdin")
	}()
	fmt.Fprintf(input, "start\nupdate HEAD %s %s\nprepare\n", record.To, record.From)
	for replies := bufio.NewScanner(output); replies.Scan(); {
		if replies.Text() == "prepare: ok" {
			return transaction, nil
		}
	}
	return nil, errors.Join(fmt.Errorf("the branch %s could not be locked", record.Branch), transaction.close())
}

func (t *refTransaction) close() error {
	defer t.output.Close()
	_ = t.input.Close()
	return <-t.exited
}
