package registry

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"github.com/muster/muster/worker/ecosystem"
)

// loadPip merges pip's files, in its order of precedence, into one file for jobs.
func (l *loader) loadPip() {
	l.ecosystem = ecosystem.Python
	paths := []string{
		"/etc/xdg/pip/pip.conf", "/etc/pip.conf", l.joinHome(".pip/pip.conf"), l.joinXDGConfig("pip/pip.conf"),
		l.joinPlatformConfig("pip/pip.conf"), l.getenv("PIP_CONFIG_FILE"),
	}
	if l.getenv("PIP_CONFIG_FILE") == os.DevNull { // it disables every file
		l.Variables["PIP_CONFIG_FILE"] = os.DevNull
		paths = nil
	}
	sections := map[string]map[string]string{}
	var output []byte
	for _, path := range slices.Compact(paths) {
		settings, err := parseINI(l.readFile(path), ini.LoadOptions{AllowPythonMultilineValues: true})
		if err != nil {
			output = l.reportInvalidFile("INI")
		}
		for _, entry := range settings {
			l.mergePipSetting(sections, entry)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		output = fmt.Appendf(output, "[%s]\n", name)
		for _, key := range slices.Sorted(maps.Keys(sections[name])) {
			output = fmt.Appendf(output, "%s = %s\n", key, sections[name][key])
		}
	}
	l.addHomeFile(".config/pip/pip.conf", output)
	l.passVariables("PIP_", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_NO_INDEX", "PIP_TRUSTED_HOST", "PIP_PROXY")
	l.addUnverifiedHosts(l.getenv("PIP_TRUSTED_HOST"))
}

// mergePipSetting stores the sanitized entry in sections, which maps a section and a key to a value.
func (l *loader) mergePipSetting(sections map[string]map[string]string, entry setting) {
	var lines []string
	for line := range strings.Lines(entry.value) {
		line = strings.TrimSpace(line)
		if line != "" && strings.IndexAny(line, "#;") != 0 {
			lines = append(lines, line)
		}
	}
	key := strings.ReplaceAll(strings.ToLower(entry.key), "_", "-")
	value, keep := l.sanitizeSetting(key, strings.Join(lines, " "))
	if !keep {
		return
	}
	if key == "trusted-host" {
		l.addUnverifiedHosts(value)
	}
	if sections[entry.section] == nil {
		sections[entry.section] = map[string]string{}
	}
	sections[entry.section][key] = value
}
