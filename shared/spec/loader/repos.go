package loader

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/muster/muster/shared/spec"
)

const maxRepos = 32

// repoNamePattern restricts a repository's name, because it becomes a directory name.
var repoNamePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// decodeRepos decodes a mapping from names to paths or to mappings.
func (d *decoder) decodeRepos(n *yaml.Node, repos *map[string]spec.Repo, k *key) {
	if n.Kind != yaml.MappingNode {
		d.addValueError(n, k, fmt.Errorf("expected names with paths, as in api: ../api, found %s", describeNode(n)))
		return
	}
	entries := d.listEntries(n)
	if len(entries) > maxRepos {
		d.addValueError(n, k, fmt.Errorf("a mission has at most %d repositories", maxRepos))
		return
	}
	*repos = map[string]spec.Repo{}
	for _, e := range entries {
		if !repoNamePattern.MatchString(e.name) {
			d.addErrorf(e.line, "repos: the name %s may contain only letters, digits, dots, dashes and underscores", spec.QuoteText(e.name))
		}
		if same := findRepoName(*repos, e.name); same != "" {
			d.addErrorf(e.line, "repos: %s and %s differ only in letter case", spec.QuoteText(same), spec.QuoteText(e.name))
		}
		keys := []entry{{"path", e.line, e.value}}
		if e.value.Kind == yaml.MappingNode {
			keys = d.listEntries(e.value)
		}
		var repo spec.Repo
		d.decodeObject(e.line, keys, reflect.ValueOf(&repo).Elem())
		repo.Path = strings.ReplaceAll(repo.Path, `\`, "/")
		(*repos)[e.name] = repo
	}
}

func findRepoName(repos map[string]spec.Repo, name string) string {
	for known := range repos {
		if strings.EqualFold(known, name) {
			return known
		}
	}
	return ""
}

// checkRepos validates each task's repo, and normalizes its letter case to the name in repos.
func (d *decoder) checkRepos(m *spec.Mission) {
	for i := range m.Tasks {
		t := &m.Tasks[i]
		switch name := findRepoName(m.Repos, t.Repo); {
		case t.Repo == "" || name != "":
			t.Repo = name
		case len(m.Repos) == 0:
			d.addKeyErrorf(d.taskLocations[i], "repo", "repo: %s is undefined, because the mission has no repos", spec.QuoteText(t.Repo))
		default:
			d.addKeyErrorf(d.taskLocations[i], "repo", "repo: %s is not one of %s", spec.QuoteText(t.Repo), strings.Join(slices.Sorted(maps.Keys(m.Repos)), ", "))
		}
	}
}
