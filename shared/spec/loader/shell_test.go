package loader

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/shared/spec/spectest"
)

var specialFileNames = []string{
	"plain.txt", "two words.txt", "it's.txt", `say "hi".txt`, "$(echo ran).txt", "`echo ran`.txt", "a;b&c|d.txt",
	"line\nbreak.txt", "-n", "-x y", "st*r?.txt", "app/[id]/page.tsx", "{a,b}.txt", "{file}", "café.txt", `back\slash`, "#hash", "~", "odd[", "odd}",
}

// runSubstitutedCommand returns the output of command in sh. If bash is installed, its output must be the same.
func runSubstitutedCommand(t *testing.T, command string, files ...string) string {
	t.Helper()
	substituted, err := parseCommandTemplate(command).substituteFiles(files)
	if err != nil {
		t.Fatal(err)
	}
	output := runInShell(t, "sh", substituted)
	if _, err := exec.LookPath("bash"); err == nil {
		spectest.AssertEqual(t, runInShell(t, "bash", substituted), output)
	}
	return output
}

// runInShell runs command in a directory with one file, so that an unquoted glob changes the output.
func runInShell(t *testing.T, shell, command string) string {
	t.Helper()
	cmd := exec.Command(shell, "-c", command)
	cmd.Dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(cmd.Dir, "stars.txt"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s -c %q: %v: %s", shell, command, err, output)
	}
	return string(output)
}

func TestFileNameIsNeverInterpretedByShell(t *testing.T) {
	t.Parallel()
	// Each line prints the name once, between brackets.
	lines := []string{
		`printf '<%s>' {file}`, `printf '<%s>' "{file}"`, `printf '<%s>' '{file}'`,
		`printf '<%s>' "$(printf %s {file})"`, `printf '<%s>' "$(printf %s "{file}")"`, "printf '<%s>' \"`printf %s {file}`\"",
		`: "it's" \" 'a "b'; printf '<%s>' {file} # don't`, `for file in {file}; do printf '<%s>' "${file}"; done`,
		"printf '<%s>' \"$(cat <<END\n{file}\nEND\n)\"", `sh -c 'printf "<%s>" "$1"' sh {file}`,
	}
	for _, name := range specialFileNames {
		expected := name
		if name[0] == '-' {
			expected = "./" + name
		}
		spectest.AssertEqual(t, runSubstitutedCommand(t, strings.Join(lines, "\n"), name), strings.Repeat("<"+expected+">", len(lines)))
	}
	spectest.AssertEqual(t, runSubstitutedCommand(t, `printf '<%s>' old-{file} 'in {file}!' "out/{file}.bak"`, "-a b"), "<old--a b><in ./-a b!><out/-a b.bak>")
}

func TestBatchIsSeparateWordsExceptInsideLongerString(t *testing.T) {
	t.Parallel()
	actual := runSubstitutedCommand(t, `printf '<%s>' {file} "{file}" '{file}' "did {file}"`, "a b", "c", "-d")
	spectest.AssertEqual(t, actual, strings.Repeat("<a b><c><./-d>", 3)+"<did a b c ./-d>")
}

func TestSpecialFileNameIsRejectedInNestedScript(t *testing.T) {
	t.Parallel()
	for _, command := range []string{
		`sh -c 'echo {file}'`, `bash -ec "echo {file}"`, `eval echo {file}`, "sh <<'END'\necho {file}\nEND",
		`xargs /bin/bash -o pipefail -c 'echo {file}'`, `sh -ce 'echo {file}'`, `./run.sh -c 'echo {file}'`,
		`sh -c 'echo '{file}`, `eval "$(echo {file})"`, "cat <<\\END\n{file}\nEND",
	} {
		if substituted, err := parseCommandTemplate(command).substituteFiles([]string{"$(x)"}); err == nil {
			t.Errorf("the command was accepted as %s", substituted)
		}
	}
	spectest.AssertEqual(t, runSubstitutedCommand(t, `sh -c 'echo {file}'`, "a.go", "b.go"), "a.go b.go\n")
}

