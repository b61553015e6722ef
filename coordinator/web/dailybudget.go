package web

import (
	"net/http"

	"github.com/muster/muster/coordinator/status"
)

func (s *server) showDailyBudget(r *http.Request) (status.DailyBudget, error) {
	spending, err := s.client.GetDailyBudget(r.Context())
	return status.DailyBudget{Spending: spending}, err
}

func (s *server) setDailyBudget(r *http.Request) (status.DailyBudget, error) {
	body, err := decodeCommandBody(r)
	if err == nil {
		err = s.client.SetDailyBudget(r.Context(), body.Amount)
	}
	if err != nil {
		return status.DailyBudget{}, err
	}
	return s.showDailyBudget(r)
}
