package loader

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/spec/spectest"
)

func roundTrip(t *testing.T, m *spec.Mission) *spec.Mission {
	t.Helper()
	text, err := Marshal(m)
	if err != nil {
		t.Fatal(err)
	}
	return mustLoad(t, string(text))
}

func TestMarshalIsReadable(t *testing.T) {
	const text = `gate: make
protect: []
budget:
  tokens: 2000000
tasks:
  - task_id: '010'
    title: Build it
    run: |
      make
      make install
    affected_files: [a.go, b.go]
`
	actual, err := Marshal(mustLoad(t, text))
	spectest.AssertEqual(t, err, nil)
	spectest.AssertEqual(t, string(actual), text)
}

func TestMarshalledMissionsLoadEqual(t *testing.T) {
	everyKey := mustLoad(t, readFixture(t, "mission.yaml"))
	spectest.AssertEqual(t, roundTrip(t, everyKey), everyKey)

	r := rand.New(rand.NewPCG(1, 1))
	pieces := append(strings.Fields(`a no null ~ 010 1e3 : - # ' " \ , [ ] { } * & ! | > % @ ? << --- ... é 😀`),
		" ", "  ", "\n", "\n\n", "\t", "\r", "\x1b", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufeff")
	text := func() string {
		for {
			var b strings.Builder
			for range 1 + r.IntN(5) {
				b.WriteString(pieces[r.IntN(len(pieces))])
			}
			if strings.TrimSpace(b.String()) != "" {
				return b.String()
			}
		}
	}
	for i := range 2000 {
		source, err := json.Marshal(spec.Mission{
			Goal:     text(),
			Settings: spec.Settings{Budget: spec.Budget{Tokens: 1 + r.Int64N(spec.MaxTokens), USD: r.ExpFloat64()}, GateTimeout: spec.Duration(time.Second + time.Duration(r.Int64N(1e15)))},
			Tasks: []spec.Task{
				{ID: fmt.Sprint(i), Instructions: []string{text(), text()}, Creates: []string{text()}},
				{ID: "no", Title: text(), Run: text(), Validation: spec.Validation{TestCommand: text()}},
			},
		})
		spectest.AssertEqual(t, err, nil)
		m := mustLoad(t, string(source))
		spectest.AssertEqual(t, roundTrip(t, m), m)
		if t.Failed() {
			t.Fatalf("from %s", source)
		}
	}
}
