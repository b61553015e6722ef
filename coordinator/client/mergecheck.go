package client

import (
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// NewCheckRequest returns the request for a mission that runs the gates and hooks of m on its merged work. It disables
// the path policy and approvals, which that work has already passed. The caller sets the base commits and the tasks.
func NewCheckRequest(m *mission.Mission) *SubmitRequest {
	request := &SubmitRequest{}
	request.Patches = map[string]job.Blob{}
	request.Config = mission.Config{
		ID: NewMissionID("", "", false), Trace: m.Trace, Goal: "Check the merge of mission " + m.ID, CheckedMissionID: m.ID, Author: m.Author,
		OtherRepos: make([]mission.Target, len(m.OtherRepos)),
	}
	for i, target := range request.Config.Targets() {
		*target = m.Repos[i].Target
		target.Branch = ""
		target.GateIsOptional = false
		settings := &target.Settings
		settings.Atomic = true
		settings.Until = ""
		settings.Allow = nil
		settings.Protect = []string{}
		settings.RequireApproval = []spec.Approval{}
		settings.SecretFixtures = []string{"."}
	}
	return request
}
