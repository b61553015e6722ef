package process

import (
	"fmt"
	"io"
	"os"
	"syscall"
	"time"
)

// maxPipeSize is the capacity of the largest pipe. It bounds the last reads, which a background process could prolong.
const maxPipeSize = 1 << 20

// pipe copies a command's output to a writer. os/exec would either wait for every background process to close its end,
// or lose unread output when its wait times out.
type pipe struct {
	reader      *os.File
	destination io.Writer
	buffer      []byte
	forwarded   chan struct{}
	// err is the first error from destination. Reading continues, or the command would block.
	err error
}

// openPipe starts to copy to destination, which may be nil, and returns the pipe with its write end.
func openPipe(destination io.Writer) (*pipe, *os.File, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	p := &pipe{reader: reader, destination: destination, buffer: make([]byte, 16<<10), forwarded: make(chan struct{})}
	go p.forwardOutput()
	return p, writer, nil
}

func (p *pipe) forwardOutput() {
	defer close(p.forwarded)
	for {
		n, err := p.reader.Read(p.buffer)
		if err != nil {
			return
		}
		p.writeOutput(n)
	}
}

// drainOutput delivers all that has been written so far, without waiting for more. It reports whether a writer remains.
func (p *pipe) drainOutput() (open bool, err error) {
	_ = p.reader.SetReadDeadline(time.Now())
	<-p.forwarded
	raw, err := p.reader.SyscallConn()
	if err != nil {
		return false, err
	}
	err = raw.Control(func(fd uintptr) {
		for remaining := maxPipeSize; remaining > 0; {
			n, _ := syscall.Read(int(fd), p.buffer) // the descriptor does not block
			open = n != 0
			if n <= 0 {
				return
			}
			p.writeOutput(n)
			remaining -= n
		}
	})
	if p.err != nil {
		err = fmt.Errorf("forward the command's output: %w", p.err)
	}
	return open, err
}

func (p *pipe) writeOutput(n int) {
	if p.err == nil && p.destination != nil {
		_, p.err = p.destination.Write(p.buffer[:n])
	}
}

// discardOutput continues to read, so that a background process neither blocks nor gets SIGPIPE.
func (p *pipe) discardOutput() {
	_ = p.reader.SetReadDeadline(time.Time{})
	_, _ = io.Copy(io.Discard, p.reader)
	p.close()
}

func (p *pipe) close() { _ = p.reader.Close() }
