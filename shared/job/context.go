package job

import "context"

type assignmentKey struct{}

// WithAssignment returns a context for the work of the job that assignment describes.
func WithAssignment(ctx context.Context, assignment *Assignment) context.Context {
	return context.WithValue(ctx, assignmentKey{}, assignment)
}

// GetAssignment returns the assignment of the job to which ctx belongs, or an empty one outside a job.
func GetAssignment(ctx context.Context) *Assignment {
	if assignment, found := ctx.Value(assignmentKey{}).(*Assignment); found {
		return assignment
	}
	return &Assignment{}
}
