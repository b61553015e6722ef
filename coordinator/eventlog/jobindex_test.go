package eventlog

import (
	"reflect"
	"testing"

	"github.com/muster/muster/coordinator/mission"
)

func TestScanTaskJobsEqualsFilteredReplay(t *testing.T) {
	w := newMissionWriter(t, newBus(t), "indexed", "Goal", 1)
	w.runSteps(40)
	_, err := WriteSnapshot(w.ctx, w.bus, w.id, &JobIndex{})
	checkError(t, err)
	w.runSteps(40)

	expected := map[string][]int64{}
	_, err = ScanEvents(w.ctx, w.bus, w.id, func(e *mission.Event) {
		if isJobStartOrEnd(e) {
			expected[e.TaskID] = append(expected[e.TaskID], e.Seq)
		}
	})
	checkError(t, err)
	actual := map[string][]int64{}
	for taskID := range expected {
		checkError(t, ScanTaskJobs(w.ctx, w.bus, w.id, taskID, func(e *mission.Event) { actual[taskID] = append(actual[taskID], e.Seq) }))
	}
	if len(expected) == 0 || !reflect.DeepEqual(actual, expected) {
		t.Errorf("the sequence numbers by task are %v, expected %v", actual, expected)
	}
}
