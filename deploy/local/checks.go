package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/muster/muster/coordinator/maintenance"
	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/worker/workspace"
)

// externalAgents are the optional agent programs, and the npm packages that install them.
var externalAgents = []struct{ program, npmPackage string }{{"claude", "@anthropic-ai/claude-code"}, {"codex", "@openai/codex"}}

// CheckMachine implements session.Launcher.
func (l *Launcher) CheckMachine(ctx context.Context, options session.RoleOptions, repair bool) []maintenance.Finding {
	findings := append(checkSandbox(options), l.checkKeys(), checkPrices(os.Getenv, time.Now()))
	for _, agent := range externalAgents {
		path, err := exec.LookPath(agent.program)
		if err != nil {
			err = errors.New(agent.program + " is not on PATH")
		}
		findings = append(findings, maintenance.NewFinding("agents", path, err, maintenance.LevelNote, "to install it: npm install -g "+agent.npmPackage))
	}
	if _, err := git.GetVersion(ctx); err == nil { // without git, every mirror would be reported as damaged
		findings = append(findings, checkMirrors(ctx, options.StateDirectory, repair)...)
	}
	findings = append(findings, checkWorkspaces(options.StateDirectory, repair)...)
	var trashErr error
	if repair {
		trashErr = workspace.EmptyTrash(options.StateDirectory)
	}
	freeBytes, err := workspace.CheckDisk(options.StateDirectory)
	return append(findings, maintenance.NewFinding("disk", fmt.Sprintf("%d MiB are free", freeBytes>>20), errors.Join(err, trashErr), maintenance.LevelFault,
		"free some space, or move MUSTER_HOME to another disk"))
}

// checkMirrors checks every mirror, but repairs only those that no process is using.
func checkMirrors(ctx context.Context, stateDirectory string, repair bool) []maintenance.Finding {
	var findings []maintenance.Finding
	for _, directory := range workspace.ListDirectories(stateDirectory, workspace.Mirrors) {
		damage := store.Check(ctx, directory.Path)
		if damage == nil || ctx.Err() != nil {
			continue
		}
		finding := newDamageFinding("mirrors", directory, damage)
		idle, err := directory.RunIfIdle(func() error { return repairDirectory(&finding, directory, repair) })
		if err != nil {
			finding.Fix = "remove it: " + err.Error()
		} else if !idle {
			finding.Fix = "stop the muster processes that use this state directory, and " + maintenance.RepairFix
		}
		findings = append(findings, finding)
	}
	return defaultToOK("mirrors", findings)
}

func checkWorkspaces(stateDirectory string, repair bool) []maintenance.Finding {
	var findings []maintenance.Finding
	for _, directory := range workspace.ListDirectories(stateDirectory, workspace.Workspaces) {
		var finding maintenance.Finding
		_, err := directory.RunIfIdle(func() error {
			damage := directory.CheckIntegrity()
			if damage == nil {
				return nil
			}
			finding = newDamageFinding("workspaces", directory, damage)
			return repairDirectory(&finding, directory, repair)
		})
		if err != nil {
			finding = maintenance.NewFinding("workspaces", "", err, maintenance.LevelFault, "remove "+directory.Path)
		}
		if finding.Level != "" {
			findings = append(findings, finding)
		}
	}
	return defaultToOK("workspaces", findings)
}

func newDamageFinding(check string, directory workspace.Directory, damage error) maintenance.Finding {
	firstLine, _, _ := strings.Cut(damage.Error(), "\n")
	return maintenance.Finding{Check: check, Level: maintenance.LevelFault, Detail: directory.Path + ": " + firstLine, Fix: maintenance.RepairFix}
}

// repairDirectory discards directory and updates finding, if repair is set. The next job that needs the directory recreates it.
func repairDirectory(finding *maintenance.Finding, directory workspace.Directory, repair bool) error {
	if !repair {
		return nil
	}
	err := directory.Discard()
	if err == nil {
		finding.Level = maintenance.LevelRepaired
		finding.Fix = ""
	}
	return err
}

func defaultToOK(check string, findings []maintenance.Finding) []maintenance.Finding {
	if findings == nil {
		return []maintenance.Finding{{Check: check, Level: maintenance.LevelOK, Detail: "none is damaged"}}
	}
	return findings
}
