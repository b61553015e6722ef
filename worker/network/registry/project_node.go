package registry

import (
	"encoding/json"
	"regexp"
)

var (
	// yarnDownloadPattern matches Yarn 1's resolved field, and a resolution of Yarn 2+ that has a URL.
	yarnDownloadPattern = regexp.MustCompile(`(?m)^\s+(?:resolved "?|resolution: ".*?(?:@|__archiveUrl=))((?:git\+)?https?(?::|%3A)[^\s"]+)`)
	// pnpmDownloadPattern matches the URL of a resolution, in flow style or block style.
	pnpmDownloadPattern = regexp.MustCompile(`(?m)^\s+(?:resolution: \{.*?)?\b(?:tarball|repo): ['"]?([^\s,'"}]+)`)
)

// lockedPackages is the recursive structure of package-lock.json in its version 1.
type lockedPackages map[string]struct {
	Resolved     string         `json:"resolved"`
	Dependencies lockedPackages `json:"dependencies"`
}

func (p lockedPackages) listDownloads() []location {
	var locations []location
	for _, locked := range p {
		locations = append(locations, location{url: locked.Resolved})
		locations = append(locations, locked.Dependencies.listDownloads()...)
	}
	return locations
}

func parsePackageLock(content []byte) []location {
	var lock struct {
		Dependencies lockedPackages `json:"dependencies"`
		Packages     map[string]struct {
			Resolved string `json:"resolved"`
		} `json:"packages"`
	}
	_ = json.Unmarshal(content, &lock)
	locations := lock.Dependencies.listDownloads()
	for _, locked := range lock.Packages {
		locations = append(locations, location{url: locked.Resolved})
	}
	return locations
}

func parseYarnLock(content []byte) []location {
	locations := toDownloads(findSubmatches(yarnDownloadPattern, content)...)
	for i := range locations {
		locations[i].url = unescapeIfValid(locations[i].url)
	}
	return locations
}

func parsePnpmLock(content []byte) []location {
	return toDownloads(findSubmatches(pnpmDownloadPattern, content)...)
}

func parseProjectNpmrc(content []byte) []location {
	settings, _ := parseNpmrc(content)
	return selectRegistrySettings(settings)
}

func selectRegistrySettings(settings []setting) []location {
	var locations []location
	for _, entry := range settings {
		if registryKeyPattern.MatchString(normalizeKey(entry.key)) {
			locations = append(locations, toIndexes(entry.value)...)
		}
	}
	return locations
}

func parseProjectYarnSettings(content []byte) []location {
	var settings yarnSettings
	_ = unmarshalYAML(content, &settings)
	locations := toIndexes(settings.Default.Server)
	for _, scope := range settings.Scopes {
		locations = append(locations, toIndexes(scope.Server)...)
	}
	return locations
}

// findSubmatches returns the first group of each match of pattern.
func findSubmatches(pattern *regexp.Regexp, content []byte) []string {
	var texts []string
	for _, groups := range pattern.FindAllSubmatch(content, -1) {
		texts = append(texts, string(groups[1]))
	}
	return texts
}
