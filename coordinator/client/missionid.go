package client

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"strings"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
)

const idLength = 10

// NewMissionID returns a random mission id if key is empty, and otherwise derives the id from its arguments.
// planOnly is part of the derivation, so that a CI job can plan and then run with one key.
func NewMissionID(repo, key string, planOnly bool) string {
	text := rand.Text()
	if key != "" {
		scope := repo
		if planOnly {
			scope += "\x00plan"
		}
		sum := sha256.Sum256([]byte(scope + "\x00" + key))
		text = base32.StdEncoding.EncodeToString(sum[:])
	}
	return strings.ToLower(text[:idLength])
}

// LoadByKey returns the mission that has the key of request, under any id of its repository.
// It returns nil if there is no such mission, or if request has no key.
func (c *Client) LoadByKey(ctx context.Context, request *SubmitRequest) (*mission.Mission, error) {
	if request.Config.Key == "" {
		return nil, nil
	}
	repoIDs, err := c.IdentifyRepository(ctx, request.Checkouts[0])
	if err != nil {
		return nil, err
	}
	for _, repo := range repoIDs {
		m, err := c.LoadMission(ctx, NewMissionID(repo, request.Config.Key, request.Config.PlanOnly))
		if !errors.Is(err, bus.ErrNotFound) {
			return m, err
		}
	}
	return nil, nil
}
