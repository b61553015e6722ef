package checkout

import "testing"

func TestClonesOfOneOriginShareAnID(t *testing.T) {
	expected := computeRepoID("https://example.com/owner/name", "/a")
	for _, origin := range []string{"git@example.com:owner/name.git", "https://user:secret@example.com/owner/name.git/", "ssh://git@example.com:22/owner/name"} {
		if computeRepoID(origin, "/b") != expected {
			t.Errorf("the ID for %s differs from the ID for the HTTPS URL", origin)
		}
	}
	if computeRepoID("", "/a") == computeRepoID("", "/b") {
		t.Error("two repositories with no origin share an id")
	}
}
