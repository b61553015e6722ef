package submission

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"time"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model/catalog"
	"github.com/muster/muster/shared/spec"
)

// Draft is a mission that has been resolved against the user's repositories, and can be submitted.
type Draft struct {
	client.SubmitRequest
	// Notes tell the user which defaults were applied, and warn about likely mistakes.
	Notes []string
	// repoSpecs is the mission as loaded with the defaults of each repository.
	repoSpecs []*spec.Mission
}

// Options are the submission parameters that are not keys of a mission file.
type Options struct {
	PlanOnly bool
	// Key determines the mission's id, so all submissions with one key in one repository refer to one mission.
	Key string
	// Limit is the maximum number of tasks. Zero is no limit.
	Limit    int
	Deadline time.Time
}

// NewDraft resolves a mission's bases, branches, author and gates. The first source supplies the tasks, and
// the settings that apply to the whole mission.
func NewDraft(ctx context.Context, sources []Source, options Options) (*Draft, error) {
	missionSpec := sources[0].Mission
	models, err := catalog.LoadFile(os.Getenv)
	if err != nil {
		return nil, job.Refusef("%v", err)
	}
	d := &Draft{}
	d.Planners = missionSpec.Planners
	d.Tasks = missionSpec.Tasks
	d.Deadline = options.Deadline
	d.Config = mission.Config{
		ID:         client.NewMissionID(sources[0].Checkout.ID, options.Key, options.PlanOnly),
		Goal:       missionSpec.Goal,
		PlanOnly:   options.PlanOnly,
		Key:        options.Key,
		Models:     models,
		OtherRepos: make([]mission.Target, len(sources)-1),
	}
	d.assignTrace(ctx)
	if missionSpec.Goal != "" && missionSpec.Planners == nil {
		d.Planners = []string{""}
	}
	if len(d.Planners)+len(d.Tasks) == 0 {
		return nil, job.Refusef("the mission has no tasks and no planners: list some tasks, or remove planners: []")
	}
	for i, target := range d.Config.Targets() {
		d.Checkouts = append(d.Checkouts, sources[i].Checkout)
		d.repoSpecs = append(d.repoSpecs, sources[i].Mission)
		if err := d.resolveTarget(ctx, target, sources[i]); err != nil {
			return nil, job.Refusef("%s%v", client.FormatRepoPrefix(target), err)
		}
		target.Settings.Atomic = missionSpec.Atomic
	}
	d.limitTasks(options.Limit)
	d.checkBudget()
	return d, nil
}

// TargetsRepo reports whether a task or a planner may change the repository with this name.
func (d *Draft) TargetsRepo(repo string) bool {
	return len(d.Planners) > 0 || slices.ContainsFunc(d.Tasks, func(task spec.Task) bool { return task.Repo == repo })
}

func (d *Draft) addNotef(format string, args ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}

// assignTrace gives the mission the trace of the span in ctx, or a random trace id if ctx has no span.
func (d *Draft) assignTrace(ctx context.Context) {
	span := trace.SpanContextFromContext(ctx)
	if !span.IsValid() {
		var traceID trace.TraceID
		_, _ = rand.Read(traceID[:]) // it never fails
		d.Config.Trace = traceID.String()
		return
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	d.Config.Trace = span.TraceID().String()
	d.Config.TraceParent = carrier.Get("traceparent")
}
