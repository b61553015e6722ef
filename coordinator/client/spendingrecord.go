package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/atomicfile"
	"github.com/muster/muster/shared/git/checkout"
)

// spendingRecord is what a mission had spent when a command last fetched it. It is stored in the user's git
// directory, so it survives the loss of the event log, and a mission restored from an older backup is charged for it.
type spendingRecord struct {
	// CreatedAt distinguishes the mission from an earlier one with the same key, and therefore the same id.
	CreatedAt time.Time `json:"created"`
	mission.Spending
}

func newSpendingRecord(m *mission.Mission) spendingRecord {
	return spendingRecord{CreatedAt: m.CreatedAt, Spending: mission.Spending{Used: m.Budget.Used, Reserved: m.Budget.Reserved}}
}

func getSpendingPath(userCheckout *checkout.Checkout, missionID string) string {
	return filepath.Join(userCheckout.GetGitDir(), "muster-spending", missionID+".json")
}

// readSpending returns the zero value if userCheckout has no record of the mission that was created at createdAt.
func readSpending(userCheckout *checkout.Checkout, missionID string, createdAt time.Time) (mission.Spending, error) {
	path := getSpendingPath(userCheckout, missionID)
	encoded, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return mission.Spending{}, nil
	}
	var record spendingRecord
	if err == nil {
		err = json.Unmarshal(encoded, &record)
	}
	if err != nil {
		return mission.Spending{}, fmt.Errorf("read the spending record %s (remove the file to continue without it): %w", path, err)
	}
	if !record.CreatedAt.Equal(createdAt) {
		return mission.Spending{}, nil
	}
	return record.Spending, nil
}

// writeSpending stores record, unless the stored amounts are at least as high.
func writeSpending(userCheckout *checkout.Checkout, missionID string, record spendingRecord) error {
	stored, _ := readSpending(userCheckout, missionID, record.CreatedAt) // an unreadable record is replaced
	if !record.Exceeds(stored.Used) {
		return nil
	}
	encoded, err := json.Marshal(record)
	if err != nil {
		return err
	}
	path := getSpendingPath(userCheckout, missionID)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, func(file *os.File) error {
		_, err := file.Write(encoded)
		return err
	})
}

// DeleteSpending removes the spending record of a mission from userCheckout, if there is one.
func DeleteSpending(userCheckout *checkout.Checkout, missionID string) error {
	return os.RemoveAll(getSpendingPath(userCheckout, missionID))
}
