package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/muster/muster/worker/process"
	"github.com/muster/muster/worker/sandbox/supervisor"
)

// Grant is what one job may use. Its paths are the worker's. They must exist, and may are inside the state directory.
type Grant struct {
	// Workspace, Home and Temp are the job's own directories.
	Workspace, Home, Temp string
	// Scratch is a directory in the state directory, which the sandbox may fill for this job.
	Scratch string
	// Writable and Readable paths are the same inside the sandbox.
	Writable, Readable []string
	// Repositories are other checkouts, by name, that are readable at RepositoriesPath under the job's HOME.
	Repositories map[string]string

	// Checkout is the path of the user's checkout, which need not exist here. The job never sees its files.
	Checkout string
	// MountPaths, if set, is the result of GetMountPaths for Checkout, which Open then does not compute again.
	MountPaths Paths
	// SharesVirtualEnvironment makes an exception for an installation in the checkout that is on the worker's PATH.
	SharesVirtualEnvironment bool

	// Overlays and Caches are mounted in ModeNamespaces only. The Target of an overlay is relative to Workspace.
	Overlays, Caches []supervisor.Mount

	// OpenNetwork leaves the job on the worker's network.
	OpenNetwork bool
	// ProcessRecord is the file from which [process.ReapOrphans] finds the processes of a killed worker.
	ProcessRecord string
}

// RepositoriesPath is the directory in a job's HOME that holds the other repositories.
const RepositoriesPath = "repos"

// Paths are a job's own directories as its commands see them.
type Paths struct{ Workspace, Home, Temp string }

// Job is one confinement, shared by the commands of a job. They can signal each other, as a script that stops a server
// must signal what an earlier script started, and they share a loopback. It is safe for concurrent use.
type Job struct {
	Paths Paths
	// MountPoints are the paths in the grant's Home and Scratch that the sandbox created, and that the next job needs again.
	MountPoints []string

	sandbox    *Sandbox
	grant      Grant
	limits     Limits
	rules      []supervisor.Rule
	supervisor *supervisor.Client
	streams    process.Streams

	// mu is held for reading during each request to the supervisor, which serves another job after Close.
	mu     sync.RWMutex
	closed bool
	// closing ends the commands that still run when the job is closed.
	closing    context.Context
	startClose context.CancelCauseFunc
	// deniedPorts are the worker's loopback ports that ModeSeatbelt closes.
	deniedPorts []int
}

// Open prepares the confinement of one job. The caller must close it.
func (s *Sandbox) Open(grant Grant) (*Job, error) {
	<-s.ready
	return s.openJob(grant, resolveLimits(s.options.Limits, grant.Workspace))
}

func (s *Sandbox) openJob(grant Grant, limits Limits) (*Job, error) {
	j := &Job{sandbox: s, grant: grant, limits: limits, Paths: Paths{grant.Workspace, grant.Home, grant.Temp}}
	spec := supervisor.Spec{
		OpenNetwork: grant.OpenNetwork, MaxLandlockABI: s.options.maxLandlockABI, ProcessRecord: grant.ProcessRecord,
		Limits: limits, MeteredPaths: append([]string{grant.Workspace, grant.Home, grant.Temp, grant.Scratch}, grant.Writable...),
	}
	var err error
	if s.mode == ModeNamespaces {
		err = j.planMounts(&spec)
	} else {
		err = j.planRules(&spec)
	}
	if err != nil {
		return nil, fmt.Errorf("grant a path in the sandbox: %w", err)
	}
	j.supervisor, err = s.acquireSupervisor()
	if err != nil {
		return nil, err
	}
	if err := j.supervisor.OpenJob(spec); err != nil {
		j.supervisor.Shutdown()
		return nil, err
	}
	j.closing, j.startClose = context.WithCancelCause(context.Background())
	return j, nil
}

// planRules confines a job that sees the worker's own paths.
func (j *Job) planRules(spec *supervisor.Spec) error {
	grant := j.grant
	p := j.sandbox.selectPolicy(grant)
	for _, path := range append([]string{grant.Workspace, grant.Home, grant.Temp}, grant.Writable...) {
		// An earlier command may have replaced path with a symlink, to redirect the next command's write access.
		info, err := os.Lstat(path)
		if err != nil {
			return err
		}
		if !info.IsDir() {
			return fmt.Errorf("%q is not a directory", path)
		}
		p.addRules(writable, path)
	}
	p.addRules(readable, grant.Readable...)
	if err := linkRepositories(grant, &p); err != nil {
		return err
	}
	if j.sandbox.mode == ModeSeatbelt {
		shims, err := installShims(grant.Scratch)
		if err != nil {
			return err
		}
		p.addRules(readable, shims)
	}
	j.rules = p.rules
	if j.sandbox.mode == ModeSeccomp {
		spec.Rules = slices.Concat(p.rules, landlockSystemRules)
	}
	if j.sandbox.mode == ModeSeatbelt && !grant.OpenNetwork {
		var err error
		j.deniedPorts, err = listListeningPorts()
		return err
	}
	return nil
}

