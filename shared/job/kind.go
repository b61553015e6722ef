package job

// Kind selects what a job does, and the type of its Assignment.Payload.
//
// A new kind needs a constant, an entry in Kinds and in kindTraits, a payload type with its cases in wire.go,
// a handler in coordinator/mission/job_handlers.go, and a handler in worker/handlers.go.
type Kind string

// The kinds of job.
const (
	// KindAttempt runs a task's agent or command.
	KindAttempt Kind = "attempt"
	// KindGate tests a commit.
	KindGate Kind = "gate"
	// KindPlan turns a goal into tasks.
	KindPlan Kind = "plan"
	// KindRegenerate rebuilds the generated files in which a task's change conflicts.
	KindRegenerate Kind = "regenerate"
	// KindReview has a model judge a change. It runs in a slot that no other kind uses.
	KindReview Kind = "review"
)

// KindReadOnlyCheckout is not the kind of any job. It labels the checkout of a repository that a job may only read.
const KindReadOnlyCheckout Kind = "read"

// Kinds lists the kinds of job.
var Kinds = []Kind{KindAttempt, KindGate, KindPlan, KindRegenerate, KindReview}

// traits are the properties of a kind on which code outside its handlers depends. An unknown kind has none.
type traits struct {
	executesTask    bool
	countsAsAttempt bool
}

var kindTraits = map[Kind]traits{
	KindAttempt:    {executesTask: true, countsAsAttempt: true},
	KindGate:       {},
	KindPlan:       {executesTask: true, countsAsAttempt: true},
	KindRegenerate: {executesTask: true},
	KindReview:     {},
}

// ExecutesTask reports whether a job of this kind is its task's one running job. A gate run or a review only refers to a task.
func (k Kind) ExecutesTask() bool { return kindTraits[k].executesTask }

// CountsAsAttempt reports whether a job of this kind increments its task's attempt count.
func (k Kind) CountsAsAttempt() bool { return kindTraits[k].countsAsAttempt }
