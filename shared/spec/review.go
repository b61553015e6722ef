package spec

import "cmp"

// NoReview is the value of the key review that turns reviews off.
const NoReview = "none"

// HasReviews reports whether changes and the goal are reviewed. s must have its defaults. A mission that was stored
// before the key existed has no value for it, and is not reviewed.
func (s *Settings) HasReviews() bool { return s.Review != "" && s.Review != NoReview }

// SelectReviewer returns the model that reviews the work of author, and the agent whose credential it is called with.
// For a planner, author may be the zero Task.
//
// With review: auto these are the author's own, so a review needs no other credential, and sends the code to no other
// provider.
func (s *Settings) SelectReviewer(author *Task) (agent, model string) {
	agent = cmp.Or(author.Agent, s.Agent)
	switch {
	case s.Review == AutoModel:
		return agent, cmp.Or(author.Model, s.Model)
	case GetRequiredProvider(agent) == parseProvider(s.Review):
		return agent, s.Review
	}
	return BuiltinAgent, s.Review
}

// FormatUntilGoal returns the goal of a mission that has only the until command command.
func FormatUntilGoal(command string) string { return "Make this command pass: " + command }
