package retry

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

var (
	errTransient = errors.New("transient")
	errPermanent = errors.New("permanent")
)

func TestDoFollowsThePolicy(t *testing.T) {
	isTransient := func(err error) bool { return errors.Is(err, errTransient) }
	for name, test := range map[string]struct {
		policy Policy
		// results are returned by successive attempts. The last one repeats.
		results         []error
		expectedErr     error
		expectedSeconds []int
	}{
		"success":         {Policy{Delay: time.Second}, []error{errTransient, errTransient, nil}, nil, []int{0, 1, 2}},
		"permanent error": {Policy{Delay: time.Second, IsRetryable: isTransient}, []error{errTransient, errPermanent}, errPermanent, []int{0, 1}},
		"attempt limit":   {Policy{Delay: time.Second, MaxDelay: 3 * time.Second, MaxAttempts: 5}, []error{errTransient}, errTransient, []int{0, 1, 3, 6, 9}},
		"timeout":         {Policy{Delay: 2 * time.Second, Timeout: 5 * time.Second}, []error{errTransient}, errTransient, []int{0, 2, 4}},
		"cancellation":    {Policy{Delay: 40 * time.Minute}, []error{errTransient}, context.DeadlineExceeded, []int{0, 2400}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				startTime := time.Now()
				var seconds []int
				err := Do(ctx, test.policy, func() error {
					seconds = append(seconds, int(time.Since(startTime).Seconds()))
					return test.results[min(len(seconds), len(test.results))-1]
				})
				if !errors.Is(err, test.expectedErr) || !slices.Equal(seconds, test.expectedSeconds) {
					t.Errorf("attempts at %v s returned %v, expected %v s and %v", seconds, err, test.expectedSeconds, test.expectedErr)
				}
			})
		})
	}
}
