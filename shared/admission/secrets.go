// Package admission finds what a change should not add to a repository: secrets and build artifacts.
//
// The coordinator runs these checks to decide on a change. A worker runs them too, so that an agent can
// correct its change, and so that no secret leaves the worker.
package admission

import (
	"context"
	"fmt"
	"slices"

	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/pathset"
	"github.com/muster/muster/shared/redact"
)

// SecretScanner collects the secrets in the files of one change.
type SecretScanner struct {
	Store *store.Store
	// StartTree is the tree that the change applies to. A secret that occurs anywhere in it does not count as added.
	StartTree string
	// Fixtures is the mission's secret_fixtures.
	Fixtures []string
	// WorkerValues are secret values from the worker's environment, which no file may contain.
	// MissionValues are secret values from the mission file, which only a fixture may contain.
	WorkerValues, MissionValues []string

	findings []secretFinding
}

type secretFinding struct{ text, location string }

// Scan searches the new content of one file, and its path if the file is new.
func (s *SecretScanner) Scan(path string, content []byte) {
	for _, match := range s.findMatches(path, content) {
		s.findings = append(s.findings, secretFinding{match.Text, fmt.Sprintf("%s:%d", path, match.Line)})
	}
	for _, match := range s.findMatches(path, []byte(path)) {
		if existing, _, _ := s.Store.LookupPath(s.StartTree, path); existing.Mode == 0 { // an error counts as absence
			s.findings = append(s.findings, secretFinding{match.Text, "the name of " + redact.New(match.Text).String(path)})
		}
	}
}

func (s *SecretScanner) findMatches(path string, text []byte) []redact.Match {
	matches := redact.FindValues(text, s.WorkerValues)
	if pathset.Match(s.Fixtures, path) {
		return matches
	}
	return slices.Concat(matches, redact.FindValues(text, s.MissionValues), redact.FindKeys(text))
}

// Check returns a *job.Failure that names the file and line of each added secret, or nil if there is none.
func (s *SecretScanner) Check(ctx context.Context) error {
	var texts []string
	for _, finding := range s.findings {
		texts = append(texts, finding.text)
	}
	slices.Sort(texts)
	committed, err := s.Store.FindTexts(ctx, s.StartTree, slices.Compact(texts))
	if err != nil {
		return err
	}
	var locations []string
	for _, finding := range s.findings {
		if !committed[finding.text] {
			locations = append(locations, finding.location)
		}
	}
	if len(locations) == 0 {
		return nil
	}
	return job.Failf(job.CauseTaskFailed, "the change was refused: it adds a secret at %s; read it from the environment at run time, "+
		"or, for a made-up key, list the file in the mission's secret_fixtures", job.SummarizeNames(slices.Compact(locations)))
}
