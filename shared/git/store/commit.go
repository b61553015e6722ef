package store

import (
	"fmt"
	"strings"
	"time"
)

// Commit is the part of a commit object that Muster reads. Parent is the first parent.
type Commit struct{ Tree, Parent string }

// Signature is the author and time of a commit.
type Signature struct {
	Name, Email string
	Time        time.Time
}

var signatureSanitizer = strings.NewReplacer("<", "", ">", "", "\n", " ", "\x00", "")

func (s Signature) String() string {
	return fmt.Sprintf("%s <%s> %d +0000", signatureSanitizer.Replace(s.Name), signatureSanitizer.Replace(s.Email), s.Time.Unix())
}

// ReadCommit returns the tree and first parent of the commit id.
func (s *Store) ReadCommit(id string) (Commit, error) {
	if c, ok := s.commits.Get(id); ok {
		return c, nil
	}
	content, err := s.ReadBlob(id)
	if err != nil {
		return Commit{}, err
	}
	lines := strings.SplitN(string(content), "\n", 3)
	tree, isCommit := strings.CutPrefix(lines[0], "tree ")
	if !isCommit || len(lines) < 3 {
		return Commit{}, fmt.Errorf("git object %s is not a commit", id)
	}
	c := Commit{Tree: strings.Clone(tree)}
	if parent, ok := strings.CutPrefix(lines[1], "parent "); ok {
		c.Parent = strings.Clone(parent)
	}
	s.commits.Add(id, c)
	return c, nil
}

// WriteCommit stores a commit and returns its ID, which depends only on the arguments. author is also the committer.
func (s *Store) WriteCommit(c Commit, author Signature, message string) (string, error) {
	id, err := s.writeObject("commit", fmt.Appendf(nil, "tree %s\nparent %s\nauthor %s\ncommitter %[3]s\n\n%s", c.Tree, c.Parent, author, message))
	if err == nil {
		s.commits.Add(id, c)
	}
	return id, err
}
