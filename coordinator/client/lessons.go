package client

import (
	"github.com/muster/muster/coordinator/lessons"
)

// OpenLessons returns the lesson store of a repository.
func (c *Client) OpenLessons(repoID string) *lessons.Store { return lessons.Open(c.bus, repoID) }

// NewLesson returns a lesson whose author is this client's user.
func (c *Client) NewLesson(text string) (lessons.Lesson, error) {
	return lessons.New(text, lessons.OriginPerson, c.actor)
}
