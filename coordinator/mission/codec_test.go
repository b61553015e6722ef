package mission

import (
	"reflect"
	"testing"

	"github.com/muster/muster/shared/job"
)

func decodeOneEvent(t *testing.T, fields string) Event {
	t.Helper()
	events, err := DecodeRecord([]byte(`[{"v":3,"seq":1,` + fields + `}]`))
	if err != nil {
		t.Fatalf("decode %s: %v", fields, err)
	}
	return events[0]
}

// A round trip does not detect two fields that are swapped in both directions, so this test names the meaning of
// each stored field that several payloads share.
func TestSharedFieldsDecodeToTheirMeaning(t *testing.T) {
	failure := &job.Failure{Cause: job.CauseTaskFailed}
	for fields, expected := range map[string]Payload{
		`"type":"mission.adopted","by":"pool"`:                &OwnerChanged{Pool: "pool"},
		`"type":"task.linked","on":"B"`:                       &TaskLinked{DependencyID: "B"},
		`"type":"task.approved","commit":"c","by":"me"`:       &TaskApproved{Version: "c", User: "me"},
		`"type":"job.started","on":"B","commit":"c"`:          &JobStarted{CandidateTaskID: "B", StartCommit: "c"},
		`"type":"job.ended"`:                                  &JobEnded{Stopped: true},
		`"type":"job.ended","by":"w","onto":"o"`:              &JobEnded{Worker: "w", StartCommit: "o"},
		`"type":"queue.merged","onto":"o","commit":"c"`:       &ChangeMerged{ParentCommit: "o", Commit: "c"},
		`"type":"queue.recovered","onto":"o","commit":"c"`:    &BranchRecovered{PreviousHead: "o", Head: "c"},
		`"type":"task.held","task_state":"held","on":"B"`:     &TaskStateChanged{State: TaskBlocked, BlockedOn: "B"},
		`"type":"task.queued","task_state":"queued","on":"B"`: &TaskStateChanged{State: TaskQueued, InsertBefore: "B"},
		`"type":"task.waiting","task_state":"waiting"`:        &TaskStateChanged{State: TaskWaiting, Reason: ReasonApproval},
		`"type":"task.pending","task_state":"pending","onto":"o","commit":"c"`: &TaskStateChanged{
			State: TaskPending, Reason: ReasonRegeneration, PartialMerge: PartialMerge{ParentCommit: "o", Commit: "c"},
		},
		`"type":"task.failed","task_state":"failed","by":"me","failure":{"cause":"failed"}`: &TaskStateChanged{
			State: TaskFailed, Reason: ReasonRejected, RejectedBy: "me", Failure: failure,
		},
		`"type":"mission.quarantined","mission_state":"failed"`: &StateChanged{State: StateFailed, Quarantined: true},
	} {
		if actual := decodeOneEvent(t, fields).Payload; !reflect.DeepEqual(actual, expected) {
			t.Errorf("%s decodes to %+v, expected %+v", fields, actual, expected)
		}
	}
}

func TestUnknownEventTypeKeepsItsNameAndState(t *testing.T) {
	for fields, expected := range map[string]Payload{
		`"type":"future.type","text":"t"`:               &UnknownPayload{Type: "future.type"},
		`"type":"future.type","task_state":"ready"`:     &TaskStateChanged{State: TaskReady},
		`"type":"future.type","mission_state":"paused"`: &StateChanged{State: StatePaused},
	} {
		e := decodeOneEvent(t, fields)
		if e.Type() != "future.type" || !reflect.DeepEqual(e.Payload, expected) {
			t.Errorf("%s decodes to type %s with %+v, expected future.type with %+v", fields, e.Type(), e.Payload, expected)
		}
	}
}

func TestDecodingDoesNotReuseFieldsOfEarlierRecords(t *testing.T) {
	first := decodeOneEvent(t, `"type":"job.ended","by":"w","failure":{"cause":"failed","detail":"d"}`)
	if _, err := DecodeRecord([]byte(`[{"v":3,"onto":"o","seq":`)); err == nil {
		t.Error("a truncated record decodes without an error")
	}
	second := decodeOneEvent(t, `"type":"job.ended","failure":{"cause":"lost"}`)
	expectedFirst := &JobEnded{Worker: "w", Failure: &job.Failure{Cause: job.CauseTaskFailed, Detail: "d"}}
	expectedSecond := &JobEnded{Stopped: true, Failure: &job.Failure{Cause: job.CauseWorkerLost}}
	if !reflect.DeepEqual(first.Payload, expectedFirst) || !reflect.DeepEqual(second.Payload, expectedSecond) {
		t.Errorf("the payloads are %+v and %+v, expected %+v and %+v", first.Payload, second.Payload, expectedFirst, expectedSecond)
	}
}

func TestSelectionCodeIsDerivedFromStoredReason(t *testing.T) {
	for reason, expected := range map[string]SelectionCode{
		"":                        SelectionByTask,
		"large, because it plans": SelectionByTask,
		"large, because the small one has failed most docs tasks in this repository": SelectionSmallModelFailing,
		"small, to see whether it still fails docs tasks in this repository":         SelectionProbe,
	} {
		selection := ModelSelection{Reason: reason}
		if actual := selection.Code(); actual != expected {
			t.Errorf("the code of %q is %d, expected %d", reason, actual, expected)
		}
		if actual := FormatSelectionReason(expected, "docs"); expected != SelectionByTask && actual != reason {
			t.Errorf("the reason for code %d is %q, expected %q", expected, actual, reason)
		}
	}
}

func BenchmarkDecodeRecords(b *testing.B) {
	records := readGoldenRecords(b, "format3")
	b.ReportAllocs()
	for b.Loop() {
		for _, record := range records {
			if _, err := decodeEvents(record); err != nil {
				b.Fatal(err)
			}
		}
	}
}
