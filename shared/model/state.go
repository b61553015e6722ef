package model

import (
	"sync"
	"sync/atomic"
	"time"
)

// modelState is what this process has learned about one model of a host.
type modelState struct {
	// These are set by a rejection that asks for another API, for max_completion_tokens, or for no thinking level.
	needsResponses, needsCompletionTokens, lacksThinking atomic.Bool

	// inspectionMutex is held while the server is asked for serverFacts, which is nil until it has answered.
	inspectionMutex sync.Mutex
	inspectionTime  time.Time
	serverFacts     atomic.Pointer[serverFacts]

	rejections rejectionCounter
}

func (h *host) getModelState(id string) *modelState {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.models == nil {
		h.models = map[string]*modelState{}
	}
	if h.models[id] == nil {
		h.models[id] = &modelState{}
	}
	return h.models[id]
}

func (s *modelState) getServerFacts() serverFacts {
	if facts := s.serverFacts.Load(); facts != nil {
		return *facts
	}
	return serverFacts{}
}
