package registry

import (
	"regexp"
	"strings"
)

var (
	wrapperURLPattern = regexp.MustCompile(`(?m)^\s*(?:distributionUrl|wrapperUrl)\s*[=:]\s*(\S+)`)
	// gradleRepositoryPattern matches maven("URL") and the url in a block maven { ... }.
	gradleRepositoryPattern = regexp.MustCompile(`\bmaven\s*(?:\(\s*(?:url\s*=\s*)?|\{[^}]*?\b(?:url|setUrl)\b[\s=(]*(?:uri\s*\(\s*)?)['"]([^'"]+)`)
	gradleCommentPattern    = regexp.MustCompile(`(?m)^\s*//.*$`)
)

func parsePOM(content []byte) []location {
	root, _ := parseXML(content)
	var locations []location
	for _, repository := range findMavenRepositories(root) {
		repositoryURL := repository.getText("url")
		for _, properties := range root.findAll("properties") {
			for _, property := range properties.Children {
				repositoryURL = strings.ReplaceAll(repositoryURL, "${"+property.XMLName.Local+"}", strings.TrimSpace(property.Text))
			}
		}
		locations = append(locations, location{url: repositoryURL, name: repository.getText("id"), isIndex: true})
	}
	return locations
}

func parseWrapperProperties(content []byte) []location {
	unescaped := strings.ReplaceAll(string(content), `\:`, ":")
	return toDownloads(findSubmatches(wrapperURLPattern, []byte(unescaped))...)
}

func parseGradleScript(content []byte) []location {
	return toIndexes(findSubmatches(gradleRepositoryPattern, gradleCommentPattern.ReplaceAll(content, nil))...)
}
