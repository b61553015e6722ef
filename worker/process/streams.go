package process

import (
	"cmp"
	"io"
	"os"
	"reflect"
	"sync"
)

// Command is a program with its input and output.
type Command struct {
	// Args[0] is looked up in the worker's PATH.
	Args []string
	Dir  string
	// Env is the whole environment. Nothing is inherited from the worker.
	Env []string
	// Stdin is empty if nil. A read from it that never returns does not block the command's completion.
	Stdin io.Reader
	// Stdout and Stderr are discarded if nil, and keep their order if they are the same. Neither is written to after
	// the command has returned.
	Stdout, Stderr io.Writer
}

// Streams connects the commands of one job to their readers and writers. The zero value is ready for use, and it is safe
// for concurrent use.
type Streams struct {
	mu     sync.Mutex
	closed bool
	// background holds the pipes that a background process can still write. Their output is discarded.
	background []*pipe
}

// Connect calls execute with three files for descriptors 0 to 2 of c, and returns its results once all output that was
// written until then has been delivered. execute must close the files as soon as the program has its own copies.
func (s *Streams) Connect(c Command, execute func(stdio []*os.File) (exitCode int, err error)) (exitCode int, err error) {
	stdin, err := openInput(c.Stdin)
	if err != nil {
		return -1, err
	}
	stdio := []*os.File{stdin}
	writers := []io.Writer{c.Stdout, c.Stderr}
	if reflect.ValueOf(c.Stdout).Comparable() && c.Stdout == c.Stderr {
		writers = writers[:1]
	}
	for _, writer := range writers {
		p, writeEnd, openErr := openPipe(writer)
		if openErr != nil {
			CloseFiles(stdio)
			return -1, openErr
		}
		defer func() { err = cmp.Or(err, s.releasePipe(p)) }()
		stdio = append(stdio, writeEnd)
	}
	if len(writers) == 1 {
		stdio = append(stdio, stdio[1])
	}
	return execute(stdio)
}

// CloseFiles closes files that have no buffered data.
func CloseFiles(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

func openInput(input io.Reader) (*os.File, error) {
	if input == nil {
		return os.Open(os.DevNull)
	}
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		_, _ = io.Copy(writeEnd, input) // a command need not read all of its input
		_ = writeEnd.Close()
	}()
	return readEnd, nil
}

// releasePipe drains a pipe, and keeps it until Close if a background process can still write to it.
func (s *Streams) releasePipe(p *pipe) error {
	open, err := p.drainOutput()
	s.mu.Lock()
	defer s.mu.Unlock()
	if open && !s.closed {
		s.background = append(s.background, p)
		go p.discardOutput()
	} else {
		p.close()
	}
	return err
}

// Close closes the pipes of background processes.
func (s *Streams) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, p := range s.background {
		p.close()
	}
}