func TestRandomFileNamesAreNeverInterpretedByShell(t *testing.T) {
	t.Parallel()
	// Each line prints the name once, between brackets.
	lines := []string{
		`printf '<%s>' {file}`, `printf %s "<{file}>"`, `printf %s '<{file}>'`, `printf %s \<{file}\>`,
		`name={file}; printf '<%s>' "$name"`,
		`printf '<%s>' "${unset_name:-{file}}"`, `printf '<%s>' ${unset_name:-{file}}`,
		`name={file}x{file}; printf '<%s>' "${name#{file}x}"`,
		`case {file} in ({file}) printf '<%s>' {file};; esac`,
		`printf '<%s>' "$(printf %s "$(printf %s '{file}')")"`,
		"printf '<%s>' \"`printf %s '{file}'`\"",
		"printf %s \"$(cat <<-END\n\t<$(printf %s {file})>\n\tEND\n)\"",
		": <<ONE <<'TWO'\nit's\nONE\n\"\nTWO\nprintf '<%s>' {file}",
		"printf '<%s>' \\\n{file} # {file} isn't replaced here",
		`: $((1 << 2)); printf '<%s>' {file}`,
	}
	fragments := append(strings.Fields("' \" \\ $ ` ( ) { } [ ] * ? ; & | < > # ~ ! = % é $(echo) ${x} {file} END \ue0000\ue000"), " ", "\n", "\t", "\r", "\x01")
	random := rand.New(rand.NewPCG(1, 1))
	for range 40 {
		var name strings.Builder
		for range 1 + random.IntN(6) {
			name.WriteString(fragments[random.IntN(len(fragments))])
		}
		name.WriteString("x") // a command substitution drops trailing newlines
		actual := runSubstitutedCommand(t, strings.Join(lines, "\n"), name.String())
		spectest.AssertEqual(t, actual, strings.Repeat("<"+name.String()+">", len(lines)))
	}
}

func TestPlaceholdersThatAreNotReplaced(t *testing.T) {
	for _, command := range []string{`echo ${file}`, `echo \{file}`, `echo "\{file}"`, `echo # {file}`, "echo \ue0007\ue000 # {file}"} {
		actual, err := parseCommandTemplate(command).substituteFiles([]string{"a.go"})
		spectest.AssertEqual(t, err, nil)
		spectest.AssertEqual(t, actual, command)
	}
}

func TestCommandWithSyntaxErrorAcceptsOnlyPlainNames(t *testing.T) {
	template := parseCommandTemplate(`echo "{file}`)
	actual, err := template.substituteFiles([]string{"a.go"})
	spectest.AssertEqual(t, err, nil)
	spectest.AssertEqual(t, actual, `echo "a.go`)
	_, err = template.substituteFiles([]string{"a b"})
	spectest.AssertErrors(t, err, `"a b"…syntax error`)
}

func TestSpecialFileNameIsRejectedWhereItsValueIsEvaluated(t *testing.T) {
	files := []string{"a[$(echo executed)]"}
	for command, isRejected := range map[string]bool{
		"sh <<END\necho {file}\nEND":       true,
		"bash -eu <<END\necho {file}\nEND": true,
		`bash <<< "echo {file}"`:           true,
		`trap 'echo {file}' EXIT`:          true,
		`echo $(({file} + 1))`:             true,
		"cat <<END\n{file}\nEND":           false,
		"./list.sh <<END\n{file}\nEND":     false,
		`sh < {file}`:                      false,
		`echo $(($(wc -l < {file}) + 1))`:  false,
	} {
		if _, err := parseCommandTemplate(command).substituteFiles(files); (err != nil) != isRejected {
			t.Errorf("%q: the error is %v, expected rejection: %t", command, err, isRejected)
		}
	}
}
