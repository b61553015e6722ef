package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/shared/job"
)

// maxTranscriptBytes limits the total size that is read, since the job's commands can write these files.
const maxTranscriptBytes = 64 << 20

// transcriptStore saves and restores the transcripts that Claude Code and Codex write under their home directory.
type transcriptStore struct {
	input     *AttemptInput
	home      *workspace
	directory string

	mu    sync.Mutex
	state savedSession
}

type savedSession struct {
	// Session is the program's id for the conversation. Dir is the result of describeDirectories when it last ran.
	Session string `json:"session"`
	Dir     string `json:"dir"`
	// Files maps paths relative to the home directory to their content.
	Files map[string]string `json:"files"`
	// Finished is true if the program had completed its turn. It follows Files, so that two saves differ only at their ends.
	Finished bool `json:"finished,omitempty"`
}

func newTranscriptStore(attempt *AttemptInput, directory string) (_ *transcriptStore, err error) {
	store := &transcriptStore{input: attempt, directory: directory}
	if len(attempt.SavedConversation) > 0 && (json.Unmarshal(attempt.SavedConversation, &store.state) != nil || store.state.Session == "") {
		return nil, job.Failf(job.CauseTaskFailed, "the saved conversation is not one of this agent's")
	}
	store.home, err = openWorkspace(attempt.Home)
	if err != nil {
		return nil, err
	}
	for name, content := range store.state.Files {
		if err := store.home.writeFile(name, content, 0o644); err != nil {
			_ = store.home.Close()
			return nil, fmt.Errorf("restore the conversation: %w", err)
		}
	}
	return store, nil
}

func (store *transcriptStore) isFinished() bool {
	store.mu.Lock()
	defer store.mu.Unlock()
	return store.state.Finished
}

// getSession returns the id of the session to resume, or "". moved is true if it last ran in other directories.
func (store *transcriptStore) getSession() (id string, moved bool) {
	store.mu.Lock()
	defer store.mu.Unlock()
	return store.state.Session, store.state.Session != "" && store.state.Dir != store.input.describeDirectories()
}

func (store *transcriptStore) setSession(id string) {
	store.mu.Lock()
	defer store.mu.Unlock()
	store.state.Session = id
	store.state.Dir = store.input.describeDirectories()
}

// readTranscripts returns the complete lines of each transcript, by path.
func (store *transcriptStore) readTranscripts() (map[string]string, error) {
	files := map[string]string{}
	remainingBytes := int64(maxTranscriptBytes)
	return files, fs.WalkDir(store.home, store.directory, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || path.Ext(name) != ".jsonl" {
			return err
		}
		text, err := store.home.ReadText(name, remainingBytes)
		remainingBytes -= int64(len(text))
		if remainingBytes == 0 {
			return fmt.Errorf("it is over %d MiB", maxTranscriptBytes>>20)
		}
		files[name] = text[:strings.LastIndexByte(text, '\n')+1]
		return err
	})
}

// saveBeforeRequest saves the transcripts once they contain the last tool result of request. The programs write their
// transcripts with a short delay.
func (store *transcriptStore) saveBeforeRequest(ctx context.Context, request []byte) {
	if hasLastResult := newLastResultMatcher(request); hasLastResult != nil {
		waitUntil(ctx, func() bool {
			files, _ := store.readTranscripts() // saveTranscripts reports the error
			for _, text := range files {
				if hasLastResult(text) {
					return true
				}
			}
			return false
		})
	}
	store.saveTranscripts(ctx, false)
}

// newLastResultMatcher returns a predicate for a transcript that contains the last tool result of request, or nil if
// request has none.
func newLastResultMatcher(request []byte) func(transcript string) bool {
	if ids := gjson.GetBytes(request, `messages.#.content.#.tool_use_id|@flatten`).Array(); len(ids) > 0 {
		return func(text string) bool { return strings.Contains(text, `"tool_use_id":`+ids[len(ids)-1].Raw) }
	}
	if ids := gjson.GetBytes(request, `input.#(type%"*_output")#.call_id`).Array(); len(ids) > 0 {
		return func(text string) bool {
			offset := strings.LastIndex(text, `"call_id":`+ids[len(ids)-1].Raw)
			return offset >= 0 && strings.Contains(text[strings.LastIndexByte(text[:offset], '\n')+1:offset], `_output"`)
		}
	}
	return nil
}

// saveTranscripts saves the conversation if it has changed.
func (store *transcriptStore) saveTranscripts(ctx context.Context, finished bool) {
	store.mu.Lock()
	defer store.mu.Unlock()
	if store.input.Save == nil || store.state.Session == "" {
		return
	}
	store.input.logSaveError(ctx, store.saveIfChanged(ctx, finished))
}

// logSaveError logs a failed save. The attempt continues, and the previous save remains valid.
func (attempt *AttemptInput) logSaveError(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		attempt.logEntry("the progress was not saved", err.Error())
	}
}

func (store *transcriptStore) saveIfChanged(ctx context.Context, finished bool) (err error) {
	next := store.state
	next.Finished = finished
	next.Files, err = store.readTranscripts()
	if err != nil || finished == store.state.Finished && maps.Equal(next.Files, store.state.Files) {
		return err
	}
	data, err := json.Marshal(next)
	if err == nil {
		err = store.input.Save(ctx, data)
	}
	if err == nil {
		store.state = next
	}
	return err
}
