package web

import (
	"context"
	"math"
	"net/http"
	"reflect"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/retry"
)

const listPollInterval = time.Second

func (s *server) loadMissionList(ctx context.Context) ([]status.ListItem, error) {
	summaries, err := s.client.ListMissions(ctx)
	if err != nil {
		return nil, err
	}
	return status.DescribeList(summaries, func(summary mission.Summary) status.Ownership {
		return s.client.GetOwnership(ctx, summary, s.host.IsStandalone())
	}), nil
}

// newMissionKeyFunc returns the sort keys of items, which is ordered newest first.
func newMissionKeyFunc(items []status.ListItem) func(int) string {
	return func(i int) string { return formatSortKey(math.MaxInt64-items[i].Created.UnixNano()) + items[i].ID }
}

func (s *server) listMissions(r *http.Request) (page[status.ListItem], error) {
	items, err := s.loadMissionList(r.Context())
	if err != nil {
		return page[status.ListItem]{}, err
	}
	return paginate(r, items, newMissionKeyFunc(items))
}

// pollMissionList is the source of the list's feed.
func (s *server) pollMissionList(ctx context.Context, _ string, publish func(*[]status.ListItem)) error {
	var published []status.ListItem
	for {
		items, err := s.loadMissionList(ctx)
		if err != nil {
			return err
		}
		if !reflect.DeepEqual(items, published) {
			publish(&items)
			published = items
		}
		if err := retry.Sleep(ctx, listPollInterval); err != nil {
			return err
		}
	}
}

func (s *server) listInbox(r *http.Request) (page[status.Action], error) {
	items, err := s.loadMissionList(r.Context())
	if err != nil {
		return page[status.Action]{}, err
	}
	var actions []status.Action
	for _, item := range items {
		if !item.InInbox {
			continue
		}
		report, err := s.getReport(r.Context(), item.ID)
		if err != nil {
			return page[status.Action]{}, err
		}
		actions = append(actions, report.Actions...)
	}
	return paginateActions(r, actions)
}

// paginateActions sorts actions in place, and returns the page that r requests.
func paginateActions(r *http.Request, actions []status.Action) (page[status.Action], error) {
	status.SortActions(actions)
	return paginate(r, actions, func(i int) string {
		action := &actions[i]
		return formatSortKey(action.SortOrder()) + formatSortKey(action.Since.UnixNano()) + action.MissionID + " " + action.Task
	})
}
