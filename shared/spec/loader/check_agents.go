package loader

import "github.com/muster/muster/shared/spec"

func (d *decoder) checkAgents(m *spec.Mission) {
	// An error in a mission-level key has no line, so it is deduplicated across tasks.
	reportMissionError := func(_, message string) { d.Add(spec.ValidationError{Message: message}) }
	if m.Goal != "" && m.Planners == nil || len(m.Planners) > 0 {
		m.CheckAgent(&spec.Task{}, reportMissionError)
		if _, isACP := spec.ParseACPCommand(m.Agent); isACP {
			reportMissionError("agent", "an ACP agent cannot plan: let builtin, claude or codex plan the goal with --plan-only, or list the tasks and set planners: []")
		}
	}
	for i := range m.Tasks {
		m.CheckAgent(&m.Tasks[i], func(key, message string) {
			for _, key := range []string{key, "agent"} {
				if line, given := d.taskLocations[i].findLine(key); given {
					d.addErrorf(line, "%s", message)
					return
				}
			}
			reportMissionError(key, message)
		})
	}
}
