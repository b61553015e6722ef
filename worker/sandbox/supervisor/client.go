package supervisor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/muster/muster/worker/process"
)

// Client is the worker's handle on one supervisor process. It is safe for concurrent use.
type Client struct {
	channel *channel
	command *exec.Cmd
	stderr  bytes.Buffer
	// exited is closed once the supervisor has exited, and exitError is set.
	exited    chan struct{}
	exitError error

	mu      sync.Mutex
	lastID  uint64
	pending map[uint64]chan<- reply
	denials []string
}

type reply struct {
	response
	files []*os.File
}

// Start starts a supervisor. The caller must call Shutdown.
func Start(isolation Isolation) (*Client, error) {
	command, err := newCommand(isolation)
	if err != nil {
		return nil, err
	}
	ownEnd, childEnd, err := openSocketPair()
	if err != nil {
		return nil, err
	}
	defer childEnd.Close()
	c := &Client{command: command, exited: make(chan struct{}), pending: map[uint64]chan<- reply{}}
	c.channel, err = newChannel(ownEnd)
	if err != nil {
		return nil, err
	}
	command.Args = []string{processName, fmt.Sprint(int(isolation))}
	command.Dir = "/"
	command.Env = []string{"GOMAXPROCS=2"}
	command.Stdin = childEnd
	command.Stderr = &c.stderr
	// A session of its own keeps the terminal's signals from the supervisor.
	command.SysProcAttr.Setsid = true
	if err := command.Start(); err != nil {
		_ = c.channel.conn.Close()
		return nil, fmt.Errorf("start a supervisor process: %w", err)
	}
	go c.dispatchReplies()
	return c, nil
}

// GetPID returns the supervisor's process ID. Every process of its job is a descendant.
func (c *Client) GetPID() int { return c.command.Process.Pid }

func openSocketPair() (ownEnd, childEnd *os.File, err error) {
	// macOS has no SOCK_CLOEXEC, so no fork may happen until the flag is set.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	descriptors, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("create a socket pair for a supervisor: %w", err)
	}
	unix.CloseOnExec(descriptors[0])
	unix.CloseOnExec(descriptors[1])
	return os.NewFile(uintptr(descriptors[0]), "supervisor"), os.NewFile(uintptr(descriptors[1]), "worker"), nil
}

func (c *Client) dispatchReplies() {
	for {
		message, files, err := receiveMessage[response](c.channel)
		if err != nil {
			break
		}
		c.mu.Lock()
		waiter := c.pending[message.ID]
		delete(c.pending, message.ID)
		c.denials = message.Denials
		c.mu.Unlock()
		waiter <- reply{message, files}
	}
	_ = c.channel.conn.Close()
	_ = c.command.Wait() // ProcessState has the result
	firstLine, _, _ := bytes.Cut(c.stderr.Bytes(), []byte("\n"))
	c.exitError = fmt.Errorf("the job's supervisor process ended (%v) %s", c.command.ProcessState, firstLine)
	close(c.exited)
}

// sendRequest sends a request, closes the files, and waits for the response. The end of ctx cancels a running program.
func (c *Client) sendRequest(ctx context.Context, message request, files ...*os.File) (reply, error) {
	replies := make(chan reply, 1)
	c.mu.Lock()
	c.lastID++
	message.ID = c.lastID
	c.pending[message.ID] = replies
	c.mu.Unlock()
	if err := sendMessage(c.channel, message, files...); err != nil {
		_ = c.channel.conn.Close() // dispatchReplies then reports how the supervisor ended
	}
	stop := context.AfterFunc(ctx, func() { _ = sendMessage(c.channel, request{ID: message.ID, Operation: cancelProgram}) })
	defer stop()
	select {
	case r := <-replies:
		return r, r.toError()
	case <-c.exited:
		return reply{response: response{ExitCode: -1}}, c.exitError
	}
}

func (r response) toError() error {
	switch {
	case r.Exceeded != "":
		return &LimitError{r.Exceeded}
	case r.Error != "":
		return errors.New(r.Error)
	}
	return nil
}

// OpenJob confines the commands that follow, until CloseJob.
func (c *Client) OpenJob(spec Spec) error {
	_, err := c.sendRequest(context.Background(), request{Operation: openJob, Spec: &spec})
	return err
}

// Run is [process.Group.Run] in the supervisor. If ctx ends first, the error is its cause. Once the job has exceeded a
// limit, the error is a *LimitError.
func (c *Client) Run(ctx context.Context, program process.Program, stdio []*os.File) (exitCode int, err error) {
	r, err := c.sendRequest(ctx, request{Operation: runProgram, Program: program}, stdio...)
	if err == nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return r.ExitCode, err
}

// Listen accepts the job's connections to a port of its loopback. Port 0 selects a free one. It needs a job with
// isolation and without an open network.
func (c *Client) Listen(port int) (net.Listener, error) {
	r, err := c.sendRequest(context.Background(), request{Operation: listenOnPort, Port: port})
	if err != nil {
		return nil, fmt.Errorf("listen on port %d of the job's loopback: %w", port, err)
	}
	defer process.CloseFiles(r.files)
	listener, err := net.FileListener(r.files[0])
	if err != nil {
		return nil, err
	}
	return loopbackListener{listener, r.Port}, nil
}

// loopbackListener reports the address that the job connects to.
type loopbackListener struct {
	net.Listener
	port int
}

func (l loopbackListener) Addr() net.Addr {
	return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: l.port}
}

// ListDenials returns the addresses that the job was not allowed to connect to. Only Seccomp isolation sees those.
func (c *Client) ListDenials() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.denials
}

// CloseJob terminates every process of the job. The supervisor can then open another.
func (c *Client) CloseJob() error {
	_, err := c.sendRequest(context.Background(), request{Operation: closeJob})
	return err
}

// HasExited reports whether the supervisor process has ended.
func (c *Client) HasExited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

// Shutdown makes the supervisor kill its job and exit, and waits for that.
func (c *Client) Shutdown() {
	_ = c.channel.conn.Close()
	<-c.exited
}
