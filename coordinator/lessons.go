package coordinator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/coordinator/lessons"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/stats"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/job"
)

const (
	// maxLessonsPerJob keeps one job from evicting the repository's other lessons.
	maxLessonsPerJob = 10
	// lessonLookupTimeout is shorter than the timeout of a worker's claim.
	lessonLookupTimeout = 2 * time.Second
)

// PreloadLessons loads and indexes a repository's lessons in the background, so that the first claim need not.
func (c *Coordinator) PreloadLessons(repoID string) {
	go func() {
		ctx, cancel := context.WithTimeout(c.ctx, lessonLookupTimeout)
		defer cancel()
		searchIndex, err := c.getLessonStore(repoID).LoadIndex(ctx)
		if err == nil { // a claim reports the error
			searchIndex.FormatNotes("")
		}
	}()
}

// preloadMissionLessons calls PreloadLessons for each repository in which a model is about to work.
func (o *owner) preloadMissionLessons() {
	if o.machine.IsQuiescent() {
		return
	}
	for _, repo := range o.machine.Repos {
		if slices.ContainsFunc(o.machine.Tasks, func(task *mission.Task) bool { return task.Repo == repo && usesModel(task) }) {
			o.PreloadLessons(repo.Repo)
		}
	}
}

func (o *owner) storeFixLesson(ctx context.Context, fix stats.Fix) error {
	failed := o.loadInlineEdits(ctx, fix.FailedEdits)
	landed := o.loadInlineEdits(ctx, fix.LandedEdits)
	lesson, err := lessons.NewFromFix(&fix.Task.Spec, fix.Failure, failed, landed, o.formatLessonSource(fix.Task))
	if err != nil {
		return err
	}
	return o.storeLesson(ctx, fix.Task, lesson)
}

// loadInlineEdits returns nil for edits in the object store, which are too large to fetch for one lesson.
func (o *owner) loadInlineEdits(ctx context.Context, blob job.Blob) []git.Edit {
	if blob.Object != "" {
		return nil
	}
	archive, _ := o.blobs.GetBlob(ctx, blob)
	edits, _ := git.DecodeEdits(archive)
	return edits
}

func (o *owner) formatLessonSource(t *mission.Task) string {
	return fmt.Sprintf("mission %s, task %s", o.id, t.ID())
}

// getLessonStore returns the store, and so the search index, that all missions in a repository share.
func (c *Coordinator) getLessonStore(repo string) *lessons.Store {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lessonStores[repo] == nil {
		c.lessonStores[repo] = lessons.Open(c.bus, repo)
	}
	return c.lessonStores[repo]
}

// handleRecordLesson replies once the note is in the log. See lessonTracker for when it becomes a lesson.
func (o *owner) handleRecordLesson(_ context.Context, request job.LessonRequest) (job.Empty, error) {
	return job.Empty{}, o.commitJobInput(request.JobID, func(now time.Time, j *mission.Job) error {
		switch {
		case !j.Kind.CountsAsAttempt():
			return job.Refusef("only agents and planners record lessons")
		case o.lessonCountByJob[request.JobID] >= maxLessonsPerJob:
			return job.Refusef("one attempt records at most %d lessons", maxLessonsPerJob)
		}
		lesson, err := lessons.New(request.Text, lessons.OriginAgent, o.formatLessonSource(j.Task))
		if err != nil {
			return err
		}
		o.lessonCountByJob[request.JobID]++
		o.machine.RecordLesson(now, j, lesson.Text)
		return nil
	})
}

func (o *owner) storeAgentLesson(ctx context.Context, note agentLesson) error {
	lesson, err := lessons.New(note.text, lessons.OriginAgent, o.formatLessonSource(note.task))
	if err != nil {
		return err
	}
	return o.storeLesson(ctx, note.task, lesson)
}

// storeLesson drops the lesson if the repository's store is full of those that users wrote.
func (o *owner) storeLesson(ctx context.Context, task *mission.Task, lesson lessons.Lesson) error {
	_, err := o.getLessonStore(task.Repo.Repo).Add(ctx, lesson)
	if _, isStoreFull := errors.AsType[*job.RefusedError](err); isStoreFull {
		return nil
	}
	return err
}

// addLessons adds the relevant lessons to an assignment whose task uses a model.
func (o *owner) addLessons(ctx context.Context, assignment *job.Assignment) {
	if assignment == nil || !assignment.Kind.CountsAsAttempt() || !assignment.TaskInput().Task.UsesModel() {
		return
	}
	input := assignment.TaskInput()
	t := input.Task
	queryParts := slices.Concat([]string{t.Title, t.Validation.TestCommand}, t.ListFiles(), t.Instructions)
	for _, op := range t.Operations {
		queryParts = append(queryParts, op.Instruction)
	}
	if assignment.Kind == job.KindPlan {
		queryParts = append(queryParts, input.Goal)
	}
	ctx, cancel := context.WithTimeout(ctx, lessonLookupTimeout)
	defer cancel()
	searchIndex, err := o.getLessonStore(assignment.Repo).LoadIndex(ctx)
	o.logWarning("a job starts without lessons, which could not be read", err)
	if err == nil {
		input.Lessons = searchIndex.FormatNotes(strings.Join(append(queryParts, input.Feedback), "\n"))
	}
}
