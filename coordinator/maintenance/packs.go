package maintenance

import (
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/mirror"
)

// packIndex finds packs by their names.
type packIndex map[string]bus.Object

func indexPacks(objects []bus.Object) packIndex {
	packs := packIndex{}
	for _, o := range objects {
		if o.Pack != nil {
			packs[o.Name] = o
		}
	}
	return packs
}

// markMissionPacks is markBase for each repository of a mission.
func (packs packIndex) markMissionPacks(set map[string]bool, s mission.Summary) bool {
	complete := packs.markBase(set, s.ID, s.Repo, s.Base)
	for repo, base := range s.OtherRepos {
		complete = packs.markBase(set, s.ID, repo, base) && complete
	}
	return complete
}

// markBase is markPackChain for a mission's base commit and, if the mission was stored with one, its history.
func (packs packIndex) markBase(set map[string]bool, missionID, repo, base string) bool {
	complete := packs.markPackChain(set, repo, base)
	history := mirror.MissionBase{Mission: missionID, Commit: base}.GetHistoryName()
	if _, found := packs[repo+"/"+history]; !found {
		return complete
	}
	return packs.markPackChain(set, repo, history) && complete
}

// markPackChain adds the packs that a base commit needs to a set, and reports whether all of them are stored.
func (packs packIndex) markPackChain(set map[string]bool, repo, commit string) bool {
	complete := true
	if o, found := packs[repo+"/"+commit]; found {
		for _, part := range o.Pack.Parts {
			complete = packs.markPackChain(set, repo, part) && complete
		}
	}
	for commit != "" && !set[repo+"/"+commit] {
		o, found := packs[repo+"/"+commit]
		if !found {
			return false
		}
		set[o.Name] = true
		commit = o.Pack.After
	}
	return complete
}

// getPackKind returns the Removal.Kind of an object that is stored among the packs.
func getPackKind(pack *bus.Pack) string {
	if mirror.IsHistory(pack) {
		return "history"
	}
	return "pack"
}
