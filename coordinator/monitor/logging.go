package monitor

import (
	"context"
	"log/slog"

	"github.com/muster/muster/coordinator/mission"
)

// getLogLevel returns slog.LevelInfo for outcomes and for waits on a user, and slog.LevelDebug for all other events.
func getLogLevel(e *mission.Event) slog.Level {
	switch p := e.Payload.(type) {
	case *mission.Created, *mission.StateChanged, *mission.JobEnded:
		return slog.LevelInfo
	case *mission.TaskStateChanged:
		if p.State.IsTerminal() || p.State == mission.TaskWaiting {
			return slog.LevelInfo
		}
	}
	return slog.LevelDebug
}

// logEvent logs the main fields of the event's stored form.
func logEvent(e *mission.Event) {
	level := getLogLevel(e)
	if !slog.Default().Enabled(context.Background(), level) {
		return
	}
	stored := e.ToStored()
	attrs := []slog.Attr{slog.String("mission", stored.MissionID), slog.String("trace", stored.TraceID)}
	addIfSet := func(key, value string) {
		if value != "" {
			attrs = append(attrs, slog.String(key, value))
		}
	}
	addIfSet("task", stored.TaskID)
	if stored.JobID != 0 {
		attrs = append(attrs, slog.Int64("attempt", int64(stored.JobID)))
	}
	addIfSet("commit", stored.Commit)
	addIfSet("by", stored.By)
	if stored.Failure != nil {
		addIfSet("cause", stored.Failure.Outcome())
		addIfSet("reason", stored.Failure.Reason)
	}
	slog.LogAttrs(context.Background(), level, string(stored.Type), attrs...)
}
