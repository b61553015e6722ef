package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Source: mktemp(1) of macOS, which prefers _CS_DARWIN_USER_TEMP_DIR to TMPDIR unless it is given a template.
func TestContractMktempShimUsesTMPDIR(t *testing.T) {
	shims, err := installShims(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	temporaryDirectory := t.TempDir()
	for arguments, expected := range map[string]string{
		"": "TMPDIR/tmp.", "-d": "TMPDIR/tmp.", "-dt 'a b'": "TMPDIR/a b.", "-q own.XXXXXX": "own.", "-p . other.XXXXXX": "./other.",
	} {
		command := exec.CommandContext(t.Context(), "/bin/sh", "-c", "mktemp "+arguments)
		command.Dir = temporaryDirectory
		command.Env = addShimsToPath([]string{"PATH=/absent:/usr/bin:/bin", "TMPDIR=" + temporaryDirectory + "/"}, shims)
		output, err := command.Output()
		actual := strings.Replace(strings.TrimSpace(string(output)), temporaryDirectory, "TMPDIR", 1)
		if err != nil || !regexp.MustCompile("^"+regexp.QuoteMeta(expected)+`\w+$`).MatchString(actual) {
			t.Fatalf("mktemp %s printed %q (%v), expected the prefix %q", arguments, actual, err, expected)
		}
		info, err := os.Stat(filepath.Join(temporaryDirectory, filepath.Base(actual)))
		if err != nil || info.IsDir() != strings.HasPrefix(arguments, "-d") {
			t.Errorf("mktemp %s created %v (%v)", arguments, info, err)
		}
	}
}
