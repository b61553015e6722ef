package headtail

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
)

func TestBufferKeepsHeadAndTailForAnyWriteSizes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		limit := random.IntN(40)
		n := random.IntN(50)
		buffer := New(limit)
		all := ""
		for range random.IntN(8) {
			chunk := make([]byte, random.IntN(50))
			for i := range chunk {
				chunk[i] = 'a' + byte(random.IntN(26))
			}
			fmt.Fprintf(buffer, "%s", chunk)
			all += string(chunk)
		}
		expected := all
		end := all
		if lost := len(all) - limit; lost > 0 {
			end = all[limit/4+lost:]
			expected = all[:limit/4] + "\n" + formatOmissionMarker(int64(lost)) + end
		}
		end = end[max(0, len(end)-n):]
		if end != all {
			end = end[len(end)/8:] // there is no delimiter to start at
			end = formatOmissionMarker(int64(len(all)-len(end))) + end
		}
		actual := string(buffer.Bytes())
		tail := buffer.Tail(n)
		if actual != expected || tail != end {
			t.Fatalf("%q, limit %d: kept %q, expected %q; last %d are %q, expected %q", all, limit, actual, expected, n, tail, end)
		}
	}
}

func TestBufferSupportsConcurrentWrites(t *testing.T) {
	buffer := New(1 << 20)
	var writers sync.WaitGroup
	for range 100 {
		writers.Go(func() { fmt.Fprintln(buffer, "line") })
	}
	writers.Wait()
	if !bytes.Equal(buffer.Bytes(), bytes.Repeat([]byte("line\n"), 100)) {
		t.Errorf("Bytes() = %q, expected 100 lines", buffer.Bytes())
	}
}

func TestTailDoesNotSplitACharacter(t *testing.T) {
	buffer := New(100)
	fmt.Fprint(buffer, "ééé")
	if actual := buffer.Tail(3); !strings.HasSuffix(actual, "\n?é") {
		t.Errorf("Tail(3) = %q, expected one replaced byte and one character", actual)
	}
}

func TestTruncationDoesNotSplitSecrets(t *testing.T) {
	for _, unit := range []string{"key=top secret value\n", `"top-secret-value",`} {
		for shift := range len(unit) {
			buffer := New(4096 + 4*shift)
			fmt.Fprint(buffer, strings.Repeat(unit, 1000))
			if _, tail, _ := strings.Cut(buffer.Tail(2048+shift), "...]\n"); !strings.HasPrefix(strings.TrimLeft(tail, `",`), strings.TrimLeft(unit, `"`)) {
				t.Errorf("the tail starts with %.30q", tail)
			}
			head, rest, _ := strings.Cut(strings.NewReplacer("key=top secret value", "", "top-secret-value", "").Replace(string(buffer.Bytes())), "[...")
			if _, tail, cut := strings.Cut(rest, "...]"); !cut || strings.Trim(head+tail, "\n\",") != "" {
				t.Errorf("after redaction, the output still contains %q", strings.Trim(head+tail, "\n\","))
			}
		}
	}
}
