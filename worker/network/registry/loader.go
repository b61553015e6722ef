package registry

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/muster/muster/shared/charset"
	"github.com/muster/muster/worker/ecosystem"
)

var (
	// credentialPattern matches the text of a file with a credential, also in a comment.
	credentialPattern = regexp.MustCompile(`(?i)token|passw|passphrase|secret|_auth|authident|httpHeaders|private key|://[^\s"]*@`)
	// referencePattern matches ${NAME}, npm's ${NAME?}, Yarn's ${NAME:-default} and ${NAME-default}, and Maven's ${env.NAME}.
	referencePattern = regexp.MustCompile(`\$\{(?:env\.)?(\w+)(?:(\?|:?-)([^}]*))?\}`)
)

// loader holds the state of [Load].
type loader struct {
	*Settings
	lookupEnv     func(string) (string, bool)
	variableNames []string
	// source is the file or variable being read, and ecosystem is the one that it configures.
	source    string
	ecosystem ecosystem.Name
	// hasProxyVariables is true if the standard variables name an upstream proxy.
	hasProxyVariables bool
	// expandedSecrets are the values of referenced variables whose names indicate a secret.
	expandedSecrets []string
}

func (l *loader) getenv(name string) string {
	value, _ := l.lookupEnv(name)
	return value
}

// listVariables returns the names of the variables that are set and start with prefix in any letter case, followed by
// wellKnown. A name may occur twice.
func (l *loader) listVariables(prefix string, wellKnown ...string) []string {
	return slices.DeleteFunc(slices.Concat(l.variableNames, wellKnown), func(name string) bool {
		return !strings.HasPrefix(strings.ToUpper(name), prefix) || l.getenv(name) == ""
	})
}

// passVariables gives jobs the sanitized values of the named variables. A name without prefix is the setting's key.
func (l *loader) passVariables(prefix string, names ...string) {
	for _, name := range names {
		value := l.getenv(name)
		if value == "" {
			continue
		}
		l.source = name
		sanitized, keep := l.sanitizeSetting(name[len(prefix):], value)
		if keep {
			l.Variables[name] = sanitized
		}
	}
}

// joinHome returns a path under the user's home directory, or "" if HOME is not set.
func (l *loader) joinHome(name string) string { return joinIfSet(l.getenv("HOME"), name) }

// joinXDGConfig returns a path under XDG_CONFIG_HOME or its default.
func (l *loader) joinXDGConfig(name string) string {
	return joinIfSet(cmp.Or(l.getenv("XDG_CONFIG_HOME"), l.joinHome(".config")), name)
}

// joinPlatformConfig returns a path under the directory of [os.UserConfigDir].
func (l *loader) joinPlatformConfig(name string) string {
	if runtime.GOOS == "darwin" {
		return l.joinHome("Library/Application Support/" + name)
	}
	return l.joinXDGConfig(name)
}

func joinIfSet(directory, name string) string {
	if directory == "" {
		return ""
	}
	return filepath.Join(directory, name)
}

// readFile returns the normalized text of the file at path, or nil if there is none. It makes path the current source.
func (l *loader) readFile(path string) []byte {
	if !filepath.IsAbs(path) {
		return nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			l.warnf("cannot read registry settings: %v", err)
		}
		return nil
	}
	l.source = path
	content = normalizeText(content)
	if credentialPattern.Match(content) {
		l.addSecretFile(path)
	}
	return content
}

// addSecretFile records path, and its target if it is a symbolic link, as into a repository of dotfiles.
func (l *loader) addSecretFile(path string) {
	l.SecretFiles = appendUnique(l.SecretFiles, path)
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		l.SecretFiles = appendUnique(l.SecretFiles, target)
	}
}

// normalizeText removes a byte order mark, decodes UTF-16, and converts CRLF to LF.
func normalizeText(content []byte) []byte {
	decoded, _ := charset.Decode(content, charset.KeepInvalid)
	return []byte(strings.ReplaceAll(string(decoded), "\r\n", "\n"))
}

// reportInvalidFile records that the current source is not valid in format. It returns content for the job's copy that is
// invalid too, so that the tool fails, as it does in the user's shell, and does not fall back to a public registry.
// The parser's error is omitted because it can quote a credential.
func (l *loader) reportInvalidFile(format string) []byte {
	message := l.warnf("%s is not valid %s, so jobs cannot use its settings", l.source, format)
	return fmt.Appendf(nil, "] Muster %q <\n", message)
}

func (l *loader) warnf(format string, arguments ...any) (message string) {
	message = fmt.Sprintf(format, arguments...)
	l.Warnings = appendUnique(l.Warnings, message)
	return message
}

// expandReferences replaces references to the worker's variables. It keeps a reference to an unset one with no default.
func (l *loader) expandReferences(text string) string {
	return referencePattern.ReplaceAllStringFunc(text, func(reference string) string {
		parts := referencePattern.FindStringSubmatch(reference)
		name := parts[1]
		operator := parts[2]
		value, isSet := l.lookupEnv(name)
		switch {
		case !isSet && operator == "":
			return reference
		case !isSet || value == "" && operator == ":-":
			return parts[3]
		case len(value) >= minSecretLength && authenticationKeyPattern.MatchString(normalizeKey(name)):
			l.expandedSecrets = appendUnique(l.expandedSecrets, value)
			l.addSecret(value)
		}
		return value
	})
}

func appendUnique(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
