package maintenance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/bus/filestore"
)

// splitLog is a mission's log, divided at the first record that cannot be used.
type splitLog struct {
	// prefix is the mission after its intact records, the last of which is at prefixEnd.
	prefix    mission.Mission
	prefixEnd bus.Position
	// unusablePositions has the positions of the later records.
	unusablePositions []bus.Position
	// records has every readable record, one on each line.
	records []byte
}

func (d DataCheck) readSplitLog(ctx context.Context, id string, stored map[string]bool) (*splitLog, error) {
	log := &splitLog{}
	var unreadable error
	err := d.Bus.ReadLogs(ctx, []string{id}, func(_ string, position bus.Position, record []byte, readErr error) {
		if readErr != nil && !errors.Is(readErr, bus.ErrNotFound) {
			unreadable = readErr
		}
		log.records = append(append(log.records, record...), '\n')
		events, decodeErr := mission.DecodeRecord(record)
		if errors.Is(decodeErr, mission.ErrNewerFormat) {
			unreadable = decodeErr
		}
		continues := len(log.unusablePositions) == 0 && !mission.IsDiscontinuous(record, log.prefix.Seq)
		var blobs requiredBlobs
		blobs.collect(events)
		if !continues || blobs.hasLostBlob(stored) {
			log.unusablePositions = append(log.unusablePositions, position)
			return
		}
		if _, err := log.prefix.Replay(record, nil); err != nil {
			unreadable = err
		}
		log.prefixEnd = position
	})
	return log, errors.Join(err, unreadable)
}

// truncateMission truncates a damaged log to its intact records, stops the mission, and charges its known
// spending. It returns a description of the outcome. If it is interrupted, the mission stays damaged until the next repair.
func (d DataCheck) truncateMission(ctx context.Context, data missionData, stored map[string]bool) (string, error) {
	id := data.summary.ID
	if !data.summary.IsQuiescent && d.Bus.Ping(ctx, bus.OwnerAddress(id)) {
		return "", errors.New("the mission is still running: let it end, or cancel it")
	}
	log, err := d.readSplitLog(ctx, id, stored)
	if err != nil {
		return "", err
	}
	if len(log.unusablePositions) == 0 && !data.truncated {
		return "", errors.New("its log is intact, so " + restoreFix)
	}
	known, err := json.Marshal(data.summary)
	if err != nil {
		return "", err
	}
	report := filestore.Report{Detail: fmt.Sprintf("the damaged log of mission %s was cut back to event %d", id, log.prefix.Seq), Acknowledged: true}
	report, err = filestore.Quarantine(d.StateDirectory, report, map[string][]byte{id + ".jsonl": log.records, "summary.json": known})
	if err != nil {
		return "", err
	}
	if err := d.Bus.InvalidateLog(ctx, id, known); err != nil {
		return "", err
	}
	if err := d.Bus.DeleteRecords(ctx, log.unusablePositions); err != nil {
		return "", err
	}
	if log.prefixEnd == 0 {
		return "its first record is lost, so it was removed, and its other records are kept in " + report.Directory, d.Bus.DeleteLog(ctx, id, 0)
	}
	outcome := fmt.Sprintf("it is stopped at event %d with its spending charged, and its records are kept in %s", log.prefix.Seq, report.Directory)
	return outcome, d.appendLoss(ctx, log, data.summary)
}

func (d DataCheck) appendLoss(ctx context.Context, log *splitLog, known mission.Summary) error {
	core := mission.Adopt(time.Now(), &log.prefix, log.prefix.Pool)
	core.RecordLoss(time.Now(), known)
	end, summary, err := appendPendingEvents(ctx, d.Bus, core, log.prefixEnd)
	if err != nil {
		return err
	}
	return d.Bus.RevalidateLog(ctx, known.ID, end, summary)
}