// landlockSystemRules give commands the harmless devices, since root could read the disks in /dev. /dev/shm is shared
// with the user's other programs, so its names cannot be listed.
var landlockSystemRules = func() []supervisor.Rule {
	rules := []supervisor.Rule{
		{Path: "/usr", Access: supervisor.Listable}, {Path: "/etc", Access: supervisor.Listable}, {Path: "/dev/shm", Access: supervisor.Unlistable},
	}
	for _, device := range joinEach("/dev", strings.Fields("null zero full random urandom tty ptmx pts")) {
		rules = append(rules, supervisor.Rule{Path: device, Access: writable})
	}
	return rules
}()

// MeasureLoad samples the job's processes.
func (j *Job) MeasureLoad() process.Load { return process.MeasureDescendants(j.supervisor.GetPID()) }

// SharesLoopback reports whether the job's loopback is the worker's own.
func (j *Job) SharesLoopback() bool {
	mode := j.sandbox.mode
	return j.grant.OpenNetwork || mode != ModeNamespaces && mode != ModeSeccomp
}

// Listen accepts the job's connections to a port of its loopback. Port 0 selects a free one.
func (j *Job) Listen(port int) (net.Listener, error) {
	j.mu.RLock()
	defer j.mu.RUnlock()
	switch {
	case j.closed:
		return nil, process.ErrClosed
	case j.SharesLoopback():
		return net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	}
	return j.supervisor.Listen(port)
}

// AllowLoopbackPorts lets a job that shares the worker's loopback reach these ports. Call it before the first Run.
func (j *Job) AllowLoopbackPorts(ports []int) {
	j.deniedPorts = slices.DeleteFunc(j.deniedPorts, func(port int) bool { return slices.Contains(ports, port) })
}

// Run runs a command and returns its exit code, which is 128+n for a death by signal n. What the command leaves in the
// background lives until Close, and its further output is discarded.
//
// When ctx ends, Run interrupts the command, kills its process tree after a grace period, and returns the cause of ctx.
// Once the job has exceeded a limit, the error is a *LimitError.
func (j *Job) Run(ctx context.Context, c process.Command) (exitCode int, err error) {
	j.mu.RLock()
	defer j.mu.RUnlock()
	if j.closed {
		return -1, process.ErrClosed
	}
	if ctx.Err() != nil {
		return -1, context.Cause(ctx)
	}
	program, err := j.prepareProgram(c)
	if err != nil {
		return -1, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stop := context.AfterFunc(j.closing, func() { cancel(process.ErrClosed) })
	defer stop()
	exitCode, err = j.streams.Connect(c, func(stdio []*os.File) (int, error) { return j.supervisor.Run(ctx, program, stdio) })
	if exceeded, ok := errors.AsType[*supervisor.LimitError](err); ok {
		err = &LimitError{exceeded.Resource, j.limits}
	}
	return exitCode, err
}

func (j *Job) prepareProgram(c process.Command) (process.Program, error) {
	if len(c.Args) == 0 {
		return process.Program{}, errors.New("the command is empty")
	}
	executable, err := findProgram(c.Args[0])
	if err != nil {
		return process.Program{}, err
	}
	program := process.Program{Args: append([]string{executable}, c.Args[1:]...), Dir: c.Dir, Env: c.Env}
	switch j.sandbox.mode {
	case ModeWrap:
		program.Args = slices.Concat(j.sandbox.wrapper, program.Args)
		program.Env = slices.Concat(c.Env, formatWrapperVariables(j.rules))
	case ModeSeatbelt:
		program.Args = append(formatSeatbeltArgs(j.rules, j.grant.OpenNetwork, j.deniedPorts), program.Args...)
		program.Env = addShimsToPath(c.Env, filepath.Join(j.grant.Scratch, shimDirectory))
	}
	program.Env = removeOverridden(program.Env)
	return program, nil
}

// Close terminates every process of the job. After an error, some may still run. Further calls do nothing.
func (j *Job) Close() error {
	j.startClose(process.ErrClosed)
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed {
		return nil
	}
	j.closed = true
	defer j.streams.Close()
	if err := j.supervisor.CloseJob(); err != nil {
		j.supervisor.Shutdown()
		return errors.Join(err, process.ReapOrphans(j.grant.ProcessRecord))
	}
	j.sandbox.releaseSupervisor(j.supervisor)
	return nil
}
