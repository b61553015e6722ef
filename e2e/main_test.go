// Package e2e tests the built binary, as users run it.
package e2e

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

var (
	// binaryDirectory contains the muster and nats-server binaries.
	binaryDirectory string
	// goCacheDirectory is the current user's build cache. Gates that run go test share it, to avoid compiling the standard library.
	goCacheDirectory string
)

var prebuiltBinary = flag.String("muster", "", "the absolute path of a muster binary to test (default: build it)")

func TestMain(m *testing.M) {
	// Most of these tests are not CPU-bound. A -parallel flag on the command line overrides this default.
	_ = flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0)))
	flag.Parse()
	code, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func buildAndRun(m *testing.M) (_ int, err error) {
	binaryDirectory, err = os.MkdirTemp("", "muster-e2e-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(binaryDirectory)
	args := []string{"build", "-ldflags=-w", "-o", binaryDirectory} // DWARF only slows the linker
	if isRaceDetectorEnabled() {
		args = append(args, "-race")
	}
	if os.Getenv("MUSTER_TEST_COVERDIR") != "" {
		args = append(args, "-cover", "-covermode=atomic")
	}
	args = append(args, "github.com/nats-io/nats-server/v2")
	if *prebuiltBinary == "" {
		args = append(args, "github.com/muster/muster")
	} else if output, err := exec.Command("cp", *prebuiltBinary, filepath.Join(binaryDirectory, "muster")).CombinedOutput(); err != nil {
		return 0, fmt.Errorf("-muster: %w: %s", err, output)
	}
	build := exec.Command("go", args...)
	if output, err := build.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("%w: %s", err, output)
	}
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	goCacheDirectory = strings.TrimSpace(string(cache))
	return m.Run(), err
}

func isRaceDetectorEnabled() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// buildUserEnv returns the complete environment of a test user whose files are under dir.
func buildUserEnv(dir string) []string {
	env := []string{
		// Jobs can read what is on PATH, so only those that write to $SIGNALS need --sandbox-path.
		"PATH=" + strings.Join([]string{binaryDirectory, os.Getenv("PATH"), filepath.Join(dir, "signals")}, string(filepath.ListSeparator)),
		"HOME=" + filepath.Join(dir, "home"), "MUSTER_HOME=" + filepath.Join(dir, "state"),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=3",
		"GIT_CONFIG_KEY_0=user.name", "GIT_CONFIG_VALUE_0=Test User",
		"GIT_CONFIG_KEY_1=user.email", "GIT_CONFIG_VALUE_1=user@example.com",
		"GIT_CONFIG_KEY_2=init.defaultBranch", "GIT_CONFIG_VALUE_2=main",
		"GORACE=halt_on_error=1 atexit_sleep_ms=0", "GOCACHE=" + goCacheDirectory,
		// Tasks wait for files in this directory, which lets a test control the order of events.
		"SIGNALS=" + filepath.Join(dir, "signals"),
	}
	if cover := os.Getenv("MUSTER_TEST_COVERDIR"); cover != "" {
		env = append(env, "GOCOVERDIR="+cover)
	}
	return env
}

// listSources makes go test's cache key depend on the files that only child processes read: the product's
// source and the fixtures. go test records file accesses only after the tests have started.
var listSources = sync.OnceValue(func() error {
	return filepath.WalkDir("..", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	})
})

func createUserDirectories(dir string) error {
	for _, name := range []string{"home", "signals", "repo"} {
		if err := os.MkdirAll(filepath.Join(dir, name), 0o755); err != nil {
			return err
		}
	}
	return listSources()
}
