package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/muster/muster/coordinator/status"
)

// heartbeatInterval lets both ends distinguish an idle stream from a broken connection.
const heartbeatInterval = 10 * time.Second

// listEvent is the first page of the mission list, with the size of the inbox.
type listEvent struct {
	page[status.ListItem]
	ActionCount int `json:"needs"`
}

// missionEvent has the items that are new or changed since the stream's previous missionEvent.
type missionEvent struct {
	Mission status.Overview      `json:"mission"`
	Tasks   []*status.TaskRow    `json:"tasks"`
	Jobs    []*status.JobSpan    `json:"jobs"`
	Errors  []*status.ErrorGroup `json:"errors"`
}

// streamEvents sends server-sent events about the mission list and, if the query names a mission, about that mission.
// They share one stream because a browser opens at most six connections to an origin.
func (s *server) streamEvents(w http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	reportFeed := &feed[status.Report]{} // never publishes
	if prefix := r.URL.Query().Get("mission"); prefix != "" {
		missionID, err := s.resolveMissionID(ctx, prefix)
		if err != nil {
			writeError(w, err)
			return
		}
		reportFeed = s.reports.subscribe(ctx, missionID)
	}
	listFeed := s.lists.subscribe(ctx, "")
	w.Header().Set("Content-Type", "text/event-stream")
	stream := &eventStream{w: w, sentReport: &status.Report{}}
	heartbeats := time.Tick(heartbeatInterval)
	for {
		list := listFeed.getSnapshot()
		report := reportFeed.getSnapshot()
		stream.sendList(list.value)
		stream.sendReport(report.value)
		stream.sendError(list.err)
		stream.sendError(report.err)
		if stream.err != nil {
			return
		}
		select {
		case <-list.replaced:
		case <-report.replaced:
		case <-heartbeats:
			sendEvent(stream, "heartbeat", struct{}{})
		case <-ctx.Done():
			return
		}
	}
}

// eventStream records what has been sent to one client.
type eventStream struct {
	w          http.ResponseWriter
	sentList   *[]status.ListItem
	sentReport *status.Report
	// err ends the stream. Nothing is sent once it is set.
	err error
}

// sendList does nothing if list is nil or has been sent.
func (stream *eventStream) sendList(list *[]status.ListItem) {
	if list == nil || list == stream.sentList {
		return
	}
	stream.sentList = list
	event := listEvent{page: slicePage(*list, 0, defaultPageLimit, newMissionKeyFunc(*list))}
	for _, item := range *list {
		if item.InInbox {
			event.ActionCount += item.PendingActionCount
		}
	}
	sendEvent(stream, "missions", event)
}

// sendReport does nothing if report is nil or has been sent.
func (stream *eventStream) sendReport(report *status.Report) {
	previous := stream.sentReport
	if report == nil || report == previous {
		return
	}
	stream.sentReport = report
	sendEvent(stream, "mission", missionEvent{
		Mission: report.Overview,
		Tasks:   status.ListChanged(previous.Tasks, report.Tasks),
		Jobs:    status.ListChanged(previous.Jobs, report.Jobs),
		Errors:  status.ListChanged(previous.Errors, report.Errors),
	})
}

// sendError ends the stream, unless err is nil.
func (stream *eventStream) sendError(err error) {
	if err != nil {
		sendEvent(stream, "error", errorResponse{err.Error()})
		stream.err = err
	}
}

func sendEvent[T any](stream *eventStream, name string, value T) {
	if stream.err == nil {
		stream.err = writeEvent(stream.w, name, value)
	}
}

func writeEvent[T any](w http.ResponseWriter, name string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	controller := http.NewResponseController(w)
	if err := controller.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, data); err != nil {
		return err
	}
	return controller.Flush()
}
