package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strconv"
	"strings"
)

// objectReader is a running git cat-file --batch-command process.
type objectReader struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
}

func (s *Store) closeReader() {
	if s.reader != nil {
		_ = s.reader.stdin.Close()
		_, _ = io.Copy(io.Discard, s.reader.stdout)
		_ = s.reader.cmd.Wait()
		s.reader = nil
	}
}

func (s *Store) startReader() error {
	cmd, err := s.runner.NewCommand(context.Background(), "cat-file", "--batch-command")
	if err != nil {
		return err
	}
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	s.reader = &objectReader{cmd, in, bufio.NewReader(out)}
	return nil
}

// queryObject returns an object's size, and its content if includeContent is true. For a missing object, the error
// wraps fs.ErrNotExist.
func (s *Store) queryObject(id string, includeContent bool) (content []byte, size int64, err error) {
	if !s.isID(id) {
		return nil, 0, fmt.Errorf("%q is not the id of a git object", id)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reader == nil {
		if err := s.startReader(); err != nil {
			return nil, 0, err
		}
	}
	content, size, err = s.reader.queryObject(id, includeContent)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			s.closeReader()
		}
		return nil, 0, fmt.Errorf("read git object %s in %s: %w", id, s.dir, err)
	}
	return content, size, nil
}

func (r *objectReader) queryObject(id string, includeContent bool) ([]byte, int64, error) {
	verb := "info "
	if includeContent {
		verb = "contents "
	}
	if _, err := io.WriteString(r.stdin, verb+id+"\n"); err != nil {
		return nil, 0, err
	}
	header, err := r.stdout.ReadString('\n')
	if err != nil {
		return nil, 0, err
	}
	fields := strings.Fields(header)
	if len(fields) != 3 {
		return nil, 0, fs.ErrNotExist
	}
	size, err := strconv.ParseInt(fields[2], 10, 64)
	if err != nil || !includeContent {
		return nil, size, err
	}
	content := make([]byte, size+1)
	_, err = io.ReadFull(r.stdout, content)
	return content[:size], size, err
}
