package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"

	"github.com/muster/muster/worker/process"
)

// processName is argument 0 of a supervisor. Argument 1 is its Isolation, and its standard input is the channel.
const processName = "job-supervisor"

// init takes over a process that was started as a supervisor or as a probe. That skips the initialization of the packages that come
// later, which takes longer than an instant job, and works in every executable that imports this package.
func init() {
	var err error
	switch {
	case len(os.Args) == 2 && os.Args[0] == processName:
		isolation, _ := strconv.Atoi(os.Args[1]) // Start wrote it
		err = serveRequests(Isolation(isolation))
	case len(os.Args) == probeArgumentCount && os.Args[1] == probeArgument:
		err = parseProbe(os.Args[2:]).run()
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

type server struct {
	isolation Isolation
	channel   *channel
	// job is the latest job that was opened. Only the goroutine that receives requests uses this field.
	job *job

	mu      sync.Mutex
	cancels map[uint64]context.CancelFunc
}

// serveRequests handles requests until the worker closes the channel or dies.
func serveRequests(isolation Isolation) error {
	// A service manager signals every process of the service, but the worker decides when its jobs end. Unlike ignored
	// signals, handled ones are reset for the commands.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGPIPE)
	if err := prepareProcess(isolation); err != nil {
		return err
	}
	channel, err := newChannel(os.Stdin)
	if err != nil {
		return err
	}
	s := &server{isolation: isolation, channel: channel, cancels: map[uint64]context.CancelFunc{}}
	for {
		message, files, err := receiveMessage[request](channel)
		if err != nil {
			break
		}
		s.handleRequest(message, files)
	}
	if s.job == nil {
		return nil
	}
	return s.job.group.Kill()
}

// handleRequest does not block on a command, so that the worker's death is noticed at once.
func (s *server) handleRequest(message request, files []*os.File) {
	current := s.job
	switch {
	case message.Operation == openJob:
		var err error
		s.job, err = startJob(s.isolation, *message.Spec)
		s.sendResponse(s.job, response{ID: message.ID}, err)
	case message.Operation == cancelProgram:
		s.cancelProgram(message.ID)
	case current == nil:
		process.CloseFiles(files)
		s.sendResponse(nil, response{ID: message.ID}, process.ErrClosed)
	case message.Operation == runProgram:
		ctx := s.registerCancel(message.ID)
		go func() {
			defer s.cancelProgram(message.ID)
			exitCode, err := current.run(ctx, message.Program, files)
			s.sendResponse(current, response{ID: message.ID, ExitCode: exitCode}, err)
		}()
	case message.Operation == listenOnPort:
		listener, port, err := current.listen(message.Port)
		if err == nil {
			files = append(files, listener)
		}
		s.sendResponse(current, response{ID: message.ID, Port: port}, err, files...)
	case message.Operation == closeJob:
		go func() { s.sendResponse(nil, response{ID: message.ID}, current.close()) }()
	}
}

func (s *server) registerCancel(id uint64) context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, cancel := context.WithCancel(context.Background())
	s.cancels[id] = cancel
	return ctx
}

func (s *server) cancelProgram(id uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel := s.cancels[id]; cancel != nil {
		cancel()
	}
	delete(s.cancels, id)
}

func (s *server) sendResponse(j *job, message response, err error, files ...*os.File) {
	if limitError, exceeded := errors.AsType[*LimitError](err); exceeded {
		message.Exceeded = limitError.Resource
	} else if err != nil {
		message.Error = err.Error()
	}
	if j != nil {
		message.Denials = j.confinement.listDenials()
	}
	_ = sendMessage(s.channel, message, files...) // if the worker has exited, the next receive fails
}
