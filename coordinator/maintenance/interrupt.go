package maintenance

import (
	"context"
	"encoding/json"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
)

// InterruptMission makes a running mission that has no owner wait for muster resume. It appends to the
// log itself, since a coordinator would offer the mission's jobs as soon as it adopted it.
func InterruptMission(ctx context.Context, b *bus.Bus, m *mission.Mission) error {
	if m.State != mission.StateRunning || m.Interrupted {
		return nil
	}
	end, _, err := b.GetLogEnd(ctx, m.ID)
	if err != nil {
		return err
	}
	machine := mission.Adopt(time.Now(), m, m.Pool)
	machine.Interrupt(time.Now(), "")
	_, _, err = appendPendingEvents(ctx, b, machine, end)
	return err
}

// appendPendingEvents stores the events that machine has produced as one record after position.
func appendPendingEvents(ctx context.Context, b *bus.Bus, machine *mission.StateMachine, position bus.Position) (end bus.Position, summary []byte, err error) {
	record, err := mission.EncodeRecord(machine.Flush().Events)
	if err != nil {
		return 0, nil, err
	}
	summary, err = json.Marshal(machine.Summary())
	if err != nil {
		return 0, nil, err
	}
	end, err = b.Append(ctx, machine.ID, position, record, summary)
	return end, summary, err
}
