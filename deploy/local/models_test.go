package local

import (
	"strings"
	"testing"

	"github.com/muster/muster/coordinator/maintenance"
	"github.com/muster/muster/shared/model/catalog"
)

func TestCheckPricesReportsTheAgeOfTheTable(t *testing.T) {
	getenv := func(string) string { return "" }
	if finding := checkPrices(getenv, catalog.Date.AddDate(0, 0, 30)); finding.Level != maintenance.LevelOK || !strings.Contains(finding.Detail, "30 days old") {
		t.Errorf("after 30 days, the finding is %+v", finding)
	}
	if finding := checkPrices(getenv, catalog.Date.AddDate(1, 0, 0)); finding.Level != maintenance.LevelNote || finding.Fix == "" {
		t.Errorf("after a year, the finding is %+v", finding)
	}
}
