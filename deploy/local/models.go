package local

import (
	"fmt"
	"strings"
	"time"

	"github.com/muster/muster/coordinator/maintenance"
	"github.com/muster/muster/shared/model/catalog"
	"github.com/muster/muster/shared/spec"
)

// maxPriceAgeDays is the age from which the built-in table is likely to lack current models.
const maxPriceAgeDays = 120

func (l *Launcher) checkKeys() maintenance.Finding {
	_, err := l.providers.ResolveModel(spec.AutoModel)
	return maintenance.NewFinding("keys", "keys are set for "+strings.Join(l.providers.ListPlatforms(), " and "), err, maintenance.LevelNote,
		"set ANTHROPIC_API_KEY or OPENAI_API_KEY; tasks with run need neither")
}

// checkPrices reports the age of the built-in table, and what the user's models file changes.
func checkPrices(getenv func(string) string, now time.Time) maintenance.Finding {
	overrides, err := catalog.LoadFile(getenv)
	ageDays := max(int(now.Sub(catalog.Date).Hours()/24), 0)
	detail := fmt.Sprintf("the table is from %s, %d days old", catalog.Date.Format(time.DateOnly), ageDays)
	if len(overrides) > 0 {
		detail += fmt.Sprintf("; %s sets %s", catalog.GetFilePath(getenv), strings.Join(overrides.ListNames(), ", "))
	}
	finding := maintenance.NewFinding("prices", detail, err, maintenance.LevelFault, "correct the file")
	if err == nil && ageDays > maxPriceAgeDays {
		finding.Level = maintenance.LevelNote
		finding.Fix = "upgrade Muster, or put current prices in " + catalog.GetFilePath(getenv)
	}
	return finding
}
