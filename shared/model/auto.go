package model

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// These variables name the two models of auto, as PROVIDER/MODEL. A comma-separated list has one entry per provider.
const (
	SmallVariable = "MUSTER_SMALL_MODEL"
	LargeVariable = "MUSTER_LARGE_MODEL"
)

// autoSmall is the name with which a coordinator requests the small model. "auto:large" is equivalent to "auto".
const autoSmall = spec.AutoModel + ":small"

func isAuto(name string) bool {
	return name == spec.AutoModel || name == autoSmall || name == spec.AutoModel+":large"
}

// autoModelConfig holds the parsed values of SmallVariable and LargeVariable.
type autoModelConfig struct {
	// small and large map a provider to a model id.
	small, large map[string]string
	// providers lists the providers that the variables name, in order.
	providers []string
	err       error
}

func loadAutoModelConfig(getenv func(string) string) (config autoModelConfig) {
	parseVariable := func(variable string) map[string]string {
		ids := map[string]string{}
		for name := range strings.FieldsSeq(strings.ReplaceAll(getenv(variable), ",", " ")) {
			provider, id, _ := strings.Cut(name, "/")
			if id == "" || officialURLs[provider] == "" || ids[provider] != "" {
				config.err = fmt.Errorf("%s has %q: write anthropic/MODEL, openai/MODEL, or one of each with a comma between", variable, name)
			}
			ids[provider] = id
			config.providers = append(config.providers, provider)
		}
		return ids
	}
	config.large = parseVariable(LargeVariable)
	config.small = parseVariable(SmallVariable)
	return config
}

// selectModel returns the id of h's model for name, which is a form of auto. If id is the platform's small model,
// which the host may not serve, substitute is the id of the large one.
func (config autoModelConfig) selectModel(h *host, name string) (id, substitute string) {
	large := cmp.Or(config.large[h.provider], h.platform.largeModel)
	switch {
	case name != autoSmall:
		return large, ""
	case config.small[h.provider] != "":
		return config.small[h.provider], ""
	}
	return h.platform.smallModel, large
}

// withSubstitute returns a function that calls small, or large if the host appears not to serve the platform's small
// model. Gateways report an unknown model with any status, so the criterion is that the small model has never succeeded
// and the large one does.
func (h *host) withSubstitute(small, large func(*retryState) error) func(*retryState) error {
	return func(retry *retryState) error {
		switch {
		case h.hasSmall.Load():
			return small(retry)
		case h.lacksSmall.Load():
			return large(retry)
		}
		smallErr := small(retry)
		rejection, rejected := errors.AsType[*RejectionError](smallErr)
		u, isUnavailable := errors.AsType[*unavailableError](smallErr)
		switch {
		case smallErr == nil:
			h.hasSmall.Store(true)
		case isUnavailable && h.platform.vendor == "" && u.mayConcernModel():
			return large(retry)
		case rejected && rejection.mayConcernModel():
			err := large(retry)
			if err == nil && !h.lacksSmall.Swap(true) {
				slog.Warn("the small model was refused, so auto uses the large one; name another in "+SmallVariable, "refusal", smallErr)
			}
			return err
		}
		return smallErr
	}
}

// mayConcernModel is false if a request for any other model would be rejected too, as with an invalid key.
func (r *RejectionError) mayConcernModel() bool {
	if r.Status == http.StatusUnauthorized || r.Status == http.StatusPaymentRequired {
		return bytes.Contains(bytes.ToLower(r.Body), []byte("model"))
	}
	return !r.TooLong && r.Failure.Cause != job.CauseRefused
}

// mayConcernModel is true once the breaker is open, unless the host started a reply or sent a Retry-After header.
func (u *unavailableError) mayConcernModel() bool {
	return u.retryTime.After(time.Now()) && !u.wasBilled && u.retryAfter.IsZero() && u.unreachable == nil
}
