package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/shared/job"
)

// writeTimeout limits how long a client may take to accept one response or event before it is disconnected.
const writeTimeout = 10 * time.Second

// statusError is an error with its HTTP status code.
type statusError struct {
	statusCode int
	error
}

func newStatusErrorf(statusCode int, format string, args ...any) error {
	return &statusError{statusCode, fmt.Errorf(format, args...)}
}

func getHTTPStatus(err error) int {
	if statusErr, ok := errors.AsType[*statusError](err); ok {
		return statusErr.statusCode
	}
	if _, ok := errors.AsType[*job.RefusedError](err); ok {
		return http.StatusConflict
	}
	if client.IsUnavailable(err) {
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

type errorResponse struct {
	Error string `json:"error"`
}

func writeError(w http.ResponseWriter, err error) {
	writeJSON(w, getHTTPStatus(err), errorResponse{err.Error()})
}

func writeJSON[T any](w http.ResponseWriter, statusCode int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(statusCode)
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	_ = json.NewEncoder(w).Encode(value) // fails only if the client has disconnected
}

func newJSONHandler[T any](handle func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		value, err := handle(r)
		if err != nil {
			writeError(w, err)
			return
		}
		writeJSON(w, http.StatusOK, value)
	}
}
