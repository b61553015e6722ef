package modelserver

import "strings"

// The tools with which reviewers give their verdicts.
const (
	ReviewTool     = "submit_review"
	GoalReviewTool = "submit_goal_review"
)

// SetReviewer makes the server answer the requests of reviewers with script. Without it, the server approves every
// change and goal. The script that the server was started with never gets those requests.
func (s *Server) SetReviewer(script func(Request) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reviewScript = script
}

// ReviewCount returns the number of model calls by reviewers so far.
func (s *Server) ReviewCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reviewCount
}

// selectScript returns the script that answers r, and counts r if it is a reviewer's.
func (s *Server) selectScript(r Request) func(Request) Reply {
	if r.findVerdictTool() == "" {
		return s.script
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reviewCount++
	return s.reviewScript
}

// findVerdictTool returns the name of the request's verdict tool, or "". An agent program adds a prefix to the name.
func (r Request) findVerdictTool() string {
	for _, name := range r.Tools {
		if strings.HasSuffix(name, ReviewTool) || strings.HasSuffix(name, GoalReviewTool) {
			return name
		}
	}
	return ""
}

// SubmitVerdict returns the reply to a reviewer's request r that gives verdict, or that ends the conversation if the
// verdict has been given.
func SubmitVerdict(r Request, verdict string, findings ...string) Reply {
	tool := r.findVerdictTool()
	if r.Turn > 0 {
		for _, call := range r.Messages[len(r.Messages)-2].Calls {
			if call.Name == tool {
				return ReplyText("Done.")
			}
		}
	}
	return CallTool(tool, Args{"verdict": verdict, "findings": append([]string{}, findings...)})
}

// Approve is the script that approves every change, and finds every goal met.
func Approve(r Request) Reply {
	if strings.HasSuffix(r.findVerdictTool(), GoalReviewTool) {
		return SubmitVerdict(r, "met")
	}
	return SubmitVerdict(r, "approve")
}
