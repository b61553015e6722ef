package web

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/muster/muster/shared/spec"
)

const maxBodyBytes = 1 << 20

// commandBody is the JSON body of every command. Each command uses some of the fields.
type commandBody struct {
	Version  string `json:"version"`
	Text     string `json:"text"`
	Priority string `json:"priority"`
	TTL      string `json:"ttl"`
	Amount   string `json:"amount"`
}

// commandRequest is a validated POST request.
type commandRequest struct {
	// id is empty if the request has no Idempotency-Key header.
	id        string
	missionID string
	taskID    string
	version   string
	text      string
	priority  spec.Priority
	ttl       time.Duration
	amount    spec.Budget
}

func decodeCommandBody(r *http.Request) (body commandBody, err error) {
	decoder := json.NewDecoder(http.MaxBytesReader(nil, r.Body, maxBodyBytes))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil && !errors.Is(err, io.EOF) {
		return body, newStatusErrorf(http.StatusBadRequest, "the body must be a JSON object of at most 1 MiB: %v", err)
	}
	return body, nil
}

// parseCommandRequest sets every field except missionID.
func parseCommandRequest(r *http.Request, selected command) (*commandRequest, error) {
	body, err := decodeCommandBody(r)
	if err != nil {
		return nil, err
	}
	if selected.requiresVersion && body.Version == "" {
		return nil, newStatusErrorf(http.StatusBadRequest, "%s requires the version field, as the inbox or the diff returned it", r.PathValue("command"))
	}
	request := &commandRequest{taskID: getTaskID(r), version: body.Version, text: body.Text, priority: spec.Priority(strings.ToUpper(body.Priority))}
	if body.TTL != "" {
		request.ttl, err = spec.ParseDuration(body.TTL)
		if err != nil || request.ttl <= 0 {
			return nil, newStatusErrorf(http.StatusBadRequest, "ttl must be a positive duration, such as 10m")
		}
	}
	if selected.requiresAmount {
		request.amount, err = spec.ParseBudget(body.Amount)
		if err != nil {
			return nil, newStatusErrorf(http.StatusBadRequest, "amount: %v", err)
		}
	}
	request.id, err = deriveRequestID(r, body)
	return request, err
}

// requestIDInput is hashed to a request id. The ids are stored in the log, so its JSON form must not change.
type requestIDInput struct {
	Key     string      `json:"Key"`
	TaskID  string      `json:"Task"`
	Command string      `json:"Order"`
	Body    commandBody `json:"Body"`
}

// deriveRequestID returns the same id for each repetition of a request that has an Idempotency-Key header, and ""
// for a request without one. A key that is reused for a different command does not suppress that command.
func deriveRequestID(r *http.Request, body commandBody) (string, error) {
	key := r.Header.Get("Idempotency-Key")
	if key == "" {
		return "", nil
	}
	input, err := json.Marshal(requestIDInput{Key: key, TaskID: getTaskID(r), Command: r.PathValue("command"), Body: body})
	return fmt.Sprintf("%x", sha256.Sum256(input)), err
}
