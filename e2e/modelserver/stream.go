package modelserver

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// eventWriter sends server-sent events.
type eventWriter struct {
	http.ResponseWriter
	format     Format
	eventCount int
}

func (w *eventWriter) sendEvent(event jsonObject) {
	if w.format == Responses {
		event["sequence_number"] = w.eventCount
	}
	w.eventCount++
	if w.format != Chat {
		fmt.Fprintf(w, "event: %s\n", event["type"])
	}
	data, _ := json.Marshal(event)
	fmt.Fprintf(w, "data: %s\n\n", data)
	_ = http.NewResponseController(w.ResponseWriter).Flush()
}

func (s *Server) streamReply(w http.ResponseWriter, r *http.Request, codec wireCodec, reply billedReply) {
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	out := &eventWriter{ResponseWriter: w, format: reply.request.Format}
	opening, content, closing := codec.encodeEvents(reply)
	if reply.ErrorInStream {
		closing = []jsonObject{encodeStreamError(codec, reply)}
	}
	for _, event := range slices.Concat(opening, content) {
		out.sendEvent(event)
		select {
		case <-time.After(reply.EventInterval):
		case <-r.Context().Done():
			return
		case <-s.closing:
			return
		}
	}
	s.waitForRelease(r, reply)
	for _, event := range closing {
		out.sendEvent(event)
	}
	if out.format == Chat && !reply.ErrorInStream {
		fmt.Fprint(w, "data: [DONE]\n\n")
	}
}

func encodeStreamError(codec wireCodec, reply billedReply) jsonObject {
	encoded := codec.encodeError(reply.Reply)
	if reply.request.Format == Responses {
		return jsonObject{"type": "response.failed", "response": jsonObject{"status": "failed", "error": encoded["error"]}}
	}
	return encoded
}

// waitForRelease blocks until reply.BlockUntil is closed, and then drops the connection if reply.DropConnection is set.
func (s *Server) waitForRelease(r *http.Request, reply billedReply) {
	if reply.BlockUntil != nil {
		select {
		case <-reply.BlockUntil:
		case <-r.Context().Done():
		case <-s.closing:
		}
	}
	if reply.DropConnection {
		panic(http.ErrAbortHandler)
	}
}

// splitInHalf splits text at a rune boundary, so that clients have to join deltas.
func splitInHalf(text string) []string {
	runes := []rune(text)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}
